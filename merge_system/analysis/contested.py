"""The units that both sides changed, each in its own way."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from merge_system.analysis.changes import Side
from merge_system.analysis.key_names import key_name
from merge_system.analysis.matching import Matching
from merge_system.analysis.reading import read_versions
from merge_system.analysis.units import Unit


class Contest(NamedTuple):
    """A unit in the three versions. It has no `base` if both sides added it, and a side lacks it if it deleted it.

    `inner` has the contests among its children.
    """

    base: Unit | None
    fork: Unit | None
    upstream: Unit | None
    inner: Sequence["Contest"] = ()

    @property
    def units(self) -> tuple[Unit | None, Unit | None, Unit | None]:
        return self.base, self.fork, self.upstream

    @property
    def any_unit(self) -> Unit:
        unit = self.base or self.fork
        assert unit is not None
        return unit

    def of(self, side: Side) -> Unit | None:
        return self.fork if side == "fork" else self.upstream


class Contests:
    """`versions` are the base, the fork and upstream, and may go on with a result."""

    def __init__(self, path: str, versions: Sequence[bytes]) -> None:
        self.roots = read_versions(path, versions)
        base, fork, upstream, *_ = self.roots
        self.by_fork, self.by_upstream = Matching(base, fork), Matching(base, upstream)

    @cached_property
    def outermost(self) -> list[Contest]:
        base, fork, upstream, *_ = self.roots
        return list(self._among_children(base, fork, upstream))

    def innermost(self) -> Iterator[Contest]:
        pending = self.outermost[::-1]
        while pending:
            contest = pending.pop()
            pending += reversed(contest.inner)
            if not contest.inner:
                yield contest

    def _among_children(self, base: Unit | None, fork: Unit, upstream: Unit) -> Iterator[Contest]:
        for old in base.children if base else ():
            ours = self.by_fork.new(old, moves=False)
            if _are_alike(old, ours):
                continue
            theirs = self.by_upstream.new(old, moves=False)
            if not _are_alike(old, theirs) and not _are_alike(ours, theirs):
                yield self._contest(old, ours, theirs)
        added_by_fork = _added_keys(self.by_fork, fork)
        for name, theirs in _added_keys(self.by_upstream, upstream).items() if added_by_fork else ():
            ours = added_by_fork.get(name)
            if ours and not ours.is_like(theirs):
                yield self._contest(None, ours, theirs)

    def _contest(self, base: Unit | None, fork: Unit | None, upstream: Unit | None) -> Contest:
        if fork is None or upstream is None:
            return Contest(base, fork, upstream)
        return Contest(base, fork, upstream, list(self._among_children(base, fork, upstream)))


def _are_alike(one: Unit | None, other: Unit | None) -> bool:
    if one is None or other is None:
        return one is other
    return one.is_like(other)


def _added_keys(made: Matching, owner: Unit) -> dict[str, Unit]:
    """A name that was added twice names no one unit, and is left out."""
    added: dict[str, list[Unit]] = {}
    for child in owner.children:
        if made.old(child, moves=False) is None and (name := key_name(child)):
            added.setdefault(name, []).append(child)
    return {name: units[0] for name, units in added.items() if len(units) == 1}
