"""`merge adopt`."""

from pathlib import Path

import click

from merge_system.cli import completers
from merge_system.cli.invocation import Invocation, command
from merge_system.cli.options import PATH, no_gates_option


@command("adopt")
@click.argument("worktree", metavar="DIR", type=PATH, shell_complete=completers.folders)
@click.argument("paths", metavar="[PATH...]", nargs=-1, shell_complete=completers.files)
@no_gates_option
def adopt(invocation: Invocation, worktree: Path, paths: tuple[str, ...], no_gates: bool) -> int:
    """Take over a sync that was made with --worktree, or only some of its files."""
    from merge_system.commands.adopt import adopt as run_adopt
    from merge_system.commands.adopt import adopt_files

    folder = invocation.locate(worktree)
    with invocation.session(no_gates=no_gates) as session:
        if not paths:
            return invocation.show(run_adopt(session, folder), overview=False)
        commit, files, broken = adopt_files(session, folder, [invocation.readings(path) for path in paths])
    more = " and more" if len(files) > 5 else ""
    return invocation.say_committed(f"Adopted {', '.join(files[:5])}{more}.", commit, broken)
