"""Putting new text in place of spans of bytes."""

from collections.abc import Iterable
from typing import NamedTuple


class Splice(NamedTuple):
    """`text` takes the place of the bytes from `start` up to `end`."""

    start: int
    end: int
    text: bytes


def spliced(content: bytes, splices: Iterable[Splice]) -> bytes:
    """None may overlap another. One that is given twice is made once."""
    parts = []
    position = 0
    for start, end, text in sorted(set(splices)):
        parts += [content[position:start], text]
        position = end
    return b"".join((*parts, content[position:]))
