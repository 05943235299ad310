"""A change that is not simply kept, as plain data."""

from typing import Literal

from msgspec import Struct

from merge_system.analysis.tokens import IN_STRING, Tokens, is_word
from merge_system.analysis.units import Unit
from merge_system.analysis.verdicts import Detail, Status

Side = Literal["fork", "upstream"]
Kind = Literal["insertion", "deletion", "update", "move", "none"]

_NOUNS = {
    "decorat": "decorator",
    "annotation": "decorator",
    "import": "import",
    "method": "method",
    "constructor": "method",
    "function": "function",
    "class": "class",
    "interface": "interface",
    "struct": "type",
    "type_": "type",
    "pair": "key",
    "setting": "key",
    "field": "field",
    "property": "field",
    "argument": "argument",
    "ttribute": "attribute",
    "section": "section",
    "table": "section",
    "rule_set": "rule",
}


class Change(Struct, frozen=True):
    """`side` made it. It is None for text that both sides have, and for text from neither.

    `lines` are the unit's in the file of the side that it is `seen_from`. For a deletion they are the base's,
    and for new text the result's.
    `line` is its place in the result. `noun` and `name` say what the unit is, and `owners` what it is in.
    `definition` names the function around it, if any.
    `tokens` are the unit's, and `standing` those of the unit that the result has for it, in `standing_lines`.
    `callee` is the function or type that it is a named argument or field for.
    `base_lines` are the unit's in the base, or those of the code that it was added to.
    `words` are those that the result lacks there, and `novel` those that it should not have.
    `lost_signs` and `new_signs` say the same of operators.
    `other_path` is the file that has the unit, if that is another one.
    """

    side: Side | None
    seen_from: Side
    kind: Kind
    status: Status
    detail: Detail
    lines: range
    line: int
    noun: str
    name: bytes
    owners: tuple[bytes, ...]
    definition: tuple[bytes, ...]
    tokens: Tokens
    standing: Tokens = ()
    standing_lines: range = range(0)
    base_lines: range = range(0)
    words: Tokens = ()
    novel: Tokens = ()
    callee: bytes = b""
    is_import: bool = False
    is_definition: bool = False
    other_path: str = ""
    lost_signs: Tokens = ()
    new_signs: Tokens = ()
    is_in_assertion: bool = False


def noun_of(unit: Unit) -> str:
    if unit.is_import:
        return "import"
    if unit.kind == "class_parameter":
        return "field"
    if unit.kind == "decorated_definition":
        return "class" if unit.tokens[:1] == (b"class",) else "function"
    noun = next((noun for part, noun in _NOUNS.items() if part in unit.kind), "")
    return "method" if noun == "function" and unit.parent and b"class" in unit.parent.tokens[:3] else noun


def owners_of(unit: Unit) -> tuple[bytes, ...]:
    """The names of the definitions and keys around it, from the outside in."""
    named = (owner for owner in unit.owners() if owner.name and (owner.is_definition or not owner.is_ordered))
    return tuple(reversed([owner.name.replace(IN_STRING, b"") for owner in named]))


def definition_of(unit: Unit) -> tuple[bytes, ...]:
    """A class or a section is too wide to be one cause."""
    for owner in unit.owners():
        if owner.is_definition and any(child.is_ordered for child in owner.children):
            return (*owners_of(owner), owner.name)
    return ()


def callee_of(unit: Unit) -> bytes:
    if unit.parent is None or unit.is_ordered or unit.is_definition or unit.parent.is_definition:
        return b""
    tokens = unit.parent.tokens
    before = tokens[: tokens.index(b"(")] if b"(" in tokens else tokens
    return next((token for token in reversed(before) if is_word(token)), b"")


def all_tokens(unit: Unit) -> Tokens:
    return (*unit.tokens, *(token for inner in unit.descendants() for token in inner.tokens))
