"""Items that a side moved. Matching by place and likeness takes them for new, or for edits of others."""

from collections.abc import Hashable, Iterable, Sequence

from merge_system.resolve.structure.items import BASE, FORK, UPSTREAM, Item, Items, ids_of

# Each search reads the whole list, so a very long one with many edits is left to a person.
_MAX_COMPARED = 500_000


def moved_items(base: Items, side: Items) -> set[Hashable]:
    """The ordered items that left one place and came to another, by their ids at both."""
    kept = set(ids_of(side))
    gone = {item.squeezed: item.id for item in base if item.id not in kept and item.node.named}
    moved: set[Hashable] = set()
    for item in side:
        if item.is_new and item.is_ordered_code and item.squeezed in gone:
            moved.update((item.id, gone[item.squeezed]))
    return moved


def lives_on_in_one(item: Item, fork: Items, upstream: Items) -> bool:
    """Whether a block that both sides seem to have deleted has only gone deeper on one, as its first line shows."""
    heading, _, rest = item.node.text.partition(b"\n")
    if not rest or not fork or not upstream or item.parent.text.count(heading) > 1:
        return False
    return (heading + b"\n" in fork[0].parent.text) != (heading + b"\n" in upstream[0].parent.text)


def any_mispaired(versions: Sequence[Items], slots: Iterable[Sequence[Item | None]]) -> bool:
    """Whether a side seems to have edited an item that it has in truth moved, as when two branches change places.

    The other side's edit, to it or to the statement that it is part of, would then land in the wrong code.
    """
    edited = []
    for base, fork, upstream in slots:
        if base and fork and upstream and _edits_would_meet(base, fork, upstream):
            edited.append((base, fork, upstream))
    base_items = versions[BASE]
    if len(edited) * len(base_items) > _MAX_COMPARED:
        return True
    for base, fork, upstream in edited:
        for item, siblings in ((fork, versions[FORK]), (upstream, versions[UPSTREAM])):
            if _lives_elsewhere(base, base_items, item, siblings) or _lives_elsewhere(item, siblings, base, base_items):
                return True
    return False


def _edits_would_meet(base: Item, fork: Item, upstream: Item) -> bool:
    """Whether a wrong pairing of an item without a key would matter: both changed it, or it is part of a line."""
    if base.role or fork.squeezed == upstream.squeezed:
        return False
    both_changed = base.squeezed not in (fork.squeezed, upstream.squeezed)
    return both_changed or not base.on_own_line


def _lives_elsewhere(item: Item, siblings: Items, counterpart: Item, others: Items) -> bool:
    """Whether another version has `item` unchanged, though not in its seeming `counterpart`."""
    if _copies(item, [counterpart]):
        return False
    return 0 < _copies(item, siblings) <= _copies(item, others)


def _copies(item: Item, among: Items) -> int:
    """How often the item's words stand in a row."""
    if not item.words:
        return 0
    wanted = _spaced(item)
    return sum(_spaced(other).count(wanted) for other in among if item.words[-1] in other.squeezed)


def _spaced(item: Item) -> bytes:
    """Each word between spaces of its own, so that a search finds whole words only."""
    return b" %b " % b"  ".join(item.words)
