"""`merge verify`."""

from pathlib import Path

import click

from merge_system.cli import as_agent, completers
from merge_system.cli.invocation import Invocation, command
from merge_system.cli.options import base_option, no_gates_option, output_option, prefix_option

fork_option = click.option(
    "--fork",
    metavar="REV",
    help="The fork's side, where it is not the first parent. After a rebase, the old tip.",
    shell_complete=completers.refs,
)
upstream_option = click.option(
    "--upstream",
    metavar="REV",
    help="Upstream's side, where it is not the second parent.",
    shell_complete=completers.refs,
)


@command("verify")
@click.argument("target", metavar="[COMMIT | BASE..HEAD]", required=False, shell_complete=completers.refs)
@fork_option
@upstream_option
@prefix_option
@base_option
@output_option
@no_gates_option
def verify(
    invocation: Invocation,
    target: str | None,
    fork: str | None,
    upstream: str | None,
    output: Path | None,
    no_gates: bool,
) -> int:
    """Scan a merge or a rebase: the one in progress, else HEAD, a commit, or a pull request's range."""
    from merge_system.commands.verify import verify as run_verify
    from merge_system.report.folder import write_folder

    with invocation.session(read_only=True, no_gates=no_gates) as session:
        if invocation.is_agent:
            agent = as_agent.agent_in(session)
            return as_agent.show(invocation, agent, agent.verify(target, fork, upstream))
        outcome = run_verify(session, target, fork, upstream)
        return invocation.show(write_folder(outcome, output) if output else outcome)
