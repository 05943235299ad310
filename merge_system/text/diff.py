"""Two-way diffs of any sequence."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from io import BytesIO
from itertools import count
from operator import itemgetter
from types import ModuleType
from typing import NamedTuple

from merge_system.text.regexes import lazy_regex

WHITE_SPACE = b" \t\n\r\v\f"
"""What `bytes.split` splits at."""

# Above this many cells the exact table takes too much memory, and a leaner method takes over.
_MAX_TABLE = 400_000_000
_LONG_RUN = 8
# For `bytes.translate`: every byte that is no part of a word becomes a space.
_SEPARATORS = re.sub(rb"[^\w\x80-\xff]", b" ", bytes(range(256)))
_TOKEN = lazy_regex(rb"[\w\x80-\xff]+|[^\s\w]")


class Hunk(NamedTuple):
    """`old[old_start:old_end]` became `new[new_start:new_end]`."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


class EqualRun(NamedTuple):
    """`size` equal items, from `old` in one sequence and from `new` in the other."""

    old: int
    new: int
    size: int


def split_lines(text: bytes) -> list[bytes]:
    """Lines with their endings. As in git, a lone carriage return ends no line."""
    return BytesIO(text).readlines()


@lru_cache(maxsize=12)
def file_lines(content: bytes) -> Sequence[bytes]:
    """As `split_lines`, for a whole file that several steps compare. Its lines are then made and hashed only once."""
    return tuple(split_lines(content))


def tokens(text: bytes) -> list[bytes]:
    """Words and single punctuation marks, without white space."""
    return _TOKEN.findall(text)


def split_words(text: bytes) -> list[bytes]:
    """Words, runs of white space and single marks, which join to the text again."""
    return re.findall(rb"[\w\x80-\xff]+|\s+|.", text, re.DOTALL)


def word_set(text: bytes) -> set[bytes]:
    return set(text.translate(_SEPARATORS).split())


def is_binary(content: bytes) -> bool:
    """git's own test."""
    return b"\0" in content[:8000]


@cache
def _distance() -> ModuleType:
    """Slow to import, and a merge driver's clean merges need no diff."""
    from rapidfuzz import distance

    return distance


def similarity(one: Sequence[Hashable], other: Sequence[Hashable]) -> float:
    return float(_distance().Indel.normalized_similarity(one, other))


def hunks(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Hunk]:
    found = []
    old_at = new_at = 0
    for run in (*equal_runs(old, new), EqualRun(len(old), len(new), 0)):
        if run.old > old_at or run.new > new_at:
            found.append(Hunk(old_at, run.old, new_at, run.new))
        old_at, new_at = run.old + run.size, run.new + run.size
    return found


@lru_cache(maxsize=16)
def line_hunks(old: bytes, new: bytes) -> tuple[Hunk, ...]:
    """Several rules in a row compare the same versions of a file."""
    return tuple(hunks(file_lines(old), file_lines(new)))


def matches(old: Sequence[Hashable], new: Sequence[Hashable]) -> dict[int, int]:
    """Where each surviving item of `old` is in `new`, in rising order."""
    found: dict[int, int] = {}
    for old_at, new_at, size in equal_runs(old, new):
        found.update(zip(range(old_at, old_at + size), range(new_at, new_at + size), strict=True))
    return found


def equal_runs(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[EqualRun]:
    """Long runs come from a plain diff, which is quick. Between them, unique items align first, as in patience diff."""
    quick: Iterable[EqualRun] = ()
    if len(old) * len(new) > _MAX_TABLE:
        quick = common_ends(old, new)
    elif len(old) > _LONG_RUN:
        quick = _common_runs(old, new, 0, 0)
    long_runs = [run for run in quick if run.size >= _LONG_RUN]
    old_at = new_at = 0
    for run in (*long_runs, EqualRun(len(old), len(new), 0)):
        if run.old > old_at and run.new > new_at:
            for found in _anchored_runs(old[old_at : run.old], new[new_at : run.new]):
                yield EqualRun(old_at + found.old, new_at + found.new, found.size)
        if run.size:
            yield run
        old_at, new_at = run.old + run.size, run.new + run.size


def differing_lines(old: bytes, new: bytes) -> tuple[list[bytes], list[bytes]]:
    """Each text's lines from the first that differs to the last."""
    head, tail = common_ends(old, new)
    start = old.rfind(b"\n", 0, head.size) + 1
    end = old.find(b"\n", tail.old)
    kept = len(old) - end if end >= 0 else 0
    return old[start : len(old) - kept].split(b"\n"), new[start : len(new) - kept].split(b"\n")


def common_ends(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[EqualRun]:
    head = _distance().Prefix.similarity(old, new)
    tail = _distance().Postfix.similarity(old[head:], new[head:])
    return [EqualRun(0, 0, head), EqualRun(len(old) - tail, len(new) - tail, tail)]


def _anchored_runs(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[EqualRun]:
    """Items that are unique on both sides align first, so that braces and blank lines do not mislead."""
    if set(old).isdisjoint(new):
        return
    old_at = new_at = run_size = 0
    for old_anchor, new_anchor in (*_anchors(old, new), (len(old), len(new))):
        old_gap, new_gap = old[old_at:old_anchor], new[new_at:new_anchor]
        if old_gap == new_gap:
            run_size += len(old_gap)
        else:
            if run_size:
                yield EqualRun(old_at - run_size, new_at - run_size, run_size)
            run_size = 0
            if old_gap and new_gap and len(old_gap) + len(new_gap) > 2:
                yield from _common_runs(old_gap, new_gap, old_at, new_at)
        old_at, new_at, run_size = old_anchor + 1, new_anchor + 1, run_size + 1
    if run_size > 1:
        yield EqualRun(old_at - run_size, new_at - run_size, run_size - 1)


def _common_runs(
    old: Sequence[Hashable], new: Sequence[Hashable], old_offset: int, new_offset: int
) -> Iterator[EqualRun]:
    if len(old) * len(new) <= _MAX_TABLE:
        edits = _distance().Indel.editops(old, new)
    else:
        # With a hint, the time grows with the number of edits, and not with the square of the length.
        edits = _distance().Levenshtein.editops(old, new, score_hint=64)
    for block in edits.as_matching_blocks():
        if block.size:
            yield EqualRun(old_offset + block.a, new_offset + block.b, block.size)


def _anchors(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int]]:
    """The longest series of unique items that has one order on both sides."""
    old_places, new_places = _unique_places(old), _unique_places(new)
    pairs = [(index, new_places[item]) for item, index in old_places.items() if item in new_places]
    if pairs == sorted(pairs, key=itemgetter(1)):
        return pairs
    # Patience sorting: `ends[n]` is the lowest place at which a rising series of n + 1 pairs ends.
    ends: list[int] = []
    lengths = []
    for _, place in pairs:
        length = bisect_left(ends, place)
        ends[length : length + 1] = [place]
        lengths.append(length)
    series: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(ends) - 1 - len(series):
            series.append(pair)
    return series[::-1]


def _unique_places(items: Sequence[Hashable]) -> dict[Hashable, int]:
    """The index of each item that is there only once, in their order."""
    places = dict(zip(items, count()))
    if len(places) == len(items):
        return places
    return {item: places[item] for item, times in Counter(items).items() if times == 1}
