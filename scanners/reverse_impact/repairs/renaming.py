"""Giving names in one file another spelling, where that cannot change what any other name means."""

import re
from collections.abc import Iterable, Sequence

from tree_sitter import Node

from merge_system.analysis.symbols.source import Source
from merge_system.git.repo import decode
from merge_system.syntax.imports import Import
from merge_system.text.spans import Splice


def describe_rename(old: bytes, new: bytes) -> str:
    return f"rename `{decode(old)}` to `{decode(new)}`"


def renames(source: Source, nodes: Sequence[Node], new: bytes) -> list[Splice] | None:
    """None where a variable would hide the new name, or one of `nodes` is a key and a value at once, as in `{ a }`."""
    for node in nodes:
        uses = list(source.uses_at(node))
        if any(use.literal for use in uses) and len(uses) > 1:
            return None
        functions = list(source.forms.around(node, "function"))
        is_bare = any(not use.is_member for use in uses)
        if is_bare and functions and source.locals_in(functions[-1].node, new):
            return None
    return [Splice(*node.byte_range, new) for node in nodes]


def bare_uses(source: Source, name: bytes, imports: Iterable[Import]) -> list[Node]:
    """Where the name stands for what the file's top level has. It may have dots, as after Python's `import a.b`."""
    import_rows = {row for item in imports if item.local and item.module for row in item.lines}
    found = []
    for node in source.tokens(name) if b"." in name else source.occurrences(name):
        if node.start_point.row + 1 in import_rows or "string" in node.type or _is_label(node):
            continue
        is_bare = any(not use.is_member for use in source.uses_at(node)) or b"." in name
        if is_bare and not source.local_bindings(node):
            found.append(node)
    return found


def _is_label(node: Node) -> bool:
    """The name of a keyword argument."""
    outer = node.parent
    return outer is not None and "argument" in outer.type and outer.child_by_field_name("name") == node


def has_unread_use(source: Source, name: bytes) -> bool:
    """Whether a part of the file whose names are not followed has this one, as a Vue template may."""
    if not source.language.embedded:
        return False
    in_text = re.findall(rb"(?<![\w$])%b(?![\w$])" % re.escape(name), source.live)
    return len(in_text) > len(source.occurrences(name))
