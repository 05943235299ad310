"""Rules that look at one region's lines, in any kind of text."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from operator import eq
from typing import NamedTuple

from merge_system.plan.containment import MAX_BYTES, MAX_LINES, Containment, TextInFile, solid_lines
from merge_system.syntax.usage import assigned_in, jumps_in
from merge_system.text.diff import Hunk, hunks, matches, similarity, split_lines, split_words, tokens, word_set
from merge_system.text.diff3 import align
from merge_system.text.draft import Region


class Fix(NamedTuple):
    rule: str
    text: bytes


def indentation(line: bytes) -> bytes:
    return line[: len(line) - len(line.lstrip(b" \t"))]


def reindented(lines: Sequence[bytes], old: bytes, new: bytes) -> list[bytes] | None:
    """`lines`, with the indentation `old` turned into `new`. None if one of them lacks it."""
    shared = len(old) if new.startswith(old) else len(new) if old.startswith(new) else 0
    old, new = old[shared:], new[shared:]
    if not all(line.startswith(old) for line in lines if line.strip()):
        return None
    return [new + line[len(old) :] if line.strip() else line for line in lines]


def sure_fix(containment: Containment, files: Sequence[bytes], region: Region) -> Fix | None:
    """`files` are the whole base, fork and upstream."""
    base, fork, upstream = map(TextInFile, files, (region.base, region.fork, region.upstream))
    for one, other in ((fork, upstream), (upstream, fork)):
        if solid_lines(one.text) in (solid_lines(base.text), solid_lines(other.text)):
            return Fix("spacing", other.text)
        if containment.holds(base, one, other):
            return Fix("absorbed", other.text)
    for shifted, edited in ((fork, upstream), (upstream, fork)):
        text = _edit_reindented(*(split_lines(passage.text) for passage in (base, shifted, edited)))
        if text is not None:
            return Fix("wrapped" if _reaches_out(base, shifted, edited) else "reindent", text)
    return None


def _reaches_out(base: TextInFile, shifted: TextInFile, edited: TextInFile) -> bool:
    """Whether the edit may mean something else inside a new block: it jumps, or sets a name that is used outside."""
    if word_set(shifted.text) <= word_set(base.text):
        return False
    old_lines = set(split_lines(base.text))
    new_code = b"".join(line for line in split_lines(edited.text) if line not in old_lines)
    if jumps_in(new_code) - jumps_in(base.text):
        return True
    assigned = assigned_in(new_code) - word_set(base.file)
    return not assigned.isdisjoint(word_set(edited.file.replace(edited.text, b"", 1)))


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
        # A lone bracket may be the wrapper's own. It shows that the edit is inside only if its opening line is.
        if span[-1] >= hunk.old_end and not word_set(base[span[-1]]) and _opener(base, span[-1]) not in is_shifted:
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


def _opener(lines: list[bytes], index: int) -> int | None:
    """The line that opens the bracket which line `index` closes. A blank line stands for itself."""
    if not lines[index].strip():
        return index
    depth = indentation(lines[index])
    return next((n for n in reversed(range(index)) if lines[n].strip() and indentation(lines[n]) == depth), None)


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
    if region.lines > MAX_LINES or max(map(len, (region.fork, region.upstream))) > MAX_BYTES:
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
