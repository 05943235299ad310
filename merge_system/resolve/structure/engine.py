"""Merging three versions of a node, from the root down to where the sides part ways."""

from collections.abc import Iterable, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from merge_system.plan.file_kinds import is_manifest
from merge_system.resolve.resolution import Step
from merge_system.resolve.structure.items import BASE, FORK, UPSTREAM, Items, items_of, words
from merge_system.resolve.structure.layout import Layout, Unprintable, newest
from merge_system.resolve.structure.matching import identify
from merge_system.resolve.structure.sequence import Clash, Row, SequenceMerge, Slot, free_sorted_lists
from merge_system.resolve.structure.views import NO_GUESS, Views, agreed, merge_comment, merge_text
from merge_system.resolve.structure.wrapping import is_wrapped
from merge_system.syntax.tree import Node
from merge_system.text.diff import similarity
from merge_system.text.draft import pick
from merge_system.text.versions import higher_version

_QUOTES = (b'"', b"'")
# A string with one of these may mean something else between the other kind of quotes.
_SPECIAL_IN_STRING = frozenset(b"\"'\\$#")


class _MergedItem(NamedTuple):
    slot: Slot
    text: bytes
    tail: bytes

    @property
    def ends_in_line_comment(self) -> bool:
        if self.tail:
            comment = self.tail
        elif self.slot.item.node.is_comment and self.text:
            comment = self.text
        else:
            return False
        return not comment.endswith((b"*/", b"-->"))


class _MergedRow(NamedTuple):
    """A row's items in each of the four `Views`."""

    base: list[_MergedItem]
    fork: list[_MergedItem]
    upstream: list[_MergedItem]
    guess: list[_MergedItem]
    is_agreed: bool = False


def _agreed_row(slot: Slot, text: bytes, tail: bytes) -> _MergedRow:
    items = [_MergedItem(slot, text, tail)]
    return _MergedRow(items, items, items, items, is_agreed=True)


