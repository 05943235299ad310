"""Which keys cannot stand together."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import islice

from merge_system.syntax.language import Key

# Without these limits, a file of nothing but conditions would take quadratic time.
_MAX_BRANCHES = 200
_MAX_DEPTH = 20


def collisions(keys: Iterable[Key]) -> Iterator[list[Key]]:
    """Each list has two or more keys with one name in one scope, in the order given."""
    namesakes: dict[Hashable, list[Key]] = defaultdict(list)
    for key in keys:
        namesakes[key.noun, key.scope, key.name].append(key)
    for group in namesakes.values():
        if len(group) > 1 and len(together := _in_effect_together(group)) > 1:
            yield together


def _in_effect_together(keys: list[Key]) -> list[Key]:
    """The most keys that are certain to meet. Nothing is known of how two different conditions relate."""
    most: list[Key] = []
    for conditions in islice(dict.fromkeys(key.conditions for key in keys), _MAX_BRANCHES):
        in_effect = [key for key in keys if key.conditions <= conditions]
        if len(in_effect) > len(most):
            most = in_effect
    return most


class Branches:
    """Follows a file's `if`, `else` and `end`, to tell under which conditions a line is in effect."""

    def __init__(self) -> None:
        self._open: list[list[bytes]] = []
        self.conditions: frozenset[bytes] = frozenset()

    def open(self, condition: bytes) -> None:
        self._open.append([b" ".join(condition.split())])
        self._update()

    def otherwise(self, condition: bytes) -> None:
        """An `else`, or with a condition an `else if`."""
        if self._open:
            branch = self._open[-1]
            branch[-1] = b"else of " + branch[-1]
            if condition.strip():
                branch.append(b" ".join(condition.split()))
            self._update()

    def close(self) -> None:
        if self._open:
            self._open.pop()
            self._update()

    def _update(self) -> None:
        innermost = self._open[-_MAX_DEPTH:]
        self.conditions = frozenset(condition for branch in innermost for condition in branch[-_MAX_DEPTH:])
