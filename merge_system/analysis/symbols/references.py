"""The files that a file names by their paths, in one tree."""

from collections.abc import Iterator
from typing import NamedTuple

from merge_system.analysis.symbols.library import Library
from merge_system.git.objects import Tree
from merge_system.git.repo import decode
from merge_system.syntax.imports import Import
from merge_system.syntax.path_reader import NamedPath, read_paths
from merge_system.syntax.path_rules import path_rules_of
from merge_system.syntax.project_files import ProjectFiles, folder_of, joined, name_of, outward, stem_of
from merge_system.syntax.reads import Reads


class Reference(NamedTuple):
    """`targets` are the files or folders that `text` may mean. There are none if it leads nowhere in the tree."""

    text: str
    line: int
    targets: list[str]
    item: Import | None = None
    """The import, if it is one."""


class References:
    """The methods that read a file may raise `BeyondLimits`."""

    def __init__(self, tree: Tree, library: Library, reads: Reads | None = None) -> None:
        self.tree, self._library = tree, library
        self._files = ProjectFiles(tree, library.blobs, reads)

    def has(self, path: str) -> bool:
        return path in self._files or self._files.has_folder(path)

    def paths(self, path: str) -> Iterator[Reference]:
        """Those that a build, a stylesheet or a compiler needs, apart from imports."""
        self._files.reads.file(path)
        rules, entry = path_rules_of(path), self.tree.get(path)
        if rules is None or entry is None or not entry.is_file:
            return
        named = read_paths(path, self._library.blobs.content(entry), rules)
        for found in named.paths:
            yield Reference(found.text, found.line, self._targets(path, found, named.folders))

    def imports(self, path: str) -> Iterator[Reference]:
        self._files.reads.file(path)
        source = self._library.source(self.tree, path)
        if source is None:
            return
        for item in source.imports:
            targets = source.modules.files_of(self._files, path, item)
            yield Reference(decode(item.module), item.first_line, targets, item)

    def _targets(self, user: str, found: NamedPath, other_starts: set[str]) -> list[str]:
        name = name_of(found.text)
        parts = {"path": found.text, "folder": found.text.removesuffix(name), "name": name, "module": stem_of(user)}
        parts["stem"] = found.text.rpartition(".")[0]
        tails = [form.format_map(parts) for form in found.forms]
        starts = list(outward(user)) if found.outward else [folder_of(user)]
        candidates = [joined(start, tail) for start in starts for tail in tails]
        targets = list(filter(self.has if found.may_be_folder else self._files.__contains__, candidates))
        if other_starts:
            for tail in map(joined, tails):
                namesakes = self._files.ending_in(tail)
                targets += [path for path in namesakes if name_of(path[: -len(tail) - 1]) in other_starts]
        return targets
