"""Putting text that a person, a model or an agent wrote into a file.

They all see the file as `editing.editable` shows it: with `\\n` line ends, no byte order mark, and escapes for bytes
that cannot be shown. A line that they leave as it was gets its old bytes back. A new line gets the usual line end.
"""

import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Sequence

from merge_system.errors import MergeError
from merge_system.text.diff import hunks, split_lines
from merge_system.text.display import block, count
from merge_system.text.draft import Draft, Region
from merge_system.text.editing import editable, shown_lines, text_lines

_ESCAPE = re.compile(r"\\(?:x[0-9a-f]{2}|u[0-9a-f]{4}|r)")


class _LineEncoder:
    """Turns shown lines back into bytes. Where several of `sources` have a line, the last one's bytes count."""

    def __init__(self, sources: Iterable[bytes], newline: bytes) -> None:
        self._newline = newline
        self.known: dict[str, bytes] = {}
        for source in sources:
            self.known.update(zip(shown_lines(source), _ended_lines(source, newline), strict=True))

    def encode(self, lines: Iterable[str]) -> list[bytes]:
        return [self.known.get(line) or line.encode(errors="replace") + self._newline for line in lines]

    def new_lines(self, lines: Iterable[str]) -> list[str]:
        return [line for line in lines if line not in self.known]

    def require_no_escapes(self, typed: Iterable[str]) -> None:
        """Only the escapes that stand for other bytes count. Source code may also hold `\\x1b` literally."""
        escapes: set[str] = set()
        for shown, raw in self.known.items():
            escapes.update(escape for escape in _ESCAPE.findall(shown) if escape.encode() not in raw)
        if any(escapes.intersection(_ESCAPE.findall(line)) for line in typed):
            raise MergeError("a line with bytes that are shown as escapes can be kept or left out, but not changed.")


def splice_file(content: bytes, text: str, others: Sequence[bytes] = ()) -> bytes:
    """`content`, changed as `text` changes `editable(content)`. Every other line keeps its bytes.

    So does a line that was copied from one of `others`.
    """
    if text == editable(content):
        return content
    newline = usual_newline(content)
    encoder = _LineEncoder([*others, content], newline)
    before, after = shown_lines(content), text_lines(text)
    typed = encoder.new_lines(after)
    if not all(map(_is_utf8, (content, *others))) and not all(line.isascii() for line in typed):
        raise MergeError("this file is not in UTF-8, so only ASCII can be typed here. Change it in your editor.")

    lines = _ended_lines(content, newline)
    for hunk in reversed(hunks(before, after)):
        written = after[hunk.new_start : hunk.new_end]
        # A backslash in a new line may be an escape that was copied from the line it replaces.
        if any("\\" in line for line in encoder.new_lines(written)):
            for index in range(hunk.old_start, hunk.old_end):
                if before[index].encode() != _without_line_end(lines[index]):
                    raise MergeError(f"line {index + 1} has bytes that are shown as escapes. Change it in your editor.")
        lines[hunk.old_start : hunk.old_end] = encoder.encode(written)
    _LineEncoder(others, newline).require_no_escapes(typed)
    if lines and not text.endswith("\n"):
        lines[-1] = _without_line_end(lines[-1])
    return _bom(content) + b"".join(lines)


def splice_replacements(content: bytes, replacements: Iterable[tuple[str, str]]) -> bytes:
    """`content` with each old text replaced by its new one, in order. An old text must occur exactly once."""
    text = editable(content)
    for number, (old, new) in enumerate(replacements, 1):
        old, new = old.replace("\r\n", "\n"), new.replace("\r\n", "\n")
        problem = f"the old text of replacement {number}"
        if old not in text:
            raise MergeError(f"{problem} is not in the file.")
        if text.find(old) != text.rfind(old):
            raise MergeError(f"{problem} occurs more than once; give more of the text around it.")
        _require_printable(new)
        _require_encodable(new, content)
        text = text.replace(old, new)
    return splice_file(content, text)


def splice_new_file(text: str) -> bytes:
    _require_printable(text)
    return text.encode(errors="replace")


def splice_conflicts(draft: Draft, texts: Sequence[str]) -> bytes:
    """The whole file, with one text in place of each conflict."""
    if len(texts) != len(draft.regions):
        raise MergeError(f"the file has {count(len(draft.regions), 'conflict')}; give one text for each, in order.")
    content, newline = draft.render(), newline_of(draft)
    resolved = []
    for region, text in zip(draft.regions, texts, strict=True):
        _require_encodable(text, content)
        resolved.append(splice_conflict(region, text, newline))
    return draft.filled(resolved)


def splice_conflict(region: Region, text: str, file_newline: bytes) -> bytes:
    """The bytes that replace one conflict. `file_newline` is for a conflict that has no line end of its own."""
    text = text.replace("\r\n", "\n")
    _require_printable(text)
    sample = (region.fork + region.upstream) or region.base
    newline = usual_newline(sample) if b"\n" in sample else file_newline
    encoder = _LineEncoder([region.base, region.upstream, region.fork], newline)
    lines = text_lines(text)
    encoder.require_no_escapes(encoder.new_lines(lines))

    content = b"".join(encoder.encode(lines))
    # Only at the end of a file may the last line go without a line end.
    if not text.endswith("\n") and (lacks_line_end(region.fork) or lacks_line_end(region.upstream)):
        content = _without_line_end(content)
    # The byte order mark is merged like any change: the side that added or removed it wins.
    if _bom(region.fork) == _bom(region.base):
        return _bom(region.upstream) + content
    return _bom(region.fork) + content


def join_texts(texts: Iterable[bytes]) -> bytes:
    """One after the other, each on lines of its own."""
    parts = [text for text in texts if text]
    newline = usual_newline(b"".join(parts))
    for index, text in enumerate(parts[:-1]):
        if lacks_line_end(text):
            parts[index] = text + newline
    return b"".join(parts)


def newline_of(draft: Draft) -> bytes:
    return usual_newline(draft.render(lambda region: region.fork + region.upstream))


def usual_newline(content: bytes) -> bytes:
    return b"\r\n" if content.count(b"\r\n") * 2 > content.count(b"\n") else b"\n"


def _bom(content: bytes) -> bytes:
    return BOM_UTF8 if content.startswith(BOM_UTF8) else b""


def _ended_lines(content: bytes, newline: bytes) -> list[bytes]:
    """Each line with a line end, so that another may follow it."""
    lines = split_lines(content.removeprefix(BOM_UTF8))
    if lacks_line_end(content):
        lines[-1] += newline
    return lines


def lacks_line_end(content: bytes) -> bool:
    return content not in (b"", BOM_UTF8) and not content.endswith(b"\n")


def _without_line_end(content: bytes) -> bytes:
    return content.removesuffix(b"\n").removesuffix(b"\r")


def _is_utf8(content: bytes) -> bool:
    return content.decode(errors="replace").encode() == content


def _require_printable(text: str) -> None:
    if block(text) != text:
        raise MergeError("the text has control characters, or characters that reorder what is around them.")


def _require_encodable(text: str, content: bytes) -> None:
    if not text.isascii() and not _is_utf8(content):
        raise MergeError("the file is not UTF-8, so new text in it must be ASCII.")
