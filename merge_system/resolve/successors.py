"""Making an edit in code that the other side both moved and changed. The account's matcher finds where it went."""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from merge_system.analysis.matching import Matching
from merge_system.analysis.reading import read_versions
from merge_system.analysis.units import Unit
from merge_system.resolve.replay.rules import Replay
from merge_system.resolve.resolution import SURE
from merge_system.text.diff import Hunk, hunks, split_lines
from merge_system.text.draft import Region

_MAX_LEVELS = 3
_MAX_LINES = 80


class Placed(NamedTuple):
    """A file with an edit made in it, at `offset`."""

    text: bytes
    offset: int
    is_sure: bool


class _Span(NamedTuple):
    """Whole lines, counted from 0."""

    start: int
    end: int

    def of(self, lines: Sequence[bytes]) -> bytes:
        return b"".join(lines[self.start : self.end])


def replay_at_successor(path: str, base: bytes, edited: bytes, target: bytes, not_moved: bytes) -> Placed | None:
    """`edited` is `base` with the edit. Its successor in `target` must not be a part of the text `not_moved`."""
    base_lines, edited_lines, target_lines = map(split_lines, (base, edited, target))
    changes = hunks(base_lines, edited_lines)
    if not changes:
        return None
    change = Hunk(changes[0].old_start, changes[-1].old_end, changes[0].new_start, changes[-1].new_end)
    base_root, target_root = read_versions(path, (base, target))
    matching = Matching(base_root, target_root)
    for units in islice(_holders(base_root, change), _MAX_LEVELS):
        old, new = _span_of(units), _successor_span(matching, units)
        if new is None or max(old.end - old.start, new.end - new.start) > _MAX_LINES:
            continue
        successor = new.of(target_lines)
        if max(map(bytes.strip, split_lines(successor)), key=len) in not_moved:
            return None
        own = _Span(old.start, old.end + len(edited_lines) - len(base_lines)).of(edited_lines)
        fix = Replay(path, (base, edited, target)).fix(Region(old.of(base_lines), own, successor))
        if fix is None:
            return None
        above = b"".join(target_lines[: new.start])
        offset = len(above) + len(fix.text) - len(fix.text.lstrip())
        return Placed(above + fix.text + b"".join(target_lines[new.end :]), offset, fix.rule in SURE)
    return None


def _span_of(units: Sequence[Unit]) -> _Span:
    return _Span(units[0].lines.start - 1, units[-1].lines.stop - 1)


def _holders(root: Unit, change: Hunk) -> Iterator[Sequence[Unit]]:
    """The runs of siblings that hold the changed lines, from the inside out. An addition needs its neighbours."""
    start, end = change.old_start, change.old_end
    if start == end:
        start, end = start - 1, end + 1
    runs: list[Sequence[Unit]] = []
    unit = root
    while touched := [child for child in unit.children if child.lines.start <= end and start + 1 < child.lines.stop]:
        span = _span_of(touched)
        is_at_end = span.start <= start and span.end == change.old_start == change.old_end
        if span.start > start or (span.end < end and not is_at_end):
            break
        # Units that share a line with their owner are no whole lines.
        if not runs or span != _span_of(runs[-1]):
            runs.append(touched)
        if len(touched) > 1:
            break
        unit = touched[0]
    return reversed(runs)


def _successor_span(matching: Matching, units: Sequence[Unit]) -> _Span | None:
    """None unless they are still siblings, side by side and in their order."""
    successors = [found for unit in units if (found := matching.new(unit))]
    if len(successors) < len(units):
        return None
    if any(one.sibling(1) is not other for one, other in pairwise(successors)):
        return None
    return _span_of(successors)
