"""Carrying a run over to a branch or an upstream that has moved: it is aborted, and a new one takes its decisions.

The decisions are stored first, so `merge resume` goes on after a kill or a refusal at any point.
"""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from merge_system.apply import run
from merge_system.apply.branch_move import require_no_move
from merge_system.apply.ledger_records import record_abort
from merge_system.apply.moved import given_again, moved_state
from merge_system.apply.run import Request, Run
from merge_system.apply.series import open_kind, record_name
from merge_system.apply.shared_runs import rename_seen
from merge_system.apply.state import (
    STATE_VERSION,
    RunState,
    clear_state,
    exclusive,
    load_record,
    load_state,
    record_path,
    save_record,
)
from merge_system.apply.unsaved import UnsavedTexts, save_unsaved, unsaved_remarks
from merge_system.apply.user_edits import Checkout, read_checkout
from merge_system.commands.abort import abort_run
from merge_system.commands.resume import resume_run
from merge_system.commands.series import without_merge
from merge_system.commands.session import Session
from merge_system.config.settings import ConfigSource, find_config
from merge_system.decide.memory.handover import Handover, Join, hand_over
from merge_system.decide.steps import Step
from merge_system.errors import MergeError
from merge_system.git import branches, history, worktree
from merge_system.git.head import detach_head
from merge_system.git.objects import list_tree
from merge_system.git.repo import Repo
from merge_system.plan.copies import Given
from merge_system.report.outcome import Outcome
from merge_system.text.display import one_line

_RECORD = record_name("carry")


class Carried(Struct, frozen=True):
    """`old` is the run that ends, and `request` begins the new one. `onto` is where the branch is to move first.

    `saved` has the refs of the old run's files. The fields' names are stored, so they must not change.
    """

    old: RunState
    decisions: Handover
    request: Request
    onto: str = ""
    saved: tuple[str, ...] = ()
    version: int = STATE_VERSION


def for_sync(session: Session, request: Request, steps: list[Step], config: ConfigSource | None) -> Outcome | None:
    """`merge REF`, where a run of an earlier REF or of an earlier branch is open. None if there is none."""
    repo = session.repo
    kind = open_kind(repo)
    carried = load_record(repo, _RECORD, Carried)
    state = carried.old if carried else session.open_state() or moved_state(repo)
    if state is None or kind not in (None, "carry"):
        return None
    upstream = repo.commit(request.upstream or request.ref)
    is_later = history.is_ancestor(repo, state.sides.upstream, upstream)
    has_moved = carried or (repo.commit("HEAD"), upstream) != (state.sides.fork, state.sides.upstream)
    if not has_moved or not (is_later or request.ref == state.ref):
        return None
    request = replace(
        request, upstream=upstream, message=request.message or state.message, squash=request.squash or state.squash
    )
    if not carried and not run.has_begun(repo, state):
        # `git merge --abort` may have been meant to give the answers up, so the user sees them before the commit.
        request = replace(request, commit=False)
    carried = replace(carried, request=request) if carried else _read_run(session, state, request)
    return _carry(session, carried, steps, config)


def onto(session: Session, revision: str, steps: list[Step], *, commit: bool) -> Outcome:
    """Fast-forward the branch under the open run, which `git pull` refuses to do."""
    repo = session.repo
    with exclusive(repo):
        state = None if open_kind(repo) else session.open_state()
        if state is None:
            raise MergeError("--onto needs an open merge, and not a rebase or a series of steps. See `merge status`.")
        target = repo.commit(revision)
        if not history.is_ancestor(repo, state.sides.fork, target):
            raise MergeError(f"{revision} does not have all of this branch's commits, so the branch cannot move there.")
        carried = _read_run(session, state, _same_request(state, commit))
        return _carry(session, replace(carried, onto=target), steps)


def resume(session: Session, steps: list[Step], sheet: Path | None, *, commit: bool) -> Outcome:
    repo = session.repo
    carried = load_record(repo, _RECORD, Carried)
    if carried is None:
        state = moved_state(repo)
        assert state is not None
        carried = _read_run(session, state, _same_request(state, commit))
    # The steps come afterwards, so that one that is refused leaves the new run open.
    has_steps = bool(steps or sheet)
    request = replace(carried.request, commit=commit and not has_steps)
    outcome = _carry(session, replace(carried, request=request), [])
    if not has_steps or outcome.stage == "up_to_date":
        return outcome
    resumed = resume_run(session, steps, sheet, commit=commit) or outcome
    return replace(resumed, remarks=(*outcome.remarks, *resumed.remarks))


def status(session: Session) -> Outcome:
    reason = "The branch or upstream has moved since this run began, and its decisions wait to be carried over."
    return without_merge(session, "paused", reason, "Next: merge resume   (or: merge abort)")


def abort(repo: Repo) -> list[str]:
    carried = load_record(repo, _RECORD, Carried)
    state = load_state(repo)
    saved = _end_run(repo, state) if state else []
    if carried:
        _return_to_branch(repo, carried.old)
        saved += carried.saved
    record_path(repo, _RECORD).unlink(missing_ok=True)
    return saved


def _same_request(state: RunState, commit: bool) -> Request:
    return Request(state.ref, state.message, commit, state.squash, state.sides.upstream)


