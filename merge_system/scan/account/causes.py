"""Grouping changes by what is behind them, so that one decision covers one cause."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from merge_system.analysis.changes import Change
from merge_system.git.history import Commit
from merge_system.plan.sides import SIDE_NAMES, Side
from merge_system.scan.account.lines import Line
from merge_system.scan.account.live_text import LiveVersions

# Changes that are no further apart than this are told together.
_NEAR = 3


class Origin(NamedTuple):
    side: Side
    commit: Commit

    def describe(self) -> str:
        return f"{SIDE_NAMES[self.side]}'s {self.commit.describe()}"


class TracedChange(NamedTuple):
    """A change with the lines that show it, the commit that made it, and the other side's that overruled it."""

    change: Change
    lines: Sequence[Line]
    origin: Origin | None = None
    rival: Origin | None = None


def group_in_file(traced: Sequence[TracedChange]) -> list[list[TracedChange]]:
    """Those of one commit, and with them those that stand in the same function or right beside them."""
    groups: list[list[TracedChange]] = []
    by_key: dict[object, list[TracedChange]] = {}
    line = None
    group: list[TracedChange] = []
    for item in sorted(traced, key=lambda item: item.change.line):
        keys = [key for key in (item.origin, item.change.definition) if key]
        if known := [by_key[key] for key in keys if key in by_key]:
            group = known[0]
        elif line is None or item.change.line - line > _NEAR:
            groups.append(group := [])
        group.append(item)
        for key in keys:
            by_key.setdefault(key, group)
        line = item.change.line
    return groups


def group_for_reasons(traced: Sequence[TracedChange], versions: LiveVersions) -> list[list[TracedChange]]:
    """A model gives one reason for a group, so that must not hide a second, unrelated change.

    A group is one unbroken passage by one commit, or all of a commit that the other side contradicts.
    """
    groups: list[list[TracedChange]] = []
    overruled: dict[Origin, list[TracedChange]] = {}
    for item in sorted(traced, key=_place_in_source):
        if item.change.status == "overruled" and item.origin:
            overruled.setdefault(item.origin, []).append(item)
        elif groups and _continues(groups[-1][-1], item, versions):
            groups[-1].append(item)
        else:
            groups.append([item])
    return [*groups, *overruled.values()]


def _place_in_source(item: TracedChange) -> tuple[bool, Side, int]:
    change = item.change
    return change.kind == "deletion", change.seen_from, change.lines.start


def _continues(first: TracedChange, second: TracedChange, versions: LiveVersions) -> bool:
    source = versions.source_of(first.change)
    if source is not versions.source_of(second.change):
        return False
    if first.origin and second.origin and first.origin != second.origin:
        return False
    return not source.within(range(first.change.lines.stop, second.change.lines.start))


def origins_of(group: Sequence[TracedChange]) -> list[Origin]:
    """The commits behind a group: its authors, the one with the most lines first, and then its rivals."""
    sizes: Counter[Origin] = Counter()
    for traced in group:
        if traced.origin:
            sizes[traced.origin] += len(traced.lines)
    rivals = (traced.rival for traced in group if traced.rival)
    return list(dict.fromkeys([*(origin for origin, _ in sizes.most_common()), *rivals]))


def main_causes(candidates: Sequence[Collection[Origin]]) -> list[Origin | None]:
    """For each finding, that one of its commits which is behind the most findings.

    One refactoring by upstream often ends the changes of many commits, and is then the cause of them all.
    """
    chosen: list[Origin | None] = [None] * len(candidates)
    places: dict[Origin, set[int]] = {}
    for index, origins in enumerate(candidates):
        for origin in origins:
            places.setdefault(origin, set()).add(index)
    while places:
        origin = max(places, key=lambda origin: len(places[origin]))
        for index in places.pop(origin):
            chosen[index] = origin
            for other in candidates[index]:
                places.get(other, set()).discard(index)
    return chosen
