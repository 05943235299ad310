"""Commits and the refs that point to them."""

from merge_system.errors import GitError
from merge_system.git.repo import Repo, decode
from merge_system.git.worktree import unmerged_paths


def knows_committer(repo: Repo) -> bool:
    return repo.call("var", "GIT_COMMITTER_IDENT").returncode == 0


def tree_of(repo: Repo, revision: str) -> str:
    return repo.text("rev-parse", f"{revision}^{{tree}}")


def set_ref(repo: Repo, ref: str, oid: str) -> None:
    repo.run("update-ref", ref, oid)


def move_head(repo: Repo, old: str, new: str, reason: str) -> None:
    """Move the current branch as `git reset --soft` would. It fails unless the branch is still at `old`."""
    set_ref(repo, "ORIG_HEAD", old)
    repo.run("update-ref", "-m", reason, "HEAD", new, old, as_user=True)


def start_revert(repo: Repo, merge: str) -> bool:
    """Revert `merge` in the index and the working files, and commit nothing. False if there are conflicts."""
    done = repo.call("revert", "--no-commit", "--mainline=1", merge, as_user=True)
    if unmerged_paths(repo):
        return False
    if done.returncode:
        raise GitError(f"git could not revert {merge[:10]}: {decode(done.stderr).strip()}")
    return True


def ref_names(repo: Repo) -> list[str]:
    """The short names of all branches, remote-tracking branches and tags."""
    names = repo.text("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads", "refs/remotes", "refs/tags")
    return names.splitlines()
