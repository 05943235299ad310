"""Which files rest on which. Modules are matched by name alone, so the graph errs towards too many edges."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from merge_system.plugin import GateContext, Reach
from merge_system.syntax.languages import family_of
from merge_system.syntax.project_files import outward

if TYPE_CHECKING:
    import networkx

_IMPORT = re.compile(
    rb"^[ \t]*+(?:import|from|(?:pub )?use|using|mod|require\w*|source|\#[ \t]*include)\b(?:[^\n(]*+\([^)]*+\)|[^\n]*+)"
    rb"|\b(?:from|require|import|import_module|mock|patch)[ (]*+['\"`][^'\"`\n]*+",
    re.MULTILINE,
)
_NAME = re.compile(rb"[\w\x80-\xff-]+")
_STAND_FOR_THEIR_FOLDER = ("__init__", "index", "mod", "lib", "main")
# Files of one folder see each other without an import.
_PACKAGE_PER_FOLDER = ("go", "java", "c_sharp", "swift")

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
        imported = {
            oid: set(_NAME.findall(b" ".join(_IMPORT.findall(content or b""))))
            for oid, content in self._scan.blobs.stream(sources.values())
        }
        graph: networkx.DiGraph[Node] = networkx.DiGraph()
        graph.add_nodes_from(sources)
        for path, entry in sources.items():
            family, folder = family_of(path) or "", posixpath.dirname(path)
            names = (name.decode(errors="replace") for name in imported.get(entry.oid, ()))
            graph.add_edges_from((path, (family, name)) for name in names)
            graph.add_edges_from(((family, name), path) for name in _module_names(path))
            graph.add_edges_from((path, other) for other in _implied(path) if other in sources)
            if family in _PACKAGE_PER_FOLDER:
                graph.add_edge(path, (family, f"{folder}/"))
                graph.add_edge((family, f"{folder}/"), path)
            # A Go module's own path is not its folder's name, so any of its files may use its top package.
            for top in outward(path) if family == "go" else ():
                if posixpath.join(top, "go.mod") in tree:
                    graph.add_edge(path, (family, f"{top}/"))
        reaches = (item for item in self._found if isinstance(item, Reach))
        graph.add_edges_from((user, item.path) for item in reaches for user in item.users)
        return graph

    def users_of(self, paths: Iterable[str]) -> set[str]:
        """`paths`, and every file that rests on one of them."""
        import networkx

        layers = networkx.bfs_layers(self._graph.reverse(copy=False), [path for path in paths if path in self._graph])
        return {node for layer in layers for node in layer if isinstance(node, str)}

    def distances_from(self, path: str) -> dict[Node, int]:
        import networkx

        return (
            dict(networkx.single_source_shortest_path_length(self._graph, path)) if path in self._graph else {path: 0}
        )


def _module_names(path: str) -> list[str]:
    *folders, name = path.split("/")
    stem = name.partition(".")[0]
    if stem == "__init__" or path.endswith(".go"):
        return folders[-1:]
    return [stem, *folders] if stem in _STAND_FOR_THEIR_FOLDER else [stem]


def _implied(path: str) -> Iterator[str]:
    """What is loaded with a file, or may be imported by it without a name."""
    names = {"python": ("__init__.py", "conftest.py"), "typescript": ("index.ts", "index.js")}
    return (posixpath.join(folder, name) for folder in outward(path) for name in names.get(family_of(path) or "", ()))
