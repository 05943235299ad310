"""A quick test of whether two sides may have added the same name or number, to spare most files a parse."""

import re
from collections import Counter

from merge_system.text.limits import MAX_LINE_BYTES

_WORD = rb"[\w\x80-\xff$-]+"
# The word before a bracket, `=`, `:` or the end of a line is where declarations have their name.
_DECLARED = re.compile(rb"(?<![\w.\x80-\xff$-])(%b)[\"'\]]?[ \t]*(?:[(=:{<?]|;?\r?$)" % _WORD, re.MULTILINE)
_INTRODUCED = re.compile(
    rb"^\W*(?:(?:class|def|type|var|const|struct|enum|define|godebug|replace|require|import) )?(%b)" % _WORD,
    re.MULTILINE,
)
_COMMON = frozenset(b"if else elif for while switch case return try catch except end func self this err nil".split())


def _declared(base: Counter[bytes], side: bytes) -> set[bytes]:
    added = b"\n".join(line[:MAX_LINE_BYTES] for line in Counter(side.split(b"\n")) - base)
    last_words = (line.rstrip(b";, \r").rpartition(b".")[2] for line in added.split(b"\n"))
    numbers = re.findall(rb"=\s*(\d\w*(?: ?<< ?\d+)?)", added)
    return {*_DECLARED.findall(added), *_INTRODUCED.findall(added), *last_words, *numbers}


def may_repeat(base: bytes, fork: bytes, upstream: bytes) -> bool:
    before = Counter(base.split(b"\n"))
    shared = _declared(before, fork) & _declared(before, upstream)
    return any(re.search(rb"\w", word) for word in shared - _COMMON)


def bracket_balance(content: bytes) -> list[int]:
    """How many more `(`, `[` and `{` it opens than it closes."""
    return [content.count(pair[:1]) - content.count(pair[1:]) for pair in (b"()", b"[]", b"{}")]
