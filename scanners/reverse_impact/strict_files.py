"""What a strict language refuses within one merged file: an unused name, a short `return`, a stale row of a table."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from tree_sitter import Node

from merge_system.analysis.symbols.captures import Form, text_of
from merge_system.analysis.symbols.declarations import declared_by, scope_of
from merge_system.analysis.symbols.index import Index
from merge_system.analysis.symbols.inference import Inference, listed_types
from merge_system.analysis.symbols.lookup import definitions_in
from merge_system.analysis.symbols.source import Source
from merge_system.analysis.symbols.uses import given_keys
from merge_system.plan.sides import SIDES
from merge_system.plugin import BeyondLimits, FileChange, Finding, Unchecked
from merge_system.syntax.imports import Import
from merge_system.syntax.languages import symbols_of
from merge_system.text.diff import word_set
from merge_system.text.display import count
from merge_system.text.secrets import excerpt

from .trees import Trees
from .unused_imports import remove_import

_TABLE = re.compile(rb"\]struct \{[^}]*")
_ROW = re.compile(rb"\s*(\{|\w+:(?!=))")
_DECLARING = re.compile(rb"(?m)^([^\n:]*):=|^\t+var (.*)")
_BEFORE_SHORT_DECLARATION = re.compile(rb"[\w\x80-\xff,\s]*+:=")
# A line's start may be within `var (`.
_AFTER_VAR = re.compile(rb"(?:^\s*|\bvar[\s(]+)(?:[\w\x80-\xff]+,\s*)*$")


class _Faults(NamedTuple):
    unused_imports: list[Import]
    others: list[Finding | Unchecked]


def check_strict_files(trees: Trees) -> Iterator[Finding | Unchecked]:
    context = trees.context
    changes = {path: context.changes[path] for path in trees.changed_by_both}
    changes |= {file.path: file.change for file in context.reworked}
    keys = {}
    for path, change in changes.items():
        symbols = symbols_of(path)
        if symbols is None or not symbols.modules.refuses_unused or path in context.undecided:
            continue
        if context.result.get(path) not in (None, change.fork, change.upstream):
            keys[path] = ("strict", path, change.fork_path, change.upstream_path)
    checked = trees.outcomes.of_each(keys, lambda path: _check_file(trees, path, changes[path]), trees.prefetch)
    for path, faults in checked.items():
        for item in faults.unused_imports:
            message = f"{excerpt(item.module)} is imported and no longer used, which does not compile"
            key = f"unused {item.module.decode(errors='replace')}"
            fix = partial(remove_import, trees.result, path, item)
            yield Finding(path, message, line=item.first_line, key=key, fix=fix)
        yield from faults.others


def _check_file(trees: Trees, path: str, change: FileChange) -> _Faults:
    faults = _Faults([], [])
    index = trees.result.afresh()
    source = index.source(path)
    if source is None:
        return faults
    parents = list(filter(None, (trees.of_side(side).source(change.name(side) or path) for side in SIDES)))
    gone = word_set(b"\n".join(line for parent in parents for line in parent.lines_not_in(source)))
    try:
        faults.unused_imports.extend(_unused_imports(index, source, parents, gone))
        faults.others.extend(_check_variables(source, parents, gone))
        faults.others.extend(_check_returns(source, parents))
        faults.others.extend(_check_rows(Inference(index), source, parents))
    except BeyondLimits as reason:
        faults.others.append(Unchecked(path, str(reason)))
    return faults


def _unused_imports(index: Index, source: Source, parents: list[Source], gone: set[bytes]) -> Iterator[Import]:
    """`gone` has the words of the parents' lines that the result lacks."""
    for item in index.imports(source) if gone else ():
        # A parent's use shows that the package does go by this name, which its path only suggests.
        if item.local in gone and not _is_used(source, item.local) and _had_use(index, parents, item.local):
            yield item


def _check_variables(source: Source, parents: list[Source], gone: set[bytes]) -> Iterator[Finding]:
    declared = word_set(b" ".join(map(b"".join, _DECLARING.findall(source.content))))
    for name in sorted(declared & gone):
        unused = _unused_variables(source, name)
        if unused and all(len(_unused_variables(parent, name)) < len(unused) for parent in parents):
            message = f"{excerpt(name)} is declared and no longer used, which does not compile"
            yield Finding(source.path, message, line=unused[0].start_point.row + 1, key=f"unused {name.decode()}")


def _is_used(source: Source, package: bytes) -> bool:
    # The search spares most files a parse.
    if re.search(rb"(?m)^[^\"`\n]*(?<![\w.])%b\.[A-Z]" % re.escape(package), source.live):
        return True
    return any(source.forms.holder(node, "object", "access") for node in source.occurrences(package))


