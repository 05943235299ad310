"""Taking a run back, before its commit or after."""

from typing import Literal

from msgspec.structs import replace

from merge_system import trailers
from merge_system.apply.run import half_written, in_progress, merge_commit_of, recover_locks, save_staged
from merge_system.apply.state import clear_state, load_state, save_edits, save_state
from merge_system.decide.decisions import Decisions
from merge_system.errors import GitError, MergeError
from merge_system.git import history, worktree
from merge_system.git.history import Commit
from merge_system.git.objects import diff_trees, list_tree, write_tree
from merge_system.git.repo import Repo, decode, encode
from merge_system.plan.sides import merged_commits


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
    clear_state(repo)
    return saved


def undo(repo: Repo, revision: str | None) -> tuple[Literal["reset", "reverted", "open"], Commit]:
    """Reset where the merge is the unpushed tip, else revert. `open` means that the revert needs a person."""
    state = load_state(repo)
    if state and in_progress(repo, state):
        raise MergeError("this run is not committed yet. `merge abort` takes it back.")
    worktree.require_no_operation(repo)
    worktree.require_nothing_staged(repo)
    merge = _find_run(repo, revision or (merge_commit_of(repo, state) if state else None))
    fork = merge.parents[0]
    head = list_tree(repo, "HEAD")
    returning = {path: entry for path, entry in diff_trees(repo, merge.oid, fork).edits.items() if entry}
    worktree.require_way_clear(repo, head, {**head, **returning})
    if repo.commit("HEAD") == merge.oid and not history.remote_branches_with(repo, merge.oid):
        repo.run("reset", "--quiet", "--keep", fork, as_user=True)
        clear_state(repo)
        return "reset", merge
    done = repo.call("revert", "--no-commit", "--mainline=1", merge.oid, as_user=True)
    conflicted = bool(worktree.unmerged_paths(repo))
    if done.returncode and not conflicted:
        raise GitError(f"git could not revert {merge.oid[:10]}: {decode(done.stderr).strip()}")
    record = trailers.write({}, (), [(trailers.UNDO, merge.oid)])
    message = encode(f'Undo "{merge.subject}"\n\nThe next sync offers its changes again.\n\n{record}')
    worktree.write_atomically(repo.git_dir / "MERGE_MSG", message)
    clear_state(repo)
    return "open" if conflicted or worktree.commit(repo, message, "--allow-empty") else "reverted", merge


def _find_run(repo: Repo, revision: str | None) -> Commit:
    """The named merge, else the newest on this branch that merge made and that is not undone."""
    marked = history.list_commits(repo, "--first-parent", "--basic-regexp", f"--grep=^{trailers.FORMAT}: ", "HEAD")
    undone = {oid for commit in marked for oid in trailers.values(commit.message, trailers.UNDO)}
    if revision is None:
        for commit in marked:
            if len(merged_commits(commit)) == 2 and commit.oid not in undone:
                return commit
        raise MergeError("this branch has no finished run to undo. Name a merge commit to undo another's merge.")
    merge = history.read_commit(repo, repo.commit(revision))
    if len(merged_commits(merge)) != 2 or merge.oid in undone or not history.is_ancestor(repo, merge.oid, "HEAD"):
        raise MergeError(f"{revision} is not a merge on this branch, or is already undone.")
    return merge
