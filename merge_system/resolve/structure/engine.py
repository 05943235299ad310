"""Merging three versions of a node, from the root down to where the sides part ways."""

from collections.abc import Sequence
from math import nextafter
from typing import NamedTuple

from merge_system.plan.file_kinds import is_manifest
from merge_system.resolve.resolution import Step
from merge_system.resolve.structure.items import Item, identify, items_of, words
from merge_system.resolve.structure.layout import Layout, Unprintable, newest
from merge_system.resolve.structure.sequence import Clash, SequenceMerge, Slot, free_sorted_lists
from merge_system.syntax.tree import Node
from merge_system.text.diff import similarity
from merge_system.text.draft import merge_lines, pick
from merge_system.text.versions import higher_version

NO_GUESS = b"\0?"
_QUOTES = (b'"', b"'")


class Views(NamedTuple):
    """Merged text, with each side in turn filled in wherever they disagree.

    `guess` fills in the likeliest text, or NO_GUESS.
    """

    base: bytes
    fork: bytes
    upstream: bytes
    guess: bytes

    @property
    def settled(self) -> bool:
        return self.base == self.fork == self.upstream


def _agreed(text: bytes) -> Views:
    return Views(text, text, text, text)


def _merge_text(base: bytes, fork: bytes, upstream: bytes) -> Views:
    """By whole lines, as git would."""
    if isinstance(chosen := pick(base, fork, upstream), bytes):
        return _agreed(chosen)
    if b"\n" in base:
        draft = merge_lines(base + b"\n", fork + b"\n", upstream + b"\n")
        if not draft.regions:
            return _agreed(draft.render()[:-1])
    return Views(base, fork, upstream, NO_GUESS)


