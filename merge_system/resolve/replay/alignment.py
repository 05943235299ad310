"""What one side did to a passage, token by token."""

from collections.abc import Iterator
from functools import cached_property
from itertools import count

from merge_system.analysis.tokens import JOINERS, is_word
from merge_system.resolve.replay.lexer import BRACKETS, Tokens, bracket_partners, keys_of
from merge_system.text.diff import Hunk, matches

_MAX_SLIDE = 200


class Alignment:
    """`place` maps each token of the `base` that the `side` kept to its index there. `hunks` are the rest."""

    def __init__(self, base: Tokens, side: Tokens) -> None:
        self.base, self.side = base, side
        kept = matches(keys_of(base[:-1]), keys_of(side[:-1]))
        kept[len(base) - 1] = len(side) - 1
        _keep_brackets_whole(base, side, kept)
        self.hunks = list(self._slid(list(_gaps(kept))))

    @cached_property
    def place(self) -> dict[int, int]:
        place: dict[int, int] = {}
        old = new = 0
        for hunk in (*self.hunks, Hunk(len(self.base), 0, len(self.side), 0)):
            place.update(zip(range(old, hunk.old_start), range(new, hunk.new_start), strict=True))
            old, new = hunk.old_end, hunk.new_end
        return place

    @cached_property
    def changes_words(self) -> bool:
        return any(is_word(token.key) for hunk in self.hunks for token in (*self.removed(hunk), *self.added(hunk)))

    def removed(self, hunk: Hunk) -> Tokens:
        return self.base[hunk.old_start : hunk.old_end]

    def added(self, hunk: Hunk) -> Tokens:
        return self.side[hunk.new_start : hunk.new_end]

    def _slid(self, hunks: list[Hunk]) -> Iterator[Hunk]:
        """An insertion or a deletion moves past tokens that equal its own, to where it is a whole line or item."""
        lowest = 0
        for hunk, following in zip(hunks, [*hunks[1:], None], strict=False):
            highest = following.old_start if following else len(self.base)
            room = range(lowest - hunk.old_start, highest - hunk.old_end)
            step = 0
            if hunk.old_start == hunk.old_end:
                step = _best_step(self.side, hunk.new_start, hunk.new_end, room)
            elif hunk.new_start == hunk.new_end:
                step = _best_step(self.base, hunk.old_start, hunk.old_end, room)
            yield Hunk(*(index + step for index in hunk))
            lowest = hunk.old_end + step + 1


def _gaps(kept: dict[int, int]) -> Iterator[Hunk]:
    old = new = 0
    for old_index, new_index in sorted(kept.items()):
        if old_index > old or new_index > new:
            yield Hunk(old, old_index, new, new_index)
        old, new = old_index + 1, new_index + 1


def _keep_brackets_whole(base: Tokens, side: Tokens, kept: dict[int, int]) -> None:
    """Change `kept` so that two brackets of a pair are matched with two of a pair, or not at all."""
    old_partners, new_partners = bracket_partners(base), bracket_partners(side)
    torn = []
    for old in sorted(old_partners.keys() & kept.keys()):
        new = kept[old]
        if new in new_partners and kept.get(old_partners[old]) != new_partners[new]:
            torn.append((old, new))
    for old, _ in torn:
        del kept[old]
    for old, new in torn:
        pairs = ((old, new), (old_partners[old], new_partners[new]))
        if all(_keeps_order(kept, *pair) for pair in pairs):
            kept.update(pairs)


def _keeps_order(kept: dict[int, int], old: int, new: int) -> bool:
    before = next((kept[index] for index in range(old, -1, -1) if index in kept), -1)
    # The last token is always kept.
    after = next(kept[index] for index in count(old) if index in kept)
    return before < new < after


def _best_step(tokens: Tokens, start: int, end: int, room: range) -> int:
    steps = [0]
    step = -1
    while step in room and step > -_MAX_SLIDE and tokens[start + step].key == tokens[end + step].key:
        steps.append(step)
        step -= 1
    step = 1
    while step in room and step < _MAX_SLIDE and tokens[start + step - 1].key == tokens[end + step - 1].key:
        steps.append(step)
        step += 1
    if len(steps) == 1:
        return 0
    return max(steps, key=lambda step: _wholeness(tokens, start + step, end + step))


def _wholeness(tokens: Tokens, start: int, end: int) -> tuple[bool, bool, bool]:
    first, last = tokens[start].key, tokens[end - 1].key
    is_joined = first in JOINERS or last in JOINERS or (first, last) == (b"<", b">")
    return is_balanced(tokens[start:end]), tokens[start].starts_line and tokens[end].starts_line, is_joined


def is_balanced(tokens: Tokens) -> bool:
    brackets = [token for token in tokens if token.key in BRACKETS]
    return len(bracket_partners(brackets)) == len(brackets)
