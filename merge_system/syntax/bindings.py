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


def package_names(node: Node) -> set[bytes]:
    """Those that only other imports of the same package may bind, as `import a.b` and `import a.c` both bind `a`."""
    # A statement that only passes a module on, as `export * as a from "a"` does, binds nothing here.
    if not isinstance(node.raw, tree_sitter.Node) or not node.text.startswith(b"import"):
        return set()
    imports = imports_within(node.language, node.raw, node.source)
    return {item.module.partition(b".")[0] for item in imports if item.repeats and item.name is None}
