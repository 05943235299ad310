"""Where a line stands in a file's tree: what it belongs to, and which names it can see."""

from bisect import bisect_right
from functools import lru_cache
from itertools import pairwise

from merge_system.syntax.comment_styles import STRING
from merge_system.syntax.comments import split_comments
from merge_system.syntax.tree import Node
from merge_system.text.diff import word_set
from merge_system.text.regexes import lazy_regex

# No word follows a string's last quote. Between two of Rust's lifetimes, as in `<'a>(x: &'a str)`, is no string.
_STRING_OR_FIELD = lazy_regex(rb"(?:%b)(?!\w)|(?<!\.)\.\w+" % STRING)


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


def twins_at(root: Node, offset: int) -> list[Node]:
    """The nodes around `offset` that start as a sibling does, such as the objects of an array or `[[bin]]` tables."""
    return [node for parent, node in pairwise(nodes_at(root, offset)) if _has_twin(parent, node)]


@lru_cache(maxsize=32)
def _has_twin(parent: Node, node: Node) -> bool:
    """Each line of a passage asks this of the same nodes."""
    opening = _first_line(node)
    siblings = (other for other in parent.children if other is not node and other.kind == node.kind)
    return any(_first_line(other) == opening for other in siblings)


def _first_line(node: Node) -> bytes:
    return node.text.partition(b"\n")[0].strip()


def names_in_scope(path: str, root: Node, offset: int, length: int, *, with_later: bool = False) -> set[bytes]:
    """The words that the passage of `length` bytes at `offset` can see: those before it, and declarations around it.

    The insides of other functions are left out, and so are strings and fields: neither `"user"` nor `job.user` makes
    `user` a name. `with_later` adds the statements after it, which may use what it sets.
    """
    visible, imports = [], []
    nodes = nodes_at(root, offset)
    for parent in nodes:
        for node in parent.children:
            if node in nodes or offset <= node.start < offset + length:
                continue
            if node.role and node.role.kind == "definition":
                visible.append(node.role.name)
            elif node.role and node.role.kind == "import":
                imports.append(node.text)
            elif node.end <= offset or node.role or with_later:
                visible.append(node.text)
    code, imported = (split_comments(path, b"\n".join(texts))[0] for texts in (visible, imports))
    return word_set(_STRING_OR_FIELD.sub(b" ", code)) | word_set(imported)
