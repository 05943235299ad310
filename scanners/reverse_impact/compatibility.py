"""Whether one use, import or implementation that fitted on its own side still fits in the result."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from merge_system.analysis.symbols.imports import ALL, Import
from merge_system.analysis.symbols.nodes import ancestors, class_name, is_class, is_function
from merge_system.analysis.symbols.signatures import Arguments, misfit, shifted, text_of
from merge_system.analysis.symbols.source import Definition, Source, Use
from merge_system.plugin import Severity
from merge_system.scan.changed_names import CONSTRUCTORS
from merge_system.text.secrets import excerpt

from .index import Absent, Found, Index, Module, definitions_in

_TYPED = ("go", "rust", "java", "kotlin", "c_sharp", "cpp", "swift")
_SPELLINGS = {b"optional", b"union", b"none", b"typing", b"t"}


class Misfit(NamedTuple):
    """`old` is what the line was written against, and `new` what stands in its place."""

    line: int
    name: bytes
    problem: str
    old: Definition | None = None
    new: Definition | None = None
    severity: Severity = "veto"
    home: str = ""


class CompatibilityCheck:
    """`before` is the tree of the side that wrote the lines, and `own` its version of the file."""

    def __init__(self, before: Index, after: Index, own: Source, source: Source) -> None:
        self._before, self._after, self._own, self._source = before, after, own, source
        self.reached: set[tuple[str, bytes]] = set()

    def of_import(self, item: Import) -> Misfit | None:
        old, new = (
            index.imported(source, item) for index, source in ((self._before, self._own), (self._after, self._source))
        )
        line = self._source.live.count(b"\n", 0, item.start) + 1
        has_fallback = self._source.live[: item.start].rstrip().endswith(b"try:")
        if isinstance(old, Absent) or not isinstance(new, Absent) or has_fallback:
            return None
        known = next(iter(definitions_in(old)), None)
        module = self._before.module(self._own, item.module)
        if isinstance(module, Module) and isinstance(self._after.module(self._source, item.module), Absent):
            # If the file is still there, only an alias for it went, and a bundler may still know that.
            severity: Severity = "warning" if module.files[0] in self._after.tree else "veto"
            return Misfit(line, item.module, "imports a module that is gone", severity=severity, home=module.files[0])
        if new is Absent.MISSING and item.name not in (None, ALL):
            home = old.files[0] if isinstance(old, Module) else ""
            return Misfit(
                line, item.name or b"", f"imports a name that {excerpt(item.module)} no longer has", known, home=home
            )
        return None

    def _twin(self, use: Use) -> Node | None:
        """The same use in the side's own version of the file."""
        wanted = self._source.lines[use.line - 1].strip()
        lines = self._own.lines
        twins = [node for node in self._own.occurrences(use.name) if lines[node.start_point.row].strip() == wanted]
        scope = _scope_name(use.node)
        return next((node for node in twins if _scope_name(node) == scope), twins[0] if twins else None)

    def of_use(self, use: Use) -> Misfit | None:
        is_local = use.qualifier == () and self._source.local_binding(use.node, use.name)
        if is_local or (twin := self._twin(use)) is None:
            return None
        new = self._after.resolve(self._source, use, use.node)
        imported = [
            any(item.local == use.name for item in self._after.imports(file)) for file in (self._own, self._source)
        ]
        unbound = imported == [True, False] or self._own.local_binding(twin, use.name)
        if use.qualifier == () and new is Absent.MISSING and unbound:
            return Misfit(
                use.line, use.name, "uses a name that this file no longer declares or imports", home=self._source.path
            )
        old = definitions_in(self._before.resolve(self._own, use, twin))
        if not old:
            return None
        self.reached.add((old[0].source.path, use.name))
        if new is Absent.MISSING:
            return Misfit(use.line, use.name, "uses a name that is gone from there", old[0])
        return self._of_call(use, old, definitions_in(new)) if use.arguments else None

    def _of_call(self, use: Use, old: Sequence[Definition], new: Sequence[Definition]) -> Misfit | None:
        assert use.arguments is not None
        fitted = _fitting(use.arguments, self._before.callable(old))
        offered = self._after.callable(new)
        if not fitted or not offered:
            return None
        fitting = _fitting(use.arguments, offered)
        was, now = fitted[0], (fitting or offered)[0]
        if any(before.interface == after.interface for before in fitted for after in fitting):
            return None
        problem = misfit(use.arguments, now.parameters or (), was.parameters or ())
        if not problem and len(fitted) == len(fitting) == 1:
            problem = shifted(use.arguments, was.parameters or (), now.parameters or ()) or self._of_result(
                use, was, now
            )
        if problem:
            return Misfit(use.line, use.name, problem, was, now)
        used = use.call is not None and use.call.parent is not None and "statement" not in use.call.parent.type
        if used and was.returns and now.returns and _type_words(was.returns) != _type_words(now.returns):
            return Misfit(use.line, use.name, "uses a result whose type has changed", was, now, "warning")
        return None

    def _of_result(self, use: Use, was: Definition, now: Definition) -> str:
        call, language = use.call, self._source.language
        outer = call.parent if call else None
        if outer is None:
            return ""
        awaited = "await" in outer.type or text_of(outer).startswith(b"await")
        # Passing the result on, or chaining to it, may be meant for a promise.
        consumed = (
            re.search(r"statement$|assignment|declarat|binary|condition|parenthesized", outer.type)
            and outer.type != "return_statement"
        )
        if now.is_async and not was.is_async and not awaited and consumed and language != "kotlin":
            return "does not await it, and it is now async"
        if was.is_async and not now.is_async and awaited and language in ("python", "rust"):
            return "awaits it, and it is no longer async"
        targets = outer.parent.child_by_field_name("left") if language == "go" and outer.parent else None
        if targets and outer.named_child_count == 1 and _results(was) == targets.named_child_count != _results(now):
            return f"takes {_results(was)} of its results, and it has {_results(now)}"
        return ""

    def by_name_alone(self, use: Use, changed: Sequence[Definition]) -> Misfit | None:
        """For a call on a receiver of unknown type: a guess, and only for a name that is hardly shared."""
        distinctive = len(use.name) >= 8 and re.search(rb"[a-z][A-Z]|\w_\w", use.name)
        fitted = _fitting(use.arguments, [old for old in changed if old.owner]) if use.arguments and distinctive else []
        if (
            not fitted
            or use.qualifier == ()
            or not use.arguments
            or self._after.resolve(self._source, use, use.node) is not Absent.UNKNOWN
        ):
            return None
        remaining = self._after.everywhere(self._source, use.name)
        if _fitting(use.arguments, remaining) or any(definition.parameters is None for definition in remaining):
            return None
        problem = misfit(use.arguments, remaining[0].parameters or ()) if remaining else "uses a name that is gone"
        return Misfit(
            use.line, use.name, f"may mean it, and {problem}", fitted[0], next(iter(remaining), None), "warning"
        )

    def of_implementation(self, method: Definition, changed: Sequence[Definition]) -> Iterator[Misfit]:
        """`method` overrides or implements one of `changed`."""
        if method.name.startswith(b"__") or method.name in (*CONSTRUCTORS, method.owner):
            return
        for old, new, severity in self._overridden(method, changed):
            self.reached.add((old.source.path, method.name))
            if _shape(method) != _shape(old) and method.source.language in _TYPED and severity == "warning":
                continue
            if new is Absent.MISSING:
                yield Misfit(method.line, method.name, "overrides a method that is gone", old, None, severity)
            elif (now := definitions_in(new)) and (verdict := _stale_shape(method, old, now)):
                yield Misfit(method.line, method.name, "keeps the old shape", old, now[0], max(verdict, severity))

    def _overridden(
        self, method: Definition, changed: Sequence[Definition]
    ) -> Iterator[tuple[Definition, Found, Severity]]:
        if method.source.language == "go":
            yield from self._implemented_in_go(method, changed)
            return
        outer = next(filter(is_class, ancestors(method.node)), None)
        holder = (
            method._replace(node=outer)
            if outer
            else next(iter(definitions_in(self._after.unqualified(self._source, None, method.owner or b""))), None)
        )
        bases = holder.bases if holder else []
        for base in bases:
            if old := definitions_in(self._before.member(self._before.path(self._own, None, base), method.name)):
                found = [self._after.member(self._after.path(self._source, None, name), method.name) for name in bases]
                new = next((item for item in found if item is not Absent.MISSING), Absent.MISSING)
                yield next((d for d in old if _shape(d) == _shape(method)), old[0]), new, "veto"
                return

    def _implemented_in_go(
        self, method: Definition, changed: Sequence[Definition]
    ) -> Iterator[tuple[Definition, Found, Severity]]:
        """Go names no interface, so the evidence is a type that has all of its methods."""
        owners = definitions_in(self._after.unqualified(self._source, None, method.owner or b""))
        for old in changed:
            if old.node.type != "method_elem" or _shape(old) != _shape(method) or not owners or not old.node.parent:
                continue
            names = [
                text_of(node.child_by_field_name("name"))
                for node in old.node.parent.named_children
                if node.type == "method_elem"
            ]
            if any(self._after.member(owners, name) is Absent.MISSING for name in names):
                continue
            declaring = self._after.source(old.source.path)
            new = (
                self._after.member(self._after.unqualified(declaring, None, old.owner or b""), method.name)
                if declaring
                else Absent.UNKNOWN
            )
            named = re.search(rb"\b%b\b" % re.escape(old.owner or b""), self._source.content)
            # A method that no interface needs any more does no harm.
            if new is not Absent.MISSING:
                yield old, new, "veto" if len(names) > 2 or named else "warning"


