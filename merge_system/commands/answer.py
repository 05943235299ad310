"""`merge answer`: add a decision to the open run."""

from msgspec.structs import replace

from merge_system.apply.state import sheet_path
from merge_system.commands.resume import resume
from merge_system.commands.session import Session
from merge_system.decide.decisions import Decisions, Plan
from merge_system.decide.sheet import load_sheet
from merge_system.decide.steps import Step, answering
from merge_system.report.outcome import Outcome


def take_steps(session: Session, *steps: Step) -> Outcome:
    """Answers or waivers. It never commits, and repeats no gate."""
    return resume(session.with_gates("continue"), list(steps), commit=False)


def take_step(session: Session, step: Step) -> Outcome:
    """As `take_steps`, for a command that goes on to tell what it decided."""
    made = Decisions()

    def recorded(plan: Plan, so_far: Decisions) -> Decisions:
        nonlocal made
        made = step(plan, so_far)
        return made

    if not session.runner.has_gates:
        session = replace(session, runner=replace(session.runner, has_gates=True, starts_gates=False))
    outcome = take_steps(session, recorded)
    return replace(outcome, decided=made)


def answer(session: Session, names: list[str], choice: str, reason: str) -> Outcome:
    """`names` are the readings of what the user typed. The remarks name the files that the answer does not fit."""
    skipped: list[str] = []
    outcome = take_step(session, answering(names, choice, reason, skipped.append))
    return replace(outcome, remarks=(*skipped, *outcome.remarks))


def listed_vetoes(session: Session) -> set[str]:
    """The ids of the vetoes with which the last command left the run. It lists them in the sheet."""
    path = sheet_path(session.repo)
    return {veto.id for veto in load_sheet(path).vetoes} if path.exists() else set()
