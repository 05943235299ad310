"""Linked working trees that merge has made for a sync."""

import os
from pathlib import Path

from merge_system.git.repo import Repo, open_repo
from merge_system.git.worktree import write_atomically


def _origin_file(repo: Repo) -> Path:
    """The file that names the checkout which this worktree was made from."""
    return repo.git_dir / "merge-system" / "sandbox-of"


def add_worktree(repo: Repo, folder: Path) -> Repo:
    was_checkout = (folder / ".git").exists()
    try:
        repo.run("worktree", "add", "--quiet", "--detach", "--", str(folder), "HEAD", as_user=True)
        worktree = open_repo(folder)
        write_atomically(_origin_file(worktree), os.fsencode(repo.cwd))
    except BaseException:
        # git leaves the checkout behind if its post-checkout hook fails or is interrupted.
        if not was_checkout:
            repo.call("worktree", "remove", "--force", "--", str(folder), as_user=True)
        raise
    return worktree


def origin_of(repo: Repo) -> Path | None:
    """The checkout that this worktree was made from."""
    return Path(os.fsdecode(_origin_file(repo).read_bytes())) if _origin_file(repo).exists() else None


def remove_worktree(repo: Repo, worktree: Repo) -> None:
    repo.run("worktree", "remove", "--force", "--", str(worktree.cwd), as_user=True)
