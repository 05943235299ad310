"""Each side's version of one thing, where the result has both, one after the other."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from merge_system.analysis.matching import Matching
from merge_system.analysis.reading import read_versions
from merge_system.analysis.tokens import Tokens, is_word, line_tokens
from merge_system.analysis.units import Unit
from merge_system.text.diff import hunks, similarity

_MAX_PAIRS = 2500
_ALIKE = 0.5
_NEAR = 5
_BRANCHES = (b"case", b"when", b"elif", b"elsif", b"except", b"catch")


class Rivals(NamedTuple):
    """The lines of the result on which the two start, which may be one. `is_copy` means that they are the same code."""

    fork: int
    upstream: int
    is_copy: bool = False


class _Own(NamedTuple):
    """A unit of the result that only one side has, and the base's unit in whose place that side put it."""

    unit: Unit
    replaces: Unit | None


def rival_units(path: str, versions: Sequence[bytes]) -> Iterator[Rivals]:
    """`versions` are the base, the fork, upstream and the result."""
    base, fork, upstream, result = read_versions(path, versions)
    if not result.file.is_prose:
        yield from _among_children(result, _Side(base, fork, result), _Side(base, upstream, result))


class _Side:
    def __init__(self, base: Unit, own: Unit, result: Unit) -> None:
        self._made, self._kept = Matching(base, own), Matching(own, result)

    def source_of(self, unit: Unit) -> Unit | None:
        return self._kept.old(unit, moves=False)

    def replacements_in(self, own: Unit) -> dict[tuple[int, int], Tokens]:
        """By their place in the base's unit, the tokens that it put in place of others."""
        old = self._made.old(own)
        replacements = {}
        for hunk in hunks(old.tokens, own.tokens) if old else ():
            new = own.tokens[hunk.new_start : hunk.new_end]
            if hunk.old_start < hunk.old_end and any(map(is_word, new)):
                replacements[hunk.old_start, hunk.old_end] = new
        return replacements

    def changes_among(self, units: Sequence[Unit]) -> list[_Own]:
        changes = []
        for unit in units:
            own = self.source_of(unit)
            if own is None or own.is_import:
                continue
            old = self._made.old(own)
            if old is None or not old.is_like(own):
                changes.append(_Own(unit, old or self._replaced_by(own)))
        return changes

    def _replaced_by(self, own: Unit) -> Unit | None:
        """A statement that was written anew is too unlike the old one to be paired, but has the same neighbours."""
        before, after = (self._made.old(own.sibling(step), moves=False) for step in (-1, 1))
        parent = self._made.old(own.parent)
        if parent is None or not parent.children or not own.is_ordered:
            return None
        if (own.sibling(-1) and not before) or (own.sibling(1) and not after):
            return None
        old = before.sibling(1) if before else parent.children[0]
        if old is None or old.sibling(1) is not after or self._made.new(old):
            return None
        return old


def _among_children(parent: Unit, fork: _Side, upstream: _Side) -> Iterator[Rivals]:
    only_fork, only_upstream = [], []
    for child in parent.children:
        ours, theirs = fork.source_of(child), upstream.source_of(child)
        if ours is None:
            only_upstream.append(child)
        elif theirs is None:
            only_fork.append(child)
        elif child.text not in (ours.text, theirs.text):
            if not child.is_import and _has_both(child, fork.replacements_in(ours), upstream.replacements_in(theirs)):
                yield Rivals(child.lines.start, child.lines.start)
            else:
                yield from _among_children(child, fork, upstream)
    if not only_fork or not only_upstream:
        return
    for one, other in product(fork.changes_among(only_fork), upstream.changes_among(only_upstream)):
        if (one.replaces and one.replaces is other.replaces) or _do_one_job(one.unit, other.unit):
            yield Rivals(one.unit.lines.start, other.unit.lines.start, one.unit.is_like(other.unit))


def _has_both(unit: Unit, ours: Mapping[tuple[int, int], Tokens], theirs: Mapping[tuple[int, int], Tokens]) -> bool:
    """Whether the two sides' values for one place stand side by side, as in `send(large, huge)`."""
    text = _without_commas(unit.tokens)
    for place in ours.keys() & theirs.keys():
        one, other = ours[place], theirs[place]
        if one != other and (_without_commas(one + other) in text or _without_commas(other + one) in text):
            return True
    return False


def _without_commas(tokens: Tokens) -> bytes:
    return b"".join(b" %b " % token for token in tokens if token != b",")


def _do_one_job(one: Unit, other: Unit) -> bool:
    """They set one name, open one branch, or are one statement that both sides added."""
    first, second = sorted((one, other), key=lambda unit: unit.start)
    if first.is_definition or not first.tokens:
        return False
    if first.tokens[0] in _BRANCHES:
        return first.tokens == second.tokens
    if first.sibling(1) is not second:
        return False
    if not first.name:
        return len(first.words) > 1 and first.is_like(second)
    if first.name != second.name or first.name.endswith((b"]", b"_", b"err")) or first.kind == "line":
        return False
    # `total = total + fee` builds on the first.
    return not first.is_list_item and second.words.count(first.name.rpartition(b".")[2]) == 1


def rival_lines(versions: Sequence[Sequence[bytes]]) -> Iterator[tuple[int, int]]:
    """For what is no unit, such as one line of a long condition. It gives places among the result's lines."""
    base, fork, upstream, result = versions
    by_fork, by_upstream = _edits(base, fork), _edits(base, upstream)
    for index in sorted(by_fork.keys() & by_upstream.keys()):
        ours, theirs = by_fork[index], by_upstream[index]
        if ours in upstream or theirs in fork:
            continue
        for first, second in product(_places(result, ours), _places(result, theirs)):
            if abs(first - second) <= _NEAR:
                yield first, second
                break


def _places(lines: Sequence[bytes], wanted: bytes) -> list[int]:
    return [index for index, line in enumerate(lines) if line == wanted]


def _edits(base: Sequence[bytes], side: Sequence[bytes]) -> dict[int, bytes]:
    """By its place in the base, the new form of each line that the side edited."""
    edits: dict[int, bytes] = {}
    for hunk in hunks(base, side):
        old, new = range(hunk.old_start, hunk.old_end), range(hunk.new_start, hunk.new_end)
        if not old or len(old) * len(new) > _MAX_PAIRS:
            continue
        before = {index: line_tokens(base[index]) for index in old}
        after = {index: line_tokens(side[index]) for index in new}
        scored = [(similarity(before[index], after[place]), index, place) for index, place in product(old, new)]
        taken = set()
        for score, index, place in sorted(scored, key=lambda item: -item[0]):
            is_edit = score >= _ALIKE or len(scored) == 1
            if is_edit and index not in edits and place not in taken:
                edits[index] = side[place]
                taken.add(place)
    return edits
