"""A node's children as a list of items, each with its comments."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from itertools import pairwise

from merge_system.syntax.language import Role, RoleKind
from merge_system.syntax.tree import Node
from merge_system.syntax.usage import is_statement
from merge_system.text.diff import WHITE_SPACE
from merge_system.text.regexes import lazy_regex

_WORD = lazy_regex(rb"[\w\x80-\xff]+")

# The place of each version in a sequence of the three.
BASE, FORK, UPSTREAM = range(3)


def words(text: bytes) -> list[bytes]:
    return _WORD.findall(text)


class Item:
    """In the source: `gap`, `notes`, the node, `separator`, `tail`.

    `notes` are the comments and attributes above the node, `tail` a comment after it on its line.
    `squeezed` is the node's text without white space.
    `id` is equal for the versions of one item. See `matching.identify`.
    `before` and `after` are its neighbours in the same version.
    """

    def __init__(self, parent: Node, node: Node, gap: bytes, notes: bytes) -> None:
        self.parent = parent
        self.node = node
        self.gap = gap
        self.notes = notes
        self.squeezed = node.text.translate(None, WHITE_SPACE)
        self.separator = b""
        self.tail = b""
        self.role: Role | None = node.role
        self.id: Hashable = None
        self.before: Item | None = None
        self.after: Item | None = None

    @cached_property
    def words(self) -> list[bytes]:
        return words(self.node.text)

    @property
    def text(self) -> bytes:
        return self.notes + self.node.text

    @property
    def key(self) -> Hashable:
        """An import and a definition of the same name have different keys."""
        if self.role is None:
            return None
        return self.role.kind == "import", self.role.key

    @property
    def is_new(self) -> bool:
        """Whether it is a version of no item of the base."""
        return not isinstance(self.id, int)

    @property
    def kind(self) -> RoleKind | None:
        return self.role.kind if self.role else None

    @cached_property
    def is_statement(self) -> bool:
        return is_statement(self.node, self.parent)

    @property
    def commutes(self) -> bool:
        """Whether its place among its siblings has no meaning."""
        return self.role is not None and self.role.kind not in ("entry", "listed")

    @property
    def is_ordered_code(self) -> bool:
        return not self.commutes and not self.node.is_comment

    @property
    def on_own_line(self) -> bool:
        if b"\n" in self.gap:
            return True
        # The line break before a first item lies outside its parent, so the one after it decides.
        if self.before is not None or not self.node.named:
            return False
        return self.after is None or b"\n" in self.after.gap

    def is_like(self, other: "Item") -> bool:
        """Equal apart from layout."""
        if (self.notes.split(), self.tail.split()) != (other.notes.split(), other.tail.split()):
            return False
        return self.node.is_like(other.node)


Items = Sequence[Item]


def ids_of(items: Items) -> list[Hashable]:
    return [item.id for item in items]


def items_of(parent: Node) -> list[Item]:
    source, children = parent.source, parent.children
    items: list[Item] = []
    position = parent.start
    notes_start = None
    for node, following in zip(children, [*children[1:], None], strict=True):
        gap = source[position : node.start]
        last = items[-1] if items and notes_start is None else None
        if last and _is_separator_of(last, node, gap):
            last.separator = gap + node.text
        elif last and _is_trailing_comment(node, gap, following):
            last.tail += gap + node.text
        elif _is_note(node, following):
            if notes_start is None:
                notes_start = node.start
            continue
        else:
            start = node.start if notes_start is None else notes_start
            items.append(Item(parent, node, gap=source[position:start], notes=source[start : node.start]))
            notes_start = None
        position = node.end
    for before, after in pairwise(items):
        before.after = after
        after.before = before
    return items


def _is_separator_of(item: Item, node: Node, gap: bytes) -> bool:
    if node.kind not in (",", ";") or b"\n" in gap:
        return False
    return item.node.named and not item.separator and not item.tail


def _is_trailing_comment(node: Node, gap: bytes, following: Node | None) -> bool:
    if not node.is_comment or b"\n" in gap:
        return False
    return following is None or b"\n" in node.source[node.end : following.start]


def _is_note(node: Node, following: Node | None) -> bool:
    if following is None or not following.named:
        return False
    if node.kind in node.language.notes:
        return True
    if not node.is_comment or node.text.startswith(b"#!"):
        return False
    # A comment with a blank line below it is an item of its own.
    return node.source.count(b"\n", node.end, following.start) < 2
