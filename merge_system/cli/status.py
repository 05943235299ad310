"""`merge status`."""

import click

from merge_system.cli import as_agent, completers
from merge_system.cli.invocation import Invocation, command
from merge_system.cli.options import diff_option
from merge_system.errors import MergeError


@command("status")
@diff_option
@click.option(
    "--question",
    metavar="PATH",
    help="With --agent and --json: add the file's options, conflicts, and the commits behind each.",
    shell_complete=completers.questions,
)
def status(invocation: Invocation, diff: bool, question: str | None) -> int:
    """Show what is open in the run in progress."""
    from merge_system.commands.status import status as run_status

    if question and not (invocation.is_agent and invocation.as_json):
        raise MergeError("--question goes with --agent and --json. A person reads a question with `merge ui`.")
    with invocation.session(read_only=True) as session:
        if invocation.is_agent:
            agent = as_agent.agent_in(session)
            if outcome := agent.status():
                asked = {"question": agent.question(outcome, invocation.readings(question))} if question else {}
                return as_agent.show(invocation, agent, outcome, **asked)
        elif outcome := run_status(session):
            return invocation.show(outcome, overview=False, diff=diff)
    invocation.say("No run of merge is in progress.", stage=None)
    return 0
