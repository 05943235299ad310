"""Part of the quick first pass: the classes in which lines changed, and the members on those lines."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from merge_system.text.diff import word_set

# The bodies of these hold little but members, so any change in one counts.
_TYPE = re.compile(
    rb"[ \t]*+(?:[\w()@]++ ){0,4}?(?:struct|enum|interface|trait|protocol|union|type)(?= +[\w{(])(?: class)? +(\w*)"
    rb"|(?:const|var) \(|export const (\w+):.*<\{"
)
_CLASS = re.compile(rb"[ \t]*+(?:[\w()@]++ ){0,4}?(?:class|object|record|module) +(\w+)")
# What the patterns for a type, a class or an attribute need.
_WORDS_OF_TYPES = (
    *(b"%b " % word for word in b"class struct enum interface trait protocol union type object record module".split()),
    *(b"const (", b"var (", b"<{", b"self.", b"this."),
)
_NO_HEADER = re.compile(rb"\s*+(?:$|[#{)/*]|(?:public|private|protected|where)\b:?\s*$)")
_DEMANDING_WORDS = (b"abstract", b"virtual ", b"required ")
_ATTRIBUTE = re.compile(rb"\b(?:self|this)\.(\w+) *(?::[^=\n]*)?=(?!=)")
_TOP_LEVEL_FUNCTION = re.compile(rb"(?m)^(?:export )?(?:default )?(?:async )?(?:function|const) (\w+)")
_ITEM = re.compile(rb"(?:^|[,;{])([^=({,;]*)")
_COMMENT = re.compile(rb"^\s*+(?://|# |\* |/\*\*?(?!.*\*/)).*|\s(?://|# )[^\"'`]*+$")
_MAX_INDENTATION = 12
_MAX_LINE = 300


def changed_members(old: bytes, result: bytes, old_part: bytes, new_part: bytes) -> set[bytes]:
    """The fields and enumerators that may be gone or changed, and the classes that may demand more.

    The parts have those top-level declarations of each version that the other lacks.
    """
    lines = old_part.split(b"\n")
    blocks = _Blocks(lines)
    names: set[bytes] = set()
    changed_types = set()
    for row in _changed_rows(lines, new_part.split(b"\n")) if _may_have_members(old_part) else ():
        line = lines[row][:_MAX_LINE]
        if b"self." in line or b"this." in line:
            names.update(name for name in _ATTRIBUTE.findall(line) if line not in result)
        for level, above in enumerate(blocks.outward(row)):
            header = lines[above][:_MAX_LINE]
            if _TYPE.match(header):
                changed_types.add(above)
            elif level > 1 or not _CLASS.match(header):
                continue
            names |= _item_words(line)
            break
    for row in changed_types:
        names |= _names_of_type(lines, row)
    if changed_types and b"export " in old:
        # A component is used by its own name, and not by that of its props.
        names.update(_TOP_LEVEL_FUNCTION.findall(old))
    if any(new_part.count(word) > old_part.count(word) for word in _DEMANDING_WORDS):
        names.update(re.findall(rb"\bclass +(\w+)", old))
    return names


def _may_have_members(text: bytes) -> bool:
    """Most changes are in plain functions."""
    return any(word in text for word in _WORDS_OF_TYPES)


def _changed_rows(lines: Sequence[bytes], result_lines: Sequence[bytes]) -> list[int]:
    """Those beside a change. Two structs often have an equal line, so each is compared together with the next."""
    pairs = list(pairwise(lines))
    had, has = Counter(pairs), Counter(pairwise(result_lines))
    gone = {pair for pair, count in had.items() - has.items() if count > has[pair]}
    return sorted({row + step for row, pair in enumerate(pairs) if pair in gone for step in (0, 1)})


def _item_words(line: bytes) -> set[bytes]:
    """Without values, parameters and comments."""
    return word_set(b" ".join(_ITEM.findall(_COMMENT.sub(b"", line))))


def _names_of_type(lines: Sequence[bytes], row: int) -> set[bytes]:
    """The names by which code may depend on what the type that starts there demands."""
    header = _TYPE.match(lines[row])
    assert header is not None
    names = set(filter(None, header.groups()))
    indentation = _indentation(lines[row])
    for line in map(lines.__getitem__, range(row + 1, len(lines))):
        if line.strip() and _indentation(line) <= indentation:
            break
        # A method of a Go interface, or a Rust variant with fields.
        names.update(re.findall(rb"^\s+(\w+)(?:\(| \{)", line))
    return names


class _Blocks:
    """Reads a file's blocks from its indentation."""

    def __init__(self, lines: Sequence[bytes]) -> None:
        self._lines = lines
        self._parents: dict[int, int | None] = {}

    def outward(self, row: int) -> Iterator[int]:
        """The line, and the two that open the blocks around it. A member stands no deeper in its type."""
        if _indentation(self._lines[row]) > _MAX_INDENTATION:
            return
        current: int | None = row
        for _ in range(3):
            if current is None:
                return
            yield current
            if current not in self._parents:
                self._parents[current] = self._parent(current)
            current = self._parents[current]

    def _parent(self, row: int) -> int | None:
        """The nearest line above that is indented less."""
        indentation = _indentation(self._lines[row])
        for above in range(row - 1, -1, -1) if indentation else ():
            line = self._lines[above]
            own = _indentation(line)
            if own > indentation or _NO_HEADER.match(line):
                continue
            if own < indentation:
                return above
            if above in self._parents:
                return self._parents[above]
        return None


def _indentation(line: bytes) -> int:
    return len(line) - len(line.lstrip())
