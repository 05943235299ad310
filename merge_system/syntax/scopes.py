"""Where a line stands in a file's tree: which function it is in, and which names it can see."""

from bisect import bisect_right

from merge_system.syntax.comments import split_comments
from merge_system.syntax.tree import Node
from merge_system.text.diff import word_set


def nodes_at(root: Node, offset: int) -> list[Node]:
    """The nodes that hold the byte at `offset`, from the root down."""
    path = [root]
    while children := path[-1].children:
        index = bisect_right(children, offset, key=lambda child: child.start) - 1
        if index < 0 or children[index].end <= offset:
            break
        path.append(children[index])
    return path


def function_at(root: Node, offset: int) -> tuple[bytes, ...]:
    """The names of the definitions around `offset`, and a mark for each function without a name."""
    names = []
    for node in nodes_at(root, offset)[1:]:
        if node.role and node.role.kind == "definition":
            names.append(node.role.name)
        elif node.start < offset and any(word in node.kind for word in ("lambda", "arrow", "closure", "func_literal")):
            names.append(b"")
    return tuple(names)


def names_in_scope(path: str, root: Node, offset: int, length: int, *, with_later: bool = False) -> set[bytes]:
    """The words that the passage of `length` bytes at `offset` can see: those before it, and declarations around it.

    The insides of other functions are left out. `with_later` adds the statements after it, which may use what it sets.
    """
    visible = []
    nodes = nodes_at(root, offset)
    for parent in nodes:
        for node in parent.children:
            if node in nodes or offset <= node.start < offset + length:
                continue
            if node.role and node.role.kind == "definition":
                visible.append(node.role.name)
            elif node.end <= offset or node.role or with_later:
                visible.append(node.text)
    return word_set(split_comments(path, b"\n".join(visible))[0])
