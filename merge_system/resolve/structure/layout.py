"""The white space and separators between merged items, in the style of the side that restyled them."""

from collections.abc import Sequence

from merge_system.resolve.structure.items import BASE, FORK, UPSTREAM, Item, Items
from merge_system.resolve.structure.sequence import Slot
from merge_system.syntax.tree import Node

Link = tuple[bytes, bytes]
"""The separator after one item, and the gap before the next."""


class Unprintable(Exception):
    """The items cannot be laid out without changing what they mean."""


def newest(base: bytes | None, fork: bytes | None, upstream: bytes | None) -> bytes:
    """Layout needs no question: a changed version wins, and upstream's where both changed."""
    if upstream is not None and upstream != base:
        return upstream
    if fork is not None and fork != base:
        return fork
    return base or b""


class Layout:
    """For one list of items. Brackets and keywords are items too, whose nodes are not `named`."""

    def __init__(self, versions: Sequence[Items]) -> None:
        self._versions = versions
        self._indents = [_indentation_of(items) for items in versions]
        self._indent = newest(*self._indents)
        self._usual_links = [_last_inner_link(items) for items in versions]
        self._restyler = _find_restyler(versions)
        self._links: dict[tuple[Slot | None, Slot | None], Link] = {}

    def shifted(self, text: bytes, side: int, node: Node | None = None) -> bytes:
        """`text` from one side, moved to the indentation that the result has."""
        own = self._indents[side]
        if own is None or own == self._indent or b"\n" not in text:
            return text
        if node and any(part.is_literal and part.is_multiline for part in (node, *node.descendants())):
            raise Unprintable
        lines = text.split(b"\n")
        last = len(lines) - 1
        for index in range(1, len(lines)):
            line = lines[index]
            # A blank last line is the indentation of whatever follows the text.
            if line.startswith(own) and (line.strip() or index == last):
                lines[index] = self._indent + line.removeprefix(own)
        return b"\n".join(lines)

    def link(self, before: Slot | None, after: Slot | None) -> Link:
        """What stands between two items of the result. None is the start or the end of the list."""
        # A list with a conflict is printed four times, and most of its links are the same each time.
        link = self._links.get((before, after))
        if link is None:
            link = self._links[before, after] = self._choose_link(before, after)
        return link

    def _choose_link(self, before: Slot | None, after: Slot | None) -> Link:
        if before is None:
            return b"", newest(*(items[0].gap if items else None for items in self._versions))
        if after is None:
            return self._last_separator(before), b""
        if not after.item.node.named and _is_rest(before):
            return b"", newest(*(item.gap if item else None for item in after))
        links = _links_between(before, after)
        if all(links):
            return _newest_link(links)
        if not after.item.node.named:
            return self._before_bracket(before, after, links)
        if not before.item.node.named and (self._restyler is not None or not any(links)):
            return b"", _gap_after(before)
        return self._from_one_version(links) or self._between_strangers(before, after)

    def _before_bracket(self, before: Slot, bracket: Slot, links: Sequence[Link | None]) -> Link:
        separator, _ = _newest_link(links)
        is_restyled = self._restyler is not None
        if is_restyled or not (links[FORK] or links[UPSTREAM]):
            separator = self._last_separator(before)
        return separator, newest(*(item.gap if item else None for item in bracket))

    def _from_one_version(self, links: Sequence[Link | None]) -> Link | None:
        """The restyling side's style, else the link in the newest version that has the two items side by side."""
        restyler = self._restyler
        if restyler is not None and not links[restyler] and self._usual_links[restyler]:
            return self._usual_links[restyler]
        for side in (UPSTREAM, FORK, BASE):
            if link := links[side]:
                separator, gap = link
                return separator, self.shifted(gap, side)
        return None

    def _last_separator(self, last: Slot) -> bytes:
        """Whether a list ends in a comma is a style; a semicolon belongs to its statement."""
        own = newest(*(item.separator if item else None for item in last))
        node = last.item.node
        if own.strip() == b";" or not node.named or node.is_comment:
            return own
        usual = newest(*map(_final_separator, self._versions))
        if usual.strip() == b";" and last.item.role is None:
            return own
        return usual

    def _between_strangers(self, before: Slot, after: Slot) -> Link:
        """Two items that no version has side by side are linked as they are to their other neighbours."""
        following = self._links_after(before)
        known = following + self._links_before(after)
        if not known:
            known = [link for link in self._usual_links if link]
        if not known:
            return _invented_link(before.item, after.item)
        separator = before.item.separator or known[0][0]
        node = before.item.node
        if node.is_multiline and not node.language.data:
            # A block of code keeps the most blank lines that either had around it.
            return separator, max((gap for _, gap in known), key=lambda gap: gap.count(b"\n"))
        if following and _is_heading_for(before, after.item):
            return separator, following[-1][1]
        return separator, known[-1][1]

    def _links_after(self, slot: Slot) -> list[Link]:
        """The link to the next item, in each version where that is no bracket."""
        links = []
        for side, item in enumerate(slot):
            if item and item.after and item.after.node.named:
                links.append((item.separator, self.shifted(item.after.gap, side)))
        return links

    def _links_before(self, slot: Slot) -> list[Link]:
        """The link from the previous item, in each version where that is no bracket."""
        links = []
        for side, item in enumerate(slot):
            if item and item.before and item.before.node.named:
                links.append((item.before.separator, self.shifted(item.gap, side)))
        return links


