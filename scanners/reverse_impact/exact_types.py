"""Values that no longer have the type which their place asks for, in a language that converts none by itself."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from merge_system.analysis.symbols.captures import Form, text_of
from merge_system.analysis.symbols.declarations import declared_by, scope_of
from merge_system.analysis.symbols.definitions import Definition
from merge_system.analysis.symbols.inference import Inference
from merge_system.analysis.symbols.lookup import definitions_in
from merge_system.analysis.symbols.source import Source
from merge_system.analysis.symbols.type_names import TypeName, type_name
from merge_system.analysis.symbols.uses import Use
from merge_system.plugin import Severity
from merge_system.text.secrets import excerpt

from .compatibility import check_use
from .file_pair import FilePair
from .interfaces import unmet
from .misfit import Misfit


def check_types(pair: FilePair, use: Use) -> Iterator[Misfit]:
    if not use.is_member and (bindings := pair.source.local_bindings(use.node)):
        if not pair.own.has_line(pair.source.lines[bindings[-1].name.start_point.row]):
            yield from _Flow(pair, use.name, None, None).from_use(use)
        return
    new = definitions_in(pair.after.resolve(pair.source, use))
    own_use = pair.own_use(use) if new and not new[0].is_class else None
    old = definitions_in(pair.before.resolve(pair.own, own_use)) if own_use else ()
    if old and old[0].interface != new[0].interface:
        yield from _Flow(pair, use.name, old[0], new[0]).from_use(use)


class _Flow:
    """Follows the values that go into one changed name, and those that come out of it. A local has no definition."""

    def __init__(self, pair: FilePair, name: bytes, old: Definition | None, new: Definition | None) -> None:
        self._pair, self._forms = pair, pair.source.forms
        self._name, self._old, self._new = name, old, new
        self._followed: set[Node] = set()

    def from_use(self, use: Use) -> Iterator[Misfit]:
        for value in self._values_given(use):
            yield from self._check_place(value)
        yield from self._follow(use.call.node if use.call else use.expression)

    def _values_given(self, use: Use) -> list[Node]:
        if use.call and (arguments := use.call.part("arguments")):
            return [node for node in arguments.named_children if not node.is_extra]
        setter = self._forms.of(use.expression, "key") or self._forms.holder(use.expression, "name", "assignment")
        return setter.parts("value") if setter else []

    def _follow(self, value: Node) -> Iterator[Misfit]:
        """To where it is used, if its type has changed."""
        if value in self._followed:
            return
        self._followed.add(value)
        value = self._forms.wrapped(value)
        variable = self._forms.holder(value, "value", "variable")
        if variable and not variable.part("type"):
            yield from self._follow_variables(variable)
            return
        was, now = self._types(value)
        if was is None or now is None or was == now:
            return
        if access := self._forms.holder(value, "object", "access"):
            yield from self._check_member(access, now)
        elif operation := self._forms.holder(value, "value", "operation"):
            yield from self._check_operation(operation, value, was, now)
        else:
            yield from self._check_place(value)

    def _follow_variables(self, variable: Form) -> Iterator[Misfit]:
        source = self._pair.source
        for name in variable.parts("name"):
            declared = declared_by(self._forms, name)
            scope = scope_of(self._forms, declared) if declared else None
            for node in source.occurrences_in(scope, text_of(name)) if scope else ():
                if source.local_bindings(node)[-1:] == [declared] and not source.reference(node).is_member:
                    yield from self._follow(node)
                    for value in self._values_given(Use(node, node)):
                        yield from self._check_place(value)

    def _check_member(self, access: Form, receiver: TypeName) -> Iterator[Misfit]:
        use = self._pair.source.reference(access.parts("name")[0])
        if receiver.definition is None:
            yield self._misfit(use.node, f"calls on a value that is now `{receiver}`", "warning")
        elif misfit := check_use(self._pair, use):
            yield self._misfit(
                use.node, f"uses `{use.name.decode()}` of a value that is now `{receiver}`", misfit.severity
            )
        else:
            yield from self.from_use(use)

    def _check_operation(self, operation: Form, value: Node, was: TypeName, now: TypeName) -> Iterator[Misfit]:
        for other in operation.parts("value"):
            other_was, other_now = self._types(other)
            if other != value and other_was == other_now == was and now.is_concrete and was.is_concrete:
                yield self._misfit(value, f"combines `{now}` with `{was}`", "veto")

    def _check_place(self, value: Node) -> Iterator[Misfit]:
        pair = self._pair
        own = pair.own_node(value)
        if own is None:
            return
        was_wanted = type_name(pair.before, pair.before.expected_type(pair.own, own))
        wanted = type_name(pair.after, pair.after.expected_type(pair.source, value))
        was, now = self._types(value)
        if was_wanted is None or wanted is None or (wanted == was_wanted and now == was):
            return
        if now is None and was_wanted.is_concrete and _is_external_call(pair.after, pair.source, value):
            # The side's code compiled, so this has the type that was asked of it then.
            now = was_wanted
        if now is None and _is_unfit_constant(text_of(value), wanted):
            yield self._misfit(value, f"gives {excerpt(text_of(value))} where `{wanted}` is needed", "veto")
        elif now is None:
            # Anything but a call or a variable may be a constant, which takes the type that is asked for.
            has_type = self._forms.of(value, "call") or pair.source.local_bindings(value)
            if was_wanted.is_concrete and wanted.is_concrete and has_type:
                yield self._misfit(value, f"may give `{was_wanted}` where `{wanted}` is now needed", "warning")
        elif severity := _mismatch(pair.after, now, wanted):
            yield self._misfit(value, f"gives `{now}` where `{wanted}` is needed", severity)

    def _types(self, value: Node) -> tuple[TypeName | None, TypeName | None]:
        """Before and after the merge."""
        pair = self._pair
        own = pair.own_node(value)
        was = type_name(pair.before, pair.before.type_of(pair.own, own)) if own else None
        return was, type_name(pair.after, pair.after.type_of(pair.source, value))

    def _misfit(self, place: Node, problem: str, severity: Severity) -> Misfit:
        line, path = place.start_point.row + 1, self._pair.source.path
        change = "" if self._old else f"{excerpt(self._name)} has another type"
        return Misfit(line, self._name, problem, self._old, self._new, severity, path, change)


def _mismatch(inference: Inference, given: TypeName, wanted: TypeName) -> Severity | None:
    if given == wanted:
        return None
    if wanted.is_concrete:
        # A named slice or function type takes the unnamed type that it stands for, and the reverse.
        return None if given.may_stand_for(wanted) or wanted.may_stand_for(given) else "veto"
    if wanted.definition is None:
        # It is from outside the repository, and may be an interface.
        return "warning"
    if given.definition and not given.is_collection and unmet(inference, given.definition, wanted.definition):
        return "veto"
    return None


def _is_external_call(inference: Inference, source: Source, value: Node) -> bool:
    """Whether it calls a function or a method from outside the repository, which neither side can have changed."""
    call = source.forms.of(value, "call")
    name = source.forms.last_name(call.part("callee")) if call else None
    receiver = source.reference(name).receiver if name else None
    if call is None or receiver is None or inference.callee(source, call):
        return False
    if stated := type_name(inference, inference.type_of(source, receiver)):
        return stated.definition is None
    is_package = any(item.local == text_of(receiver) for item in inference.index.imports(source))
    return is_package and not source.local_bindings(receiver)


def _is_unfit_constant(text: bytes, wanted: TypeName) -> bool:
    """A number or a string that is written out takes any type of its own sort."""
    is_number, is_string = text.isdigit(), bool(re.fullmatch(rb'"[^"]*"', text))
    if wanted.prefix:
        return is_number or is_string
    if not wanted.is_basic:
        return False
    return (is_number and wanted.name in ("string", "bool")) or (is_string and wanted.name != "string")
