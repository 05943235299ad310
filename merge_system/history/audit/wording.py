"""Comparing a lost change with later code that may say the same in another layout or in other words."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from functools import lru_cache

from merge_system.scan.account.lines import Line
from merge_system.scan.account.live_text import LiveText
from merge_system.syntax.keywords import KEYWORDS
from merge_system.text.diff import similarity, tokens, word_set

_PART = re.compile(rb"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[\x80-\xff]+")
_TARGET = re.compile(rb"return\b|[\w.]+(?= ?:?=(?!=))")
# What a formatter may add, remove or exchange.
_LAYOUT = b" \t\r\n,;'\"`\\(){}"
_SHORTEST_NAME = 3
# Code is edited on its way, so this share of its text will do.
_MOST = 0.7
_MAX_COMPARED = 60


def joined(lines: Iterable[Line]) -> bytes:
    return b"\n".join(line.text for line in lines)


def span(lines: Sequence[Line]) -> int:
    if not lines:
        return 0
    return lines[-1].number - lines[0].number + 1


@lru_cache(maxsize=8)
def _squeezed(text: bytes) -> bytes:
    return text.translate(None, _LAYOUT)


def has_text(later: LiveText, lines: Sequence[Line], *, beyond: LiveText) -> bool:
    """Whether `later` has these lines in any layout, or most of them as they are, more often than `beyond` does."""
    if _copies(lines, later) > _copies(lines, beyond):
        return True
    back = [line for line in lines if later.counts[line.text] > beyond.counts[line.text]]
    return len(joined(back)) >= _MOST * len(joined(lines))


def _copies(lines: Sequence[Line], file: LiveText) -> int:
    text = joined(lines).translate(None, _LAYOUT)
    if not names_in(text):
        return 0
    # `limit = 60` is not in `limit = 600`. Words run together here, so that can be told only of numbers.
    return len(re.findall(re.escape(text) + rb"(?!(?<=\d)\d)", _squeezed(file.live)))


def likeness(lines: Sequence[Line], others: Sequence[Line]) -> float:
    """How much of the lines' tokens the most similar of the `others` have, in the same order."""
    candidates = [tokens(line.text) for line in others[:_MAX_COMPARED]]
    total, alike = 0, 0.0
    for line in lines[:_MAX_COMPARED]:
        own = tokens(line.text)
        total += len(own)
        alike += len(own) * max((similarity(own, other) for other in candidates), default=0)
    return alike / max(1, total)


def names_in(text: bytes) -> set[bytes]:
    """The words by which code can be searched for."""
    return {word for word in word_set(text) - KEYWORDS if len(word) >= _SHORTEST_NAME and not word.isdigit()}


def targets(lines: Iterable[Line]) -> set[bytes]:
    """What the lines assign to, and `return` if they do that."""
    return {found[0] for line in lines if (found := _TARGET.match(line.text))}


def parts_of(words: Iterable[bytes]) -> set[bytes]:
    """`maxRetries` and `MAX_RETRY` both have `max` and `retr`, so most new spellings of a name keep its parts."""
    return {part for word in words for part in _parts(word)}


@lru_cache(maxsize=2**16)
def _parts(text: bytes) -> frozenset[bytes]:
    return frozenset(_stem(part.lower()) for part in _PART.findall(text))


def share_in(parts: Set[bytes], words: Iterable[bytes]) -> float:
    return len(parts & parts_of(words)) / max(1, len(parts))


def _stem(part: bytes) -> bytes:
    for ending in (b"ies", b"ing", b"ed", b"es", b"s", b"e", b"y"):
        if part.endswith(ending) and len(part) - len(ending) >= _SHORTEST_NAME:
            return part.removesuffix(ending)
    return part


def best_passage(words: Set[bytes], lines: Sequence[Line], length: int, *, loosely: bool = False) -> tuple[float, int]:
    """The largest share of the `words` that `lines` have within `length` lines of the file, and where.

    A word counts in another spelling, and `loosely` also where a line has only most of its parts.
    """
    wanted = {word: _parts(word) for word in words}
    all_parts = parts_of(words)
    hits = []
    for line in lines:
        if there := all_parts & _parts(line.text):
            found = {word for word, parts in wanted.items() if _has_enough(there, parts, loosely=loosely)}
            hits.append((line.number, Counter(found)))
    inside: Counter[bytes] = Counter()
    best, where = 0, 0
    start = 0
    for number, counts in hits:
        inside += counts
        while hits[start][0] <= number - length:
            inside -= hits[start][1]
            start += 1
        if len(inside) > best:
            best, where = len(inside), next(first for first, own in hits[start:] if own)
    return best / max(1, len(words)), where


def _has_enough(there: Set[bytes], parts: Set[bytes], *, loosely: bool) -> bool:
    if loosely:
        return 2 * len(parts & there) >= max(1, len(parts))
    return bool(parts) and parts <= there
