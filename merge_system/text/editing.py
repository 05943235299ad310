"""Editing bytes in a text box, which knows neither encodings nor line ends."""

from codecs import BOM_UTF8

from merge_system.errors import MergeError
from merge_system.text.diff import hunks, split_lines
from merge_system.text.display import block
from merge_system.text.draft import merge_lines


def shown_lines(content: bytes) -> list[str]:
    """Without line ends, and with whatever cannot be shown as an escape."""
    text = block(content.removeprefix(BOM_UTF8).decode(errors="surrogateescape"))
    return text.removesuffix("\n").split("\n") if text else []


def editable(content: bytes) -> str:
    return "\n".join(shown_lines(content)) + "\n" * content.endswith(b"\n")


def _is_utf8(content: bytes) -> bool:
    return content.decode(errors="replace").encode() == content


def combine(start: str, typed: str, on_disk: str) -> str:
    """Both sets of changes to `start`, between conflict markers where they meet."""
    merged = merge_lines(*(text.encode(errors="replace") for text in (start, typed, on_disk)))
    return merged.render(lambda region: region.marked(names=(b"typed here", b"on disk"))).decode()


def with_edits(content: bytes, text: str) -> bytes:
    """`content`, changed as `text` changes `editable(content)`. Every other line keeps its bytes."""
    body = content.removeprefix(BOM_UTF8)
    lines, before = split_lines(body), shown_lines(content)
    after = text.removesuffix("\n").split("\n") if text else []
    newline = b"\r\n" if body.count(b"\r\n") * 2 > body.count(b"\n") else b"\n"
    if text == editable(content):
        return content
    if not _is_utf8(body) and not all(line.isascii() for line in set(after) - set(before)):
        raise MergeError("this file is not in UTF-8, so only ASCII can be typed here. Change it in your editor.")
    lines = [line if line.endswith(b"\n") else line + newline for line in lines]
    own_bytes = dict(zip(before, lines, strict=True))
    for hunk in reversed(hunks(before, after)):
        new = after[hunk.new_start : hunk.new_end]
        for number in range(hunk.old_start, hunk.old_end):
            raw = lines[number].removesuffix(b"\n").removesuffix(b"\r")
            if before[number].encode() != raw and any("\\" in line and line not in own_bytes for line in new):
                raise MergeError(f"line {number + 1} has bytes that are shown as escapes. Change it in your editor.")
        lines[hunk.old_start : hunk.old_end] = [
            own_bytes.get(line) or line.encode(errors="replace") + newline for line in new
        ]
    if lines and not text.endswith("\n"):
        lines[-1] = lines[-1].removesuffix(b"\n").removesuffix(b"\r")
    return content[: len(content) - len(body)] + b"".join(lines)
