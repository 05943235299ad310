"""What the readers build their parts with."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import overload

from merge_system.syntax.language import Part, Role, RoleKind

# In a build file, a list of these is a set.
SOURCE_FILE = rb"""["']?[\w$(){}/.+-]+\.(?:[ch](?:c|h|pp|xx)?|cuh?|hip|mm?|metal|[sS]|o|td|inc|go|rs|proto|ui)["']?"""


class Later(Sequence[Part]):
    """Children that are read when they are first asked for, so that a block which nobody changed costs nothing."""

    def __init__(self, read: Callable[[], Sequence[Part]]) -> None:
        self._read = read

    @cached_property
    def _parts(self) -> Sequence[Part]:
        return self._read()

    def __len__(self) -> int:
        return len(self._parts)

    def __iter__(self) -> Iterator[Part]:
        return iter(self._parts)

    @overload
    def __getitem__(self, index: int) -> Part: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Part]: ...
    def __getitem__(self, index: int | slice) -> Part | Sequence[Part]:
        return self._parts[index]


def spanning(kind: str, children: Sequence[Part], role: Role | None = None) -> Part:
    return Part(kind, children[0].start, children[-1].end, role, children)


def leaf(kind: str, parts: Sequence[Part], role: Role | None = None) -> Part:
    """One part in place of several, for text that is never merged piece by piece."""
    return Part(kind, parts[0].start, parts[-1].end, role)


def role_of(kind: RoleKind, name: bytes, *, key: bytes = b"", ordered: bool = False) -> Role:
    """Siblings may share the name, as two assignments to one variable do."""
    name = b" ".join(name.split())
    return Role(kind, name, b" ".join(key.split()) or name, repeats=True, ordered=ordered)


def without_outer_comments(kind: str, parts: Sequence[Part], role: Role | None = None) -> list[Part]:
    """One part around `parts`, with the comments at their end left outside: they are about what follows."""
    end = len(parts)
    while end > 1 and parts[end - 1].kind == "comment":
        end -= 1
    return [spanning(kind, parts[:end], role), *parts[end:]]
