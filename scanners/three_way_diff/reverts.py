"""A commit that the fork picked and upstream then reverted, which git keeps without a conflict."""

from collections.abc import Iterator

from merge_system.plugin import Finding, ScanContext
from merge_system.scan.account.commit_diffs import CommitDiffs
from merge_system.text.secrets import excerpt


def check_reverts(context: ScanContext, deltas: CommitDiffs) -> Iterator[Finding]:
    """Only a warning, because the fork may want the change whatever upstream has decided."""
    reverts = [
        (change, touch)
        for path, touches in context.history["upstream"].reverts().items()
        if (change := context.changes.get(path)) and change.changed_by("fork") and path not in context.undecided
        for touch in touches
    ]
    context.blobs.prefetch(
        e for change, touch in reverts for e in (*change.versions, context.result.get(change.path), *touch[1:])
    )
    for change, touch in reverts:
        withdrawn = deltas.between(touch.old, touch.new).vanished
        from_fork = deltas.between(change.base, change.fork).came
        if withdrawn and withdrawn <= from_fork & deltas.between(change.upstream, context.result.get(change.path)).came:
            shown = excerpt(*sorted(withdrawn))
            message = f"the fork keeps {shown}, which upstream had too and took back in {touch.commit.describe()}"
            yield Finding(change.path, message, "warning", key=f"reverted {shown}")