def _is_rest(slot: Slot) -> bool:
    """No comma may follow a `...rest` that ends a list. One that has a comma on its own side is a spread."""
    dotted = [item for item in slot if item and item.node.text.startswith(b"..")]
    return bool(dotted) and not any(item.separator for item in dotted)


def _inherited(items: Items) -> list[Item]:
    """Those that the base has too, without brackets. Only they show how a side changed the style."""
    return [item for item in items if item.node.named and not item.is_new]


def _indentation_of(items: Items) -> bytes | None:
    for item in _inherited(items):
        if b"\n" in item.gap:
            return item.gap.rpartition(b"\n")[2]
    return None


def _find_restyler(versions: Sequence[Items]) -> int | None:
    """The side that spread a one-line list over lines, or gathered it. The other's new items follow suit."""
    is_spread = []
    for items in versions:
        gaps = [item.gap for item in _inherited(items) if item.before]
        if not gaps:
            return None
        is_spread.append(all(b"\n" in gap for gap in gaps[1:] or gaps))
    for side in (UPSTREAM, FORK):
        if is_spread[side] != is_spread[BASE]:
            return side
    return None


def _last_inner_link(items: Items) -> Link | None:
    """The last link between two items of which neither is a bracket."""
    for item in reversed(items):
        if item.node.named and item.after and item.after.node.named:
            return item.separator, item.after.gap
    return None


def _final_separator(items: Items) -> bytes | None:
    for item in reversed(items):
        if item.node.named:
            return item.separator
    return None


def _links_between(before: Slot, after: Slot) -> list[Link | None]:
    """For each version, the link between the two items if they stand side by side there."""
    links: list[Link | None] = []
    for first, second in zip(before, after, strict=True):
        if first and second and first.after is second:
            links.append((first.separator, second.gap))
        else:
            links.append(None)
    return links


def _newest_link(links: Sequence[Link | None]) -> Link:
    base, fork, upstream = links
    if base and base == fork == upstream:
        return base
    separators = [link[0] if link else None for link in links]
    gaps = [link[1] if link else None for link in links]
    return newest(*separators), newest(*gaps)


def _gap_after(slot: Slot) -> bytes:
    return newest(*(item.after.gap if item and item.after else None for item in slot))


def _is_heading_for(slot: Slot, item: Item) -> bool:
    """Whether `slot` is of another kind than `item`, and some version has it followed by one of that kind."""
    if slot.item.node.kind == item.node.kind:
        return False
    return any(version and version.after and version.after.node.kind == item.node.kind for version in slot)


def _invented_link(before: Item, after: Item) -> Link:
    """For a list in which no version has two items."""
    comma = b"," if after.kind == "element" else b""
    if b"\n" in after.gap or after.before:
        return before.separator or comma, after.gap or b" "
    newline = b"\r\n" if b"\r\n" in after.node.source else b"\n"
    return comma, newline + after.node.indentation
