"""Merging two changed versions of a list of items: which items the result has, and in which order."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from merge_system.resolve.resolution import SURE
from merge_system.resolve.structure.edits import edits_in
from merge_system.resolve.structure.independence import related_stretches
from merge_system.resolve.structure.items import Item
from merge_system.resolve.structure.order import commute, in_order, is_sorted
from merge_system.resolve.structure.reordering import any_mispaired, moved_items
from merge_system.resolve.structure.splices import changes_operator, splice_rule
from merge_system.text.diff import Hunk, hunks, matches, similarity
from merge_system.text.diff3 import Stretch, align

Items = Sequence[Item]
Versions = tuple[Items, Items, Items]
Note = Callable[[str, Item], None]
"""Records that a rule was used at an item."""

_SORTED_LIST = 5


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


def _ids(items: Items) -> list[Hashable]:
    return [item.id for item in items]


def free_sorted_lists(versions: Sequence[Items]) -> None:
    """A long list of strings that everyone keeps sorted is a set."""
    listed = [[item for item in items if item.role and item.role.kind == "listed"] for items in versions]
    is_set = len(listed[0]) >= _SORTED_LIST and all(is_sorted(items) for items in listed)
    for item in (item for items in listed for item in items):
        item.role = item.role._replace(kind="member") if item.role and is_set else None


class SequenceMerge:
    def __init__(self, path: str, base: Items, fork: Items, upstream: Items, note: Note) -> None:
        self._path = path
        self._versions = base, fork, upstream
        self._by_id = [{item.id: item for item in items} for items in self._versions]
        self._of_fork = set(fork)
        self._note = note
        self._moves = moved_items(base, fork), moved_items(base, upstream)

    def _slot(self, item: Item) -> Slot:
        if isinstance(item.id, tuple) and item.id[0] == "text":
            return Slot(None, item, None) if item in self._of_fork else Slot(None, None, item)
        return Slot(*(by_id.get(item.id) for by_id in self._by_id))

    def merge(self) -> Sequence[Row]:
        base, fork, upstream = self._versions
        aligned = list(align(*map(_ids, self._versions)))
        if self._added_twice(aligned):
            return [Clash(base, fork, upstream, None)]
        stretches = list(self._stretches(aligned))
        merged = list(self._merge_stretches(stretches))
        rows = [row for own in merged for row in own]
        slots = [row for row in rows if isinstance(row, Slot)]
        if (all(self._moves) and _ids(fork) != _ids(upstream)) or any_mispaired(self._versions, slots):
            return [Clash(base, fork, upstream, None)]
        if len(slots) == len(rows) and (rule := splice_rule(self._versions)):
            self._note(rule, fork[0])
            return [Clash(base, fork, upstream, slots)]
        # Operands are no list, so what one side has in their place cannot stand beside them.
        if changes_operator(self._versions):
            return [Clash(base, fork, upstream, None)]
        for related in self._related(stretches):
            merged[related.start] = [self._join(stretches, merged, related)]
            for index in related[1:]:
                merged[index] = []
        return [row for own in merged for row in own]

    def _stretches(self, aligned: Sequence[Stretch]) -> Iterator[Versions]:
        """The base's, the fork's and upstream's items, place by place. An item that all three have stands alone."""
        base, fork, upstream = self._versions
        for stretch in aligned:
            parts = base[stretch.base], fork[stretch.fork], upstream[stretch.upstream]
            if stretch.changed:
                yield parts
            else:
                yield from (([old], [ours], [theirs]) for old, ours, theirs in zip(*parts, strict=True))

    def _merge_stretches(self, stretches: Sequence[Versions]) -> Iterator[Sequence[Row]]:
        placed: set[Hashable] = set()
        for parts in stretches:
            merged = self._merge_stretch(*parts)
            if isinstance(merged, Clash):
                yield [merged]
                continue
            if any(self._edited_and_deleted(item) for item in parts[0]):
                yield [Clash(*parts, None)]
                continue
            slots = []
            for slot in merged:
                identity = slot.item.id
                moved_and_deleted = slot.base and not (slot.fork and slot.upstream)
                if identity in placed and slot.item.commutes:
                    continue  # Both sides added or moved it, to different places.
                if not moved_and_deleted:
                    placed.add(identity if slot.item.commutes and slot.fork and slot.upstream else None)
                    slots.append(slot)
            yield slots

    def _related(self, stretches: Sequence[Versions]) -> list[range]:
        """The runs of stretches in which one side's edits may bear on the other's. No two overlap."""
        if not all(self._versions):
            return []
        fork, upstream = (
            edits_in(self._path, [(parts[0], parts[side]) for parts in stretches], (self._by_id[0], self._by_id[side]))
            for side in (1, 2)
        )
        parents = [items[0].parent for items in self._versions]
        runs: list[range] = []
        for run in sorted(related_stretches(self._path, parents, fork, upstream), key=lambda run: run.start):
            if runs and run.start < runs[-1].stop:
                runs[-1] = range(runs[-1].start, max(runs[-1].stop, run.stop))
            else:
                runs.append(run)
        return runs

    def _join(self, stretches: Sequence[Versions], merged: Sequence[Sequence[Row]], run: range) -> Clash:
        """One clash for a run of stretches, with their merge as the guess."""
        base, fork, upstream = ([item for index in run for item in stretches[index][side]] for side in range(3))
        rows = [row for index in run for row in merged[index]]
        if not all(isinstance(row, Clash) for row in rows) or not rows:
            self._note("related-edits", (*fork, *upstream, *base)[0])
        guess: list[Slot] = []
        for row in rows:
            if isinstance(row, Slot):
                guess.append(row)
            elif row.guess is None:
                return Clash(base, fork, upstream, None)
            else:
                guess += row.guess
        return Clash(base, fork, upstream, guess)

    def _added_twice(self, stretches: Sequence[Stretch]) -> bool:
        """Whether both sides put one new thing on a line, each at another place, such as a modifier."""
        _, fork, upstream = self._versions
        places: list[dict[Hashable, int]] = [{}, {}]
        for index, stretch in enumerate(stretches):
            for found, items in zip(places, (fork[stretch.fork], upstream[stretch.upstream]), strict=True):
                found |= {
                    item.id: index
                    for item in items
                    if not (isinstance(item.id, int) or item.commutes or item.on_own_line)
                }
        return any(places[1].get(identity, index) != index for identity, index in places[0].items())

    def _edited_and_deleted(self, item: Item) -> bool:
        survivors = [found for by_id in self._by_id[1:] if (found := by_id.get(item.id))]
        return len(survivors) == 1 and not survivors[0].is_like(item)

    def _merge_stretch(self, base: Items, fork: Items, upstream: Items) -> Sequence[Slot] | Clash:
        if _ids(fork) == _ids(upstream):
            return [
                Slot(self._by_id[0].get(ours.id), ours, theirs) for ours, theirs in zip(fork, upstream, strict=True)
            ]
        if _ids(base) in (_ids(fork), _ids(upstream)):
            return [self._slot(item) for item in (upstream if _ids(base) == _ids(fork) else fork)]
        return self._merge_overlap(base, fork, upstream)

    def _merge_overlap(self, base: Items, fork: Items, upstream: Items) -> Sequence[Slot] | Clash:
        """Both sides added or removed items at one place."""
        ours, theirs = hunks(_ids(base), _ids(fork)), hunks(_ids(base), _ids(upstream))
        additions = [
            {hunk.old_start: items[hunk.new_start : hunk.new_end] for hunk in changes}
            for changes, items in ((ours, fork), (theirs, upstream))
        ]
        verdicts = {
            _verdict(base, one, other, additions[0][one.old_start], additions[1][other.old_start])
            for one in ours
            for other in theirs
            if one.old_start <= other.old_end and other.old_start <= one.old_end
        }
        if verdicts and any(item.id in moved for moved in self._moves for item in (*base, *fork, *upstream)):
            verdicts.add("beside-replacement")
        removed = {index for hunk in (*ours, *theirs) for index in range(hunk.old_start, hunk.old_end)}
        slots: list[Slot] = []
        waiting: list[list[Item]] = [[], []]
        for index in range(len(base) + 1):
            arriving = [list(side.get(index, ())) for side in additions]
            # Ordered items keep their places around what is removed; the others meet as one run.
            if not all(_floats(item) for items in (*waiting, *arriving) for item in items):
                slots += self._interleave(*waiting)
                waiting = [[], []]
            replaces = [any(h.old_start == index < h.old_end for h in changes) for changes in (ours, theirs)]
            if replaces == [True, False] and not all(_floats(item) for items in arriving for item in items):
                slots += self._interleave([], arriving[1])
                arriving[1] = []
            waiting = [[*old, *new] for old, new in zip(waiting, arriving, strict=True)]
            if index not in removed:
                slots += [*self._interleave(*waiting), *map(self._slot, base[index : index + 1])]
                waiting = [[], []]
        somewhere = (*base, *fork, *upstream)[0]
        if "same-addition" in verdicts:
            self._note("same-addition", somewhere)
            return Clash(base, fork, upstream, [Slot(None, None, item) for item in upstream])
        if "disagree" in verdicts:
            return Clash(base, fork, upstream, None)
        for rule in sorted(verdicts):
            self._note(rule, somewhere)
        return slots if verdicts <= SURE.keys() else Clash(base, fork, upstream, slots)

    def _interleave(self, fork: Items, upstream: Items) -> list[Slot]:
        """Two runs of new items, around the items that they share."""
        slots: list[Slot] = []
        ours = theirs = 0
        for own, other in (*matches(_ids(fork), _ids(upstream)).items(), (len(fork), len(upstream))):
            slots += map(self._slot, in_order(fork[ours:own], upstream[theirs:other]))
            if own < len(fork):
                slots.append(Slot(self._by_id[0].get(fork[own].id), fork[own], upstream[other]))
            ours, theirs = own + 1, other + 1
        return slots


