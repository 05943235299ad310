"""A merged file in the making: settled text, and regions on which the sides disagree."""

import re
from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct

from merge_system.text.diff import file_lines, line_hunks, split_lines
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
        fork_name, upstream_name = names
        sections = (
            (b"<" * size + b" " + fork_name, self.fork),
            (b"|" * size + b" base", self.base),
            (b"=" * size, self.upstream),
            (b">" * size + b" " + upstream_name, b""),
        )
        parts = []
        for marker, text in sections:
            parts += [marker, newline, text]
            if text and not text.endswith(b"\n"):
                parts.append(newline)
        return b"".join(parts)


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

    def items(self) -> list[bytes]:
        """Its lines, with each region as one item."""
        items = []
        for chunk in self.chunks:
            items += split_lines(chunk) if isinstance(chunk, bytes) else [chunk.marked()]
        return items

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
                line += chunk.marked().count(b"\n")
            else:
                line += chunk.count(b"\n")


def pick(base: bytes, fork: bytes, upstream: bytes) -> Chunk:
    """The side that changed, or a region where both did, differently."""
    if fork in (base, upstream):
        return upstream
    if upstream == base:
        return fork
    return Region(base, fork, upstream)


def merge_lines(base: bytes, fork: bytes, upstream: bytes) -> Draft:
    base_lines, fork_lines, upstream_lines = map(file_lines, (base, fork, upstream))
    chunks = []
    for part in align_hunks(len(base_lines), line_hunks(base, fork), line_hunks(base, upstream)):
        old = b"".join(base_lines[part.base])
        ours = b"".join(fork_lines[part.fork])
        theirs = b"".join(upstream_lines[part.upstream])
        chunks.append(pick(old, ours, theirs))
    return Draft(tuple(chunks))


def enclose_changes(base: bytes, fork: bytes, upstream: bytes) -> Draft:
    """One region from the first change of either side to the last."""
    base_lines, fork_lines, upstream_lines = map(split_lines, (base, fork, upstream))
    changed = [part for part in align(base_lines, fork_lines, upstream_lines) if part.changed]
    if not changed:
        return Draft((base,))
    first, last = changed[0], changed[-1]
    region = Region(
        b"".join(base_lines[first.base.start : last.base.stop]),
        b"".join(fork_lines[first.fork.start : last.fork.stop]),
        b"".join(upstream_lines[first.upstream.start : last.upstream.stop]),
    )
    return Draft((b"".join(base_lines[: first.base.start]), region, b"".join(base_lines[last.base.stop :])))


def parse_marked(text: bytes, size: int, inputs: tuple[bytes, bytes, bytes]) -> Draft:
    """Read what git wrote, with markers of `size`, for the three `inputs`."""
    chunks: list[Chunk] = []
    position = 0
    for found in _conflict_pattern(size).finditer(text):
        fork, base, newline, upstream = found.groups(b"")
        if found.end() == len(text):
            # git ends an unterminated last line, so that the next marker starts a line.
            base, fork, upstream = (
                side if whole.endswith(b"\n") else side.removesuffix(newline)
                for side, whole in zip((base, fork, upstream), inputs, strict=True)
            )
        chunks.append(text[position : found.start()])
        # Outside the diff3 style, git counts equal sides as clean.
        chunks.append(fork if fork == upstream else Region(base, fork, upstream))
        position = found.end()
    return Draft((*chunks, text[position:]))


def _conflict_pattern(size: int) -> re.Pattern[bytes]:
    """Its groups are the fork's text, the base's if it is shown, the divider's line end, and upstream's text."""
    start, middle, end = (rb"%b{%d} [^\n]*+\n" % (mark, size) for mark in (b"<", rb"\|", b">"))
    divider = rb"={%d}\r?\n" % size

    def lines_until(stop: bytes) -> bytes:
        # No part runs over another start, or markers without an end would take cubic time.
        return rb"((?:(?!%b|%b)[^\n]*+\n)*+)" % (start, stop)

    # A search skips ahead only to a literal, so the start of the line is checked after the marker.
    first_marker = rb"%b(?<![^\n]<{%d}) [^\n]*+\n" % (b"<" * size, size)
    fork = first_marker + lines_until(middle + b"|" + divider)
    base = middle + lines_until(divider)
    upstream = rb"={%d}(\r?\n)" % size + lines_until(end)
    return re.compile(rb"%b(?:%b)?%b%b" % (fork, base, upstream, end))
