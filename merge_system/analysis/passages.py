"""A check on the matcher: whether the result has a unit's very lines, between the same neighbours.

In code with many like units, two matchings can disagree on which is which. The unit then seems lost or misplaced,
though no one touched it.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from merge_system.analysis.units import WORD
from merge_system.syntax.comments import split_comments


class _Line(NamedTuple):
    number: int
    indent: int
    text: bytes


class Passages:
    """One version of a file, without its comments and blank lines."""

    def __init__(self, path: str, source: bytes) -> None:
        self._path, self._source = path, source

    @cached_property
    def _lines(self) -> list[_Line]:
        lines = []
        for number, line in enumerate(split_comments(self._path, self._source)[0].split(b"\n"), 1):
            if text := line.strip():
                lines.append(_Line(number, len(line) - len(line.lstrip()), text))
        return lines

    @cached_property
    def _places(self) -> dict[bytes, list[int]]:
        places = defaultdict(list)
        for index, line in enumerate(self._lines):
            places[line.text].append(index)
        return places

    def is_intact_in(
        self,
        result: "Passages",
        numbers: range,
        scopes: tuple[range, range] | None,
        *,
        above: bool = True,
        below: bool = True,
    ) -> bool:
        """Whether `result` has these lines as often as this version, with the code `above` and `below` them.

        `scopes` are the lines to look at, here and in `result`.
        """
        start = bisect_left(self._lines, (numbers.start,))
        stop = bisect_left(self._lines, (numbers.stop,))
        if start == stop or any(line.text not in result._places for line in self._lines[start:stop]):
            return False
        if above:
            start = self._nearest_code(start - 1, -1)
        if below:
            stop = self._nearest_code(stop, 1) + 1
        if start < 0 or stop > len(self._lines):
            return False
        passage = self._lines[start:stop]
        own_scope, result_scope = scopes or (None, None)
        return result._count(passage, result_scope) >= max(1, self._count(passage, own_scope))

    def _nearest_code(self, index: int, step: int) -> int:
        """A bracket alone does not tell one place from another."""
        while 0 <= index < len(self._lines) and not WORD.search(self._lines[index].text):
            index += step
        return index

    def _count(self, passage: Sequence[_Line], scope: range | None) -> int:
        rarest = min(range(len(passage)), key=lambda index: len(self._places.get(passage[index].text, ())))
        shape = _shape(passage)
        count = 0
        for place in self._places.get(passage[rarest].text, ()):
            start = place - rarest
            found = self._lines[start : start + len(passage)] if start >= 0 else []
            if _shape(found) == shape and (scope is None or found[len(found) // 2].number in scope):
                count += 1
        return count


def _shape(lines: Sequence[_Line]) -> list[tuple[int, bytes]]:
    return [(line.indent - lines[0].indent, line.text) for line in lines]
