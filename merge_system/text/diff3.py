"""Three-way alignment of any sequence."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from merge_system.text.diff import Hunk, hunks, matches


class Stretch(NamedTuple):
    """The same part of the base, the fork and upstream. `changed` is False where all three agree."""

    base: slice
    fork: slice
    upstream: slice
    changed: bool


def align(base: Sequence[Hashable], fork: Sequence[Hashable], upstream: Sequence[Hashable]) -> Iterator[Stretch]:
    """Cut the three into stretches. As in git, changes that touch fall into one stretch."""
    return align_hunks(len(base), hunks(base, fork), hunks(base, upstream))


def align_hunks(length: int, fork: Sequence[Hunk], upstream: Sequence[Hunk]) -> Iterator[Stretch]:
    """As `align`, from each side's changes to a base of `length` items."""
    changes = sorted((hunk, side) for side, found in enumerate((fork, upstream)) for hunk in found)
    shift = [0, 0]
    position = index = 0

    def stretch(start: int, end: int, before: Sequence[int], changed: bool) -> Stretch:
        sides = (slice(start + before[side], end + shift[side]) for side in (0, 1))
        return Stretch(slice(start, end), next(sides), next(sides), changed)

    while index < len(changes):
        start = end = changes[index][0].old_start
        if start > position:
            yield stretch(position, start, shift, False)
        before = tuple(shift)
        while index < len(changes) and changes[index][0].old_start <= end:
            hunk, side = changes[index]
            end = max(end, hunk.old_end)
            shift[side] = hunk.new_end - hunk.old_end
            index += 1
        yield stretch(start, end, before, True)
        position = end
    if position < length:
        yield stretch(position, length, shift, False)


def differing_zones(versions: Sequence[Sequence[Hashable]]) -> Iterator[list[slice]]:
    """For any number of versions, the parts between the items that all of them share with the first."""
    places = [matches(versions[0], version) for version in versions[1:]]
    shared = sorted(set(places[0]).intersection(*places[1:]))
    cuts = zip(shared, *([place[index] for index in shared] for place in places), strict=True)
    starts = [0] * len(versions)
    for ends in (*cuts, [len(version) for version in versions]):
        if list(ends) != starts:
            yield list(map(slice, starts, ends))
        starts = [end + 1 for end in ends]
