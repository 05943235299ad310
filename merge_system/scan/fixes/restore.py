"""The file as it would be with a lost change made again."""

from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from merge_system.plan.file_kinds import file_type
from merge_system.plan.sides import SIDE_NAMES, Side
from merge_system.plugin import Repair
from merge_system.scan.fixes.rivals import without_rivals
from merge_system.text.diff import Hunk, hunks, matches, split_lines, word_set
from merge_system.text.line_edits import LineEdit, with_edits


class Loss(NamedTuple):
    """`own` is the version of the side that made the changes. `numbers` are the lost lines in it, from 1.

    `removed` are the base's lines that it removed and that are back. `misplaced` are the result's lines that hold one
    of its changes in the wrong place.
    """

    base: bytes
    own: bytes
    result: bytes
    numbers: Set[int]
    removed: Set[int] = frozenset()
    misplaced: Set[int] = frozenset()


class _Restoration(NamedTuple):
    """`has_one_place` is false where other lines stand there too, so that their order is a guess."""

    edit: LineEdit
    has_one_place: bool


def restore_loss(path: str, side: Side, loss: Loss) -> Repair | None:
    loss = loss._replace(result=with_edits(loss.result, [LineEdit(row - 1, row, ()) for row in loss.misplaced]))
    loss = loss._replace(base=_ended_like(loss.result, loss.base), own=_ended_like(loss.result, loss.own))
    proposal = restored(loss)
    content = in_place_of_rivals(path, loss.result, proposal, loss.base, loss.own)
    if content is None:
        return None
    is_certain = content == proposal and all(item.has_one_place for item in _restorations(loss))
    if loss.misplaced:
        # Someone put it there, and may have meant to.
        return Repair(f"move {SIDE_NAMES[side]}'s change back to its place", {path: content}, is_certain=False)
    if not loss.numbers:
        return Repair(f"remove again what {SIDE_NAMES[side]} removed", {path: content}, is_certain)
    return Repair(f"put back {SIDE_NAMES[side]}'s change", {path: content}, is_certain)


def _ended_like(model: bytes, text: bytes) -> bytes:
    """With the line ends of `model`, unless that has both kinds. The other side may have converted the file."""
    plain = text.replace(b"\r\n", b"\n")
    if b"\r\n" not in model:
        return plain if b"\n" in model else text
    return plain.replace(b"\n", b"\r\n") if model.count(b"\r\n") == model.count(b"\n") else text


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
        is_lost = not loss.numbers.isdisjoint(range(hunk.new_start + 1, hunk.new_end + 1))
        is_back = not loss.removed.isdisjoint(range(hunk.old_start + 1, hunk.old_end + 1))
        if not is_lost and not is_back:
            continue
        has_neighbours = all(_is_kept(index, mine, place) for index in (hunk.new_start - 1, hunk.new_end))
        if not has_neighbours and (moved := _where_it_went(hunk, old, mine, merged)):
            yield _Restoration(moved, has_one_place=True)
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
        yield _Restoration(LineEdit(start, end, (*wanted, *there)), has_neighbours and not there)


def _is_kept(index: int, lines: Sequence[bytes], place: dict[int, int]) -> bool:
    """The start and the end of the file count as lines that are always there."""
    return index in place or not 0 <= index < len(lines)


def _where_it_went(hunk: Hunk, old: list[bytes], mine: list[bytes], merged: list[bytes]) -> LineEdit | None:
    """The change, made where the other side has moved or indented the lines around it, if they are in one place."""
    if hunk.old_start == 0 or hunk.old_end == len(old):
        return None
    passage = old[hunk.old_start - 1 : hunk.old_end + 1]
    wanted, lines = [line.strip() for line in passage], [line.strip() for line in merged]
    starts = [
        index for index, line in enumerate(lines) if line == wanted[0] and lines[index : index + len(wanted)] == wanted
    ]
    if len(starts) != 1 or not word_set(b" ".join(wanted)):
        return None
    start = starts[0]
    offset = next(index for index, line in enumerate(wanted) if line)
    was, now = _indentation(passage[offset]), _indentation(merged[start + offset])
    shifted = [now + line.removeprefix(was) if line.strip() else line for line in mine[hunk.new_start : hunk.new_end]]
    return LineEdit(start + 1, start + len(passage) - 1, tuple(shifted))


def _indentation(line: bytes) -> bytes:
    return line[: len(line) - len(line.lstrip())]
