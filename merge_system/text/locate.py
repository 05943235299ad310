"""Where the regions of a draft stand in a text that was made from it by choosing and typing."""

from bisect import bisect_left
from collections.abc import Sequence

from msgspec import Struct

from merge_system.text.diff import matches
from merge_system.text.draft import Draft
from merge_system.text.editing import shown_lines


class Span(Struct, frozen=True):
    """The lines from `start` up to `end`, counted from 0. `pick` is what was last chosen there, if anything."""

    start: int
    end: int
    pick: str = ""


def has_run(lines: Sequence[str], run: Sequence[str]) -> bool:
    """Whether `run` stands in `lines` unbroken. An empty run stands only where there are no lines."""
    if not run:
        return not lines
    return "\n".join(("", *run, "")) in "\n".join(("", *lines, ""))


def locate(draft: Draft, expected: Sequence[Sequence[str]], lines: Sequence[str]) -> list[tuple[int, int]]:
    """The start and end of each region in `lines`. `expected` has the lines that each is thought to hold."""
    reference, ranges = _filled_lines(draft, expected)
    moved_to = matches(reference, lines)
    moved_to = {-1: -1, **moved_to, len(reference): len(lines)}
    survivors = list(moved_to)
    found = []
    end = 0
    for first, stop in ranges:
        if _is_intact(moved_to, first, stop):
            start, end = moved_to[first], moved_to[stop - 1] + 1
        else:
            # It is whatever stands between the nearest lines on either side that are still there.
            before = survivors[bisect_left(survivors, first) - 1]
            after = survivors[bisect_left(survivors, stop)]
            start, end = max(end, moved_to[before] + 1), moved_to[after]
        found.append((start, end))
    return found


def _filled_lines(draft: Draft, expected: Sequence[Sequence[str]]) -> tuple[list[str], list[tuple[int, int]]]:
    lines: list[str] = []
    ranges: list[tuple[int, int]] = []
    between = b""
    for chunk in draft.chunks:
        if isinstance(chunk, bytes):
            between += chunk
            continue
        lines += shown_lines(between)
        between = b""
        own = expected[len(ranges)]
        ranges.append((len(lines), len(lines) + len(own)))
        lines += own
    return lines + shown_lines(between), ranges


def _is_intact(moved_to: dict[int, int], first: int, stop: int) -> bool:
    if first == stop or first not in moved_to:
        return False
    return all(moved_to.get(first + step) == moved_to[first] + step for step in range(stop - first))
