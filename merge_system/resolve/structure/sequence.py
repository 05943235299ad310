"""Merging two changed versions of a list of items: which items the result has, and in which order."""

import heapq
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from merge_system.resolve.resolution import SURE
from merge_system.resolve.structure.items import Item
from merge_system.resolve.structure.shuffles import any_mispaired, moved_items
from merge_system.resolve.structure.splices import changes_operator, splice_rule
from merge_system.text.diff import Hunk, hunks, matches, similarity
from merge_system.text.diff3 import Stretch, align

Items = Sequence[Item]
Note = Callable[[str, Item], None]
"""Records that a rule was used at an item."""

_SORTED_LIST = 5
# These have no end of their own, so whatever follows one is inside it.
_SECTIONS = ("section", "table", "table_array_element")
_SHORT_DELETION = 3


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


def _ids(items: Items) -> list[Hashable]:
    return [item.id for item in items]


def free_sorted_lists(versions: Sequence[Items]) -> None:
    """A long list of strings that everyone keeps sorted is a set."""
    listed = [[item for item in items if item.role and item.role.kind == "listed"] for items in versions]
    is_set = len(listed[0]) >= _SORTED_LIST and all(_is_sorted(items) for items in listed)
    for item in (item for items in listed for item in items):
        item.role = item.role._replace(kind="member") if item.role and is_set else None


def _order(item: Item) -> bytes:
    return (item.role.key if item.role else item.squeezed).lower()


def _is_sorted(items: Items) -> bool:
    keys = [_order(item) for item in items]
    exact = [item.squeezed for item in items]
    return keys == sorted(keys) or exact == sorted(exact)


class SequenceMerge:
    def __init__(self, base: Items, fork: Items, upstream: Items, note: Note) -> None:
        self._versions = base, fork, upstream
        self._by_id = [{item.id: item for item in items} for items in self._versions]
        self._of_fork = set(fork)
        self._note = note
        self._moves = moved_items(base, fork), moved_items(base, upstream)

    def _slot(self, item: Item) -> Slot:
        if isinstance(item.id, tuple) and item.id[0] == "text":
            return Slot(None, item, None) if item in self._of_fork else Slot(None, None, item)
        return Slot(*(by_id.get(item.id) for by_id in self._by_id))

    def merge(self) -> Sequence[Slot | Clash]:
        rows = list(self._rows())
        slots = [row for row in rows if isinstance(row, Slot)]
        _, fork, upstream = self._versions
        if (all(self._moves) and _ids(fork) != _ids(upstream)) or any_mispaired(self._versions, slots):
            return [Clash(*self._versions, None)]
        if len(slots) == len(rows) and (rule := splice_rule(self._versions)):
            self._note(rule, fork[0])
            return [Clash(*self._versions, slots)]
        # Operands are no list, so what one side has in their place cannot stand beside them.
        return [Clash(*self._versions, None)] if changes_operator(self._versions) else rows

    def _rows(self) -> Iterator[Slot | Clash]:
        base, fork, upstream = self._versions
        placed: set[Hashable] = set()
        stretches = list(align(*map(_ids, self._versions)))
        if self._added_twice(stretches):
            yield Clash(base, fork, upstream, None)
            return
        for stretch in stretches:
            parts = base[stretch.base], fork[stretch.fork], upstream[stretch.upstream]
            merged = self._merge_stretch(*parts)
            if isinstance(merged, Clash):
                yield merged
                continue
            if any(self._edited_and_deleted(item) for item in parts[0]):
                yield Clash(*parts, None)
                continue
            for slot in merged:
                identity = slot.item.id
                moved_and_deleted = slot.base and not (slot.fork and slot.upstream)
                if identity in placed and slot.item.commutes:
                    continue  # Both sides added or moved it, to different places.
                if not moved_and_deleted:
                    placed.add(identity if slot.item.commutes and slot.fork and slot.upstream else None)
                    yield slot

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
            if not all(item.commutes for items in (*waiting, *arriving) for item in items):
                slots += self._interleave(*waiting)
                waiting = [[], []]
            replaces = [any(h.old_start == index < h.old_end for h in changes) for changes in (ours, theirs)]
            if replaces == [True, False] and not all(item.commutes for items in arriving for item in items):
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
            slots += map(self._slot, _in_order(fork[ours:own], upstream[theirs:other]))
            if own < len(fork):
                slots.append(Slot(self._by_id[0].get(fork[own].id), fork[own], upstream[other]))
            ours, theirs = own + 1, other + 1
        return slots


