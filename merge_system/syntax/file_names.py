"""Looking a file's name up among hundreds of patterns, which would take long to compile into one expression."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Generic, TypeVar

Value = TypeVar("Value")

_WILDCARD = re.compile(r"[*?\[\]]")


class FileNames(Generic[Value]):
    """Patterns such as `*.py`, each with a value. Case does not count."""

    def __init__(self, patterns: Iterable[tuple[str, Value]]) -> None:
        self._patterns = [(pattern.lower(), value) for pattern, value in patterns]
        self._by_ending: dict[str, list[tuple[str, str, Value]]] = {}

    def first_match(self, name: str) -> Value | None:
        name = name.lower()
        ending = _ending(name)
        if ending not in self._by_ending:
            self._by_ending[ending] = self._candidates(ending)
        for start, pattern, value in self._by_ending[ending]:
            if name.startswith(start) and fnmatchcase(name, pattern):
                return value
        return None

    def _candidates(self, ending: str) -> list[tuple[str, str, Value]]:
        """The patterns that a name with this ending can match, each with its text before any wildcard."""
        found = []
        for pattern, value in self._patterns:
            own = _ending(pattern)
            if own == ending or "." not in own or _WILDCARD.search(own):
                found.append((_WILDCARD.split(pattern)[0], pattern, value))
        return found


def _ending(name: str) -> str:
    """From its last dot. Empty if it has none."""
    _, dot, suffix = name.rpartition(".")
    return dot + suffix if dot else ""
