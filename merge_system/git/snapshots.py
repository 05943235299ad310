"""Reading the user's index and working files as trees. All work is done in a copy of the index."""

import os
import shutil
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from merge_system.git.objects import Tree, spare_index, update_index
from merge_system.git.repo import Repo, join_nul, split_nul


class Flags(NamedTuple):
    """`ignored` has the working files that git was told not to look at, by flag. People keep local edits in them."""

    ignored: dict[str, set[str]]
    unmerged: set[str]


class Snapshot(NamedTuple):
    """An index with the size and time of each working file as it was read. `absent` were looked for in vain."""

    index_bytes: bytes
    index_time: int
    own_index: object
    absent: frozenset[str]

    def is_current(self, repo: Repo) -> bool:
        """False too where a file was only touched. It takes one process, where reading again takes six."""
        if _identity(repo) != self.own_index or any(is_file(repo.cwd / path) for path in self.absent):
            return False
        with spare_index(repo) as spare:
            copy = Path(spare.env["GIT_INDEX_FILE"])
            copy.write_bytes(self.index_bytes)
            os.utime(copy, ns=(self.index_time, self.index_time))
            return not _changed_files(spare)


class CheckoutReader:
    """`index_tree` must not follow `files_tree`. An unmerged file counts in the index as `expected` has it."""

    def __init__(self, spare: Repo, expected: Tree, own_index: object) -> None:
        self._spare, self._own_index = spare, own_index
        self._absent: set[str] = set()
        self._ignored, self.unmerged = read_flags(spare)
        update_index(spare, {path: expected.get(path) for path in self.unmerged})

    def index_tree(self) -> str:
        return self._spare.text("write-tree", "--missing-ok")

    def files_tree(self, also: Collection[str] = ()) -> str:
        """Of the tracked files, and of `also`. For a submodule the index counts: a merge does not move its checkout."""
        spare = self._spare
        for flag, paths in self._ignored.items():
            set_flag(spare, f"--no-{flag}", paths)
        named = {*self.unmerged, *also}
        self._absent = {path for path in named if not is_file(spare.cwd / path)}
        if wanted := (named - self._absent).union(_changed_files(spare)):
            flags = ("-c", "core.splitIndex=false", "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
            spare.run(*flags, stdin=join_nul(sorted(wanted)))
            self._absent.update(path for path in wanted if not is_file(spare.cwd / path))
        return spare.text("write-tree", "--missing-ok")

    def snapshot(self) -> Snapshot:
        """Of what `files_tree` has read."""
        copy = Path(self._spare.env["GIT_INDEX_FILE"])
        return Snapshot(copy.read_bytes(), copy.stat().st_mtime_ns, self._own_index, frozenset(self._absent))


@contextmanager
def reading_checkout(repo: Repo, expected: Tree) -> Iterator[CheckoutReader]:
    own_index = _identity(repo)
    with copied_index(repo) as spare:
        yield CheckoutReader(spare, expected, own_index)


@contextmanager
def copied_index(repo: Repo) -> Iterator[Repo]:
    with spare_index(repo) as spare:
        with suppress(FileNotFoundError):
            # The copy keeps its time, which git compares with that of each file.
            shutil.copy2(repo.git_dir / "index", spare.env["GIT_INDEX_FILE"])
        yield spare


def _identity(repo: Repo) -> object:
    """git writes the index as a new file, which then takes the old one's place."""
    with suppress(FileNotFoundError):
        status = (repo.git_dir / "index").stat()
        return status.st_ino, status.st_mtime_ns, status.st_size
    return None


def _changed_files(repo: Repo) -> list[str]:
    return split_nul(repo.run("diff-files", "--name-only", "-z", "--ignore-submodules=all"))


def read_flags(repo: Repo) -> Flags:
    flags = Flags(defaultdict(set), set())
    for record in split_nul(repo.run("ls-files", "-v", "-z")):
        # H is an ordinary file, M is unmerged, S is skip-worktree, and a small letter adds assume-unchanged.
        tag, path = record[0], record[2:]
        if tag in "Mm":
            flags.unmerged.add(path)
        elif tag != "H" and is_file(repo.cwd / path):
            if tag.islower():
                flags.ignored["assume-unchanged"].add(path)
            if tag in "Ss":
                flags.ignored["skip-worktree"].add(path)
    return flags


def set_flag(repo: Repo, option: str, paths: Collection[str]) -> None:
    if paths:
        repo.run("-c", "core.splitIndex=false", "update-index", option, "-z", "--stdin", stdin=join_nul(paths))


def is_file(path: Path) -> bool:
    return path.is_symlink() or path.is_file()
