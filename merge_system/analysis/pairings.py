"""The four matchings of a file, seen from one side, and what they say about moves."""

from collections import Counter
from collections.abc import Iterator
from functools import cache

from merge_system.analysis.matching import Matching
from merge_system.analysis.units import Unit
from merge_system.text.diff import matches

# How many siblings are searched for a neighbour.
_NEAR = 50


class Pairings:
    """`made` pairs the base with the side, and `kept` the side with the result. The other side has the same two."""

    def __init__(self, made: Matching, kept: Matching, other_made: Matching, other_kept: Matching) -> None:
        self.made, self.kept, self.other_made, self.other_kept = made, kept, other_made, other_kept
        self.reordered = cache(_reordered)
        self._counts = cache(_count_children)
        self.places = cache(_places_of_children)

    def is_moved(self, own: Unit, base: Unit) -> bool:
        return self._has_moved(self.made, base, own)

    def is_moved_by_other(self, base: Unit, other: Unit) -> bool:
        return self._has_moved(self.other_made, base, other)

    def _has_moved(self, matching: Matching, old: Unit, new: Unit) -> bool:
        if old.parent is None:
            return False
        return matching.new(old.parent) is not new.parent or old in self.reordered(matching, old.parent)

    def copies(self, unit: Unit, owner: Unit | None) -> int:
        return self._counts(owner)[_form(unit)] if owner else 0

    def is_in_deleted_code(self, own: Unit) -> bool:
        """Whether the other side deleted what the side added this unit to."""
        for owner in own.owners():
            if self.kept.new(owner):
                return False
            if base := self.made.old(owner):
                return self.other_made.new(base) is None
        return False

    def line_near(self, own: Unit) -> int:
        """Where in the result an absent unit would stand."""
        if own.parent is None:
            return 1
        for sibling in self._before(own):
            if standing := self.kept.new(sibling, moves=False):
                return standing.lines.stop - 1
        owner = self.kept.new(own.parent)
        return owner.lines.start if owner else self.line_near(own.parent)

    def _before(self, unit: Unit) -> Iterator[Unit]:
        """Its nearest earlier siblings, the nearest first."""
        assert unit.parent is not None
        index = self.places(unit.parent)[unit]
        return reversed(unit.parent.children[max(0, index - _NEAR) : index])

    def _neighbours(self, own: Unit) -> list[Unit]:
        """The base's units on either side of it."""
        assert own.parent is not None
        index = self.places(own.parent)[own]
        found = []
        for siblings in (self._before(own), own.parent.children[index + 1 : index + _NEAR]):
            inherited = (self.made.old(sibling, moves=False) for sibling in siblings)
            if base := next(filter(None, inherited), None):
                found.append(base)
        return found

    def has_lost_its_place(self, own: Unit) -> bool:
        """Whether the other side moved or deleted the code beside it, so that it had to go somewhere else."""
        for base in self._neighbours(own):
            other = self.other_made.new(base)
            if other is None or self.is_moved_by_other(base, other):
                return True
        return False


def _reordered(matching: Matching, old: Unit) -> set[Unit]:
    """The children of `old` that are under its partner, and out of their order there."""
    new = matching.new(old)
    if new is None or new.text == old.text:
        return set()
    partners = {found: child for child in old.children if (found := matching.new(child, moves=False))}
    before = list(partners.values())
    in_order = matches(before, [partners[child] for child in new.children if child in partners])
    return {child for index, child in enumerate(before) if index not in in_order}


def _places_of_children(owner: Unit) -> dict[Unit, int]:
    return {child: index for index, child in enumerate(owner.children)}


def _form(unit: Unit) -> bytes:
    return b"".join(unit.text.split())


def _count_children(owner: Unit) -> Counter[bytes]:
    return Counter(map(_form, owner.children))
