"""The names by which a config refers to a unit, such as `package.version`."""

import re
from fnmatch import fnmatchcase

from merge_system.analysis.changes import noun_of
from merge_system.analysis.units import Unit
from merge_system.git.repo import decode
from merge_system.text.regexes import lazy_regex

_HEAD_BYTES = 400
_TAG = lazy_regex(rb"<([\w:.-]+)")
# Values without a sign: a macro, PHP's `define`, CMake's `set`, and a call such as Gradle's `versionCode 3`.
_WITHOUT_SIGN = lazy_regex(
    rb"""#\s*define\s+(\w+)|(?:define|set)\(\s*["']?(\w+)|\[\[(.+?)\]\]|(?!return)(\w+) +["'\d]"""
)
_LEADING_KEY = lazy_regex(rb"""'([^']+)'|"([^"]+)"|([^\s=:]+)""")
_BLOCK = lazy_regex(rb"(\w+)\s*\{")
_IDENTIFIER = lazy_regex(rb"[\w$./@-]+")
_KEY_KINDS = ("pair", "setting", "section", "table")


def key_name(unit: Unit) -> str:
    """What it sets or defines, spelt as in the file. Empty if it has no name."""
    return decode(_name(unit))


def _name(unit: Unit) -> bytes:
    if unit.parent is None:
        return b""
    head = unit.text[:_HEAD_BYTES]
    if unit.kind == "element":
        # `<string name="title">` goes by `title`, and any other element by its tag.
        tag = _TAG.match(head)
        return unit.name.partition(b" ")[2] or (tag[1] if tag else b"")
    if unit.kind == "stage_block":
        return b""  # It goes by its image, which is one of the values in it.
    if not unit.name:
        return _undeclared_name(unit.kind, head)
    spelt = re.search(rb"[\s\"']*".join(map(re.escape, unit.name.split())), head)
    name = spelt[0] if spelt else unit.name
    if unit.kind.endswith(_KEY_KINDS):
        return name.translate(None, b"\"'").removeprefix(b"[").removesuffix(b"]")
    # The rest is a type or a modifier. In Go, the type follows the name.
    words: list[bytes] = _IDENTIFIER.findall(name) or [name]
    return words[0] if unit.kind.endswith("_spec") else words[-1]


def _undeclared_name(kind: str, head: bytes) -> bytes:
    """A unit has no name where its key is very long, is a keyword such as `with`, or has no sign after it."""
    found = _LEADING_KEY.match(head) if kind.endswith(_KEY_KINDS) else _WITHOUT_SIGN.match(head)
    if found is None and kind == "line":
        found = _BLOCK.match(head)
    return found[found.lastindex or 0] if found else b""


def key_path(unit: Unit) -> str:
    """The names of its owners and its own, with dots between them."""
    return ".".join(map(key_name, _named_chain(unit)))


def short_key_path(unit: Unit) -> str:
    """Without the root element of XML, or the classes and modules that hold a file's constants."""
    chain = _named_chain(unit)
    if len(chain) > 1 and chain[0].kind == "element":
        return ".".join(map(key_name, chain[1:]))
    while len(chain) > 1 and _is_envelope(chain[0]):
        chain = chain[1:]
    return ".".join(map(key_name, chain))


def is_under_key(unit: Unit, pattern: str) -> bool:
    """Whether `pattern` names the unit or one of its owners. `*` stands for any text."""
    pattern = pattern.replace("[", "[[]")
    paths = (key_path(unit), short_key_path(unit))
    return any(fnmatchcase(path, pattern) or fnmatchcase(path, f"{pattern}.*") for path in paths)


def _named_chain(unit: Unit) -> list[Unit]:
    return [link for link in reversed([unit, *unit.owners()]) if _name(link)]


def _is_envelope(unit: Unit) -> bool:
    return unit.kind.startswith(("object_declaration", "module", "namespace")) or noun_of(unit) == "class"
