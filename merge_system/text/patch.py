"""A change to one file, as a patch for `git apply`."""

import re
from collections.abc import Iterator

from merge_system.text.diff import Hunk, hunks, split_lines

_CONTEXT = 3
_UNUSUAL_BYTE = re.compile(rb'[^ -~]|["\\]')


def make_patch(path: str, old: bytes | None, new: bytes | None) -> bytes:
    """`old` is None for a file that the patch creates, and `new` for one that it removes."""
    before, after = split_lines(old or b""), split_lines(new or b"")
    old_name = b"/dev/null" if old is None else _quoted("a", path)
    new_name = b"/dev/null" if new is None else _quoted("b", path)
    header = b"--- %b\n+++ %b\n" % (old_name, new_name)
    return header + b"".join(_section(before, after, group) for group in _grouped(hunks(before, after)))


def _quoted(prefix: str, path: str) -> bytes:
    raw = f"{prefix}/{path}".encode("utf-8", "surrogateescape")
    escaped = _UNUSUAL_BYTE.sub(lambda found: b"\\%03o" % ord(found[0]), raw)
    return raw if escaped == raw else b'"%b"' % escaped


def _grouped(changes: list[Hunk]) -> list[list[Hunk]]:
    """Changes whose contexts would meet share one section."""
    groups: list[list[Hunk]] = []
    for hunk in changes:
        if groups and hunk.old_start - groups[-1][-1].old_end <= 2 * _CONTEXT:
            groups[-1].append(hunk)
        else:
            groups.append([hunk])
    return groups


def _section(before: list[bytes], after: list[bytes], group: list[Hunk]) -> bytes:
    first, last = group[0], group[-1]
    above = min(_CONTEXT, first.old_start)
    below = min(_CONTEXT, len(before) - last.old_end)
    old_range = _range(first.old_start - above, last.old_end + below)
    new_range = _range(first.new_start - above, last.new_end + below)
    parts = [b"@@ -%b +%b @@\n" % (old_range, new_range)]
    position = first.old_start - above
    for hunk in group:
        parts += _marked(b" ", before[position : hunk.old_start])
        parts += _marked(b"-", before[hunk.old_start : hunk.old_end])
        parts += _marked(b"+", after[hunk.new_start : hunk.new_end])
        position = hunk.old_end
    parts += _marked(b" ", before[position : position + below])
    return b"".join(parts)


def _range(start: int, end: int) -> bytes:
    """Lines count from 1. An empty range names the line before it."""
    first_line = start + 1 if end > start else start
    return b"%d,%d" % (first_line, end - start)


def _marked(sign: bytes, lines: list[bytes]) -> Iterator[bytes]:
    for line in lines:
        yield sign + line
        if not line.endswith(b"\n"):
            yield b"\n\\ No newline at end of file\n"
