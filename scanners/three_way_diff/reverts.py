"""A commit that the fork picked and upstream then reverted, which git keeps without a conflict."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from merge_system.git.history import Commit
from merge_system.plugin import Entry, Finding, ScanContext
from merge_system.scan.account.commit_diffs import CommitDiffs
from merge_system.scan.account.memo import once
from merge_system.text.secrets import excerpt


class _Revert(NamedTuple):
    """Upstream's `commit` took these `lines` out of a file, and the fork has added them."""

    path: str
    commit: Commit
    lines: set[bytes]


def check_reverts(context: ScanContext, deltas: CommitDiffs) -> Iterator[Finding]:
    """Only a warning, because the fork may want the change whatever upstream has decided."""
    for number, revert in enumerate(once(context, "reverts", partial(_reverts, context, deltas))):
        if revert.path in context.undecided:
            continue
        entries = context.changes[revert.path].upstream, context.result.get(revert.path)
        if once(context, "reverts kept", partial(_is_kept, deltas, revert, *entries), (number, entries)):
            shown = excerpt(*sorted(revert.lines))
            message = f"the fork keeps {shown}, which upstream had too and took back in {revert.commit.describe()}"
            yield Finding(revert.path, message, "warning", key=f"reverted {shown}")


def _is_kept(deltas: CommitDiffs, revert: _Revert, upstream: Entry | None, result: Entry | None) -> bool:
    return revert.lines <= deltas.between(upstream, result).came


def _reverts(context: ScanContext, deltas: CommitDiffs) -> list[_Revert]:
    candidates = []
    wanted: list[Entry | None] = []
    for path, touches in context.history["upstream"].reverts().items():
        change = context.changes.get(path)
        if change is None or not change.changed_by("fork"):
            continue
        for touch in touches:
            candidates.append((change, touch))
            wanted += (change.base, change.fork, touch.old, touch.new)
    context.blobs.prefetch(wanted)
    reverts = []
    for change, touch in candidates:
        withdrawn = deltas.between(touch.old, touch.new).vanished
        if withdrawn and withdrawn <= deltas.between(change.base, change.fork).came:
            reverts.append(_Revert(change.path, touch.commit, withdrawn))
    return reverts
