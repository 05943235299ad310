"""The files of one tree, as a language looks through them for a module."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from typing import Any, TypeVar, TypeVarTuple

from merge_system.git.objects import Blobs, Tree
from merge_system.syntax.reads import Reads, Record

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def stem_of(path: str) -> str:
    """A file's name up to its first dot."""
    return name_of(path).lstrip(".").partition(".")[0]


def outward(path: str) -> Iterator[str]:
    """The folders around a path, from the innermost to the root, which is empty."""
    while path:
        path = folder_of(path)
        yield path


def folders_around(paths: Iterable[str]) -> set[str]:
    """At any distance, and without the root."""
    found = set()
    for folder in set(map(folder_of, paths)):
        while folder and folder not in found:
            found.add(folder)
            folder = folder_of(folder)
    return found


def joined(*parts: str) -> str:
    return posixpath.normpath(posixpath.join(*parts)).removeprefix("./").removesuffix("/.")


def closest(candidates: Iterable[str], path: str) -> list[str]:
    """The one candidate that shares most of `path`, if there is any."""
    return sorted(candidates, key=lambda found: (-len(posixpath.commonprefix([found, path])), len(found), found))[:1]


class ProjectFiles:
    """Each method tells `reads` what it looks at."""

    def __init__(self, tree: Tree, blobs: Blobs, reads: Reads | None = None) -> None:
        self._tree = tree
        self._blobs = blobs
        self.reads = reads or Reads()
        self._results: dict[object, tuple[Any, Record]] = {}

    def __contains__(self, path: str) -> bool:
        self.reads.presence(path)
        return path in self._tree

    def read(self, path: str) -> str:
        """Empty for a file that is absent or cannot be read."""
        self.reads.file(path)
        content = self._blobs.read(self._tree.get(path))
        return content.decode("utf-8-sig", "replace") if content else ""

    def prefetch(self, paths: Iterable[str]) -> None:
        self._blobs.prefetch(self._tree[path] for path in paths)

    def once(self, function: Callable[["ProjectFiles", *Arguments], Result], *arguments: *Arguments) -> Result:
        """`function(self, *arguments)`, computed once for this tree."""
        result: Result = self.reads.once(self._results, (function, arguments), partial(function, self, *arguments))
        return result

    def named(self, *names: str) -> list[str]:
        """The files with one of these names, which are then ready to be read."""
        paths = [path for name in names for path in self.ending_in(name)]
        self.prefetch(paths)
        return paths

    def first_present(self, candidates: Iterable[str]) -> list[str]:
        """The first candidate that is a file, if there is any."""
        for path in candidates:
            if path in self:
                return [path]
        return []

    def ending_in(self, tail: str) -> list[str]:
        """The files whose path ends in `tail`, which is a file's name, maybe with folders before it."""
        self.reads.name(tail)
        # A name such as `__init__.py` is everywhere, so its folder narrows the search.
        index = self._by_last_two if "/" in tail else self._by_name
        return [path for path in index.get(_last_two(tail), ()) if f"/{path}".endswith(f"/{tail}")]

    def in_folder(self, folder: str) -> list[str]:
        """Without those in the folders below it."""
        self.reads.listing(folder)
        return self._by_folder.get(folder, [])

    def folders_ending_in(self, tail: str) -> list[str]:
        """Of those that have files."""
        self.reads.listing(tail)
        return [folder for folder in self._by_folder if f"/{folder}".endswith(f"/{tail}")]

    def has_folder(self, folder: str) -> bool:
        """The root does not count."""
        self.reads.folder(folder)
        return folder in self._folders

    @cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        return self._grouped(folder_of)

    @cached_property
    def _folders(self) -> set[str]:
        return folders_around(self._tree)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        return self._grouped(name_of)

    @cached_property
    def _by_last_two(self) -> dict[str, list[str]]:
        return self._grouped(_last_two)

    def _grouped(self, key: Callable[[str], str]) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self._tree:
            found[key(path)].append(path)
        return found


def _last_two(path: str) -> str:
    """The file's name with the folder that it is in."""
    return "/".join(path.rsplit("/", 2)[-2:])


def find_by_path(files: ProjectFiles, importer: str, module: str) -> list[str]:
    """For a module that is named by its path: from the importer's folder, or else from any other."""
    nearby = joined(folder_of(importer), module)
    return files.first_present([nearby]) or closest(files.ending_in(module), importer)
