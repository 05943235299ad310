"""A folder of the repository, as git tracks it. That is all that a gate's checkout will hold."""

import json
import re
import tomllib
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from posixpath import basename, dirname
from typing import Any

from merge_system.git.objects import Blobs, Tree, list_tree
from merge_system.git.repo import Repo
from merge_system.git.worktree import list_index

# The manifests and folders in these say nothing about the project itself.
_AUXILIARY_FOLDER = re.compile(
    r"(?:^|/)(?:vendor(?:ed)?|node_modules|(?:third|3rd)[_-]?party|external|deps|_*(?:test|spec|fixture|mock)s?_*"
    r"|testdata|e2e|(?:example|sample|demo|doc|template|bench|benchmark)s?|benches|\.?venv)/",
    re.IGNORECASE,
)


def is_auxiliary(path: str) -> bool:
    return bool(_AUXILIARY_FOLDER.search(path))


def literal_pattern(path: str) -> str:
    """A gitignore pattern for this path. `?` stands in for what a config cannot hold."""
    escaped = re.sub(r"[\\*?\[\]]| $", r"\\\g<0>", path)
    return "/" + "".join(letter if letter.isprintable() else "?" for letter in escaped)


def table(data: object, *keys: str) -> dict[str, Any]:
    """The mapping under `keys`. A manifest of an unexpected shape reads as an empty one."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


class Project:
    """Every name given or returned is relative to `folder`."""

    def __init__(self, root: Path, files: Tree, blobs: Blobs, folder: str = ".") -> None:
        self.root, self.files, self.folder, self._blobs = root, files, folder, blobs
        self.path = root / folder

    def within(self, folder: str) -> "Project":
        if not folder:
            return self
        prefix = f"{folder}/"
        files = {name.removeprefix(prefix): entry for name, entry in self.files.items() if name.startswith(prefix)}
        return Project(self.root, files, self._blobs, Path(self.folder, folder).as_posix())

    @cached_property
    def folders(self) -> set[str]:
        found: set[str] = set()
        for name in self.files:
            while (name := dirname(name)) and name not in found:
                found.add(name)
        return found

    def has(self, *names: str) -> bool:
        return any(name in self.files for name in names)

    def named(self, *names: str) -> list[str]:
        """The project's own files with one of these names, shallowest first."""
        found = (path for path in self.files if basename(path) in names and not is_auxiliary(path))
        return sorted(found, key=lambda path: (path.count("/"), path))

    def text(self, name: str) -> str:
        return self._blobs.content(self.files.get(name)).decode("utf-8-sig", "replace")

    def json(self, name: str) -> dict[str, Any]:
        return self._parsed(name, json.loads)

    def toml(self, name: str) -> dict[str, Any]:
        return self._parsed(name, tomllib.loads)

    def _parsed(self, name: str, parse: Callable[[str], object]) -> dict[str, Any]:
        try:
            return table(parse(self.text(name)))
        except (ValueError, RecursionError):
            return {}


def open_project(repo: Repo) -> Project:
    """From the index, so that it works before the first commit; a bare repository has only HEAD."""
    if repo.bare:
        return Project(repo.cwd, list_tree(repo, "HEAD") if repo.find_commit("HEAD") else {}, Blobs(repo))
    return Project(repo.cwd, list_index(repo), Blobs(repo))
