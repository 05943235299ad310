"""A node's children as a list of items, each with its comments, and matched between versions."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from functools import cached_property
from itertools import pairwise

from merge_system.syntax.language import Role, RoleKind
from merge_system.syntax.tree import Node
from merge_system.syntax.usage import is_statement
from merge_system.text.diff import hunks, matches, similarity

_WORD = re.compile(rb"[\w\x80-\xff]+")
# Above this many pairs, looking for edited items would take quadratic time; they count as replaced.
_MAX_PAIRS = 20_000


def words(text: bytes) -> list[bytes]:
    return _WORD.findall(text)


class Item:
    """In the source: `gap`, `notes`, the node, `separator`, `tail`.

    `notes` are the comments and attributes above the node, `tail` a comment after it on its line.
    """

    def __init__(self, parent: Node, node: Node, gap: bytes, notes: bytes) -> None:
        self.parent, self.node, self.gap, self.notes = parent, node, gap, notes
        self.separator = self.tail = b""
        self.role: Role | None = node.role
        self.id: Hashable = None
        self.before: Item | None = None
        self.after: Item | None = None

    @cached_property
    def squeezed(self) -> bytes:
        return b"".join(self.node.text.split())

    @cached_property
    def words(self) -> list[bytes]:
        return words(self.node.text)

    @property
    def text(self) -> bytes:
        return self.notes + self.node.text

    @property
    def key(self) -> Hashable:
        return self.role and (self.role.kind == "import", self.role.key)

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
    def on_own_line(self) -> bool:
        return b"\n" in self.gap or (
            self.before is None and self.node.named and (self.after is None or b"\n" in self.after.gap)
        )

    def is_like(self, other: "Item") -> bool:
        """Equal apart from layout."""
        if (self.notes.split(), self.tail.split()) != (other.notes.split(), other.tail.split()):
            return False
        return self.node.is_like(other.node)


def items_of(parent: Node) -> list[Item]:
    source, children = parent.source, parent.children
    items: list[Item] = []
    position = parent.start
    notes_start = None
    for node, following in zip(children, [*children[1:], None], strict=True):
        gap = source[position : node.start]
        last = items[-1] if items and notes_start is None else None
        if last and node.kind in (",", ";") and last.node.named and not (last.separator or last.tail or b"\n" in gap):
            last.separator = gap + node.text
        elif last and node.is_comment and b"\n" not in gap and _ends_line(node, following):
            last.tail += gap + node.text
        elif _is_note(node, following):
            notes_start = node.start if notes_start is None else notes_start
            continue
        else:
            start = node.start if notes_start is None else notes_start
            items.append(Item(parent, node, source[position:start], source[start : node.start]))
            notes_start = None
        position = node.end
    for before, after in pairwise(items):
        before.after, after.before = after, before
    return items


def _ends_line(node: Node, following: Node | None) -> bool:
    return following is None or b"\n" in node.source[node.end : following.start]


def _is_note(node: Node, following: Node | None) -> bool:
    if following is None or not following.named:
        return False
    if node.kind in node.language.notes:
        return True
    # A comment with a blank line below it, or a `#!` line, stands for itself.
    return (
        node.is_comment and node.source.count(b"\n", node.end, following.start) < 2 and not node.text.startswith(b"#!")
    )


def identify(base: Sequence[Item], side: Sequence[Item]) -> None:
    """Give each item of `side` the id of the base item that it is a version of, else an id by its content."""
    for index, item in enumerate(base):
        item.id = index
    pairs = matches([item.squeezed for item in base], [item.squeezed for item in side])
    taken = set(pairs.values())
    left = _by_unique_key([item for index, item in enumerate(base) if index not in pairs])
    for key, item in _by_unique_key([item for index, item in enumerate(side) if index not in taken]).items():
        if key in left:
            item.id = left[key].id
    for old, new in pairs.items():
        side[new].id = old
    found = {item.id for item in side}
    for hunk in hunks([item.id for item in base], [-1 if item.id is None else item.id for item in side]):
        olds = [item for item in base[hunk.old_start : hunk.old_end] if item.id not in found]
        _pair_edited(olds, [item for item in side[hunk.new_start : hunk.new_end] if item.id is None])
    keys = Counter(item.key for item in side)
    for item in side:
        if item.id is None:
            item.id = ("key", item.key) if item.key and keys[item.key] == 1 else ("text", item.squeezed)


def _by_unique_key(items: Sequence[Item]) -> dict[Hashable, Item]:
    counts = Counter(item.key for item in items)
    return {item.key: item for item in items if item.key and counts[item.key] == 1}


def _likeness(old: Item, new: Item, alone: bool) -> float:
    """From 0 to 1; at least a half where `new` can be `old`, edited."""
    if old.node.named != new.node.named:
        return 0
    if old.role and new.role and old.role.name == new.role.name and old.node.kind == new.node.kind:
        return 0.5 + similarity(old.words, new.words) / 2
    if (old.commutes or new.commutes) and not (old.node.is_multiline and new.node.is_multiline):
        return 0
    if old.node.kind == "section":
        return 0
    if alone and not old.on_own_line and not (old.role or new.role):
        return 0.5
    if old.node.kind != new.node.kind:
        return 0
    if alone and old.before is old.after is new.before is new.after is None:
        return 0.5
    if alone and old.squeezed.startswith((b"{", b"[", b"(")):
        return 0.5
    return similarity(old.words, new.words) - 0.2 * bool(old.role)


def _shared_rare_words(olds: Sequence[Item], news: Sequence[Item]) -> Counter[tuple[int, int]]:
    """For each pair, how many words it has that no other item of its kind has."""
    owners: list[dict[tuple[str, bytes], int]] = [{}, {}]
    for owner, items in zip(owners, (olds, news), strict=True):
        for index, item in enumerate(items):
            own = {(item.node.kind, word) for word in item.words}
            owner |= {word: -1 if word in owner else index for word in own}
    pairs = ((index, owners[1].get(word, -1)) for word, index in owners[0].items())
    return Counter(pair for pair in pairs if -1 not in pair)


def _pair_edited(olds: Sequence[Item], news: Sequence[Item]) -> None:
    """The best pairs first, as long as they keep their order."""
    if not 0 < len(olds) * len(news) <= _MAX_PAIRS:
        return
    alone = len(olds) == len(news) == 1
    scores = [(-_likeness(old, new, alone), i, j) for i, old in enumerate(olds) for j, new in enumerate(news)]
    chosen: list[tuple[int, int]] = []
    ties = Counter(tie for score, i, j in scores if score <= -0.5 for tie in ((score, i, None), (score, None, j)))
    votes = _shared_rare_words(olds, news)
    most = {end: count for (i, j), count in reversed(votes.most_common()) for end in ((i, None), (None, j))}
    for score, i, j in sorted(scores):
        if score > -0.5:
            break
        # Of two that are equally alike, only its place in a run of one length tells which is meant.
        if ties[score, i, None] + ties[score, None, j] > 2 and not (len(olds) == len(news) and i == j):
            continue
        # Like records share most of their words. The few that only two have tell which is which.
        if votes[i, j] < max(most.get((i, None), 0), most.get((None, j), 0)):
            continue
        if all((i - other_i) * (j - other_j) > 0 for other_i, other_j in chosen):
            chosen.append((i, j))
            news[j].id = olds[i].id
