"""Part of the quick first pass: the classes in which lines changed, and the members on those lines."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from merge_system.analysis.symbols.declared_names import lines_with
from merge_system.syntax.keywords import KEYWORDS
from merge_system.text.diff import word_set

# The bodies of these hold little but members, so any change in one counts. C's `struct a *b` only uses `a`.
_TYPE = re.compile(
    rb"[ \t]*+(?!import )(?:pub\([^()]*+\) |[\w()@]++ ){0,4}?"
    rb"(?:(?:struct|enum|interface|trait|protocol|union|type)(?= +[\w{(])(?! \w++ *\*)(?: class)? +(\w*)"
    rb"|(?:struct|enum|union)(?:\{| :|\s*$))"
    rb"|(?:const|var) \(|export const (\w+):.*<\{"
)
_CLASS = re.compile(rb"[ \t]*+(?:[\w()@]++ ){0,4}?(?:(?:class|object|record|module) +\w|object \{)")
# What the patterns for a type, a class or an attribute need.
_WORDS_OF_TYPES = (
    *(b"%b " % word for word in b"class interface trait protocol type object record module".split()),
    *(b"struct", b"enum", b"union", b"const (", b"var (", b"<{", b"self.", b"this."),
)
_TYPE_WORD = re.compile(rb"(?:struct|enum|interface|trait|protocol|union|type) [A-Z]|(?:struct|interface) \{")
_CLASS_NAME = re.compile(rb"\b(?:class|struct) +(\w++)(?! *\*)")
_NO_HEADER = re.compile(rb"\s*+(?:$|[#{)/*]|(?:public|private|protected|where)\b:?\s*$)")
_DEMANDING_WORDS = (b"abstract", b"virtual ", b"required ")
_ATTRIBUTE = re.compile(rb"\b(?:self|this)\.(\w+) *(?::[^=\n]*)?=(?!=)")
_TOP_LEVEL_FUNCTION = re.compile(rb"(?m)^(?:export )?(?:default )?(?:async )?(?:function|const) (\w+)")
_MODIFIER_WITH_ARGUMENTS = re.compile(rb"(?:@[\w:.]++|\bpub)\([^()]*+\)|^\s*+\[[^\]]*+\](?= +\w)")
_ITEM = re.compile(rb"(?:^|[,;{])([^=({,;]*)")
# A member's type: after a colon, as arguments in brackets, or in Go after the name.
_ANNOTATION = re.compile(rb"(?<=[\w?!]):\s[^=({,;]*")
_TYPE_ARGUMENTS = re.compile(rb"(?<=\w)(?:\[[\w\s,.|]*+\]|<[\w\s,.:?&*']*+>)")
_TYPE_AFTER_NAME = re.compile(rb"(?<=\w)[ \t]++[\w*\[<].*")
_NO_MEMBER_BEFORE_COLON = re.compile(rb"\b(?:public|private|protected|class \w+):")
_WORD_BEFORE_WORD = re.compile(rb"\b\w++(?=[ \t]++\w)")
_COMMENT = re.compile(rb"^\s*+(?://|# |\* |/\*\*?(?!.*\*/)).*|\s(?://|# )[^\"'`]*+$")
_MAX_INDENTATION = 16
_MAX_LINE = 300


def changed_members(old: bytes, result: bytes, old_part: bytes, new_part: bytes, *, names_first: bool) -> set[bytes]:
    """The fields and enumerators that may be gone or changed, and the classes that may demand more.

    The parts have those top-level declarations of each version that the other lacks. With `names_first`, a member's
    type follows its name with only a space between.
    """
    lines, new_lines = old_part.split(b"\n"), new_part.split(b"\n")
    blocks = _Blocks(lines)
    names: set[bytes] = set()
    changed_types = set()
    for row in _changed_rows(lines, new_lines) if _may_have_members(old_part) else ():
        line = lines[row][:_MAX_LINE]
        if b"self." in line or b"this." in line:
            names.update(name for name in _ATTRIBUTE.findall(line) if line not in result)
        holder = blocks.holder(row)
        if holder is None:
            continue
        names |= _item_words(line, names_first=names_first)
        if _TYPE.match(lines[holder][:_MAX_LINE]):
            changed_types.add(lines[holder])
    changed_types |= _extended_types(new_lines, set(lines)) if _TYPE_WORD.search(new_part) else set()
    for row, line in enumerate(lines) if changed_types else ():
        if line in changed_types:
            names |= _names_of_type(lines, row)
    if changed_types and b"export " in old:
        # A component is used by its own name, and not by that of its props.
        names.update(_TOP_LEVEL_FUNCTION.findall(old))
    if _demanding_lines(new_part) - _demanding_lines(old_part):
        names |= class_names(old)
    return names


def class_names(content: bytes) -> set[bytes]:
    lines = (line for word in (b"class ", b"struct ") for line in lines_with(content, word, _MAX_LINE, _MAX_LINE))
    return {name for line in lines for name in _CLASS_NAME.findall(_COMMENT.sub(b"", line))}


def _demanding_lines(text: bytes) -> Counter[bytes]:
    return Counter(line for word in _DEMANDING_WORDS for line in lines_with(text, word) if not _COMMENT.match(line))


def _extended_types(lines: Sequence[bytes], old_lines: set[bytes]) -> set[bytes]:
    """The headers of those with a new line. Between members that all start alike, it parts no two old lines."""
    blocks = _Blocks(lines)
    holders = {blocks.holder(row) for row, line in enumerate(lines) if line not in old_lines}
    return {lines[row] for row in holders if row is not None and _TYPE.match(lines[row][:_MAX_LINE])}


def _may_have_members(text: bytes) -> bool:
    """Most changes are in plain functions."""
    return any(word in text for word in _WORDS_OF_TYPES)


def _changed_rows(lines: Sequence[bytes], result_lines: Sequence[bytes]) -> list[int]:
    """Those beside a change. Two structs often have an equal line, so each is compared together with the next."""
    pairs = list(pairwise(lines))
    had, has = Counter(pairs), Counter(pairwise(result_lines))
    gone = {pair for pair, count in had.items() - has.items() if count > has[pair]}
    return sorted({row + step for row, pair in enumerate(pairs) if pair in gone for step in (0, 1)})


def _item_words(line: bytes, *, names_first: bool) -> set[bytes]:
    """Without values, parameters and comments. Types and modifiers go too, since nearly every file uses those words."""
    line = _MODIFIER_WITH_ARGUMENTS.sub(b"", _COMMENT.sub(b"", line))
    if names_first and not _TYPE.match(line):
        return word_set(b" ".join(_TYPE_AFTER_NAME.sub(b"", item) for item in _ITEM.findall(line)))
    if not _NO_MEMBER_BEFORE_COLON.search(line):
        line = _ANNOTATION.sub(b"", _TYPE_ARGUMENTS.sub(b"", line))
    items = b",".join(_ITEM.findall(line))
    return word_set(_WORD_BEFORE_WORD.sub(lambda word: b"" if word[0] in KEYWORDS else word[0], items))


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

    def holder(self, row: int) -> int | None:
        """The row of the type or class of which this line may be the header or a member.

        A member stands at most two blocks deep in a type, and one in a class.
        """
        if _indentation(self._lines[row]) > _MAX_INDENTATION:
            return None
        current: int | None = row
        for level in range(3):
            if current is None:
                break
            header = self._lines[current][:_MAX_LINE]
            if _TYPE.match(header) or (level < 2 and _CLASS.match(header)):
                return current
            if current not in self._parents:
                self._parents[current] = self._parent(current)
            current = self._parents[current]
        return None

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
