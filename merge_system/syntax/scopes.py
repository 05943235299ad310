"""Where a line stands in a file's tree: what owns it, and which names it can see."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from merge_system.syntax.comments import split_comments
from merge_system.syntax.tree import Node
from merge_system.text.diff import split_lines, word_set

Owners = Counter[tuple[bytes, ...]]


def nodes_at(root: Node, offset: int) -> list[Node]:
    """The nodes that hold the byte at `offset`, from the root down."""
    path = [root]
    while children := path[-1].children:
        index = bisect_right(children, offset, key=lambda child: child.start) - 1
        if index < 0 or children[index].end <= offset:
            break
        path.append(children[index])
    return path


def owners_of(root: Node, lines: Collection[bytes]) -> Owners:
    """Each place where one of the stripped `lines` stands, as that line and the labels of what it belongs to."""
    found: Owners = Counter()
    offset = 0
    for line in split_lines(root.source):
        if (text := line.strip().rstrip(b",")) in lines:
            start = offset + len(line) - len(line.lstrip())
            found[text, *_labels(nodes_at(root, start), start)] += 1
        offset += len(line)
    return found


def _labels(path: Sequence[Node], offset: int) -> Iterator[bytes]:
    for parent, node in pairwise(path):
        if node.start < offset:
            yield _label(node)
            continue
        if node.is_comment or node.kind in node.language.notes:
            yield _label_of_subject(node, parent)
        else:
            # A bare `case 1:` shares the next case's body, and one with a body of its own does not.
            yield b"%b %d" % (_label(node), node.is_multiline)
        if node.role or not node.is_multiline:
            return


def _label(node: Node) -> bytes:
    return node.role.key if node.role else b"".join(node.text.partition(b"\n")[0].split()).rstrip(b",")


def _label_of_subject(note: Node, parent: Node) -> bytes:
    """A comment or an attribute is about the item after it."""
    for node in parent.children[parent.children.index(note) :]:
        if not node.is_comment and node.kind not in node.language.notes:
            return _label(node)
    return b""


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
