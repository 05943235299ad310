"""`merge answer`."""

import click

from merge_system.cli import as_agent, completers
from merge_system.cli.invocation import Invocation, command
from merge_system.cli.options import no_gates_option
from merge_system.errors import MergeError


@command("answer")
@click.argument("path", shell_complete=completers.questions)
@click.argument("choice", metavar="ANSWER", shell_complete=completers.answers)
@click.option("--reason", default="", help="Why; it is kept in the merge commit.")
@click.option("--explain", metavar="ID=REASON", multiple=True, help="With --agent: why this finding is meant.")
@no_gates_option
def answer(
    invocation: Invocation, path: str, choice: str, reason: str, explain: tuple[str, ...], no_gates: bool
) -> int:
    """Answer the question about a file, a folder or a group.

    In a folder or a group, the answer applies to the files that it fits, and the rest stay open.

    \b
    fork, upstream             that side in each conflict; both sides' other changes stay
    fork-file, upstream-file   that side's whole file
    both, both-reversed        the fork's lines and then upstream's, or the other way round
    fork,upstream,both         one word for each conflict, in order
    keep, delete               for a file that one side lacks
    proposal                   what is recommended
    edited                     the file as you have edited it
    reset                      take back one file's answer and edits; a copy of the edits is saved
    """
    from msgspec.structs import replace

    from merge_system.commands.answer import answer as run_answer
    from merge_system.commands.answer import listed_vetoes
    from merge_system.report.outcome import describe_losses
    from merge_system.report.terminal_change import describe_answer

    if explain and not invocation.is_agent:
        raise MergeError("--explain goes with --agent. A person's answer needs only --reason.")
    with invocation.session(no_gates=no_gates) as session:
        if invocation.is_agent:
            agent = as_agent.agent_in(session)
            outcome = agent.answer(invocation.readings(path), choice.lower(), reason, explain)
            as_agent.show(invocation, agent, outcome)
            return 1 if agent.is_refused else 0
        known_vetoes = listed_vetoes(session)
        outcome = run_answer(session, invocation.readings(path), choice.lower(), reason)
        if invocation.as_json:
            invocation.show(replace(outcome, remarks=(*describe_losses(outcome.accepted_losses), *outcome.remarks)))
        else:
            changes = describe_answer(outcome, invocation.folder, everything=invocation.everything)
            invocation.show_change(outcome, changes, known_vetoes)
    return 0
