"""Taking repairs back, and writing repairs to the working files where no run is open."""

from collections.abc import Iterable

from merge_system.apply.transplant import transplanted
from merge_system.decide.decisions import Fix
from merge_system.errors import MergeError
from merge_system.git import worktree
from merge_system.git.objects import Blobs, Edits, Entry, Tree, diff_trees, edited, list_tree, update_index, write_tree
from merge_system.git.repo import Repo


def without_fixes(blobs: Blobs, tree: Tree, fixes: Iterable[Fix]) -> dict[str, Entry | None]:
    """The edits that take `fixes` back, the newest first. Later work in the same files stays."""
    edits: dict[str, Entry | None] = {}
    for fix in reversed(list(fixes)):
        for path, before in fix.before.items():
            edits[path] = transplanted(blobs, path, fix.after[path], before, edits.get(path, tree.get(path)))
    return edits


def versions_of(fixes: Iterable[Fix]) -> list[Entry | None]:
    """All that an undo needs, which includes a file as it was between two repairs."""
    return [entry for fix in fixes for entry in (*fix.before.values(), *fix.after.values())]


def working_tree(repo: Repo) -> str:
    return worktree.capture(repo, list_tree(repo, "HEAD"))


def write_working_files(repo: Repo, seen: str, edits: Edits) -> list[str]:
    """Make `edits` to the working files, which were the tree `seen`. Returns the paths that are left unstaged.

    In a merge in progress a staged file stays staged, or `git commit` would leave the repair out. A file that is added
    or removed is always staged, as by `git mv`.
    """
    worktree.require_index_unlocked(repo)
    files = list_tree(repo, seen)
    if changed := diff_trees(repo, seen, working_tree(repo)).edits.keys() & edits.keys():
        raise MergeError(f"{worktree.name_some(changed)} changed meanwhile, so nothing was written. Try again.")
    worktree.require_way_clear(repo, files, edited(files, edits))
    index, unmerged = worktree.list_index(repo), worktree.unmerged_paths(repo)
    is_merging = worktree.merge_head(repo) is not None
    staged = {}
    for path, entry in edits.items():
        comes_or_goes = entry is None or path not in files
        if path not in unmerged and (comes_or_goes or (is_merging and index.get(path) == files[path])):
            staged[path] = entry
    worktree.write_files(repo, write_tree(repo, seen, edits), edits)
    update_index(repo, staged)
    return sorted(edits.keys() - staged.keys())
