"""Merging two changed versions of a list of items: which items the result has, and in which order."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import chain, product
from typing import NamedTuple

from merge_system.resolve.resolution import SURE
from merge_system.resolve.structure.edits import Edit, edits_in
from merge_system.resolve.structure.independence import related_stretches
from merge_system.resolve.structure.items import BASE, FORK, UPSTREAM, Item, Items, ids_of
from merge_system.resolve.structure.order import in_order, is_sorted
from merge_system.resolve.structure.overlaps import NO_RULE, ListChange, list_changes, overlap_rule
from merge_system.resolve.structure.reordering import any_mispaired, lives_on_in_one, moved_items
from merge_system.resolve.structure.splices import changes_operator, splice_rule
from merge_system.text.diff import matches
from merge_system.text.diff3 import Stretch, align

ThreeLists = tuple[Items, Items, Items]
"""Items of the base, the fork and upstream."""
Note = Callable[[str, Item], None]
"""Records that a rule was used at an item."""

_MIN_SORTED_LIST = 5


class Slot(NamedTuple):
    """One item of the result, with its version on each side that has it."""

    base: Item | None
    fork: Item | None
    upstream: Item | None

    @property
    def item(self) -> Item:
        found = self.upstream or self.fork or self.base
        assert found is not None
        return found


class Clash(NamedTuple):
    """Items on which the sides disagree. `guess` is a likely order, good enough for a recommendation."""

    base: Items
    fork: Items
    upstream: Items
    guess: Sequence[Slot] | None


Row = Slot | Clash


def free_sorted_lists(versions: Sequence[Items]) -> None:
    """Decide what `listed` items are. In a long list that everyone keeps sorted they commute; else they are plain."""
    listed = [[item for item in items if item.kind == "listed"] for items in versions]
    is_set = len(listed[BASE]) >= _MIN_SORTED_LIST and all(map(is_sorted, listed))
    for item in chain.from_iterable(listed):
        if is_set and item.role:
            item.role = item.role._replace(kind="member")
        else:
            item.role = None


class SequenceMerge:
    """The list is cut into stretches as diff3 cuts lines. Each is merged alone, and related ones are then joined."""

    def __init__(self, path: str, base: Items, fork: Items, upstream: Items, note: Note) -> None:
        self._path = path
        self._versions = base, fork, upstream
        self._by_id = [{item.id: item for item in items} for items in self._versions]
        self._of_fork = set(fork)
        self._note = note
        self._moved_by_fork = moved_items(base, fork)
        self._moved_by_upstream = moved_items(base, upstream)

    def merge(self) -> Sequence[Row]:
        base, fork, upstream = self._versions
        whole_list_clashes = [Clash(base, fork, upstream, None)]
        aligned = list(align(ids_of(base), ids_of(fork), ids_of(upstream)))
        gone = [item for item in base if item.id not in self._by_id[FORK] and item.id not in self._by_id[UPSTREAM]]
        if self._added_twice(aligned) or any(lives_on_in_one(item, fork, upstream) for item in gone):
            return whole_list_clashes

        stretches = list(self._stretches(aligned))
        merged = list(self._merge_stretches(stretches))
        rows = list(chain.from_iterable(merged))
        slots = [row for row in rows if isinstance(row, Slot)]
        if self._both_reordered() or any_mispaired(self._versions, slots):
            return whole_list_clashes
        if len(slots) == len(rows) and (rule := splice_rule(self._versions)):
            self._note(rule, fork[0])
            return [Clash(base, fork, upstream, slots)]
        # Operands are no list, so what one side has in their place cannot stand beside them.
        if changes_operator(self._versions):
            return whole_list_clashes

        for related in self._related(stretches):
            merged[related.start] = [self._join(stretches, merged, related)]
            for index in related[1:]:
                merged[index] = []
        return list(chain.from_iterable(merged))

    def _added_twice(self, stretches: Sequence[Stretch]) -> bool:
        """Whether both sides put one new thing on a line, each at another place, such as a modifier."""
        _, fork, upstream = self._versions
        ours = _additions_within_lines(fork[stretch.fork] for stretch in stretches)
        theirs = _additions_within_lines(upstream[stretch.upstream] for stretch in stretches)
        return any(ours[identity] != theirs[identity] for identity in ours.keys() & theirs.keys())

    def _both_reordered(self) -> bool:
        _, fork, upstream = self._versions
        both_moved = bool(self._moved_by_fork and self._moved_by_upstream)
        return both_moved and ids_of(fork) != ids_of(upstream)

    def _stretches(self, aligned: Sequence[Stretch]) -> Iterator[ThreeLists]:
        """The base's, the fork's and upstream's items, place by place. An item that all three have stands alone."""
        base, fork, upstream = self._versions
        for stretch in aligned:
            parts = base[stretch.base], fork[stretch.fork], upstream[stretch.upstream]
            if stretch.changed:
                yield parts
                continue
            for old, ours, theirs in zip(*parts, strict=True):
                yield [old], [ours], [theirs]

    def _merge_stretches(self, stretches: Sequence[ThreeLists]) -> Iterator[Sequence[Row]]:
        placed: set[Hashable] = set()
        for base, fork, upstream in stretches:
            merged = self._merge_stretch(base, fork, upstream)
            if isinstance(merged, Clash):
                yield [merged]
            elif any(map(self._is_edited_and_deleted, base)):
                yield [Clash(base, fork, upstream, None)]
            else:
                yield _surviving(merged, placed)

    def _is_edited_and_deleted(self, item: Item) -> bool:
        ours = self._by_id[FORK].get(item.id)
        theirs = self._by_id[UPSTREAM].get(item.id)
        if ours and theirs:
            return False
        survivor = ours or theirs
        return survivor is not None and not survivor.is_like(item)

    def _merge_stretch(self, base: Items, fork: Items, upstream: Items) -> Sequence[Slot] | Clash:
        if len(fork) == len(upstream) == 1 and fork[0].id == upstream[0].id:
            return [self._shared_slot(fork[0], upstream[0])]  # As most of a long list.
        if ids_of(fork) == ids_of(upstream):
            return [self._shared_slot(ours, theirs) for ours, theirs in zip(fork, upstream, strict=True)]
        if ids_of(base) == ids_of(fork):
            return [self._slot(item) for item in upstream]
        if ids_of(base) == ids_of(upstream):
            return [self._slot(item) for item in fork]
        return self._merge_overlap(base, fork, upstream)

    def _slot(self, item: Item) -> Slot:
        """The item with its other versions, wherever in the list they are."""
        # A new item without a key is not the other side's item of the same text at another place.
        if isinstance(item.id, tuple) and item.id[0] == "text":
            return Slot(None, item, None) if item in self._of_fork else Slot(None, None, item)
        return Slot(*(by_id.get(item.id) for by_id in self._by_id))

    def _shared_slot(self, ours: Item, theirs: Item) -> Slot:
        return Slot(self._by_id[BASE].get(ours.id), ours, theirs)

    def _merge_overlap(self, base: Items, fork: Items, upstream: Items) -> Sequence[Slot] | Clash:
        """Both sides added or removed items at one place."""
        ours, theirs = list_changes(base, fork), list_changes(base, upstream)
        everything = (*base, *fork, *upstream)
        rules = {overlap_rule(base, one, other) for one, other in product(ours, theirs) if one.touches(other)}
        if rules and any(map(self._has_moved, everything)):
            rules.add("beside-replacement")
        slots = self._apply_both(base, ours, theirs)
        if "same-addition" in rules:
            self._note("same-addition", everything[0])
            return Clash(base, fork, upstream, [Slot(None, None, item) for item in upstream])
        if NO_RULE in rules:
            return Clash(base, fork, upstream, None)
        for rule in sorted(rules):
            self._note(rule, everything[0])
        if all(rule in SURE for rule in rules):
            return slots
        return Clash(base, fork, upstream, slots)

    def _has_moved(self, item: Item) -> bool:
        return item.id in self._moved_by_fork or item.id in self._moved_by_upstream

    def _apply_both(self, base: Items, fork: Sequence[ListChange], upstream: Sequence[ListChange]) -> list[Slot]:
        """The base's items without those that either side removed, and with all that either side added."""
        removed = {index for change in (*fork, *upstream) for index in range(change.start, change.end)}
        fork_at = {change.start: change for change in fork}
        upstream_at = {change.start: change for change in upstream}
        slots: list[Slot] = []
        # New items wait while the base's are removed, so that those which may pass each other are ordered together.
        our_run: list[Item] = []
        their_run: list[Item] = []
        for index in range(len(base) + 1):
            no_change = ListChange(index, index, [])
            ours, theirs = fork_at.get(index, no_change), upstream_at.get(index, no_change)
            their_new = theirs.new
            if not _all_float(*our_run, *their_run, *ours.new, *their_new):
                slots += self._interleave(our_run, their_run)
                our_run, their_run = [], []
            # What upstream inserts above an item also goes above the fork's replacement of that item.
            if theirs.is_insertion and not ours.is_insertion and not _all_float(*ours.new, *their_new):
                slots += self._interleave([], their_new)
                their_new = []
            our_run += ours.new
            their_run += their_new
            if index in removed:
                continue
            slots += self._interleave(our_run, their_run)
            our_run, their_run = [], []
            if index < len(base):
                slots.append(self._slot(base[index]))
        return slots

    def _interleave(self, fork: Items, upstream: Items) -> list[Slot]:
        """Two runs of new items, around the items that they share."""
        slots: list[Slot] = []
        our_start = their_start = 0
        for ours, theirs in matches(ids_of(fork), ids_of(upstream)).items():
            slots += map(self._slot, in_order(fork[our_start:ours], upstream[their_start:theirs]))
            slots.append(self._shared_slot(fork[ours], upstream[theirs]))
            our_start, their_start = ours + 1, theirs + 1
        slots += map(self._slot, in_order(fork[our_start:], upstream[their_start:]))
        return slots

    def _related(self, stretches: Sequence[ThreeLists]) -> list[range]:
        """The runs of stretches in which one side's edits may bear on the other's. No two overlap."""
        if not all(self._versions):
            return []
        parents = [items[0].parent for items in self._versions]
        found = related_stretches(self._path, parents, self._edits(stretches, FORK), self._edits(stretches, UPSTREAM))
        runs: list[range] = []
        for run in sorted(found, key=lambda run: run.start):
            if runs and run.start < runs[-1].stop:
                runs[-1] = range(runs[-1].start, max(runs[-1].stop, run.stop))
            else:
                runs.append(run)
        return runs

    def _edits(self, stretches: Sequence[ThreeLists], side: int) -> list[Edit]:
        pairs = [(stretch[BASE], stretch[side]) for stretch in stretches]
        return edits_in(self._path, pairs, self._by_id[BASE], self._by_id[side])

    def _join(self, stretches: Sequence[ThreeLists], merged: Sequence[Sequence[Row]], run: range) -> Clash:
        """One clash for a run of stretches, with their merge as the guess."""
        base: list[Item] = []
        fork: list[Item] = []
        upstream: list[Item] = []
        rows: list[Row] = []
        for index in run:
            base += stretches[index][BASE]
            fork += stretches[index][FORK]
            upstream += stretches[index][UPSTREAM]
            rows += merged[index]
        was_open_already = bool(rows) and all(isinstance(row, Clash) for row in rows)
        if not was_open_already:
            self._note("related-edits", (*fork, *upstream, *base)[0])
        return Clash(base, fork, upstream, _guess_for(rows))


