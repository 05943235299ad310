"""`merge resume`: go on with the open run, or finish whatever was interrupted."""

from pathlib import Path

from merge_system.apply.branch_move import Move, pending_move, require_no_move
from merge_system.apply.recover import resume_move
from merge_system.apply.state import exclusive, load_state
from merge_system.commands.ended_runs import close_ended_run
from merge_system.commands.session import Session
from merge_system.decide.decisions import Decisions
from merge_system.decide.review import review_plan
from merge_system.decide.steps import Step
from merge_system.errors import MergeError
from merge_system.report.outcome import Outcome


def resume(session: Session, steps: list[Step], sheet: Path | None = None, *, commit: bool) -> Outcome:
    repo = session.repo
    with exclusive(repo):
        if commit and (move := pending_move(repo)):
            return _finish_move(session, move)
        require_no_move(repo)
        if state := session.open_state():
            run = session.reopen(state)
            return run.apply(run.review(steps, sheet), commit=commit)
        if (state := load_state(repo)) and (outcome := close_ended_run(session, state)):
            return outcome
        hint = "To begin one with that sheet: merge REF --decisions FILE" if sheet else "Begin with: merge REF"
        raise MergeError(f"no run of merge is in progress. {hint}")


def _finish_move(session: Session, move: Move) -> Outcome:
    saved, failure = resume_move(session.repo, move, session.runner)
    remarks = [f"What was found in its files is saved: git show {ref}" for ref in saved]
    remarks.append(failure or f"Finished {move.name}, which had been interrupted.")
    # No merge is open, so the review is an empty one.
    nothing = review_plan(session.plan("HEAD", None), Decisions())
    return Outcome(nothing, "rolled_back" if failure else "recovered", "HEAD", remarks=tuple(remarks))
