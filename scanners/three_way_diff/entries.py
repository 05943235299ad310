"""Changes to a file as a whole: its presence, its mode, and content that cannot be read as text."""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from merge_system.plugin import EXECUTABLE, SIDE_NAMES, SIDES, SUBMODULE, Finding, ResultFile, ScanContext, Side, other


def _loss(file: ResultFile, side: Side, kind: str, message: str, veto: bool = True, cause: str = "") -> Finding:
    return Finding(file.path, message, "veto" if veto else "warning", key=f"{side} {kind}", loss=side, cause=cause)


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


def check_presence(context: ScanContext, file: ResultFile, moved_away: bool) -> Iterator[Finding]:
    """For a file that the result lacks, or that one side deleted."""
    change = file.change
    if file.result:
        deleter: Side = "upstream" if change.fork else "fork"
        # Keeping a file that the fork has edited is one of the two honest ways out of that conflict.
        defended = deleter == "upstream" and change.fork != change.base
        message = f"{SIDE_NAMES[deleter]} deleted this file, and the result has it"
        yield _loss(
            file, deleter, "deletion", message, not defended, f"Files that {SIDE_NAMES[deleter]} deleted are back"
        )
        return
    if moved_away or (change.base and not change.fork) or _renamed(context, file):
        return
    for side in SIDES:
        if change.entry(side) not in (None, change.base):
            did = "changed" if change.base else "added"
            loss = _loss(file, side, "file", f"{SIDE_NAMES[side]} {did} this file, and the result does not have it")
            yield replace(loss, mend=partial(bytes, context.blobs.read(change.entry(side)) or b""))
            return
    if change.fork and change.upstream:
        yield _loss(file, "fork", "file", "both sides have this file, and the result does not", veto=False)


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
            yield _loss(file, side, f"content {own.oid}", f"{SIDE_NAMES[side]}'s {what} is lost")
