"""Telling a leftover conflict marker from text that only looks like one."""

import re
from collections.abc import Iterable, Sequence

from merge_system.text.names import suffix

DEFAULT_SIZE = 7

# Where a row of `=` under a line makes a heading. A file without an extension, such as NEWS, goes by its name.
_PROSE = frozenset("adoc asciidoc markdown md mdx rest rst text txt changelog changes history news readme".split())
_MARKER = re.compile(rb"(<+|>+|\|+)(?: .*)?|(=+)")
_NO_TITLE = re.compile(rb"^(?:[-*+>|] |[#=])|[.,;]$")
_PLAIN_WORDS = re.compile(rb"[A-Z][A-Za-z ]*")
# A shorter row of `=` is a marker only where that size is configured.
_MIN_DIVIDER = 3


def new_marker_line(result: bytes, parents: Iterable[bytes], path: str = "", size: int = DEFAULT_SIZE) -> int | None:
    """The first conflict marker in `result` beyond those that the parents hold as ordinary text.

    `size` is the file's `conflict-marker-size`. Without a `path`, the file may be prose.
    """
    shortest = min(size, _MIN_DIVIDER)
    starts = (b"=" * shortest, *(sign * min(size, DEFAULT_SIZE) for sign in (b"<", b">", b"|")))
    if not result.startswith(starts) and not any(b"\n" + start in result for start in starts):
        return None
    lines = _padded_lines(result)
    known = [_ParentMarkers(parent, starts) for parent in parents]
    is_prose = not path or suffix(path) in _PROSE
    for number, line in enumerate(lines):
        if line.startswith(starts) and _is_new_marker(lines, number, known, size, is_prose):
            return number
    return None


def _is_new_marker(
    lines: list[bytes], number: int, parents: Sequence["_ParentMarkers"], size: int, is_prose: bool
) -> bool:
    line = lines[number]
    found = _MARKER.fullmatch(line)
    if not found or any(parent.has_in_place(lines, number) for parent in parents):
        return False
    signs, divider = found.groups()
    if divider:
        is_heading = _is_heading(lines, number, parents, is_prose)
        if _is_between_sides(lines, number, parents):
            # Both readings fit here, so only an underline of the title's own length is believed.
            return not (is_heading and len(line) == len(lines[number - 1]))
        if is_heading or len(divider) not in (size, DEFAULT_SIZE):
            return False
    elif len(signs) < DEFAULT_SIZE and len(signs) != size:
        return False
    # A parent's own marker may have new neighbours, so only one more than each parent has is new.
    return all(parent.lines.count(line) < lines.count(line) for parent in parents)


def _padded_lines(text: bytes) -> list[bytes]:
    """Empty lines at each end make an index a line number, and give every line its neighbours."""
    return [b"", *(line.rstrip() for line in text.split(b"\n")), b"", b""]


class _ParentMarkers:
    def __init__(self, text: bytes, starts: tuple[bytes, ...]) -> None:
        self.lines = _padded_lines(text)
        self.distinct = set(self.lines)
        self._places: set[tuple[bytes | None, ...]] = set()
        for number, line in enumerate(self.lines):
            if line.startswith(starts):
                self._places |= _places(self.lines, number)

    def has_in_place(self, lines: Sequence[bytes], number: int) -> bool:
        return not self._places.isdisjoint(_places(lines, number))


def _places(lines: Sequence[bytes], number: int) -> set[tuple[bytes | None, ...]]:
    """A line with both its neighbours, and with either one that is not blank."""
    above, line, below = lines[number - 1 : number + 2]
    places: set[tuple[bytes | None, ...]] = {(above, line, below)}
    if above:
        places.add((above, line, None))
    if below:
        places.add((None, line, below))
    return places


def _is_between_sides(lines: Sequence[bytes], number: int, parents: Sequence[_ParentMarkers]) -> bool:
    """Whether the text above is one parent's alone, and the text below another's, as around git's divider."""
    above = next((lines[index] for index in range(number - 1, 0, -1) if lines[index]), b"")
    below = next((lines[index] for index in range(number + 1, len(lines)) if lines[index]), b"")
    has_above = any(above in parent.distinct and below not in parent.distinct for parent in parents)
    has_below = any(below in parent.distinct and above not in parent.distinct for parent in parents)
    return has_above and has_below


def _is_heading(lines: Sequence[bytes], number: int, parents: Sequence[_ParentMarkers], is_prose: bool) -> bool:
    """Whether a row of `=` underlines a title, or is reST's line above one."""
    rule = lines[number]
    if not lines[number - 1] and lines[number + 1] and lines[number + 2] == rule:
        number += 2
    title = lines[number - 1].strip()
    if not title or _NO_TITLE.search(title):
        return False
    stands_alone = lines[number - 2] in (b"", rule, b'"""', b"/*")
    if not is_prose:
        # A section of a docstring, as reST wants it.
        return stands_alone and len(title) <= len(rule) and bool(_PLAIN_WORDS.fullmatch(title))
    return stands_alone or not any(lines[number - 1] in parent.distinct for parent in parents)
