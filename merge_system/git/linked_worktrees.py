"""Linked working trees that merge has made for a sync."""

import os
from pathlib import Path

from merge_system.git.repo import Repo, open_repo
from merge_system.git.worktree import write_atomically


def _mark(repo: Repo) -> Path:
    return repo.git_dir / "merge-system" / "sandbox-of"


def add_sandbox(repo: Repo, folder: Path) -> Repo:
    was_checkout = (folder / ".git").exists()
    try:
        repo.run("worktree", "add", "--quiet", "--detach", "--", str(folder), "HEAD", as_user=True)
        sandbox = open_repo(folder)
        write_atomically(_mark(sandbox), os.fsencode(repo.cwd))
    except BaseException:
        # git leaves the checkout behind if its post-checkout hook fails or is interrupted.
        if not was_checkout:
            repo.call("worktree", "remove", "--force", "--", str(folder), as_user=True)
        raise
    return sandbox


def origin_of(repo: Repo) -> Path | None:
    """The checkout that a sandbox was made from."""
    return Path(os.fsdecode(_mark(repo).read_bytes())) if _mark(repo).exists() else None


def remove_sandbox(repo: Repo, sandbox: Repo) -> None:
    repo.run("worktree", "remove", "--force", "--", str(sandbox.cwd), as_user=True)
