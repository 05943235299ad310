"""`merge confirm`."""

import click

from merge_system.cli.invocation import Invocation, command
from merge_system.errors import MergeError


@command("confirm")
@click.argument("names", metavar="[ID | PATH]...", nargs=-1)
def confirm(invocation: Invocation, names: tuple[str, ...]) -> int:
    """Confirm an agent's choices: by id, for a file or a folder, or with --all every one.

    To turn a choice down, answer or edit its file.
    """
    from merge_system.commands.answer import listed_vetoes, take_step
    from merge_system.decide.steps import confirming
    from merge_system.report.terminal_change import describe_confirmation

    if not names and not invocation.everything:
        raise MergeError("name the choices to confirm, or give --all. `merge status` lists them.")
    with invocation.session() as session:
        known_vetoes = listed_vetoes(session)
        outcome = take_step(session, confirming([invocation.readings(name) for name in names]))
        invocation.show_change(outcome, describe_confirmation(outcome), known_vetoes)
    return 0
