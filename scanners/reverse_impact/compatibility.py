"""Whether one use, import or implementation that fitted on its own side still fits in the result."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from merge_system.analysis.symbols.index import Index, callables
from merge_system.analysis.symbols.lookup import Absent, Found, Module, definitions_in
from merge_system.analysis.symbols.nodes import ancestors, class_around, class_name, is_class, is_function
from merge_system.analysis.symbols.signatures import Arguments, misfit, shifted, text_of
from merge_system.analysis.symbols.source import Definition, Source, Use
from merge_system.plugin import Severity
from merge_system.syntax.imports import ALL, Import
from merge_system.text.secrets import excerpt

from .misfit import Misfit
from .shapes import keeps_old_shape, result_types, shape, type_words

_TAKES_VALUE = re.compile(r"statement$|assignment|declarat|binary|condition|parenthesized")


class _Overridden(NamedTuple):
    """A method of a base or an interface, before and after the merge. `severity` is lower for a guess."""

    old: Definition
    new: Found
    severity: Severity


class CompatibilityCheck:
    """`before` is the tree of the side that wrote the lines, and `own` its version of the file.

    `after` is the result, and `source` its version. `reached` collects the definitions that the lines use, as pairs
    of a path and a name.
    """

    def __init__(self, before: Index, after: Index, own: Source, source: Source) -> None:
        self._before, self._own = before, own
        self._after, self._source = after, source
        self.reached: set[tuple[str, bytes]] = set()

    def of_import(self, item: Import) -> Misfit | None:
        old = self._before.imported(self._own, item)
        new = self._after.imported(self._source, item)
        if isinstance(old, Absent) or not isinstance(new, Absent) or item.optional:
            return None
        line = item.first_line
        module = self._before.module(self._own, item.module)
        if isinstance(module, Module) and isinstance(self._after.module(self._source, item.module), Absent):
            # If the file is still there, only an alias for it went, and a bundler may still know that.
            severity: Severity = "warning" if module.files[0] in self._after.tree else "veto"
            return Misfit(line, item.module, "imports a module that is gone", severity=severity, home=module.files[0])
        if new is not Absent.MISSING or item.name is None or item.name == ALL:
            return None
        problem = f"imports a name that {excerpt(item.module)} no longer has"
        if isinstance(old, Module):
            return Misfit(line, item.name, problem, home=old.files[0])
        return Misfit(line, item.name, problem, next(iter(old), None))

    def of_use(self, use: Use) -> Misfit | None:
        is_bare = use.qualifier == ()
        if is_bare and self._source.local_binding(use.node, use.name):
            return None
        own_use = self._in_own_version(use)
        if own_use is None:
            return None
        new = self._after.resolve(self._source, use, use.node)
        if is_bare and new is Absent.MISSING and self._was_bound_in_file(use.name, own_use):
            problem = "uses a name that this file no longer declares or imports"
            return Misfit(use.line, use.name, problem, home=self._source.path)
        old = definitions_in(self._before.resolve(self._own, use, own_use))
        if not old:
            return None
        self.reached.add((old[0].source.path, use.name))
        if new is Absent.MISSING:
            return Misfit(use.line, use.name, "uses a name that is gone from there", old[0])
        if use.arguments is None:
            return None
        return self._of_call(use, use.arguments, callables(old), callables(definitions_in(new)))

    def _in_own_version(self, use: Use) -> Node | None:
        """The same use in the side's own version of the file: on an equal line, if possible in the same function."""
        wanted = self._source.lines[use.line - 1].strip()
        lines = self._own.lines
        alike = [node for node in self._own.occurrences(use.name) if lines[node.start_point.row].strip() == wanted]
        scope = _scope_name(use.node)
        for node in alike:
            if _scope_name(node) == scope:
                return node
        return alike[0] if alike else None

    def _was_bound_in_file(self, name: bytes, own_use: Node) -> bool:
        """Whether the side had the name from a local variable, or from an import that the result lacks."""
        was_imported = any(item.local == name for item in self._before.imports(self._own))
        is_imported = any(item.local == name for item in self._after.imports(self._source))
        if was_imported and not is_imported:
            return True
        return self._own.local_binding(own_use, name) is not None

    def _of_call(
        self, use: Use, arguments: Arguments, old: Sequence[Definition], new: Sequence[Definition]
    ) -> Misfit | None:
        """`old` and `new` are the overloads before and after the merge."""
        fitted = _fitting(arguments, old)
        if not fitted or not new:
            return None
        fitting = _fitting(arguments, new)
        if any(before.interface == after.interface for before in fitted for after in fitting):
            return None
        was, now = fitted[0], (fitting or new)[0]
        old_parameters, new_parameters = was.parameters or (), now.parameters or ()
        problem = misfit(arguments, new_parameters, old_parameters)
        if not problem and len(fitted) == len(fitting) == 1:
            problem = shifted(arguments, old_parameters, new_parameters) or self._of_result(use, was, now)
        if problem:
            return Misfit(use.line, use.name, problem, was, now)
        if _uses_result(use) and _has_other_result_type(was, now):
            return Misfit(use.line, use.name, "uses a result whose type has changed", was, now, "warning")
        return None

    def _of_result(self, use: Use, was: Definition, now: Definition) -> str:
        """Why the code around the call cannot take its new result, or nothing."""
        outer = use.call.parent if use.call else None
        if outer is None:
            return ""
        if problem := self._of_awaiting(outer, was, now):
            return problem
        if not self._source.calls.multiple_results or outer.parent is None or outer.named_child_count != 1:
            return ""
        targets = outer.parent.child_by_field_name("left")
        had, has = len(result_types(was)), len(result_types(now))
        if targets and targets.named_child_count == had and has != had:
            return f"takes {had} of its results, and it has {has}"
        return ""

    def _of_awaiting(self, outer: Node, was: Definition, now: Definition) -> str:
        """`outer` is the node around the call."""
        awaiting = self._source.calls.awaiting
        if was.is_async == now.is_async or awaiting == "implicit":
            return ""
        is_awaited = "await" in outer.type or text_of(outer).startswith(b"await")
        if was.is_async:
            return "awaits it, and it is no longer async" if is_awaited and awaiting == "strict" else ""
        # Passing the result on, or chaining to it, may be meant for a promise.
        needs_value = _TAKES_VALUE.search(outer.type) and outer.type != "return_statement"
        return "does not await it, and it is now async" if needs_value and not is_awaited else ""

    def by_name_alone(self, use: Use, changed: Sequence[Definition]) -> Misfit | None:
        """For a call on a receiver of unknown type: a guess, and only for a name that few would share."""
        is_distinctive = len(use.name) >= 8 and re.search(rb"[a-z][A-Z]|\w_\w", use.name)
        if not is_distinctive or use.arguments is None or use.qualifier == ():
            return None
        fitted = _fitting(use.arguments, [old for old in changed if old.owner])
        if not fitted or self._after.resolve(self._source, use, use.node) is not Absent.UNKNOWN:
            return None
        remaining = self._after.everywhere(self._source, use.name)
        if _fitting(use.arguments, remaining) or any(definition.parameters is None for definition in remaining):
            return None
        now = remaining[0] if remaining else None
        problem = misfit(use.arguments, now.parameters or ()) if now else "uses a name that is gone"
        return Misfit(use.line, use.name, f"may mean it, and {problem}", fitted[0], now, "warning")

    def of_implementation(self, method: Definition, changed: Sequence[Definition]) -> Iterator[Misfit]:
        """`method` overrides or implements one of `changed`."""
        classes = method.source.classes
        if method.name.startswith(b"__") or method.name in (*classes.constructors, method.owner):
            return
        found = self._in_implicit_interfaces(method, changed) if classes.implicit_interfaces else self._in_bases(method)
        for old, new, severity in found:
            self.reached.add((old.source.path, method.name))
            overloads = definitions_in(new)
            if new is Absent.MISSING:
                yield Misfit(method.line, method.name, "overrides a method that is gone", old, None, severity)
            elif overloads and keeps_old_shape(method, old, overloads):
                yield Misfit(method.line, method.name, "keeps the old shape", old, overloads[0], severity)

    def _owners(self, method: Definition) -> Sequence[Definition]:
        return definitions_in(self._after.unqualified(self._source, None, method.owner or b""))

    def _bases(self, method: Definition) -> list[list[bytes]]:
        """The bases of its class. In C++, a method may be defined outside that class."""
        if outer := class_around(method.node):
            return method._replace(node=outer).bases
        owners = self._owners(method)
        return owners[0].bases if owners else []

    def _in_bases(self, method: Definition) -> Iterator[_Overridden]:
        """What it overrode in the first base that had the name."""
        bases = self._bases(method)
        for base in bases:
            overloads = definitions_in(self._before.member(self._before.path(self._own, None, base), method.name))
            if not overloads:
                continue
            old = next((overload for overload in overloads if shape(overload) == shape(method)), overloads[0])
            in_result = [self._after.member(self._after.path(self._source, None, name), method.name) for name in bases]
            new = next((found for found in in_result if found is not Absent.MISSING), Absent.MISSING)
            yield _Overridden(old, new, "veto")
            return

    def _in_implicit_interfaces(self, method: Definition, changed: Sequence[Definition]) -> Iterator[_Overridden]:
        """A Go type names no interface, so the evidence is that it has all of an interface's methods."""
        owners = self._owners(method)
        if not owners:
            return
        for old in changed:
            interface = old.node.parent
            if old.node.type != "method_elem" or interface is None or shape(old) != shape(method):
                continue
            methods = [node for node in interface.named_children if node.type == "method_elem"]
            names = [text_of(node.child_by_field_name("name")) for node in methods]
            if any(self._after.member(owners, name) is Absent.MISSING for name in names):
                continue
            new = self._in_result(old)
            # A method that no interface needs any more does no harm.
            if new is Absent.MISSING:
                continue
            is_named = re.search(rb"\b%b\b" % re.escape(old.owner or b""), self._source.content)
            yield _Overridden(old, new, "veto" if len(names) > 2 or is_named else "warning")

    def _in_result(self, member: Definition) -> Found:
        """What the result has in the place of a member of a class."""
        home = self._after.source(member.source.path)
        if home is None:
            return Absent.UNKNOWN
        return self._after.member(self._after.unqualified(home, None, member.owner or b""), member.name)


def _scope_name(node: Node) -> bytes:
    """The name of the innermost function or class around it."""
    for outer in ancestors(node):
        if is_function(outer) or is_class(outer):
            return class_name(outer)
    return b""


def _fitting(arguments: Arguments, definitions: Sequence[Definition]) -> list[Definition]:
    return [found for found in definitions if found.parameters is not None and not misfit(arguments, found.parameters)]


def _uses_result(use: Use) -> bool:
    outer = use.call.parent if use.call else None
    return outer is not None and "statement" not in outer.type


def _has_other_result_type(was: Definition, now: Definition) -> bool:
    """False where either states none."""
    return bool(was.returns and now.returns) and type_words(was.returns) != type_words(now.returns)
