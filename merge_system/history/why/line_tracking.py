"""Finding one line again in other versions of its file.

A file may have hundreds of large versions, so only the part around the line is ever compared.
"""

from collections.abc import Sequence
from typing import NamedTuple

from merge_system.text.diff import hunks, matches, similarity
from merge_system.text.diff3 import align

_NEIGHBOURS = 3
_ANCHOR_TRIES = 60
_SHORTEST_ANCHOR = 4
# A shorter line that turns up in another place is chance, not a move.
_DISTINCTIVE = 24
_ALIKE = 0.6


def as_text(content: bytes) -> bytes:
    """Every line between two line feeds, so that a search for bytes finds whole lines."""
    text = content.replace(b"\r\n", b"\n") if b"\r" in content else content
    if text and not text.endswith(b"\n"):
        text += b"\n"
    return b"\n" + text


def lines_of(text: bytes) -> list[bytes]:
    return text.split(b"\n")[1:-1]


def _find_unique(text: bytes, piece: bytes) -> int | None:
    at = text.find(piece)
    return at if at >= 0 and text.find(piece, at + 1) < 0 else None


class Excerpt(NamedTuple):
    """`start` is the offset of the line feed before the first line."""

    start: int
    lines: list[bytes]

    def offset(self, index: int) -> int:
        return self.start + sum(map(len, self.lines[:index])) + index


class TrackedLine(NamedTuple):
    """A line of `text`, which `as_text` made. `at` is the offset of the line feed before it."""

    text: bytes
    at: int

    @classmethod
    def of(cls, text: bytes, number: int) -> "TrackedLine":
        return cls(text, Excerpt(0, lines_of(text)).offset(number - 1))

    @property
    def number(self) -> int:
        return self.text.count(b"\n", 0, self.at + 1)

    @property
    def line(self) -> bytes:
        return self.text[self.at + 1 : self.text.index(b"\n", self.at + 1)]

    @property
    def surroundings(self) -> bytes:
        start, end = self._span()
        return self.text[start:end]

    def _span(self) -> tuple[int, int]:
        start, end = self.at, self.text.index(b"\n", self.at + 1)
        for _ in range(_NEIGHBOURS):
            start = max(self.text.rfind(b"\n", 0, start), 0)
            end = max(self.text.find(b"\n", end + 1), end)
        return start, end + 1

    def find_in(self, text: bytes) -> "TrackedLine | None":
        """The same line, unchanged."""
        if text == self.text:
            return self
        whole = b"\n%b\n" % self.line
        if whole not in text:
            return None
        around = self.surroundings
        if (at := _find_unique(text, around)) is not None and _find_unique(self.text, around) is not None:
            return TrackedLine(text, at + self.at - self._span()[0])
        index, (own, other) = self._excerpts([text])
        if (found := matches(own.lines, other.lines).get(index)) is not None:
            return TrackedLine(text, other.offset(found))
        if len(self.line.strip()) >= _DISTINCTIVE and _find_unique(self.text, whole) is not None:
            return None if (at := _find_unique(text, whole)) is None else TrackedLine(text, at)
        return None

    def rivals_in(self, text: bytes) -> list["TrackedLine"]:
        """The lines that `text` has in place of the run of changed lines that holds this one."""
        index, (own, other) = self._excerpts([text])
        found = []
        for hunk in hunks(own.lines, other.lines):
            if hunk.old_start <= index < hunk.old_end:
                at = other.offset(hunk.new_start)
                for line in other.lines[hunk.new_start : hunk.new_end]:
                    found.append(TrackedLine(text, at))
                    at += len(line) + 1
        return found

    def edited_in(self, text: bytes) -> "TrackedLine | None":
        """Another wording of this line, in the same place."""
        own = self.line.strip()
        closest = max(self.rivals_in(text), key=lambda rival: similarity(own, rival.line.strip()), default=None)
        if closest and similarity(own, closest.line.strip()) >= _ALIKE:
            return closest
        return None

    def is_contested(self, base: bytes, other: bytes) -> bool:
        """Whether `other` changed `base` at this place too, and in another way."""
        if base == other:
            return False
        index, excerpts = self._excerpts([base, other])
        own, old, theirs = (excerpt.lines for excerpt in excerpts)
        if old == theirs:
            return False
        for part in align(old, own, theirs):
            if part.fork.start <= index < part.fork.stop:
                return theirs[part.upstream] not in (old[part.base], own[part.fork])
        return False

    def _excerpts(self, others: Sequence[bytes]) -> tuple[int, list[Excerpt]]:
        """Each text, this one first, between the nearest lines that all have once; and the line's index there."""
        texts = [self.text, *others]
        starts = self._anchor(texts, upward=True) or [0] * len(texts)
        ends = self._anchor(texts, upward=False) or [len(text) - 1 for text in texts]
        if any(start > end for start, end in zip(starts, ends, strict=True)):
            starts, ends = [0] * len(texts), [len(text) - 1 for text in texts]
        found = [Excerpt(a, lines_of(text[a : b + 1])) for text, a, b in zip(texts, starts, ends, strict=True)]
        return self.text.count(b"\n", starts[0], self.at), found

    def _anchor(self, texts: Sequence[bytes], *, upward: bool) -> list[int] | None:
        """Where each text has the nearest line, above or below this one's surroundings, that all have just once."""
        start, end = self._span()
        edge = start if upward else end - 1
        for _ in range(_ANCHOR_TRIES):
            beyond = self.text.rfind(b"\n", 0, edge) if upward else self.text.find(b"\n", edge + 1)
            if beyond < 0:
                break
            piece = self.text[min(edge, beyond) : max(edge, beyond) + 1]
            edge = beyond
            if len(piece.strip()) < _SHORTEST_ANCHOR:
                continue
            places: list[int] = []
            for text in texts:
                if (at := _find_unique(text, piece)) is None:
                    break
                places.append(at)
            if len(places) == len(texts):
                return places
        return None
