"""Narrowing one side's lines down to those that a changed interface concerns, and judging them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import NamedTuple, TypeVar

from merge_system.analysis.symbols.captures import text_of
from merge_system.analysis.symbols.declared_names import may_declare
from merge_system.analysis.symbols.definitions import Definition
from merge_system.analysis.symbols.index import Index, callables
from merge_system.analysis.symbols.inference import Inference
from merge_system.analysis.symbols.source import Source
from merge_system.analysis.symbols.uses import Use
from merge_system.plan.sides import other
from merge_system.plugin import BeyondLimits, ScanContext, Side
from merge_system.syntax.languages import family_of, symbols_of
from merge_system.syntax.project_files import folder_of, name_of
from merge_system.system.memo import kept
from merge_system.system.parallel import spread
from merge_system.text.diff import word_set

from .changed_lines import Lines
from .compatibility import check_by_name_alone, check_import, check_use
from .exact_types import check_types
from .file_pair import FilePair
from .interfaces import check_implicit
from .literals import check_literals, check_match
from .misfit import Misfit, StaleUse, as_stale_use
from .overrides import check_override, check_subclass

Result = TypeVar("Result")
Edge = tuple[str, str, bytes]
"""A file that uses a changed name, the file that has it, and the name."""

_VERSION = re.compile(rb"\d\.\d")
_MAX_HOMES = 20
_PARALLEL_FILES = 40
# Files that use a name lead to the same few definitions, which each worker would find and parse for itself.
_PARALLEL_USERS = 400


class _Imported(NamedTuple):
    """What a file calls the changed names that it imports, by whether the import itself still works."""

    fitting: set[bytes]
    stale: set[bytes]


class SideCheck:
    """The lines that `side` wrote, against the interfaces that the merge takes from the other side."""

    def __init__(
        self, context: ScanContext, side: Side, lines: Mapping[str, Lines], before: Index, after: Index
    ) -> None:
        self._context, self._side, self._lines = context, side, lines
        self._before, self._after = before, after
        self._inferences = Inference(before), Inference(after)
        self._homes: dict[tuple[str | None, bytes], list[str]] = defaultdict(list)
        self.unread: dict[str, None] = {}

    def _own_path(self, path: str) -> str:
        change = self._context.changes.get(path)
        return (change.name(self._side) if change else None) or path

    def _own(self, path: str) -> Source | None:
        return self._before.source(self._own_path(path))

    def run(self) -> tuple[list[StaleUse], list[Edge]]:
        changed: dict[str | None, set[bytes]] = defaultdict(set)
        for path, confirmed in self._confirmed(self._suspects()).items():
            changed[family_of(path)].update(confirmed)
            for name in confirmed:
                self._homes[family_of(path), name].append(path)
        for family, words in (*self._words_of_changed_modules(), *self._dropped_settings()):
            changed[family] |= words
        users = {}
        for path, lines in self._lines.items():
            names = (lines.used & changed[family_of(path)]) | (lines.used & lines.gone)
            if names and path in self._context.result:
                users[path] = names
        stale: list[StaleUse] = []
        edges: list[Edge] = []
        for file_stale, file_edges in self._each(self._check, users, _PARALLEL_USERS).values():
            stale += file_stale
            edges += file_edges
        return stale, edges

    def _words_of_changed_modules(self) -> Iterator[tuple[str | None, set[bytes]]]:
        """By family, the name and the folder of each file that is gone. Any import of it has one of them.

        A file that lost an `export *` counts too, since its own lines never had the names that it passed on.
        """
        gone = self._before.tree.keys() - self._after.tree.keys()
        for path in gone | {path for path, lines in self._lines.items() if lines.drops_wildcard}:
            folder = name_of(folder_of(path))
            yield family_of(path), {_stem(path), *word_set(folder.encode(errors="replace"))}

    def _dropped_settings(self) -> Iterator[tuple[str | None, set[bytes]]]:
        """By family, the words of lines that are gone from files such as `go.mod`, and may have named a module."""
        families = {symbols.family: symbols.modules for symbols in filter(None, map(symbols_of, self._lines))}
        blobs = self._context.blobs
        for path, change in self._context.changes.items():
            for family, modules in families.items():
                if any(fnmatchcase(name_of(path), pattern) for pattern in modules.settings_files):
                    entries = (change.entry(self._side), self._after.tree.get(path))
                    own, result = (set(blobs.content(entry).split(b"\n")) for entry in entries)
                    # A dependency's line has a version, and names nothing in this repository.
                    yield family, word_set(b" ".join(line for line in own - result if not _VERSION.search(line)))

    def _suspects(self) -> dict[str, frozenset[bytes]]:
        """By file, the names whose declarations may have changed, and that the side's lines have."""
        used_in_family: dict[str | None, set[bytes]] = defaultdict(set)
        for path, lines in self._lines.items():
            used_in_family[family_of(path)] |= lines.used
        suspects = {}
        for path, lines in self._lines.items():
            used = used_in_family[family_of(path)]
            symbols = symbols_of(path)
            # A default export goes by the name of its file.
            is_used_by_file = symbols and symbols.modules.explicit_exports and _stem(path) in used
            names = lines.redeclared if is_used_by_file else lines.redeclared & used
            if names:
                suspects[path] = names
        return suspects

    def _confirmed(self, suspects: Mapping[str, frozenset[bytes]]) -> dict[str, list[bytes]]:
        """By file, the names that did change. That depends on the file alone, so the next scan need not parse it."""
        known: dict[object, list[bytes]] = kept(self._context.memo, "changed names")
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
        """Examines each file with its names. Workers share the files where there are more than `many`.

        A file goes to `unread` instead if it, or one that it uses, cannot be parsed.
        """
        changes, result = self._context.changes, self._context.result
        entries = [result.get(path) for path in names]
        for path in changes.keys() & names.keys():
            entries += (changes[path].fork, changes[path].upstream)
        self._context.blobs.prefetch(entries)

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
        if self._lines[path].has_left_package:
            new = None
        changed = [name for name in names if self._has_changed(old, new, name)]
        if changed and re.search(rb"export default\b[^(\n]*\b(?:%b)\b" % b"|".join(changed), old.content):
            changed.append(_stem(path))
        return changed

    def _has_changed(self, old: Source, new: Source | None, name: bytes) -> bool:
        """Parsing is the cost, so each version is parsed only if the answer still depends on it."""
        imported = [item for item in self._before.imports(old) if item.local == name]
        passed_on = {item.meaning for item in imported if item.shared}
        if passed_on and not passed_on <= self._passed_on_by(new):
            return True
        if imported and not may_declare(old.content, name):
            return False
        had = _interfaces(old, name)
        if not had:
            return False
        return new is None or not had <= _interfaces(new, name)

    def _passed_on_by(self, source: Source | None) -> set[object]:
        """The imports of a file of the result that its own importers get too."""
        if source is None:
            return set()
        return {item.meaning for item in self._after.imports(source) if item.shared}

    def pair(self, path: str) -> FilePair | None:
        own, source = self._own(path), self._after.source(path)
        if own is None or source is None:
            return None
        return FilePair(*self._inferences, own, source, self._written_rows(source))

    def _check(self, path: str, names: frozenset[bytes]) -> tuple[list[StaleUse], list[Edge]]:
        """Judges the side's lines in one file, as far as they have one of `names`."""
        pair = self.pair(path)
        if pair is None:
            return [], []
        own, source, own_rows = pair.own, pair.source, set(pair.rows)
        # These are checked even where no changed definition is known, as the file may now bind them differently.
        rebound = names & (source.rebound_since(own) if source.calls.exact_types else source.unbound_since(own))
        changed = {name: self._changed_definitions(own, name) for name in names}
        # A name that another file passes on from elsewhere has no definition there.
        if source.modules.scope == "file":
            rebound |= {name for name in names if self._homes_of(path, name) and not changed[name]}
        found, imported = self._check_imports(pair, own_rows, names)
        # A stale import is the finding, and not each use of its name.
        local_names = ({name for name in names if changed[name]} | rebound | imported.fitting) - imported.stale
        if any(definition.demands for definitions in changed.values() for definition in definitions):
            local_names.add(b"Self")
        import_rows = {row for item in self._after.imports(source) if item.local for row in item.lines}
        for name in sorted(local_names):
            definitions = changed.get(name, [])
            is_member_only = name not in rebound and name not in imported.fitting and _are_members(definitions)
            for use in source.uses(name, own_rows - import_rows):
                if use.is_member or not is_member_only:
                    found += _stale_use(pair, use, definitions)
            if definitions:
                found += _stale_methods(pair, source.definitions(name), own_rows, definitions)
        edges = [(path, home, name) for home, name in pair.reached if self._homes_of(path, name)]
        return [as_stale_use(path, misfit) for misfit in found], edges

    def _check_imports(
        self, pair: FilePair, own_rows: set[int], names: frozenset[bytes]
    ) -> tuple[list[Misfit], _Imported]:
        own_imports = {item.meaning for item in self._before.imports(pair.own)}
        found = []
        imported = _Imported(set(), set())
        for item in self._after.imports(pair.source):
            if names.isdisjoint(word_set(b"%b %b" % (item.module, item.name or b""))):
                continue
            is_own = not own_rows.isdisjoint(item.lines) and item.meaning in own_imports
            if is_own and (misfit := check_import(pair, item)):
                found.append(misfit)
                imported.stale.add(item.local)
            elif item.name in names or item.name == b"default":
                imported.fitting.add(item.local)
        return found, imported

    def _written_rows(self, source: Source) -> set[int]:
        """The numbers of the result's lines that the other side lacks."""
        change = self._context.changes.get(source.path)
        their_entry = change.entry(other(self._side)) if change else None
        theirs = set(self._context.blobs.content(their_entry).split(b"\n"))
        return {row for row, line in enumerate(source.lines, 1) if line not in theirs}

    def _homes_of(self, user: str, name: bytes) -> list[str]:
        """The files in which the name changed, among those that the file `user` can call."""
        return self._homes.get((family_of(user), name), [])

    def _changed_definitions(self, user: Source, name: bytes) -> list[Definition]:
        homes = filter(None, map(self._own, self._homes_of(user.path, name)[:_MAX_HOMES]))
        return [found for home in homes for found in home.definitions(name) if _may_concern(found, user)]


