"""One side's edits to a list of items, and which of the two sides' edits stand next to each other."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property

from merge_system.resolve.replay.alignment import Alignment
from merge_system.resolve.replay.effects import Effects, effects_of, only_passes_names
from merge_system.resolve.replay.lexer import read_tokens
from merge_system.resolve.replay.renames import replacement_in
from merge_system.resolve.structure.items import Item, Items
from merge_system.syntax.comments import comment_style, split_comments
from merge_system.text.diff import common_ends, differing_lines
from merge_system.text.regexes import lazy_regex

_QUOTES = bytes.maketrans(b"'`", b'""')
_LAYOUT = b" \t\r\n,;\\"
_WHOLE_LINE = lazy_regex(rb"\n[^\S\n]*+\S[^\n]*+\n")


class Edit:
    """An insertion has no `old` item, and a deletion no `new` one.

    `span` is where it is in the base's text, and `stretch` is the number of its stretch of the list.
    """

    def __init__(self, path: str, old: Item | None, new: Item | None, span: tuple[int, int], stretch: int) -> None:
        self._path = path
        self.old = old
        self.new = new
        self.span = span
        self.stretch = stretch

    @property
    def item(self) -> Item:
        item = self.new or self.old
        assert item is not None
        return item

    @property
    def items(self) -> list[Item]:
        """The old one and the new one, as far as they exist."""
        return [item for item in (self.old, self.new) if item]

    @property
    def is_update(self) -> bool:
        return self.old is not None and self.new is not None

    @cached_property
    def code(self) -> tuple[bytes, bytes]:
        """The lines that differ, before and after, without comments."""
        before, after = differing_lines(self._code_of(self.old), self._code_of(self.new))
        return b"\n".join(before), b"\n".join(after)

    def _code_of(self, item: Item | None) -> bytes:
        return split_comments(self._path, item.node.text)[0] if item else b""

    @property
    def is_cosmetic(self) -> bool:
        """Whether it changes only comments, layout or quotes."""
        if self.item.node.is_comment:
            return True
        if not self.is_update:
            return self.item.squeezed in (b",", b";")
        old, new = (code.translate(_QUOTES, _LAYOUT) for code in self.code)
        return old == new

    @cached_property
    def _alignment(self) -> Alignment:
        """Of the lines that differ, below the first, which has the target of an assignment that goes on for several."""
        style = comment_style(self._path)
        heading = self._code_of(self.item).partition(b"\n")[0] + b"\n"
        if any(code and (code + b"\n").startswith(heading) for code in self.code):
            heading = b""
        before, after = (read_tokens(style, heading + code) for code in self.code)
        return Alignment(before, after)

    @cached_property
    def effects(self) -> Effects:
        node = self.item.node
        may_change_all = "parameter" in node.kind or node.language.traits.moves_values
        return effects_of(self._alignment, self._alignment.hunks, may_change_all=may_change_all)

    @property
    def only_replaces_literals(self) -> bool:
        side = self._alignment
        changed = [token for hunk in side.hunks for token in (*side.removed(hunk), *side.added(hunk))]
        return self.is_update and all(token.is_in_string or token.key[:1].isdigit() for token in changed)

    @property
    def only_passes_names(self) -> bool:
        """Whether all that it does is to give calls further arguments that are no literals."""
        side = self._alignment
        are_further = (not side.removed(hunk) and only_passes_names(side.added(hunk)) for hunk in side.hunks)
        return self.is_update and bool(side.hunks) and all(are_further)

    @cached_property
    def is_rename(self) -> bool:
        """Whether it only puts other names for the same things."""
        if self.old is None or self.new is None or self.old.node.language.data:
            return False
        side = self._alignment
        for hunk in side.hunks:
            found = replacement_in(side, hunk)
            if found is None or any(token.is_in_string for token in side.added(hunk)):
                return False
            if not found.is_rename(self.old.node.source, self.new.node.source):
                return False
        return bool(side.hunks)


def edits_in(
    path: str,
    stretches: Sequence[tuple[Items, Items]],
    base_by_id: Mapping[Hashable, Item],
    side_by_id: Mapping[Hashable, Item],
) -> list[Edit]:
    """`stretches` pairs the base's items with a side's. An ordered item that moved counts as inserted."""
    edits = []
    previous = None
    for index, (olds, news) in enumerate(stretches):
        place = _place(olds, previous, base_by_id)
        if olds:
            previous = olds[-1]
        for old in olds:
            if old.id not in side_by_id:
                edits.append(Edit(path, old, None, (old.node.start, old.node.end), index))
        for new in news:
            original = base_by_id.get(new.id)
            if original is None or (original not in olds and not new.commutes):
                edits.append(Edit(path, None, new, place, index))
            elif original.squeezed != new.squeezed:
                edits.append(Edit(path, original, new, _changed_span(original, new), index))
    return edits


def _place(olds: Items, previous: Item | None, base_by_id: Mapping[Hashable, Item]) -> tuple[int, int]:
    """Where in the base a stretch is. Without items of its own, it fills the gap after `previous`."""
    if olds:
        return olds[0].node.start, olds[-1].node.end
    following = previous.after if previous else base_by_id.get(0)
    start = previous.node.end if previous else 0
    return start, following.node.start if following else start


def _changed_span(old: Item, new: Item) -> tuple[int, int]:
    head, tail = common_ends(old.node.text, new.node.text)
    return old.node.start + head.size, old.node.start + tail.old


def neighbourhoods(
    base: bytes, fork: Sequence[Edit], upstream: Sequence[Edit]
) -> Iterator[tuple[list[Edit], list[Edit]]]:
    """The fork's and upstream's edits in each run that no untouched line interrupts, where both have some."""
    of_fork = set(fork)
    ours: list[Edit] = []
    theirs: list[Edit] = []
    end = 0
    for edit in sorted((*fork, *upstream), key=lambda edit: edit.span):
        if _WHOLE_LINE.search(base, end, edit.span[0]):
            if ours and theirs:
                yield ours, theirs
            ours, theirs = [], []
        if edit in of_fork:
            ours.append(edit)
        else:
            theirs.append(edit)
        end = max(end, edit.span[1])
    if ours and theirs:
        yield ours, theirs
