"""A merged file in the making: settled text, and regions on which the sides disagree."""

import re
from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct

from merge_system.text.diff import line_hunks, split_lines
from merge_system.text.diff3 import align, align_hunks


class Region(Struct, frozen=True):
    """`guess` is the likeliest merged text, where a resolver has one."""

    base: bytes
    fork: bytes
    upstream: bytes
    guess: bytes | None = None

    @property
    def lines(self) -> int:
        return max(text.count(b"\n") for text in (self.base, self.fork, self.upstream)) or 1

    def marked(self, size: int = 7, names: tuple[bytes, bytes] = (b"fork", b"upstream")) -> bytes:
        """The region between git's conflict markers."""
        newline = b"\r\n" if (self.fork or self.upstream or self.base).endswith(b"\r\n") else b"\n"
        fork, base, upstream = (
            text + newline if text and not text.endswith(b"\n") else text
            for text in (self.fork, self.base, self.upstream)
        )
        parts = (b"<" * size, b" ", names[0], newline, fork, b"|" * size, b" base", newline, base)
        return b"".join((*parts, b"=" * size, newline, upstream, b">" * size, b" ", names[1], newline))


Chunk = bytes | Region


class Draft(Struct, frozen=True):
    chunks: tuple[Chunk, ...]

    @property
    def regions(self) -> list[Region]:
        return [chunk for chunk in self.chunks if isinstance(chunk, Region)]

    @property
    def open_lines(self) -> int:
        return sum(region.lines for region in self.regions)

    def render(self, fill: Callable[[Region], bytes] = Region.marked) -> bytes:
        return b"".join(chunk if isinstance(chunk, bytes) else fill(chunk) for chunk in self.chunks)

    def filled(self, texts: Iterable[bytes]) -> bytes:
        """With one text for each region, in order."""
        remaining = iter(texts)
        return self.render(lambda _region: next(remaining))

    def located(self) -> Iterator[tuple[int, Region]]:
        """Each region with the line on which its first marker stands."""
        line = 1
        for chunk in self.chunks:
            if isinstance(chunk, Region):
                yield line, chunk
            line += (chunk if isinstance(chunk, bytes) else chunk.marked()).count(b"\n")


def pick(base: bytes, fork: bytes, upstream: bytes) -> Chunk:
    """The side that changed, or a region where both did, differently."""
    if fork in (base, upstream):
        return upstream
    return fork if upstream == base else Region(base, fork, upstream)


def merge_lines(base: bytes, fork: bytes, upstream: bytes) -> Draft:
    base_lines, fork_lines, upstream_lines = map(split_lines, (base, fork, upstream))
    parts = align_hunks(len(base_lines), line_hunks(base, fork), line_hunks(base, upstream))
    return Draft(
        tuple(
            pick(*map(b"".join, (base_lines[part.base], fork_lines[part.fork], upstream_lines[part.upstream])))
            for part in parts
        )
    )


def enclose_changes(base: bytes, fork: bytes, upstream: bytes) -> Draft:
    """One region from the first change of either side to the last."""
    versions = [split_lines(text) for text in (base, fork, upstream)]
    changed = [part for part in align(*versions) if part.changed]
    if not changed:
        return Draft((base,))
    spans = [slice(first.start, last.stop) for first, last in zip(changed[0][:3], changed[-1][:3], strict=True)]
    old, ours, theirs = (b"".join(lines[span]) for lines, span in zip(versions, spans, strict=True))
    before, after = versions[0][: spans[0].start], versions[0][spans[0].stop :]
    return Draft((b"".join(before), Region(old, ours, theirs), b"".join(after)))


def parse_marked(text: bytes, size: int, inputs: tuple[bytes, bytes, bytes]) -> Draft:
    """Read what git wrote, with markers of `size`, for the three `inputs`."""
    start, middle, end = (rb"%b{%d} [^\n]*+\n" % (mark, size) for mark in (b"<", rb"\|", b">"))
    divider = rb"={%d}\r?\n" % size
    # No part runs over another start, or markers without an end would take cubic time.
    first, second, third = (
        rb"((?:(?!%b|%b)[^\n]*+\n)*+)" % (start, stop) for stop in (middle + b"|" + divider, divider, end)
    )
    pattern = rb"^%b%b(?:%b%b)?={%d}(\r?\n)%b%b" % (start, first, middle, second, size, third, end)
    chunks: list[Chunk] = []
    position = 0
    for found in re.finditer(pattern, text, re.MULTILINE):
        fork, base, newline, upstream = found.groups(b"")
        sides: Iterable[bytes] = (base, fork, upstream)
        if found.end() == len(text):
            # git ends an unterminated last line, so that the next marker starts a line.
            sides = (
                side if whole.endswith(b"\n") else side.removesuffix(newline)
                for side, whole in zip(sides, inputs, strict=True)
            )
        base, fork, upstream = sides
        # Outside the diff3 style git counts this as clean.
        chunks += [text[position : found.start()], fork if fork == upstream else Region(base, fork, upstream)]
        position = found.end()
    return Draft((*chunks, text[position:]))
