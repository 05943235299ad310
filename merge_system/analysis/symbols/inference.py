"""What a use refers to, and the types of expressions, as far as declarations state them.

Every answer may be unknown. Type arguments, overloads with different results and anything from outside the
repository are not followed.
"""

from collections.abc import Sequence
from typing import NamedTuple

from tree_sitter import Node

from merge_system.analysis.symbols.captures import Form, text_of
from merge_system.analysis.symbols.declarations import Declared, declared_by
from merge_system.analysis.symbols.definitions import Definition
from merge_system.analysis.symbols.index import Index, callables
from merge_system.analysis.symbols.lookup import Absent, Found, definitions_in, first_found
from merge_system.analysis.symbols.source import Source
from merge_system.analysis.symbols.uses import Use, key_use, literal_around, qualifier

_OWN_CLASS = (b"self", b"this", b"$this", b"cls", b"Self", b"static")
_BASE_CLASS = (b"super", b"super()", b"parent", b"base")
_MAX_DEPTH = 24


class Type(NamedTuple):
    """A type as `source` writes it. `pointers` counts what `&` and `*` have since added and taken off."""

    source: Source
    node: Node
    pointers: int = 0


class Inference:
    """Answers for one tree."""

    def __init__(self, index: Index) -> None:
        self.index = index
        self._types: dict[tuple[Source, Node], Type | None] = {}
        self._depth = 0

    def resolve(self, source: Source, use: Use) -> Found:
        """Unknown for a local variable."""
        if use.literal:
            return self.index.member(self.class_of(self.literal_type(source, use.literal)), use.name)
        if not use.is_member:
            if source.local_bindings(use.node):
                return Absent.UNKNOWN
            return self.index.unqualified(source, use.node, use.name)
        if use.receiver is None:
            return Absent.UNKNOWN
        receiver = text_of(use.receiver)
        if receiver in _OWN_CLASS and not source.classes.receivers:
            return self.index.member(self.index.enclosing_class(source, use.node), use.name)
        if receiver in _BASE_CLASS and not source.local_bindings(use.receiver):
            return self._in_bases(source, use)
        by_path = self._by_path(source, use)
        if by_path is not Absent.UNKNOWN:
            return by_path
        return self.index.member(self.class_of(self.type_of(source, use.receiver)), use.name)

    def _in_bases(self, source: Source, use: Use) -> Found:
        owners = definitions_in(self.index.enclosing_class(source, use.node))
        inherited = [self.index.member(base, use.name) for owner in owners for base in self.index.bases(owner)]
        return first_found(inherited) if inherited else Absent.UNKNOWN

    def _by_path(self, source: Source, use: Use) -> Found:
        """Where the names before it are those of a module, a class or a namespace."""
        names = qualifier(source.forms, use)
        if not names or names[0] in _OWN_CLASS or _starts_with_variable(source, use):
            return Absent.UNKNOWN
        found = self.index.path(source, use.node, [*names, use.name])
        if found is Absent.MISSING and isinstance(self.index.path(source, use.node, names), Absent):
            # A namespace has no definition of its own.
            return found if source.modules.scope == "global" else Absent.UNKNOWN
        return found

    def class_of(self, stated: Type | None) -> Found:
        if stated is None or stated.source.forms.of(
            stated.source.forms.unwrapped(stated.node), "collection", "builtin"
        ):
            return Absent.UNKNOWN
        name = stated.source.forms.last_name(stated.node)
        # A type parameter may have the name of a class.
        if name and stated.source.local_bindings(name):
            return Absent.UNKNOWN
        classes = [
            found for found in definitions_in(self.index.named_type(stated.source, stated.node)) if found.is_class
        ]
        return classes or Absent.UNKNOWN

    def type_of(self, source: Source, expression: Node) -> Type | None:
        key = (source, expression)
        if key not in self._types and self._depth < _MAX_DEPTH:
            # A value may depend on itself, as in `a = a.next`. Such a search finds this, and stops.
            self._types[key] = None
            self._depth += 1
            try:
                self._types[key] = self._infer(source, expression)
            finally:
                self._depth -= 1
        return self._types.get(key)

    def _infer(self, source: Source, expression: Node) -> Type | None:
        form = source.forms.of(expression, "cast", "wrapper", "index", "literal", "call")
        if form is None:
            return self._type_of_name(source, expression)
        if form.kind == "call":
            return self.result_of(source, form, 0)
        if form.kind == "literal":
            return self.literal_type(source, form)
        if form.kind == "index":
            return self._element_of(self._type_of_part(source, form, "object"))
        if form.kind == "cast":
            return _with_pointers(Type(source, form.parts("type")[0]), form)
        return _with_pointers(self._type_of_part(source, form, "inner"), form)

    def _type_of_part(self, source: Source, form: Form, part: str) -> Type | None:
        node = form.part(part)
        return self.type_of(source, node) if node else None

    def _type_of_name(self, source: Source, expression: Node) -> Type | None:
        name = source.forms.last_name(expression)
        if name is None:
            return None
        use = source.reference(name)
        if not use.is_member and (bindings := source.local_bindings(name)):
            return self._type_of_local(source, name, bindings)
        if not use.is_member and use.name in _OWN_CLASS:
            return Type(source, name)
        variables = [found for found in definitions_in(self.resolve(source, use)) if not found.is_class]
        return self._type_of_definitions(variables)

    def _type_of_definitions(self, variables: Sequence[Definition]) -> Type | None:
        """A field may be assigned in several places, and a stated type counts before any value."""
        for variable in variables:
            if variable.declared.type and not variable.function:
                return Type(variable.source, variable.declared.type)
        if len(variables) != 1 or variables[0].function:
            return None
        return self.declared_type(variables[0].source, variables[0].declared)

    def _type_of_local(self, source: Source, name: Node, bindings: Sequence[Declared]) -> Type | None:
        """In a block, the last declaration hides the others. Elsewhere, each may have set the variable."""
        if "narrowed" in bindings[-1].form.flags:
            return _type_of_case(source, name, bindings[-1].form.node)
        if len(bindings) == 1 or "block" in bindings[-1].form.flags:
            return self.declared_type(source, bindings[-1])
        return None

    def declared_type(self, source: Source, declared: Declared) -> Type | None:
        if declared.type and text_of(declared.type) != b"auto":
            return Type(source, declared.type)
        if declared.is_destructured or declared.form.kind not in ("variable", "field"):
            return None
        names = declared.form.parts("name")
        values = declared.form.parts("value")
        if "each" in declared.form.flags and values:
            # In Go the element comes second, after its index.
            is_element = declared.position == 1 if source.calls.multiple_results else len(names) == 1
            return self._element_of(self.type_of(source, values[0])) if is_element else None
        if not values:
            value = declared.part("value")
            return self.type_of(source, value) if value else None
        return self.value_type(source, values, declared.position, len(names))

    def value_type(self, source: Source, values: Sequence[Node], position: int, targets: int) -> Type | None:
        """What the target at `position` gets from `values`, of which a single one may be a call with many results."""
        if len(values) == targets:
            return self.type_of(source, values[position])
        if call := source.forms.of(values[0], "call"):
            return self.result_of(source, call, position)
        return self.type_of(source, values[0]) if position == 0 else None

    def callee(self, source: Source, call: Form) -> Sequence[Definition]:
        if source.forms.of(call.part("callee"), "builtin"):
            return ()
        name = source.forms.last_name(call.part("callee"))
        return definitions_in(self.resolve(source, source.reference(name))) if name else ()

    def result_of(self, source: Source, call: Form, position: int) -> Type | None:
        found = self.callee(source, call)
        if any(definition.is_class for definition in found) or source.forms.of(call.part("callee"), "builtin"):
            return Type(source, call.parts("callee")[0])
        if len({definition.returns for definition in found}) != 1:
            return None
        results = listed_types(found[0].source, found[0].result)
        return results[position] if position < len(results) else None

    def _element_of(self, whole: Type | None) -> Type | None:
        if whole is None:
            return None
        forms = whole.source.forms
        node: Node | None = whole.node
        while node and not forms.of(node, "collection"):
            wrapper = forms.of(node, "wrapper")
            node = wrapper.part("inner") if wrapper else None
        if collection := forms.of(node, "collection"):
            return Type(whole.source, collection.parts("element")[0])
        # A named type such as `type Blocks []*Block`.
        for named in definitions_in(self.class_of(whole)):
            if underlying := named.source.forms.of(named.form.part("type"), "collection"):
                return Type(named.source, underlying.parts("element")[0])
        return None

    def literal_type(self, source: Source, literal: Form) -> Type | None:
        if stated := literal.part("type"):
            return Type(source, stated)
        if "pattern" in literal.flags:
            variable = source.forms.holder(literal.node, "name", "variable")
            return self.declared_type(source, Declared(literal.node, (variable,))) if variable else None
        if literal.part("callee"):
            return self._parameter_type(self.callee(source, literal), 0)
        return self.expected_type(source, literal.node)

    def expected_type(self, source: Source, expression: Node) -> Type | None:
        """The type that its place asks of it: as an argument, a value or a result."""
        forms = source.forms
        listed = next(forms.ancestors(expression), None)
        if listed and (call := forms.holder(listed, "arguments", "call")):
            before = [node for node in listed.named_children if node.end_byte <= expression.start_byte]
            position = len([node for node in before if not node.is_extra])
            return self._parameter_type(self.callee(source, call), position)
        if holder := forms.holder(expression, "value", "key", "assignment", "return", "variable", "pattern"):
            return self._target_type(source, holder, holder.parts("value").index(expression))
        if literal := literal_around(forms, expression):
            return self._element_of(self.literal_type(source, literal))
        return None

    def _target_type(self, source: Source, holder: Form, position: int) -> Type | None:
        if holder.kind == "return":
            function = source.function_around(holder.node)
            results = listed_types(source, function.part("type") if function else None)
            return results[position] if len(results) == len(holder.parts("value")) else None
        if holder.kind == "key":
            return self._key_type(source, holder)
        names = holder.parts("name")
        if len(names) != len(holder.parts("value")):
            return None
        if holder.kind == "assignment":
            return self.type_of(source, names[position])
        declared = declared_by(source.forms, names[position])
        return Type(source, declared.type) if declared and declared.type else None

    def _key_type(self, source: Source, key: Form) -> Type | None:
        use = key_use(source.forms, key)
        if use is None or use.literal is None:
            return None
        element = self._element_of(self.literal_type(source, use.literal))
        return element or self._type_of_definitions(definitions_in(self.resolve(source, use)))

    def _parameter_type(self, callees: Sequence[Definition], position: int) -> Type | None:
        functions = callables(callees)
        if len(functions) != 1 or functions[0].function is None:
            return None
        source, function = functions[0].source, functions[0].function
        types = listed_types(source, function.part("parameters") or function.part("parameter"))
        return types[position] if position < len(types) else None


