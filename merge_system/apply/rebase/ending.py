"""The end of a rebase: making its commits, moving the branch, and telling the ledger."""

from msgspec.structs import replace

from merge_system.apply.branch_move import LedgerNote
from merge_system.apply.ledger_records import record_commit, run_id, waive_operation
from merge_system.apply.post_merge import check_after_merge
from merge_system.apply.rebase.checkout import REASON, check_out, require_branch_free
from merge_system.apply.rebase.result import waivers_of
from merge_system.apply.rebase.state import Ending, Queue, Replayed, clear_queue, queue_id_of, save_queue
from merge_system.apply.state import RunState, writing
from merge_system.decide.review import Review
from merge_system.gates.run_mode import Runner
from merge_system.git import worktree
from merge_system.git.head import attach_head, move_branch
from merge_system.git.objects import Edits, diff_trees, write_tree
from merge_system.git.patches import copy_commit, new_commit, wants_signatures
from merge_system.git.refs import set_ref
from merge_system.git.repo import Repo, encode
from merge_system.history.ledger.entries import Operation, RunHistory
from merge_system.history.ledger.store import append, read_ledger

# The `choice` of the operation that ends a rebase in the ledger. Its `name` is the branch.
REBASED = "rebase"
# Each finished rebase keeps its old tip here, for `merge undo` and `merge verify`.
OLD_TIPS = "refs/merge-system/rebased"


def with_commits(repo: Repo, queue: Queue, state: RunState, review: Review, tree: str) -> Queue:
    """The queue with an ending whose tip has `tree`. Raises CommitRefused."""
    queue = _with_last_edits(repo, queue, tree)
    sign = wants_signatures(repo)
    tip, commits = queue.sides.upstream, []
    for patch, replayed in zip(queue.patches, queue.done, strict=True):
        if replayed.is_kept:
            tip = copy_commit(repo, patch.commit, replayed.tree, tip, sign=sign)
        commits.append(tip)
    if queue.tree != tree:
        tip = new_commit(repo, tree, tip, encode(f"Adapt the fork to {queue.ref}\n"), sign=sign)
    return replace(queue, ending=Ending(state, tuple(commits), tip, waivers_of(review)))


def _with_last_edits(repo: Repo, queue: Queue, tree: str) -> Queue:
    """An edit to the result goes into the last patch that changes its file, if one does."""
    edits = diff_trees(repo, queue.tree, tree).edits
    if not edits:
        return queue
    trees = [queue.start, *(replayed.tree for replayed in queue.done)]
    owners = {}
    for index in range(len(queue.done)):
        for path in edits.keys() & diff_trees(repo, trees[index], trees[index + 1]).edits:
            owners[path] = index
    amended = replace(queue, done=())
    for index, replayed in enumerate(queue.done):
        so_far = {path: edits[path] for path, owner in owners.items() if owner <= index}
        if index in owners.values():
            replayed = _amended(repo, replayed, so_far, amended.tree)
        elif so_far:
            replayed = replace(replayed, tree=write_tree(repo, replayed.tree, so_far))
        amended = amended.then(replayed)
    return amended


def _amended(repo: Repo, replayed: Replayed, edits: Edits, before: str) -> Replayed:
    tree = write_tree(repo, replayed.tree, edits)
    if tree == before:
        return replace(replayed, tree=tree, status="dropped", reason="the edits to the result left nothing of it")
    return replace(replayed, tree=tree, reason="it has edits that were made to the result")


def has_moved(repo: Repo, queue: Queue) -> bool:
    """Whether the branch is rebased, so that the rebase can only be finished."""
    ending = queue.ending
    return ending is not None and (ending.is_recorded or repo.find_commit(queue.branch) == ending.tip)


def finish(repo: Repo, queue: Queue, runner: Runner) -> str:
    """Returns why the branch was rolled back, if it was. After a kill, this does what is left."""
    ending, old = queue.ending, queue.sides.fork
    assert ending is not None
    if not has_moved(repo, queue):
        require_branch_free(repo, queue)
        check_out(repo, ending.tip)
        if queue.branch != "HEAD":
            with writing():
                move_branch(repo, queue.branch, old, ending.tip, f"{REASON}: onto {queue.sides.upstream}")
    if not ending.is_recorded:
        with writing():
            _finish_move(repo, queue, ending)
            save_queue(repo, replace(queue, ending=replace(ending, is_recorded=True)))
    failure = ""
    config = queue.config.parse()
    if config.after_merge and repo.commit("HEAD") == ending.tip:
        failure = check_after_merge(repo, config, old, runner, lambda undo: undo_notes(repo, ending.run.id, undo))
    clear_queue(repo)
    return failure


def _finish_move(repo: Repo, queue: Queue, ending: Ending) -> None:
    is_at_tip = worktree.current_branch(repo) == "HEAD" and repo.commit("HEAD") == ending.tip
    if is_at_tip and queue.branch != "HEAD":
        attach_head(repo, queue.branch, REASON)
    old = queue.sides.fork
    kept = f"{OLD_TIPS}/{queue.id}"
    worktree.break_locks(repo, [kept])
    set_ref(repo, kept, old)
    set_ref(repo, "ORIG_HEAD", old)
    recorded = {run.run.id for run in read_ledger(repo).runs if run.state == "committed"}
    for replayed, commit in zip(queue.done, ending.commits, strict=True):
        if replayed.run and replayed.run.id not in recorded:
            record_commit(repo, replayed.run, commit)
    if ending.run.id in recorded:
        return
    unlogged = [waiver for waiver in ending.waivers if f"waive {waiver.id}" not in ending.run.logged]
    operations = [waive_operation(waiver) for waiver in unlogged]
    operations.append(Operation("apply", "person", queue.branch, choice=REBASED))
    append(repo, run_id(ending.run), operations, (old, ending.tip), ending.tip)


def rebased_branch(run: RunHistory) -> str | None:
    """The branch, if this is the run that ended a rebase."""
    return next((item.name for item in run.operations if (item.kind, item.choice) == ("apply", REBASED)), None)


def undo_notes(repo: Repo, last_run_id: str, undo: Operation) -> tuple[LedgerNote, ...]:
    """For every run of a finished rebase."""
    notes = []
    for run in read_ledger(repo).runs:
        if queue_id_of(run.run.id) == queue_id_of(last_run_id) and run.commit:
            notes.append(LedgerNote(run.run, (undo,), run.commit))
    return tuple(notes)
