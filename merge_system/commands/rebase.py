"""`merge REF --rebase`, and `resume`, `status` and `abort` while it is open.

Each patch is replayed off to the side, by git or else by the pipeline. One that needs a person becomes a run in the
checkout. After the last, the result is judged as the merge of the old tip and upstream, which may stop too.
"""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from merge_system.apply.ledger_records import record_abort, record_review
from merge_system.apply.rebase import checkout, ending
from merge_system.apply.rebase.queues import branch_tip, carried_over, new_queue, save_patches
from merge_system.apply.rebase.replay import Replayer
from merge_system.apply.rebase.reviews import Reviewed, assumed, concluded, review_patch, review_result
from merge_system.apply.rebase.state import Queue, clear_queue, load_queue, save_queue
from merge_system.apply.rebase.views import in_queue, position_of
from merge_system.apply.run import Request, open_state, require_ready
from merge_system.apply.series import open_kind, require_no_series
from merge_system.apply.state import RunState, clear_state, exclusive, load_state
from merge_system.apply.unsaved import unsaved_remarks
from merge_system.apply.user_edits import read_checkout, require_untouched
from merge_system.commands.abort import abort_run
from merge_system.commands.series import without_merge
from merge_system.commands.session import Session
from merge_system.commands.status import run_status
from merge_system.commands.sync import close_earlier_run, planned, without_commands
from merge_system.config.settings import find_config
from merge_system.decide.review import Review
from merge_system.decide.steps import Step, accept_recommended
from merge_system.errors import MergeError
from merge_system.git import worktree
from merge_system.git.head import pre_rebase_refusal
from merge_system.git.patches import CommitRefused
from merge_system.git.repo import Repo
from merge_system.pipeline import Job, run_pipeline
from merge_system.report.outcome import Outcome
from merge_system.report.patches import queue_view
from merge_system.text.display import one_line


def dry_run(session: Session, ref: str, fork: str | None, steps: list[Step], *, gates: bool = False) -> Outcome:
    """Call this on a scratch view of the repository, so that no object is written."""
    job = session.preview_job(ref, fork)
    if not gates:
        job = without_commands(job)
    if job.sides.up_to_date:
        return _up_to_date(job, ref)
    queue = new_queue(job, ref, "HEAD")
    replayer = Replayer(job.repo, queue, job.progress)
    while (queue := replayer.until_conflict(queue)).waiting:
        made = review_patch(job, queue, replayer, steps)
        queue = queue.then(assumed(queue, replayer, made) if isinstance(made, Reviewed) else made)
    result = review_result(job, queue, steps)
    return in_queue(job.repo, queue, planned(result.job, ref, result.review, result.remarks))


def rebase(session: Session, request: Request, steps: list[Step]) -> Outcome:
    repo = session.repo
    with exclusive(repo):
        require_no_series(repo)
        if vetoed := close_earlier_run(session):
            return vetoed
        config = find_config(repo, session.config)
        job = session.run_job(require_ready(repo, request, session.given_with(config)), config)
        if job.sides.up_to_date:
            return _up_to_date(job, request.ref)
        queue = new_queue(job, request.ref, worktree.current_branch(repo))
        require_untouched(checkout.unstaged(repo), checkout.paths_needed(repo, queue))
        if (refusal := pre_rebase_refusal(repo, request.ref)) is not None:
            raise MergeError(f"the pre-rebase hook refused. {refusal}")
        try:
            return _go_on(session, save_queue(repo, queue), steps, commit=request.commit)
        except MergeError:
            # Status 2 says that nothing was changed, and nobody has decided anything yet.
            with suppress(MergeError):
                if open_kind(repo):
                    abort(repo)
            raise


def _up_to_date(job: Job, ref: str) -> Outcome:
    return Outcome(run_pipeline(job, []).review, "up_to_date", ref, series=queue_view([], "", is_plan=True))


