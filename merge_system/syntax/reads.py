"""Recording what some work reads of a tree, so that its outcome can be used for a tree that differs elsewhere."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeVar

from msgspec import Struct

Value = TypeVar("Value")

# A mark for a name starts with a slash, which no path does.
_ANY_NAME = "//"


class Search(Struct, frozen=True):
    """A look through many files. Those in which it found something must be recorded as read."""

    def may_find(self, path: str, content: Callable[[], bytes]) -> bool:
        """Whether it may find something in this file."""
        raise NotImplementedError


class Record(NamedTuple):
    """`marks` has the paths of the files that were read, and a mark for each name that was looked up."""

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

    def name(self, path: str) -> None:
        """It counts which files and folders have this name, with any ending, and which files are in those folders."""
        self._marks.add(_mark_of_name(path))

    def all_names(self) -> None:
        """It counts which files there are."""
        self._marks.add(_ANY_NAME)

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
    """The marks of all the look-ups that may tell whether there is a file at `path`. The root has an empty name."""
    return {_ANY_NAME, _mark_of_name(""), *map(_mark_of_name, path.split("/"))}


def _mark_of_name(path: str) -> str:
    """Without the ending, because a search for one module tries many."""
    return "/" + path.rpartition("/")[2].partition(".")[0]
