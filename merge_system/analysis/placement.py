"""Whether a unit stands in the result where its side put it: under the same owner, in the same order, and live."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise

from merge_system.analysis.compare import Verdict
from merge_system.analysis.matching import Matching
from merge_system.analysis.tokens import is_word
from merge_system.analysis.units import Unit
from merge_system.syntax.keywords import KEYWORDS
from merge_system.text.diff import matches

_LEAVES = frozenset(b"return raise throw break continue".split())
_LABEL = re.compile(rb"case\b|default\b|#|\w+:")
_HIDES = re.compile(rb"\b(?:v-(?:if|else|show|for)|ng(?:If|For)|hidden|display: ?none)\b|^<template\Z")
_USES_A_VALUE = frozenset((b"=", b":=", b"if", b"return", b"?"))
_GUARDS = frozenset((b"if", b"unless"))
_NEVER = frozenset((b"false", b"False", b"0"))


class Placement:
    """`made` pairs the base with the side, and `kept` the side with the result. The other side has the same two."""

    def __init__(self, made: Matching, kept: Matching, other_made: Matching, other_kept: Matching) -> None:
        self.made, self.kept, self.other_made, self.other_kept = made, kept, other_made, other_kept
        self._reordered = cache(_reordered)
        self._counts = cache(_count_children)
        self._places = cache(_places_of_children)

    def is_moved(self, own: Unit, base: Unit) -> bool:
        return self._has_moved(self.made, base, own)

    def is_moved_by_other(self, base: Unit, other: Unit) -> bool:
        return self._has_moved(self.other_made, base, other)

    def _has_moved(self, matching: Matching, old: Unit, new: Unit) -> bool:
        if old.parent is None:
            return False
        return matching.new(old.parent) is not new.parent or old in self._reordered(matching, old.parent)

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
        index = self._places(unit.parent)[unit]
        return reversed(unit.parent.children[max(0, index - 50) : index])

    def _neighbours(self, own: Unit) -> list[Unit]:
        """The base's units on either side of it."""
        assert own.parent is not None
        index = self._places(own.parent)[own]
        found = []
        for siblings in (self._before(own), own.parent.children[index + 1 : index + 50]):
            inherited = (self.made.old(sibling, moves=False) for sibling in siblings)
            if base := next(filter(None, inherited), None):
                found.append(base)
        return found

    def _has_lost_its_place(self, own: Unit) -> bool:
        """Whether the other side moved or deleted the code beside it, so that it had to go somewhere else."""
        for base in self._neighbours(own):
            other = self.other_made.new(base)
            if other is None or self.is_moved_by_other(base, other):
                return True
        return False

    def of_owner(self, own: Unit, result: Unit) -> Verdict | None:
        if own.parent is None or own.file.is_prose:
            return None
        home = self.kept.new(own.parent)
        if home is result.parent:
            return None
        if any(_never_runs(owner) and not self.kept.old(owner) for owner in result.owners()):
            return Verdict("lost", "disabled")
        base = self.made.old(own)
        if home and self._is_extracted(result, home):
            return None
        if own.is_markup and self._is_in_reworked_markup(own, base, result):
            return None if self.other_kept.old(result.parent) else Verdict("reworded")
        if base and not self.is_moved(own, base) and self._is_placed_by_other(own, base, result):
            return None
        other = self.other_kept.old(result)
        if base and other and self.other_made.old(other) is base:
            is_moved_by_other = self.is_moved_by_other(base, other)
            if self.is_moved(own, base) and home:
                return Verdict("overruled" if is_moved_by_other else "lost", "owner")
            is_as_theirs = self.other_kept.new(other.parent) is result.parent
            if is_moved_by_other or is_as_theirs or home is None:
                return None
            # Code that neither side touched is the resolver's own edit, wherever it now stands.
            return Verdict("reworded", "owner") if own.is_like(base) else Verdict("damaged", "owner")
        if home is None or self._has_lost_its_place(own) or self._follows_its_siblings(own, result):
            return None
        if other and base is None and not own.is_import:
            return Verdict("lost")  # That one is the other side's own.
        return None if own.is_import else Verdict("damaged", "owner")

    def _is_extracted(self, result: Unit, home: Unit) -> bool:
        """Whether it now stands in a new definition, which its old owner names in its place."""
        owner = result.parent
        if owner is None or not owner.is_definition or self.kept.old(owner) or self.other_kept.old(owner):
            return False
        # The words of an owner that holds the definition have its name anyway.
        if home in owner.owners() or owner.name not in home.words:
            return False
        # A `return` now leaves only the helper, so the caller must look at what it gives.
        calls = [child for child in home.descendants() if owner.name in child.tokens]
        return b"return" not in result.words or not all(_USES_A_VALUE.isdisjoint(call.tokens) for call in calls)

    def _is_in_reworked_markup(self, own: Unit, base: Unit | None, result: Unit) -> bool:
        """An element is shown in a new container too, and which of many like containers is which is a guess."""
        assert own.parent is not None
        if _is_only_wrapped(result, self.kept.new(own.parent)):
            # A container that the other side added is for its own content, such as a dialog's.
            return base is not None or self.other_kept.old(result.parent) is None
        container = own.parent.text.partition(b"\n")[0].strip()
        is_edited = container in own.file.line_counts and container not in result.file.line_counts
        if own.parent.is_markup and is_edited and own.parent.lines.start < own.lines.start:
            return self.kept.old(result.parent) is None
        return base is not None and own.tokens == base.tokens and not self.is_moved(own, base)

    def _is_placed_by_other(self, own: Unit, base: Unit, result: Unit) -> bool:
        """Whether the side left an inherited unit where it was, and the other side has edited or wrapped it."""
        if own.tokens == base.tokens != result.tokens:
            return True
        if own.text == base.text and own.file.line_counts[own.text.partition(b"\n")[0]] > 1 and own.children:
            return True  # Which of several like blocks is which cannot be told.
        theirs = self.other_kept.old(result.parent)
        if theirs is None or self.other_made.old(theirs):
            return False
        return any(child.tokens == base.tokens for child in theirs.children)

    def _follows_its_siblings(self, own: Unit, result: Unit) -> bool:
        """Whether the other side has made the owner in which it now stands out of the one that it had."""
        theirs = self.other_kept.old(result.parent)
        base = self.made.old(own.parent)
        if theirs is None or base is None:
            return False
        return self.other_made.new(base) is theirs

    def of_order(self, own: Unit, result: Unit) -> Iterator[tuple[Unit, Unit, Verdict]]:
        """The children that have changed places, each with its unit in the result."""
        if not self._reordered(self.kept, own):
            return
        yield from self._across_dividers(own, result)
        fixed = [child for child in own.children if self._must_keep_its_place(child)]
        if all(child.is_list_item for child in fixed) and _is_sorted(result.children):
            return
        places = self._places(result)
        standing = {child: found for child in fixed if (found := self.kept.new(child, moves=False))}
        in_order = matches(fixed, sorted(standing, key=lambda child: places[standing[child]]))
        base = self.made.old(own)
        is_undone = base is not None and bool(self._reordered(self.made, base))
        written = [child for child in standing if self._is_written(child)]
        before = self._places(own)
        for index, child in enumerate(fixed):
            if index in in_order:
                continue
            found = standing[child]
            crossed = [
                unit for unit in written if (before[unit] < before[child]) != (places[standing[unit]] < places[found])
            ]
            if is_undone and self.made.old(child):
                yield child, found, Verdict("lost", "order")
            elif crossed or child in written:
                yield child, found, Verdict("damaged", "order")
            else:
                yield child, found, Verdict("reworded", "order")

    def past_replacements(self, own: Unit) -> Iterator[tuple[Unit, Unit, Verdict]]:
        """The side's new statements that have crossed what the other side put in place of their neighbour."""
        for child in own.children:
            if self.made.old(child, moves=False) or not child.is_ordered or child.is_list_item:
                continue
            standing = self.kept.new(child, moves=False)
            if standing is None or self.other_kept.old(standing, moves=False):
                continue
            for step in (-1, 1):
                successor = self._successor(self.made.old(child.sibling(step), moves=False))
                if successor and successor is standing.sibling(-step) and not self.kept.old(successor, moves=False):
                    yield child, standing, Verdict("damaged", "order")

    def _successor(self, base: Unit | None) -> Unit | None:
        """In the result, the one statement that the other side has in place of this one."""
        if base is None or not base.is_ordered:
            return None
        if edited := self.other_made.new(base):
            return None if self.is_moved_by_other(base, edited) else self.other_kept.new(edited, moves=False)
        block = self.other_made.new(base.parent)
        if block is None or base.parent is None or len(block.children) != len(base.parent.children):
            return None
        theirs = block.children[self._places(base.parent)[base]]
        return None if self.other_made.old(theirs) else self.other_kept.new(theirs, moves=False)

    def _is_written(self, own: Unit) -> bool:
        base = self.made.old(own)
        return base is None or not own.is_like(base)

    def _across_dividers(self, own: Unit, result: Unit) -> Iterator[tuple[Unit, Unit, Verdict]]:
        """The side's new children that have gone to the other side of a divider, or as one past a sibling."""
        before, after = self._places(own), self._places(result)
        standing = {child: found for child in own.children if (found := self.kept.new(child, moves=False))}
        dividers = [child for child in standing if child.is_divider and self.copies(child, own) == 1]
        for child, found in standing.items() if dividers else ():
            if child.is_ordered or self.made.old(child) or self.other_kept.old(found, moves=False):
                continue
            fixed = [unit for unit in (standing if child.is_divider else dividers) if not self._is_moved_since(unit)]
            if any((before[child] < before[unit]) != (after[found] < after[standing[unit]]) for unit in fixed):
                yield child, found, Verdict("damaged", "order")

    def _is_moved_since(self, own: Unit) -> bool:
        base = self.made.old(own)
        other = self.other_made.new(base)
        return base is not None and other is not None and self.is_moved_by_other(base, other)

    def _must_keep_its_place(self, own: Unit) -> bool:
        result = self.kept.new(own, moves=False)
        if result is None or not own.is_ordered:
            return False
        assert own.parent is not None and result.parent is not None
        # Which of several equal units is which cannot be told.
        if self.copies(own, own.parent) > 1 or self.copies(result, result.parent) > 1:
            return False
        base = self.made.old(own)
        if base is None:
            return self.other_kept.old(result, moves=False) is None and not self._has_lost_its_place(own)
        if own.tokens == base.tokens != result.tokens:
            return False  # Whoever edited it answers for its place.
        other = self.other_made.new(base)
        if other is None or self.is_moved_by_other(base, other):
            return False
        # In a block that is the other side's to the letter, only the side's own move can have been undone.
        is_theirs = other.parent is not None and other.parent.text == result.parent.text
        return not is_theirs or self.is_moved(own, base) or bool(self._reordered(self.made, base.parent))

    def of_moved_deletion(self, old: Unit, other: Unit) -> Verdict | None:
        """The side removed a unit, and it is back because the other side moved it."""
        if old.is_definition and old.name == other.name:
            return Verdict("lost", "moved") if old.is_like(other) else Verdict("overruled", "removal")
        is_same_owner = self.other_made.new(old.parent) is other.parent
        if not old.is_like(other):
            return Verdict("overruled", "removal") if is_same_owner else None
        # A common line, such as `return nil`, in the other side's new code did not move there.
        names = [token for token in old.tokens if is_word(token) and token not in KEYWORDS]
        if not names or old.file.source.count(old.text) > 1 or other.file.source.count(other.text) > 1:
            return None
        is_elsewhere = old.is_import or not (is_same_owner or old.is_ordered)
        return Verdict("lost", "elsewhere" if is_elsewhere else "moved")


