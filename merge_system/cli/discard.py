"""`merge discard`."""

from pathlib import Path

import click

from merge_system.cli import completers
from merge_system.cli.invocation import Invocation, command
from merge_system.cli.options import PATH
from merge_system.cli.printing import saved_hints


@command("discard")
@click.argument("worktree", metavar="DIR", type=PATH, shell_complete=completers.folders)
@click.option("--force", is_flag=True, help="Also if it has untracked files, which are lost.")
def discard(invocation: Invocation, worktree: Path, force: bool) -> int:
    """Remove a checkout that --worktree made. Its commits and edits are saved."""
    from merge_system.commands.discard import discard as run_discard

    saved = run_discard(invocation.repo, invocation.locate(worktree), force=force)
    invocation.say(f"Removed {worktree}.{saved_hints(saved)}", stage="discarded", saved=saved)
    return 0
