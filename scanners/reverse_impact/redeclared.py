"""Part of the quick first pass: the names whose declarations may differ between two versions of a file."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from merge_system.analysis.symbols.declared_names import declared_names
from merge_system.syntax.languages import symbols_of

from .changed_members import changed_members, class_names
from .dropped_imports import dropped_imports

# A parameter of a constructor that is a field too, and a field at any depth.
_PROPERTY = re.compile(
    rb"(?:private|protected|public|readonly) (?:[\w?|\\]++ \$)?(\w++)(?=\??:|[,)]| =|\s*$)|va[lr] (\w++):", re.MULTILINE
)
# An item of a list of several lines, which may export, import or unpack it.
_LISTED = re.compile(rb"\n[ \t]++(?:\w++ as )?(\w++),[ \t\r]*+$", re.MULTILINE)
_CONSTANT = re.compile(rb"\n +(_?[A-Z]\w*)(?: = |: )")
# A bracket that stays open at the end of its line, up to the end of the line that closes it.
_OPEN_LIST = re.compile(
    rb"\((?:[^()\n]++|\([^()\n]*+\))*+\n(?:[^();]++|\((?:[^()]++|\([^()]*+\))*+\)){0,200}+\)[^\n]*+"
)
# The line end after an unindented closing brace, or an empty line before an unindented word that starts no section.
_BETWEEN_DECLARATIONS = re.compile(
    rb"\n(?:(?<=\n\}\n)|\r?\n(?=[A-Za-z@])(?!(?:public|private|protected|where)\b[^\n]*:))"
)


def redeclared(path: str, old: bytes, result: bytes, gone: set[bytes], new: set[bytes]) -> set[bytes]:
    """The result lacks the lines of `old` that are `gone`, and has `new` ones."""
    symbols = symbols_of(path)
    names_first = symbols is not None and symbols.classes.receivers
    old_part, new_part = _differing_declarations(old, result) if result else (old, b"")
    removed = b"\n" + joined_lines(gone)
    headers = b"\n" + joined_lines(_changed_headers(old_part, new_part))
    names = declared_names(removed + headers)
    names.update(_LISTED.findall(removed), _CONSTANT.findall(removed), map(b"".join, _PROPERTY.findall(removed)))
    names |= dropped_imports(old, result)
    if result:
        names |= changed_members(old, result, old_part, new_part, names_first=names_first)
    constructors = symbols.classes.constructors if symbols else ()
    # A call of a constructor has the name of the class.
    if _changes_fields(old, gone, new) or not names.isdisjoint(constructors):
        names |= class_names(old)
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


def _changed_headers(old: bytes, new: bytes) -> set[bytes]:
    """The lines that open a list of several lines, such as parameters, that the other version has in another form."""
    if not new or not any(sign in old or sign in new for sign in (b"(\n", b",\n", b"\r")):
        return set()
    differing = Counter(_open_lists(old)).items() ^ Counter(_open_lists(new)).items()
    return {whole.partition(b"\n")[0] for whole, _ in differing}


def _open_lists(text: bytes) -> Iterator[bytes]:
    """Each from the start of its line."""
    for found in _OPEN_LIST.finditer(text):
        yield text[text.rfind(b"\n", 0, found.start()) + 1 : found.end()]