def _merge_comment(base: bytes, fork: bytes, upstream: bytes) -> Views:
    if fork.split() == upstream.split():
        return _agreed(newest(base, fork, upstream))
    if base.split() in (fork.split(), upstream.split()):
        return _agreed(upstream if fork.split() == base.split() else fork)
    merged = _merge_text(base, fork, upstream)
    # Two wordings of a comment on one new item: upstream took the fork's patch.
    return merged if base or merged.settled else merged._replace(guess=upstream)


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
        texts = (base.text if base else b"", fork.text, upstream.text)
        if base is None and fork.text != upstream.text:
            return self._merge_additions(fork, upstream)
        clash = Views(*texts, NO_GUESS)
        if isinstance(chosen := pick(*texts), bytes):
            return _agreed(chosen)
        assert base is not None
        if not is_root and self._is_uncontested(texts) and (merged := _merge_text(*texts)).settled:
            return merged
        if not (base.children and fork.children and upstream.children and base.kind == fork.kind == upstream.kind):
            return self._merge_leaves(base, fork, upstream) or self._wrapped(base, fork, upstream) or clash
        if not is_root and (_changes_depth(base, fork) or _changes_depth(base, upstream)):
            return self._wrapped(base, fork, upstream) or clash
        return self._merge_children(base, fork, upstream) or clash

    def _is_uncontested(self, texts: Sequence[bytes]) -> bool:
        """Another alignment than git's may hide a real conflict."""
        lines = (map(bytes.strip, text.split(b"\n")) for text in texts[1:])
        return self._contested is not None and all(map(self._contested.isdisjoint, lines))

    def _merge_additions(self, fork: Node, upstream: Node) -> Views:
        """Both sides added a node of one name."""
        if fork.is_like(upstream):
            self._note("same-addition-once", fork)
            return _agreed(upstream.text)
        joinable = (
            fork.language.data
            or fork.kind == "section"
            or (fork.role and fork.role.kind == "import")
            or self._in_import
        )
        if joinable and fork.kind == upstream.kind and fork.children and upstream.children:
            outer, self._in_import = self._in_import, not fork.language.data
            merged = self._merge_children(None, fork, upstream)
            self._in_import = outer
            if merged:
                return merged
        if higher := self._higher_version(None, fork.text, upstream.text):
            self._note("same-addition", fork)
            return Views(b"", fork.text, upstream.text, higher)
        if alike := similarity(words(fork.text), words(upstream.text)) >= 0.8:
            self._note("same-addition", fork)
        return Views(b"", fork.text, upstream.text, upstream.text if alike else NO_GUESS)

    def _higher_version(self, base: bytes | None, fork: bytes, upstream: bytes) -> bytes | None:
        return higher_version(base, fork, upstream) if is_manifest(self._path) else None

    def _merge_leaves(self, base: Node, fork: Node, upstream: Node) -> Views | None:
        texts = (base.text, fork.text, upstream.text)
        if higher := self._higher_version(*texts):
            self._note("higher-version", fork)
            return _agreed(higher)
        if all(text[:1] == text[-1:] in _QUOTES and not set(text[1:-1]) & set(b"\"'\\$#") for text in texts):
            quote, content = (pick(*(text[part] for text in texts)) for part in (slice(1), slice(1, -1)))
            if isinstance(quote, bytes) and isinstance(content, bytes):
                self._note("reformat", fork)
                return _agreed(quote + content + quote)
        for restyled, edited in ((fork, upstream), (upstream, fork)):
            if not edited.is_multiline and restyled.is_like(base):
                self._note("reformat", fork)
                return _agreed(edited.text)
        return None

    def _wrapped(self, base: Node, fork: Node, upstream: Node) -> Views | None:
        """One side put the node inside another, and the other side edited it."""
        for wrapper, edited in ((fork, upstream), (upstream, fork)):
            if edited.kind != base.kind or wrapper.text.count(base.text) != 1 or base.text in edited.text:
                continue
            if base.children and any(
                node.text == base.text and node.kind == base.kind for node in wrapper.descendants()
            ):
                self._note("wrapped", fork)
                return Views(base.text, fork.text, upstream.text, wrapper.text.replace(base.text, edited.text))
        return None

    def _merge_children(self, base: Node | None, fork: Node, upstream: Node) -> Views | None:
        nodes = (base, fork, upstream)
        versions = [items_of(node) if node else [] for node in nodes]
        free_sorted_lists(versions)
        for side in versions[1:]:
            identify(versions[0], side)
        if base is None and not _pair_frames(*versions[1:]):
            return None
        known_steps = len(self.steps)
        before, ours, theirs = versions
        rows = SequenceMerge(self._path, before, ours, theirs, lambda rule, item: self._note(rule, item.node)).merge()
        ending = newest(
            *(
                node.source[_end(items) : node.end] if node else None
                for node, items in zip(nodes, versions, strict=True)
            )
        )
        try:
            layout = Layout(versions)
            printed = [self._print_row(row, layout) for row in rows]
            agreed = all(views[0] is views[1] for views in printed)
            texts = [
                _join([piece for views in printed for piece in views[view]], layout) + ending
                for view in range(1 if agreed else 4)
            ]
        except Unprintable:
            del self.steps[known_steps:]
            return None
        if agreed and len(self.steps) == known_steps:
            self._note_neighbours(versions, fork)
        return _agreed(texts[0]) if agreed else Views(*texts)

    def _note_neighbours(self, versions: Sequence[Sequence[Item]], fork: Node) -> None:
        squeezed = [[(item.notes.split(), item.squeezed, item.tail.split()) for item in items] for items in versions]
        if squeezed[0] in squeezed[1:]:
            self._note("reformat", fork)
            return
        known = {item.squeezed for item in versions[0]}
        changed = [item for items in versions[1:] for item in items if item.squeezed not in known]
        rule = "neighbours" if all(item.on_own_line for item in changed) else "one-statement"
        self._note(rule, changed[0].node if changed else fork)

    def _print_row(self, row: Slot | Clash, layout: Layout) -> Sequence[list["_MergedItem"]]:
        """The row's pieces in each of the four views."""
        if isinstance(row, Slot):
            return self._print_slot(row, layout)
        slots = (
            [Slot(item, None, None) for item in row.base],
            [Slot(None, item, None) for item in row.fork],
            [Slot(None, None, item) for item in row.upstream],
            row.guess or (),
        )
        views = [[piece for slot in view for piece in self._print_slot(slot, layout)[3]] for view in slots]
        if row.guess is None:
            views[3] = [piece._replace(text=NO_GUESS) for piece in views[1] or views[2]]
        return views

    def _print_slot(self, slot: Slot, layout: Layout) -> Sequence[list["_MergedItem"]]:
        base, fork, upstream = slot
        if not (fork and upstream):
            side = next(index for index in (2, 1, 0) if slot[index])
            item = slot.item
            return [[_MergedItem(slot, layout.shifted(item.text, side, item.node), item.tail)]] * 4
        if fork.text == upstream.text and fork.tail == upstream.tail:
            return [[_MergedItem(slot, fork.text, fork.tail)]] * 4
        notes = _merge_comment(*(layout.shifted(item.notes, side) if item else b"" for side, item in enumerate(slot)))
        tail = _merge_comment(base.tail if base else b"", fork.tail, upstream.tail)
        node = self.merge(base.node if base else None, fork.node, upstream.node)
        if base and not base.node.is_multiline and node.settled:
            # One side made it longer while the other moved the line that it starts on.
            for side, item in ((1, fork), (2, upstream)):
                if node.base == item.node.text != base.node.text:
                    node = _agreed(layout.shifted(node.base, side, item.node))
                    break
        if notes.settled and node.settled and tail.settled:
            return [[_MergedItem(slot, notes.base + node.base, tail.base)]] * 4
        if not node.settled and not any(item and item.node.is_multiline for item in slot):
            # A comment on a contested line is about its own side's text.
            tail = Views(base.tail if base else b"", fork.tail, upstream.tail, tail.guess)
        return [
            [_MergedItem(slot, above + text, after)] if text else []
            for above, text, after in zip(notes, node, tail, strict=True)
        ]


