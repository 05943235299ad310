"""A model's text for one conflict, as the file's bytes. It sees neither line ends nor encodings."""

import re
from codecs import BOM_UTF8

from merge_system.errors import MergeError
from merge_system.text.diff import split_lines
from merge_system.text.display import block
from merge_system.text.draft import Draft, Region
from merge_system.text.editing import shown_lines

_ESCAPE = re.compile(r"\\(?:x[0-9a-f]{2}|u[0-9a-f]{4}|r)")


def newline_of(draft: Draft) -> bytes:
    return _usual_newline(draft.render(lambda region: region.fork + region.upstream))


def _usual_newline(content: bytes) -> bytes:
    return b"\r\n" if content.count(b"\r\n") * 2 > content.count(b"\n") else b"\n"


def plain(text: str) -> str:
    text = text.replace("\r\n", "\n")
    if block(text) != text:
        raise MergeError("the text has control characters, or characters that reorder what is around them.")
    return text


def fitted(region: Region, text: str, file_newline: bytes) -> bytes:
    """A line that one of the versions has keeps its bytes."""
    versions = [version.removeprefix(BOM_UTF8) for version in (region.base, region.upstream, region.fork)]
    sample = region.fork + region.upstream or region.base
    newline = _usual_newline(sample) if b"\n" in sample else file_newline
    own = {
        shown: line if line.endswith(b"\n") else line + newline
        for version in versions
        for shown, line in zip(shown_lines(version), split_lines(version), strict=True)
    }
    escapes = {
        escape for shown, line in own.items() for escape in _ESCAPE.findall(shown) if escape.encode() not in line
    }
    lines = plain(text).removesuffix("\n").split("\n") if text else []
    if any(escapes.intersection(_ESCAPE.findall(line)) for line in lines if line not in own):
        raise MergeError("a line with bytes that are shown as escapes can be kept or left out, but not changed.")
    content = b"".join(own.get(line) or line.encode() + newline for line in lines)
    if not text.endswith("\n") and any(side and not side.endswith(b"\n") for side in versions[1:]):
        content = content.removesuffix(b"\n").removesuffix(b"\r")
    base, fork, upstream = (version.startswith(BOM_UTF8) for version in (region.base, region.fork, region.upstream))
    return BOM_UTF8 * (upstream if fork == base else fork) + content
