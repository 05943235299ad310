"""Edits to the lines of one text, which can be made together as long as they do not overlap."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from merge_system.text.diff import hunks, split_lines


class LineEdit(NamedTuple):
    """`lines` take the place of those from `start` up to `end`, counted from 0."""

    start: int
    end: int
    lines: tuple[bytes, ...]

    def overlaps(self, other: "LineEdit") -> bool:
        """Neighbours do not overlap. Two insertions at one place do, since their order is unknown."""
        if (self.start, self.end) == (other.start, other.end):
            return self != other
        return self.start < other.end and other.start < self.end


def edits_between(old: bytes, new: bytes) -> Iterator[LineEdit]:
    before, after = split_lines(old), split_lines(new)
    for hunk in hunks(before, after):
        yield LineEdit(hunk.old_start, hunk.old_end, tuple(after[hunk.new_start : hunk.new_end]))


def removal(lines: Sequence[bytes], start: int, end: int) -> LineEdit:
    """Of these lines, and of the empty ones above them unless those then set off what follows."""
    following = lines[end].strip() if end < len(lines) else b""
    if not following.strip(b")]};"):
        while start > 0 and not lines[start - 1].strip():
            start -= 1
    return LineEdit(start, end, ())


def with_edits(text: bytes, edits: Iterable[LineEdit]) -> bytes:
    """Insertions at one place keep their order."""
    lines = split_lines(text)
    in_order = sorted(edits, key=lambda edit: (edit.start, edit.end))
    for edit in reversed(in_order):
        lines[edit.start : edit.end] = edit.lines
    return b"".join(lines)


def combined_edits(old: bytes, one: bytes, other: bytes) -> bytes | None:
    """`old` with the edits that make each of the two texts. None if they overlap."""
    first, second = set(edits_between(old, one)), set(edits_between(old, other))
    if any(edit.overlaps(another) for edit in first - second for another in second - first):
        return None
    return with_edits(old, first | second)