def _in_order(fork: Items, upstream: Items) -> Items:
    if not fork or not upstream:
        return [*fork, *upstream]
    if all(item.commutes for item in (*fork, *upstream)) and _in_sorted_run(fork) and _in_sorted_run(upstream):
        return list(heapq.merge(fork, upstream, key=_order))
    # What commutes goes first, so that it does not come under the other side's `private:` or next table.
    return [*upstream, *fork] if _rank(upstream) < _rank(fork) else [*fork, *upstream]


def _rank(items: Items) -> int:
    if all(item.role and item.role.kind == "import" for item in items):
        return 0
    if any(item.node.kind in _SECTIONS for item in items):
        return 3
    return 1 if all(item.commutes for item in items if not item.node.is_comment) else 2


def _in_sorted_run(items: Items) -> bool:
    """Whether new items stand in order with their like neighbours. Imports are sorted by custom, so one will do."""
    run = list(items)
    for _ in range(2):
        if (before := run[0].before) and before.node.kind == run[0].node.kind and run[0].gap.count(b"\n") < 2:
            run.insert(0, before)
        if (after := run[-1].after) and after.node.kind == run[-1].node.kind and after.gap.count(b"\n") < 2:
            run.append(after)
    by_custom = items[0].node.kind.startswith(("import", "use", "dotted_name")) or _rank(items) == 0
    return len(run) >= len(items) + (1 if by_custom else 2) and _is_sorted(run)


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
    if _commute(*code) and (code[0] or code[1] or not (only_ours and only_theirs)):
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
    # Beside a longer deletion, the addition may belong with code that has moved away.
    removed = [item for hunk in (one, other) for item in base[hunk.old_start : hunk.old_end]]
    short = sum(item.node.text.count(b"\n") + 1 for item in removed) <= _SHORT_DELETION
    return "beside-deletion" if short and not (ours and theirs) else "beside-replacement"


def _commute(ours: Items, theirs: Items) -> bool:
    """Whether two sets of new items can stand in either order."""
    free = [all(item.commutes for item in items) for items in (ours, theirs)]
    declared = [
        bool(items) and all(item.role and item.role.kind in ("import", "definition") for item in items)
        for items in (ours, theirs)
    ]
    if not (all(free) or any(declared)):
        return False
    # Two handlers under one decorator with a string in it, such as a route.
    decorators = [
        {item.text.partition(b"\n")[0] for item in items if item.text.startswith(b"@")} for items in (ours, theirs)
    ]
    if any(b'"/' in line or b"'/" in line for line in decorators[0] & decorators[1]):
        return False
    numbers = [{item.role.number for item in items if item.role} - {None} for items in (ours, theirs)]
    if numbers[0] & numbers[1] and any(
        item.before and item.before.role and item.before.role.number is not None for item in ours
    ):
        return False
    names = [{item.role.name for item in items if item.role and item.role.kind != "import"} for items in (ours, theirs)]
    # In CSS `margin` overrides `margin-top`, so their order matters.
    stems = [{name.partition(b"-")[0] for name in side if b"-" in name} for side in names]
    is_css = any(item.node.language.name == "css" for item in ours)
    return not (is_css and (names[0] & stems[1] or names[1] & stems[0]))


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