class Engine:
    def __init__(self, path: str, contested: set[bytes] | None) -> None:
        """A node with none of the `contested` lines is merged by its lines, as git did. With None, all are opened."""
        self._contested = contested
        self._path = path
        self._in_import = False
        self.steps: list[Step] = []

    def _note(self, rule: str, node: Node) -> None:
        self.steps.append(Step(rule, node.line))

    def merge(self, base: Node | None, fork: Node, upstream: Node, *, is_root: bool = False) -> Views:
        if base is None:
            return self._merge_additions(fork, upstream)
        texts = (base.text, fork.text, upstream.text)
        chosen = pick(*texts)
        if isinstance(chosen, bytes):
            return agreed(chosen)
        if not is_root and not self._is_contested(fork, upstream):
            by_lines = merge_text(*texts)
            if by_lines.settled:
                return by_lines

        if not _have_comparable_children(base, fork, upstream):
            merged = self._merge_leaves(base, fork, upstream)
        elif is_wrapped(base, fork, is_root=is_root) or is_wrapped(base, upstream, is_root=is_root):
            # One side wrapped the node, so its children are others now. A replay of tokens may follow that.
            merged = None
        else:
            merged = self._merge_children(base, fork, upstream)
        return merged or Views(*texts, NO_GUESS)

    def _is_contested(self, fork: Node, upstream: Node) -> bool:
        """Such a node is never merged by its lines: aligned otherwise than by git, they may hide a real conflict."""
        if self._contested is None:
            return True
        lines = chain(fork.text.split(b"\n"), upstream.text.split(b"\n"))
        return not self._contested.isdisjoint(map(bytes.strip, lines))

    def _merge_additions(self, fork: Node, upstream: Node) -> Views:
        """Both sides added a node of one name."""
        if fork.text == upstream.text:
            return agreed(upstream.text)
        if fork.is_like(upstream):
            self._note("same-addition-once", fork)
            return agreed(upstream.text)
        if joined := self._join_additions(fork, upstream):
            return joined
        if higher := self._higher_version(None, fork.text, upstream.text):
            self._note("same-addition", fork)
            return Views(b"", fork.text, upstream.text, higher)
        if similarity(words(fork.text), words(upstream.text)) >= 0.8:
            self._note("same-addition", fork)
            return Views(b"", fork.text, upstream.text, upstream.text)
        return Views(b"", fork.text, upstream.text, NO_GUESS)

    def _join_additions(self, fork: Node, upstream: Node) -> Views | None:
        """Two new tables, sections or imports of one name become one with the items of both. Code does not."""
        is_import = self._in_import or (fork.role is not None and fork.role.kind == "import")
        is_joinable = fork.language.data or fork.kind == "section" or is_import
        if not is_joinable or not _have_comparable_children(fork, upstream):
            return None
        was_in_import = self._in_import
        self._in_import = not fork.language.data
        joined = self._merge_children(None, fork, upstream)
        self._in_import = was_in_import
        return joined

    def _higher_version(self, base: bytes | None, fork: bytes, upstream: bytes) -> bytes | None:
        return higher_version(base, fork, upstream) if is_manifest(self._path) else None

    def _merge_leaves(self, base: Node, fork: Node, upstream: Node) -> Views | None:
        if higher := self._higher_version(base.text, fork.text, upstream.text):
            self._note("higher-version", fork)
            return agreed(higher)
        if string := _merge_requoted(base.text, fork.text, upstream.text):
            self._note("reformat", fork)
            return agreed(string)
        for restyled, edited in ((fork, upstream), (upstream, fork)):
            if not edited.is_multiline and restyled.is_like(base):
                self._note("reformat", fork)
                return agreed(edited.text)
        return None

    def _merge_children(self, base: Node | None, fork: Node, upstream: Node) -> Views | None:
        old = items_of(base) if base else []
        ours, theirs = items_of(fork), items_of(upstream)
        versions = (old, ours, theirs)
        free_sorted_lists(versions)
        identify(old, ours)
        identify(old, theirs)
        if base is None and not _pair_ordered_items(ours, theirs):
            return None

        steps_before = len(self.steps)
        rows = SequenceMerge(self._path, old, ours, theirs, lambda rule, item: self._note(rule, item.node)).merge()
        ending = newest(_ending(old), _ending(ours), _ending(theirs))
        layout = Layout(versions)
        try:
            merged = [self._merge_row(row, layout) for row in rows]
            views = _print_rows(merged, layout, ending)
        except Unprintable:
            del self.steps[steps_before:]
            return None
        if len(self.steps) == steps_before and all(row.is_agreed for row in merged):
            self._note_neighbours(old, ours, theirs)
        return views

    def _note_neighbours(self, base: Items, fork: Items, upstream: Items) -> None:
        """Name the rule for a list that merged without needing any."""
        parent = fork[0].parent
        if _without_layout(base) in (_without_layout(fork), _without_layout(upstream)):
            self._note("reformat", parent)
            return
        known = {item.squeezed for item in base}
        changed = [item for item in (*fork, *upstream) if item.squeezed not in known]
        rule = "neighbours" if all(item.on_own_line for item in changed) else "one-statement"
        self._note(rule, changed[0].node if changed else parent)

    def _merge_row(self, row: Row, layout: Layout) -> _MergedRow:
        if not isinstance(row, Clash):
            return self._merge_slot(row, layout)
        base = [_alone(Slot(item, None, None), layout) for item in row.base]
        fork = [_alone(Slot(None, item, None), layout) for item in row.fork]
        upstream = [_alone(Slot(None, None, item), layout) for item in row.upstream]
        if row.guess is None:
            guess = [item._replace(text=NO_GUESS) for item in fork or upstream]
        else:
            guess = [item for slot in row.guess for item in self._merge_slot(slot, layout).guess]
        return _MergedRow(base, fork, upstream, guess)

    def _merge_slot(self, slot: Slot, layout: Layout) -> _MergedRow:
        """Merge an item's three parts: the notes above it, its node, and the comment after it."""
        base, fork, upstream = slot
        if fork is None or upstream is None:
            return _agreed_row(*_alone(slot, layout))
        text = fork.text
        if text == upstream.text and fork.tail == upstream.tail:
            return _agreed_row(slot, text, fork.tail)

        base_tail = base.tail if base else b""
        base_notes = layout.shifted(base.notes, BASE) if base else b""
        notes = merge_comment(base_notes, layout.shifted(fork.notes, FORK), layout.shifted(upstream.notes, UPSTREAM))
        tail = merge_comment(base_tail, fork.tail, upstream.tail)
        node = self.merge(base.node if base else None, fork.node, upstream.node)
        if base and node.settled:
            node = _shift_new_lines(node, base.node, (fork.node, upstream.node), layout)
        if notes.settled and node.settled and tail.settled:
            return _agreed_row(slot, notes.base + node.base, tail.base)

        if not node.settled and not _is_multiline(slot):
            # A comment on a contested line is about its own side's text.
            tail = Views(base_tail, fork.tail, upstream.tail, tail.guess)
        return _open_row(slot, notes, node, tail)


