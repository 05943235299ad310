"""The four versions of the files in which both sides may have extended a sequence."""

from functools import partial
from typing import NamedTuple

from merge_system.plan.file_kinds import file_type
from merge_system.plugin import Entry, ScanContext
from merge_system.scan.account.memo import changed_by_both, once
from merge_system.text.diff import is_binary
from merge_system.text.limits import MAX_PARSED_BYTES
from merge_system.text.regexes import lazy_regex

# A whole number that is no part of a name, a decimal or a date. It may have a type, as in `5L` or `5u32`.
NUMBER = lazy_regex(rb"(?<![\w.])(?<!\d-)\d{1,14}(?=(?:[uUlL]{1,3}|_?[ui](?:8|16|32|64|size))?(?!\w|[.-]\d))")
_WORD = lazy_regex(rb"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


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


class ChangedFile(NamedTuple):
    """`entries` are its four versions."""

    path: str
    entries: tuple[Entry | None, ...]


def merged_files(context: ScanContext) -> list[ChangedFile]:
    """The files that each side changed in its own way, and of which the result is neither's."""
    files = []
    for path in once(context, "may have sequences", partial(_changed_differently, context)):
        change, result = context.changes[path], context.result.get(path)
        if result not in (None, change.fork, change.upstream) and path not in context.undecided:
            files.append(ChangedFile(path, (*change.versions, result)))
    return files


def _changed_differently(context: ScanContext) -> list[str]:
    paths = [path for path in changed_by_both(context) if context.natures[path] in ("text", "generated")]
    return [path for path in paths if file_type(path) != "prose"]


def equally_changed_files(context: ScanContext) -> list[ChangedFile]:
    """The files to which both sides made the very same change, such as a header that has only a count."""
    files = []
    for path in once(context, "changed alike", partial(_changed_alike, context)):
        if path in context.result and path not in context.undecided:
            entry = context.fork[path]
            files.append(ChangedFile(path, (context.base[path], entry, entry, context.result[path])))
    return files


def _changed_alike(context: ScanContext) -> list[str]:
    paths = []
    for path, entry in context.fork.items():
        if context.base.get(path, entry) != entry and entry == context.upstream.get(path):
            paths.append(path)
    return sorted(path for path in paths if file_type(path) != "prose")


def read_texts(context: ScanContext, file: ChangedFile) -> Texts | None:
    base, fork, upstream, result = map(context.blobs.read, file.entries)
    if base is None or fork is None or upstream is None or result is None:
        return None
    if len(result) > MAX_PARSED_BYTES or is_binary(result):
        return None
    old, own = (frozenset(text.split(b"\n")) for text in (base, fork))
    theirs = own if upstream == fork else frozenset(upstream.split(b"\n"))
    return Texts(file.path, base, fork, upstream, result, old - own - theirs, (own - old, theirs - old))
