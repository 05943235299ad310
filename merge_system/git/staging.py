"""Taking in what a command has written in a checkout."""

from pathlib import Path

from merge_system.git.repo import Repo, split_nul


def store_file(repo: Repo, file: Path, path: str) -> str:
    """Store `file` as `git add` would store it at `path`, filters and line ends included. Returns the blob's id."""
    return repo.text("hash-object", "-w", f"--path={path}", "--", str(file))


def unstaged_paths(repo: Repo) -> list[str]:
    """The tracked files that differ from the index."""
    return split_nul(repo.run("diff", "--name-only", "-z", "--ignore-submodules"))
