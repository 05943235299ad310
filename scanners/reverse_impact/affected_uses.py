"""Narrowing one side's lines down to those that a changed interface concerns, and judging them."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import PurePosixPath
from typing import NamedTuple, TypeVar

from merge_system.analysis.symbols.nodes import last_word
from merge_system.analysis.symbols.source import Definition, Source
from merge_system.plan.sides import other
from merge_system.plugin import BeyondLimits, ScanContext, Side
from merge_system.scan.changed_names import Lines, family_of, may_declare
from merge_system.system.parallel import spread
from merge_system.text.diff import word_set

from .compatibility import CompatibilityCheck, Misfit, describe
from .index import Index

Result = TypeVar("Result")
Edge = tuple[str, str, bytes]
"""A file that uses a changed name, the file that has it, and the name."""

_PARALLEL_FILES = 40
# Files that use a name lead to the same few definitions, which each worker would find and parse for itself.
_PARALLEL_USERS = 400


class Stale(NamedTuple):
    """A misfit as plain data, which a worker can hand back."""

    path: str
    line: int
    name: bytes
    problem: str
    change: str
    home: str
    marker: bytes
    is_veto: bool
    is_gone: bool


class Direction:
    """The lines that `side` wrote, against the interfaces that the merge takes from the other side."""

    def __init__(
        self, context: ScanContext, side: Side, lines: Mapping[str, Lines], before: Index, after: Index
    ) -> None:
        self._context, self._side, self._lines, self._before, self._after = context, side, lines, before, after
        self._homes: dict[tuple[str | None, bytes], list[str]] = defaultdict(list)
        self.unread: dict[str, None] = {}

    def _own_path(self, path: str) -> str:
        change = self._context.changes.get(path)
        return (change.name(self._side) if change else None) or path

    def _own(self, path: str) -> Source | None:
        return self._before.source(self._own_path(path))

    def run(self) -> tuple[list[Stale], list[Edge]]:
        changed: dict[str | None, set[bytes]] = defaultdict(set)
        for path, confirmed in self._confirmed(self._suspects()).items():
            changed[family_of(path)].update(confirmed)
            for name in confirmed:
                self._homes[family_of(path), name].append(path)
        for path in self._before.tree.keys() - self._after.tree.keys():
            folder = PurePosixPath(path).parent.name
            changed[family_of(path)] |= {_stem(path), *word_set(folder.encode(errors="replace"))}
        users = {
            path: names
            for path, lines in self._lines.items()
            if path in self._context.result
            if (names := (lines.used & changed[family_of(path)]) | (lines.used & lines.gone))
        }
        results = self._each(self._check, users, _PARALLEL_USERS).values()
        return [item for stale, _ in results for item in stale], [edge for _, edges in results for edge in edges]

    def _suspects(self) -> dict[str, frozenset[bytes]]:
        """By file, the names whose declarations may have changed, and that the side's lines have."""
        used: dict[str | None, set[bytes]] = defaultdict(set)
        for path, lines in self._lines.items():
            used[family_of(path)] |= lines.used
        suspects = {}
        for path, lines in self._lines.items():
            # A default export goes by the name of its file.
            by_file = family_of(path) == "typescript" and _stem(path) in used["typescript"]
            if names := lines.redeclared if by_file else lines.redeclared & used[family_of(path)]:
                suspects[path] = names
        return suspects

    def _confirmed(self, suspects: Mapping[str, frozenset[bytes]]) -> dict[str, list[bytes]]:
        """By file, the names that did change. That depends on the file alone, so the next scan need not parse it."""
        known: dict[object, list[bytes]] = self._context.memo.setdefault(Direction, {})
        keys = {}
        for path, names in suspects.items():
            own_path = self._own_path(path)
            keys[path] = (own_path, self._before.tree.get(own_path), path, self._after.tree.get(path), names)
        new = {path: names for path, names in suspects.items() if keys[path] not in known}
        for path, confirmed in self._each(self._changed_names, new, _PARALLEL_FILES).items():
            known[keys[path]] = confirmed
        return {path: known[key] for path, key in keys.items() if key in known}

    def _each(
        self, examine: Callable[[str, frozenset[bytes]], Result], names: Mapping[str, frozenset[bytes]], many: int
    ) -> dict[str, Result]:
        """Without the files that go to `unread`, because they or what they use cannot be parsed.

        Workers share the files where there are more than `many`.
        """
        changes, result = self._context.changes, self._context.result
        self._context.blobs.prefetch(
            e for p in names for e in (result.get(p), *(changes[p].versions[1:] if p in changes else ()))
        )

        def attempt(path: str) -> Result | None:
            with suppress(BeyondLimits):
                if path not in result or self._after.source(path):
                    return examine(path, names[path])
            return None

        found = dict(zip(names, spread(attempt, list(names), worthwhile=len(names) > many), strict=True))
        self.unread |= {path: None for path, outcome in found.items() if outcome is None}
        return {path: outcome for path, outcome in found.items() if outcome is not None}

    def _changed_names(self, path: str, names: frozenset[bytes]) -> list[bytes]:
        old, new = self._own(path), self._after.source(path)
        if old is None:
            return []
        changed = [name for name in names if self._has_changed(old, new, name)]
        if changed and re.search(rb"export default\b[^(\n]*\b(?:%b)\b" % b"|".join(changed), old.content):
            changed.append(_stem(path))
        return changed

    def _has_changed(self, old: Source, new: Source | None, name: bytes) -> bool:
        """Parsing is the cost, so each version is parsed only if the answer still hangs on it."""
        imported = [item for item in self._before.imports(old) if item.local == name]
        passed_on = {item[:3] for item in imported if item.shared}
        if passed_on and not (new and passed_on <= {item[:3] for item in self._after.imports(new) if item.shared}):
            return True
        if imported and not may_declare(old.content, name):
            return False
        had = _interfaces(self._before, old, name)
        return bool(had) and (new is None or not had <= _interfaces(self._after, new, name))

    def _check(self, path: str, names: frozenset[bytes]) -> tuple[list[Stale], list[Edge]]:
        own, source = self._own(path), self._after.source(path)
        if own is None or source is None:
            return [], []
        change = self._context.changes.get(path)
        other_version = self._context.blobs.read(change.entry(other(self._side))) if change else None
        theirs = set(other_version.split(b"\n")) if other_version else {b""}
        own_rows = {row for row, line in enumerate(source.lines, 1) if line not in theirs}
        judge = CompatibilityCheck(self._before, self._after, own, source)
        found: list[Misfit | None] = []
        local_names = {name for name in names if self._homes.get((family_of(path), name))}
        local_names |= names & source.unbound_since(own)
        import_rows: set[int] = set()
        for item in self._after.imports(source):
            rows = range(source.live.count(b"\n", 0, item.start) + 1, source.live.count(b"\n", 0, item.end) + 2)
            import_rows.update(rows)
            mentioned = word_set(b"%b %b" % (item.module, item.name or b""))
            if mentioned & names:
                local_names |= {item.local} if item.name in names or item.name == b"default" else set()
                written = not own_rows.isdisjoint(rows) and item[:3] in (mine[:3] for mine in self._before.imports(own))
                if written and (stale := judge.of_import(item)):
                    # The import is the finding, and not each use of its name.
                    found.append(stale)
                    local_names.discard(item.local)
        for name in sorted(local_names):
            changed = self._changed_definitions(path, name)
            found += (
                judge.of_use(use) or judge.by_name_alone(use, changed)
                for use in source.uses(name, own_rows - import_rows)
            )
            for method in source.definitions(name) if changed else ():
                if method.owner and method.parameters is not None and method.line in own_rows:
                    found += judge.of_implementation(method, changed)
        edges = [(path, home, name) for home, name in judge.reached if self._homes.get((family_of(path), name))]
        return [_as_data(path, item) for item in found if item], edges

    def _changed_definitions(self, user: str, name: bytes) -> list[Definition]:
        homes = filter(None, map(self._own, self._homes.get((family_of(user), name), [])[:20]))
        return [definition for home in homes for definition in home.definitions(name)]


def _stem(path: str) -> bytes:
    """The last word of a file's name, which any import of it has."""
    return last_word(path.rpartition("/")[2].partition(".")[0].encode(errors="replace"))


def _interfaces(index: Index, source: Source, name: bytes) -> set[object]:
    definitions = source.definitions(name)
    return {definition.interface for definition in (*definitions, *index.callable(definitions))}


def _as_data(path: str, found: Misfit) -> Stale:
    home = found.old.source.path if found.old else found.home
    marker = found.old.header if found.old else found.name
    return Stale(
        path,
        found.line,
        found.name,
        found.problem,
        describe(found),
        home,
        marker,
        found.severity == "veto",
        found.new is None,
    )