def _read_run(session: Session, state: RunState, request: Request) -> Carried:
    """With what its sheet and its working files hold, unless git has put those back."""
    repo = session.repo
    require_no_move(repo)
    if state.writing:
        raise MergeError("the last command was interrupted. Run `merge resume` or `merge abort` first.")
    if run.has_begun(repo, state) and (unsaved := unsaved_remarks(repo, state.sides)):
        raise MergeError(" ".join(unsaved))
    session = session.with_gates("recall")
    if run.has_begun(repo, state):
        old = session.reopen(state)
    else:
        written = Checkout(state.written, list_tree(repo, state.written), {}, {})
        old = Run(session.run_job(state.sides, state.config), state, written)
    decisions = hand_over(old.review([]))
    if run.has_begun(repo, state) and (both := read_checkout(repo, state).left_out.keys() & decisions.by_path().keys()):
        raise MergeError(f"{worktree.name_some(both)} has staged and unstaged changes. Stage those too, or undo them.")
    return Carried(state, decisions, request)


def _carry(session: Session, carried: Carried, steps: list[Step], config: ConfigSource | None = None) -> Outcome:
    repo = session.repo
    state = load_state(repo)
    if state and state.id != carried.old.id:
        # The new run had begun when the command was interrupted.
        record_path(repo, _RECORD).unlink()
        return resume_run(session, steps, None, commit=carried.request.commit) or status(session)
    save_record(repo, _RECORD, carried)
    has_unsaved = bool(unsaved_remarks(repo, carried.old.sides))
    if state:
        carried = replace(carried, saved=tuple(_end_run(repo, state)))
        save_record(repo, _RECORD, carried)
    join = Join(carried.decisions)
    try:
        outcome = _begin(session, carried, [join, *steps], config)
    except MergeError as error:
        raise MergeError(
            f"{error}\nYour decisions are kept: `merge resume` goes on, and `merge abort` ends."
        ) from error
    if state := load_state(repo):
        rename_seen(repo, carried.old.id, state.id)
    record_path(repo, _RECORD).unlink()
    saved = [f"The earlier run's files are saved: git show {ref}" for ref in carried.saved]
    if outcome.stage == "up_to_date":
        return replace(outcome, remarks=(f"The branch has {carried.request.ref} already, so the run is ended.", *saved))
    if join.left or join.to_finish or has_unsaved:
        outcome = replace(outcome, remarks=(*outcome.remarks, *saved))
    if carried.request.commit and outcome.stage == "staged" and not join.needs_a_look:
        committed = resume_run(session, [], None, commit=True) or outcome
        outcome = replace(committed, remarks=tuple(dict.fromkeys((*outcome.remarks, *committed.remarks))))
    return with_joined(outcome, join, "Carried over from the earlier run")


def with_joined(outcome: Outcome, join: Join, done: str) -> Outcome:
    """Where someone's work was left out, the result is not committed until the user has been told."""
    remarks = [one_line(remark) for remark in join.remarks(done)]
    stage = "refused" if outcome.stage == "staged" and join.needs_a_look else outcome.stage
    return replace(outcome, stage=stage, remarks=(*remarks, *outcome.remarks))


def _end_run(repo: Repo, state: RunState) -> list[str]:
    """Returns the refs of saved edits."""
    if not run.has_begun(repo, state) and not state.writing:
        saved = save_unsaved(repo, state)
        UnsavedTexts(repo, state.sides).clear()
        record_abort(repo, state, state.written, "git ended the merge")
        clear_state(repo)
        return saved
    if repo.commit("HEAD") != state.sides.fork:
        # The working files belong to the commit at which the branch was.
        detach_head(repo, state.sides.fork, "merge: carry the run over")
    saved = abort_run(repo)
    _return_to_branch(repo, state)
    return saved


def _return_to_branch(repo: Repo, old: RunState) -> None:
    is_detached = worktree.current_branch(repo) == "HEAD" and old.branch != "HEAD"
    if is_detached and repo.commit("HEAD") == old.sides.fork:
        branches.switch_to(repo, old.branch)


def _begin(session: Session, carried: Carried, steps: list[Step], config: ConfigSource | None) -> Outcome:
    repo, old = session.repo, carried.old
    _return_to_branch(repo, old)
    if worktree.current_branch(repo) != old.branch:
        raise MergeError(f"the run is on {old.branch.removeprefix('refs/heads/')}. Check that out.")
    _remove_added_files(repo, carried.decisions)
    if carried.onto:
        branches.fast_forward(repo, carried.onto)
    if config is None:
        keeps_config = old.config.named_path and not session.config
        config = old.config if keeps_config else find_config(repo, session.config)
    session = replace(session, runner=old.limited(session.runner))
    if session.given == Given():
        session = replace(session, given=given_again(old.sides))
    sides = run.require_ready(repo, carried.request, session.given_with(config))
    return run.start(session.run_job(sides, config), replace(carried.request, commit=False), steps)


def _remove_added_files(repo: Repo, decisions: Handover) -> None:
    """An abort leaves the files that the user added. The new run writes them again, and would find them in its way."""
    added = {file.path: file.result for file in decisions.files if not any(file.versions)}
    tracked = worktree.list_index(repo) if added else {}
    for path, entry in added.items():
        place = repo.cwd / path
        if entry and path not in tracked and place.is_file() and worktree.working_file_id(repo, path) == entry.oid:
            place.unlink()
