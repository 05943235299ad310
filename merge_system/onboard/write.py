"""Putting a config in its place."""

import os
from pathlib import Path

from merge_system.config import CONFIG_PATH
from merge_system.errors import MergeError
from merge_system.git.repo import Repo
from merge_system.git.worktree import write_atomically


def place_for_config(repo: Repo, named: Path | None = None, *, force: bool = False) -> Path:
    """Raises where the config may not be written."""
    if named is None and repo.bare:
        raise MergeError("a bare repository has no place for a config. Pass --config FILE, or --stdout.")
    path = named or repo.cwd / CONFIG_PATH
    if named is None and not path.parent.resolve().is_relative_to(repo.cwd):
        raise MergeError(f"{path.parent} is a link out of the repository. Remove it, or pass --config FILE.")
    if os.path.lexists(path) and not force:
        raise MergeError(
            f"{named or CONFIG_PATH} exists already. "
            "`merge init --stdout` prints the suggestions, and `merge init --force` replaces the file."
        )
    if path.exists() and not (path.is_file() or path.is_symlink()):
        raise MergeError(f"{path} is not a file. Pass --config FILE, or --stdout.")
    return path


def write_config(repo: Repo, text: str, named: Path | None = None, *, force: bool = False) -> Path:
    path = place_for_config(repo, named, force=force)
    try:
        write_atomically(path, text.encode())
    except OSError as error:
        raise MergeError(f"cannot write {path}: {error.strerror}: {error.filename}.") from error
    return path
