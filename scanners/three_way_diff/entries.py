"""Changes to a file as a whole: its presence, its mode, and content that cannot be read as text."""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from merge_system.plugin import (
    EXECUTABLE,
    SIDE_NAMES,
    SIDES,
    SUBMODULE,
    Finding,
    ResultFile,
    ScanContext,
    Severity,
    Side,
    other,
)

from .accounts import Accounts
from .severity import of_overruling


def _loss(
    file: ResultFile, side: Side, kind: str, message: str, severity: Severity = "veto", cause: str = ""
) -> Finding:
    return Finding(file.path, message, severity, key=f"{side} {kind}", loss=side, cause=cause)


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


def check_presence(context: ScanContext, file: ResultFile) -> Iterator[Finding]:
    """For a file that the result lacks, or that one side deleted."""
    change = file.change
    if file.result:
        deleter: Side = "upstream" if change.fork else "fork"
        message = f"{SIDE_NAMES[deleter]} deleted this file, and the result has it"
        yield _loss(file, deleter, "deletion", message, cause=f"Files that {SIDE_NAMES[deleter]} deleted are back")
        return
    accounts = Accounts.of(context)
    unkept = accounts.by_file.get(file)
    if _renamed(context, file) or (
        unkept is not None and not unkept and change.category != "A" and _has_text(context, file)
    ):
        return
    for side in SIDES:
        if change.entry(side) in (None, change.base):
            continue
        did = "changed" if change.base else "added"
        message = f"{SIDE_NAMES[side]} {did} this file, and the result does not have it"
        is_contested = change.base is not None and change.entry(other(side)) is None
        is_left_behind = any(item.detail == "left behind" for item in unkept or ())
        severity: Severity = "veto"
        if is_contested and not is_left_behind:
            severity = of_overruling(file, side, is_removal=False)
        elif is_left_behind:
            message += ", though the fork has its code in another file"
        lines = [
            line.text for item in unkept or () if item.side == side for line in accounts.versions(file).lines_of(item)
        ]
        commit = accounts.history.author(file, side, lines, removed=False)
        loss = _loss(
            file, side, "file", message, severity, f"{SIDE_NAMES[side]}'s {commit.describe()}" if commit else ""
        )
        content = context.blobs.read(change.entry(side)) or b""
        tags = (commit.oid[:10],) if commit else ()
        yield replace(loss, mend=partial(bytes, content), text=tuple(lines), tags=tags)
        return
    if change.fork and change.upstream:
        yield _loss(file, "fork", "file", "both sides have this file, and the result does not")


def _has_text(context: ScanContext, file: ResultFile) -> bool:
    """An empty file has no change to account for, and is lost all the same."""
    return file.change.base is not None or bool(
        Accounts.of(context).versions(file).fork.lines or Accounts.of(context).versions(file).upstream.lines
    )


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
