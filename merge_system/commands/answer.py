"""`merge answer`: add a decision to the open run."""

from msgspec.structs import replace

from merge_system.commands.resume import resume
from merge_system.commands.session import Session
from merge_system.decide.decisions import Decisions, Plan
from merge_system.decide.steps import Step, answering
from merge_system.report.outcome import Outcome
from merge_system.text.display import one_line


def take_steps(session: Session, *steps: Step) -> Outcome:
    """Answers or waivers. It never commits, and repeats no gate."""
    return resume(session.with_gates("continue"), list(steps), commit=False)


def answer(session: Session, names: list[str], choice: str, reason: str) -> Outcome:
    """`names` are the readings of what the user typed. The remarks say what the answer drops."""
    answered: set[str] = set()

    def step(plan: Plan, so_far: Decisions) -> Decisions:
        made = answering(names, choice, reason)(plan, so_far)
        answered.update(made.answers)
        return made

    outcome = take_steps(session, step)
    dropped = []
    for loss in outcome.review.scan.covered:
        if loss.finding.path in answered:
            dropped.append(one_line(f"Dropped in {loss.finding.path}: {loss.finding.message}"))
    return replace(outcome, remarks=(*dropped, *outcome.remarks))
