"""`merge share` and `merge resume --from`: handing an open run to another clone, and joining two people's answers."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from merge_system.apply import shared_runs
from merge_system.apply.branch_move import require_no_move
from merge_system.apply.moved import given_again, moved_state
from merge_system.apply.run import Request, open_state
from merge_system.apply.series import open_kind
from merge_system.apply.shared_runs import OnRemote, SharedRun
from merge_system.apply.state import RunState, exclusive
from merge_system.commands import carry
from merge_system.commands.session import Session
from merge_system.commands.sync import begin_run
from merge_system.decide.decisions import file_state
from merge_system.decide.memory.handover import Handover, Join, hand_over
from merge_system.decide.memory.replay import may_steer, replay
from merge_system.decide.review import Review
from merge_system.decide.steps import Step
from merge_system.errors import MergeError
from merge_system.git import history, refs
from merge_system.git.installation import committer
from merge_system.git.repo import Repo
from merge_system.plan.copies import Given
from merge_system.plan.sides import find_sides
from merge_system.report.outcome import Outcome
from merge_system.text.display import one_line


class Shared(NamedTuple):
    """`published` is None where two answers disagree, and nothing was sent."""

    outcome: Outcome
    published: OnRemote | None


def share(session: Session, remote: str) -> Shared:
    """What others have shared meanwhile is taken in first, so that it is not lost."""
    repo = session.repo
    session = session.with_gates("recall")
    with exclusive(repo):
        state = _require_shareable(repo)
        theirs = _same_run(repo, state, shared_runs.fetch_shared(repo, remote))
        news = theirs if theirs and not _is_finished(repo, theirs) else None
        if news and _is_ahead(repo, state, news, remote):
            raise MergeError(f"the run on {remote} merges newer commits. First run: merge resume --from {remote}")
        outcome, join = _take_in(session, state, news, [], None, commit=False)
        if join.disputed:
            return Shared(outcome, None)
        decisions = _to_publish(outcome.review, news.run.decisions if news else Handover())
        branch = theirs.run.branch if theirs else refs.short_name(state.branch)
        published = shared_runs.publish(repo, remote, _describe(repo, state, branch, decisions), theirs)
        shared_runs.note_seen(repo, published, state.id, {})
        return Shared(outcome, published)


def _describe(repo: Repo, state: RunState, branch: str, decisions: Handover) -> SharedRun:
    user = committer(repo) or "unknown"
    given = given_again(state.sides)
    return SharedRun(state.ref, branch, user, decisions, state.message, state.squash, given.folders, given.base)


def withdraw(repo: Repo, remote: str) -> str:
    """Remove this branch's shared run from the remote. Returns its ref."""
    state = open_state(repo)
    listed = shared_runs.fetch_shared(repo, remote)
    shared = _same_run(repo, state, listed) if state else _named_as_branch(repo, listed)
    if shared is None:
        raise MergeError(f"{remote} has no shared run for this branch.{_list_branches(listed)}")
    shared_runs.withdraw(repo, remote, shared)
    return shared.ref


def take_up(session: Session, remote: str, steps: list[Step], sheet: Path | None, *, commit: bool) -> Outcome:
    """The run is made on this clone's own branch and under its own config. Only decisions come from the remote."""
    repo = session.repo
    with exclusive(repo):
        require_no_move(repo)
        if open_kind(repo) in ("rebase", "carry") or moved_state(repo):
            raise MergeError("a rebase is open, or a run waits to be carried over. See `merge status`.")
        state = open_state(repo)
        theirs = _choose(repo, state, remote)
        _require_upstream(repo, theirs.run)
        run = theirs.run
        request = Request(one_line(run.ref), run.message, False, run.squash, run.decisions.upstream)
        opening = replace(session.with_gates("recall"), given=Given(run.folders, run.base))
        if state is None:
            if open_kind(repo):
                raise MergeError("no step is open. `merge resume` begins the next one.")
            began = begin_run(opening, request, [])
            if not open_state(repo):
                return began
        elif _is_ahead(repo, state, theirs, remote) and not carry.for_sync(opening, request, [], None):
            raise MergeError(f"the run on {remote} is at a later step. Finish this one first.")
        state = _require_shareable(repo)
        outcome, _ = _take_in(session, state, theirs, steps, sheet, commit=commit)
        fork = run.decisions.fork
        if fork == state.sides.fork or history.is_ancestor(repo, fork, state.sides.fork):
            return outcome
        behind = f"It was begun on {fork[:10]}, which this branch lacks. To go on there: merge resume --onto REV"
        return outcome if outcome.commit else replace(outcome, remarks=(*outcome.remarks, behind))


def _take_in(
    session: Session, state: RunState, theirs: OnRemote | None, steps: list[Step], sheet: Path | None, *, commit: bool
) -> tuple[Outcome, Join]:
    repo = session.repo
    run = session.reopen(state)
    if theirs is None:
        return run.apply(run.review([]), commit=False), Join(Handover())
    join = Join(theirs.run.decisions, is_foreign=True)
    if seen := shared_runs.last_seen(repo, state.id):
        join = Join(theirs.run.decisions, seen.decisions, seen.disputes, is_foreign=True)
    review = run.review([join, *steps], sheet)
    outcome = run.apply(review, commit=commit and not join.needs_a_look)
    disputes = {path: file_state(review.plan, review.decisions, path) for path in join.disputed}
    shared_runs.note_seen(repo, theirs, state.id, disputes)
    return carry.with_joined(outcome, join, f"Taken from the run that {theirs.run.user} shared"), join


