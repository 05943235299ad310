"""Small questions about the index and the working files."""

import os
from pathlib import Path

from merge_system.git.repo import Repo, split_nul


def refresh_index(repo: Repo) -> None:
    repo.call("update-index", "-q", "--refresh")


def tree_being_committed(repo: Repo) -> str:
    """For a commit hook. `git commit --all` prepares the commit in an index of its own, which it names to the hook."""
    if index := os.environ.get("GIT_INDEX_FILE"):
        repo = repo.with_env(GIT_INDEX_FILE=index)
    return repo.text("write-tree")


def is_clean(repo: Repo) -> bool:
    return not repo.run("status", "--porcelain")


def untracked_files(repo: Repo) -> list[str]:
    """Those that are not ignored."""
    return split_nul(repo.run("ls-files", "--others", "--exclude-standard", "-z"))


def unstaged_diff(repo: Repo) -> bytes:
    return repo.call("diff", "--no-ext-diff", "--no-textconv", "--ignore-submodules").stdout


def store_file(repo: Repo, file: Path, path: str) -> str:
    """Store `file` as `git add` would store it at `path`, filters and line ends included. Returns the blob's id."""
    return repo.text("hash-object", "-w", f"--path={path}", "--", str(file))


def unstaged_paths(repo: Repo) -> list[str]:
    """The tracked files that differ from the index."""
    return split_nul(repo.run("diff", "--name-only", "-z", "--ignore-submodules"))
