"""An import that the result lacks, and that a side's line needs without having it as a bare name, as in Kotlin."""

import re
from collections.abc import Iterator

from merge_system.analysis.symbols.lookup import Absent, definitions_in
from merge_system.plugin import Severity

from .file_pair import FilePair
from .misfit import Misfit

_PROBLEM = "uses a name that this file no longer declares or imports"
# By the operator, the properties that call it on their delegate. Those of the standard library need no import.
_DELEGATED = rb"(?m)^[^\n\"/]*\b(?:%b) [^\n=\"]*?\b(by) (?!lazy\b|Delegates\.)"
_DELEGATING = {b"getValue": _DELEGATED % b"val|var", b"setValue": _DELEGATED % b"var"}


def check_implicit_uses(pair: FilePair) -> Iterator[Misfit]:
    """Such a line calls an extension, has the name in a string template, or delegates a property."""
    source = pair.source
    if not source.symbols.imports_extensions:
        return
    index = pair.after.index
    had = {item.local for item in pair.before.index.imports(pair.own)}
    for name in sorted(had - {item.local for item in index.imports(source)}):
        rows = {*_extension_calls(pair, name), *_templates(pair, name), *_delegations(pair, name)}
        own_rows = [row for row in sorted(rows) if row in pair.rows and pair.own.has_line(source.lines[row - 1])]
        if not own_rows or index.unqualified(source, None, name) is not Absent.MISSING:
            continue
        # Where the other side has such a line without the import, some type has a member of that name.
        severity: Severity = "veto" if rows <= pair.rows else "warning"
        for row in own_rows:
            yield Misfit(row, name, _PROBLEM, severity=severity, home=source.path)


def _extension_calls(pair: FilePair, name: bytes) -> Iterator[int]:
    """The rows with `a.name`, where that is no known member, and no class within a class or a package."""
    source = pair.source
    for use in source.uses(name, set(range(1, len(source.lines) + 1))) if name[:1].islower() else ():
        is_header = source.lines[use.line - 1].startswith((b"import ", b"package "))
        if use.is_member and not is_header and not definitions_in(pair.after.resolve(source, use)):
            yield use.line


def _templates(pair: FilePair, name: bytes) -> Iterator[int]:
    """The rows with `"$name"`, where that is no variable or member."""
    source = pair.source
    for found in re.finditer(rb"(?<!\\)\$%b\b" % re.escape(name), source.content):
        node = source.token_at(found.end() - 1)
        if node is None or "comment" in node.type:
            continue
        functions = list(source.forms.around(node, "function"))
        if functions and source.locals_in(functions[-1].node, name):
            continue
        if not definitions_in(pair.after.index.unqualified(source, node, name)):
            yield source.content.count(b"\n", 0, found.start()) + 1


def _delegations(pair: FilePair, name: bytes) -> Iterator[int]:
    live = pair.source.live
    for found in re.finditer(_DELEGATING[name], live) if name in _DELEGATING else ():
        yield live.count(b"\n", 0, found.start(1)) + 1
