"""A quick test of whether two sides may have added the same name or number, to spare most files a parse."""

import re
import string
from collections import Counter
from itertools import filterfalse

from merge_system.text.diff import word_set
from merge_system.text.integers import integer
from merge_system.text.limits import MAX_LINE_BYTES

_FIRST_LINES = 200
_WORD = rb"[\w\x80-\xff$-]++"
_KEYWORDS = rb"class|const|def|define|enum|fun|gem|godebug|interface|let|object|replace|struct|type|val|var"
# Where declarations have their name: before a bracket, `=`, `:` or a line's end, after a keyword, or first on a line.
_DECLARED = rb"(?m)(?<![\w.\x80-\xff$-])(%b)[\"'\]]?[ \t]*+(?:[(=:{<?\[]|;?\r?$)" % _WORD
_INTRODUCED = rb"\b(?:%b) [ \"'(]*+(%b)" % (_KEYWORDS, _WORD)
_FIRST = rb"(?m)^[^\w\x80-\xff\n]*+(%b)" % _WORD
# These lines may declare any of their words: imports, case labels, traits, and lists of variables or requirements.
_LIST = (
    rb"(?m)^[ \t]*+(?:(?:import|from|(?:pub )?use|require|case|when|impl) |#\[derive\("
    rb"|(?:const|let|var|export(?: const)?) [{\[]|[\w-]++ ?= ?\[)(.*)"
)
_LABELS = rb"(?m)^[ \t]*+([^\n(){}=>]++)(?:=>|(?<=-)>|\)\r?$)"
# A key counts even if it is a common word, or no word at all.
_KEY = rb"""(?m)^[ \t]*+("[^"\n]*+"|'[^'\n]*+'|[\w.]++)[ \t]*+(?::=|:|=)"""
_TAG = rb'\b(\w++:"[^",\n]++)'
_NUMBER = rb"(?:=|\bcase|#define \w++)[ \t(]*+(-?\d\w*(?: ?<< ?\d+)?)"
_MARKS = (string.punctuation + string.whitespace).encode()
_BLOCKS = frozenset(b"else except finally try".split())
_COMMON = _BLOCKS | frozenset(
    b"case catch class const def define elif end enum err for from func if import let nil require return self struct "
    b"switch this type var while".split()
)
_LIST_WORDS = frozenset(b"as com const crate from import org require std type".split())


def may_repeat(base: bytes, fork: bytes, upstream: bytes) -> bool:
    base_lines = base.split(b"\n")
    before = Counter(base_lines)
    fewer, more = sorted((_new_lines(base_lines, before, side) for side in (fork, upstream)), key=len)
    # Where both sides changed much, the first few lines nearly always have a name in common.
    if len(more) > _FIRST_LINES and _share_a_name(fewer[:_FIRST_LINES], more[:_FIRST_LINES]):
        return True
    return _share_a_name(fewer, more)


def _share_a_name(fewer: list[bytes], more: list[bytes]) -> bool:
    names = _declared(b"\n".join(fewer))
    return bool(names) and not names.isdisjoint(_declared(b"\n".join(more)))


def _new_lines(base: list[bytes], before: Counter[bytes], side: bytes) -> list[bytes]:
    """Those that the side added, edited or moved."""
    lines = side.split(b"\n")
    after = Counter(lines)
    changed = {line for line, _ in before.items() ^ after.items()}
    new = {line for line in changed if after[line] > before[line]}
    kept_before = list(filterfalse(changed.__contains__, base))
    kept_after = list(filterfalse(changed.__contains__, lines))
    if kept_before != kept_after:
        new.update(line for line, old in zip(kept_after, kept_before, strict=True) if line != old)
    return [line[:MAX_LINE_BYTES] for line in new]


def _declared(lines: bytes) -> set[bytes | int]:
    """All that these lines may declare. Some formats ignore case, and take `-` for `_`."""
    text = lines.lower()
    words: set[bytes] = set()
    for pattern in (_DECLARED, _INTRODUCED, _FIRST, _TAG):
        words.update(re.findall(pattern, text))
    words.update(line.rstrip(b";, \r").rpartition(b".")[2] for line in text.split(b"\n"))
    listed = [*re.findall(_LIST, text), *re.findall(_LABELS, text)]
    words |= word_set(b" ".join(listed)) - _LIST_WORDS
    names = {word for word in words - _COMMON if word.strip(_MARKS)}
    names.update(key.strip(b"\"'") for key in re.findall(_KEY, text) if key not in _BLOCKS)
    names.update(re.findall(rb"\bcase ('[^'\n]++'|\"[^\"\n]*+\")", text))

    found: set[bytes | int] = {name.replace(b"-", b"_") for name in names}
    for number in re.findall(_NUMBER, text):
        value = integer(number.replace(b" ", b""))
        found.add(number if value is None else value)
    return found


def bracket_balance(content: bytes) -> list[int]:
    """How many more `(`, `[` and `{` it opens than it closes."""
    return [content.count(pair[:1]) - content.count(pair[1:]) for pair in (b"()", b"[]", b"{}")]
