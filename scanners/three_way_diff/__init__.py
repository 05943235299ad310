"""Every change that either side made is in the result, nothing is there twice, and nothing comes from nowhere."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from merge_system.git.versions import file_versions
from merge_system.plugin import Finding, ResultFile, ScanContext, ScanItem, Unchecked, hookimpl
from merge_system.scan.account.accounts import Accounts
from merge_system.scan.account.comments import check_comments
from merge_system.scan.account.copies import check_stale_copies
from merge_system.scan.account.findings import report_changes
from merge_system.scan.account.generated import check_generated, is_machine_made
from merge_system.scan.account.lines import overlong_lines
from merge_system.scan.account.markers import committed_markers, find_marker
from merge_system.scan.account.memo import entries_of, once_each
from merge_system.scan.account.whole_files import (
    absent_file,
    check_mode,
    check_name,
    check_whole,
    is_missing,
    kept_file,
)
from merge_system.text.limits import MAX_LINE_BYTES

from .changelogs import check_releases
from .reverts import check_reverts
from .shared_scopes import check_shared_scopes
from .validity import check_soundness


class _Check(NamedTuple):
    """What a file shows by itself. If it `is_accounted`, the findings of its account are reported too."""

    items: Sequence[ScanItem] = ()
    is_accounted: bool = False
    marker_line: int | None = None


@hookimpl
def scan(context: ScanContext) -> Iterator[ScanItem]:
    accounts = Accounts.of(context)
    yield from (Unchecked(path, "waits for an answer") for path in sorted(context.undecided))
    reports = report_changes(context)
    files = {(file, bool(reports.get(file))): entries_of(file) for file in context.reworked}
    checks = once_each(context, "file checks", lambda item: _check_file(context, accounts, *item), files)
    with_markers = set()
    for (file, _), check in checks.items():
        yield from check_mode(file)
        yield from check_name(context, file)
        if check.marker_line:
            with_markers.add(file.path)
            yield Finding(file.path, "a conflict marker is left in the file", line=check.marker_line, key="marker")
        else:
            yield from _items_of(context, file, check)
    for finding in committed_markers(context, accounts.deltas):
        if finding.path not in with_markers:
            with_markers.add(finding.path)
            yield finding
    for file in sorted(reports.keys() - set(context.reworked), key=lambda file: file.path):
        yield from (report.finding for report in reports[file] if file.path not in with_markers)
    yield from check_releases(context)
    yield from check_shared_scopes(context)
    yield from check_reverts(context, accounts.deltas)
    yield from (item for item in check_soundness(context) if item.path not in with_markers)


def _items_of(context: ScanContext, file: ResultFile, check: _Check) -> Iterator[ScanItem]:
    change = file.change
    if file.result is None and not is_missing(context, file):
        return
    if file.result and change.base and not (change.fork and change.upstream):
        yield kept_file(file)
    if check.is_accounted:
        yield from (report.finding for report in report_changes(context)[file])
    elif file.result is None:
        yield absent_file(context, file)
    yield from check.items


def _check_file(context: ScanContext, accounts: Accounts, file: ResultFile, has_losses: bool) -> _Check:
    versions = accounts.versions(file)
    if not accounts.is_text(file):
        return _Check(list(_check_unread(file)) if file.result else ())
    if file.result is None:
        # The account tells whether a file's text lives on elsewhere. Without text, there is only the file to lose.
        return _Check(is_accounted=not is_machine_made(file) and bool(versions.fork.lines or versions.upstream.lines))
    sides = (versions.fork.content, versions.upstream.content)
    if line := find_marker(context, file.path, versions.result.content, sides):
        return _Check(marker_line=line)
    if _has_new_overlong_line(context, file):
        reason = f"a line that neither side has is too long to compare (over {MAX_LINE_BYTES:,} bytes)"
        # What a lock or generated file lacks is a warning, unless a version has gone back.
        return _Check([Unchecked(file.path, reason, blocks=not is_machine_made(file))])
    if is_machine_made(file):
        return _Check(list(check_generated(file, versions)), is_accounted=True)
    comments = check_comments(context, file, versions, has_losses=has_losses)
    return _Check([*comments, *check_stale_copies(file, versions)], is_accounted=True)


def _check_unread(file: ResultFile) -> Iterator[ScanItem]:
    change = file.change
    assert file.result is not None
    if change.base and not (change.fork and change.upstream):
        return
    if file.result.oid in (entry.oid for entry in change.versions if entry):
        yield from check_whole(file)
    elif change.fork or change.upstream:
        reason = "it is binary, too large or not a plain file, and matches neither side"
        yield Unchecked(file.path, reason, blocks=change.fork != change.base or change.upstream != change.base)


def _has_new_overlong_line(context: ScanContext, file: ResultFile) -> bool:
    versions = file_versions(context.blobs, file.change.versions, file.result)
    lines = overlong_lines(versions.result.content)
    if not lines:
        return False
    known = {line.strip() for text in versions.inputs() for line in overlong_lines(text)}
    return any(line.strip() not in known for line in lines)