class _MergedItem(NamedTuple):
    slot: Slot
    text: bytes
    tail: bytes

    @property
    def ends_in_line_comment(self) -> bool:
        comment = self.tail or self.text * self.slot.item.node.is_comment
        return bool(comment) and not comment.endswith((b"*/", b"-->"))


def _end(items: Sequence[Item]) -> int:
    last = items[-1]
    return last.node.end + len(last.separator) + len(last.tail)


def _join(pieces: Sequence[_MergedItem], layout: Layout) -> bytes:
    parts = []
    for before, after in zip([None, *pieces], [*pieces, None], strict=True):
        if before or after:
            separator, gap = layout.link(before and before.slot, after and after.slot)
            if before and after and before.ends_in_line_comment and b"\n" not in gap:
                raise Unprintable
            parts += [separator, before.tail if before else b"", gap, after.text if after else b""]
    return b"".join(parts)


def _pair_frames(fork: Sequence[Item], upstream: Sequence[Item]) -> bool:
    """With no base, keyed items may differ between the sides; all others must correspond one to one."""
    frames = [[item for item in items if not item.commutes and not item.node.is_comment] for items in (fork, upstream)]
    if [item.node.kind for item in frames[0]] != [item.node.kind for item in frames[1]]:
        return False
    for index, pair in enumerate(zip(*frames, strict=True)):
        for item in pair:
            item.id = ("frame", index)
    return True


def _changes_depth(base: Node, side: Node) -> bool:
    """Whether one is more like something inside the other: a call wrapped in a call, or a longer `a && b`."""
    if max(len(base.text), len(side.text)) > 4000 or base.role:
        return False
    keys = [{node.role.key for node in parent.children if node.role} for parent in (base, side)]
    inner, outer = sorted((base, side), key=lambda node: len(node.text))
    wanted = words(inner.text)
    bar = similarity(wanted, words(outer.text))
    if keys[0] and keys[0] <= keys[1]:
        # With all its keys still there, only a copy of the whole shows a wrapping.
        bar = max(bar, nextafter(1, 0))
    pending = list(outer.children) if wanted and bar < 1 else []
    while pending:
        node = pending.pop()
        if len(node.text) * 2 > len(inner.text):
            if node.kind == inner.kind and similarity(wanted, words(node.text)) > bar:
                return True
            pending += node.children
    return False
