"""Telling that a side has put a node inside another of its kind, or taken it out of one."""

from collections.abc import Iterable, Iterator
from math import nextafter

from merge_system.resolve.structure.items import words
from merge_system.syntax.tree import Node
from merge_system.text.diff import WHITE_SPACE, similarity

# Longer nodes are not compared by their words, which takes quadratic time.
_MAX_COMPARED_BYTES = 4000


def is_wrapped(base: Node, side: Node, *, is_root: bool) -> bool:
    """If so, what the other side adds to `base` may belong to another node than `side`."""
    if is_root and not base.language.data:
        return False
    if _has_moved_down(base, side) or _has_moved_down(side, base):
        return True
    return not is_root and _is_like_a_part(base, side)


def is_part_of(node: Node, others: Iterable[Node]) -> bool:
    """Whether one of the `others` has it further down, apart from indentation."""
    text = _squeezed(node)
    first_line = node.text.partition(b"\n")[0].strip()
    holders = (other for other in others if first_line in other.text)
    parts = (part for holder in holders for part in _parts(holder, longer_than=len(text) - 1))
    return any(part.kind == node.kind and _squeezed(part) == text for part in parts)


def _has_moved_down(inner: Node, outer: Node) -> bool:
    """Whether a node within `outer` has more of the children of `inner` than `outer` has itself."""
    wanted = _child_texts(inner)
    kept = wanted & _child_texts(outer)
    if len(kept) * 2 > len(wanted):
        return False
    # Mostly the others were edited or removed, and there is nothing to search for.
    text = _squeezed(outer)
    if not any(child in text for child in wanted - kept):
        return False
    # A single child, such as a word or `{}`, is found again by chance.
    to_beat = max(len(kept), 1)
    shortest = sum(sorted(map(len, wanted))[: to_beat + 1])
    # Each node comes with those of the wanted children that its parent's text has.
    pending = [(child, wanted) for child in outer.children]
    while pending:
        part, possible = pending.pop()
        text = _squeezed(part)
        if len(text) < shortest:
            continue
        possible = {child for child in possible if child in text}
        if len(possible) <= to_beat:
            continue
        if len(possible & _child_texts(part)) > to_beat:
            return True
        pending += [(child, possible) for child in part.children]
    return False


def _child_texts(node: Node) -> set[bytes]:
    return {_squeezed(child) for child in node.children if child.named and not child.is_comment}


def _squeezed(node: Node) -> bytes:
    return node.text.translate(None, WHITE_SPACE)


def _is_like_a_part(base: Node, side: Node) -> bool:
    """Whether one is more like something inside the other: a call wrapped in a call, or a longer `a && b`."""
    if base.role or max(len(base.text), len(side.text)) > _MAX_COMPARED_BYTES:
        return False
    inner, outer = sorted((base, side), key=lambda node: len(node.text))
    wanted = words(inner.text)
    to_beat = similarity(wanted, words(outer.text))
    if not wanted or to_beat >= 1:
        return False
    base_keys = _keys_of(base)
    if base_keys and base_keys <= _keys_of(side):
        # With all its keys still there, only a copy of the whole shows a wrapping.
        to_beat = nextafter(1, 0)
    parts = _parts(outer, longer_than=len(inner.text) // 2)
    return any(part.kind == inner.kind and similarity(wanted, words(part.text)) > to_beat for part in parts)


def _keys_of(parent: Node) -> set[bytes]:
    return {node.role.key for node in parent.children if node.role}


def _parts(outer: Node, *, longer_than: int) -> Iterator[Node]:
    """The nodes anywhere below `outer`."""
    pending = list(outer.children)
    while pending:
        node = pending.pop()
        if node.end - node.start <= longer_than:
            continue
        yield node
        pending += node.children
