"""Interfaces that a type implements without naming them, as in Go. The evidence is that it had all their methods."""

from collections.abc import Iterator, Sequence
from itertools import islice

from merge_system.analysis.symbols.definitions import Definition
from merge_system.analysis.symbols.hierarchy import abstract_members
from merge_system.analysis.symbols.index import Index
from merge_system.analysis.symbols.inference import Inference, listed_types
from merge_system.analysis.symbols.lookup import Absent, definitions_in
from merge_system.analysis.symbols.type_names import type_name
from merge_system.plugin import Severity
from merge_system.syntax.project_files import folder_of
from merge_system.text.secrets import excerpt

from .file_pair import FilePair
from .misfit import Misfit

# A type may have every method of a small interface by chance.
_METHODS_BEYOND_CHANCE = 8
_METHODS_TO_SUGGEST = 3


def unmet(inference: Inference, owner: Definition, interface: Definition) -> list[tuple[Definition, Definition | None]]:
    """Each method of the interface that `owner` is known to lack, with its namesake of another shape, if any."""
    found: list[tuple[Definition, Definition | None]] = []
    for wanted in abstract_members(inference.index, interface):
        given = inference.index.member([owner], wanted.name)
        if given is Absent.MISSING:
            found.append((wanted, None))
        elif (methods := definitions_in(given)) and all(_differ(inference, method, wanted) for method in methods):
            found.append((wanted, methods[0]))
    return found


def _differ(inference: Inference, one: Definition, other: Definition) -> bool:
    """Whether two methods are known to take or to give other types."""
    if one.function is None or other.function is None:
        return False
    for part in ("parameters", "type"):
        ones = listed_types(one.source, one.function.part(part))
        others = listed_types(other.source, other.function.part(part))
        if len(ones) != len(others):
            return True
        for pair in zip(ones, others, strict=True):
            first, second = (type_name(inference, stated) for stated in pair)
            if first and second and first != second:
                return True
    return False


def check_implicit(pair: FilePair, method: Definition, changed: Sequence[Definition]) -> Iterator[Misfit]:
    """`method` is the side's, in a type or in an interface. `changed` has its namesakes that the merge changed."""
    before = pair.before.index
    own = _owner(before, pair.own.path, method.owner)
    if own is None:
        return
    for namesake in changed:
        other = _owner(before, namesake.source.path, namesake.owner)
        if other is None or ("interface" in own.flags) == ("interface" in other.flags):
            continue
        owner, interface = (other, own) if "interface" in own.flags else (own, other)
        if _has_every_method(pair.before, owner, interface):
            pair.reached.add((namesake.source.path, method.name))
            yield from _newly_unmet(pair, owner, interface, in_interface=interface is own)


def _owner(index: Index, path: str, name: bytes | None) -> Definition | None:
    """The class of that name, as the file sees it."""
    source = index.source(path)
    found = definitions_in(index.unqualified(source, None, name)) if source and name else ()
    return next((definition for definition in found if definition.is_class), None)


def _has_every_method(inference: Inference, owner: Definition, interface: Definition) -> bool:
    index = inference.index
    if unmet(inference, owner, interface):
        return False
    return all(definitions_in(index.member([owner], wanted.name)) for wanted in abstract_members(index, interface))


def _newly_unmet(pair: FilePair, owner: Definition, interface: Definition, *, in_interface: bool) -> Iterator[Misfit]:
    """`owner` and `interface` are as the side had them. `in_interface` says that the side wrote the interface."""
    before, after = pair.before.index, pair.after.index
    new_owner = _owner(after, owner.source.path if in_interface else pair.source.path, owner.name)
    new_interface = _owner(after, pair.source.path if in_interface else interface.source.path, interface.name)
    if new_owner is None or new_interface is None:
        return
    severity = _severity(pair.before, owner, interface, len(abstract_members(before, interface)))
    if severity is None:
        return
    for wanted, given in unmet(pair.after, new_owner, new_interface):
        old = next(iter(definitions_in(before.member([owner if in_interface else interface], wanted.name))), None)
        if in_interface and old is None:
            # The other side added it to the interface, and that side's own check judges the type.
            continue
        if in_interface:
            problem = f"expects {excerpt(wanted.name)} of {excerpt(owner.name)}, as it was"
            yield Misfit(_line(pair, wanted, new_interface), wanted.name, problem, old, given, severity)
        elif given:
            yield Misfit(_line(pair, given, new_owner), wanted.name, "keeps the old shape", old, wanted, severity)
        else:
            problem = f"gives {excerpt(owner.name)} no {excerpt(wanted.name)}"
            yield Misfit(_line(pair, new_owner), wanted.name, problem, None, wanted, severity)


def _line(pair: FilePair, *definitions: Definition) -> int:
    """That of the first one in this file. A Go type and its methods may be in different files."""
    return next((found.line for found in definitions if found.source is pair.source), 1)


def _severity(inference: Inference, owner: Definition, interface: Definition, methods: int) -> Severity | None:
    """By how likely it is that the type is used as the interface."""
    if methods >= _METHODS_BEYOND_CHANCE or _is_used_as(inference, owner, interface):
        return "veto"
    if methods < _METHODS_TO_SUGGEST:
        return None
    return "veto" if folder_of(owner.source.path) == folder_of(interface.source.path) else "warning"


def _is_used_as(inference: Inference, owner: Definition, interface: Definition) -> bool:
    """Whether one of their files gives a value of the type where the interface is asked for."""
    for source in {owner.source, interface.source}:
        for name in source.occurrences(owner.name):
            # As in `var _ Interface = (*Type)(nil)`, `return &Type{}` and `Register(Type{})`.
            for value in islice(source.forms.ancestors(name), 4):
                asked = definitions_in(inference.class_of(inference.expected_type(source, value)))
                if any(found.node == interface.node for found in asked):
                    return True
    # Or the type's own file at least names that very interface.
    for name in owner.source.occurrences(interface.name) if owner.source is not interface.source else ():
        named = definitions_in(inference.resolve(owner.source, owner.source.reference(name)))
        if any(found.node == interface.node for found in named):
            return True
    return False
