"""Whether a merged file equals the maintainers' where git conflicted, apart from layout and line order."""

import re
from collections import Counter

from merge_system.text.diff import hunks, matches

CONFLICT = re.compile(rb"^<{7,} [0-9a-f]{40}[^\n]*\n.*?^>{7,} [0-9a-f]{40}[^\n]*\n", re.MULTILINE | re.DOTALL)
GAP = b"\0conflict"


def squeezed(content):
    return [line for line in (b"".join(line.split()).rstrip(b",") for line in content.split(b"\n")) if line]


def same(ours, theirs):
    """The same lines in any order, or the same text apart from line breaks and commas."""
    if Counter(ours) == Counter(theirs):
        return True
    return b"".join(ours).replace(b",", b"") == b"".join(theirs).replace(b",", b"")


def conflicted_lines(git_lines, lines):
    """The positions in `lines`, and at their edges, that stand where git wrote a conflict."""
    place = matches(git_lines, lines)
    positions = set()
    for index in (index for index, line in enumerate(git_lines) if line == GAP):
        before = next((place[i] for i in range(index, -1, -1) if i in place), -1)
        after = next((place[i] for i in range(index, len(git_lines)) if i in place), len(lines))
        positions.update(range(before + 1, after + 1))
    return positions


def agrees(result, maintainers, by_git):
    """Each is a file's bytes, or None where there is no such file. Without markers the whole file counts."""
    if result is None or maintainers is None or result == maintainers:
        return result == maintainers
    ours, theirs = squeezed(result), squeezed(maintainers)
    if same(ours, theirs):
        return True
    if not CONFLICT.search(by_git or b""):
        return False
    inside = conflicted_lines(squeezed(CONFLICT.sub(GAP + b"\n", by_git)), ours)
    differences = [
        h for h in hunks(ours, theirs) if inside.intersection(range(h.old_start, max(h.old_end, h.old_start + 1)))
    ]
    return same(
        [line for hunk in differences for line in ours[hunk.old_start : hunk.old_end]],
        [line for hunk in differences for line in theirs[hunk.new_start : hunk.new_end]],
    )
