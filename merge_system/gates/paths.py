"""From the paths that a tool prints to those of the repository."""

import os
import posixpath
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote, urlsplit

from msgspec.structs import replace

from merge_system.gates.output import Reading
from merge_system.git.objects import Tree


class PathMapper:
    """For one run: of `tree`, checked out at `root`, in its `folder`."""

    def __init__(self, tree: Tree, root: str, folder: str) -> None:
        self._tree, self._root, self._folder = tree, root.replace("\\", "/"), folder

    def to_repository(self, reading: Reading) -> Reading:
        problems = [
            replace(
                problem,
                path=self._path(problem.path, problem.test) if problem.path else "",
                message=self._text(problem.message),
                test=self._text(problem.test),
            )
            for problem in reading.problems
        ]
        return Reading(problems, reading.tests_run, list(map(self._text, reading.passed)), self._text(reading.broken))

    def _text(self, text: str) -> str:
        for root in {self._root, str(Path(self._root))}:
            text = text.replace(f"{root}/", "").replace(root + os.sep, "").replace(root, ".")
        return text

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self._tree:
            found[posixpath.basename(path)].append(path)
        return found

    def _path(self, printed: str, test: str) -> str:
        name = unquote(urlsplit(printed).path) if printed.startswith("file:") else printed.replace("\\", "/")
        if name.startswith(f"{self._root}/"):
            return posixpath.normpath(self._text(name))
        for start in (self._folder, "."):
            if (path := posixpath.normpath(posixpath.join(start, name))) in self._tree:
                return path
        # make and go print paths from a folder of their own, which a test's name may tell.
        tail = "/" + "/".join(part for part in name.split("/") if part not in (".", ".."))
        found = [path for path in self._by_name.get(posixpath.basename(name), ()) if f"/{path}".endswith(tail)]
        if len(found) == 1:
            return found[0]
        named_by_test = [path for path in found if posixpath.dirname(path) in test]
        return max(named_by_test, key=len, default=name)
