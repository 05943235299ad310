"""Rules that look at one region's lines, in any kind of text."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile
from operator import eq
from typing import NamedTuple

from merge_system.text.diff import Hunk, hunks, matches, similarity, split_lines, split_words, tokens, word_set
from merge_system.text.diff3 import align
from merge_system.text.draft import Region

# Past these sizes, only rules that take linear time are tried.
_MAX_LINES = 400
_MAX_BYTES = 40_000


class Fix(NamedTuple):
    rule: str
    text: bytes


def _solid(text: bytes) -> list[bytes]:
    return [line for line in map(bytes.rstrip, text.split(b"\n")) if line]


def indentation(line: bytes) -> bytes:
    return line[: len(line) - len(line.lstrip(b" \t"))]


def reindented(lines: Sequence[bytes], old: bytes, new: bytes) -> list[bytes] | None:
    """`lines`, with the indentation `old` turned into `new`. None if one of them lacks it."""
    shared = len(old) if new.startswith(old) else len(new) if old.startswith(new) else 0
    old, new = old[shared:], new[shared:]
    if not all(line.startswith(old) for line in lines if line.strip()):
        return None
    return [new + line[len(old) :] if line.strip() else line for line in lines]


def holds_change(base: bytes, changed: bytes, other: bytes) -> bool:
    """Whether `other` has all that `changed` did to `base`, and something was added."""
    if base in (changed, other):
        return False
    before, after, theirs = ([line.rstrip(b",") for line in _solid(text)] for text in (base, changed, other))
    added, removed = Counter(after) - Counter(before), Counter(before) - Counter(after)
    if not any(len(tokens(line.lstrip()[:_MAX_BYTES])) > 1 for line in added):
        return False
    in_order = matches(after, theirs)
    own = set(matches(before, after).values())
    if any(index not in in_order for index in range(len(after)) if index not in own):
        return False
    if Counter(after) & added - Counter(theirs) or (Counter(theirs) - Counter(after)) & removed:
        return False
    if not removed:
        return True
    if len(theirs) > _MAX_LINES or len(base) + len(other) > 2 * _MAX_BYTES:
        return False
    # A line that `changed` removed must not live on in `other` under an edit.
    extra = [tokens(line) for line in Counter(theirs) - Counter(after) - Counter(before)]
    kept = [tokens(line) for line in added]
    gone = (line for line in map(tokens, removed) if not any(similarity(line, new) >= 0.6 for new in kept))
    return not any(similarity(line, new) >= 0.6 for line in gone for new in extra)


def sure_fix(region: Region) -> Fix | None:
    base = region.base
    for one, other in ((region.fork, region.upstream), (region.upstream, region.fork)):
        if _solid(one) in (_solid(base), _solid(other)):
            return Fix("spacing", other)
        if holds_change(base, one, other):
            return Fix("absorbed", other)
    for one, other in ((region.fork, region.upstream), (region.upstream, region.fork)):
        if (text := _edit_reindented(*map(split_lines, (base, one, other)))) is not None:
            return Fix("reindent", text)
    return None


def _edit_reindented(base: list[bytes], shifted: list[bytes], edited: list[bytes]) -> bytes | None:
    """`edited`'s changes made in `shifted`, where each lies within lines that `shifted` only indented."""
    place = matches([line.strip() for line in base], [line.strip() for line in shifted])
    is_shifted = {old for old, new in place.items() if base[old] != shifted[new] or not base[old].strip()}
    shifted_depth = _depth([base[index] for index in is_shifted])
    edits = hunks(base, edited)
    gone = {line for hunk in edits for line in base[hunk.old_start : hunk.old_end] if word_set(line)}
    if any(not gone.isdisjoint(edited[hunk.new_start : hunk.new_end]) for hunk in edits):
        return None  # Lines changed places, and one of them may be wrapped alone.
    result = list(shifted)
    for hunk in reversed(edits):
        new = edited[hunk.new_start : hunk.new_end]
        span = _reach(base, hunk, new)
        if any(index not in place for index in span) or place[span[-1]] - place[span[0]] != len(span) - 1:
            return None
        moves = [
            (indentation(base[index]), indentation(shifted[place[index]])) for index in span if base[index].strip()
        ]
        old = [line.strip() for line in base[hunk.old_start : hunk.old_end] if line.strip()]
        # The edit may be a wrapping of its own, or `shifted` may have made a second copy of the lines.
        if old and (old[0] in map(bytes.strip, new) or _copies(old[0], shifted) > _copies(old[0], base)):
            return None
        # A lone bracket may be the wrapper's own, so it does not show that lines which leave their block are inside.
        if span[-1] >= hunk.old_end and not word_set(base[span[-1]]) and _depth(new) < _depth(base[span[0] : span[1]]):
            return None
        if word_set(b"".join(new)) and _depth(new) < shifted_depth:
            return None  # The edit reaches out of the indented code.
        if not new and not is_shifted & {span[0] - 1, span[-1] + 1}:
            return None  # All that was wrapped would be gone.
        variants = [reindented(new, *move) for move in moves if move[0] != move[1]]
        if (
            not variants
            or len(variants) < len(moves)
            or variants[0] is None
            or variants.count(variants[0]) != len(variants)
        ):
            return None
        start = place[span[0]] + hunk.old_start - span[0]
        result[start : start + hunk.old_end - hunk.old_start] = variants[0]
    return b"".join(result)


