"""From the paths that a tool prints to those of the repository."""

import posixpath
import re
from collections import defaultdict
from functools import cached_property
from pathlib import PureWindowsPath
from urllib.parse import unquote, urlsplit

from msgspec.structs import replace

from merge_system.gates.output import Reading
from merge_system.git.objects import Tree


def _spellings(root: str) -> re.Pattern[str]:
    """The checkout's folder, with the separator that may follow it."""
    if root.startswith("/"):
        return re.compile(f"{re.escape(root)}(?P<separator>/)?")
    # Tools on Windows write C:\a as c:/a too, as /C:/a in a URL, as /c/a in git's shell, and as C:\\a in a string.
    path = PureWindowsPath(root)
    separator = r"[\\/]+"
    if path.drive.endswith(":"):
        drive = f"(?:/?{path.drive}|/{path.drive[0]})"
    else:
        drive = separator.join(map(re.escape, path.drive.split("\\")[1:]))  # \\server\share
    names = separator.join([drive, *map(re.escape, path.parts[1:])])
    return re.compile(f"{names}(?P<separator>{separator})?", re.IGNORECASE)


class PathMapper:
    """For one run: of `tree`, checked out at `root`, in its `folder`."""

    def __init__(self, tree: Tree, root: str, folder: str) -> None:
        self._tree, self._folder = tree, folder
        self._root = _spellings(root)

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
        return self._root.sub(lambda found: "" if found["separator"] else ".", text)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self._tree:
            found[posixpath.basename(path)].append(path)
        return found

    def _path(self, printed: str, test: str) -> str:
        name = unquote(urlsplit(printed).path) if printed.startswith("file:") else printed.replace("\\", "/")
        if (root := self._root.match(name)) and root["separator"]:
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
