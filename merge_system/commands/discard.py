"""`merge discard`: remove a worktree that `merge REF --worktree` made."""

from pathlib import Path

from merge_system.apply.ledger_records import record_discarded
from merge_system.apply.run import open_state
from merge_system.apply.state import exclusive, keep_commit
from merge_system.commands.abort import abort
from merge_system.errors import MergeError
from merge_system.git import history, worktree
from merge_system.git.index import untracked_files
from merge_system.git.linked_worktrees import origin_of, remove_worktree
from merge_system.git.objects import SUBMODULE, diff_trees, list_tree, throwaway_commit
from merge_system.git.repo import Repo, open_repo


def open_worktree(repo: Repo, folder: Path) -> Repo:
    """The worktree at `folder`, if a sync from this repository made it."""
    linked = open_repo(folder) if folder.is_dir() else None
    if linked is None or linked.common_dir != repo.common_dir or origin_of(linked) is None:
        raise MergeError(
            f"{folder} is not a worktree that merge made for this repository. `merge REF --worktree DIR` makes one."
        )
    if linked.git_dir == repo.git_dir:
        raise MergeError(f"this is the worktree itself. Give the command in {origin_of(linked)}.")
    return linked


def discard(repo: Repo, folder: Path, *, force: bool) -> list[str]:
    """Returns the refs under which its commits and edits are saved."""
    linked = open_worktree(repo, folder)
    untracked = untracked_files(linked) + _submodule_repositories(linked)
    if untracked and not force:
        raise MergeError(f"{folder} has untracked files: {worktree.name_some(untracked)}. Move them, or pass --force.")
    with exclusive(linked):
        saved = abort(linked) if open_state(linked) else []
        tip = linked.commit("HEAD")
        committed = list_tree(linked, tip)
        # One commit for what is staged, and one on top for what is not.
        for index_only in (True, False):
            files = worktree.capture(linked, committed, index_only=index_only)
            if diff_trees(repo, tip, files).edits:
                tip = throwaway_commit(repo, files, tip, message="Uncommitted changes in a worktree")
        if not history.is_ancestor(repo, tip, "HEAD"):
            saved.append(keep_commit(repo, tip))
            record_discarded(repo, history.commits_on_no_branch(repo, tip))
    remove_worktree(repo, linked)
    return saved


def _submodule_repositories(linked: Repo) -> list[str]:
    """They lie within the worktree's git directory, and would be deleted with all their commits."""
    found = []
    for path, entry in list_tree(linked, "HEAD").items():
        if entry.mode == SUBMODULE and (linked.cwd / path / ".git").exists():
            found.append(f"{path}/.git")
    return found