def _reach(base: list[bytes], hunk: Hunk, new: list[bytes]) -> range:
    """The lines that must be inside the indented code. An insertion needs its neighbours, wherever it may slide."""
    start, end = hunk.old_start, hunk.old_end
    if not _adds_statements(base[start:end], new):
        return range(start, end)
    if start == end:
        start -= sum(1 for _ in takewhile(bool, map(eq, reversed(base[:start]), reversed(new))))
        end += sum(1 for _ in takewhile(bool, map(eq, base[end:], new)))
    return range(start - 1, end + 1)


def _depth(lines: list[bytes]) -> int:
    return min((len(indentation(line)) for line in lines if line.strip()), default=0)


def _adds_statements(old: list[bytes], new: list[bytes]) -> bool:
    """Whether more of the `new` lines start at the old ones' depth, or above it, than only to close a bracket."""
    depth = _depth(old)
    had, has = (
        sum(len(indentation(line)) <= depth and line.strip()[:1] not in b")]}" for line in lines)
        for lines in (old, new)
    )
    return not old or has > had


def _copies(stripped: bytes, lines: list[bytes]) -> int:
    return sum(line.strip() == stripped for line in lines)


def likely_fix(region: Region) -> Fix | None:
    if region.lines > _MAX_LINES or max(map(len, (region.fork, region.upstream))) > _MAX_BYTES:
        return None
    if not region.base.strip():
        ours, theirs = word_set(region.fork), word_set(region.upstream)
        if (
            len(ours ^ theirs) <= 2 * (region.lines > 2)
            and similarity(tokens(region.fork), tokens(region.upstream)) >= 0.8
        ):
            return Fix("same-addition", region.upstream)
        newline = b"" if region.fork.endswith(b"\n") else b"\n"
        return Fix("both-in-order", region.fork + newline + region.upstream)
    texts = (region.base, region.fork, region.upstream)
    if (text := _merge_touching(*map(split_lines, texts))) is not None:
        return Fix("adjacent-lines", text)
    if (text := _merge_words(*map(split_words, texts))) is not None:
        return Fix("words", text)
    return None


def _changes(base: list[bytes], side: list[bytes]) -> Iterator[tuple[Hunk, tuple[bytes, ...]]]:
    for hunk in hunks(base, side):
        yield hunk._replace(new_start=0, new_end=0), tuple(side[hunk.new_start : hunk.new_end])


def _merge_touching(base: list[bytes], fork: list[bytes], upstream: list[bytes]) -> bytes | None:
    """Both sides' changes, where they touch and do not overlap."""
    changes = sorted(dict.fromkeys([*_changes(base, fork), *_changes(base, upstream)]), key=lambda change: change[0])
    parts: list[bytes] = []
    position = 0
    for hunk, new in changes:
        if hunk.old_start < position:
            return None
        parts += [*base[position : hunk.old_start], *new]
        position = hunk.old_end
    parts += base[position:]
    return b"".join(parts) if all(line.endswith(b"\n") for line in parts[:-1]) else None


def _merge_words(base: list[bytes], fork: list[bytes], upstream: list[bytes]) -> bytes | None:
    if min(similarity(base, fork), similarity(base, upstream)) < 0.6:
        return None
    parts: list[bytes] = []
    for stretch in align(base, fork, upstream):
        old, ours, theirs = base[stretch.base], fork[stretch.fork], upstream[stretch.upstream]
        if old != ours != theirs != old:
            return None
        parts += theirs if ours == old else ours
    return b"".join(parts)
