"""`merge waive`."""

import click

from merge_system.cli import completers
from merge_system.cli.invocation import Invocation, command
from merge_system.cli.verify import fork_option, upstream_option


@command("waive")
@click.argument("ids", metavar="ID...", nargs=-1, required=True, shell_complete=completers.vetoes)
@click.option("--reason", required=True, help="Why the veto may go; it is kept in the merge commit.")
@fork_option
@upstream_option
def waive(invocation: Invocation, ids: tuple[str, ...], reason: str, fork: str | None, upstream: str | None) -> int:
    """Waive a veto by its id, or all vetoes of a file, of a commit, or of gate:NAME."""
    from merge_system.commands.waive import waive as run_waive

    with invocation.session() as session:
        outcome = run_waive(session, [invocation.readings(name) for name in ids], reason, fork, upstream)
        invocation.show(outcome, overview=False)
    return 0