def _floats(item: Item) -> bool:
    """Whether it may pass the other side's new items. In prose, an edited row or list item counts as new."""
    return item.commutes and item.node.language.name != "markdown"


def _verdict(base: Items, one: Hunk, other: Hunk, ours: Items, theirs: Items) -> str:
    """The rule for two changes that touch or overlap."""
    if not ours and not theirs:
        return "deletions"
    shared = set(_ids(ours)) & set(_ids(theirs))
    only_ours, only_theirs = ([item for item in items if item.id not in shared] for items in (ours, theirs))
    code = [[item for item in items if not item.node.is_comment] for items in (only_ours, only_theirs)]
    if _same_addition(*code):
        return "same-addition"
    both_removed = base[max(one.old_start, other.old_start) : min(one.old_end, other.old_end)]
    if both_removed and (only_ours or only_theirs):
        added = [*code[0], *code[1]]
        imports = all(item.role and item.role.kind == "import" for item in added)
        # What replaces an item that the other side removed may be that item under a new name.
        unrelated = imports or not any(
            similarity(old.words, new.words) >= 0.4 for old in both_removed[:50] for new in added[:50]
        )
        if unrelated and not (only_ours and only_theirs) and all(item.commutes for item in (*added, *both_removed)):
            return "additions"
        return "both-replaced" if imports or shared else "disagree"
    if commute(*code) and (code[0] or code[1] or not (only_ours and only_theirs)):
        return "additions"
    inserts = [hunk for hunk in (one, other) if hunk.old_start == hunk.old_end]
    if len(inserts) == 2:
        return "both-in-order"
    if inserts and all(
        hunk.old_start < inserts[0].old_start < hunk.old_end for hunk in (one, other) if hunk not in inserts
    ):
        return "disagree"
    if not all(item.on_own_line for item in (*ours, *theirs)):
        return "both-in-order"
    return "beside-replacement" if ours and theirs else "beside-deletion"


def _same_addition(ours: Items, theirs: Items) -> bool:
    """One block twice, but for a renamed word: upstream took the fork's patch."""
    one, other = ([word for item in items for word in item.words] for items in (ours, theirs))
    if not all(item.commutes for item in (*ours, *theirs)):
        return (
            len(one) >= 9
            and similarity(one, other) >= 0.85
            and any(item.on_own_line and (item.node.is_multiline or len(ours) > 1) for item in ours)
        )
    return any(_one_word_apart(a, b) for a in ours[:20] for b in theirs[:20])


def _one_word_apart(one: Item, other: Item) -> bool:
    if len(one.words) < 9 or len(one.words) != len(other.words) or not one.node.is_multiline or one.node.language.data:
        return False
    return len({pair for pair in zip(one.words, other.words, strict=True) if pair[0] != pair[1]}) <= 1
