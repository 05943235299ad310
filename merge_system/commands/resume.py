"""`merge resume`: go on with the open run, or finish whatever was interrupted."""

from pathlib import Path

from merge_system.apply.branch_move import Move, pending_move, require_no_move
from merge_system.apply.recover import resume_move
from merge_system.apply.state import exclusive, load_state
from merge_system.commands.ended_runs import close_ended_run
from merge_system.commands.series import open_series, without_merge
from merge_system.commands.session import Session
from merge_system.decide.steps import Step
from merge_system.errors import MergeError
from merge_system.report.outcome import Outcome


def resume(session: Session, steps: list[Step], sheet: Path | None = None, *, commit: bool) -> Outcome:
    with exclusive(session.repo):
        if series := open_series(session.repo):
            return series.resume(session, steps, sheet, commit=commit)
        if outcome := resume_run(session, steps, sheet, commit=commit):
            return outcome
    hint = "To begin one with that sheet: merge REF --decisions FILE" if sheet else "Begin with: merge REF"
    raise MergeError(f"no run of merge is in progress. {hint}")


def resume_run(session: Session, steps: list[Step], sheet: Path | None, *, commit: bool) -> Outcome | None:
    """One run, whatever series it is part of. None if there is none. The caller holds the lock."""
    repo = session.repo
    if commit and (move := pending_move(repo)):
        return _finish_move(session, move)
    require_no_move(repo)
    if state := session.open_state():
        run = session.reopen(state)
        if commit:
            # No commit rests on a stored scan: a plug-in may read more than the merge's files.
            run.forget_scans()
        return run.apply(run.review(steps, sheet), commit=commit)
    if state := load_state(repo):
        return close_ended_run(session, state)
    return None


def _finish_move(session: Session, move: Move) -> Outcome:
    saved, failure = resume_move(session.repo, move, session.runner)
    remarks = [f"What was found in its files is saved: git show {ref}" for ref in saved]
    remarks.append(failure or f"Finished {move.name}, which had been interrupted.")
    return without_merge(session, "rolled_back" if failure else "recovered", *remarks)
