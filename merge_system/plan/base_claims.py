"""Checking a claim that both sides have had some version of a file, which would make that a better base.

The claim is confirmed change by change. A change that a side has since taken back does not count: had the
other side's copy of it gone into the base, the merge would drop it without a word.

This module finds no base itself. `squash.py` makes such claims for a whole tree, and `resolve/cherry_picks.py` for
one conflicted file.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import product

from merge_system.plan.containment import MAX_BYTES, Containment, TextInFile, plain_lines
from merge_system.text.diff import Hunk, file_lines, line_hunks, similarity, tokens, word_set
from merge_system.text.diff3 import changed_stretches
from merge_system.text.line_sets import LineSet

# How many of a side's versions of one file are read.
MAX_VERSIONS = 40
_MAX_PAIRED = 30
# Stands for the start or the end of a file, as the neighbour of its first or last line.
_EDGE = b"\0"


class Timeline:
    """A side's file now, and before and after each of its commits."""

    def __init__(self, tip: bytes, commits: Sequence[tuple[bytes, bytes]]) -> None:
        self.tip, self.commits = tip, commits

    @cached_property
    def line_changes(self) -> list[tuple[set[bytes], set[bytes]]]:
        """For each commit that edited the file, the lines that it no longer has and those that are new to it."""
        lines = LineSet()
        changes = []
        for old, new in reversed(self.commits):
            if old and new:
                lines.move_to(old)
                changes.append(lines.move_to(new))
        return changes


class Claim:
    """The changes from `base` to the `claimed` version of a file."""

    def __init__(self, base: bytes, claimed: bytes) -> None:
        self._base, self._claimed = base, claimed
        self._old, self._new = file_lines(base), file_lines(claimed)
        self.changes = line_hunks(base, claimed)

    def held_by(self, containment: Containment, versions: Iterable[bytes]) -> set[Hunk]:
        """Those that one of `versions` has."""
        held: set[Hunk] = set()
        for version in versions:
            wanted = set(self.changes) - held
            if not wanted:
                break
            if not any(self._new_line_of[change] in version for change in wanted):
                continue
            for changes, base, claimed, own in self._compared_with(version, wanted):
                passages = TextInFile(self._base, base), TextInFile(self._claimed, claimed), TextInFile(version, own)
                if own == claimed or containment.holds(*passages):
                    held.update(changes)
        return held

    @cached_property
    def _new_line_of(self) -> dict[Hunk, bytes]:
        """For each change, the longest line that it adds, if any. A version without that line needs no diff."""
        inherited = set(plain_lines(self._base))
        found = {}
        for change in self.changes:
            added = plain_lines(b"".join(self._new[change.new_start : change.new_end]))
            found[change] = max((line for line in added if line not in inherited), key=len, default=b"")
        return found

    def withdrawn_by(self, side: Timeline, among: set[Hunk]) -> set[Hunk]:
        """Those `among` the changes that a side which once had them has taken back.

        Each one costs a search of the side's history, so callers name only those that they would use.
        """
        withdrawn: set[Hunk] = set()
        if not among:
            return withdrawn
        for changes, base, claimed, own in self._compared_with(side.tip, among):
            if own == claimed:
                continue
            if _has_gone_back(base, claimed, own) or any(self._is_reverted(change, side) for change in changes):
                withdrawn.update(among.intersection(changes))
        return withdrawn

    def base_with(self, changes: Iterable[Hunk]) -> bytes:
        lines = list(self._old)
        for change in sorted(changes, reverse=True):
            lines[change.old_start : change.old_end] = self._new[change.new_start : change.new_end]
        return b"".join(lines)

    def _compared_with(self, version: bytes, among: set[Hunk]) -> Iterator[tuple[list[Hunk], bytes, bytes, bytes]]:
        """Each place that has some of `among`: its changes, and its text in the base, as claimed and in `version`."""
        lines = file_lines(version)
        waiting = list(reversed(self.changes))
        for part in changed_stretches(self.changes, line_hunks(self._base, version)):
            here = []
            while waiting and waiting[-1].old_start <= part.base.stop:
                here.append(waiting.pop())
            if not among.isdisjoint(here):
                texts = (self._old[part.base], self._new[part.fork], lines[part.upstream])
                base, claimed, own = map(b"".join, texts)
                yield here, base, claimed, own

    def _is_reverted(self, change: Hunk, side: Timeline) -> bool:
        """Whether one commit put the base's lines back, or one of them in exchange for one of the change's."""
        removed = set(self._old[change.old_start : change.old_end])
        added = set(self._new[change.new_start : change.new_end])
        for went, came in side.line_changes:
            if _has_edited_line(came & removed, went & added):
                return True
        old = _with_neighbours(self._old, change.old_start, change.old_end)
        new = _with_neighbours(self._new, change.new_start, change.new_end)
        is_at_edge = _EDGE in old or _EDGE in new
        for before, after in side.commits:
            if is_at_edge:
                before, after = _EDGE + before + _EDGE, _EDGE + after + _EDGE
            if new not in before or old not in after:
                continue
            # A file that has both texts before and after the commit only repeats itself.
            if new not in after or old not in before:
                return True
        return False


def _has_edited_line(lines: set[bytes], others: set[bytes]) -> bool:
    """Whether one of `lines` is a version of one of the `others`."""
    return any(similarity(one, other) >= 0.5 for one, other in product(_tokenised(lines), _tokenised(others)))


def _tokenised(lines: set[bytes]) -> list[list[bytes]]:
    return [tokens(line[:MAX_BYTES]) for line in sorted(lines)[:_MAX_PAIRED]]


def _with_neighbours(lines: Sequence[bytes], start: int, end: int) -> bytes:
    above = lines[start - 1] if start else _EDGE
    below = lines[end] if end < len(lines) else _EDGE
    return b"".join((above, *lines[start:end], below))


def _has_gone_back(base: bytes, claimed: bytes, later: bytes) -> bool:
    """Whether the `later` text of a place is an edit of the base's, and not of the claimed one."""
    old, new, latest = (tokens(text[:MAX_BYTES]) for text in (base, claimed, later))
    if latest == old:
        return new != old
    brought = word_set(claimed) - word_set(base)
    if brought and brought <= word_set(later):
        return False
    return similarity(latest, old) > similarity(latest, new) + 0.1
