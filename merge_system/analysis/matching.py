"""Pairing the units of two versions of a file.

The children of two paired units are paired by equal text, then by name, then by likeness. A unit that finds no
partner there is looked for in the rest of the file, which is how moves are seen. All of it happens on demand.
"""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import islice, product

from merge_system.analysis.units import Text, Unit
from merge_system.text.diff import Hunk, hunks, similarity

_ALIKE = 0.5
# Two units that are alone between the same neighbours need less in common, and a moved one needs more.
_ALIKE_IF_ALONE = 0.35
_ALIKE_IF_MOVED = 0.7
_MAX_PAIRS = 4000
_MAX_PLACES = 30
_TELLING_WORDS = 3


class Matching:
    def __init__(self, old: Unit, new: Unit) -> None:
        self._roots = old, new
        self._partners: tuple[dict[Unit, Unit], dict[Unit, Unit]] = ({old: new}, {new: old})
        self._opened: set[Unit] = set()
        self._searched: set[tuple[int, Unit]] = set()

    def new(self, unit: Unit | None, *, moves: bool = True) -> Unit | None:
        """An old unit's partner. Without `moves`, only one under the partner of its own parent counts."""
        return self._partner(0, unit, moves) if unit else None

    def old(self, unit: Unit | None, *, moves: bool = True) -> Unit | None:
        return self._partner(1, unit, moves) if unit else None

    def _partner(self, side: int, unit: Unit, moves: bool) -> Unit | None:
        partners = self._partners[side]
        if unit.parent is None:
            return partners[unit]
        owner = partners.get(unit.parent) or self._partner(side, unit.parent, moves)
        if owner and (owner if side else unit.parent) not in self._opened:
            self._pair_children(*((owner, unit.parent) if side else (unit.parent, owner)))
        if moves and unit not in partners and (side, unit) not in self._searched:
            self._searched.add((side, unit))
            if found := self._find_moved(side, unit):
                self._pair(*((found, unit) if side else (unit, found)))
        partner = partners.get(unit)
        return partner if partner and (moves or partner.parent is owner) else None

    def _pair(self, old: Unit, new: Unit) -> None:
        self._partners[0][old], self._partners[1][new] = new, old

    def _free(self, side: int, units: Sequence[Unit]) -> list[Unit]:
        partners = self._partners[side]
        return [unit for unit in units if unit not in partners]

    def _pair_children(self, old: Unit, new: Unit) -> None:
        self._opened.add(old)
        olds, news = self._free(0, old.children), self._free(1, new.children)
        texts = [[unit.text for unit in units] for units in (olds, news)]
        gaps = self._pair_in_order(olds, news, *texts)
        olds, news = self._free(0, olds), self._free(1, news)
        if not olds or not news:
            return
        # A short text that a list has several times may as well be an edit of its neighbour.
        copies = Counter(texts[0]) | Counter(texts[1])
        self._pair_equal(
            olds, news, lambda unit: unit.text if copies[unit.text] == 1 or len(unit.words) > _TELLING_WORDS else None
        )
        self._pair_named(self._free(0, olds), self._free(1, news))
        self._pair_renumbered(self._free(0, olds), self._free(1, news))
        if not (self._free(0, olds) and self._free(1, news)):
            return
        for before, after in gaps:
            before, after = self._free(0, before), self._free(1, after)
            if not before or not after:
                continue
            before = [unit for unit in before if not _is_elsewhere(unit, old, new)]
            after = [unit for unit in after if not _is_elsewhere(unit, new, old)]
            self._pair_alike(before, after)
        self._pair_equal(self._free(0, olds), self._free(1, news), lambda unit: unit.text)

    def _pair_in_order(
        self, olds: Sequence[Unit], news: Sequence[Unit], old_keys: Sequence[Hashable], new_keys: Sequence[Hashable]
    ) -> list[tuple[Sequence[Unit], Sequence[Unit]]]:
        """Pairs those that a diff of their keys aligns, and gives the gaps that are left."""
        changed = hunks(old_keys, new_keys) if old_keys != new_keys else []
        old_at = new_at = 0
        for gap in (*changed, Hunk(len(olds), len(olds), len(news), len(news))):
            before, after = olds[old_at : gap.old_start], news[new_at : gap.new_start]
            self._partners[0].update(zip(before, after, strict=True))
            self._partners[1].update(zip(after, before, strict=True))
            old_at, new_at = gap.old_end, gap.new_end
        return [(olds[gap.old_start : gap.old_end], news[gap.new_start : gap.new_end]) for gap in changed]

    def _pair_equal(self, olds: Sequence[Unit], news: Sequence[Unit], key: Callable[[Unit], Hashable]) -> None:
        waiting: dict[Hashable, deque[Unit]] = defaultdict(deque)
        for unit in news:
            waiting[key(unit)].append(unit)
        waiting.pop(None, None)
        for unit in olds:
            if twins := waiting.get(key(unit)):
                self._pair(unit, twins.popleft())

    def _pair_renumbered(self, olds: Sequence[Unit], news: Sequence[Unit]) -> None:
        """A record that has only a new number is the same record, though another has taken its old number."""
        records: dict[bytes, tuple[list[Unit], list[Unit]]] = defaultdict(lambda: ([], []))
        for side, units in enumerate((olds, news)):
            for unit in units:
                if unit.is_list_item and len(unit.words) > _TELLING_WORDS:
                    records[re.sub(rb"\b\d+\b", b"", unit.text)][side].append(unit)
        for before, after in records.values():
            if len(before) == len(after) == 1:
                self._pair(before[0], after[0])

    def _pair_named(self, olds: Sequence[Unit], news: Sequence[Unit]) -> None:
        """A name pairs two units wherever they stand, unless it is a variable that is set again and again."""
        if not olds or not news:
            return
        named: dict[bytes, tuple[list[Unit], list[Unit]]] = defaultdict(lambda: ([], []))
        for side, units in enumerate((olds, news)):
            for unit in units:
                if unit.name and not unit.is_ordered:
                    named[unit.name][side].append(unit)
        for before, after in named.values():
            if len(before) == len(after) == 1:
                self._pair(before[0], after[0])
            else:
                self._pair_alike(before, after)

    def _pair_alike(self, olds: Sequence[Unit], news: Sequence[Unit]) -> None:
        if not olds or not news:
            return
        if len(olds) * len(news) > _MAX_PAIRS:
            self._pair_many(olds, news)
            return
        bar = _ALIKE_IF_ALONE if len(olds) == len(news) == 1 else _ALIKE
        pairs = product(enumerate(olds), enumerate(news))
        scored = [(-likeness(old, new), abs(i - j), i, j) for (i, old), (j, new) in pairs]
        for score, _, i, j in sorted(scored):
            if -score >= bar and olds[i] not in self._partners[0] and news[j] not in self._partners[1]:
                self._pair(olds[i], news[j])
        olds, news = self._free(0, olds), self._free(1, news)
        if len(olds) == len(news) == 1 and _takes_its_place(olds[0], news[0]):
            self._pair(olds[0], news[0])

    def _pair_many(self, olds: Sequence[Unit], news: Sequence[Unit]) -> None:
        """After a reformat of a long list, equal words do the pairing, and leave short gaps."""
        keys = [[tuple(unit.words) for unit in units] for units in (olds, news)]
        for before, after in self._pair_in_order(olds, news, *keys):
            if len(before) * len(after) <= _MAX_PAIRS:
                self._pair_alike(before, after)

    def _find_moved(self, side: int, unit: Unit) -> Unit | None:
        """First nearby, where code is wrapped and unwrapped. A short unit goes no further than its function."""
        is_telling = len(unit.words) >= _TELLING_WORDS or unit.is_definition
        rare = _rarest_words(unit, self._roots[1 - side].file)
        for owner in unit.owners():
            if rare and (home := self._partners[side].get(owner)):
                scored = [(likeness(unit, other), other) for other in self._candidates(1 - side, rare, home)]
                score, best = max(scored, key=lambda pair: pair[0], default=(0.0, None))
                if score >= (_ALIKE_IF_MOVED if is_telling else 1):
                    return best
            if owner.is_definition and not is_telling:
                return self._moved_with_a_neighbour(side, unit)
        return None

    def _moved_with_a_neighbour(self, side: int, unit: Unit) -> Unit | None:
        """A short unit leaves its function only with the statement before or after it."""
        for step in (-1, 1):
            neighbour = unit.sibling(step)
            if neighbour is None or len(neighbour.words) < _TELLING_WORDS:
                continue
            partner = self._partner(side, neighbour, moves=True)
            found = partner.sibling(-step) if partner else None
            if found and found.text == unit.text and not self._partner(1 - side, found, moves=False):
                return None if found in self._partners[1 - side] else found
        return None

    def _candidates(self, side: int, words: Sequence[bytes], home: Unit) -> Iterator[Unit]:
        """The unpaired units under `home` that have one of the words."""
        seen: set[Unit] = set()
        for word in words:
            for offset in islice(_places(home, word), _MAX_PLACES):
                for other in home.units_at(offset):
                    if other in seen:
                        continue
                    seen.add(other)
                    if not self._partner(side, other, moves=False) and other not in self._partners[side]:
                        yield other