def _scope_name(node: Node) -> bytes:
    return next((class_name(outer) for outer in ancestors(node) if is_function(outer) or is_class(outer)), b"")


def _fitting(arguments: Arguments, definitions: Sequence[Definition]) -> list[Definition]:
    return [d for d in definitions if d.parameters is not None and not misfit(arguments, d.parameters)]


def _type_words(text: bytes) -> list[bytes]:
    """Without package names and the ways of spelling one type."""
    return [word for word in re.findall(rb"(\w+)(?![\w.]|::)|(?<=\[)\]", text.lower()) if word not in _SPELLINGS]


def _result_types(definition: Definition) -> list[bytes]:
    result = definition.node.child_by_field_name("result")
    if result is None or result.type != "parameter_list":
        return [definition.returns] * bool(definition.returns)
    return [
        text_of(item.child_by_field_name("type"))
        for item in result.named_children
        for _ in item.children_by_field_name("name") or [item]
    ]


def _results(definition: Definition) -> int:
    return len(_result_types(definition))


def _shape(definition: Definition) -> object:
    parameters = definition.parameters or ()
    if definition.source.language not in _TYPED:
        return len(parameters), definition.is_async
    types = [parameter.type.split()[-1:] for parameter in parameters]
    results = _result_types(definition) if definition.source.language == "go" else []
    return types, [_type_words(result) for result in results]


