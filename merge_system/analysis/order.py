"""Whether a side's statements and list items stand in the result in the order that it gave them."""

from collections.abc import Iterator, Sequence

from merge_system.analysis.pairings import Pairings
from merge_system.analysis.units import Unit
from merge_system.analysis.verdicts import Verdict
from merge_system.text.diff import matches


def misordered(pairs: Pairings, own: Unit, result: Unit) -> Iterator[tuple[Unit, Unit, Verdict]]:
    """The children that have changed places, each with its unit in the result."""
    if not pairs.reordered(pairs.kept, own):
        return
    if pairs.kept.new(own) is not result:
        # The matcher paired it with a like neighbour, so the partners of its children are not in `result`.
        return
    yield from _across_dividers(pairs, own, result)
    fixed = [child for child in own.children if _must_keep_its_place(pairs, child)]
    if all(child.is_list_item for child in fixed) and _is_sorted(result.children):
        return
    standing = _in_result(pairs, fixed)
    before = pairs.places(own)
    after = {child: pairs.places(result)[found] for child, found in standing.items()}
    in_order = matches(fixed, sorted(after, key=after.__getitem__))
    base = pairs.made.old(own)
    was_reordered = base is not None and bool(pairs.reordered(pairs.made, base))
    written = [child for child in standing if _is_written(pairs, child)]
    for index, child in enumerate(fixed):
        if index in in_order:
            continue
        if was_reordered and pairs.made.old(child):
            yield child, standing[child], Verdict("lost", "order")
        elif child in written or _has_crossed(child, written, before, after):
            yield child, standing[child], Verdict("damaged", "order")
        else:
            yield child, standing[child], Verdict("reworded", "order")


def _in_result(pairs: Pairings, units: Sequence[Unit]) -> dict[Unit, Unit]:
    """Those that the result has under the same owner."""
    return {unit: found for unit in units if (found := pairs.kept.new(unit, moves=False))}


def _has_crossed(unit: Unit, siblings: Sequence[Unit], before: dict[Unit, int], after: dict[Unit, int]) -> bool:
    """`before` and `after` are the places of the side's units, on that side and in the result."""
    return any((before[unit] < before[sibling]) != (after[unit] < after[sibling]) for sibling in siblings)


def _across_dividers(pairs: Pairings, own: Unit, result: Unit) -> Iterator[tuple[Unit, Unit, Verdict]]:
    """The side's new children that have gone to the other side of a divider, or as one past a sibling."""
    standing = _in_result(pairs, own.children)
    dividers = [child for child in standing if child.is_divider and pairs.copies(child, own) == 1]
    if not dividers:
        return
    after = {child: pairs.places(result)[found] for child, found in standing.items()}
    for child, found in standing.items():
        if child.is_ordered or pairs.made.old(child) or pairs.other_kept.old(found, moves=False):
            continue
        bounds = list(standing) if child.is_divider else dividers
        fixed = [unit for unit in bounds if not _is_moved_since(pairs, unit)]
        if _has_crossed(child, fixed, pairs.places(own), after):
            yield child, found, Verdict("damaged", "order")


def past_replacements(pairs: Pairings, own: Unit) -> Iterator[tuple[Unit, Unit, Verdict]]:
    """The side's new statements that have crossed what the other side put in place of their neighbour."""
    for child in own.children:
        if pairs.made.old(child, moves=False) or not child.is_ordered or child.is_list_item:
            continue
        standing = pairs.kept.new(child, moves=False)
        if standing is None or pairs.other_kept.old(standing, moves=False):
            continue
        for step in (-1, 1):
            successor = _successor(pairs, pairs.made.old(child.sibling(step), moves=False))
            if successor and successor is standing.sibling(-step) and not pairs.kept.old(successor, moves=False):
                yield child, standing, Verdict("damaged", "order")


def _successor(pairs: Pairings, base: Unit | None) -> Unit | None:
    """In the result, the one statement that the other side has in place of this one."""
    if base is None or not base.is_ordered:
        return None
    if edited := pairs.other_made.new(base):
        return None if pairs.is_moved_by_other(base, edited) else pairs.other_kept.new(edited, moves=False)
    block = pairs.other_made.new(base.parent)
    if block is None or base.parent is None or len(block.children) != len(base.parent.children):
        return None
    theirs = block.children[pairs.places(base.parent)[base]]
    return None if pairs.other_made.old(theirs) else pairs.other_kept.new(theirs, moves=False)


def _is_written(pairs: Pairings, own: Unit) -> bool:
    base = pairs.made.old(own)
    return base is None or not own.is_like(base)


def _is_moved_since(pairs: Pairings, own: Unit) -> bool:
    base = pairs.made.old(own)
    other = pairs.other_made.new(base)
    return base is not None and other is not None and pairs.is_moved_by_other(base, other)


def _must_keep_its_place(pairs: Pairings, own: Unit) -> bool:
    result = pairs.kept.new(own, moves=False)
    if result is None or not own.is_ordered:
        return False
    assert own.parent is not None and result.parent is not None
    # Which of several equal units is which cannot be told.
    if pairs.copies(own, own.parent) > 1 or pairs.copies(result, result.parent) > 1:
        return False
    base = pairs.made.old(own)
    if base is None:
        return pairs.other_kept.old(result, moves=False) is None and not pairs.has_lost_its_place(own)
    if own.tokens == base.tokens != result.tokens:
        return False  # Whoever edited it answers for its place.
    other = pairs.other_made.new(base)
    if other is None or pairs.is_moved_by_other(base, other):
        return False
    # In a block that is the other side's to the letter, only the side's own move can have been undone.
    is_theirs = other.parent is not None and other.parent.text == result.parent.text
    return not is_theirs or pairs.is_moved(own, base) or bool(pairs.reordered(pairs.made, base.parent))


def _is_sorted(units: Sequence[Unit]) -> bool:
    texts = [unit.text.lower() for unit in units]
    return len(texts) > 3 and texts == sorted(texts)
