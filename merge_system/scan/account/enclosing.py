"""What a line is in the user's terms: a function, a route, a key."""

import re
from bisect import bisect_right
from functools import lru_cache

from merge_system.syntax.languages import language_of
from merge_system.syntax.tree import Document, Node

_MAX_LINES_ABOVE = 200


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
