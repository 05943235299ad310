"""Edits that only put one name for another, as the side did elsewhere in the file."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from merge_system.analysis.tokens import is_word
from merge_system.resolve.replay.alignment import Alignment
from merge_system.resolve.replay.lexer import Tokens, code_of, line_around
from merge_system.syntax.keywords import KEYWORDS
from merge_system.text.diff import Hunk
from merge_system.text.regexes import lazy_regex

_NAME = lazy_regex(rb"[A-Za-z_$][\w$]*(?:(?:\.|->|::)[A-Za-z_$][\w$]*)*")
_DOTS = (b".", b"->", b"::")
_DOT = lazy_regex(rb"\.|->|::")
_PART = lazy_regex(rb"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
# A name that gains or loses one of these words stands for another value.
_MEANINGFUL = frozenset(
    b"allow block bytes days deny disable disabled enable enabled gb hours kb max mb micros millis milliseconds min "
    b"mins minutes ms nanos no not ns percent s sec seconds secs unsafe us".split()
)


class Replacement(NamedTuple):
    """A name, with its qualifiers, and the one that a side put in its place."""

    old: bytes
    new: bytes

    def is_rename(self, base_file: bytes, side_file: bytes) -> bool:
        """Whether both stand for one thing: they differ by a qualifier or by case, or the old one is gone for good."""
        if not _MEANINGFUL.isdisjoint(_parts(self.old) ^ _parts(self.new)):
            return False
        shorter, longer = sorted((_DOT.split(name.lower()) for name in self), key=len)
        if longer[-len(shorter) :] == shorter:
            # `gzip.open` is not `open`. A type, though, gains its package's name when it moves there.
            is_other_function = _DOT.split(self.old.lower()) != longer and self.old[:1].islower()
            if is_other_function and longer[0] not in (b"self", b"this"):
                return False
            return occurrences(self.old, side_file) < occurrences(self.old, base_file)
        is_gone = not occurrences(self.old, side_file)
        return is_gone and self.is_repeated(base_file, side_file) and not occurrences(self.new, base_file)

    def is_repeated(self, base_file: bytes, side_file: bytes) -> bool:
        removed = occurrences(self.old, base_file) - occurrences(self.old, side_file)
        added = occurrences(self.new, side_file) - occurrences(self.new, base_file)
        return min(removed, added) > 1

    def is_used_in(self, code: bytes) -> bool:
        """Also in a string's `$name`."""
        return bool(occurrences(self.old, code) or occurrences(b"$" + self.old, code))

    def made_in(self, text: bytes) -> bytes:
        return _whole(self.old).sub(lambda _found: self.new, text)


def _parts(name: bytes) -> set[bytes]:
    return {part.lower() for part in _PART.findall(name)}


def _whole(name: bytes) -> re.Pattern[bytes]:
    # The name comes first, so that the search can skip ahead to it.
    return re.compile(rb"%b(?<![\w$.]%b)(?![\w$])" % (re.escape(name), re.escape(name)))


def occurrences(name: bytes, text: bytes) -> int:
    return len(_whole(name).findall(text))


def replacement_in(side: Alignment, hunk: Hunk) -> Replacement | None:
    """None unless that is all that the hunk does."""
    old = code_of(_with_qualifiers(side.base, hunk.old_start, hunk.old_end))
    new = code_of(_with_qualifiers(side.side, hunk.new_start, hunk.new_end))
    if not (_NAME.fullmatch(old) and _NAME.fullmatch(new)) or {old, new} & (KEYWORDS - {b"self", b"this"}):
        return None
    return Replacement(old, new)


def _with_qualifiers(tokens: Tokens, start: int, end: int) -> Tokens:
    """A hunk that adds or drops a qualifier, such as `p.`, takes in the name that this qualifies."""
    if (start == end or tokens[end - 1].key in _DOTS) and is_word(tokens[end].key):
        end += 1
    if start and start < len(tokens) and (start == end or tokens[start].key in _DOTS):
        start -= 1
    while start > 1 and tokens[start - 1].key in _DOTS and is_word(tokens[start - 2].key):
        start -= 2
    return tokens[start:end]


def plain_replacements(side: Alignment) -> Iterator[Replacement]:
    """Those on lines with no other edit. Where the arguments changed too, the new name may not fit the old ones."""
    by_line = defaultdict(list)
    for hunk in side.hunks:
        by_line[line_around(side.base, hunk.old_start).start].append(replacement_in(side, hunk))
    for found in by_line.values():
        if None not in found:
            yield from filter(None, found)