def _stale_shape(method: Definition, old: Definition, new: Sequence[Definition]) -> Severity | None:
    if (
        any(_shape(now) in (_shape(old), _shape(method)) for now in new)
        or method.parameters is None
        or new[0].parameters is None
    ):
        return None
    if method.source.language in _TYPED:
        has_old_count = len(method.parameters) == len(old.parameters or ()) != len(new[0].parameters)
        return "veto" if has_old_count or _shape(method) == _shape(old) else None
    if new[0].is_async != old.is_async == method.is_async:
        return "veto"
    plain = [parameter for parameter in new[0].parameters if parameter.kind == "plain"]
    least = Arguments(
        sum(parameter.required for parameter in plain),
        frozenset(p.name for p in new[0].parameters if p.kind == "keyword" and p.required),
    )
    was_least = Arguments(sum(p.required and p.kind == "plain" for p in old.parameters or ()), frozenset())
    if misfit(least, method.parameters) and not misfit(was_least, method.parameters):
        return "veto"
    return None


def describe(found: Misfit) -> str:
    old, new = (
        excerpt(*d.header.split(b"\n"), width=160).replace(" ⏎ ", " ") if d else "" for d in (found.old, found.new)
    )
    return f"{old} became {new}" if new else f"{old or excerpt(found.name)} is gone"
