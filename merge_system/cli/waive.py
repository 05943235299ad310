"""`merge waive`."""

import click

from merge_system.cli import completers
from merge_system.cli.invocation import Invocation, command


@command("waive")
@click.argument("ids", metavar="ID...", nargs=-1, required=True, shell_complete=completers.vetoes)
@click.option("--reason", required=True, help="Why the veto may go; it is kept in the merge commit.")
def waive(invocation: Invocation, ids: tuple[str, ...], reason: str) -> int:
    """Waive a veto by its id, or all vetoes of a file, of a commit, or of gate:NAME."""
    from merge_system.commands.waive import waive as run_waive

    with invocation.session() as session:
        outcome = run_waive(session, [invocation.readings(name) for name in ids], reason)
        invocation.show(outcome, overview=False)
    return 0
