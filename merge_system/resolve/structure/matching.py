"""Which of a side's items are versions of which items of the base."""

from collections import Counter
from collections.abc import Hashable
from typing import NamedTuple

from merge_system.resolve.structure.items import Item, Items, ids_of
from merge_system.text.diff import hunks, matches, similarity

# Above this many pairs, looking for edited items would take too long; they count as replaced.
_MAX_PAIRS = 20_000
# The least likeness at which one item may be an edit of another.
_ALIKE = 0.5


class _Candidate(NamedTuple):
    """The item at index `new` may be an edit of the one at `old`."""

    likeness: float
    old: int
    new: int


def identify(base: Items, side: Items) -> None:
    """Set each item's `id`.

    An item of the base gets its index, and so does the side's version of it. A new item gets `("key", its key)` if
    that is unique, else `("text", its text)`. So what both sides added alike has one id.
    """
    for index, item in enumerate(base):
        item.id = index
    for old, new in matches([item.squeezed for item in base], [item.squeezed for item in side]).items():
        side[new].id = old
    if not _unpaired(side):
        return
    _pair_by_key(base, side)
    _pair_by_place(base, side)
    keys = Counter(item.key for item in side)
    for item in _unpaired(side):
        if item.key and keys[item.key] == 1:
            item.id = ("key", item.key)
        else:
            item.id = ("text", item.squeezed)


def _unpaired(side: Items) -> list[Item]:
    return [item for item in side if item.id is None]


def _pair_by_key(base: Items, side: Items) -> None:
    paired = set(ids_of(side))
    left_over = _by_unique_key([item for item in base if item.id not in paired])
    for key, item in _by_unique_key(_unpaired(side)).items():
        if key in left_over:
            item.id = left_over[key].id


def _by_unique_key(items: Items) -> dict[Hashable, Item]:
    counts = Counter(item.key for item in items)
    return {item.key: item for item in items if item.key and counts[item.key] == 1}


def _pair_by_place(base: Items, side: Items) -> None:
    """Look for edited items between those that are paired already."""
    paired = set(ids_of(side))
    side_ids = [-1 if item.id is None else item.id for item in side]
    for hunk in hunks(ids_of(base), side_ids):
        olds = [item for item in base[hunk.old_start : hunk.old_end] if item.id not in paired]
        _pair_edited(olds, _unpaired(side[hunk.new_start : hunk.new_end]))


def _pair_edited(olds: Items, news: Items) -> None:
    """Take the best pairs first, as long as they keep their order."""
    if not 0 < len(olds) * len(news) <= _MAX_PAIRS:
        return
    candidates = _candidates(olds, news)
    if not candidates:
        return
    ties_for_old = Counter((likeness, old) for likeness, old, _ in candidates)
    ties_for_new = Counter((likeness, new) for likeness, _, new in candidates)
    votes = _Votes(olds, news)
    chosen: list[tuple[int, int]] = []
    for likeness, old, new in candidates:
        # Of two that are equally alike, only its place tells which is meant, and only if the length is unchanged.
        is_tied = ties_for_old[likeness, old] > 1 or ties_for_new[likeness, new] > 1
        is_in_place = len(olds) == len(news) and old == new
        if (is_tied and not is_in_place) or votes.is_outvoted(old, new):
            continue
        keeps_order = all((old - other_old) * (new - other_new) > 0 for other_old, other_new in chosen)
        if keeps_order:
            chosen.append((old, new))
            news[new].id = olds[old].id


def _candidates(olds: Items, news: Items) -> list[_Candidate]:
    """The most alike first."""
    alone = len(olds) == len(news) == 1
    found = []
    for old_index, old in enumerate(olds):
        for new_index, new in enumerate(news):
            likeness = _likeness(old, new, alone)
            if likeness >= _ALIKE:
                found.append(_Candidate(likeness, old_index, new_index))
    return sorted(found, key=lambda candidate: -candidate.likeness)


def _likeness(old: Item, new: Item, alone: bool) -> float:
    """At most 1. `alone` means that these two are the only unpaired items at their place."""
    if old.node.named != new.node.named:
        return 0
    if _have_one_name(old, new):
        return _ALIKE + similarity(old.words, new.words) / 2
    if not _may_be_renamed(old, new):
        return 0
    if alone and _fills_the_same_place(old, new):
        return _ALIKE
    if old.node.kind != new.node.kind:
        return 0
    likeness = similarity(old.words, new.words)
    # An item with a name needs more in common with one that lacks that name.
    return likeness - 0.2 if old.role else likeness


def _have_one_name(old: Item, new: Item) -> bool:
    if old.role is None or new.role is None:
        return False
    return old.role.name == new.role.name and old.node.kind == new.node.kind


def _may_be_renamed(old: Item, new: Item) -> bool:
    """A section, or a keyed item of one line, is another item under another name."""
    if old.node.kind == "section":
        return False
    if old.commutes or new.commutes:
        return old.node.is_multiline and new.node.is_multiline
    return True


def _fills_the_same_place(old: Item, new: Item) -> bool:
    """Whether `new` stands for `old` whatever its words: as a part of a line, an only child, or a bracketed body."""
    if not old.on_own_line and old.role is None and new.role is None:
        return True
    if old.node.kind != new.node.kind:
        return False
    has_siblings = any((old.before, old.after, new.before, new.after))
    return not has_siblings or old.squeezed.startswith((b"{", b"[", b"("))


class _Votes:
    """Records of one shape share most of their words. A word that only one old and one new item have pairs them."""

    def __init__(self, olds: Items, news: Items) -> None:
        self._votes: Counter[tuple[int, int]] = Counter()
        new_owners = _sole_owners(news)
        for word, old in _sole_owners(olds).items():
            if word in new_owners:
                self._votes[old, new_owners[word]] += 1
        self._most_for_old = [0] * len(olds)
        self._most_for_new = [0] * len(news)
        for (old, new), count in self._votes.items():
            self._most_for_old[old] = max(self._most_for_old[old], count)
            self._most_for_new[new] = max(self._most_for_new[new], count)

    def is_outvoted(self, old: int, new: int) -> bool:
        """Whether either item shares more such words with a third."""
        return self._votes[old, new] < max(self._most_for_old[old], self._most_for_new[new])


def _sole_owners(items: Items) -> dict[tuple[str, bytes], int]:
    """For each node kind and word that only one of the items has, that item's index."""
    owners: dict[tuple[str, bytes], list[int]] = {}
    for index, item in enumerate(items):
        for word in set(item.words):
            owners.setdefault((item.node.kind, word), []).append(index)
    return {word: indices[0] for word, indices in owners.items() if len(indices) == 1}
