"""A side's line may be there, word for word, and yet no longer do what it did."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from merge_system.plugin import excerpt, matches, similarity

from .lines import IN_STRING, Fault, Key, Line, Text, Texts

_ALIKE = 0.6
_LEAVES = re.compile(rb"\s*(?:return|raise|throw|break|continue|exit|sys\.exit|os\.Exit|panic)\b(?!\s*[=:.])")
_LABEL = re.compile(rb"\s*(?:case\b|default\b|#|\w+:\s*$)")
_ASSIGNS = re.compile(rb"\s*([\w.$\[\]'\"]+)\s*=(?![=>])(.*[^,\s])\s*$")
_DEFINES = re.compile(rb"\s*(?:@|#\[)|.*\b(?:def|class|fn|func|fun|function|struct|impl|mod|interface|it|test)\b")


def check_placement(texts: Texts) -> Iterator[Fault]:
    if texts.result.source in (texts.fork.source, texts.upstream.source):
        return
    yield from _changed_blocks(texts)
    if texts.result.is_code:
        yield from _overruled(texts)
        yield from _regrouped(texts)
        yield from _reordered(texts, texts.fork, texts.upstream)
        yield from _reordered(texts, texts.upstream, texts.fork)


def _homes(text: Text) -> dict[Key, list[list[Key]]]:
    homes = defaultdict(list)
    for line in text.lines:
        homes[line.key].append(line.blocks)
    return homes


def _changed_blocks(texts: Texts) -> Iterator[Fault]:
    base, fork, upstream = map(_homes, texts[:3])
    sides = ((fork, texts.fork), (upstream, texts.upstream))
    replaced = [list(own.counts - texts.result.counts) for _, own in sides]
    reshaped = [_reshaped(base, homes) for homes in (upstream, fork)]
    faulty: set[int] = set()
    for line in texts.result.lines:
        key, blocks = line.key, line.blocks
        if line.is_import and not blocks and ([] in fork[key] or [] in upstream[key]):
            continue
        if blocks in fork[key] or blocks in upstream[key]:
            moved = [home for home in (fork[key], upstream[key]) if home != base[key]]
            if not (len(moved) == 1 and base[key] == [blocks] and len(moved[0]) == 1):
                continue
            if len(moved[0][0]) == len(blocks) or texts.result.counts[key] > 1:
                continue
        else:
            # A combined line belongs where the lines were that it replaces.
            ways = [
                _follows(texts, home, blocks, own, changed)
                for (homes, own), changed, gone in zip(sides, reshaped, replaced, strict=True)
                for source in (key, *(old for old in gone if similarity(old, key) >= _ALIKE))
                for home in homes[source]
            ]
            if any(ways) or not ways or (_is_continued(line) and not _is_intact(texts, line.parent)):
                continue
        faulty.add(line.number)
        if not (line.parent and line.parent.number in faulty):
            where = f"inside {excerpt(line.parent.text)}" if line.parent else "at the top level"
            yield Fault(line.number, line.text, f"now stands {where}; keep it in the block where its side put it")


def _is_continued(line: Line) -> bool:
    """An argument on a line of its own: wrapping a call makes no new block."""
    return line.parent is not None and line.parent.text.rstrip().endswith(b"(")


def _is_intact(texts: Texts, line: Line | None) -> bool:
    return line is not None and all(line.key in text.counts for text in texts)


def _reshaped(base: dict[Key, list[list[Key]]], side: dict[Key, list[list[Key]]]) -> tuple[set[Key], set[Key]]:
    """The blocks that a side has taken old lines out of, and those that it has put old lines into."""
    left: set[Key] = set()
    entered: set[Key] = set()
    for key, homes in base.items():
        before = {block for home in homes if home not in side[key] for block in home}
        after = {block for home in side[key] if home not in homes for block in home}
        if len(homes) >= len(side[key]) > 0:
            left |= before - after
            entered |= after - before
    return left, entered


def _follows(texts: Texts, home: list[Key], blocks: list[Key], own: Text, changed: tuple[set[Key], set[Key]]) -> bool:
    """Whether the way from a side's blocks to the result's is the other side's doing."""
    lost, gained = list(home), []
    for block in blocks:
        if block in lost:
            lost.remove(block)
        else:
            gained.append(block)
    edited = [block for block in lost if texts.result.counts[block] < own.counts[block]]
    left, entered = changed
    new = [block for block in gained if block not in entered]
    return all(block in edited or block in left for block in lost) and len(new) <= len(edited)


def _siblings(text: Text) -> Iterator[list[Line]]:
    by_parent = defaultdict(list)
    for line in text.lines:
        if not line.key[0].startswith(IN_STRING):
            by_parent[line.parent and line.parent.number].append(line)
    yield from by_parent.values()


def _overruled(texts: Texts) -> Iterator[Fault]:
    """Keeping both sides' lines, one after the other, may leave only one of them in force."""
    known = {(a.key, b.key) for text in texts[1:3] for lines in _siblings(text) for a, b in pairwise(lines)}
    for lines in _siblings(texts.result):
        for first, second in pairwise(lines):
            if (first.key, second.key) in known or _depth(first) != _depth(second):
                continue
            if _LEAVES.match(first.text) and not _LABEL.match(second.text) and not _is_guarded(first):
                yield Fault(second.number, second.text, f"can never run, because it follows {excerpt(first.text)}")
            one, another = _ASSIGNS.match(first.text), _ASSIGNS.match(second.text)
            if one and another and one[1] == another[1] and one[1] not in another[2] and one[1][-2:] != b"[]":
                yield Fault(second.number, second.text, f"overwrites {excerpt(first.text)}; combine the two")


def _depth(line: Line) -> int:
    return len(line.text) - len(line.text.lstrip())


def _is_guarded(line: Line) -> bool:
    """As in Ruby's `return if done`."""
    return (b"if" in line.key or b"unless" in line.key) and b"else" not in line.key


def _regrouped(texts: Texts) -> Iterator[Fault]:
    """A key has no closing brackets, and `not (a) or b` is not `not (a or b)`."""
    known = defaultdict(set)
    for line in (*texts.fork.lines, *texts.upstream.lines):
        known[line.key].add(_grouping(line))
    for line in texts.result.lines:
        own, theirs = _grouping(line), known[line.key]
        if own not in theirs and any(len(own) == len(one) for one in theirs):
            yield Fault(line.number, line.text, "has its brackets where neither side has them")


def _grouping(line: Line) -> bytes:
    return re.sub(rb"[^\w()\[\]]", b"", line.text)


def _reordered(texts: Texts, own: Text, theirs: Text) -> Iterator[Fault]:
    """Statements keep their side's order, unless the other side moved one."""
    places = {line.key: line for line in own.lines if own.counts[line.key] == 1 == texts.result.counts[line.key]}
    old, new = ([line.key for line in text.lines] for text in (texts.base, theirs))
    in_place = matches(old, new)
    moved = {key for index, key in enumerate(old) if index not in in_place and key in theirs.counts}
    other_places = {line.key: line.number for line in theirs.lines}
    for lines in _siblings(texts.result):
        kept = [line for line in lines if line.key in places and not line.is_import and not _DEFINES.match(line.text)]
        if not moved.isdisjoint(line.key for line in kept):
            continue
        for first, second in pairwise(kept):
            one, another = places[first.key], places[second.key]
            as_theirs = 0 < other_places.get(first.key, 0) < other_places.get(second.key, 0)
            if one.number > another.number and one.blocks == another.blocks and not as_theirs:
                yield Fault(second.number, second.text, f"must stay before {excerpt(first.text)}, as its side has it")
