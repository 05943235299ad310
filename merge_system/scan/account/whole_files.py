"""Changes to a file as a whole: its presence, its mode, and content that cannot be read as text."""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from merge_system.git.objects import EXECUTABLE, SUBMODULE
from merge_system.plan.sides import SIDE_NAMES, SIDES, Side, other
from merge_system.plugin import Finding, Repair, ResultFile, ScanContext, Severity
from merge_system.scan.account.severity import of_overruling


def _loss(
    file: ResultFile, side: Side, kind: str, message: str, severity: Severity = "veto", cause: str = ""
) -> Finding:
    return Finding(file.path, message, severity, key=f"{side} {kind}", loss=side, cause=cause, claim="choice")


def check_mode(file: ResultFile) -> Iterator[Finding]:
    change, result = file.change, file.result
    for side in SIDES:
        own, theirs = change.entry(side), change.entry(other(side))
        if not (own and result and own.is_file and result.is_file) or own.mode == result.mode:
            continue
        made = own.mode != change.base.mode if change.base else own.mode == EXECUTABLE or theirs is None
        if made:
            state = "executable" if own.mode == EXECUTABLE else "not executable"
            yield _loss(file, side, "mode", f"{SIDE_NAMES[side]} made this file {state}, and that is lost")


def check_name(context: ScanContext, file: ResultFile) -> Iterator[Finding]:
    """A side renamed the file, and the result has it under the old name alone. A fork may decline upstream's name."""
    change = file.change
    if file.made_by == "rule" or file.result is None or file.path != change.base_path:
        return
    names: dict[Side, str | None] = {"fork": change.fork_path, "upstream": change.upstream_path}
    for side, name in names.items():
        if name and name not in context.result and names[other(side)] == file.path:
            message = f"{SIDE_NAMES[side]} renamed this file to {name}, and that is lost"
            yield _loss(file, side, "name", message, "veto" if side == "fork" else "warning")


def kept_file(file: ResultFile) -> Finding:
    """The result has a file that one side deleted."""
    deleter: Side = "upstream" if file.change.fork else "fork"
    message = f"{SIDE_NAMES[deleter]} deleted this file, and the result has it"
    return _loss(file, deleter, "deletion", message, cause=f"Files that {SIDE_NAMES[deleter]} deleted are back")


def is_missing(context: ScanContext, file: ResultFile) -> bool:
    """Whether a file that the result lacks had a change to lose, or was due to stay."""
    change = file.change
    is_changed = any(change.entry(side) not in (None, change.base) for side in SIDES)
    is_wanted = is_changed or bool(change.fork and change.upstream)
    return is_wanted and not _renamed(context, file)


def absent_file(context: ScanContext, file: ResultFile) -> Finding:
    change = file.change
    for side in SIDES:
        if change.entry(side) in (None, change.base):
            continue
        did = "changed" if change.base else "added"
        message = f"{SIDE_NAMES[side]} {did} this file, and the result does not have it"
        is_contested = change.base is not None and change.entry(other(side)) is None
        severity = of_overruling(file, side, is_removal=False) if is_contested else "veto"
        loss = _loss(file, side, "file", message, severity)
        return replace(loss, fix=partial(_restore_file, context, file, side, is_contested=is_contested))
    message = "both sides have this file, and the result does not"
    return _loss(file, "fork", "file", message, cause="Files that both sides have are gone")


def _restore_file(context: ScanContext, file: ResultFile, side: Side, *, is_contested: bool) -> Repair | None:
    """None where the other side deleted the file, because to restore it would only undo that."""
    entry = file.change.entry(side)
    content = context.blobs.read(entry)
    if is_contested or entry is None or not entry.is_file or content is None:
        return None
    is_certain = file.change.entry(other(side)) is None
    return Repair(f"put back {SIDE_NAMES[side]}'s file", {file.path: content}, is_certain)


def _renamed(context: ScanContext, file: ResultFile) -> bool:
    """Whether the result has git's version of the file under a name of its own."""
    if _renamed not in context.shared:
        context.shared[_renamed] = {new.result for new in context.reworked if new.result and not new.change.merged}
    return file.change.merged in context.shared[_renamed]


def check_whole(file: ResultFile) -> Iterator[Finding]:
    """For a binary file, link or submodule whose result is one of its three versions."""
    change, result = file.change, file.result
    assert result is not None
    for side in SIDES:
        own = change.entry(side)
        if own and own.oid != result.oid and (change.base is None or own.oid != change.base.oid):
            what = f"commit of this submodule ({own.oid[:10]})" if own.mode == SUBMODULE else "version of this file"
            theirs = change.entry(other(side))
            is_overruled = theirs is not None and theirs != change.base and theirs.oid == result.oid
            severity = of_overruling(file, side, is_removal=False) if is_overruled else "veto"
            fate = f"gave way to {SIDE_NAMES[other(side)]}'s" if is_overruled else "is lost"
            yield _loss(file, side, f"content {own.oid}", f"{SIDE_NAMES[side]}'s {what} {fate}", severity)