def _may_concern(definition: Definition, user: Source) -> bool:
    """A quick test, where a package is a folder: another package sees only public names, most through its name."""
    folder = folder_of(definition.source.path)
    if user.modules.scope != "folder" or folder == folder_of(user.path):
        return True
    if definition.owner:
        # The class may be private, and still be handed out.
        return definition.name[:1].isupper()
    return definition.is_public and name_of(folder).encode(errors="replace") in user.content


def _are_members(definitions: Sequence[Definition]) -> bool:
    """Whether a bare name can mean none of them."""
    return bool(definitions) and all(found.owner and not found.source.classes.implicit_this for found in definitions)


def _stale_use(pair: FilePair, use: Use, changed: Sequence[Definition]) -> list[Misfit]:
    misfit = check_use(pair, use) or check_by_name_alone(pair, use, changed)
    if misfit and misfit.severity == "veto":
        return [misfit]
    found = [*check_literals(pair, use), *check_subclass(pair, use), *check_match(pair, use)]
    if pair.source.calls.exact_types:
        found += check_types(pair, use)
    # A guess gives way to anything that is more exact.
    return [misfit] if misfit and not found else found


def _stale_methods(
    pair: FilePair, definitions: Iterable[Definition], rows: set[int], changed: Sequence[Definition]
) -> Iterator[Misfit]:
    for method in definitions:
        if not method.owner or method.parameters is None or method.line not in rows:
            continue
        if pair.source.classes.implicit_interfaces:
            yield from check_implicit(pair, method, changed)
        elif misfit := check_override(pair, method):
            yield misfit


def _stem(path: str) -> bytes:
    """The last word of a file's name, which any import of it has."""
    words = re.findall(rb"\w+", name_of(path).partition(".")[0].encode(errors="replace"))
    return words[-1] if words else b""


def _interfaces(source: Source, name: bytes) -> set[object]:
    definitions = source.definitions(name)
    return {(found.interface, _demands_behind(found)) for found in (*definitions, *callables(definitions))}


def _demands_behind(definition: Definition) -> frozenset[bytes]:
    """What a class in the same file demands of those who use this name without naming the class.

    That is the interface around a Go method, or the type of a component's props or of a function's options.
    """
    source = definition.source
    if source.classes.implicit_interfaces:
        names = {definition.owner or b""}
    elif source.modules.explicit_exports and definition.function:
        names = word_set(text_of(definition.function.part("parameters") or definition.function.part("parameter")))
    else:
        return frozenset()
    return frozenset().union(*(found.demands for name in names for found in source.definitions(name)))
