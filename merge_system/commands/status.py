"""`merge status`: the run as it stands. It runs no gate and changes nothing."""

from msgspec.structs import replace

from merge_system.apply.branch_move import require_no_move
from merge_system.apply.moved import describe_moved_upstream
from merge_system.apply.run import in_progress
from merge_system.apply.state import load_state, sheet_path
from merge_system.commands.ended_runs import judge_ended_run
from merge_system.commands.series import open_series
from merge_system.commands.session import Session
from merge_system.report.outcome import Outcome, Stage


def status(session: Session) -> Outcome | None:
    if series := open_series(session.repo):
        return series.status(session)
    outcome = run_status(session)
    if outcome is None or outcome.commit:
        return outcome
    return replace(outcome, remarks=(*outcome.remarks, *describe_moved_upstream(session.repo)))


def run_status(session: Session) -> Outcome | None:
    """One run, whatever series it is part of."""
    require_no_move(session.repo)
    session = session.with_gates("recall")
    state = load_state(session.repo)
    if state is None:
        return None
    if not in_progress(session.repo, state):
        return judge_ended_run(session, state)
    run = session.reopen(state)
    review = run.review([])
    remarks = run.remarks
    if state.writing:
        remarks += ("The last command was interrupted; `merge resume` or `merge abort` recovers.",)
    stage: Stage = "staged" if review.verdict == "clear" else "open"
    if stage == "staged" and state.refusal:
        stage, remarks = "refused", (*remarks, state.refusal)
    sheet = sheet_path(session.repo)
    return Outcome(review, stage, state.ref, None, sheet if sheet.exists() else None, remarks)
