"""What a class gets from its bases, and what they demand of it."""

from typing import NamedTuple

from merge_system.analysis.symbols.definitions import Definition
from merge_system.analysis.symbols.index import Index
from merge_system.analysis.symbols.lookup import definitions_in
from merge_system.analysis.symbols.unread_names import may_make_member


class Lineage(NamedTuple):
    """A class and all its bases. It is not whole if one of them is outside the repository."""

    classes: list[Definition]
    is_whole: bool


def lineage(index: Index, start: Definition) -> Lineage:
    classes, is_whole = [start], True
    seen = {(start.source.path, start.node)}
    for current in classes:
        # A Rust `impl` answers for one trait, and other blocks for the traits that this one builds on.
        if current is not start and "extension" in start.flags and start.source.modules.paths_in_code:
            continue
        for base in index.bases(current):
            found = [definition for definition in definitions_in(base) if definition.is_class]
            if len(found) != 1:
                is_whole = False
            elif (found[0].source.path, found[0].node) not in seen:
                seen.add((found[0].source.path, found[0].node))
                classes.append(found[0])
    return Lineage(classes, is_whole)


def abstract_members(index: Index, start: Definition) -> list[Definition]:
    """Those of the class and of its bases."""
    found = []
    for owner in lineage(index, start).classes:
        found += [member for member in owner.members if member.is_abstract_in(owner)]
    return found


def unimplemented(index: Index, start: Definition) -> list[Definition]:
    """The abstract members for which neither the class nor any base has a body."""
    classes = lineage(index, start).classes
    lacking = []
    for wanted in abstract_members(index, start):
        if not any(_implements(index, owner, wanted.name) for owner in classes):
            lacking.append(wanted)
    return lacking


def _implements(index: Index, owner: Definition, name: bytes) -> bool:
    if any(not member.is_abstract_in(owner) for member in index.own_members(owner, name)):
        return True
    return "interface" not in owner.flags and may_make_member(owner, name)


def required_fields(index: Index, start: Definition) -> list[Definition]:
    """Those that a literal must give. A class may make a field of its base optional."""
    fields: dict[bytes, Definition | None] = {}
    for owner in lineage(index, start).classes:
        for member in owner.members:
            fields.setdefault(member.name, member if member.is_required_in(owner) else None)
    return [field for field in fields.values() if field]
