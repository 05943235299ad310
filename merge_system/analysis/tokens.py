"""The tokens of a unit. Layout leaves no trace in them; operators, brackets and what is inside a string do."""

import re
from collections.abc import Iterable

from merge_system.syntax.comment_styles import STRING
from merge_system.text.regexes import lazy_regex

Tokens = tuple[bytes, ...]

# Starts each token from inside a string, so that quoted text never stands for code.
IN_STRING = b"\0"
INTERPOLATED = IN_STRING + b"{}"
_RAW = IN_STRING + b"\\\\"
BRACKETS = frozenset((b"(", b")", b"[", b"]"))
PUNCTUATION = BRACKETS | {b","}
# Each of these joins a further argument or condition to the ones before it.
JOINERS = frozenset((b",", b"&&", b"||", b"and", b"or"))

# A version, a date or a decimal is one value.
_NUMBER = rb"v?\d++(?:[.-]\d\w*+)++"
_CODE = lazy_regex(
    rb"%b|[\w\x80-\xff]++|[=!]==?|[<>:+*/|&-]=|&&|\|\||\?\?|\+\+|--|\.\.\.|[-=]>|::|(?!/>)[^\s;{}\\]" % _NUMBER
)
_TEXT = lazy_regex(rb"%b|[\w\x80-\xff]++|(?<=\S)  +(?=\S)|\A +(?!\s)|(?<=\S) +\Z|\\(?![\"'`\r\n])|[^\s\\]" % _NUMBER)
_QUOTED = lazy_regex(rb"([A-Za-z@$]{0,3})#*+(\"\"\"|'''|[\"'`])(.*)\2#*", re.DOTALL)
_STRINGS = lazy_regex(b"(%b)" % STRING)
_WORD = lazy_regex(rb"\0?[\w\x80-\xff]")
_TRAILING_ZEROS = lazy_regex(rb"(?<=\.)(\d+?)0+(?!\d)")
_SIGN_WORDS = frozenset((b"not", b"and", b"or"))


def code_tokens(text: bytes) -> list[bytes]:
    return _CODE.findall(text)


def number_tokens(literal: bytes) -> list[bytes]:
    """A formatter writes `.50` as `0.5`, and `0XFF` as `0xff`."""
    text = _TRAILING_ZEROS.sub(rb"\1", literal.lower())
    return code_tokens(b"0" + text if text.startswith(b".") else text)


def string_tokens(*literals: bytes) -> list[bytes]:
    """Of one string, which may be written in pieces. Quotes are layout, unless they decide how the text is read."""
    marks: dict[bytes, None] = {}
    whole = b""
    for literal in literals:
        quoted = _QUOTED.fullmatch(literal)
        prefix, quote, text = quoted.groups() if quoted else (b"", b"", literal)
        whole += text
        if b"{" in text and (prefix.lower() in (b"f", b"rf", b"fr", b"$") or quote == b"`"):
            marks[INTERPOLATED] = None
        if b"\\" in text and b"r" in prefix.lower():
            marks[_RAW] = None
    return [*marks, *([IN_STRING + token for token in _TEXT.findall(whole)] or [IN_STRING])]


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


def is_subsequence(part: Iterable[bytes], whole: Iterable[bytes]) -> bool:
    rest = iter(whole)
    return all(token in rest for token in part)
