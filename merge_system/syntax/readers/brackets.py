"""The shared reader for formats that nest with brackets. A format only says what its comments and strings are."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from merge_system.syntax.language import Part
from merge_system.syntax.readers.parts import Later

_CLOSING = {b"(": b")", b"{": b"}", b"[": b"]"}
_GROUPS = {b"(": "parentheses", b"{": "braces", b"[": "brackets"}

ReadTokens = Callable[[list[Part]], Sequence[Part]]


class Lexicon(NamedTuple):
    """Patterns in which `.` matches a line end too. A string is any text that is taken as it is, such as an escape.

    Each of the `marks` is a token of its own. Every comment and string starts with one of the `signs`.
    """

    comment: bytes
    string: bytes
    signs: bytes
    marks: bytes
    brackets: bytes = b"(){}[]"


class Unbalanced(ValueError):
    """A bracket lacks its partner."""


class Source:
    """A text whose brackets are paired. May raise `Unbalanced`."""

    def __init__(self, lexicon: Lexicon, content: bytes) -> None:
        self.content = content
        self._token = _token_pattern(lexicon)
        self._ends = _bracket_ends(lexicon, content)

    def text(self, first: Part, last: Part | None = None) -> bytes:
        return self.content[first.start : (last or first).end]

    def has_line_break(self, before: Part, after: Part) -> bool:
        return self.content.find(b"\n", before.end, after.start) >= 0

    def top_level(self) -> list[Part]:
        start = 3 if self.content.startswith(b"\xef\xbb\xbf") else 0
        # A component's style is padded to its offset in the file, and the search for a token is slow over that.
        start = len(self.content) - len(self.content[start:].lstrip(b" "))
        return self._tokens(start, len(self.content))

    def inside(self, group: Part) -> list[Part]:
        return self._tokens(group.start + 1, group.end - 1)

    def opened(self, group: Part, kind: str, read: ReadTokens) -> Part:
        """The group with its brackets, and between them what `read` makes of its tokens."""

        def children() -> list[Part]:
            opening, closing = self._mark(group.start), self._mark(group.end - 1)
            return [opening, *read(self.inside(group)), closing]

        return Part(kind, group.start, group.end, None, Later(children))

    def _mark(self, offset: int) -> Part:
        return Part(chr(self.content[offset]), offset, offset + 1)

    def _tokens(self, position: int, end: int) -> list[Part]:
        """Comments, words, marks and bracketed groups. A mark's kind is its text."""
        found = []
        while token := self._token.search(self.content, position, end):
            start, position = token.span()
            if token.lastgroup != "mark":
                found.append(Part(token.lastgroup or "word", start, position))
            elif start in self._ends:
                position = self._ends[start]
                kind = _GROUPS[token[0]]
                found.append(self.opened(Part(kind, start, position), kind, list))
            else:
                found.append(self._mark(start))
        return found


@lru_cache(maxsize=8)
def source_of(lexicon: Lexicon, content: bytes) -> Source:
    """The outline and the check of one text share it."""
    return Source(lexicon, content)


def read_outline(lexicon: Lexicon, content: bytes, read: Callable[[Source, list[Part]], list[Part]]) -> list[Part]:
    """Empty for a text whose brackets do not pair up, which is then merged by its lines."""
    try:
        source = source_of(lexicon, content)
    except Unbalanced:
        return []
    return read(source, source.top_level())


def runs(tokens: Sequence[Part], ends_run: Callable[[Part, Part], bool]) -> Iterator[list[Part]]:
    """Cut the tokens wherever `ends_run` holds for two neighbours. A comment between two runs is a run of its own."""
    run: list[Part] = []
    comments: list[Part] = []
    for token in tokens:
        if token.kind == "comment":
            comments.append(token)
            continue
        if run and not ends_run(run[-1], token):
            run += [*comments, token]
        else:
            if run:
                yield run
            yield from ([comment] for comment in comments)
            run = [token]
        comments = []
    if run:
        yield run
    yield from ([comment] for comment in comments)


@cache
def _token_pattern(lexicon: Lexicon) -> re.Pattern[bytes]:
    marks = re.escape(lexicon.marks + lexicon.brackets)
    plain = rb"[^\s%b%b]++" % (marks, re.escape(lexicon.signs))
    word = rb"(?:%b|(?!%b)(?:%b|[^\s%b]))++" % (plain, lexicon.comment, lexicon.string, marks)
    return re.compile(rb"(?P<comment>%b)|(?P<word>%b)|(?P<mark>[%b])" % (lexicon.comment, word, marks), re.DOTALL)


@cache
def _bracket_pattern(lexicon: Lexicon) -> re.Pattern[bytes]:
    """Matches up to and with the next bracket that is no part of a comment or a string."""
    brackets = re.escape(lexicon.brackets)
    plain = rb"[^%b%b]++" % (brackets, re.escape(lexicon.signs))
    skipped = rb"(?:%b|%b|%b|[^%b])*+" % (plain, lexicon.comment, lexicon.string, brackets)
    return re.compile(rb"%b(?:(?P<bracket>[%b])|\Z)" % (skipped, brackets), re.DOTALL)


def _bracket_ends(lexicon: Lexicon, content: bytes) -> dict[int, int]:
    """For the offset of each opening bracket, the end of its partner."""
    ends = {}
    unclosed: list[tuple[int, bytes]] = []
    for found in _bracket_pattern(lexicon).finditer(content):
        bracket = found["bracket"]
        if bracket in _CLOSING:
            unclosed.append((found.end() - 1, _CLOSING[bracket]))
        elif unclosed and unclosed[-1][1] == bracket:
            ends[unclosed.pop()[0]] = found.end()
        elif bracket:
            raise Unbalanced
    if unclosed:
        raise Unbalanced
    return ends
