"""The four versions of the files in which both sides may have extended a sequence."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from merge_system.git.versions import Inputs, Versions, file_versions
from merge_system.plan.file_kinds import file_type
from merge_system.plugin import Entry, ScanContext
from merge_system.text.diff import is_binary
from merge_system.text.limits import MAX_PARSED_BYTES

# A whole number that is no part of a name, a decimal or a date. It may have a type, as in `5L` or `5u32`.
NUMBER = re.compile(rb"(?<![\w.])(?<!\d-)\d{1,14}(?=(?:[uUlL]{1,3}|_?[ui](?:8|16|32|64|size))?(?!\w|[.-]\d))")
_WORD = re.compile(rb"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


class Texts(NamedTuple):
    """`replaced` has the base's lines that both sides removed. `added` has each side's lines that the base lacks."""

    path: str
    base: bytes
    fork: bytes
    upstream: bytes
    result: bytes
    replaced: frozenset[bytes]
    added: tuple[frozenset[bytes], frozenset[bytes]]

    @property
    def contents(self) -> tuple[bytes, bytes, bytes, bytes]:
        return self.base, self.fork, self.upstream, self.result


def words(text: bytes) -> list[bytes]:
    """In lower case, with `NUM_CHECKS` and `numChecks` as two each."""
    return [word.lower() for word in _WORD.findall(text)]


def merged_texts(context: ScanContext) -> Iterator[Texts]:
    """The files that each side changed in its own way, and of which the result is neither's."""
    files = []
    for path, change in context.changes.items():
        is_merged = context.result.get(path) not in (None, change.fork, change.upstream)
        if change.category == "C" and is_merged and context.natures[path] in ("text", "generated"):
            files.append((path, change.versions))
    return _read(context, files)


def equally_changed_texts(context: ScanContext) -> Iterator[Texts]:
    """The files to which both sides made the very same change, such as a header that has only a count."""
    files = []
    for path, entry in sorted(context.fork.items() - context.base.items()):
        if entry == context.upstream.get(path) and path in context.base and path in context.result:
            files.append((path, (context.base[path], entry, entry)))
    return _read(context, files)


def _read(context: ScanContext, files: Iterable[tuple[str, Inputs]]) -> Iterator[Texts]:
    wanted = [(path, inputs) for path, inputs in files if path not in context.undecided and file_type(path) != "prose"]
    known: dict[tuple[str, Entry], Texts | None] = context.memo.setdefault(Texts, {})
    new = [(path, inputs) for path, inputs in wanted if (path, context.result[path]) not in known]
    context.blobs.prefetch(entry for path, inputs in new for entry in (*inputs, context.result[path]))
    for path, inputs in new:
        known[path, context.result[path]] = _compare(path, file_versions(context.blobs, inputs, context.result[path]))
    for path, _ in wanted:
        if texts := known[path, context.result[path]]:
            yield texts


def _compare(path: str, versions: Versions) -> Texts | None:
    result = versions.result.content
    if versions.unreadable or len(result) > MAX_PARSED_BYTES or is_binary(result):
        return None
    base, fork, upstream = (frozenset(text.split(b"\n")) for text in versions.inputs())
    return Texts(path, *versions.contents(), base - fork - upstream, (fork - base, upstream - base))
