"""Putting an agent's text into a file. It sees neither line ends nor encodings, so those come from the file."""

import re
from codecs import BOM_UTF8
from collections.abc import Sequence

from merge_system.agent.calls import Replacement
from merge_system.errors import MergeError
from merge_system.text.diff import split_lines
from merge_system.text.display import block, count
from merge_system.text.draft import Draft, Region
from merge_system.text.editing import editable, shown_lines, with_edits

_ESCAPE = re.compile(r"\\(?:x[0-9a-f]{2}|u[0-9a-f]{4}|r)")


def filled(draft: Draft, texts: Sequence[str]) -> bytes:
    if len(texts) != len(draft.regions):
        raise MergeError(f"the file has {count(len(draft.regions), 'conflict')}; give one text for each, in order.")
    whole, remaining = draft.render(), iter(texts)
    return draft.render(lambda region: _fill(region, _plain(next(remaining), whole)))


def replaced(content: bytes, replacements: Sequence[Replacement]) -> bytes:
    text = editable(content)
    for number, replacement in enumerate(replacements, 1):
        old = replacement.old.replace("\r\n", "\n")
        if (first := text.find(old)) < 0 or text.find(old, first + 1) >= 0:
            how = "is not in the file" if first < 0 else "occurs more than once; give more of the text around it"
            raise MergeError(f"the old text of replacement {number} {how}.")
        text = text.replace(old, _plain(replacement.new, content))
    return with_edits(content, text)


def _plain(text: str, file: bytes) -> str:
    text = text.replace("\r\n", "\n")
    if block(text) != text:
        raise MergeError("the text has control characters, or characters that reorder what is around them.")
    if not text.isascii() and file.decode(errors="ignore").encode() != file:
        raise MergeError("the file is not UTF-8, so new text in it must be ASCII.")
    return text


def _fill(region: Region, text: str) -> bytes:
    """A line that one of the versions has keeps its bytes."""
    versions = [version.removeprefix(BOM_UTF8) for version in (region.base, region.upstream, region.fork)]
    sample = region.fork + region.upstream or region.base
    newline = b"\r\n" if sample.count(b"\r\n") * 2 > sample.count(b"\n") else b"\n"
    own = {
        shown: line if line.endswith(b"\n") else line + newline
        for version in versions
        for shown, line in zip(shown_lines(version), split_lines(version), strict=True)
    }
    escapes = {
        escape for shown, line in own.items() for escape in _ESCAPE.findall(shown) if escape.encode() not in line
    }
    lines = text.removesuffix("\n").split("\n") if text else []
    if any(escapes.intersection(_ESCAPE.findall(line)) for line in lines if line not in own):
        raise MergeError("a line with bytes that are shown as escapes can be kept or left out, but not changed.")
    content = b"".join(own.get(line) or line.encode() + newline for line in lines)
    if not text.endswith("\n") and any(side and not side.endswith(b"\n") for side in versions[1:]):
        content = content.removesuffix(b"\n").removesuffix(b"\r")
    base, fork, upstream = (version.startswith(BOM_UTF8) for version in (region.base, region.fork, region.upstream))
    return BOM_UTF8 * (upstream if fork == base else fork) + content
