"""Rules that look at one region's lines, in any kind of text."""

from collections.abc import Sequence
from typing import NamedTuple

from merge_system.plan.containment import MAX_BYTES, MAX_LINES, Containment, TextInFile, nonblank_lines
from merge_system.resolve.reindent import merge_reindented
from merge_system.resolve.resolution import Fix
from merge_system.syntax.usage import assigned_in, jumps_in, may_be_captured
from merge_system.text.diff import hunks, similarity, split_lines, tokens, word_set
from merge_system.text.draft import Region


def sure_fix(containment: Containment, files: Sequence[bytes], region: Region) -> Fix | None:
    """`files` are the whole base, fork and upstream. Of the rules used here, only `wrapped` does not settle."""
    base, fork, upstream = map(TextInFile, files, (region.base, region.fork, region.upstream))
    for one, other in ((fork, upstream), (upstream, fork)):
        if nonblank_lines(one.text) in (nonblank_lines(base.text), nonblank_lines(other.text)):
            return Fix("spacing", other.text)
        if containment.holds(base, one, other):
            return Fix("absorbed", other.text)
    for shifted, edited in ((fork, upstream), (upstream, fork)):
        text = merge_reindented(base.text, shifted.text, edited.text)
        if text is not None:
            return Fix("wrapped" if _reaches_out(base, shifted, edited) else "reindent", text)
    return None


def _reaches_out(base: TextInFile, shifted: TextInFile, edited: TextInFile) -> bool:
    """Whether the edit may mean something else inside a new block: it jumps, or its names have another scope."""
    old_lines = set(split_lines(base.text))
    kept = set(map(bytes.strip, old_lines))
    wrapper = b"".join(line for line in split_lines(shifted.text) if line.strip() not in kept)
    if not word_set(wrapper):
        return False  # With no new word there is no new block.
    new_code = b"".join(line for line in split_lines(edited.text) if line not in old_lines)
    if jumps_in(new_code) - jumps_in(base.text):
        return True
    replaced = b"".join(old_lines.difference(split_lines(edited.text)))
    if may_be_captured(new_code, wrapper, known=replaced):
        return True
    assigned = assigned_in(new_code) - word_set(base.file)
    rest_of_file = edited.file.replace(edited.text, b"", 1)
    return not assigned.isdisjoint(word_set(rest_of_file))


def likely_fix(region: Region) -> Fix | None:
    """A text to recommend for a region that no sure rule settles."""
    if region.lines > MAX_LINES or max(len(region.fork), len(region.upstream)) > MAX_BYTES:
        return None
    if not region.base.strip():
        return _fix_for_additions(region)
    texts = (region.base, region.fork, region.upstream)
    if (text := _merge_touching(*map(split_lines, texts))) is not None:
        return Fix("adjacent-lines", text)
    return None


def _fix_for_additions(region: Region) -> Fix:
    differing_words = word_set(region.fork) ^ word_set(region.upstream)
    # A block may differ by one renamed word. A line or two with another word is another thing.
    allowed = 2 if region.lines > 2 else 0
    if len(differing_words) <= allowed and similarity(tokens(region.fork), tokens(region.upstream)) >= 0.8:
        return Fix("same-addition", region.upstream)
    newline = b"" if region.fork.endswith(b"\n") else b"\n"
    return Fix("both-in-order", region.fork + newline + region.upstream)


class _LineChange(NamedTuple):
    """The base's lines from `start` to `end` become `new`."""

    start: int
    end: int
    new: list[bytes]


def _line_changes(base: list[bytes], side: list[bytes]) -> list[_LineChange]:
    return [
        _LineChange(hunk.old_start, hunk.old_end, side[hunk.new_start : hunk.new_end]) for hunk in hunks(base, side)
    ]


def _merge_touching(base: list[bytes], fork: list[bytes], upstream: list[bytes]) -> bytes | None:
    """Both sides' changes, where they touch and do not overlap. At one place, the fork's come first."""
    ours = _line_changes(base, fork)
    theirs = [change for change in _line_changes(base, upstream) if change not in ours]
    lines: list[bytes] = []
    position = 0
    for change in sorted(ours + theirs, key=lambda change: (change.start, change.end)):
        if change.start < position:
            return None
        lines += base[position : change.start] + change.new
        position = change.end
    lines += base[position:]
    if not all(line.endswith(b"\n") for line in lines[:-1]):
        return None  # A last line without a line end would run into the next.
    return b"".join(lines)
