"""`merge resume`."""

from pathlib import Path

import click

from merge_system.cli import as_agent, completers
from merge_system.cli.invocation import Invocation, command
from merge_system.cli.options import (
    accept_option,
    decisions_option,
    no_commit_option,
    no_gates_option,
    no_input_option,
    no_model_option,
)
from merge_system.errors import MergeError


@command("resume")
@click.option(
    "--from",
    "remote",
    metavar="REMOTE",
    help="Take up the run that was shared there, or join its answers with yours.",
    shell_complete=completers.remotes,
)
@click.option(
    "--onto",
    metavar="REV",
    help="Fast-forward the branch to REV first, and carry the run over.",
    shell_complete=completers.refs,
)
@decisions_option
@accept_option
@no_input_option
@no_model_option
@no_commit_option
@no_gates_option
def resume(
    invocation: Invocation,
    remote: str | None,
    onto: str | None,
    decisions: Path | None,
    accept_recommended: bool,
    no_commit: bool,
    no_gates: bool,
    no_input: bool,
    no_model: bool,
) -> int:
    """Take the answers and your edits, scan again, and commit when all is clear."""
    from merge_system.commands import carry, share
    from merge_system.commands.resume import resume as run_resume
    from merge_system.decide import steps as deciding
    from merge_system.decide.steps import Step

    if onto and (remote or decisions):
        raise MergeError("--onto goes with neither --from nor --decisions. Give one command after the other.")
    sheet = decisions and invocation.locate(decisions)
    steps: list[Step] = [deciding.accept_recommended] if accept_recommended else []
    with invocation.session(no_gates=no_gates, may_consult=not no_model) as session:
        if invocation.is_agent:
            agent = as_agent.agent_in(session)
            return as_agent.show_ending(invocation, agent, agent.resume(commit=not no_commit), commit=not no_commit)
        if remote is not None:
            outcome = share.take_up(session, remote, steps, sheet, commit=not no_commit)
        elif onto is not None:
            outcome = carry.onto(session, onto, steps, commit=not no_commit)
        else:
            outcome = run_resume(session, steps, sheet, commit=not no_commit)
        status = invocation.show(outcome, overview=False)
        return status if no_input else invocation.offer_walk(session, outcome, commit=not no_commit)
