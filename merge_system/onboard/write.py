"""Putting a config in its place."""

import os
from pathlib import Path
from typing import NamedTuple

from merge_system.config.settings import CONFIG_PATH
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
            "`merge init --web` edits it, `merge init --stdout` prints the suggestions, "
            "and `merge init --force` replaces the file and keeps a copy."
        )
    if path.exists() and not (path.is_file() or path.is_symlink()):
        raise MergeError(f"{path} is not a file. Pass --config FILE, or --stdout.")
    return path


def file_to_edit(repo: Repo, named: Path | None) -> Path:
    """A config that is a link stays one, and the file that it leads to is edited."""
    path = place_for_config(repo, named, force=True)
    target = Path(os.path.realpath(path))
    if named is None and (not target.is_relative_to(repo.cwd) or target.is_relative_to(repo.git_dir)):
        raise MergeError(f"{CONFIG_PATH} is a link out of your files. To edit {target}, name it with --config.")
    if path.is_symlink() and not target.is_file():
        raise MergeError(f"{named or CONFIG_PATH} is a link to no file. Remove it, or pass --force.")
    return target


class Written(NamedTuple):
    """`backup` has a copy of the config that was replaced."""

    path: Path
    backup: Path | None


def write_config(repo: Repo, path: Path, text: str) -> Written:
    content = text.encode()
    backup = None
    try:
        if path.is_file() and (old := path.read_bytes()) != content:
            backup = _back_up(repo, old)
    except OSError as error:
        raise MergeError(f"cannot keep a copy of {path}, so it stays: {error.strerror}: {error.filename}.") from error
    try:
        write_atomically(path, content)
    except OSError as error:
        raise MergeError(f"cannot write {path}: {error.strerror}: {error.filename}.") from error
    return Written(path, backup)


def _back_up(repo: Repo, content: bytes) -> Path:
    """In git's common folder, where `git add`, `git clean` and the removal of a working tree do not reach."""
    folder = repo.common_dir / "merge-system" / "config-backups"
    # A gate's `env` may hold a secret, in a file that only its owner could read.
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    number = 1
    while True:
        backup = folder / f"config-{number}.yaml"
        try:
            backup.touch(exist_ok=False)
        except FileExistsError:
            number += 1
            continue
        write_atomically(backup, content)
        return backup
