"""Taking a run back, before its commit or after."""

from collections.abc import Iterator
from typing import Literal

from msgspec.structs import replace

from merge_system import trailers
from merge_system.apply.journal import record_abort, record_for_merge
from merge_system.apply.run import half_written, in_progress, merge_commit_of, recover_locks, save_staged
from merge_system.apply.state import RunState, clear_state, load_state, save_edits, save_state
from merge_system.decide.decisions import Decisions
from merge_system.errors import GitError, MergeError
from merge_system.git import history, worktree
from merge_system.git.history import Commit
from merge_system.git.objects import diff_trees, list_tree, write_tree
from merge_system.git.repo import Repo, decode, encode
from merge_system.ledger.entries import Operation
from merge_system.plan.sides import merged_commits
from merge_system.text.display import one_line

Undone = Literal["reset", "reverted", "open"]


def abort(repo: Repo) -> list[str]:
    """Back to the state before the run. Returns the refs that hold the hand edits."""
    state = load_state(repo)
    if state and not in_progress(repo, state) and (merge := merge_commit_of(repo, state)):
        raise MergeError(f"the merge is already committed, as {merge[:10]}. `merge undo` takes it back.")
    if state is None or not in_progress(repo, state):
        raise MergeError("no run of merge is in progress. For a merge that git began, use `git merge --abort`.")
    recover_locks(repo, state)
    fork = state.sides.fork
    before, written = list_tree(repo, fork), list_tree(repo, state.written)
    unsure = half_written(repo, state)
    current_id = worktree.capture(repo, written, state.dirty, unsure)
    touched = diff_trees(repo, state.written, current_id).edits
    saved = [save_edits(repo, state, current_id)] if touched or state.decisions.edits else []
    saved += filter(None, [save_staged(repo, state, current_id)])
    # The user's own files stay where they are, even if they were staged along the way.
    merged = {*before, *list_tree(repo, state.sides.upstream), *unsure, *state.unmerged}
    own_files = {path: None for path in (*touched, *state.decisions.edits) if path not in merged}
    restored = write_tree(repo, current_id, own_files | {path: before.get(path) for path in state.dirty})
    worktree.require_way_clear(repo, list_tree(repo, restored), before)
    save_state(repo, replace(state, written=restored, writing=fork, decisions=Decisions()))
    worktree.switch(repo, restored, fork)
    repo.call("update-index", "-q", "--refresh")
    worktree.end_merge(repo)
    record_abort(repo, state, current_id)
    clear_state(repo)
    return saved


def undo(repo: Repo, revision: str | None, reason: str = "") -> tuple[Undone, Commit]:
    """Reset where the merge is the unpushed tip, else revert. `open` means that the revert needs a person."""
    state = require_no_run(repo)
    named = revision or (merge_commit_of(repo, state) if state else None)
    if (merge := next(finished_runs(repo, named), None)) is None:
        raise MergeError("this branch has no finished run to undo. Name a merge commit to undo another's merge.")
    before = repo.commit("HEAD")
    how = _reset_or_revert(repo, merge, reason)
    record_for_merge(repo, merge, [Operation("undo", "person", choice=how, reason=reason)], (before, "HEAD"))
    return how, merge


def require_no_run(repo: Repo) -> RunState | None:
    """Returns the state of a run that was committed with plain git, if there is one."""
    state = load_state(repo)
    if state and in_progress(repo, state):
        raise MergeError("a run is not committed yet. Finish it, or take it back with `merge abort`.")
    worktree.require_no_operation(repo)
    worktree.require_nothing_staged(repo)
    return state


def _reset_or_revert(repo: Repo, merge: Commit, reason: str) -> Undone:
    fork = merge.parents[0]
    head = list_tree(repo, "HEAD")
    returning = {path: entry for path, entry in diff_trees(repo, merge.oid, fork).edits.items() if entry}
    worktree.require_way_clear(repo, head, {**head, **returning})
    if repo.commit("HEAD") == merge.oid and not history.remote_branches_with(repo, merge.oid):
        repo.run("reset", "--quiet", "--keep", fork, as_user=True)
        clear_state(repo)
        return "reset"
    done = repo.call("revert", "--no-commit", "--mainline=1", merge.oid, as_user=True)
    conflicted = bool(worktree.unmerged_paths(repo))
    if done.returncode and not conflicted:
        raise GitError(f"git could not revert {merge.oid[:10]}: {decode(done.stderr).strip()}")
    record = trailers.write({}, (), [(trailers.UNDO, merge.oid)])
    said = f"Reason: {one_line(reason)}\n" * bool(reason)
    message = encode(f'Undo "{merge.subject}"\n\n{said}The next sync offers its changes again.\n\n{record}')
    worktree.write_atomically(repo.git_dir / "MERGE_MSG", message)
    clear_state(repo)
    return "open" if conflicted or worktree.commit(repo, message, "--allow-empty") else "reverted"


def finished_runs(repo: Repo, revision: str | None) -> Iterator[Commit]:
    """The named merge; else, newest first, those on this branch that merge made and that are not undone."""
    marked = history.list_commits(repo, "--first-parent", "--basic-regexp", f"--grep=^{trailers.FORMAT}: ", "HEAD")
    undone = {oid for commit in marked for oid in trailers.values(commit.message, trailers.UNDO)}
    if revision is None:
        return (commit for commit in marked if len(merged_commits(commit)) == 2 and commit.oid not in undone)
    merge = history.read_commit(repo, repo.commit(revision))
    if len(merged_commits(merge)) != 2 or merge.oid in undone or not history.is_ancestor(repo, merge.oid, "HEAD"):
        raise MergeError(f"{revision} is not a merge on this branch, or is already undone.")
    return iter([merge])
