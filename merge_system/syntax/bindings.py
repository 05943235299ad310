"""The names that an import statement binds."""

import re

from merge_system.syntax.tree import Node

_COMMENT = re.compile(rb"(?:\s#|\s//)[^\n]*|(?s:/\*.*?\*/)")
_LAST_NAME = re.compile(rb"([\w$]+)[\s;})]*\Z")
_NOT_NAMES = {b"_", b"self", b"import", b"type", b"use", b"export"}


def bound_names(node: Node) -> set[bytes]:
    imported_names = node.language.traits.imported_names
    if imported_names is None:
        return set()
    listed = imported_names(_COMMENT.sub(b"", node.text))
    names = map(_LAST_NAME.search, listed.split(b","))
    return {name[1] for name in names if name} - _NOT_NAMES
