"""Imports that are resolved by a file with an open question, such as a `tsconfig.json` in conflict.

What such a file says is known only as far as both sides' versions of it agree.
"""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import partial

from merge_system.plugin import Unchecked
from merge_system.syntax.languages import languages
from merge_system.syntax.project_files import ProjectFiles, name_of

from .misfit import StaleUse
from .trees import Trees


def waiting_settings(trees: Trees) -> Iterator[Unchecked]:
    symbols = filter(None, (language.symbols for language in languages().values()))
    patterns = {pattern for each in symbols for pattern in each.modules.settings_files}
    for path in trees.open_settings:
        if any(fnmatchcase(name_of(path), pattern) for pattern in patterns):
            yield Unchecked(path, "waits for an answer, and so do the imports that depend on it")


def with_settled_imports(trees: Trees, stale: Sequence[StaleUse]) -> list[StaleUse]:
    """The uses in those files whose imports lead to the same modules whichever side is chosen."""
    if not stale or not trees.open_settings:
        return list(stale)
    by_upstream = ProjectFiles(trees.with_settings_of("upstream"), trees.context.blobs, trees.reads)
    settled = []
    for item in stale:
        if not trees.outcomes.of(("settings", item.path), partial(_depends_on_answer, trees, by_upstream, item.path)):
            settled.append(item)
    return settled


def _depends_on_answer(trees: Trees, by_upstream: ProjectFiles, path: str) -> bool:
    source = trees.result.source(path)
    if source is None:
        return False
    files_of = source.modules.files_of
    imports = trees.result.imports(source)
    return any(files_of(trees.result.files, path, item) != files_of(by_upstream, path, item) for item in imports)
