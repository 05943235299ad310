"""Uses such as `mail.send`, of a name that the other side moved to another module."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from merge_system.analysis.symbols.lookup import Absent, Module, definitions_in
from merge_system.git.repo import decode
from merge_system.plugin import Repair
from merge_system.syntax.imports import Import
from merge_system.text.spans import Splice, spliced

from ..file_pair import FilePair
from ..misfit import StaleUse
from .imports import import_of_file
from .renaming import bare_uses, renames
from .statements import Statement, imports_just, with_module
from .successors import Successor, Successors

_MEMBER = re.compile(rb"(?:\.|::)(?=\w)")


class _MovedUse(NamedTuple):
    """`qualifier` is the module's name before the dot."""

    qualifier: Node
    successor: Successor


def follow_to_module(pair: FilePair, successors: Successors, stale: StaleUse) -> Repair | None:
    """All the file's names that went the same way follow together, since only then may the old import go."""
    source, imports = pair.source, pair.after.index.imports(pair.source)
    line = source.lines[stale.line - 1]
    for item in imports:
        is_qualifier = item.local and re.search(rb"%b\W{1,2}%b" % (re.escape(item.local), re.escape(stale.name)), line)
        module = pair.after.index.imported(source, item) if is_qualifier else None
        if not isinstance(module, Module):
            continue
        moved = list(_moved_uses(pair, successors, item))
        for use in moved:
            if use.qualifier.start_point.row + 1 == stale.line and use.successor.definition.name == stale.name:
                return _requalify(pair, successors, item, module, moved, use.successor.definition.source.path)
    return None


def _moved_uses(pair: FilePair, successors: Successors, item: Import) -> Iterator[_MovedUse]:
    source = pair.source
    for qualifier in bare_uses(source, item.local, [item]):
        dot = _MEMBER.match(source.content, qualifier.end_byte)
        name = source.token_at(dot.end()) if dot else None
        use = source.reference(name) if name else None
        if use is None or use.line not in pair.rows or pair.after.resolve(source, use) is not Absent.MISSING:
            continue
        own_use = pair.own_use(use)
        old = definitions_in(pair.before.resolve(pair.own, own_use)) if own_use else ()
        if old and (successor := successors.moved(old[0], source)):
            yield _MovedUse(qualifier, successor)


def _requalify(
    pair: FilePair, successors: Successors, old: Import, module: Module, moved: list[_MovedUse], home: str
) -> Repair | None:
    source, imports = pair.source, pair.after.index.imports(pair.source)
    new = import_of_file(pair, successors, old, module, home)
    found = pair.after.index.imported(source, new) if new else None
    if new is None or not isinstance(found, Module):
        return None
    uses = [use for use in moved if use.successor.definition.source.path in found.files]
    present = next((item for item in imports if (item.module, item.name) == (new.module, new.name)), None)
    if present is None and (source.occurrences(new.local) or old.name != new.name):
        return None
    new = present or new
    splices = renames(source, [use.qualifier for use in uses], new.local)
    statement = Statement(source, imports, old)
    if splices is None or len(statement.items) != 1:
        return None
    is_still_used = len(bare_uses(source, old.local, imports)) > len(uses)
    lines = [statement.text] if is_still_used else []
    if present is None:
        lines.append(with_module(statement.text, old.module, new.module))
    content = spliced(source.content, [*splices, Splice(statement.start, statement.end, b"".join(sorted(lines)))])
    wanted = [item for item in (*imports, new) if is_still_used or item != old]
    if not imports_just(source, content, wanted):
        return None
    description = f"use `{decode(new.local)}` for what has moved there from `{decode(old.local)}`"
    return Repair(description, {source.path: content}, all(use.successor.is_certain for use in uses))