def _type_of_case(source: Source, name: Node, switch: Node) -> Type | None:
    """In a switch on types, the variable has that of the case around it, if the case names only one."""
    for case in source.forms.around(name, "scope"):
        if case.node.parent == switch and len(case.parts("type")) == 1:
            return Type(source, case.parts("type")[0])
    return None


def _starts_with_variable(source: Source, use: Use) -> bool:
    first = use.node
    while use.receiver and (name := source.forms.last_name(use.receiver)):
        first, use = name, source.reference(name)
    return bool(source.local_bindings(first))


def _with_pointers(inner: Type | None, form: Form) -> Type | None:
    if inner and "pointer" in form.flags:
        return inner._replace(pointers=inner.pointers + 1)
    if inner and "dereference" in form.flags:
        return inner._replace(pointers=inner.pointers - 1)
    return inner


def listed_types(source: Source, node: Node | None) -> list[Type | None]:
    """A type for each parameter or result of a list. Anything else is one type."""
    if node is None:
        return []
    if source.forms.of(node, "class", "wrapper", "function"):
        return [Type(source, node)]
    items = [source.forms.of(child, "variable") for child in node.named_children if not child.is_extra]
    if not any(items):
        return [Type(source, node)] if node.named_child_count or node.child_count == 0 else []
    types: list[Type | None] = []
    for item in items:
        stated = item.part("type") if item else None
        # `a, b int` is two of them.
        count = len(item.parts("name")) if item else 1
        types += [Type(source, stated) if stated else None] * max(1, count)
    return types
