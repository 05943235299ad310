"""A passage as tokens, each with the layout and comments around it, so that it can be printed again.

A passage is seldom a whole syntax node, so this needs only the language's comments and strings.
"""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from merge_system.analysis.tokens import IN_STRING
from merge_system.resolve.reindent import indentation
from merge_system.syntax.comment_styles import CommentStyle
from merge_system.text.regexes import lazy_regex

OPENING_QUOTE, CLOSING_QUOTE = b'"(', b'")'
CLOSERS = {b"(": b")", b"[": b"]", b"{": b"}", OPENING_QUOTE: CLOSING_QUOTE}
BRACKETS = frozenset((*CLOSERS, *CLOSERS.values()))

_WORD = rb"\d++(?:\.\d\w*+)++|[\w$\x80-\xff]++"
_SIGN = rb"[=!]==?|[<>:+*/|&-]=|&&|\|\||\?\?|\+\+|--|\.\.\.?|[-=]>|::|\S"
_IN_STRING = lazy_regex(rb"%b|\\.|\s++|." % _WORD, re.DOTALL)
_QUOTED = lazy_regex(rb"""("{3}|'{3}|["'`])(.*)\1""", re.DOTALL)


class Token(NamedTuple):
    """In the source: `lead`, `text`, `tail`. The `tail` is what follows on its line, if that is no other token.

    Tokens are compared by `key`. A list's last comma is no token: the closing bracket is marked `after_comma`.
    """

    key: bytes
    text: bytes
    lead: bytes = b""
    tail: bytes = b""
    after_comma: bool = False

    @property
    def starts_line(self) -> bool:
        return b"\n" in self.lead

    @property
    def indentation(self) -> bytes:
        return last_indentation(self.lead)

    @property
    def is_in_string(self) -> bool:
        return self.key.startswith(IN_STRING)


Tokens = Sequence[Token]


def last_indentation(gap: bytes) -> bytes:
    return indentation(gap.rpartition(b"\n")[2])


@cache
def _pattern(style: CommentStyle) -> re.Pattern[bytes]:
    """Its groups are the gap, and then a string or any other token. The last match has only a gap."""
    gap = rb"(?:%b|\s)*+" % b"|".join(style.comments)
    return re.compile(rb"(%b)(?:(%b)|(%b|%b)|\Z)" % (gap, style.strings, _WORD, _SIGN), re.DOTALL | re.MULTILINE)


def read_tokens(style: CommentStyle, passage: bytes) -> list[Token]:
    """The first token starts a line, and the last is an empty one that holds the final gap."""
    tokens: list[Token] = []
    for gap, string, text in _pattern(style).findall(b"\n" + passage):
        lead = gap
        if tokens and b"\n" in gap:
            tail, lead = _split_gap(style, gap)
            if tail:
                tokens[-1] = tokens[-1]._replace(tail=tail)
        if string:
            tokens += _string_tokens(string, lead)
        elif text in (b")", b"]", b"}") and _ends_in_spare_comma(tokens, lead):
            comma = tokens.pop()
            tokens[-1] = tokens[-1]._replace(tail=comma.tail)
            tokens.append(Token(text, text, lead, after_comma=True))
        else:
            tokens.append(Token(text, text, lead))
        if not string and not text:
            break
    return tokens


def _ends_in_spare_comma(tokens: Tokens, lead: bytes) -> bool:
    """On one line, a last comma may make a tuple."""
    return b"\n" in lead and len(tokens) > 1 and tokens[-1].key == b"," and not tokens[-1].lead


def _split_gap(style: CommentStyle, gap: bytes) -> tuple[bytes, bytes]:
    """At its first line end, unless that is inside a comment."""
    end = gap.index(b"\n")
    comments = style.split(gap)[1] if gap[:end].strip() else ()
    for comment in comments:
        if gap.index(comment) < end < gap.index(comment) + len(comment):
            return b"", gap
    return gap[:end], gap[end:]


def _string_tokens(string: bytes, lead: bytes) -> list[Token]:
    quoted = _QUOTED.fullmatch(string)
    if quoted is None:
        return [Token(IN_STRING + string, string, lead)]
    quote, content = quoted.groups()
    inner = map(_token_in_string, _IN_STRING.findall(content))
    return [Token(OPENING_QUOTE, quote, lead), *inner, Token(CLOSING_QUOTE, quote)]


@lru_cache(maxsize=4096)
def _token_in_string(piece: bytes) -> Token:
    """Words and signs repeat, and a token takes longer to make than to look up."""
    return Token(IN_STRING + piece, piece)


def print_tokens(tokens: Tokens) -> bytes:
    """The reverse of `read_tokens`."""
    parts = []
    for index, token in enumerate(tokens):
        parts += [token.lead, token.text, b"," if _needs_last_comma(tokens, index) else b"", token.tail]
    return b"".join(parts).removeprefix(b"\n")


def _needs_last_comma(tokens: Tokens, index: int) -> bool:
    """None may follow a `...rest`."""
    if index + 1 == len(tokens) or not tokens[index + 1].after_comma or tokens[index].key in (b",", *CLOSERS):
        return False
    return not tokens[line_around(tokens, index).start].text.startswith(b"..")


def code_of(tokens: Tokens) -> bytes:
    """Their text on one line, without comments."""
    return b"".join(b" " + token.text if token.lead else token.text for token in tokens).strip()


def keys_of(tokens: Tokens) -> list[bytes]:
    return [token.key for token in tokens]


def bracket_partners(tokens: Tokens) -> dict[int, int]:
    """For each bracket or quote whose partner is in the passage, the partner's index."""
    partners = {}
    opened: list[int] = []
    for index, token in enumerate(tokens):
        if token.key not in BRACKETS:
            continue
        if token.key in CLOSERS:
            opened.append(index)
        elif opened and token.key == CLOSERS[tokens[opened[-1]].key]:
            start = opened.pop()
            partners[start], partners[index] = index, start
    return partners


def line_around(tokens: Tokens, index: int) -> range:
    """The tokens on the line of the one at `index`."""
    start, end = index, index + 1
    while start and not tokens[start].starts_line:
        start -= 1
    while end < len(tokens) and not tokens[end].starts_line:
        end += 1
    return range(start, end)


def enclosing_bracket(tokens: Tokens, index: int) -> int | None:
    """The innermost bracket or quote that is open before the token at `index`."""
    depth = 0
    for place in reversed(range(index)):
        key = tokens[place].key
        if key in CLOSERS:
            if not depth:
                return place
            depth -= 1
        elif key in BRACKETS:
            depth += 1
    return None


def enclosing_brackets(tokens: Tokens) -> list[int | None]:
    """As `enclosing_bracket`, for every token in one pass."""
    found = []
    opened: list[int | None] = [None]
    for index, token in enumerate(tokens):
        found.append(opened[-1])
        if token.key in CLOSERS:
            opened.append(index)
        elif token.key in BRACKETS and len(opened) > 1:
            opened.pop()
    return found