def _rarest_words(unit: Unit, file: Text) -> list[bytes]:
    """Two of the unit's, by which to find it in the file. None if that lacks most of its words."""
    counts, words = file.word_counts, dict.fromkeys(unit.words)
    present = sorted(filter(counts.__contains__, words), key=counts.__getitem__)
    return present[:2] if len(present) * 2 >= len(words) else []


def _is_elsewhere(unit: Unit, parent: Unit, owner: Unit) -> bool:
    """A line that is still there, in another block or function, has moved. It was not edited into its neighbour.

    `owner` is the partner of the unit's `parent`.
    """
    if b"\n" in unit.text:
        return False
    if 0 < parent.line_counts[unit.text] <= owner.line_counts[unit.text]:
        return True
    is_telling = unit.is_ordered and len(unit.words) >= _TELLING_WORDS
    return is_telling and unit.file.line_counts[unit.text] == owner.file.line_counts[unit.text] == 1


def _places(home: Unit, word: bytes) -> Iterator[int]:
    source = home.file.source
    offset = home.start - 1
    while (offset := source.find(word, offset + 1, home.end)) >= 0:
        if (
            not source[offset - 1 : offset].isalnum()
            and not source[offset + len(word) : offset + len(word) + 1].isalnum()
        ):
            yield offset


