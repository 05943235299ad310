"""git merges a changelog cleanly even where that puts the fork's entries under upstream's new release."""

from collections.abc import Iterator
from functools import partial

from merge_system.analysis.changelogs import is_changelog, slid_entries
from merge_system.plugin import Finding, ScanContext
from merge_system.scan.account.memo import changed_by_both, once, once_each
from merge_system.text.secrets import excerpt


def check_releases(context: ScanContext) -> Iterator[Finding]:
    items = {}
    for path in once(context, "changelogs", partial(_changelogs, context)):
        if path not in context.undecided:
            entries = (*context.changes[path].versions, context.result.get(path))
            items[path, entries] = entries
    found = once_each(context, "releases", lambda item: slid_entries(item[0], map(context.blobs.read, item[1])), items)
    for (path, _), slid in found.items():
        if slid:
            message = (
                f"the fork's entry {excerpt(slid[0], width=60)} is now under a release that upstream made without it"
            )
            yield Finding(path, message, "warning", key="released", loss="fork", text=tuple(slid))


def _changelogs(context: ScanContext) -> list[str]:
    return list(filter(is_changelog, changed_by_both(context)))
