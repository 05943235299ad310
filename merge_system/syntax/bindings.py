"""The names that an import statement binds."""

import tree_sitter

from merge_system.syntax.import_reader import imports_within
from merge_system.syntax.imports import ALL
from merge_system.syntax.tree import Node


def bound_names(node: Node) -> set[bytes]:
    """Those that no other import may bind."""
    if not isinstance(node.raw, tree_sitter.Node):
        return set()
    imports = imports_within(node.language, node.raw, node.source)
    return {item.local for item in imports if not item.repeats} - {b"", b"_", ALL}