def _had_use(index: Index, parents: list[Source], package: bytes) -> bool:
    importers = (parent for parent in parents if any(item.local == package for item in index.imports(parent)))
    return any(_is_used(parent, package) for parent in importers)


def _unused_variables(source: Source, name: bytes) -> list[Node]:
    """Those that nothing else in their scope mentions."""
    unused = []
    for node in source.occurrences(name) if name != b"_" else ():
        declared = declared_by(source.forms, node) if _may_be_declared(source, node) else None
        if declared is None or "must_use" not in declared.form.flags:
            continue
        scope = scope_of(source.forms, declared)
        # `a, b := f()` only assigns to a parameter or a result that is called `a`.
        if scope and len(source.occurrences_in(scope, name)) == 1 and not source.local_bindings(node):
            unused.append(node)
    return unused


def _may_be_declared(source: Source, name: Node) -> bool:
    """A quick test, since most occurrences are uses."""
    if _BEFORE_SHORT_DECLARATION.match(source.content, name.end_byte):
        return True
    row, column = name.start_point
    return bool(_AFTER_VAR.search(source.lines[row], 0, column)) and not source.content.startswith(b".", name.end_byte)


def _check_returns(source: Source, parents: list[Source]) -> Iterator[Finding]:
    """One side gave a function another number of results, and the other added a `return` to it."""
    headers = [{line for line in version.lines if line.startswith((b"func ", b") "))} for version in (source, *parents)]
    if not source.calls.multiple_results or all(headers[0] == others for others in headers[1:]):
        return
    misfits = _misfit_returns(source)
    if not misfits or any(map(_misfit_returns, parents)):
        return
    for node, given, wanted in misfits:
        message = f"{excerpt(text_of(node))} gives {count(given, 'result')}, and its function now has {wanted}"
        yield Finding(source.path, message, line=node.start_point.row + 1)


def _misfit_returns(source: Source) -> list[tuple[Node, int, int]]:
    """Each with the number of its values, and that of the function's results."""
    found = []
    for keyword in source.tokens(b"return"):
        statement = source.forms.of(keyword.parent, "return")
        function = source.function_around(keyword) if statement else None
        if statement is None or function is None:
            continue
        values = statement.parts("value")
        wanted = len(listed_types(source, function.part("type")))
        # A single call may give any number.
        if len(values) != wanted and not (len(values) == 1 and source.forms.of(values[0], "call")):
            found.append((statement.node, len(values), wanted))
    return found


def _check_rows(inference: Inference, source: Source, parents: list[Source]) -> Iterator[Finding]:
    """One side changed the columns of a table, such as a test's, and the other added a row to it."""
    # Most merges change no table's columns, and need no parse.
    if all(_TABLE.findall(parent.content) == _TABLE.findall(source.content) for parent in parents):
        return
    new = {line for line in source.lines if not all(parent.has_line(line) for parent in parents)}
    misfits = list(_misfit_rows(inference, source, new))
    if misfits and not any(any(_misfit_rows(inference, parent, new)) for parent in parents):
        for line, problem in misfits:
            yield Finding(source.path, f"this row {problem}", line=line, fault=f"{source.path} {problem}")


def _misfit_rows(inference: Inference, source: Source, lines: set[bytes]) -> Iterator[tuple[int, str]]:
    """Among the rows that start or have a key on one of `lines`."""
    rows = {}
    offset = 0
    for line in source.lines:
        start = _ROW.match(line) if line in lines else None
        token = source.token_at(offset + start.start(1)) if start else None
        if token and (row := next(source.forms.around(token, "literal"), None)):
            rows[row.node] = row
        offset += len(line) + 1
    for row in rows.values():
        structs = definitions_in(inference.class_of(inference.literal_type(source, row)))
        if len(structs) == 1 and not structs[0].name and not structs[0].bases:
            yield from _check_row(source, row, {member.name for member in structs[0].members})


def _check_row(source: Source, row: Form, columns: set[bytes]) -> Iterator[tuple[int, str]]:
    line = row.node.start_point.row + 1
    values = [node for node in row.parts("body")[0].named_children if not node.is_extra]
    keys = given_keys(source.forms, row)
    if keys and (unknown := keys - columns):
        yield line, f"sets {excerpt(min(unknown))}, which its table no longer has"
    elif not keys and values and len(values) != len(columns):
        yield line, f"has {count(len(values), 'value')}, and its table now has {count(len(columns), 'column')}"
