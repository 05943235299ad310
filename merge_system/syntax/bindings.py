"""The names that an import statement binds."""

import re

from merge_system.syntax.tree import Node

_LANGUAGES = ("python", "javascript", "typescript", "tsx", "go", "rust", "java", "php")
_NOT_NAMES = {b"_", b"self", b"import", b"type", b"use", b"export"}


def bound_names(node: Node) -> set[bytes]:
    text, language = re.sub(rb"(?:\s#|\s//)[^\n]*|(?s:/\*.*?\*/)", b"", node.text), node.language.name
    # Python's `import a.b` and `import a.c` share `a`, Java's static imports overload, and a re-export binds nothing.
    if language not in _LANGUAGES or text.startswith((b"export", b"import static", b"import (")):
        return set()
    if language == "go":
        alias, _, path = text.removeprefix(b"import").partition(b'"')
        listed = alias.strip() or re.sub(rb'(?:/v\d+)?"$', b"", path)
    elif language == "python":
        listed = text.partition(b" import")[2] if text.startswith(b"from") else text * (b" as " in text)
    else:
        listed = re.sub(rb"""(?s)\bfrom\s*['"].*|['"].*""", b"", text)
    names = (re.search(rb"([\w$]+)[\s;})]*\Z", item) for item in listed.split(b","))
    return {name[1] for name in names if name} - _NOT_NAMES
