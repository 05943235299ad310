"""A commit that the fork picked and upstream then reverted, which git keeps without a conflict."""

from collections.abc import Iterator

from merge_system.plugin import Entry, Finding, ScanContext
from merge_system.scan.account.commit_diffs import CommitDiffs
from merge_system.text.secrets import excerpt


def check_reverts(context: ScanContext, deltas: CommitDiffs) -> Iterator[Finding]:
    """Only a warning, because the fork may want the change whatever upstream has decided."""
    reverts = []
    wanted: list[Entry | None] = []
    for path, touches in context.history["upstream"].reverts().items():
        change = context.changes.get(path)
        if change is None or not change.changed_by("fork") or path in context.undecided:
            continue
        for touch in touches:
            reverts.append((change, touch))
            wanted += (*change.versions, context.result.get(change.path), touch.old, touch.new)
    context.blobs.prefetch(wanted)
    for change, touch in reverts:
        withdrawn = deltas.between(touch.old, touch.new).vanished
        from_fork = deltas.between(change.base, change.fork).came
        beyond_upstream = deltas.between(change.upstream, context.result.get(change.path)).came
        if withdrawn and withdrawn <= from_fork & beyond_upstream:
            shown = excerpt(*sorted(withdrawn))
            message = f"the fork keeps {shown}, which upstream had too and took back in {touch.commit.describe()}"
            yield Finding(change.path, message, "warning", key=f"reverted {shown}")
