"""Making a person's edits to a conflicted file again, after the file has changed elsewhere.

A file is read as a list of items: its lines, with each conflict as one item. So a conflict is recognised only where
its three texts are the same, and stand between the same lines.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from merge_system.text.diff import Hunk, hunks
from merge_system.text.diff3 import align_hunks
from merge_system.text.draft import Draft


class Reapplied(NamedTuple):
    """`conflicts_left` are still marked in `content`. It `is_whole` if every edit found its place."""

    content: bytes
    conflicts_left: int
    is_whole: bool


def reapply(before: Draft, edited: Draft, now: Draft, by_rules: Draft) -> Reapplied:
    """The edits that made `edited` from `before`, made to `now`. Elsewhere the file is as in `by_rules`.

    `before` and `now` must come from the same way of merging. `by_rules` is what the resolvers made of `now`.
    """
    conflicts = {region.marked() for draft in (before, edited, now, by_rules) for region in draft.regions}
    current = now.items()
    by_person, all_fit = _edit_again(before.items(), edited.items(), current, conflicts)
    result, all_stay = _with_rules(current, by_person, by_rules.items(), conflicts)
    conflicts_left = sum(1 for item in result if item in conflicts)
    return Reapplied(b"".join(result), conflicts_left, all_fit and all_stay)


def _edit_again(
    before: list[bytes], edited: list[bytes], now: list[bytes], conflicts: set[bytes]
) -> tuple[list[bytes], bool]:
    """Also returns whether every edit was made."""
    result = []
    all_fit = True
    is_any_conflict_gone = not conflicts.isdisjoint(set(before) - set(now))
    is_unfinished = not conflicts.isdisjoint(edited)
    edits = _separate_edits(before, edited) if is_any_conflict_gone or is_unfinished else hunks(before, edited)
    for part in align_hunks(len(before), edits, hunks(before, now)):
        old, wanted, current = before[part.base], edited[part.fork], now[part.upstream]
        if wanted in (old, current):
            result += current
        elif current == old and conflicts.isdisjoint(wanted):
            result += wanted
        else:
            result += current
            all_fit = False
    return result, all_fit


def _separate_edits(before: Sequence[bytes], edited: Sequence[bytes]) -> list[Hunk]:
    """Hunks count as one edit unless a unique line parts them. A `}` between two conflicts may be matched wrongly."""
    unique = _unique(before) & _unique(edited)
    edits: list[Hunk] = []
    for hunk in hunks(before, edited):
        if edits and unique.isdisjoint(before[edits[-1].old_end : hunk.old_start]):
            edits[-1] = edits[-1]._replace(old_end=hunk.old_end, new_end=hunk.new_end)
        else:
            edits.append(hunk)
    return edits


def _unique(items: Collection[bytes]) -> set[bytes]:
    return {item for item, times in Counter(items).items() if times == 1}


def _with_rules(
    now: list[bytes], by_person: list[bytes], by_rules: list[bytes], conflicts: set[bytes]
) -> tuple[list[bytes], bool]:
    """The person's text stands, unless it is bound up with a new conflict. Also returns whether all of it does."""
    result = []
    all_stay = True
    for part in align_hunks(len(now), _separate_edits(now, by_person), _separate_edits(now, by_rules)):
        own, ruled = by_person[part.fork], by_rules[part.upstream]
        is_edited = own != now[part.base]
        # Where there is no conflict, a difference comes from another alignment of the same lines.
        is_left_to_rules = not conflicts.isdisjoint(own) or not (is_edited or conflicts.isdisjoint(ruled))
        result += ruled if is_left_to_rules else own
        if is_left_to_rules and is_edited:
            all_stay = False
    return result, all_stay
