"""`merge resume`."""

from pathlib import Path

from merge_system.cli.invocation import Invocation, command
from merge_system.cli.options import (
    accept_option,
    decisions_option,
    no_commit_option,
    no_gates_option,
    no_input_option,
    no_model_option,
)


@command("resume")
@decisions_option
@accept_option
@no_input_option
@no_model_option
@no_commit_option
@no_gates_option
def resume(
    invocation: Invocation,
    decisions: Path | None,
    accept_recommended: bool,
    no_commit: bool,
    no_gates: bool,
    no_input: bool,
    no_model: bool,
) -> int:
    """Take the answers and your edits, scan again, and commit when all is clear."""
    from merge_system.commands.resume import resume as run_resume
    from merge_system.decide import steps as deciding
    from merge_system.decide.steps import Step

    steps: list[Step] = [deciding.accept_recommended] if accept_recommended else []
    with invocation.session(no_gates=no_gates, may_consult=not no_model) as session:
        outcome = run_resume(session, steps, invocation.locate(decisions), commit=not no_commit)
        status = invocation.show(outcome, overview=False)
        return status if no_input else invocation.offer_walk(session, outcome, commit=not no_commit)
