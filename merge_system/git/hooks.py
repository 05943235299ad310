"""Finding and running git's hooks."""

from pathlib import Path

from merge_system.git.repo import Repo


def hook_path(repo: Repo, name: str) -> Path:
    return repo.cwd / repo.text("rev-parse", "--git-path", f"hooks/{name}")


def run_post_merge_hook(repo: Repo, *, squash: bool) -> None:
    """As in git, its status changes nothing."""
    repo.call("hook", "run", "--ignore-missing", "post-merge", "--", "1" if squash else "0", as_user=True)
