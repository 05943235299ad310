"""Three-way alignment of any sequence."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from merge_system.text.diff import Hunk, hunks


class Stretch(NamedTuple):
    """The same part of the base, the fork and upstream. `changed` is False where all three agree."""

    base: slice
    fork: slice
    upstream: slice
    changed: bool


def align(base: Sequence[Hashable], fork: Sequence[Hashable], upstream: Sequence[Hashable]) -> Iterator[Stretch]:
    """Cut the three into stretches. As in git, changes that touch fall into one stretch."""
    return align_hunks(len(base), hunks(base, fork), hunks(base, upstream))


def merge_sequences(base: Sequence[bytes], fork: Sequence[bytes], upstream: Sequence[bytes]) -> list[bytes] | None:
    """Both sides' changes. None if two of them touch."""
    merged: list[bytes] = []
    for stretch in align(base, fork, upstream):
        old, ours, theirs = base[stretch.base], fork[stretch.fork], upstream[stretch.upstream]
        if ours == old:
            merged += theirs
        elif theirs in (old, ours):
            merged += ours
        else:
            return None
    return merged


def align_hunks(length: int, fork: Sequence[Hunk], upstream: Sequence[Hunk]) -> Iterator[Stretch]:
    """As `align`, from each side's changes to a base of `length` items."""
    ends = [0, 0, 0]
    for part in changed_stretches(fork, upstream):
        if part.base.start > ends[0]:
            yield _unchanged(ends, part.base.start)
        yield part
        ends = [part.base.stop, part.fork.stop, part.upstream.stop]
    if ends[0] < length:
        yield _unchanged(ends, length)


def changed_stretches(fork: Sequence[Hunk], upstream: Sequence[Hunk]) -> Iterator[Stretch]:
    """As `align_hunks`, without the stretches in which all three agree."""
    for in_base, in_fork, in_upstream in _zones((fork, upstream)):
        yield Stretch(in_base, in_fork, in_upstream, True)


def _unchanged(starts: Sequence[int], base_end: int) -> Stretch:
    base, fork, upstream = (slice(start, start + base_end - starts[0]) for start in starts)
    return Stretch(base, fork, upstream, False)


def differing_zones(versions: Sequence[Sequence[Hashable]]) -> Iterator[list[slice]]:
    """For any number of versions, the parts between the items that all of them share with the first."""
    return _zones([hunks(versions[0], version) for version in versions[1:]])


def _zones(sides: Sequence[Sequence[Hunk]]) -> Iterator[list[slice]]:
    """Each group of hunks that touch, as its place in the base and then in every side."""
    changes = sorted((hunk, side) for side, found in enumerate(sides, 1) for hunk in found)
    # For each version, how far its items lie from the base's after the hunks so far.
    shifts = [0] * (len(sides) + 1)
    index = 0
    while index < len(changes):
        end = changes[index][0].old_start
        starts = [end + shift for shift in shifts]
        while index < len(changes) and changes[index][0].old_start <= end:
            hunk, side = changes[index]
            end = max(end, hunk.old_end)
            shifts[side] = hunk.new_end - hunk.old_end
            index += 1
        yield [slice(start, end + shift) for start, shift in zip(starts, shifts, strict=True)]
