"""The spaces that a formatter put around commas, colons and operators, or took away."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise

from merge_system.syntax.language import Language
from merge_system.syntax.tree import Node, parse
from merge_system.text.spans import Splice

Place = tuple[str, str, str]
"""A node's kind, and the signs before and after a gap in it. Any other child counts as an empty sign."""

# Every node of the file is read, so a larger one keeps its spaces.
_MAX_BYTES = 150_000
_MIN_LINES = 2


def adopted_gaps(language: Language, base: bytes, side: bytes) -> dict[Place, bytes]:
    """The places at which the side has one gap throughout, where the base had another. May raise `BeyondLimits`."""
    if max(len(base), len(side)) > _MAX_BYTES or _count_respaced_lines(base, side) < _MIN_LINES:
        return {}
    before, after = (_gaps_by_place(parse(language, text)) for text in (base, side))
    if all(gaps == before.get(place, gaps) for place, gaps in after.items()):
        return {}
    return {place: min(gaps) for place, gaps in after.items() if len(gaps) == 1}


def respaced(gaps: Mapping[Place, bytes], root: Node) -> Iterator[Splice]:
    for place, start, end in _gaps_in(root):
        if place in gaps:
            yield Splice(start, end, gaps[place])


def _count_respaced_lines(base: bytes, side: bytes) -> int:
    """Those with a space where there was none, or the reverse. Indentation and columns do not count."""
    old, new = _lines_as_words(base), _lines_as_words(side)
    return len({b"".join(words) for words in old - new} & {b"".join(words) for words in new - old})


def _lines_as_words(text: bytes) -> set[tuple[bytes, ...]]:
    return {tuple(line.replace(b"'", b'"').rstrip(b";").split()) for line in text.splitlines()}


def _gaps_by_place(root: Node) -> dict[Place, set[bytes]]:
    found = defaultdict(set)
    for place, start, end in _gaps_in(root):
        found[place].add(root.source[start:end])
    return found


def _gaps_in(root: Node) -> Iterator[tuple[Place, int, int]]:
    """Those beside a sign that are empty or one space. In a page's text, a space is content."""
    for node in root.descendants():
        if node.kind.endswith("element") and node.kind not in ("keyed_element", "jsx_self_closing_element"):
            continue
        for left, right in pairwise(node.children):
            signs = _sign(left), _sign(right)
            if any(signs) and root.source[left.end : right.start] in (b"", b" ") and not right.is_comment:
                yield (node.kind, *signs), left.end, right.start


def _sign(node: Node) -> str:
    return "" if node.named or node.kind[:1].isalpha() else node.kind
