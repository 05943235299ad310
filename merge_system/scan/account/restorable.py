"""Which of a finding's changes a repair can make again."""

from collections.abc import Callable, Sequence
from functools import partial

from merge_system.analysis.changes import Change
from merge_system.plan.sides import Side, other
from merge_system.plugin import Repair
from merge_system.scan.account.causes import TracedChange
from merge_system.scan.account.live_text import LiveVersions
from merge_system.scan.fixes.restore import Loss, restore_loss


def is_restorable(change: Change) -> bool:
    return change.kind != "deletion" and change.status in ("lost", "overruled") and change.detail != "revived"


def _is_misplaced(change: Change) -> bool:
    return change.kind == "insertion" and change.status == "damaged" and change.detail in ("owner", "order")


def _is_undone_removal(change: Change) -> bool:
    return change.kind == "deletion" and change.status == "lost"


def fix_for(
    path: str, versions: LiveVersions, side: Side, group: Sequence[TracedChange]
) -> Callable[[], Repair | None] | None:
    kinds = (is_restorable, _is_misplaced, _is_undone_removal)
    repairable = [traced for traced in group if traced.lines and any(is_kind(traced.change) for is_kind in kinds)]
    return partial(_repair, path, versions, side, repairable) if repairable else None


def _repair(path: str, versions: LiveVersions, side: Side, group: Sequence[TracedChange]) -> Repair | None:
    """None for a change that the other side's contradicts, because to restore it would only lose the other."""
    numbers: set[int] = set()
    removed: set[int] = set()
    misplaced: set[int] = set()
    for traced in group:
        if traced.change.status == "overruled":
            return None
        if _is_undone_removal(traced.change):
            removed.update(line.number for line in traced.lines)
            continue
        numbers.update(line.number for line in traced.lines)
        if _is_misplaced(traced.change):
            misplaced.update(traced.change.standing_lines)
        elif traced.change.kind == "insertion":
            misplaced.update(_stray_copy(versions, side, traced.change))
    texts = (versions.base.content, versions.of(side).content, versions.result.content)
    return restore_loss(path, side, Loss(*texts, numbers, removed, misplaced))


def _stray_copy(versions: LiveVersions, side: Side, change: Change) -> range:
    """The result's lines that have a lost addition in another function. To restore it would give a second copy."""
    texts = [line.text for line in versions.of(side).within(change.lines)]
    if not texts or versions.of(side).counts[texts[0]] > 1 or versions.of(other(side)).counts[texts[0]]:
        return range(0)
    lines = versions.result.lines
    for index, line in enumerate(lines):
        if line.text == texts[0] and [found.text for found in lines[index : index + len(texts)]] == texts:
            return range(line.number, lines[index + len(texts) - 1].number + 1)
    return range(0)
