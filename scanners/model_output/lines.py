"""A version of a file as lines of tokens, each with the blocks that it stands in."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from merge_system.plugin import language_of, split_comments

from ..three_way_diff.adaptations import IMPORT

Key = tuple[bytes, ...]

_TOKEN = re.compile(rb"[\w\x80-\xff]+|[=!<>]=+|&&|\|\||\.\.\.|->|=>|::|\S")
_SHORT = rb""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_LONG = rb'""".*?"""|' + rb"'''.*?'''|"
_BACKTICKS = rb"`(?:[^`\\]|\\.)*+`|"
_STRINGS = {
    name: re.compile(b"(%b)" % pattern, re.DOTALL)
    for names, pattern in {
        "python java kotlin swift c_sharp": _LONG + _SHORT,
        "javascript typescript tsx go": _BACKTICKS + _SHORT,
        "rust": rb"""'(?:[^'\\]|\\.)'|"(?:[^"\\]|\\.)*+\"""",
        "c cpp php ruby bash": _SHORT,
    }.items()
    for name in names.split()
}
_BY_INDENTATION = ("python", "yaml", "ruby", "bash")
# Formatters add and drop these. Closing brackets show in the blocks instead.
_LAYOUT = frozenset((b",", b";", b"\\", b'"', b"'", b")", b"]", b"{", b"}"))
IN_STRING = b"\0"


class Line(NamedTuple):
    """A token from inside a string starts with `IN_STRING`, so that it never stands for code."""

    number: int
    text: bytes
    key: Key
    parent: "Line | None"

    @property
    def blocks(self) -> list[Key]:
        """The lines that open the blocks around this one, from the inside out."""
        found, line = [], self.parent
        while line:
            found.append(line.key)
            line = line.parent
        return found

    @property
    def is_import(self) -> bool:
        return any(IMPORT.match(line.text) for line in (self, self.parent) if line)


class Text(NamedTuple):
    source: bytes
    lines: Sequence[Line]
    counts: Counter[Key]
    comments: Sequence[bytes]
    is_code: bool


class Texts(NamedTuple):
    base: Text
    fork: Text
    upstream: Text
    result: Text


class Fault(NamedTuple):
    line: int
    text: bytes
    problem: str


def due(base: int, fork: int, upstream: int) -> tuple[int, int]:
    """The fewest and the most that a merge has of something: what both sides did may be one change, or two."""
    total = max(0, fork + upstream - base)
    if fork > base < upstream:
        return max(fork, upstream), total
    return (total, min(fork, upstream)) if fork < base > upstream else (total, total)


def read_text(path: str, source: bytes) -> Text:
    language = language_of(path)
    name = language.name if language else ""
    live, comments = split_comments(path, source)
    rows = zip(live.split(b"\n"), _token_rows(live, _STRINGS.get(name)), strict=True)
    lines = list(_nested(list(rows), name))
    return Text(source, lines, Counter(line.key for line in lines), comments, name in _STRINGS)


def _token_rows(live: bytes, strings: re.Pattern[bytes] | None) -> list[list[bytes]]:
    rows: list[list[bytes]] = [[]]
    for index, piece in enumerate(strings.split(live) if strings else [live]):
        mark = IN_STRING * (index % 2)
        for number, part in enumerate((piece[1:-1] if mark else piece).split(b"\n")):
            if number:
                rows.append([])
            rows[-1] += [mark + token for token in _TOKEN.findall(part)] or [mark] * (bool(mark) and len(piece) == 2)
    return rows


def _nested(rows: Sequence[tuple[bytes, list[bytes]]], language: str) -> Iterator[Line]:
    """Blocks come from indentation or brackets, which also works where a grammar stumbles over macros."""
    by_brackets = language not in _BY_INDENTATION and language in (*_STRINGS, "json", "css")
    stack: list[tuple[int, Line | None]] = []
    line = None
    for number, (text, tokens) in enumerate(rows, 1):
        key = tuple(token for token in tokens if token not in _LAYOUT)
        if by_brackets:
            closed = next((index for index, token in enumerate(tokens) if token not in b")]}"), len(tokens))
            del stack[max(0, len(stack) - closed) :]
            if key:
                yield (line := Line(number, text, key, stack[-1][1] if stack else None))
            for token in tokens[closed:]:
                if token in (b"(", b"[", b"{"):
                    stack.append((0, line))
                elif token in (b")", b"]", b"}"):
                    del stack[-1:]
        elif key:
            # A YAML list may stand at its key's own depth.
            depth = 2 * (len(text) - len(text.lstrip())) + (language == "yaml" and key[0] == b"-")
            continues = tokens[0] == b")" or key[0].startswith(IN_STRING)
            while stack and stack[-1][0] >= depth and not continues:
                stack.pop()
            yield (line := Line(number, text, key, stack[-1][1] if stack else None))
            if language in _BY_INDENTATION and not continues:
                stack.append((depth, line))
