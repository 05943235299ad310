"""`merge waive`."""

import click

from merge_system.cli import completers
from merge_system.cli.invocation import Invocation, command
from merge_system.cli.options import no_gates_option
from merge_system.cli.verify import fork_option, upstream_option


@command("waive")
@click.argument("ids", metavar="ID...", nargs=-1, required=True, shell_complete=completers.vetoes)
@click.option("--reason", help="Why the veto may go; it is kept in the merge commit. Required, except with --undo.")
@click.option("--undo", is_flag=True, help="Take back these waivers of the open run.")
@fork_option
@upstream_option
@no_gates_option
def waive(
    invocation: Invocation,
    ids: tuple[str, ...],
    reason: str | None,
    undo: bool,
    fork: str | None,
    upstream: str | None,
    no_gates: bool,
) -> int:
    """Waive a veto by its id, or all vetoes of a file, of a commit, or of gate:NAME."""
    from merge_system.commands.answer import listed_vetoes
    from merge_system.commands.waive import unwaive
    from merge_system.commands.waive import waive as run_waive
    from merge_system.report.terminal_change import describe_waivers

    if undo and (reason or fork or upstream):
        raise click.UsageError("--undo takes only the findings whose waivers are to go.")
    if reason is None and not undo:
        raise click.UsageError("Missing option '--reason'.")
    names = [invocation.readings(name) for name in ids]
    with invocation.session(no_gates=no_gates) as session:
        known_vetoes = listed_vetoes(session)
        outcome = unwaive(session, names) if reason is None else run_waive(session, names, reason, fork, upstream)
        invocation.show_change(outcome, describe_waivers(outcome, everything=invocation.everything), known_vetoes)
    return 0