def _go_on(session: Session, queue: Queue, steps: Sequence[Step], *, commit: bool) -> Outcome:
    """From a checkout without a stop, to the next stop or the end."""
    repo = session.repo
    job = session.run_job(queue.sides, queue.config)
    replayer = Replayer(repo, queue, job.progress)
    while (queue := replayer.until_conflict(queue)).waiting:
        made = review_patch(job, queue, replayer, steps)
        if isinstance(made, Reviewed):
            if made.review.verdict != "clear":
                return _stop(repo, queue, made)
            state = _recorded(repo, made)
            made = concluded(queue, replayer, state, made.review, state.written)
        queue = save_queue(repo, queue.then(made))
    result = review_result(job, queue, steps)
    if result.review.verdict != "clear" or not commit:
        return _stop(repo, queue, result)
    state = _recorded(repo, result)
    try:
        return _end(session, queue, state, result.review)
    except CommitRefused as refusal:
        return _refused(_stop(repo, queue, result._replace(state=replace(result.state, logged=state.logged))), refusal)


def _recorded(repo: Repo, reviewed: Reviewed) -> RunState:
    """For a run that needs nobody, and so is never written to the checkout."""
    review, state = reviewed.review, reviewed.state
    survey = review.plan.survey
    state = replace(state, written=survey.write_tree(review.result), decisions=review.decisions)
    return record_review(repo, state, review, survey.fork, (state.sides.fork, state.written))


def _stop(repo: Repo, queue: Queue, reviewed: Reviewed) -> Outcome:
    save_queue(repo, queue)
    outcome = checkout.open_stop(reviewed)
    return in_queue(repo, save_queue(repo, replace(queue, is_working=False)), outcome)


def _refused(outcome: Outcome, why: object) -> Outcome:
    return replace(outcome, stage="refused", remarks=tuple(dict.fromkeys((*outcome.remarks, str(why)))))


def _end(session: Session, queue: Queue, state: RunState, review: Review) -> Outcome:
    repo = session.repo
    session.progress("")
    queue = ending.with_commits(repo, queue, state, review, state.written)
    queue = save_queue(repo, replace(queue, is_working=True))
    checkout.close_stop(repo, state)
    return _finish(session, queue, Outcome(review, "committed", queue.ref))


def _finish(session: Session, queue: Queue, outcome: Outcome) -> Outcome:
    assert queue.ending is not None
    old, new = queue.sides.fork[:10], queue.ending.tip
    if failure := ending.finish(session.repo, queue, session.runner):
        return in_queue(session.repo, queue, replace(outcome, stage="rolled_back", remarks=(failure,)))
    remarks = [*outcome.remarks, f"Moved {queue.branch_name} from {old} to {new[:10]}. Nothing was pushed."]
    if new not in (queue.sides.upstream, *queue.ending.commits):
        remarks.append("The last commit is new: it has the edits to files that no patch changes.")
    if queue.patches and new != queue.sides.upstream:
        onto = queue.sides.upstream[:10]
        remarks.append(f"To compare: git range-diff {onto}..{old} {onto}..{new[:10]}")
    return in_queue(session.repo, queue, replace(outcome, commit=new, remarks=tuple(remarks)))


def resume(session: Session, steps: list[Step], sheet: Path | None, *, commit: bool) -> Outcome:
    repo = session.repo
    queue = load_queue(repo)
    remarks = [_saved(ref) for ref in checkout.recover(repo, queue)]
    if not session.open_state() and (state := load_state(repo)) and checkout.reopen_committed_stop(repo, state):
        remarks.append("Took the files of your `git commit`. The patch keeps its own author and message.")
    if state := session.open_state():
        outcome = _resume_stop(session, queue, state, steps, sheet, commit=commit)
    elif sheet or any(step is not accept_recommended for step in steps):
        raise MergeError(_paused(queue))
    else:
        outcome = _resume_between_stops(session, queue, steps, commit=commit)
    return replace(outcome, remarks=(*remarks, *outcome.remarks))


def _saved(ref: str) -> str:
    return f"What you had edited or committed is saved: git show {ref}"


