"""Keeping the last scans of a merge, because planning, reviewing and later commands often ask for the same ones."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import NamedTuple, NoReturn

from msgspec.structs import replace

from merge_system.git.objects import Entry
from merge_system.plugin import Finding, Repair, ScanContext
from merge_system.scan.look_ahead import AHEAD_SCANNER, LookAhead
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
    return _Revived(memo, inputs, make_context).scan(scan)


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
    last.by_scanner.update(_run_each(last.context, [name for name in names if name not in last.by_scanner]))
    return joined([last.by_scanner[name] for name in names])


def _run_each(context: ScanContext, names: Sequence[str]) -> dict[str, Scan]:
    ahead: LookAhead | None = context.memo.get(LookAhead)
    if ahead is None or AHEAD_SCANNER not in names:
        return {name: run_scanners(context, (name,)) for name in names}
    ahead.begin(context)
    scans = {name: run_scanners(context, (name,)) for name in names if name != AHEAD_SCANNER}
    ahead.finish(context.memo)
    return scans | {AHEAD_SCANNER: run_scanners(context, (AHEAD_SCANNER,))}


def not_kept(*_arguments: object) -> NoReturn:
    """Stands for a function of a finding that an earlier command has stored."""
    raise AssertionError("a stored finding was used without `cached_scan`")


def storable(finding: Finding) -> Finding:
    return replace(finding, fix=not_kept if finding.fix else None, narrowed=not_kept if finding.narrowed else None)


def _repair_of(finding: Finding) -> Repair | None:
    return finding.fix() if finding.fix else None


class _Revived:
    """Gives stored findings their functions back. Calling one runs its scanner again."""

    def __init__(self, memo: Memo, inputs: ScanInputs, make_context: Callable[[], ScanContext]) -> None:
        self._memo, self._inputs, self._make_context = memo, inputs, make_context
        self._scans: dict[str, Scan] = {}

    def scan(self, scan: Scan) -> Scan:
        findings, choices = (tuple(map(self._revived, own)) for own in (scan.findings, scan.choices))
        return replace(scan, findings=findings, choices=choices)

    def _revived(self, reported: Reported) -> Reported:
        finding = reported.finding
        if finding.fix is not_kept:
            finding = replace(finding, fix=lambda: _repair_of(self._found_again(reported)))
        if finding.narrowed:
            finding = replace(finding, narrowed=partial(self._narrowed, reported))
        return replace(reported, finding=finding)

    def _narrowed(self, whole: Reported, indexes: Sequence[int]) -> Finding:
        """`status` asks for the same ones as the command before it, so they are kept too."""
        known: dict[object, Finding] = latest(self._memo, "narrowed", self._inputs, dict)
        key = (whole.id, tuple(indexes))
        if key not in known:
            known[key] = self._narrow(whole, indexes)
        if known[key].fix is not_kept:
            return replace(known[key], fix=lambda: _repair_of(self._narrow(whole, indexes)))
        return known[key]

    def _narrow(self, whole: Reported, indexes: Sequence[int]) -> Finding:
        finding = self._found_again(whole) if whole.finding.narrowed is not_kept else whole.finding
        return finding.narrowed(indexes) if finding.narrowed else finding

    def _found_again(self, stored: Reported) -> Finding:
        if stored.scanner not in self._scans:
            self._scans[stored.scanner] = run_scanners(replace(self._make_context(), memo={}), (stored.scanner,))
        scan = self._scans[stored.scanner]
        for reported in (*scan.findings, *scan.choices):
            if reported.id == stored.id:
                return reported.finding
        # A plug-in may depend on more than the merge's files.
        return replace(stored.finding, fix=None, narrowed=None)
