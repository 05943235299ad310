"""A run that plain git has committed or ended, or whose own commit was interrupted."""

from collections.abc import Iterable

from msgspec.structs import replace

from merge_system.apply import run
from merge_system.apply.ledger_records import record_abort, record_commit
from merge_system.apply.run import merge_commit_of
from merge_system.apply.series import open_kind, require_no_series
from merge_system.apply.state import RUN_REF, RunState, clear_state, save_state
from merge_system.commands.session import Session
from merge_system.commands.undo import is_undone
from merge_system.decide.claims import Claims, without_unconfirmed
from merge_system.decide.review import Review, with_waivers
from merge_system.decide.upgrade import upgraded
from merge_system.errors import GitError, MergeError
from merge_system.git import history, trailers, worktree
from merge_system.git.repo import Repo, encode
from merge_system.git.trailers import Waiver
from merge_system.history.verify import Subject, commit_subject, verify
from merge_system.report.outcome import Outcome
from merge_system.scan.runner import Scan


def judge_ended_run(session: Session, state: RunState) -> Outcome | None:
    """Judge a run that was committed with plain git. A later commit may have fixed it."""
    repo = session.repo
    merge = merge_commit_of(repo, state)
    if merge is None:
        return None
    tip = run.tip_of(repo, state)
    if is_undone(repo, merge, tip):
        return None
    subject = commit_subject(repo, history.read_commit(repo, merge))
    decisions = replace(state.decisions, edits={}).then(subject.decisions)
    review = _verify_run(session, state, replace(subject, trees=(merge, merge, tip), decisions=decisions))
    if review.verdict != "clear" and not history.is_ancestor(repo, merge, "HEAD"):
        branch = state.branch.removeprefix("refs/heads/")
        raise MergeError(
            f"the last merge, on {branch}, was committed with a veto open. Check that out, and run `merge status`."
        )
    return Outcome(review, "committed", state.ref, merge)


def close_ended_run(session: Session, state: RunState) -> Outcome | None:
    """Record how the run ended, and remove its state unless a veto is still open."""
    repo = session.repo
    if state.committing:
        worktree.break_stale_locks(repo, [state.branch, RUN_REF])
        if run.has_begun(repo, state):
            worktree.end_merge(repo)
    outcome = judge_ended_run(session, state)
    if outcome and outcome.commit:
        state = save_state(repo, record_commit(repo, state, outcome.commit))
        if state.committing:
            # The command that made the commit was interrupted before its `after_merge` check ended.
            outcome = run.checked_after(repo, state, outcome, session.runner)
        save_state(repo, replace(state, committing=False))
        if outcome.commit and not outcome.exit_status:
            _record_lost_decisions(session, state, outcome.commit)
    elif "apply" not in state.logged and not merge_commit_of(repo, state):
        record_abort(repo, state, state.written, "git ended the merge")
    if outcome is None or not outcome.exit_status or outcome.stage == "rolled_back":
        clear_state(repo)
    return outcome


def _verify_run(session: Session, state: RunState, subject: Subject) -> Review:
    return verify(session.repo, subject, state.config, session.progress, state.limited(session.runner))


def _record_lost_decisions(session: Session, state: RunState, merge: str) -> None:
    """`git commit -m` drops the trailers, and `merge verify` would then veto what was decided."""
    repo = session.repo
    commit = history.read_commit(repo, merge)
    if trailers.values(commit.message, trailers.FORMAT) or worktree.current_branch(repo) != state.branch:
        return
    review = _verify_run(session, state, commit_subject(repo, commit))
    scan = Scan(tuple(review.scan.vetoes))
    waivers = []
    for veto in with_waivers(scan, upgraded(review.plan, review.result, scan, state.decisions)).findings:
        answer = state.decisions.answers.get(veto.finding.path)
        if veto.waiver:
            waivers.append(veto.waived_for(veto.waiver))
        elif choice := Claims(without_unconfirmed(state.decisions).answers).as_choice(veto):
            waivers.append(veto.waived_for(choice.reason))
        elif answer and veto.finding.loss and (answer.result or set(answer.covers).issuperset(veto.part_ids)):
            waivers.append(veto.waived_for(f"answered {answer.choice}. {answer.reason}".strip()))
    if waivers:
        commit_waivers(repo, waivers)


def commit_waivers(repo: Repo, waivers: Iterable[Waiver]) -> None:
    """In the message of a merge that git began, else in an empty commit after the merge."""
    if open_kind(repo) == "rebase":
        require_no_series(repo)
    record = encode(trailers.write({}, waivers, ()))
    if worktree.merge_head(repo):
        message = repo.git_dir / "MERGE_MSG"
        worktree.write_atomically(message, message.read_bytes() + b"\n" + record)
        return
    refusal = worktree.commit(repo, b"Record decisions on the last merge\n\n" + record, "--allow-empty", "--only")
    if refusal:
        raise GitError(f"the waiver could not be committed: {refusal}")
