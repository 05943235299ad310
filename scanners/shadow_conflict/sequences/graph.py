"""The migrations of one tree as a graph, whichever tool runs them."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from merge_system.plugin import Severity


class Claim(NamedTuple):
    """What only one migration of a `sequence` may have, such as `number 5`."""

    sequence: str
    what: str
    severity: Severity = "veto"


class Migration(NamedTuple):
    """`name` tells it from others with its claims. The up and down halves of one migration share it.

    Only a migration that names the ones before it has an `id`, and is part of a `chain`, which must have one head.
    """

    path: str
    name: str
    claims: tuple[Claim, ...] = ()
    chain: str = ""
    id: str = ""
    parents: tuple[str, ...] = ()
    children: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    """Must exist, and unlike `parents` may remain heads."""
    replaces: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    """Name a branch that is meant to have a head of its own."""
    remedy: str = ""


Branch = tuple[str, frozenset[str]]
"""A chain, and the labels that hold for a part of it."""


class Graph:
    def __init__(self, migrations: Iterable[Migration]) -> None:
        self.migrations = list(migrations)
        self.by_id = {migration.id: migration for migration in self.migrations if migration.id}
        self._replaced = {old: migration.id for migration in self.migrations for old in migration.replaces}
        self._parents: dict[str, set[str]] = defaultdict(set)
        for migration in self.migrations:
            for parent in migration.parents:
                self._link(parent, migration.id)
            for child in migration.children:
                self._link(migration.id, child)

    def _link(self, parent: str, child: str) -> None:
        parent, child = self._current(parent), self._current(child)
        if parent != child:
            self._parents[child].add(parent)

    def _current(self, identifier: str) -> str:
        """A squashed migration stands for those that it replaces, and may be squashed in turn."""
        seen = set()
        while identifier in self._replaced and identifier not in seen:
            seen.add(identifier)
            identifier = self._replaced[identifier]
        return identifier

    def has(self, identifier: str) -> bool:
        return self._current(identifier) in self.by_id

    def claimants(self) -> dict[Claim, dict[str, Migration]]:
        """For each claim, the migrations that make it, by name."""
        found: dict[Claim, dict[str, Migration]] = defaultdict(dict)
        for migration in self.migrations:
            for claim in migration.claims:
                found[claim].setdefault(migration.name, migration)
        return found

    def missing(self) -> dict[str, list[Migration]]:
        """For each id that no migration has, those that refer to it."""
        found = defaultdict(list)
        for migration in self.migrations:
            for identifier in (*migration.parents, *migration.children, *migration.needs):
                if not self.has(identifier):
                    found[identifier].append(migration)
        return found

    def heads(self) -> dict[Branch, list[Migration]]:
        followed = set().union(*self._parents.values())
        found = defaultdict(list)
        for identifier, migration in self.by_id.items():
            if identifier not in followed and identifier not in self._replaced:
                found[migration.chain, self._labels(identifier)].append(migration)
        return found

    def _labels(self, identifier: str) -> frozenset[str]:
        """A label holds for all that descends from its migration."""
        labels: set[str] = set()
        seen = {identifier}
        pending = [identifier]
        while pending:
            current = pending.pop()
            if current in self.by_id:
                labels.update(self.by_id[current].labels)
            new = self._parents.get(current, set()) - seen
            seen |= new
            pending += new
        return frozenset(labels)
