"""A name that a file defines for others: at its top level, or in a class."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from tree_sitter import Node

from merge_system.analysis.symbols.captures import Form, text_of
from merge_system.analysis.symbols.declarations import Declared, declared_by, flags_of, names_declared
from merge_system.analysis.symbols.signatures import Parameter, read_parameters
from merge_system.syntax.symbol_rules import Declaration

if TYPE_CHECKING:
    from merge_system.analysis.symbols.source import Source


class Definition:
    """`owner` is the class of a member. A class without a name has an empty `name`."""

    def __init__(self, source: "Source", declared: Declared, name: bytes, owner: bytes | None) -> None:
        self.source, self.declared, self.name, self.owner = source, declared, name, owner
        self.form = declared.form
        self.node = declared.name if "listed" in self.form.flags else self.form.node
        self.is_class = self.form.kind == "class"

    @cached_property
    def flags(self) -> set[str]:
        return flags_of(self.source.forms, self.declared)

    @property
    def line(self) -> int:
        return self.declared.name.start_point.row + 1

    @property
    def header(self) -> bytes:
        """Its text without the body."""
        body = (self.function or self.form).part("body")
        end = body.start_byte if body else self.node.end_byte
        return self.source.content[self.node.start_byte : end].strip()

    @cached_property
    def function(self) -> Form | None:
        """The form that has its parameters: itself, a C declarator, or the function that is its value or its type."""
        if "accessor" in self.flags or self.declared.is_destructured:
            return None
        for form in self.declared.forms:
            if form.kind == "function" or form.part("parameters"):
                return form
        if self.is_class:
            return None
        forms = self.source.forms
        for node in filter(None, (self.declared.type, self.declared.part("value"))):
            function = forms.of(forms.unwrapped(node), "function")
            if function and (function.part("parameters") or function.part("parameter")):
                return function
        return None

    @cached_property
    def parameters(self) -> tuple[Parameter, ...] | None:
        """None for what cannot be called as it stands."""
        function, rules = self.function, self.source.calls
        if function is None:
            return self._record_parameters()
        listed = function.node if rules.inline_parameters else function.part("parameters")
        if listed is None:
            # `x => x` has one parameter and no list, and `FC<Props>` has only its type.
            only = function.part("parameter")
            return (Parameter(b"", True, "plain", text_of(only) if only.child_count else b""),) if only else ()
        parameters = read_parameters(listed, rules)
        if rules.optional_by_use:
            body = text_of(function.part("body"))
            parameters = tuple(_optional_if_tested(parameter, body) for parameter in parameters)
        takes_object = self.source.classes.explicit_self and self.owner and "static" not in self.flags
        if takes_object and parameters and parameters[0].kind == "plain":
            return parameters[1:]
        return parameters

    def _record_parameters(self) -> tuple[Parameter, ...] | None:
        """The constructor that a dataclass or a named tuple gets from its fields, where it inherits none."""
        if "record" not in self.flags or (self.bases and "record" not in self.form.flags):
            return None
        if any(member.name in self.source.classes.constructors for member in self.members):
            return None
        parameters = []
        for member in self.members:
            if member.form.kind == "variable" and member.declared.type and "static" not in member.flags:
                parameters.append(Parameter(member.name, not member.declared.part("value"), "plain", b""))
        return tuple(parameters)

    @property
    def result(self) -> Node | None:
        """The type that it states for what a call gives."""
        if self.function is None or self.is_class:
            return None
        # A C declarator has the parameters, and the declaration around it has the type.
        return self.declared.type if self.function in self.declared.forms else self.function.part("type")

    @property
    def returns(self) -> bytes:
        return _type_text(self.result)

    @property
    def stated_type(self) -> bytes:
        """That of a variable or a field."""
        return b"" if self.function or self.is_class else _type_text(self.declared.type)

    @property
    def is_async(self) -> bool:
        if self.parameters is None:
            return False
        return bool(re.match(rb"[^({]*\b(?:async|suspend)\b", self.header))

    @property
    def bases(self) -> list[Node]:
        return self.form.parts("base")

    @cached_property
    def members(self) -> list["Definition"]:
        """Those that stand in the body of this class."""
        forms = self.source.forms
        found = []
        for form in self._member_forms(self.form.part("body") or self.node, depth=3):
            for name in names_declared(forms, form):
                if declared := declared_by(forms, name):
                    found.append(Definition(self.source, declared, text_of(name), self.name))
        return found

    def _member_forms(self, holder: Node, depth: int) -> Iterator[Form]:
        """A member may stand in a node of no kind, as a decorated method does."""
        forms = self.source.forms
        if listed := forms.of(holder, "variable"):
            yield listed
            return
        for child in holder.named_children:
            if form := forms.of(child, "class", "function", "variable"):
                yield form
            elif depth > 1:
                yield from self._member_forms(child, depth - 1)

    @property
    def modifiers(self) -> set[bytes]:
        """The words before its name."""
        return set(self.source.content[self.node.start_byte : self.declared.name.start_byte].split())

    @property
    def is_default_export(self) -> bool:
        if not self.source.modules.explicit_exports:
            return False
        return self.source.content[max(0, self.node.start_byte - 20) : self.node.start_byte].endswith(
            b"export default "
        )

    @property
    def is_hidden(self) -> bool:
        """Whether only its own file, or in Rust its own module, may use it."""
        if self.source.modules.child_folder:
            return not any(word.startswith(b"pub") for word in self.modifiers)
        return b"private" in self.modifiers

    @property
    def is_public(self) -> bool:
        """By its own modifiers and its language's rule, whatever class it is in."""
        modifiers = self.modifiers
        around = self.source.class_around(self.node)
        in_interface = "enumerator" in self.flags or (around is not None and "interface" in around.flags)
        declaration = Declaration(
            name=self.name,
            owner=self.owner,
            modifiers=modifiers,
            is_exported=self.source.exports(self),
            in_class=around is not None,
            in_interface=in_interface and b"private" not in modifiers,
            node=self.node,
        )
        return self.source.symbols.is_public(declaration)

    def is_abstract_in(self, owner: "Definition") -> bool:
        """Whether a class that extends `owner` must supply this member of it."""
        if "optional" in self.flags or self.is_class:
            return False
        if "abstract" in self.flags:
            return True
        return "interface" in owner.flags and not (self.form.part("body") or self.declared.part("value"))

    def is_required_in(self, owner: "Definition") -> bool:
        """Whether a literal of `owner` must give this member of it."""
        return "required" in self.flags or ("complete" in owner.flags and "optional" not in self.flags)

    @cached_property
    def demands(self) -> frozenset[bytes]:
        """The members that a subclass, a literal or a match of this class must name."""
        if not self.is_class:
            return frozenset()
        found = set()
        for member in self.members:
            if member.is_abstract_in(self) or member.is_required_in(self) or "enumerator" in member.flags:
                found.add(member.name)
        for base in self.bases:
            # As in `type A = { b: C }`.
            if written_out := self.source.forms.of(self.source.forms.unwrapped(base), "class"):
                found |= self.source.class_from(written_out).demands
        return frozenset(found)

    @cached_property
    def interface(self) -> object:
        """Equal for two definitions that every use fits alike."""
        signature = self.parameters, self.returns, self.is_async
        access = self.source.exports(self), self.is_default_export, self.is_hidden
        return self.owner, self.is_class, signature, self.stated_type, self.demands, access


def _type_text(node: Node | None) -> bytes:
    return b" ".join(text_of(node).lstrip(b": ").split())


def _optional_if_tested(parameter: Parameter, body: bytes) -> Parameter:
    """As in `options?.a`, `options || {}` and `if (options)`."""
    name = re.escape(parameter.name)
    tested = rb"\b%b\s*(?:\?|\|\||&&|[=!]==?\s*(?:undefined|null))|(?:typeof |!|if \(|\.\.\.)%b\b(?!\.)" % (name, name)
    return parameter._replace(required=False) if parameter.name and re.search(tested, body) else parameter
