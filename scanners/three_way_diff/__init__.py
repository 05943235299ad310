"""Every change that either side made is in the result, nothing is there twice, and nothing comes from nowhere."""

from collections.abc import Iterator

from merge_system.plugin import MAX_LINE_BYTES, Finding, ResultFile, ScanContext, ScanItem, Unchecked, hookimpl

from .accounting import overlong_lines
from .accounts import Accounts
from .entries import check_mode, check_presence, check_whole
from .losses import report_losses
from .markers import committed_markers, find_marker
from .novelty import check_novelty, check_removals
from .packages import check_packages
from .reverts import check_reverts
from .soundness import check_soundness


@hookimpl
def scan(context: ScanContext) -> Iterator[ScanItem]:
    accounts = Accounts.of(context)
    yield from (Unchecked(path, "waits for an answer") for path in sorted(context.undecided))
    with_markers = set()
    for file in context.reworked:
        yield from check_mode(file)
        fork, upstream, result = (context.blobs.read(e) or b"" for e in (*file.change.versions[1:], file.result))
        if accounts.is_text(file) and (line := find_marker(context, file.path, result, (fork, upstream))):
            with_markers.add(file.path)
            yield Finding(file.path, "a conflict marker is left in the file", line=line, key="marker")
        else:
            yield from _check_file(context, accounts, file)
    for finding in committed_markers(context, accounts.deltas):
        if finding.path not in with_markers:
            with_markers.add(finding.path)
            yield finding
    for file in _changed_by_both(context):
        for account in accounts.undone_by_moves(file) if file.path not in with_markers else ():
            yield from report_losses(context, accounts, file, account)
    yield from check_packages(context)
    yield from check_reverts(context, accounts.deltas)
    yield from (item for item in check_soundness(context) if item.path not in with_markers)


def _changed_by_both(context: ScanContext) -> list[ResultFile]:
    """With git's clean merges."""
    files = {
        path: ResultFile(change, path, context.result.get(path), context.natures[path], "rule")
        for path, change in context.changes.items()
        if change.category == "C" and path not in context.undecided and path not in context.kept_by_attribute
    } | {file.change.path: file for file in context.reworked if file.change.category == "C"}
    texts = [file for file in files.values() if file.nature == "text" and all((*file.change.versions, file.result))]
    context.blobs.prefetch(entry for file in texts for entry in (*file.change.versions, file.result))
    return texts


def _check_file(context: ScanContext, accounts: Accounts, file: ResultFile) -> Iterator[ScanItem]:
    change = file.change
    if file.result is None or (change.base and not (change.fork and change.upstream)):
        yield from check_presence(context, file, accounts.is_text(file) and accounts.moved_away(file))
    elif accounts.is_text(file) and _has_new_overlong_line(context, file):
        reason = f"a line that neither side has is too long to compare (over {MAX_LINE_BYTES:,} bytes)"
        # What a lock or generated file lacks is never more than a warning.
        yield Unchecked(file.path, reason, blocks=file.nature not in ("lock", "generated"))
    elif accounts.is_text(file):
        for account in accounts.by_file[file]:
            yield from report_losses(context, accounts, file, account)
        yield from check_novelty(context, file)
        yield from check_removals(context, file)
    elif file.result.oid in (entry.oid for entry in change.versions if entry):
        yield from check_whole(file)
    elif change.fork or change.upstream:
        reason = "it is binary, too large or not a plain file, and matches neither side"
        yield Unchecked(file.path, reason, blocks=change.fork != change.base or change.upstream != change.base)


def _has_new_overlong_line(context: ScanContext, file: ResultFile) -> bool:
    lines = overlong_lines(context.blobs.read(file.result) or b"")
    versions = (context.blobs.read(entry) or b"" for entry in file.change.versions)
    known = {line.strip() for text in versions for line in overlong_lines(text)} if lines else set()
    return any(line.strip() not in known for line in lines)
