"""Keeping the last scans of a merge, because planning, reviewing and later commands often ask for the same ones."""

from collections.abc import Callable, Collection
from functools import cache, partial
from typing import NamedTuple

from msgspec.structs import replace

from merge_system.git.objects import Entry
from merge_system.plugin import Repair, ScanContext
from merge_system.scan.runner import Reported, Scan, joined, run_scanners
from merge_system.scan.scanners import load_scanners
from merge_system.system.memo import KeptTables, Memo, latest


class ScanInputs(NamedTuple):
    """All that can differ between two scans of one merge. Each tree is given by how it differs from git's result."""

    result: frozenset[tuple[str, Entry | None]]
    by_rule: frozenset[tuple[str, Entry | None]]
    undecided: frozenset[str]
    by_model: frozenset[str]
    config: str


class _LastScan(NamedTuple):
    inputs: ScanInputs
    context: ScanContext
    by_scanner: dict[str, Scan]


def cached_scan(
    memo: Memo, inputs: ScanInputs, make_context: Callable[[], ScanContext], only: Collection[str] = ()
) -> Scan:
    """Runs only the scanners that have not just seen these `inputs`."""
    run = partial(_scan, memo, inputs, make_context, only)
    scan = run() if only else latest(memo, "scans", inputs, run)
    return _with_repairs(scan, make_context)


def forget_scans(memo: Memo) -> None:
    """The next scan takes nothing over from an earlier one, apart from parsed files."""
    for key in (KeptTables, (_LastScan, False), (_LastScan, True)):
        memo.pop(key, None)


def _scan(memo: Memo, inputs: ScanInputs, make_context: Callable[[], ScanContext], only: Collection[str]) -> Scan:
    # A model's proposals are scanned in between, and must not push out the scan of the merge itself.
    slot = (_LastScan, bool(inputs.by_model))
    last = memo.get(slot)
    if last is None or last.inputs != inputs:
        last = memo[slot] = _LastScan(inputs, make_context(), {})
    names = list(load_scanners(only))
    for name in names:
        if name not in last.by_scanner:
            last.by_scanner[name] = run_scanners(last.context, (name,))
    return joined([last.by_scanner[name] for name in names])


def repair_not_kept() -> None:
    """Stands for the `fix` of a finding that an earlier command has stored, since a function cannot be stored."""


def _with_repairs(scan: Scan, make_context: Callable[[], ScanContext]) -> Scan:
    """Where a stored finding's repair is asked for, its scanner runs again."""

    @cache
    def scan_again(scanner: str) -> Scan:
        return run_scanners(replace(make_context(), memo={}), (scanner,))

    def repair(stored: Reported) -> Repair | None:
        for reported in scan_again(stored.scanner).findings:
            if reported.id == stored.id and reported.finding.fix:
                return reported.finding.fix()
        return None

    findings = []
    for reported in scan.findings:
        if reported.finding.fix is repair_not_kept:
            reported = replace(reported, finding=replace(reported.finding, fix=partial(repair, reported)))
        findings.append(reported)
    return replace(scan, findings=tuple(findings))
