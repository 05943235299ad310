"""Conflict markers: those that this merge leaves, and those that an earlier sync committed to the fork."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from merge_system.git.history import Commit
from merge_system.git.objects import Entry
from merge_system.plan.survey import FileChange
from merge_system.plugin import Finding, ScanContext
from merge_system.scan.account.commit_diffs import CommitDiffs
from merge_system.scan.account.memo import once, once_each
from merge_system.text.diff import is_binary
from merge_system.text.markers import new_marker_line
from merge_system.text.patterns import matcher
from merge_system.text.regexes import lazy_regex

_DEFAULT_SIZE = 7
_SIZE_RULE = lazy_regex(rb"^[ \t]*([^#\s]\S*)[ \t].*\bconflict-marker-size=([1-9]\d{0,2})\b", re.MULTILINE)
_SCAFFOLD = lazy_regex(rb"^\|{7,} .*?^={7,}\r?$|^(?:<{7,}|>{7,}) [^\n]*", re.MULTILINE | re.DOTALL)
_MAY_BE_MARKER = lazy_regex(rb"\n[<=>|]")
_MAX_VERSIONS = 60


def find_marker(context: ScanContext, path: str, content: bytes, parents: Sequence[bytes]) -> int | None:
    if not _MAY_BE_MARKER.search(b"\n" + content):
        return None
    return new_marker_line(content, parents, path, _marker_size(context, path))


def _marker_size(context: ScanContext, path: str) -> int:
    """The `conflict-marker-size` that the fork's attributes give a file. The last and deepest rule holds."""
    size = _DEFAULT_SIZE
    parts = path.split("/")
    for depth in range(len(parts)):
        attributes = context.blobs.content(context.fork.get("/".join([*parts[:depth], ".gitattributes"])))
        if b"conflict-marker-size" not in attributes:
            continue
        for pattern, number in _SIZE_RULE.findall(attributes):
            if matcher((pattern.decode(errors="replace"),))("/".join(parts[depth:])):
                size = int(number)
    return size


def scaffold_lines(content: bytes) -> set[int]:
    """The numbers of the lines that git writes into a conflict: its markers, and the base's text."""
    numbers: set[int] = set()
    if b"<" * _DEFAULT_SIZE not in content or b"=" * _DEFAULT_SIZE not in content:
        return numbers
    for found in _SCAFFOLD.finditer(content):
        first = content.count(b"\n", 0, found.start()) + 1
        numbers.update(range(first, first + found[0].count(b"\n") + 1))
    return numbers


def committed_markers(context: ScanContext, deltas: CommitDiffs) -> Iterator[Finding]:
    """A sync that was committed half done. Its markers are the fork's text now, so no other check sees them."""
    paths = once(context, "markers of the fork", partial(_with_markers_of_fork, context))
    items = {}
    for path in paths:
        if path not in context.undecided:
            items[path, context.result.get(path)] = [context.result.get(path)]
    yield from filter(
        None, once_each(context, "committed markers", partial(_committed, context, deltas), items).values()
    )


def _with_markers_of_fork(context: ScanContext) -> list[str]:
    changes = [change for change in context.changes.values() if change.fork and change.fork != change.base]
    context.blobs.prefetch(change.fork for change in changes)
    suspects = [change for change in changes if _fork_marker(context, change)]
    context.history["fork"].touches({change.fork_path or change.path for change in suspects})
    return [change.path for change in suspects]


def _committed(context: ScanContext, deltas: CommitDiffs, item: tuple[str, Entry | None]) -> Finding | None:
    path, entry = item
    change, result = context.changes[path], context.blobs.content(entry)
    line = find_marker(context, path, result, _upstream_texts(context, change))
    if line is None:
        return None
    commit = _sync_that_left(context, deltas, change, result.split(b"\n")[line - 1].rstrip())
    if commit is None:
        return None
    message = f"an earlier sync left a conflict marker in the file: {commit.describe()}"
    return Finding(path, message, line=line, key="marker", tags=("earlier-sync",))


def _upstream_texts(context: ScanContext, change: FileChange) -> list[bytes]:
    return [context.blobs.content(entry) for entry in (change.base, change.upstream)]


def _fork_marker(context: ScanContext, change: FileChange) -> bool:
    content = context.blobs.content(change.fork)
    # Nearly every file ends here, before upstream's versions are read.
    if is_binary(content) or not find_marker(context, change.path, content, ()):
        return False
    return find_marker(context, change.path, content, _upstream_texts(context, change)) is not None


def _sync_that_left(context: ScanContext, deltas: CommitDiffs, change: FileChange, marker: bytes) -> Commit | None:
    """None where the fork wrote the marker on purpose, as in a test's input."""
    name = change.fork_path or change.path
    origin = None
    # The merge of a pull request repeats its branch's change, so the oldest commit that adds the marker counts.
    for touch in context.history["fork"].touches([name])[name][:_MAX_VERSIONS]:
        old, new = (context.blobs.content(entry) for entry in (touch.old, touch.new))
        if new.count(marker) < old.count(marker):
            break
        if new.count(marker) > old.count(marker) and find_marker(context, name, new, [old]):
            origin = touch
    if origin is None:
        return None
    if len(origin.commit.parents) > 1:
        return origin.commit
    # A squashed sync has one parent, but it brings upstream's lines along with the marker.
    came = deltas.between(origin.old, origin.new).came
    for touches in context.history["upstream"].touches(change.names).values():
        if any(came & deltas.between(touch.old, touch.new).came for touch in touches[-_MAX_VERSIONS:]):
            return origin.commit
    return None
