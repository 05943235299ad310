"""`merge fix`."""

import click

from merge_system.cli import as_agent, completers
from merge_system.cli.invocation import Invocation, command
from merge_system.errors import MergeError


@command("fix")
@click.argument("ids", metavar="[ID...]", nargs=-1, shell_complete=completers.fixes)
@click.option("--dry-run", is_flag=True, help="Show each repair as a diff, and change nothing.")
@click.option("--undo", is_flag=True, help="Take back the named repairs, or all.")
def fix(invocation: Invocation, ids: tuple[str, ...], dry_run: bool, undo: bool) -> int:
    """Make the repairs that findings offer: those named, or all that are certain.

    It repairs the open run, a merge that git began, or else the last merge in the working files. In place of an id, a
    file or a folder names all of its repairs.
    """
    from merge_system.commands.fix import fix as run_fix
    from merge_system.commands.fix import preview

    if dry_run and undo:
        raise MergeError("--dry-run and --undo cannot be combined.")
    with invocation.session(read_only=dry_run) as session:
        names = [invocation.readings(name) for name in ids]
        if invocation.is_agent:
            agent = as_agent.agent_in(session)
            if outcome := preview(session, names) if dry_run else agent.fix(names):
                return as_agent.show(invocation, agent, outcome)
        elif outcome := preview(session, names) if dry_run else run_fix(session, names, undo=undo):
            return invocation.show(outcome, overview=False)
    if ids or undo:
        raise MergeError("no merge is in progress, and this branch has none.")
    invocation.say("No merge is in progress, and this branch has none to repair.", stage=None)
    return 0
