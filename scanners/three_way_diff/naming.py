"""What a line is in the user's terms: a function, a route, a key."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache

from merge_system.plugin import Document, Node, excerpt, language_of

_MAX_LINES_ABOVE = 200
_NOUNS = (
    (r"decorator|annotation|attribute_item|attribute_list", "decorator"),
    (r"^export|^pub use", "export"),
    (r"import|^use_|include|using|require", "import"),
    (r"method|constructor", "method"),
    (r"function", "function"),
    (r"class|impl_item|object_declaration", "class"),
    (r"interface|trait|protocol", "interface"),
    (r"enum", "enum member"),
    (r"struct|type_|record", "type"),
    (r"pair|setting|keyed|initializer", "key"),
    (r"field|property", "field"),
    (r"argument", "argument"),
    (r"[Aa]ttribute", "attribute"),
    (r"section|table", "section"),
    (r"rule_set", "rule"),
)
_ROUTE = re.compile(
    rb"""\.(?:get|post|put|patch|delete|route|use|add_resource|add_url_rule|Handle\w*)\([^\n]{0,200}?["'](/[^"'\n]*)["']"""
)


@lru_cache(maxsize=4)
def _tree(path: str, content: bytes) -> tuple[Node | None, list[int]]:
    language = language_of(path)
    starts = [0, *(found.end() for found in re.finditer(b"\n", content))]
    return Document(language, content).root if language else None, starts


def _nodes_at(path: str, content: bytes, line: int) -> tuple[list[Node], int]:
    """The nodes around the line's first character, outermost first, and that character's place."""
    node, starts = _tree(path, content)
    place = starts[min(line, len(starts)) - 1]
    place += len(content[place : place + 200]) - len(content[place : place + 200].lstrip())
    around = []
    while node and (index := bisect_right(node.children, place, key=lambda child: child.start)):
        node = node.children[index - 1]
        if place >= node.end:
            break
        around.append(node)
    return around, place


def enclosing_names(path: str, content: bytes, line: int) -> list[str]:
    named = (node.role for node in _nodes_at(path, content, line)[0] if node.role and node.role.kind != "import")
    return [role.name.decode(errors="replace")[:60] for role in named if role.kind != "listed"]


def list_around(path: str, content: bytes, line: int) -> tuple[int, str]:
    """The start and kind of the node that the line's item is in. Without a grammar, that is the file."""
    around, place = _nodes_at(path, content, line)
    parent = next((node for node in reversed(around) if node.start < place), None)
    if parent and parent.beyond_limits:
        # A part that is too deep to open, such as a long chain of calls, is many lists. Indentation tells them apart.
        starts = _tree(path, content)[1]
        above = reversed(starts[max(0, line - _MAX_LINES_ABOVE) : line - 1])
        outer = re.compile(rb"[ \t]{0,%d}\S" % max(0, place - starts[line - 1] - 1))
        return next((start for start in above if outer.match(content, start)), place), parent.kind
    return (parent.start, parent.kind) if parent else (0, "")


def last_line_of_item(path: str, content: bytes, line: int) -> int:
    """Of the largest node that starts on the line. Without a grammar, an item ends at a blank line."""
    around, place = _nodes_at(path, content, line)
    if node := next((node for node in around if node.start == place and node.kind != "program"), None):
        if node.kind in node.language.notes:
            return last_line_of_item(path, content, content.count(b"\n", 0, node.end) + 2)
        return content.count(b"\n", 0, node.end) + 1
    blank = re.compile(rb"\n[ \t\r]*\n|\Z").search(content, place)
    return content.count(b"\n", 0, blank.start() if blank else None) + 1


def name_lines(path: str, content: bytes, numbers: Sequence[int]) -> str:
    """Such as "method `save` in `Order`", or "in `Order.save`" for part of one."""
    around, place = _nodes_at(path, content, numbers[0])
    outer = [
        node
        for node in around
        if node.start < place and node.role and node.role.kind in ("definition", "member", "element", "entry")
    ]
    # A decorated definition has its name twice, and a Vue block's name is its tag.
    names = list(
        dict.fromkeys(
            node.role.name[:60]
            for node in outer
            if node.role and node.kind != "item" and not node.role.name.startswith(b"<")
        )
    )
    where = "in " + excerpt(b".".join(names[-3:])) if names else ""
    item = next((node for node in around if node.start == place), None)
    if item is None:
        return where
    if item.kind in item.language.notes and len(numbers) > 1 + item.text.count(b"\n"):
        return name_lines(path, content, numbers[1 + item.text.count(b"\n") :])
    if route := _ROUTE.search(item.text[:300]) if not item.role or item.text.startswith(b"@") else None:
        return f"route {excerpt(route[1])} {where}".strip()
    whole = content.count(b"\n", 0, item.end) + 1 - numbers[0] < 2 * len(numbers) + 2
    is_decorator = item.text.startswith(b"@") and len(numbers) <= item.text.count(b"\n")
    inner = item.children[-1] if item.kind == "decorated_definition" else item
    noun = next(
        (noun for pattern, noun in _NOUNS if re.search(pattern, "decorator" if is_decorator else inner.kind)), ""
    )
    if noun in ("import", "decorator") or not (item.role and whole and noun):
        return f"{noun} {where}".strip() if noun in ("import", "export", "decorator") else where
    if noun == "function" and outer and "class" in outer[-1].kind:
        noun = "method"
    return f"{noun} {excerpt(item.role.name)} {where}".strip()
