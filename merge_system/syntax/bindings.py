"""The names that an import statement binds."""

from collections.abc import Sequence

import tree_sitter

from merge_system.syntax.import_reader import imports_within
from merge_system.syntax.imports import ALL, Import
from merge_system.syntax.language import Language
from merge_system.syntax.tree import Node

_MAX_KNOWN = 5000
_known: dict[tuple[Language, str, bytes], Sequence[Import]] = {}


def bound_names(node: Node) -> set[bytes]:
    """Those that no other import may bind."""
    return {item.local for item in _imports_of(node) if not item.repeats} - {b"", b"_", ALL}


def package_names(node: Node) -> set[bytes]:
    """Those that only other imports of the same package may bind, as `import a.b` and `import a.c` both bind `a`."""
    # A statement that only passes a module on, as `export * as a from "a"` does, binds nothing here.
    if not node.text.startswith(b"import"):
        return set()
    return {item.module.partition(b".")[0] for item in _imports_of(node) if item.repeats and item.name is None}


def _imports_of(node: Node) -> Sequence[Import]:
    """Each version of a file has mostly the same statements. The line numbers are those of the first one read."""
    if not isinstance(node.raw, tree_sitter.Node):
        return ()
    key = node.language, node.kind, node.text
    imports = _known.get(key)
    if imports is None:
        if len(_known) >= _MAX_KNOWN:
            _known.clear()
        imports = _known[key] = imports_within(node.language, node.raw, node.source)
    return imports
