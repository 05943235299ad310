"""Translations that a merge has put under a text for which nobody wrote them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from merge_system.syntax.language import Language, Translation


class Stale(NamedTuple):
    """One side wrote the translation of `entry` for `written_for`, which the other side rewrote."""

    entry: Translation
    written_for: bytes


def stale_translations(language: Language, result: bytes, parents: Sequence[bytes]) -> Iterator[Stale]:
    read = language.translations
    if read is None or len(parents) != 2:
        return
    fork, upstream = ({(entry.source, entry.text) for entry in read(parent)} for parent in parents)
    entries = list(read(result))
    known = fork | upstream
    unknown = [entry for entry in entries if entry.source and entry.text and (entry.source, entry.text) not in known]
    if not unknown:
        return
    present = {entry.source for entry in entries}
    for translator, rewriter in ((fork, upstream), (upstream, fork)):
        rewritten = {source for source, _ in rewriter} - {source for source, _ in translator}
        orphans = {text: source for source, text in sorted(translator) if source not in present}
        for entry in unknown:
            if entry.source in rewritten and entry.text in orphans:
                yield Stale(entry, orphans[entry.text])
