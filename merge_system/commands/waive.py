"""`merge waive`: let a veto go, for a recorded reason."""

from merge_system.apply.branch_move import require_no_move
from merge_system.apply.ledger_records import record_waivers
from merge_system.apply.state import exclusive, load_state
from merge_system.commands.answer import take_steps
from merge_system.commands.ended_runs import close_ended_run, commit_waivers, judge_ended_run
from merge_system.commands.session import Session
from merge_system.commands.verify import verify
from merge_system.decide.decisions import Decisions, Plan
from merge_system.decide.gating import gate_review
from merge_system.decide.review import review_plan
from merge_system.decide.steps import Step, waivers_for
from merge_system.report.outcome import Outcome


def waive(session: Session, names: list[list[str]], reason: str) -> Outcome:
    """In a run, in a merge that git began, or after the commit."""
    if session.open_state():
        return take_steps(session, waiving(session, names, reason))
    repo = session.repo
    session = session.with_gates("continue")
    with exclusive(repo):
        require_no_move(repo)
        state = load_state(repo)
        ended = judge_ended_run(session, state) if state else None
        review = (ended or verify(session)).review
        waivers = waivers_for(review.scan, names, reason).waivers.values()
        commit_waivers(repo, waivers)
        record_waivers(repo, review.plan.survey.sides, waivers)
        closed = close_ended_run(session, state) if state else None
        return closed or verify(session)


def waiving(session: Session, names: list[list[str]], reason: str) -> Step:
    """The step that waives the named findings of an open run. The gates' findings come from their stored results."""
    runner = session.with_gates("recall").runner

    def step(plan: Plan, so_far: Decisions) -> Decisions:
        review = gate_review(review_plan(plan, so_far), runner)
        return waivers_for(review.scan, names, reason)

    return step
