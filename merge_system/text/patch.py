"""A change to one file, as a patch for `git apply`."""

from merge_system.text.diff import Hunk, hunks, split_lines

_CONTEXT = 3


def _quoted(prefix: str, path: str) -> bytes:
    raw = f"{prefix}/{path}".encode("utf-8", "surrogateescape")
    escaped = b"".join(b"\\%03o" % byte if byte < 32 or byte > 126 or byte in b'"\\' else bytes([byte]) for byte in raw)
    return raw if escaped == raw else b'"%b"' % escaped


def _marked(sign: bytes, lines: list[bytes]) -> bytes:
    return b"".join(
        sign + (line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n") for line in lines
    )


def make_patch(path: str, old: bytes | None, new: bytes) -> bytes:
    """`old` is None for a file that the patch creates."""
    before, after = split_lines(old or b""), split_lines(new)
    groups: list[list[Hunk]] = []
    for hunk in hunks(before, after):
        if groups and hunk.old_start - groups[-1][-1].old_end <= 2 * _CONTEXT:
            groups[-1].append(hunk)
        else:
            groups.append([hunk])
    parts = [b"--- %b\n+++ %b\n" % (b"/dev/null" if old is None else _quoted("a", path), _quoted("b", path))]
    for group in groups:
        lead, trail = min(_CONTEXT, group[0].old_start), min(_CONTEXT, len(before) - group[-1].old_end)
        position = group[0].old_start - lead
        spans = ((position, group[-1].old_end + trail), (group[0].new_start - lead, group[-1].new_end + trail))
        parts.append(
            b"@@ -%b +%b @@\n" % tuple(b"%d,%d" % (start + (end > start), end - start) for start, end in spans)
        )
        for hunk in group:
            parts.append(_marked(b" ", before[position : hunk.old_start]))
            parts += [
                _marked(b"-", before[hunk.old_start : hunk.old_end]),
                _marked(b"+", after[hunk.new_start : hunk.new_end]),
            ]
            position = hunk.old_end
        parts.append(_marked(b" ", before[position : position + trail]))
    return b"".join(parts)
