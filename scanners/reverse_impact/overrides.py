"""Whether a class that extended a base on its own side still fits that base in the result."""

from collections.abc import Iterator, Sequence

from tree_sitter import Node

from merge_system.analysis.symbols.definitions import Definition
from merge_system.analysis.symbols.hierarchy import abstract_members, lineage, unimplemented
from merge_system.analysis.symbols.index import Index
from merge_system.analysis.symbols.lookup import Absent, definitions_in
from merge_system.analysis.symbols.source import Source
from merge_system.analysis.symbols.uses import Use
from merge_system.plugin import Severity
from merge_system.text.secrets import excerpt

from .file_pair import FilePair
from .misfit import Misfit
from .shapes import keeps_old_shape, severity_of, shape


def check_override(pair: FilePair, method: Definition) -> Misfit | None:
    """Against what it overrode in the first base that had the name."""
    own_name = pair.own_node(method.declared.name)
    if own_name is None or method.name.startswith(b"__"):
        return None
    if method.name in (*method.source.classes.constructors, method.owner):
        return None
    overridden = _overridden(pair, _owners(pair.before.index, pair.own, own_name), method)
    if overridden is None:
        return None
    pair.reached.add((overridden.source.path, method.name))
    index = pair.after.index
    owners = _owners(index, pair.source, method.declared.name)
    inherited = [index.member(base, method.name) for owner in owners for base in index.bases(owner)]
    new = next((found for found in inherited if found is not Absent.MISSING), Absent.MISSING)
    if new is Absent.MISSING:
        return Misfit(method.line, method.name, "overrides a method that is gone", overridden) if inherited else None
    overloads = definitions_in(new)
    if overloads and keeps_old_shape(method, overridden, overloads):
        severity = severity_of(method, overloads[0])
        return Misfit(method.line, method.name, "keeps the old shape", overridden, overloads[0], severity)
    return None


def _owners(index: Index, source: Source, method: Node) -> Sequence[Definition]:
    """The class or the `impl` block around it. In C++, a method may be defined outside its class."""
    if around := source.class_around(method):
        return [around]
    return definitions_in(index.enclosing_class(source, method))


def _overridden(pair: FilePair, owners: Sequence[Definition], method: Definition) -> Definition | None:
    index = pair.before.index
    for base in (base for owner in owners for base in index.bases(owner)):
        if overloads := definitions_in(index.member(base, method.name)):
            return next((overload for overload in overloads if shape(overload) == shape(method)), overloads[0])
    return None


def check_subclass(pair: FilePair, use: Use) -> Iterator[Misfit]:
    """If the use names a base: the members that it now demands, and the class lacks."""
    subclass = pair.source.subclass_of(use.node)
    if (
        subclass is None
        or pair.source.classes.implicit_interfaces
        or subclass.flags & {"abstract", "interface", "alias"}
    ):
        return
    lacking = unimplemented(pair.after.index, subclass)
    own_name = pair.own_node(use.node) if lacking else None
    own_subclass = pair.own.subclass_of(own_name) if own_name else None
    # In Python and C++, a class that already left members open is abstract without saying so.
    if own_subclass is None or unimplemented(pair.before.index, own_subclass):
        return
    severity: Severity = "veto" if lineage(pair.after.index, subclass).is_whole else "warning"
    if subclass.source.classes.implicitly_abstract and not abstract_members(pair.before.index, own_subclass):
        # It never had to be complete, so it may be only a base for others.
        if any(map(pair.source.subclass_of, pair.source.occurrences(subclass.name))):
            return
        severity = "warning"
    for member in lacking:
        pair.reached.add((member.source.path, use.name))
        yield Misfit(use.line, member.name, f"does not implement {excerpt(member.name)}", None, member, severity)