def _to_publish(review: Review, theirs: Handover) -> Handover:
    """This run's decisions, with those of `theirs`, just taken in, that do not apply in this clone."""
    plan, mine = review.plan, hand_over(review)
    files = {file.path: file for file in mine.files if not may_steer(plan, file.path)}
    taken_back = set(theirs.taken_back)
    for file in theirs.files:
        replayed = replay(plan, file.path, file)
        if replayed is None or (replayed.doubt and file.path not in plan.questions):
            files.setdefault(file.path, file)
        else:
            taken_back.add(file.path)
    return replace(mine, files=tuple(files.values()), taken_back=tuple(sorted(taken_back - files.keys())))


def _require_shareable(repo: Repo) -> RunState:
    require_no_move(repo)
    if open_kind(repo) == "rebase":
        raise MergeError("a rebase cannot be shared, because its commits are only in this clone until it ends.")
    if open_kind(repo) == "carry" or moved_state(repo):
        raise MergeError("the run waits to be carried over. Run `merge resume --no-commit` first.")
    state = open_state(repo)
    if state is None:
        raise MergeError("no run of merge is in progress. Begin with: merge REF")
    return state


def _choose(repo: Repo, state: RunState | None, remote: str) -> OnRemote:
    listed = shared_runs.fetch_shared(repo, remote)
    unfinished = [shared for shared in listed if not _is_finished(repo, shared)]
    if chosen := _same_run(repo, state, unfinished) if state else _for_this_branch(repo, unfinished):
        return chosen
    if _named_as_branch(repo, listed):
        raise MergeError(f"this branch already has the upstream commit that the run on {remote} merges.")
    raise MergeError(f"{remote} has no shared run for this branch.{_list_branches(unfinished)}")


def _list_branches(listed: Sequence[OnRemote]) -> str:
    if not listed:
        return " `merge share` publishes one."
    return one_line(f" It has runs for: {', '.join(shared.run.branch for shared in listed)}. Check one out.")


def _named_as_branch(repo: Repo, listed: Sequence[OnRemote]) -> OnRemote | None:
    ref = shared_runs.ref_for(refs.branch_name(repo) or "HEAD")
    return next((shared for shared in listed if shared.ref == ref), None)


def _for_this_branch(repo: Repo, listed: Sequence[OnRemote]) -> OnRemote | None:
    """That of its name; else the only one that was begun on one of its commits, as for a branch made for the sync."""
    if named := _named_as_branch(repo, listed):
        return named
    below = [shared for shared in listed if history.is_ancestor(repo, shared.run.decisions.fork, "HEAD")]
    at_tip = [shared for shared in below if shared.run.decisions.fork == repo.commit("HEAD")]
    candidates = at_tip or below
    return candidates[0] if len(candidates) == 1 else None


def _same_run(repo: Repo, state: RunState, listed: Sequence[OnRemote]) -> OnRemote | None:
    """The one that this run was last exchanged with; else that of its branch; else one of the same two commits."""
    seen = shared_runs.last_seen(repo, state.id)
    for shared in listed:
        if seen and shared.ref == seen.ref:
            return shared
    sides = (state.sides.fork, state.sides.upstream)
    alike = (shared for shared in listed if (shared.run.decisions.fork, shared.run.decisions.upstream) == sides)
    return _named_as_branch(repo, listed) or next(alike, None)


def _is_finished(repo: Repo, shared: OnRemote) -> bool:
    """Whether this branch has the upstream commit that it merges."""
    upstream = shared.run.decisions.upstream
    if not repo.find_commit(upstream):
        return False
    if not shared.run.squash:
        return history.is_ancestor(repo, upstream, "HEAD")
    return find_sides(repo, repo.commit("HEAD"), upstream).up_to_date


def _is_ahead(repo: Repo, state: RunState, shared: OnRemote, remote: str) -> bool:
    """Whether the shared run merges later commits of upstream's than the open one."""
    _require_upstream(repo, shared.run)
    ours, theirs = state.sides.upstream, shared.run.decisions.upstream
    if history.is_ancestor(repo, theirs, ours):
        return False
    if history.is_ancestor(repo, ours, theirs):
        return True
    raise MergeError(
        f"the run on {remote} merges {one_line(shared.run.ref)} at {theirs[:10]}, and yours merges {ours[:10]}, which "
        "is on another line of history. End yours with `merge abort`, or that one with `merge share --withdraw`."
    )


def _require_upstream(repo: Repo, run: SharedRun) -> None:
    """It comes with the shared run, unless that is a squash or the remote refused upstream's commits."""
    upstream = run.decisions.upstream
    if repo.find_commit(upstream):
        return
    raise MergeError(f"the shared run merges {one_line(run.ref)} at {upstream[:10]}. Fetch upstream, and try again.")