def disabled_units(own: Unit, result: Unit, kept: Matching) -> Iterator[tuple[Unit, Unit, Verdict]]:
    """The side's children that the result has to no effect: after a `return`, or overwritten by the next line."""
    neighbours = set(pairwise(own.children))
    for first, second in pairwise(result.children):
        earlier, later = kept.old(first, moves=False), kept.old(second, moves=False)
        if (earlier, later) in neighbours or first.kind == "line" or not _in_one_block(first, second):
            continue
        if later and _leaves(first) and second.is_ordered and not _LABEL.match(second.text):
            yield later, second, Verdict("lost", "disabled")
        elif earlier and not later and "ttribute" not in first.kind and _overwrites(second, first):
            yield earlier, first, Verdict("lost", "overwritten")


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


def _is_sorted(units: Sequence[Unit]) -> bool:
    texts = [unit.text.lower() for unit in units]
    return len(texts) > 3 and texts == sorted(texts)


def _is_only_wrapped(unit: Unit, home: Unit | None) -> bool:
    """Whether it is still inside `home`, with nothing between them but elements that are always shown."""
    for owner in unit.owners():
        if owner is home:
            return True
        if not owner.is_markup or _HIDES.search(owner.text.partition(b">")[0]):
            return False
    return False


def _never_runs(unit: Unit) -> bool:
    words = [token for token in unit.tokens if is_word(token)]
    return len(words) in (2, 3) and words[0] in (b"if", b"while") and words[1] in _NEVER


def _in_one_block(first: Unit, second: Unit) -> bool:
    """A `catch` or an `else` is a sibling of the statements above it, and does not run after them."""
    between = first.file.source[first.end : second.start]
    return b"}" not in between and not second.kind.endswith(
        ("clause", "else", "elsif", "rescue", "ensure", "when", "block")
    )


def _leaves(unit: Unit) -> bool:
    """`return if done`, in Ruby, does not always."""
    return unit.text.split(b" ")[0].rstrip(b";") in _LEAVES and _GUARDS.isdisjoint(unit.tokens)


def _overwrites(second: Unit, first: Unit) -> bool:
    """Whether both assign to one variable, and the second does not read it."""
    if not first.name or first.name.endswith((b"]", b"_", b"err")) or b"=" not in first.tokens or first.is_like(second):
        return False
    target = first.tokens[: first.tokens.index(b"=") + 1]
    return second.tokens[: len(target)] == target and second.words.count(first.name.rpartition(b".")[2]) == 1
