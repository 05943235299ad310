"""The lines of one side's changes that an answer would drop.

A sheet lists this for every answer to every question, and taking the account of each whole file would double the time
of the run. So lines are compared first, and the account is taken only of the passages that both sides changed.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from merge_system.analysis.account import take_account
from merge_system.analysis.changes import Change, Side
from merge_system.analysis.queries import lost_comments, unkept_by
from merge_system.plan.containment import nonblank_lines
from merge_system.text.diff import hunks, matches, word_set
from merge_system.text.diff3 import align


class Dropped(NamedTuple):
    """The side's lines that the result lacks, and those that it has against the side's removal."""

    missing: list[bytes]
    restored: list[bytes]


def dropped_lines(path: str, versions: tuple[bytes, ...], side: Side, *, by_lines: bool) -> Dropped:
    """`versions` are the base, the fork, upstream and the result."""
    base, fork, upstream, result = versions
    own = fork if side == "fork" else upstream
    if not _has_new_line(result, fork, upstream):
        dropped = _by_passage(path, *map(nonblank_lines, (base, own, result)))
        if dropped is not None:
            return dropped
    changes = [change for change in _account(path, versions, by_lines=by_lines) if change.side == side]
    return _lines_of(changes, path, base, own, result)


# Both sides ask in turn.
_account = lru_cache(maxsize=1)(take_account)


def _has_new_line(result: bytes, fork: bytes, upstream: bytes) -> bool:
    """Such a line combines two edits, and only all four versions tell whether it has both."""
    return bool(set(result.split(b"\n")).difference(fork.split(b"\n"), upstream.split(b"\n"), [b""]))


def _by_passage(path: str, base: list[bytes], own: list[bytes], result: list[bytes]) -> Dropped | None:
    """None where only the whole file can tell: a passage may have moved, or a contested one seems all kept."""
    gained = Counter(map(bytes.strip, result)) - Counter(map(bytes.strip, base))
    found = Dropped([], [])
    is_contested = False
    for part in align(base, own, result):
        old, new, standing = base[part.base], own[part.fork], result[part.upstream]
        if new in (old, standing):
            continue
        if standing == old:
            here = _undone(old, new)
        else:
            is_contested = True
            before, after, merged = map(b"\n".join, (old, new, standing))
            changes = unkept_by("fork", path, (before, after, merged, merged), by_lines=True)
            here = _lines_of(changes, path, before, after, merged)
        worded = [line.strip() for line in here.missing if word_set(line)]
        if worded and all(line in gained for line in worded):
            return None
        found.missing.extend(here.missing)
        found.restored.extend(here.restored)
    return None if is_contested and not any(found) else found


def _undone(old: list[bytes], new: list[bytes]) -> Dropped:
    """For a passage that is back to the base's. A rewritten line counts as missing, and its old form is not listed."""
    found = Dropped([], [])
    for hunk in hunks(old, new):
        came, gone = new[hunk.new_start : hunk.new_end], old[hunk.old_start : hunk.old_end]
        found.missing.extend(came)
        if len(gone) > len(came):
            found.restored.extend(gone)
    return found


def _lines_of(changes: Iterable[Change], path: str, base: bytes, own: bytes, result: bytes) -> Dropped:
    """The lines that show the changes, and the lost comments."""
    old, new, standing = (list(map(bytes.rstrip, text.split(b"\n"))) for text in (base, own, result))
    edits = hunks(old, new)
    written = {index for hunk in edits for index in range(hunk.new_start, hunk.new_end)}
    absent = written.difference(matches(new, standing))
    missing: set[int] = set()
    restored: set[int] = set()
    for change in changes:
        lines = {number - 1 for number in change.lines}
        if change.kind == "deletion":
            restored |= lines
        else:
            missing |= (lines & absent) or (lines & written) or {change.lines.start - 1}
    comments = b"\n".join(lost_comments(path, base, own, result))
    endings = tuple(map(bytes.strip, nonblank_lines(comments)))
    missing.update(index for index in absent if new[index].endswith(endings))
    for hunk in edits:
        before, after = range(hunk.old_start, hunk.old_end), range(hunk.new_start, hunk.new_end)
        if len(before) <= len(after) and missing.issuperset(after):
            restored.difference_update(before)
    return Dropped(_picked(new, missing), _picked(old, restored))


def _picked(lines: Sequence[bytes], indexes: set[int]) -> list[bytes]:
    return [lines[index] for index in sorted(indexes) if lines[index]]
