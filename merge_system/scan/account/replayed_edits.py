"""Edits that the result has, token for token, in code that the other side moved to another file and changed."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import chain
from typing import NamedTuple
from zlib import crc32

from merge_system.analysis.changes import Change
from merge_system.analysis.tokens import is_word, line_tokens
from merge_system.plan.sides import SIDES, Side, other
from merge_system.plugin import ResultFile, ScanContext
from merge_system.scan.account.live_text import LiveVersions
from merge_system.scan.account.memo import entries_of, once, once_each
from merge_system.scan.account.other_files import is_written
from merge_system.text.diff import line_hunks, similarity, split_lines
from merge_system.text.names import suffix

_ALIKE = 0.5
_MAX_LINES = 20


class _Edit(NamedTuple):
    """`before` are the tokens of the lines that it changed, and `lines` are the new ones, counted from 1."""

    path: str
    before: list[bytes]
    lines: range


_Difference = tuple[tuple[bytes, ...], tuple[bytes, ...]]
"""The tokens that an edit removed, and those that it added."""
_Edits = list[tuple[_Difference, _Edit]]


class Replays(NamedTuple):
    """For one file: the lines of each side whose edits were replayed, and the lines of the result that have such."""

    fork: tuple[range, ...] = ()
    upstream: tuple[range, ...] = ()
    result: tuple[range, ...] = ()

    def account_for(self, change: Change, versions: LiveVersions) -> bool:
        """Whether the change is such an edit, seen from its old place or its new one."""
        if change.standing_lines and change.status == "reworded":
            return any(_overlap(lines, change.standing_lines) for lines in self.result)
        if change.standing or change.side is None or change.kind != "update":
            return False
        found = self.fork if change.side == "fork" else self.upstream
        if not found:
            return False
        own = _lines_added(versions, change.side).intersection(change.lines)
        return bool(own) and all(any(number in lines for lines in found) for number in own)


def find_replays(
    context: ScanContext, files: Sequence[ResultFile], versions: Callable[[ResultFile], LiveVersions]
) -> dict[str, Replays]:
    """By path, for the files that have any."""
    places: dict[tuple[str, str], list[range]] = defaultdict(list)
    conflicted = [file for file in files if file.change.conflicted]

    @cache
    def edits_by(file: ResultFile, side: Side) -> _Edits:
        return list(_edits(file.path, versions(file).base.live, versions(file).of(side).live))

    for side in SIDES:
        made = _made_in_code_of(context, files, versions, other(side))
        if not made:
            continue
        items = {(file, side): entries_of(file) for file in conflicted}
        checksums = once_each(context, "edits by a side", partial(_checksums, edits_by), items)
        wanted = set(map(_checksum, made))
        for file in conflicted:
            # The checksums of all edits are small enough to keep. Of the edits, only those are kept that may match.
            shared = frozenset(wanted.intersection(checksums[file, side]))
            find = partial(_with_checksums, edits_by, file, side, shared)
            for difference, edit in once(context, "like edits", find, (file, side, shared)) if shared else ():
                if target := next((target for target in made[difference] if _is_same_edit(edit, target)), None):
                    made[difference].remove(target)
                    places[file.path, side].append(edit.lines)
                    places[target.path, "result"].append(target.lines)
    paths = {path for path, _ in places}
    return {path: Replays(*(tuple(places[path, field]) for field in Replays._fields)) for path in paths}


def _made_in_code_of(
    context: ScanContext, files: Sequence[ResultFile], versions: Callable[[ResultFile], LiveVersions], side: Side
) -> dict[_Difference, list[_Edit]]:
    """The result's edits to lines that only this side has."""
    items = {(file, side): entries_of(file) for file in files if is_written(file) and not file.change.conflicted}
    found = once_each(context, "new edits", lambda item: _new_edits(item[0].path, versions(item[0]), side), items)
    made = defaultdict(list)
    for difference, edit in chain.from_iterable(found.values()):
        made[difference].append(edit)
    return made


def _new_edits(path: str, versions: LiveVersions, side: Side) -> _Edits:
    novel = {line.number for line in versions.novel}
    if not novel:
        return []
    edits = _edits(path, versions.of(side).live, versions.result.live)
    return [(difference, edit) for difference, edit in edits if not novel.isdisjoint(edit.lines)]


def _checksums(edits_by: Callable[[ResultFile, Side], _Edits], item: tuple[ResultFile, Side]) -> list[int]:
    return [_checksum(difference) for difference, _ in edits_by(*item)]


def _with_checksums(
    edits_by: Callable[[ResultFile, Side], _Edits], file: ResultFile, side: Side, wanted: frozenset[int]
) -> _Edits:
    return [(difference, edit) for difference, edit in edits_by(file, side) if _checksum(difference) in wanted]


def _checksum(difference: _Difference) -> int:
    return crc32(b" ".join(chain(*difference)))


def _lines_added(versions: LiveVersions, side: Side) -> set[int]:
    changes = line_hunks(versions.base.live, versions.of(side).live)
    return {index + 1 for hunk in changes for index in range(hunk.new_start, hunk.new_end)}


def _edits(path: str, old: bytes, new: bytes) -> Iterator[tuple[_Difference, _Edit]]:
    old_lines, new_lines = split_lines(old), split_lines(new)
    for hunk in line_hunks(old, new):
        if not 0 < hunk.old_end - hunk.old_start <= _MAX_LINES:
            continue
        before = line_tokens(b"".join(old_lines[hunk.old_start : hunk.old_end]))
        after = line_tokens(b"".join(new_lines[hunk.new_start : hunk.new_end]))
        removed, added = Counter(before) - Counter(after), Counter(after) - Counter(before)
        if any(map(is_word, added)):
            difference = tuple(sorted(removed.elements())), tuple(sorted(added.elements()))
            yield difference, _Edit(path, before, range(hunk.new_start + 1, hunk.new_end + 1))


def _is_same_edit(source: _Edit, target: _Edit) -> bool:
    return suffix(source.path) == suffix(target.path) and similarity(source.before, target.before) >= _ALIKE


def _overlap(first: range, second: range) -> bool:
    return max(first.start, second.start) < min(first.stop, second.stop)
