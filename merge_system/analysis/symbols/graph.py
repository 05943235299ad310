"""Which files depend on which. The graph grows only around the files that it is asked about.

An edge leads from a file to a `_Key`, which is something that it needs, and from there to each file that provides it.
A package with many files and many importers thus takes few edges.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from merge_system.analysis.symbols.library import Library
from merge_system.git.objects import Tree
from merge_system.git.repo import decode, encode
from merge_system.syntax.imports import Import
from merge_system.syntax.languages import family_of, symbols_of
from merge_system.syntax.project_files import ProjectFiles, folder_of, joined, name_of, outward, stem_of
from merge_system.syntax.symbol_rules import Modules
from merge_system.text.diff import word_set
from merge_system.text.limits import BeyondLimits
from merge_system.text.search import WordSearch

if TYPE_CHECKING:
    import networkx

_NAME = re.compile(r"[\w-]+")


class _Key(NamedTuple):
    """`text` is the path of a file, of a file without its ending, or of a folder or its tests; or it is a name."""

    kind: Literal["file", "stem", "folder", "tests", "name", "folder name"]
    text: str
    family: str | None = None


_Node = str | _Key


class ImportGraph:
    """The resolved imports between the source files of `tree`.

    It errs towards an edge: an import that cannot be resolved leads to every file of that name, and
    where code needs no import, so does the mere name. `uses` are more edges, from a file to one that it uses.
    """

    def __init__(self, tree: Tree, library: Library, *, uses: Iterable[tuple[str, str]] = ()) -> None:
        self._tree, self._library = tree, library
        self._files = ProjectFiles(tree, library.blobs)
        self._read: set[str] = set()
        self._needs: dict[str, set[_Key]] = defaultdict(set)
        self._new_edges: list[tuple[_Node, _Node]] = []
        self._users: dict[_Key, set[str]] = defaultdict(set)
        self._explored: set[str] = set()
        self._searches: dict[str | None, WordSearch[str]] = {}
        self._searched: set[tuple[str | None, bytes]] = set()
        for user, path in uses:
            self._add_needs(user, [_Key("file", path)])

    def users_of(self, paths: Iterable[str]) -> set[str]:
        """`paths`, and every file that depends on one of them."""
        start = set(paths)
        pending = set(start)
        while pending:
            pending |= self._explore_users(pending.pop())
        if all(self._direct_users(path) <= start for path in start):
            return start
        import networkx

        layers = networkx.bfs_layers(self._graph(start).reverse(copy=False), list(start))
        return {node for layer in layers for node in layer if isinstance(node, str)}

    def distances_from(self, path: str) -> dict[str, int]:
        """For each file that `path` depends on, the least number of imports that lead there."""
        import networkx

        pending = [path]
        seen: set[_Key] = set()
        while pending:
            user = pending.pop()
            self._read_needs([user])
            for key in self._needs[user] - seen:
                seen.add(key)
                providers = self._providers.get(key, ())
                self._new_edges += [(key, provider) for provider in providers]
                pending += providers
        lengths = networkx.single_source_shortest_path_length(self._graph([path]), path)
        return {node: length // 2 for node, length in lengths.items() if isinstance(node, str)}

    @cached_property
    def _digraph(self) -> "networkx.DiGraph[_Node]":
        import networkx  # takes a sixth of a small sync's time, so edges wait in a list until a walk needs them

        return networkx.DiGraph()

    def _graph(self, start: Iterable[str]) -> "networkx.DiGraph[_Node]":
        self._digraph.add_nodes_from(start)
        self._digraph.add_edges_from(self._new_edges)
        self._new_edges.clear()
        return self._digraph

    def _explore_users(self, path: str) -> set[str]:
        """Adds the edges into a file. Returns its users that are not explored yet."""
        if path in self._explored:
            return set()
        self._explored.add(path)
        self._read_needs(self._possible_users(path))
        self._new_edges += [(key, path) for key in self._provided_by(path)]
        return self._direct_users(path) - self._explored

    def _direct_users(self, path: str) -> set[str]:
        return {user for key in self._provided_by(path) for user in self._users.get(key, ())}

    def _possible_users(self, path: str) -> list[str]:
        """The files near it, and those that have a word by which an import may name it."""
        family, modules, folder = family_of(path), _modules_of(path), folder_of(path)
        if family is None:
            return []
        # `import ".."` has no such word, and a `conftest.py` is not imported at all.
        if stem_of(path) in modules.folder_stems or name_of(path) in modules.folder_files:
            found = [other for other in self._by_family[family] if other.startswith(f"{folder}/".lstrip("/"))]
        else:
            found = list(self._files.in_folder(folder))
        for name in (name_of(folder), *self._names_of(path)):
            word = max(word_set(encode(name)), key=len, default=b"")
            if word and (family, word) not in self._searched:
                self._searched.add((family, word))
                found += self._search(family).holding(word)
        return found

    @cached_property
    def _by_family(self) -> dict[str | None, list[str]]:
        found = defaultdict(list)
        for path in self._tree:
            found[family_of(path)].append(path)
        return found

    def _search(self, family: str) -> WordSearch[str]:
        if family not in self._searches:
            blobs, paths = self._library.blobs, self._by_family[family]
            blobs.prefetch(map(self._tree.get, paths))
            self._searches[family] = WordSearch((path, blobs.content(self._tree.get(path))) for path in paths)
        return self._searches[family]

    def _names_of(self, path: str) -> set[str]:
        """The names by which other code may mean this file."""
        modules, stem = _modules_of(path), stem_of(path)
        names = set() if modules.scope == "folder" else {stem}
        if stem in modules.folder_stems or modules.scope == "folder":
            names.add(name_of(folder_of(path)))
        if modules.scope == "global":
            # `mail_box.rb` is loaded where code says `MailBox`.
            names.add(stem.title().replace("_", ""))
        if modules.other_names:
            names.update(modules.other_names(self._files, path))
        return {parts[-1] for parts in map(_NAME.findall, names) if parts}

    def _provided_by(self, path: str) -> Iterator[_Key]:
        yield _Key("file", path)
        family = family_of(path)
        if family is None:
            return
        if path.endswith(_modules_of(path).tests):
            # What a test imports is nothing to the importers of its package.
            yield _Key("tests", folder_of(path), family)
            return
        yield _stem_key(path)
        yield _Key("folder", folder_of(path), family)
        yield _Key("folder name", name_of(folder_of(path)), family)
        for name in self._names_of(path):
            yield _Key("name", name, family)

    @cached_property
    def _providers(self) -> dict[_Key, list[str]]:
        found = defaultdict(list)
        for path in filter(family_of, self._tree):
            for key in self._provided_by(path):
                found[key].append(path)
        return found

    def _add_needs(self, user: str, keys: Iterable[_Key]) -> None:
        for key in set(keys):
            self._needs[user].add(key)
            self._users[key].add(user)
            self._new_edges.append((user, key))

    def _read_needs(self, paths: Iterable[str]) -> None:
        new = {path for path in paths if path not in self._read and family_of(path)}
        self._read |= new
        self._library.blobs.prefetch(map(self._tree.get, new))
        for path in new:
            imports = self._imports_of(path)
            for item in imports or ():
                self._add_needs(path, self._needed_by_import(path, item))
            self._add_needs(path, self._needed_without_import(path, is_unread=imports is None))

    def _imports_of(self, path: str) -> list[Import] | None:
        """None where the file cannot be parsed."""
        source = self._library.source(self._tree, path)
        try:
            return source.imports if source else None
        except BeyondLimits:
            return None

    def _needed_by_import(self, user: str, item: Import) -> Iterator[_Key]:
        found = _modules_of(user).files_of(self._files, user, item)
        # `a.d.ts` and `a.h` stand for `a.js` and `a.c`.
        yield from map(_stem_key, found)
        if found or not item.module:
            return
        for name in _names_in(item, _modules_of(user)):
            yield _Key("name", name, family_of(user))
            if item.optional:
                # The file's name may be added at run time, as in import(`./locales/${name}`).
                yield _Key("folder name", name, family_of(user))

    def _needed_without_import(self, user: str, *, is_unread: bool) -> Iterator[_Key]:
        modules, family = _modules_of(user), family_of(user)
        if modules.folder_is_unit:
            yield _Key("folder", folder_of(user), family)
        if user.endswith(modules.tests):
            yield _Key("tests", folder_of(user), family)
        for folder in outward(user):
            loaded_too = (joined(folder, name) for name in modules.folder_files)
            yield from (_Key("file", path) for path in loaded_too if path in self._tree)
        if is_unread or modules.paths_in_code or modules.scope in ("global", "package"):
            text = decode(self._library.blobs.content(self._tree.get(user)))
            named = {_Key("name", name, family) for name in {*_NAME.findall(text), *re.findall(r"\w+", text)}}
            yield from named & self._providers.keys()


def _modules_of(path: str) -> Modules:
    symbols = symbols_of(path)
    return symbols.modules if symbols else Modules()


def _names_in(item: Import, modules: Modules) -> list[str]:
    """The parts of an import that may be the name of a file or a package."""
    names = _NAME.findall(decode(item.module))
    if modules.scope == "folder":
        return [decode(modules.local_name(item.module)), *names[-1:]]
    if item.name and not modules.explicit_exports:
        names.append(decode(item.name))
    return names


def _stem_key(path: str) -> _Key:
    return _Key("stem", joined(folder_of(path), stem_of(path)), family_of(path))