def _additions_within_lines(stretches: Iterable[Items]) -> dict[Hashable, int]:
    """For each new, ordered item that shares its line, the number of its stretch."""
    found = {}
    for index, items in enumerate(stretches):
        for item in items:
            if item.is_new and not item.commutes and not item.on_own_line:
                found[item.id] = index
    return found


def _surviving(slots: Sequence[Slot], placed: set[Hashable]) -> list[Slot]:
    """`placed` has the commuting items of both sides that earlier stretches hold, and gains those of this one."""
    kept = []
    for slot in slots:
        item = slot.item
        on_both_sides = slot.fork is not None and slot.upstream is not None
        if item.commutes and item.id in placed:
            continue  # Both sides added or moved it, to different places.
        if slot.base and not on_both_sides:
            continue  # One side moved it, and the other deleted it.
        if item.commutes and on_both_sides:
            placed.add(item.id)
        kept.append(slot)
    return kept


def _all_float(*items: Item) -> bool:
    """Whether they may pass the other side's new items."""
    return all(item.commutes and not _is_in_document(item) and not _is_key_in_code(item) for item in items)


def _is_key_in_code(item: Item) -> bool:
    """A hash keeps the order of its keys, so one that was added last stays last."""
    return item.node.kind == "pair" and not item.node.language.data


def _is_in_document(item: Item) -> bool:
    """There an edited row or list item counts as new, and has to stay where it was. A changelog's entries need not."""
    traits = item.node.language.traits
    return traits.prose and not traits.changelog


def _guess_for(rows: Sequence[Row]) -> list[Slot] | None:
    guess: list[Slot] = []
    for row in rows:
        if isinstance(row, Slot):
            guess.append(row)
        elif row.guess is None:
            return None
        else:
            guess += row.guess
    return guess
