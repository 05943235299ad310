"""A version of a file as a tree of units: declarations, statements, keys, attributes and list items.

A unit is read only when it is asked about, so the parts of a file that no one changed cost next to nothing.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate

from merge_system.analysis.tokens import IN_STRING, Tokens, is_word
from merge_system.syntax.keywords import KEYWORDS
from merge_system.text.diff import split_lines
from merge_system.text.regexes import lazy_regex

# Below this depth a unit is compared as a whole.
MAX_DEPTH = 60
WORD = lazy_regex(rb"[\w\x80-\xff]+")

_SEPARATORS = re.sub(rb"[^\w\x80-\xff]", b" ", bytes(range(256)))
_MAX_NAME = 12
_COMPARED_BYTES = 6000
_ASSIGNMENTS = (b"=", b":", b":=", b"=>")
_CONTROL = frozenset(b"assert catch do elif else except finally for if return switch try unless while with".split())


class Text:
    """The bytes that units point into. In prose, only the words count."""

    def __init__(self, source: bytes, *, is_prose: bool = False) -> None:
        self.source, self.is_prose = source, is_prose

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(map(len, split_lines(self.source + b"\n")))][:-1]

    def line_at(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    @cached_property
    def word_counts(self) -> Counter[bytes]:
        return Counter(words_in(self.source))

    @cached_property
    def line_counts(self) -> Counter[bytes]:
        return line_counts(self.source)


def words_in(text: bytes) -> list[bytes]:
    """As `WORD.findall`, and several times as fast."""
    return text.translate(_SEPARATORS).split()


def line_counts(text: bytes) -> Counter[bytes]:
    return Counter(map(bytes.strip, text.split(b"\n")))


class Unit:
    """Its `tokens` are its own, without those of its `children`. Each way of reading a file has a subclass."""

    def __init__(self, file: Text, parent: "Unit | None", kind: str, start: int, end: int) -> None:
        self.file, self.parent, self.kind, self.start, self.end = file, parent, kind, start, end
        self.depth: int = parent.depth + 1 if parent else 0
        self.text = file.source[start:end]

    def _read(self) -> tuple[Tokens, Sequence["Unit"]]:
        raise NotImplementedError

    def _declared_name(self) -> bytes:
        """The name that the syntax gives a definition."""
        return b""

    @property
    def is_ordered(self) -> bool:
        """Whether its place among its ordered siblings has a meaning."""
        return False

    @property
    def is_divider(self) -> bool:
        """Whether it matters on which side of it a sibling stands, as with `private` or an exception to a pattern."""
        return self.text.startswith(b"!") and not self.file.is_prose

    @property
    def is_definition(self) -> bool:
        return False

    @property
    def is_import(self) -> bool:
        return False

    @property
    def is_markup(self) -> bool:
        """Whether it is an element of a page, or an attribute of one."""
        return False

    @property
    def is_list_item(self) -> bool:
        return False

    @cached_property
    def _content(self) -> tuple[Tokens, Sequence["Unit"]]:
        return self._read()

    @property
    def tokens(self) -> Tokens:
        return self._content[0]

    @property
    def children(self) -> Sequence["Unit"]:
        return self._content[1]

    @cached_property
    def name(self) -> bytes:
        """What it defines or sets, if anything."""
        if self.parent is None:
            return b""
        return self._declared_name() or (b"" if self.file.is_prose else _assigned_name(self.tokens))

    @cached_property
    def words(self) -> list[bytes]:
        """Those of its text, children included, for telling how alike two units are."""
        return words_in(self.text[:_COMPARED_BYTES])

    @cached_property
    def line_counts(self) -> Counter[bytes]:
        return line_counts(self.text)

    @property
    def lines(self) -> range:
        return range(self.file.line_at(self.start), self.file.line_at(max(self.start, self.end - 1)) + 1)

    def owners(self) -> Iterator["Unit"]:
        """From the inside out, ending with the file."""
        unit = self.parent
        while unit:
            yield unit
            unit = unit.parent

    def sibling(self, step: int) -> "Unit | None":
        """The one that is `step` places after it."""
        siblings = self.parent.children if self.parent else ()
        index = bisect_right(siblings, self.start, key=_start) - 1 + step
        return siblings[index] if 0 <= index < len(siblings) else None

    def descendants(self) -> Iterator["Unit"]:
        for child in self.children:
            yield child
            yield from child.descendants()

    def units_at(self, offset: int) -> Iterator["Unit"]:
        """Its descendants that hold the byte at `offset`, from the outside in."""
        unit = self
        while index := bisect_right(unit.children, offset, key=_start):
            unit = unit.children[index - 1]
            if unit.end <= offset:
                return
            yield unit

    def is_like(self, other: "Unit") -> bool:
        """Equal apart from layout and comments."""
        if self.text == other.text:
            return True
        if self.tokens != other.tokens or len(self.children) != len(other.children):
            return False
        return all(map(Unit.is_like, self.children, other.children))


def _start(unit: Unit) -> int:
    return unit.start


def _assigned_name(tokens: Tokens) -> bytes:
    """The target of `a.b = 1` or the key of `"a": 1`."""
    if not tokens or tokens[0] in _CONTROL:
        return b""
    for index, token in enumerate(tokens[:_MAX_NAME]):
        if token == b"(":
            break
        if token in _ASSIGNMENTS:
            target = tokens[:index]
            # `const limit` and `let limit` name one thing.
            while len(target) > 1 and target[0] in KEYWORDS and is_word(target[1]):
                target = target[1:]
            return b" ".join(target).replace(IN_STRING, b"").replace(b" . ", b".").replace(b" - ", b"-")
    return b""