def _have_comparable_children(*nodes: Node) -> bool:
    return all(node.children and node.kind == nodes[0].kind for node in nodes)


def _merge_requoted(base: bytes, fork: bytes, upstream: bytes) -> bytes | None:
    """A string of which one side changed the quotes, and the other the content."""
    if not all(map(_is_plain_string, (base, fork, upstream))):
        return None
    quote = pick(base[:1], fork[:1], upstream[:1])
    content = pick(base[1:-1], fork[1:-1], upstream[1:-1])
    if isinstance(quote, bytes) and isinstance(content, bytes):
        return quote + content + quote
    return None


def _is_plain_string(text: bytes) -> bool:
    quote = text[:1]
    return quote in _QUOTES and text.endswith(quote) and _SPECIAL_IN_STRING.isdisjoint(text[1:-1])


def _pair_ordered_items(fork: Items, upstream: Items) -> bool:
    """With no base, keyed items may differ between the sides; all others must correspond one to one."""
    ours = [item for item in fork if item.is_ordered_code]
    theirs = [item for item in upstream if item.is_ordered_code]
    if [item.node.kind for item in ours] != [item.node.kind for item in theirs]:
        return False
    for index, (one, other) in enumerate(zip(ours, theirs, strict=True)):
        one.id = other.id = ("place", index)
    return True


def _ending(items: Items) -> bytes | None:
    """The parent's text after its last item."""
    if not items:
        return None
    last = items[-1]
    end = last.node.end + len(last.separator) + len(last.tail)
    return last.parent.source[end : last.parent.end]


def _without_layout(items: Items) -> list[tuple[list[bytes], bytes, list[bytes]]]:
    return [(item.notes.split(), item.squeezed, item.tail.split()) for item in items]


def _is_multiline(slot: Slot) -> bool:
    return any(item and item.node.is_multiline for item in slot)


def _alone(slot: Slot, layout: Layout) -> _MergedItem:
    """An item that is taken from one version as it is."""
    item = slot.item
    return _MergedItem(slot, layout.shifted(item.text, slot.index(item), item.node), item.tail)


def _shift_new_lines(merged: Views, base: Node, sides: tuple[Node, Node], layout: Layout) -> Views:
    """One side spread a node of one line over several, while the other moved the line that it starts on."""
    if base.is_multiline or merged.base == base.text:
        return merged
    for side, node in zip((FORK, UPSTREAM), sides, strict=True):
        if merged.base == node.text:
            return agreed(layout.shifted(node.text, side, node))
    return merged


def _open_row(slot: Slot, notes: Views, node: Views, tail: Views) -> _MergedRow:
    base, fork, upstream, guess = (
        [_MergedItem(slot, above + text, after)] if text else []
        for above, text, after in zip(notes, node, tail, strict=True)
    )
    return _MergedRow(base, fork, upstream, guess)


def _print_rows(rows: Sequence[_MergedRow], layout: Layout, ending: bytes) -> Views:
    def printed(view: Iterable[list[_MergedItem]]) -> bytes:
        return _print_items(list(chain.from_iterable(view)), layout) + ending

    base = printed(row.base for row in rows)
    if all(row.is_agreed for row in rows):
        return agreed(base)
    fork = printed(row.fork for row in rows)
    upstream = printed(row.upstream for row in rows)
    return Views(base, fork, upstream, printed(row.guess for row in rows))


def _print_items(items: Sequence[_MergedItem], layout: Layout) -> bytes:
    if not items:
        return b""
    first, last = items[0], items[-1]
    parts = [*layout.link(None, first.slot), first.text]
    for before, after in pairwise(items):
        separator, gap = layout.link(before.slot, after.slot)
        if b"\n" not in gap and before.ends_in_line_comment:
            raise Unprintable  # The comment would swallow the next item.
        parts += [separator, before.tail, gap, after.text]
    separator, _ = layout.link(last.slot, None)
    return b"".join((*parts, separator, last.tail))
