"""Edits that the result has, token for token, in code that the other side moved to another file and changed."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from merge_system.analysis.changes import Change
from merge_system.analysis.tokens import is_word, line_tokens
from merge_system.plan.sides import SIDES, Side, other
from merge_system.plugin import ResultFile
from merge_system.scan.account.live_text import LiveVersions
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


class ReplayedEdits:
    """`written` are the files whose result is neither side's."""

    def __init__(
        self, files: Sequence[ResultFile], written: Sequence[ResultFile], versions: Callable[[ResultFile], LiveVersions]
    ) -> None:
        self._files, self._written, self._versions = files, written, versions

    def accounts_for(self, file: ResultFile, change: Change) -> bool:
        """Whether the change is such an edit, seen from its old place or its new one."""
        sources, targets = self._places
        if change.standing_lines and change.status == "reworded":
            return any(_overlap(lines, change.standing_lines) for lines in targets.get(file.path, ()))
        if change.standing or change.side is None or change.kind != "update":
            return False
        found = sources.get((file.path, change.side), ())
        own = self._lines_added(file, change.side).intersection(change.lines)
        return bool(own) and all(any(number in lines for lines in found) for number in own)

    def _lines_added(self, file: ResultFile, side: Side) -> set[int]:
        versions = self._versions(file)
        changes = line_hunks(versions.base.live, versions.of(side).live)
        return {index + 1 for hunk in changes for index in range(hunk.new_start, hunk.new_end)}

    @cached_property
    def _places(self) -> tuple[Mapping[tuple[str, Side], list[range]], Mapping[str, list[range]]]:
        """The lines of each side whose edits were replayed, and the lines of the result that have them."""
        sources, targets = defaultdict(list), defaultdict(list)
        for side in SIDES:
            made = self._made_in_code_of(other(side))
            for file in self._files:
                if not made or not file.change.conflicted:
                    continue
                versions = self._versions(file)
                for difference, edit in _edits(file.path, versions.base.live, versions.of(side).live):
                    if found := next((found for found in made[difference] if _is_same_edit(edit, found)), None):
                        made[difference].remove(found)
                        sources[file.path, side].append(edit.lines)
                        targets[found.path].append(found.lines)
        return sources, targets

    def _made_in_code_of(self, side: Side) -> dict[_Difference, list[_Edit]]:
        """The result's edits to lines that only this side has."""
        made = defaultdict(list)
        for file in self._written:
            versions = self._versions(file)
            if file.change.conflicted or not versions.novel:
                continue
            novel = {line.number for line in versions.novel}
            for difference, edit in _edits(file.path, versions.of(side).live, versions.result.live):
                if not novel.isdisjoint(edit.lines):
                    made[difference].append(edit)
        return made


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
