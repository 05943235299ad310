"""The file as it would be with a lost change made again."""

from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from merge_system.plan.file_kinds import file_type
from merge_system.plan.sides import SIDE_NAMES, Side
from merge_system.plugin import Repair
from merge_system.scan.fixes.rivals import without_rivals
from merge_system.text.diff import hunks, matches, split_lines
from merge_system.text.line_edits import LineEdit, with_edits


class Loss(NamedTuple):
    """`own` is the version of the side that made the changes. `numbers` are the lost lines in it, from 1."""

    base: bytes
    own: bytes
    result: bytes
    numbers: Set[int]


class _Restoration(NamedTuple):
    """`has_one_place` is false where other lines stand there too, so that their order is a guess."""

    edit: LineEdit
    has_one_place: bool


def restore_loss(path: str, side: Side, loss: Loss, *, is_contradicted: bool) -> Repair | None:
    """None for a change that the other side's contradicts, because to restore it would only lose the other."""
    if is_contradicted:
        return None
    proposal = restored(loss)
    content = in_place_of_rivals(path, loss.result, proposal, loss.base, loss.own)
    if content is None:
        return None
    is_certain = content == proposal and all(item.has_one_place for item in _restorations(loss))
    return Repair(f"put back {SIDE_NAMES[side]}'s change", {path: content}, is_certain)


def restored(loss: Loss) -> bytes:
    """The result, with those of the side's changes made again that have a lost line."""
    return with_edits(loss.result, [item.edit for item in _restorations(loss)])


def in_place_of_rivals(path: str, before: bytes, after: bytes, base: bytes, own: bytes) -> bytes | None:
    """`after` has lines of `own` that `before` lacks. Each replaces another value for its key. None if in doubt."""
    if not before or file_type(path) == "prose":
        return after
    return without_rivals(before, after, base, own)


def _restorations(loss: Loss) -> Iterator[_Restoration]:
    old, mine, merged = map(split_lines, (loss.base, loss.own, loss.result))
    place = matches(mine, merged)
    last_end = 0
    for hunk in hunks(old, mine):
        if loss.numbers.isdisjoint(range(hunk.new_start + 1, hunk.new_end + 1)):
            continue
        start = next((place[index] + 1 for index in range(hunk.new_start - 1, -1, -1) if index in place), 0)
        end = next((place[index] for index in range(hunk.new_end, len(mine)) if index in place), len(merged))
        # Two changes share a gap where the result lacks the lines between them too.
        start = max(start, last_end)
        last_end = end
        wanted = mine[hunk.new_start : hunk.new_end]
        there = merged[start:end]
        is_insertion = hunk.old_start == hunk.old_end
        is_partly_there = any(index in place for index in range(hunk.new_start, hunk.new_end))
        if is_partly_there or not is_insertion:
            # What the other side has put there stays; what this side had replaced or written goes.
            superseded = {*old[hunk.old_start : hunk.old_end], *wanted}
            there = [line for line in there if line not in superseded]
        has_neighbours = all(_is_kept(index, mine, place) for index in (hunk.new_start - 1, hunk.new_end))
        yield _Restoration(LineEdit(start, end, (*wanted, *there)), has_neighbours and not there)


def _is_kept(index: int, lines: Sequence[bytes], place: dict[int, int]) -> bool:
    """The start and the end of the file count as lines that are always there."""
    return index in place or not 0 <= index < len(lines)
