"""Where a lost change would stand in a later version of its file."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from merge_system.scan.account.lines import Line
from merge_system.scan.account.live_text import LiveText
from merge_system.text.diff import matches

# How many lines on each side of a change count as its surroundings.
_NEIGHBOURS = 4
_LONG_LINE = 20


class Place(NamedTuple):
    """`between` has the later lines from the nearest surviving line above the change to the nearest below it.

    `displaced` has the side's own lines between those two, apart from the change.
    `neighbours` are the lines that stood around the change, and `survivors` those of them that the later version has
    here. `line` is the later version's number for the place.
    It `is_enclosed` if long lines right above and below survive.
    """

    between: Sequence[Line]
    displaced: Sequence[Line]
    neighbours: Sequence[Line]
    survivors: Sequence[Line]
    line: int
    is_enclosed: bool

    @property
    def is_gone(self) -> bool:
        """A common line, such as `return nil`, survives by chance, so long lines count for more."""
        return not self.is_enclosed and 3 * _size(self.survivors) < _size(self.neighbours)

    @property
    def is_intact(self) -> bool:
        return self.is_enclosed or 3 * _size(self.survivors) >= 2 * _size(self.neighbours)


def _size(lines: Sequence[Line]) -> int:
    return sum(len(line.text) for line in lines)


class Places:
    def __init__(self, own: LiveText, later: LiveText) -> None:
        self._own, self._later = own.lines, later.lines
        self._numbers = [line.number for line in own.lines]
        self._match = matches([line.text for line in own.lines], [line.text for line in later.lines])
        self._matched = list(self._match)

    def has_in_place(self, lines: Sequence[Line]) -> bool:
        """Whether the later version has all these lines, in the same order among their surroundings."""
        return all(bisect_left(self._numbers, line.number) in self._match for line in lines)

    def of(self, lines: Sequence[Line], lost: set[int]) -> Place:
        """`lost` has the numbers of all the lines that went with these. They are no neighbours."""
        first = bisect_left(self._numbers, lines[0].number)
        last = bisect_left(self._numbers, lines[-1].number)
        above = bisect_left(self._matched, first) - 1
        below = bisect_left(self._matched, last + 1)
        start = self._match[self._matched[above]] + 1 if above >= 0 else 0
        stop = self._match[self._matched[below]] if below < len(self._matched) else len(self._later)
        own_start = self._matched[above] + 1 if above >= 0 else 0
        own_stop = self._matched[below] if below < len(self._matched) else len(self._own)
        before = self._nearest(range(first - 1, -1, -1), lost)
        after = self._nearest(range(last + 1, len(self._own)), lost)
        around = before + after
        anchors = [index for index in before[:1] + after[:1] if index in self._match]
        return Place(
            between=self._later[start:stop],
            displaced=[line for line in self._own[own_start:own_stop] if line not in lines],
            neighbours=[self._own[index] for index in around],
            survivors=[self._own[index] for index in around if index in self._match],
            line=self._later[start - 1].number + 1 if start else 1,
            is_enclosed=len([index for index in anchors if len(self._own[index].text) >= _LONG_LINE]) == 2,
        )

    def _nearest(self, indexes: range, lost: set[int]) -> list[int]:
        found: list[int] = []
        for index in indexes:
            if len(found) == _NEIGHBOURS:
                break
            if self._own[index].number not in lost:
                found.append(index)
        return found
