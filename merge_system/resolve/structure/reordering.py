"""Items that a side moved. Matching by place and likeness takes them for new, or for edits of others."""

from collections.abc import Hashable, Iterable, Sequence

from merge_system.resolve.structure.items import Item

Items = Sequence[Item]

# Each search reads the whole list, so a very long one with many edits is left to a person.
_MAX_COMPARED = 500_000


def moved_items(base: Items, side: Items) -> set[Hashable]:
    """The ordered items that left one place and came to another, by their ids at both."""
    kept = {item.id for item in side}
    gone = {item.squeezed: item.id for item in base if item.id not in kept and item.node.named}
    came = (item for item in side if not (isinstance(item.id, int) or item.commutes or item.node.is_comment))
    return {identity for item in came if item.squeezed in gone for identity in (item.id, gone[item.squeezed])}


def any_mispaired(versions: Sequence[Items], slots: Iterable[Sequence[Item | None]]) -> bool:
    """Whether a side seems to have edited an item that it has in truth moved, as when two branches change places.

    The other side's edit, to it or to the statement that it is part of, would then land in the wrong code.
    """
    edited = [
        (base, fork, upstream)
        for base, fork, upstream in slots
        if base and fork and upstream and not base.role and fork.squeezed != upstream.squeezed
        if not base.on_own_line or base.squeezed not in (fork.squeezed, upstream.squeezed)
    ]
    before = versions[0]
    return len(edited) * len(before) > _MAX_COMPARED or any(
        _lives_elsewhere(base, before, item, items) or _lives_elsewhere(item, items, base, before)
        for base, *sides in edited
        for item, items in zip(sides, versions[1:], strict=True)
    )


def _lives_elsewhere(item: Item, siblings: Items, counterpart: Item, others: Items) -> bool:
    """Whether another version has `item` unchanged, though not in its seeming `counterpart`."""
    return not _copies(item, [counterpart]) and _copies(item, others) >= _copies(item, siblings) > 0


def _copies(item: Item, among: Items) -> int:
    """How often the item's words stand in a row."""
    run = b"  ".join(item.words)
    holders = (other for other in among if item.words and item.words[-1] in other.squeezed)
    return sum((b" %b " % b"  ".join(other.words)).count(b" %b " % run) for other in holders)
