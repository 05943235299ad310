"""Showing a file in a text box, which knows neither encodings nor line ends. `splice` puts the text back."""

from codecs import BOM_UTF8

from merge_system.text.display import block
from merge_system.text.draft import merge_lines


def text_lines(text: str) -> list[str]:
    """Without line ends. Unlike `str.splitlines`, it splits only at `\\n`."""
    return text.removesuffix("\n").split("\n") if text else []


def shown_lines(content: bytes) -> list[str]:
    """Without line ends, and with whatever cannot be shown as an escape."""
    return text_lines(block(content.removeprefix(BOM_UTF8).decode(errors="surrogateescape")))


def editable(content: bytes) -> str:
    text = "\n".join(shown_lines(content))
    return text + "\n" if content.endswith(b"\n") else text


def combine(start: str, typed: str, on_disk: str) -> str:
    """Both sets of changes to `start`, between conflict markers where they meet."""
    merged = merge_lines(*(text.encode(errors="replace") for text in (start, typed, on_disk)))
    return merged.render(lambda region: region.marked(names=(b"typed here", b"on disk"))).decode()
