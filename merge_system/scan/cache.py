"""Keeping the last scan of a merge, because planning and reviewing often ask for the same one."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from merge_system.config.settings import Config
from merge_system.git.objects import Tree
from merge_system.plan.survey import Survey
from merge_system.plugin import ScanContext
from merge_system.scan.runner import Scan, joined, run_scanners
from merge_system.scan.scanners import load_scanners


class ScanInputs(NamedTuple):
    """All that can differ between two scans of one merge. See `build_context`."""

    result: Tree
    undecided: frozenset[str]
    by_rule: Tree
    by_model: frozenset[str]
    config: Config


class _LastScan(NamedTuple):
    inputs: ScanInputs
    context: ScanContext
    by_scanner: dict[str, Scan]


def cached_scan(
    survey: Survey, inputs: ScanInputs, make_context: Callable[[], ScanContext], only: Collection[str] = ()
) -> Scan:
    """Runs only the scanners that have not just seen these `inputs`."""
    # A model's proposals are scanned in between, and must not push out the scan of the merge itself.
    slot = (_LastScan, bool(inputs.by_model))
    last = survey.scan_memo.get(slot)
    if not isinstance(last, _LastScan) or last.inputs != inputs:
        # The result is copied, or a later edit of it would pass as scanned.
        last = _LastScan(inputs._replace(result=dict(inputs.result)), make_context(), {})
        survey.scan_memo[slot] = last
    names = list(load_scanners(only))
    for name in names:
        if name not in last.by_scanner:
            last.by_scanner[name] = run_scanners(last.context, (name,))
    return joined([last.by_scanner[name] for name in names])
