"""The commands that take a sync back, or take one over from a sandbox."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from merge_system.cli.app import Invocation, command
from merge_system.cli.options import PATH, no_gates_option
from merge_system.errors import MergeError
from merge_system.text.display import one_line

if TYPE_CHECKING:
    from merge_system.scan.runner import Reported

_FOLDER = click.argument("sandbox", metavar="DIR", type=PATH)


@command("abort")
def abort(invocation: Invocation) -> int:
    """Take back the open run. Hand edits to the merge are saved, and other unstaged edits stay."""
    from merge_system.apply.state import exclusive
    from merge_system.commands.undo import whole as undoing

    with exclusive(invocation.repo):
        saved = undoing.abort(invocation.repo)
    invocation.say(f"Aborted; the merge's changes are taken back.{_where(saved)}", stage="aborted", saved=saved)
    return 0


def _where(saved: Sequence[str]) -> str:
    return "".join(f"\nYour edits are saved. To get a file back: git show {ref}:PATH" for ref in saved)


@command("undo")
@click.argument("commit", required=False)
@click.option("--path", help="Take back only what the run did to this file.")
@click.option("--lines", metavar="FIRST[-LAST]", help="With --path: only in these lines, as the file is now.")
@click.option("--reason", default="", help="Why; it is kept in the ledger.")
def undo(invocation: Invocation, commit: str | None, path: str | None, lines: str | None, reason: str) -> int:
    """Take back the last finished run, or the merge COMMIT, or a part of it. Later work stays."""
    from merge_system.apply.state import exclusive
    from merge_system.commands.undo import whole as undoing

    if path is not None:
        from merge_system.commands.undo.partial import undo_part

        with exclusive(invocation.repo), invocation.session() as session:
            part = undo_part(
                session, commit, invocation.readings(path), None if lines is None else _read_lines(lines), reason
            )
        said = f"Took back what {part.merge.oid[:10]} did to {part.path}{f', lines {lines}' * bool(lines)}."
        return _say_committed(invocation, said, part.commit, part.broken)
    if lines is not None:
        raise MergeError("--lines goes with --path.")
    with exclusive(invocation.repo):
        how, merge = undoing.undo(invocation.repo, commit, reason)
    texts = {
        "reset": f"Reset the branch to before {merge.describe()}.",
        "reverted": f"Reverted {merge.describe()}. The next sync offers its changes again.",
        "open": f"The revert of {merge.oid[:10]} is not committed: later work overlaps it, or a hook refused.\n"
        "See `git status`, then run `git commit` and keep its message; or give up with `git revert --abort`.",
    }
    invocation.say(texts[how], stage=how, commit=merge.oid)
    return int(how == "open")


def _read_lines(typed: str) -> range:
    found = re.fullmatch(r"\s*([1-9]\d{0,8})(?:\s*[-,:]\s*([1-9]\d{0,8}))?\s*", typed)
    if not found or int(found[2] or found[1]) < int(found[1]):
        raise MergeError(f"'{typed}' is no range of lines. Write 12, or 12-20.")
    return range(int(found[1]), int(found[2] or found[1]) + 1)


def _say_committed(invocation: Invocation, said: str, commit: str, broken: Sequence[Reported]) -> int:
    faults = [one_line(f"{item.finding.path}: {item.finding.message}") for item in broken]
    lines = [f"{said} Committed as {commit[:10]}.", *(f"That may have broken {fault}" for fault in faults)]
    invocation.progress("")
    invocation.say("\n".join(lines), stage="committed", commit=commit, broken=faults)
    return int(bool(broken))


@command("adopt")
@_FOLDER
@click.argument("paths", metavar="[PATH...]", nargs=-1)
@no_gates_option
def adopt(invocation: Invocation, sandbox: Path, paths: tuple[str, ...], no_gates: bool) -> int:
    """Take over a sync that was made with --worktree, or only some of its files."""
    from merge_system.commands import worktree_sync as sandboxes

    folder = invocation.folder / sandbox
    with invocation.session(no_gates=no_gates) as session:
        if not paths:
            return invocation.show(sandboxes.adopt(session, folder), overview=False)
        commit, files, broken = sandboxes.adopt_files(session, folder, list(map(invocation.readings, paths)))
    return _say_committed(
        invocation, f"Adopted {', '.join(files[:5])}{' and more' * (len(files) > 5)}.", commit, broken
    )


@command("discard")
@_FOLDER
@click.option("--force", is_flag=True, help="Also if it has untracked files, which are lost.")
def discard(invocation: Invocation, sandbox: Path, force: bool) -> int:
    """Remove a checkout that --worktree made. Its commits and edits are saved."""
    from merge_system.commands import worktree_sync as sandboxes

    saved = sandboxes.discard(invocation.repo, invocation.folder / sandbox, force=force)
    invocation.say(f"Removed {sandbox}.{_where(saved)}", stage="discarded", saved=saved)
    return 0


COMMANDS = (abort, undo, adopt, discard)
