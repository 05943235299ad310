"""Recording what some work reads of a tree, so that its outcome can be used for a tree that differs elsewhere."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeVar

from msgspec import Struct

from merge_system.text.names import folders

Value = TypeVar("Value")

# These marks start with a slash, which no path does.
_PRESENCE, _NAME, _IN_FOLDER, _BELOW_FOLDER = "/at ", "/named ", "/in ", "/below "


class Search(Struct, frozen=True):
    """A look through many files. Those in which it found something must be recorded as read."""

    def may_find(self, path: str, content: Callable[[], bytes]) -> bool:
        """Whether it may find something in this file."""
        raise NotImplementedError


class Record(NamedTuple):
    """`marks` has the paths of the files that were read, and a mark for each look-up of which files there are."""

    marks: frozenset[str]
    searches: frozenset[Search]


class Reads:
    """Whatever looks at a tree says so here. A cache of such work goes through `once`, which says so again."""

    def __init__(self) -> None:
        self._marks: set[str] = set()
        self._searches: set[Search] = set()

    def file(self, path: str) -> None:
        """The content of this file counts, or that there is none."""
        self._marks.add(path)

    def presence(self, path: str) -> None:
        """It counts whether there is such a file."""
        self._marks.add(_PRESENCE + _without_ending(path))

    def name(self, path: str) -> None:
        """It counts which files have the last part of this path as their name."""
        self._marks.add(_NAME + _last_part(path))

    def listing(self, folder: str) -> None:
        """It counts which files are right in any folder of this name."""
        self._marks.add(_IN_FOLDER + _last_part(folder))

    def folder(self, folder: str) -> None:
        """It counts whether there are any files below this folder."""
        self._marks.add(_BELOW_FOLDER + folder)

    def search(self, search: Search) -> None:
        self._searches.add(search)

    def recorded(self, work: Callable[[], Value]) -> tuple[Value, Record]:
        """What it reads also counts for any work around it, even if it raises an error."""
        outer_marks, outer_searches = self._marks, self._searches
        self._marks, self._searches = set(), set()
        try:
            return work(), Record(frozenset(self._marks), frozenset(self._searches))
        finally:
            outer_marks |= self._marks
            outer_searches |= self._searches
            self._marks, self._searches = outer_marks, outer_searches

    def once(self, cache: dict[Any, tuple[Value, Record]], key: Hashable, work: Callable[[], Value]) -> Value:
        if key not in cache:
            cache[key] = self.recorded(work)
        value, record = cache[key]
        self._marks |= record.marks
        self._searches |= record.searches
        return value


def marks_of_new_or_gone(path: str) -> set[str]:
    """The marks of all the look-ups that may tell whether there is a file at `path`."""
    return {
        _PRESENCE + _without_ending(path),
        _NAME + _last_part(path),
        _IN_FOLDER + _last_part(path.rpartition("/")[0]),
        *(_BELOW_FOLDER + folder for folder in folders(path)),
    }


def _last_part(path: str) -> str:
    return path.rpartition("/")[2]


def _without_ending(path: str) -> str:
    """A search for one module tries many endings, and one mark is smaller to keep."""
    dot = path.find(".", path.rfind("/") + 2)
    return path[:dot] if dot > 0 else path
