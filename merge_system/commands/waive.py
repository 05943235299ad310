"""`merge waive`: let a veto go, for a recorded reason."""

from collections.abc import Iterable

from msgspec.structs import replace

from merge_system.apply.branch_move import require_no_move
from merge_system.apply.ledger_records import record_waivers
from merge_system.apply.state import exclusive, load_state
from merge_system.commands.answer import take_step
from merge_system.commands.ended_runs import close_ended_run, commit_waivers, judge_ended_run
from merge_system.commands.session import Session
from merge_system.commands.verify import verify, verify_found
from merge_system.decide.decisions import Decisions, Plan
from merge_system.decide.gating import gate_review
from merge_system.decide.review import review_plan
from merge_system.decide.steps import Step, waivers_for, without_waivers
from merge_system.errors import GitError, MergeError
from merge_system.git import trailers, worktree
from merge_system.git.reflog import stopped_rebase
from merge_system.git.repo import Repo, encode
from merge_system.git.trailers import Waiver
from merge_system.history.rebased.find import REBASE_TRAILER, Rebase
from merge_system.history.verify_target import find_target
from merge_system.report.outcome import Outcome
from merge_system.scan.runner import Scan


def waive(
    session: Session, names: list[list[str]], reason: str, fork: str | None = None, upstream: str | None = None
) -> Outcome:
    """In a run, in a merge that git began, or after a commit or a rebase. The sides are as for `verify`."""
    if session.open_state():
        if fork or upstream:
            raise MergeError("the open run knows its two sides. Leave out --fork and --upstream.")
        return take_step(session, waiving(session, names, reason))
    repo = session.repo
    session = session.with_gates("continue")
    with exclusive(repo):
        require_no_move(repo)
        if stopped_rebase(repo):
            raise MergeError("a waiver is a commit of its own. Finish the rebase with git, and then waive.")
        state = load_state(repo)
        # Under --no-gates, a gate's veto can still be named, from the stored results.
        judging = session if session.runner.has_gates else session.recalling_gates()
        judged = judge_ended_run(judging, state) if state else None
        target = None
        if judged is None and not worktree.merge_head(repo):
            target = find_target(repo, "HEAD", fork, upstream)
            judged = verify_found(judging, target, "HEAD", upstream)
        review = (judged or verify(judging, None, fork, upstream)).review
        decided = waivers_for(review.scan, names, reason)
        waivers = decided.waivers.values()
        if isinstance(target, Rebase):
            _commit_for_rebase(repo, target, waivers)
        else:
            commit_waivers(repo, waivers)
        record_waivers(repo, review.plan.survey.sides, waivers)
        # A run is not closed while its gates are skipped.
        end_run = close_ended_run if session.runner.has_gates else judge_ended_run
        closed = end_run(session, state) if state else None
        return replace(closed or verify(session, None, fork, upstream), decided=decided)


def unwaive(session: Session, names: list[list[str]]) -> Outcome:
    if not session.open_state():
        raise MergeError("no run of merge is in progress, and only the waivers of an open run can be taken back.")
    return take_step(session, unwaiving(session, names))


def _commit_for_rebase(repo: Repo, rebase: Rebase, waivers: Iterable[Waiver]) -> None:
    """The commit names its rebase, because the next one will replay it with the patches."""
    record = trailers.write({}, waivers, [(REBASE_TRAILER, f"{rebase.old} {rebase.onto}")])
    message = encode(f"Record decisions on the last rebase\n\n{record}")
    if refusal := worktree.commit(repo, message, "--allow-empty", "--only"):
        raise GitError(f"the waiver could not be committed: {refusal}")


def waiving(session: Session, names: list[list[str]], reason: str) -> Step:
    """The step that waives the named findings of an open run."""
    return lambda plan, so_far: waivers_for(_scan(session, plan, so_far), names, reason)


def unwaiving(session: Session, names: list[list[str]]) -> Step:
    """The step that takes back the waivers of the named findings."""
    return lambda plan, so_far: without_waivers(_scan(session, plan, so_far), so_far, names)


def _scan(session: Session, plan: Plan, decisions: Decisions) -> Scan:
    """The gates' findings come from their stored results."""
    return gate_review(review_plan(plan, decisions), session.recalling_gates().runner).scan
