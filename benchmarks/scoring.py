"""Whether a merged file equals the maintainers' where git conflicted, apart from layout."""

import re
from collections import Counter

from merge_system.analysis.matching import Matching
from merge_system.analysis.reading import read_versions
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


def disputed(result, maintainers, by_git):
    """The lines in which the two differ where git conflicted. Without markers the whole file counts."""
    ours, theirs = squeezed(result), squeezed(maintainers)
    differences = hunks(ours, theirs)
    if CONFLICT.search(by_git or b"") and not same(ours, theirs):
        inside = conflicted_lines(squeezed(CONFLICT.sub(GAP + b"\n", by_git)), ours)
        differences = [
            h for h in differences if inside.intersection(range(h.old_start, max(h.old_end, h.old_start + 1)))
        ]
    return (
        [line for hunk in differences for line in ours[hunk.old_start : hunk.old_end]],
        [line for hunk in differences for line in theirs[hunk.new_start : hunk.new_end]],
    )


def agrees(result, maintainers, by_git):
    """With lines in any order. Each is a file's bytes, or None where there is no such file."""
    if result is None or maintainers is None or result == maintainers:
        return result == maintainers
    return same(squeezed(result), squeezed(maintainers)) or same(*disputed(result, maintainers, by_git))


def agrees_in_order(path, result, maintainers, by_git):
    """As `agrees`, but a statement or list item must keep its order, and anything else its block."""
    if not agrees(result, maintainers, by_git):
        return False
    if result == maintainers:
        return True
    moved = set(disputed(result, maintainers, by_git)[0])
    if not moved:
        return True
    ours, theirs = read_versions(path, (result, maintainers))
    return keeps_order(Matching(ours, theirs), ours, moved)


def keeps_order(matching, unit, moved):
    partner = matching.new(unit)
    if partner is None or partner.text == unit.text or moved.isdisjoint(squeezed(unit.text)):
        return True
    pairs = [(child, matching.new(child)) for child in unit.children]
    pairs = [(child, other) for child, other in pairs if other]
    if any(other.parent is not partner and not moved.isdisjoint(squeezed(child.text)) for child, other in pairs):
        return False
    # The account calls a struct's fields unordered, but they may be encoded by position.
    places = [other.start for child, other in pairs if child.is_ordered or child.kind == "field_declaration"]
    return places == sorted(places) and all(keeps_order(matching, child, moved) for child, _ in pairs)
