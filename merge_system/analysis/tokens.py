"""The tokens of a unit. Layout leaves no trace in them; operators, brackets and what is inside a string do."""

import re
from collections.abc import Iterable

from merge_system.syntax.comments import STRING

Tokens = tuple[bytes, ...]

# Starts each token from inside a string, so that quoted text never stands for code.
IN_STRING = b"\0"
BRACKETS = frozenset((b"(", b")", b"[", b"]"))
PUNCTUATION = BRACKETS | {b","}

# A version, a date or a decimal is one value.
_NUMBER = rb"v?\d++(?:[.-]\d\w*+)++"
_CODE = re.compile(
    rb"%b|[\w\x80-\xff]++|[=!]==?|[<>:+*/|&-]=|&&|\|\||\?\?|\+\+|--|\.\.\.|[-=]>|::|[^\s;{}\\]" % _NUMBER
)
_TEXT = re.compile(rb"%b|[\w\x80-\xff]++|(?<=\S)  +(?=\S)|\\(?![\"'`\r\n])|[^\s\\]" % _NUMBER)
_QUOTED = re.compile(rb"([A-Za-z@$]{0,3})#*+(\"\"\"|'''|[\"'`])(.*)\2#*", re.DOTALL)
_STRINGS = re.compile(b"(%b)" % STRING)
_WORD = re.compile(rb"\0?[\w\x80-\xff]")
_SIGN_WORDS = frozenset((b"not", b"and", b"or"))


def code_tokens(text: bytes) -> list[bytes]:
    return _CODE.findall(text)


def string_tokens(literal: bytes) -> list[bytes]:
    """The kind of quotes is layout, except where it decides whether the string is interpolated."""
    quoted = _QUOTED.fullmatch(literal)
    prefix, quote, text = quoted.groups() if quoted else (b"", b"", literal)
    found = [IN_STRING + token for token in _TEXT.findall(text)] or [IN_STRING]
    if b"{" in text and (prefix.lower() in (b"f", b"rf", b"fr", b"$") or quote == b"`"):
        return [IN_STRING + b"{}", *found]
    return found


def line_tokens(text: bytes) -> list[bytes]:
    """For code of which no syntax tree tells where the strings are."""
    found: list[bytes] = []
    for index, piece in enumerate(_STRINGS.split(text)):
        found += string_tokens(piece) if index % 2 else code_tokens(piece)
    return found


def without_spare_commas(tokens: Iterable[bytes]) -> Tokens:
    """Only a comma between two tokens of one list says anything."""
    kept: list[bytes] = []
    for token in tokens:
        if token == b"," and (not kept or kept[-1] in (b",", b"(", b"[")):
            continue
        if token in (b")", b"]") and kept[-1:] == [b","]:
            kept.pop()
        kept.append(token)
    return tuple(kept[:-1] if kept[-1:] == [b","] else kept)


def is_word(token: bytes) -> bool:
    """A name, a number or a word of a string, as against an operator or a bracket."""
    return bool(_WORD.match(token)) and token not in _SIGN_WORDS
