"""The white space and separators between merged items, in the style of the side that restyled them."""

from collections.abc import Sequence

from merge_system.resolve.structure.items import Item
from merge_system.resolve.structure.sequence import Slot
from merge_system.syntax.tree import Node

Link = tuple[bytes, bytes]
"""The separator after one item, and the gap before the next."""


class Unprintable(Exception):
    """The items cannot be laid out without changing what they mean."""


def newest(base: bytes | None, fork: bytes | None, upstream: bytes | None) -> bytes:
    """Layout needs no question: a changed version wins, and upstream's where both changed."""
    return next((text for text in (upstream, fork) if text is not None and text != base), base or b"")


def _indentation(gap: bytes) -> bytes | None:
    return gap.rpartition(b"\n")[2] if b"\n" in gap else None


class Layout:
    def __init__(self, versions: Sequence[Sequence[Item]]) -> None:
        self._versions = versions
        self._indents = [self._indent_of(items) for items in versions]
        self._indent = newest(*self._indents)
        self._usual = [
            next(
                (
                    (i.separator, i.after.gap)
                    for i in reversed(items)
                    if i.node.named and i.after and i.after.node.named
                ),
                None,
            )
            for items in versions
        ]
        # Where one side spread a one-line list over lines, or gathered it, the other's new items follow suit.
        spread = [self._is_spread(items) for items in versions]
        self._restyler = next((side for side in (2, 1) if None not in spread and spread[side] != spread[0]), None)

    @staticmethod
    def _is_spread(items: Sequence[Item]) -> bool | None:
        kept = [item for item in items if item.node.named and isinstance(item.id, int) and item.before]
        return all(b"\n" in item.gap for item in kept) if kept else None

    @staticmethod
    def _indent_of(items: Sequence[Item]) -> bytes | None:
        kept = (_indentation(item.gap) for item in items if item.node.named and isinstance(item.id, int))
        return next((indent for indent in kept if indent is not None), None)

    def shifted(self, text: bytes, side: int, node: Node | None = None) -> bytes:
        """`text` from one side, moved to the indentation that the result has."""
        own = self._indents[side]
        if own is None or own == self._indent or b"\n" not in text:
            return text
        if node and any(part.is_literal and part.is_multiline for part in (node, *node.descendants())):
            raise Unprintable
        first, *rest = text.split(b"\n")
        moved = [
            self._indent + line[len(own) :] if line.startswith(own) and (line.strip() or index == len(rest)) else line
            for index, line in enumerate(rest, 1)
        ]
        return b"\n".join([first, *moved])

    def link(self, before: Slot | None, after: Slot | None) -> Link:
        if before is None:
            return b"", newest(*(items[0].gap if items else None for items in self._versions))
        if after is None:
            return self._last_separator(before), b""
        together = [
            (a.separator, b.gap) if a and b and a.after is b else None for a, b in zip(before, after, strict=True)
        ]
        if all(together):
            return _newest_link(together)
        if not after.item.node.named:
            closing = [item.gap if item else None for item in after]
            separator = (
                self._last_separator(before) if not any(together[1:]) or self._restyler else _newest_link(together)[0]
            )
            return separator, newest(*closing) if self._restyler or not any(together) else _newest_link(together)[1]
        if not before.item.node.named and (self._restyler or not any(together)):
            return b"", newest(*(item.after.gap if item and item.after else None for item in before))
        if self._restyler and not together[self._restyler] and (usual := self._usual[self._restyler]):
            return usual
        for side in (2, 1, 0):
            if link := together[side]:
                return link[0], self.shifted(link[1], side)
        return self._between_strangers(before, after)

    def _last_separator(self, last: Slot) -> bytes:
        """Whether a list ends in a comma is a style; a semicolon belongs to its statement."""
        own = newest(*(item.separator if item else None for item in last))
        if own.strip() == b";" or not last.item.node.named or last.item.node.is_comment:
            return own
        finals = [next((i.separator for i in reversed(items) if i.node.named), None) for items in self._versions]
        return newest(*finals) if newest(*finals).strip() != b";" or last.item.role else own

    def _between_strangers(self, before: Slot, after: Slot) -> Link:
        """Two items that no version has side by side."""
        following = [
            (i.separator, self.shifted(i.after.gap, side))
            for side, i in enumerate(before)
            if i and i.after and i.after.node.named
        ]
        leading = [
            (i.before.separator, self.shifted(i.gap, side))
            for side, i in enumerate(after)
            if i and i.before and i.before.node.named
        ]
        known = following + leading or [link for link in self._usual if link]
        if known:
            # After a heading, say, the heading's own gap holds.
            unlike = before.item.node.kind != after.item.node.kind
            heads = (
                unlike
                and following
                and any(i and i.after and i.after.node.kind == after.item.node.kind for i in before)
            )
            gap = following[-1][1] if heads else known[-1][1]
            if before.item.node.is_multiline and not before.item.node.language.data:
                gap = max((link[1] for link in known), key=lambda gap: gap.count(b"\n"))
            return before.item.separator or known[0][0], gap
        item = after.item
        comma = b"," if item.role and item.role.kind == "element" else b""
        if b"\n" in item.gap or item.before:
            return before.item.separator or comma, item.gap or b" "
        return comma, (b"\r\n" if b"\r\n" in item.node.source else b"\n") + item.node.indentation


def _newest_link(links: Sequence[Link | None]) -> Link:
    separators, gaps = ([link and link[part] for link in links] for part in (0, 1))
    return newest(*separators), newest(*gaps)
