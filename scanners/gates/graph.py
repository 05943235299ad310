"""Which files depend on which. Modules are matched by name alone, so the graph errs towards too many edges."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from merge_system.git.objects import Entry, Tree
from merge_system.plugin import GateContext, Reach
from merge_system.syntax.import_reader import read_imports
from merge_system.syntax.languages import BUILT_IN, family_of, language_of, symbols_of
from merge_system.syntax.project_files import outward
from merge_system.syntax.symbol_rules import Symbols

if TYPE_CHECKING:
    import networkx

_IMPORT = re.compile(
    rb"^[ \t]*+(?:import|from|(?:pub )?use|using|mod|require\w*|source|\#[ \t]*include)\b(?:[^\n(]*+\([^)]*+\)|[^\n]*+)"
    rb"|\b(?:from|require|import|import_module|mock|patch)[ (]*+['\"`][^'\"`\n]*+",
    re.MULTILINE,
)
_NAME = re.compile(rb"[\w\x80-\xff-]+")
_NAMED_AFTER_FOLDER = ("__init__", "index", "mod", "lib", "main")

Node = str | tuple[str, str]


class ImportGraph:
    """An edge leads from a file to what it uses, by way of the names that it imports."""

    def __init__(self, context: GateContext) -> None:
        self._scan, self._found = context.scan, context.found

    @cached_property
    def _graph(self) -> "networkx.DiGraph[Node]":
        import networkx  # slow to import

        tree = {**self._scan.fork, **self._scan.result}
        sources = {path: entry for path, entry in tree.items() if family_of(path)}
        imported = {}
        for oid, content in self._scan.blobs.stream(sources.values()):
            imports = b" ".join(_IMPORT.findall(content)) if content else b""
            imported[oid] = {name.decode(errors="replace") for name in _NAME.findall(imports)}
        graph: networkx.DiGraph[Node] = networkx.DiGraph()
        graph.add_nodes_from(sources)
        for path, entry in sources.items():
            symbols = symbols_of(path)
            assert symbols is not None
            graph.add_edges_from((path, (symbols.family, name)) for name in imported.get(entry.oid, ()))
            graph.add_edges_from((path, (symbols.family, name)) for name in self._plug_in_imports(path, entry, symbols))
            graph.add_edges_from(((symbols.family, name), path) for name in _module_names(path, symbols))
            graph.add_edges_from(_edges_without_import(path, symbols, tree))
        reaches = (item for item in self._found if isinstance(item, Reach))
        graph.add_edges_from((user, item.path) for item in reaches for user in item.users)
        return graph

    def _plug_in_imports(self, path: str, entry: Entry, symbols: Symbols) -> Iterator[str]:
        """The quick pattern knows only the imports of the built-in languages, so a plug-in's own reader is asked."""
        language = language_of(path)
        if language is None or language in BUILT_IN:
            return
        for item in read_imports(language, self._scan.blobs.content(entry)):
            for name in _NAME.findall(b"%b %b" % (item.module, item.name or b"")):
                yield name.decode(errors="replace")

    def users_of(self, paths: Iterable[str]) -> set[str]:
        """`paths`, and every file that depends on one of them."""
        import networkx

        layers = networkx.bfs_layers(self._graph.reverse(copy=False), [path for path in paths if path in self._graph])
        return {node for layer in layers for node in layer if isinstance(node, str)}

    def distances_from(self, path: str) -> dict[Node, int]:
        import networkx

        if path not in self._graph:
            return {path: 0}
        return dict(networkx.single_source_shortest_path_length(self._graph, path))


def _module_names(path: str, symbols: Symbols) -> list[str]:
    """The names by which an import may mean this file."""
    *folders, name = path.split("/")
    stem = name.partition(".")[0]
    if stem == "__init__" or symbols.modules.scope == "folder":
        return folders[-1:]
    return [stem, *folders] if stem in _NAMED_AFTER_FOLDER else [stem]


def _edges_without_import(path: str, symbols: Symbols, tree: Tree) -> Iterator[tuple[Node, Node]]:
    modules = symbols.modules
    if modules.folder_is_unit:
        own_folder = (symbols.family, f"{posixpath.dirname(path)}/")
        yield path, own_folder
        yield own_folder, path
    for folder in outward(path):
        for name in modules.folder_files:
            if (loaded_too := posixpath.join(folder, name)) in tree:
                yield path, loaded_too
        # A manifest such as go.mod gives its folder another name, so any file below may be importing that folder.
        if modules.manifest and posixpath.join(folder, modules.manifest) in tree:
            yield path, (symbols.family, f"{folder}/")
