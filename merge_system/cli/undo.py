"""`merge undo`."""

import re
from typing import TYPE_CHECKING

import click

from merge_system.cli import completers
from merge_system.cli.invocation import Invocation, command
from merge_system.errors import MergeError
from merge_system.text.display import count

if TYPE_CHECKING:
    from merge_system.history.ledger.entries import RunHistory


@command("undo")
@click.argument("commit", required=False, shell_complete=completers.refs)
@click.option("--path", help="Take back only what the run did to this file.", shell_complete=completers.files)
@click.option("--lines", metavar="FIRST[-LAST]", help="With --path: only in these lines, as the file is now.")
@click.option("--reason", default="", help="Why; it is kept in the ledger.")
def undo(invocation: Invocation, commit: str | None, path: str | None, lines: str | None, reason: str) -> int:
    """Take back the last finished merge or rebase, or the merge COMMIT, or a part of it. Later work stays."""
    if path is not None:
        return _undo_path(invocation, commit, path, lines, reason)
    if lines is not None:
        raise MergeError("--lines goes with --path.")
    from merge_system.apply.state import exclusive
    from merge_system.commands.undo import undo as run_undo
    from merge_system.commands.undo_rebase import find_rebase

    with exclusive(invocation.repo):
        if rebase := find_rebase(invocation.repo, commit):
            return _undo_rebase(invocation, rebase, reason)
        how, merge = run_undo(invocation.repo, commit, reason)
    texts = {
        "reset": f"Reset the branch to before {merge.describe()}.",
        "reverted": f"Reverted {merge.describe()}. The next sync offers its changes again.",
        "open": f"The revert of {merge.oid[:10]} is not committed: later work overlaps it, or a hook refused.\n"
        "See `git status`, then run `git commit` and keep its message; or give up with `git revert --abort`.",
    }
    invocation.say(texts[how], stage=how, commit=merge.oid)
    return 1 if how == "open" else 0


def _undo_rebase(invocation: Invocation, rebase: "RunHistory", reason: str) -> int:
    from merge_system.commands.undo_rebase import undo_rebase

    undone = undo_rebase(invocation.repo, rebase, reason)
    lines = [f"Reset the branch to {undone.old_tip[:10]}, from before the rebase that ended in {undone.new_tip[:10]}."]
    if undone.later:
        lines.append(f"Kept {count(undone.later, 'later commit')}, on top of that.")
    if undone.pushed:
        lines.append(
            f"{', '.join(undone.pushed)} still has the rebase. To take it back there: git push --force-with-lease"
        )
    invocation.say("\n".join(lines), stage="reset", commit=undone.new_tip)
    return 0


def _undo_path(invocation: Invocation, commit: str | None, path: str, lines: str | None, reason: str) -> int:
    from merge_system.apply.state import exclusive
    from merge_system.commands.undo_path import undo_path
    from merge_system.commands.undo_rebase import find_rebase

    if find_rebase(invocation.repo, commit):
        raise MergeError("a rebase can only be undone as a whole. Leave out --path.")
    span = None if lines is None else _read_lines(lines)
    with exclusive(invocation.repo), invocation.session() as session:
        done = undo_path(session, commit, invocation.readings(path), span, reason)
    place = f"{done.path}, lines {lines}" if lines else done.path
    return invocation.say_committed(f"Took back what {done.merge.oid[:10]} did to {place}.", done.commit, done.broken)


def _read_lines(typed: str) -> range:
    if found := re.fullmatch(r"\s*([1-9]\d{0,8})(?:\s*[-,:]\s*([1-9]\d{0,8}))?\s*", typed):
        first, last = int(found[1]), int(found[2] or found[1])
        if first <= last:
            return range(first, last + 1)
    raise MergeError(f"'{typed}' is no range of lines. Write 12, or 12-20.")
