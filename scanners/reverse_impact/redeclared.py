"""Part of the quick first pass: the names whose declarations may differ between two versions of a file."""

import re
from collections.abc import Iterable, Iterator

from merge_system.analysis.symbols.declared_names import declared_names
from merge_system.syntax.languages import symbols_of
from merge_system.text.diff import word_set

from .changed_members import changed_members

_PASSED_ON = re.compile(
    rb"\n(?:(?:from \S+ import|export (?:type )?\{|[ \t]*pub use)(.*)|[ \t]++(\w+(?: as \w+)?),[ \t\r]*$)", re.MULTILINE
)
_CONSTANT = re.compile(rb"\n +([A-Z]\w*) = ")
# A bracket that stays open at the end of its line, up to the end of the line that closes it.
_OPEN_LIST = re.compile(rb"\((?:[^()\n]++|\([^()\n]*+\))*+\n(?:[^();]++|\([^()]*+\)){0,200}+\)[^\n]*+")
# The line end after an unindented closing brace, or an empty line before an unindented word that starts no section.
_BETWEEN_DECLARATIONS = re.compile(
    rb"\n(?:(?<=\n\}\n)|\r?\n(?=[A-Za-z@])(?!(?:public|private|protected|where)\b[^\n]*:))"
)


def redeclared(path: str, old: bytes, result: bytes, gone: set[bytes], new: set[bytes]) -> set[bytes]:
    """The result lacks the lines of `old` that are `gone`, and has `new` ones."""
    removed = b"\n" + joined_lines(gone)
    names = declared_names(removed)
    names |= word_set(b" ".join(map(b"".join, _PASSED_ON.findall(removed))))
    names.update(_CONSTANT.findall(removed))
    if result:
        old_part, new_part = _differing_declarations(old, result)
        names |= _declared_above(old_part, gone) | _declared_above(new_part, new)
        names |= changed_members(old, result, old_part, new_part)
    symbols = symbols_of(path)
    constructors = symbols.classes.constructors if symbols else ()
    # A call of a constructor has the name of the class.
    if _changes_fields(old, gone, new) or not names.isdisjoint(constructors):
        names.update(re.findall(rb"\b(?:class|struct) +(\w+)", old))
    return names


def joined_lines(lines: Iterable[bytes]) -> bytes:
    """Very long lines are cut."""
    return b"\n".join([line[:500] for line in lines])


def _differing_declarations(old: bytes, result: bytes) -> tuple[bytes, bytes]:
    """Each version without the top-level declarations that the other has too. That is most of a file."""
    before, after = _BETWEEN_DECLARATIONS.split(old), _BETWEEN_DECLARATIONS.split(result)
    shared = set(before).intersection(after)
    old_part = b"\n\n".join([piece for piece in before if piece not in shared])
    new_part = b"\n\n".join([piece for piece in after if piece not in shared])
    return old_part + b"\n", new_part + b"\n"


def _changes_fields(old: bytes, gone: set[bytes], new: set[bytes]) -> bool:
    """Whether a changed line may be a field from which a class gets its constructor."""
    if b"dataclass" not in old and b"NamedTuple" not in old:
        return False
    return bool(re.search(rb"(?m)^    \w+: ", joined_lines(gone | new)))


def _declared_above(text: bytes, changed: set[bytes]) -> set[bytes]:
    """A changed line may be one parameter of a declaration that began further up."""
    if changed and (b"(\n" in text or b",\n" in text or b"\r" in text):
        return declared_names(b"\n".join(_headers(text, changed)))
    return set()


def _headers(text: bytes, changed: set[bytes]) -> Iterator[bytes]:
    """The lines that open a list in which a changed line stands."""
    for found in _OPEN_LIST.finditer(text):
        if not changed.isdisjoint(found[0].split(b"\n")[1:]):
            start = text.rfind(b"\n", 0, found.start()) + 1
            yield text[start : min(text.find(b"\n", start), start + 500)]
