"""git merges a changelog cleanly even where that puts the fork's entries under upstream's new release."""

from collections.abc import Iterator

from merge_system.analysis.changelogs import slid_entries
from merge_system.plugin import Finding, ScanContext
from merge_system.text.secrets import excerpt


def check_releases(context: ScanContext) -> Iterator[Finding]:
    for path, change in context.changes.items():
        if change.category != "C" or path in context.undecided:
            continue
        if slid := slid_entries(path, map(context.blobs.read, (*change.versions, context.result.get(path)))):
            message = (
                f"the fork's entry {excerpt(slid[0], width=60)} is now under a release that upstream made without it"
            )
            yield Finding(path, message, "warning", key="released", loss="fork", text=tuple(slid))
