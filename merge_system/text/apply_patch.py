"""Applying a unified diff in memory, as `patch` would."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

_HUNK = re.compile(rb"@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@")
_NO_FILE = b"/dev/null"


class PatchHunk(NamedTuple):
    """`line` is its header's in the patch, and `start` where it expects to apply, from 0. `rows` keep their signs."""

    line: int
    start: int
    rows: Sequence[bytes]

    def reversed(self) -> "PatchHunk":
        opposite = {b"+": b"-", b"-": b"+", b" ": b" "}
        return self._replace(rows=[opposite[row[:1]] + row[1:] for row in self.rows])


class FilePatch(NamedTuple):
    """The names are as the patch has them, and None for a file that it creates or deletes."""

    old_name: bytes | None
    new_name: bytes | None
    hunks: list[PatchHunk]

    def reversed(self) -> "FilePatch":
        return FilePatch(self.new_name, self.old_name, [hunk.reversed() for hunk in self.hunks])


def read_patch(patch: bytes) -> list[FilePatch]:
    """Text around the diffs, such as a description, is passed over."""
    files: list[FilePatch] = []
    lines = enumerate(patch.split(b"\n"), 1)
    previous = b""
    for number, line in lines:
        if previous.startswith(b"--- ") and line.startswith(b"+++ "):
            files.append(FilePatch(_name(previous), _name(line), []))
        elif files and (header := _HUNK.match(line)):
            start, old_size, new_size = (int(group or 1) for group in header.groups())
            # A hunk with no old lines gives the line after which it goes.
            files[-1].hunks.append(
                PatchHunk(number, start - 1 if old_size else start, _rows(lines, old_size, new_size))
            )
        previous = line
    return [file for file in files if file.hunks]


def _name(header: bytes) -> bytes | None:
    name = header[4:].partition(b"\t")[0].strip().strip(b'"')
    return None if name == _NO_FILE else name


def _rows(lines: Iterator[tuple[int, bytes]], old_size: int, new_size: int) -> list[bytes]:
    rows = []
    for _, line in lines:
        if line.startswith(b"\\"):
            continue
        # Editors strip the space from an empty line of context.
        row = line if line.startswith((b" ", b"+", b"-")) else b" " + line
        rows.append(row)
        if not row.startswith(b"+"):
            old_size -= 1
        if not row.startswith(b"-"):
            new_size -= 1
        if old_size <= 0 and new_size <= 0:
            break
    return rows


def apply_hunks(content: bytes, hunks: Sequence[PatchHunk], fuzz: int) -> bytes | PatchHunk:
    """The patched text, or the first hunk that fits nowhere. `fuzz` lines of context at each end may differ."""
    lines = content.removesuffix(b"\n").split(b"\n") if content else []
    shift = 0
    for hunk in hunks:
        places = (_find_place(lines, hunk, shift, allowed) for allowed in range(fuzz + 1))
        place = next(filter(None, places), None)
        if place is None:
            return hunk
        start, offset, rows = place
        old = [row for row in rows if not row.startswith(b"+")]
        new = [row[1:] for row in rows if not row.startswith(b"-")]
        lines[start : start + len(old)] = new
        shift = offset + len(new) - len(old)
    return b"".join(line + b"\n" for line in lines)


def _find_place(lines: list[bytes], hunk: PatchHunk, shift: int, fuzz: int) -> tuple[int, int, Sequence[bytes]] | None:
    """The nearest line at which the hunk fits, how far that is from where it says, and the rows that fit."""
    head, tail = _ignored_context(hunk.rows, fuzz)
    skipped = max(head, 0)
    rows = hunk.rows[skipped : len(hunk.rows) - max(tail, 0)]
    old = [row[1:] for row in rows if not row.startswith(b"+")]
    starts = _fitting_starts(lines, old)
    if head < 0 and hunk.start == 0:
        starts = [start for start in starts if start == 0]
    if tail < 0:
        starts = [start for start in starts if start + len(old) == len(lines)]
    if not starts:
        return None
    stated = hunk.start + skipped
    nearest = min(starts, key=lambda start: abs(start - stated - shift))
    return nearest, nearest - stated, rows


def _ignored_context(rows: Sequence[bytes], fuzz: int) -> tuple[int, int]:
    """How many lines to ignore at each end. Below zero, that end has so little context that it must be the file's."""
    head, tail = (len(list(takewhile(_is_context, end))) for end in (rows, rows[::-1]))
    kept = max(max(head, tail) - fuzz, 0)
    return head - kept, tail - kept


def _is_context(row: bytes) -> bool:
    return row.startswith(b" ")


def _fitting_starts(lines: list[bytes], wanted: list[bytes]) -> list[int]:
    if not wanted:
        return list(range(len(lines) + 1))
    starts = (start for start, line in enumerate(lines) if line == wanted[0])
    return [start for start in starts if lines[start : start + len(wanted)] == wanted]
