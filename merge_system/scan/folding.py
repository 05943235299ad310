"""Showing the findings that share a fault, such as the callers of one changed function, as one finding.

A scan keeps them apart, so that a waiver, and the blame for a veto, stay with each place.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

if TYPE_CHECKING:
    from merge_system.scan.runner import Reported

_FILES_NAMED = 10
_LINES_NAMED = 8


def sharing_a_fault(findings: Iterable["Reported"]) -> list[list["Reported"]]:
    """Each group stands where its first finding stood."""
    groups: dict[object, list[Reported]] = defaultdict(list)
    for reported in findings:
        finding = reported.finding
        groups[reported.scanner, finding.fault or reported.id, finding.severity, reported.waiver].append(reported)
    return list(groups.values())


def folded(findings: Iterable["Reported"]) -> list["Reported"]:
    return [_fold(group) if len(group) > 1 else group[0] for group in sharing_a_fault(findings)]


def _fold(group: Sequence["Reported"]) -> "Reported":
    first, *others = group
    places = tuple((reported.finding.path, reported.finding.line) for reported in others)
    note = f". Also at {_describe(places)}"
    finding = replace(first.finding, message=first.finding.message + note)
    if finding.brief:
        finding = replace(finding, brief=finding.brief + note)
    part_ids = tuple(part for reported in group for part in reported.part_ids)
    return replace(first, finding=finding, part_ids=part_ids, other_places=places)


def _describe(places: Sequence[tuple[str, int | None]]) -> str:
    """As in `a.py:3, 9; b.py:4; and 12 more`."""
    lines: dict[str, list[str]] = defaultdict(list)
    for path, line in places:
        lines[path].append(str(line or 1))
    named = {path: numbers[:_LINES_NAMED] for path, numbers in list(lines.items())[:_FILES_NAMED]}
    texts = [f"{path}:{', '.join(numbers)}" for path, numbers in named.items()]
    if left := len(places) - sum(map(len, named.values())):
        texts.append(f"and {left:,} more")
    return "; ".join(texts)