def _resume_stop(
    session: Session, queue: Queue, state: RunState, steps: list[Step], sheet: Path | None, *, commit: bool
) -> Outcome:
    repo = session.repo
    run = session.reopen(state)
    outcome = in_queue(repo, queue, run.apply(run.review(steps, sheet), commit=False))
    if outcome.stage != "staged" or not commit:
        return outcome
    state = run.state
    if obstacle := _obstacle(repo, queue, state):
        return _refused(outcome, obstacle)
    if queue.waiting:
        replayed = concluded(queue, Replayer(repo, queue, session.progress), state, outcome.review, state.written)
        queue = save_queue(repo, replace(queue.then(replayed), is_working=True))
        checkout.close_stop(repo, state)
        # Only this step holds for the later patches too.
        return _resume_between_stops(session, queue, [step for step in steps if step is accept_recommended])
    if branch_tip(repo, queue) != queue.sides.fork:
        saved = [_saved(ref) for ref in abort_run(repo)]
        outcome = _resume_between_stops(session, queue, [])
        return replace(outcome, remarks=(*saved, *outcome.remarks))
    try:
        return _end(session, queue, state, outcome.review)
    except CommitRefused as refusal:
        return _refused(outcome, refusal)


def _obstacle(repo: Repo, queue: Queue, state: RunState) -> str | None:
    """Why a stop that is clear cannot be left."""
    if unsaved := unsaved_remarks(repo, state.sides):
        return unsaved[0]
    left_out = read_checkout(repo, state).left_out
    if left_out and (needed := left_out.keys() & checkout.paths_needed(repo, queue)):
        return f"The rebase needs {worktree.name_some(needed)}. Stage your changes with `git add`, or take them back."
    return None


def _resume_between_stops(session: Session, queue: Queue, steps: list[Step], *, commit: bool = True) -> Outcome:
    """Also after a kill, or after git has ended the stop, which is then asked again."""
    repo = session.repo
    if not ending.has_moved(repo, queue):
        worktree.require_no_operation(repo)
        worktree.require_nothing_staged(repo)
        require_untouched(checkout.unstaged(repo), checkout.paths_needed(repo, queue))
        saved = [*_drop_ended_stop(repo), *checkout.save_stray_commits(repo, queue)]
        remarks = [_saved(ref) for ref in saved]
        if (tip := branch_tip(repo, queue)) != queue.sides.fork:
            queue = carried_over(session.run_job(queue.sides, queue.config), queue, tip)
            remarks.append(f"{queue.branch_name} has moved to {tip[:10]}, and the rebase has followed it.")
        queue = save_queue(repo, replace(queue, is_working=True))
        if queue.ending is None:
            outcome = _go_on(session, queue, steps, commit=commit)
            return replace(outcome, remarks=(*remarks, *outcome.remarks))
    if not commit:
        raise MergeError(_paused(queue))
    return _finish(session, queue, without_merge(session, "recovered", "Finished the rebase."))


def _drop_ended_stop(repo: Repo) -> list[str]:
    """Returns the refs of what was saved."""
    state = load_state(repo)
    if state is None:
        return []
    saved = checkout.save_left_commit(repo, state)
    record_abort(repo, state, state.written, "git ended the merge")
    clear_state(repo)
    return saved


def status(session: Session) -> Outcome:
    queue = load_queue(session.repo)
    state = session.open_state()
    is_at_stop = state is not None and all(run.id != state.id for run in queue.runs)
    outcome = run_status(session) if is_at_stop else None
    return in_queue(session.repo, queue, outcome or without_merge(session, "paused", _paused(queue)))


def _paused(queue: Queue) -> str:
    return (
        f"The rebase of {queue.branch_name} on {queue.ref} was interrupted, or git has ended its stop. "
        f"{one_line(position_of(queue))} is next. `merge resume` goes on, and `merge abort` takes it back."
    )


def abort(repo: Repo) -> list[str]:
    queue = load_queue(repo)
    saved = checkout.recover(repo, queue)
    if ending.has_moved(repo, queue):
        raise MergeError("the rebase had already moved the branch. `merge resume` finishes it; then `merge undo`.")
    queue = save_queue(repo, replace(queue, is_working=True))
    if open_state(repo):
        saved += abort_run(repo)
    saved += _drop_ended_stop(repo)
    saved += checkout.save_stray_commits(repo, queue)
    saved += checkout.return_to_branch(repo, queue)
    # Only a run that has stopped has `asked`, and can have a person's work.
    if any(run.asked is not None and run.decisions.edits for run in queue.runs):
        saved.append(save_patches(repo, queue))
    for run in queue.runs:
        record_abort(repo, run, run.written)
    clear_queue(repo)
    return saved