def likeness(old: Unit, new: Unit) -> float:
    """From 0 to 1, for how likely it is that the two are versions of one unit."""
    if old.text == new.text:
        return 1
    own = similarity(old.tokens, new.tokens)
    if not old.children or not new.children:
        score = (own + similarity(old.words, new.words)) / 2 if not (old.children or new.children) else own * 0.9
    elif _wraps(old, new) or _wraps(new, old):
        return 0
    else:
        score = (own + 2 * similarity(old.words, new.words)) / 3
        if old.tokens == new.tokens and len(old.tokens) > 1:
            score = max(score, (1 + score) / 2)
    if old.name and old.name == new.name:
        return (1 + score) / 2
    if old.name and new.name:
        # Two settings look alike by their form. Only a longer unit shows that it has been renamed.
        return score - 0.2
    return score


def _takes_its_place(old: Unit, new: Unit) -> bool:
    """Another value in a list, or a short call under another name, has too few words to be alike."""
    if old.name or old.children or new.children:
        return False
    differing = sum(one != other for one, other in zip(old.tokens, new.tokens, strict=False))
    return old.is_list_item or (len(old.tokens) == len(new.tokens) > 2 and differing == 1)


def _wraps(outer: Unit, inner: Unit) -> bool:
    if outer.tokens == inner.tokens or not inner.tokens or len(outer.text) < len(inner.text):
        return False
    # Reading a child's tokens is slow, and few children have the right words.
    words = list(filter(bytes.isalpha, inner.tokens))
    children = (child for child in outer.children[:20] if all(map(child.text.__contains__, words)))
    return any(child.tokens == inner.tokens for child in children)
