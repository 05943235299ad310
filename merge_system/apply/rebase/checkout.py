"""Taking the checkout from one stop of a rebase to the next. HEAD is detached, so the branch stays where it is.

A stop is an ordinary merge in progress: HEAD is the patch, and MERGE_HEAD stands for the queue so far.
"""

from itertools import takewhile

from msgspec.structs import replace

from merge_system.apply.branch_move import Move, landed, make_move, pending_move
from merge_system.apply.rebase.reviews import Reviewed
from merge_system.apply.rebase.state import QUEUE_REF, Queue
from merge_system.apply.recover import abort_move, resume_move
from merge_system.apply.run import Run, merge_commit_of
from merge_system.apply.state import RUN_REF, RunState, clear_state, keep_commit, load_state, writing
from merge_system.apply.user_edits import Checkout
from merge_system.errors import MergeError
from merge_system.gates.run_mode import Runner
from merge_system.git import history, worktree
from merge_system.git.changes import built_on
from merge_system.git.head import attach_head, checkout_of, detach_head
from merge_system.git.index import refresh_index
from merge_system.git.objects import Edits, diff_trees, list_tree, throwaway_commit, write_tree
from merge_system.git.reflog import read_reflog
from merge_system.git.repo import Repo
from merge_system.report.outcome import Outcome
from merge_system.system.progress import quiet

REASON = "merge --rebase"
_BETWEEN_STOPS = "The rebase so far"


def unstaged(repo: Repo) -> Edits:
    """Call this where nothing is staged."""
    return diff_trees(repo, "HEAD", worktree.capture(repo, list_tree(repo, "HEAD"))).edits


def paths_needed(repo: Repo, queue: Queue) -> set[str]:
    """The files that the rebase may write."""
    paths = set(diff_trees(repo, queue.sides.fork, queue.sides.upstream).edits)
    return paths.union(*(patch.paths for patch in queue.patches))


def check_out(repo: Repo, commit: str) -> None:
    """Uncommitted changes stay, and must be in files that this leaves alone."""
    head = repo.commit("HEAD")
    with writing():
        detach_head(repo, head, REASON)
    if head != commit:
        make_move(repo, Move(REASON, head, commit))


def open_stop(reviewed: Reviewed) -> Outcome:
    job, state, review, remarks = reviewed
    repo, fork = job.repo, state.sides.fork
    job.progress("Updating the working files")
    check_out(repo, fork)
    dirty = unstaged(repo)
    run = Run(job, replace(state, dirty=tuple(dirty)), Checkout(fork, review.plan.survey.fork, {}, dirty))
    outcome = run.apply(review, commit=False)
    return replace(outcome, remarks=(*remarks, *outcome.remarks))


def close_stop(repo: Repo, state: RunState) -> None:
    """The queue has the stop's result, which stays in the files. It is safe to do this twice."""
    with writing():
        if repo.find_commit("HEAD") == state.sides.fork and worktree.merge_head(repo):
            detach_head(repo, throwaway_commit(repo, state.written, message=_BETWEEN_STOPS), REASON)
        if worktree.merge_head(repo) == state.sides.upstream:
            worktree.end_merge(repo)
        clear_state(repo)


def reopen_committed_stop(repo: Repo, state: RunState) -> bool:
    """Take back a `git commit` of the stop, as `git reset --soft` would, so that its files are judged as any edit."""
    if worktree.current_branch(repo) != "HEAD" or not merge_commit_of(repo, state):
        return False
    with writing():
        worktree.begin_merge(repo, state.sides.upstream, b"")
        detach_head(repo, state.sides.fork, REASON)
    return True


def recover(repo: Repo, queue: Queue) -> list[str]:
    """Clear up after a command that was killed between two stops. Returns the refs of what was saved."""
    if queue.is_working:
        worktree.break_stale_locks(repo, [queue.branch, QUEUE_REF, RUN_REF])
    saved: list[str] = []
    if move := pending_move(repo):
        if move.is_rollback or landed(repo, move):
            saved, _ = resume_move(repo, move, Runner(quiet))
        else:
            saved = abort_move(repo, move)
    if (state := load_state(repo)) and any(state.id == run.id for run in queue.runs):
        close_stop(repo, state)
    return saved


def save_stray_commits(repo: Repo, queue: Queue) -> list[str]:
    """Commits that the user made on the detached HEAD, outside a stop, are on no branch."""
    if worktree.current_branch(repo) != "HEAD":
        return []
    head = history.read_commit(repo, "HEAD")
    if head.subject == _BETWEEN_STOPS or (queue.ending and head.oid == queue.ending.tip):
        return []
    return [] if history.is_ancestor(repo, head.oid, queue.sides.fork) else [keep_commit(repo, head.oid)]


def save_left_commit(repo: Repo, state: RunState) -> list[str]:
    """The user may have committed the stop and then checked out a branch. Only HEAD's reflog has that commit."""
    since = takewhile(lambda entry: not entry.message.startswith(REASON), read_reflog(repo, "HEAD"))
    commits = [entry.oid for entry in since]
    concluding = built_on(repo, state.sides.fork, commits) & built_on(repo, state.sides.upstream, commits)
    newest = next((commit for commit in commits if commit in concluding), None)
    if newest is None or history.is_ancestor(repo, newest, "HEAD"):
        return []
    return [keep_commit(repo, newest)]


def require_branch_free(repo: Repo, queue: Queue) -> None:
    if worktree.current_branch(repo) != queue.branch and (folder := checkout_of(repo, queue.branch)):
        raise MergeError(f"{queue.branch_name} is checked out in {folder}. Leave it there; then `merge resume`.")


def return_to_branch(repo: Repo, queue: Queue) -> list[str]:
    """For an abort. Unstaged edits that are in the way are saved, and their ref is returned."""
    if worktree.current_branch(repo) != "HEAD":
        # The user has checked out a branch.
        return []
    worktree.require_no_operation(repo)
    worktree.require_nothing_staged(repo)
    tip = repo.find_commit(queue.branch) if queue.branch != "HEAD" else None
    target = tip or queue.sides.fork
    changing = diff_trees(repo, "HEAD", target).edits
    saved = []
    if in_the_way := {path: entry for path, entry in unstaged(repo).items() if path in changing}:
        files = write_tree(repo, "HEAD", in_the_way)
        saved.append(keep_commit(repo, throwaway_commit(repo, files, "HEAD", message="Unstaged during a rebase")))
        with writing():
            worktree.switch(repo, files, "HEAD")
            refresh_index(repo)
    check_out(repo, target)
    if tip and not checkout_of(repo, queue.branch):
        attach_head(repo, queue.branch, REASON)
    return saved
