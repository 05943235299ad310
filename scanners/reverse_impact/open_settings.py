"""Imports that are resolved by a file with an open question, such as a `tsconfig.json` in conflict."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from merge_system.analysis.symbols.library import Library
from merge_system.git.objects import edited
from merge_system.plan.sides import SIDES
from merge_system.plugin import ScanContext, Unchecked
from merge_system.syntax.languages import family_of, languages
from merge_system.syntax.project_files import ProjectFiles, name_of

from .misfit import StaleUse


class OpenSettings:
    """What such a file says is known only as far as both sides' versions of it agree.

    `tree` is the result with the fork's version of each, so that no conflict markers are read.
    """

    def __init__(self, context: ScanContext, library: Library) -> None:
        self._library = library
        # A tsconfig may extend a file of any name.
        self._open = sorted(path for path in context.undecided if not family_of(path) and path in context.result)
        trees = []
        for side in SIDES:
            versions = {path: context.changes[path].entry(side) for path in self._open}
            trees.append(edited(context.result, {path: entry for path, entry in versions.items() if entry}))
        self.tree = trees[0]
        self._versions = [ProjectFiles(tree, context.blobs) for tree in trees]

    def unchecked(self) -> Iterator[Unchecked]:
        symbols = filter(None, (language.symbols for language in languages().values()))
        patterns = {pattern for each in symbols for pattern in each.modules.settings_files}
        for path in self._open:
            if any(fnmatchcase(name_of(path), pattern) for pattern in patterns):
                yield Unchecked(path, "waits for an answer, and so do the imports that depend on it")

    def settled(self, stale: Sequence[StaleUse]) -> list[StaleUse]:
        """The uses in those files whose imports lead to the same modules whichever side is chosen."""
        if not self._open:
            return list(stale)
        waiting = set(filter(self._depends_on_answer, {item.path for item in stale}))
        return [item for item in stale if item.path not in waiting]

    def _depends_on_answer(self, path: str) -> bool:
        source = self._library.source(self.tree, path)
        if source is None:
            return False
        for item in self._library.imports(source):
            by_fork, by_upstream = (source.modules.files_of(files, path, item) for files in self._versions)
            if by_fork != by_upstream:
                return True
        return False
