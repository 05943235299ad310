"""Filling in `{tests}` and `{packages}` with the tests that the merge can affect."""

import posixpath
import re
import shlex
import sys
from collections.abc import Collection

from merge_system.analysis.symbols.graph import ImportGraph
from merge_system.config.settings import Gate
from merge_system.gates.run_mode import Version
from merge_system.plugin import ScanContext
from merge_system.syntax.languages import family_of
from merge_system.text.patterns import matcher

from .baseline import renames

_PROSE = (".md", ".rst", ".adoc")
# Linux takes no single argument, such as a shell's command, above 128 KiB.
# On Windows, npm runs its scripts through cmd.exe, which takes 8,191 characters in all.
_MAX_CHARACTERS = 5_000 if sys.platform == "win32" else 60_000


def related_tests(context: ScanContext, gate: Gate, graph: ImportGraph) -> Collection[str]:
    """Empty stands for all: where a file changed whose effect no import shows, or no test is known to be related."""
    if "{tests}" not in gate.command and "{packages}" not in gate.command:
        return ()
    paths = context.fork.keys() | context.result.keys()
    changed = [path for path in paths if context.fork.get(path) != context.result.get(path)]
    if not all(family_of(path) or path.endswith(_PROSE) for path in changed):
        return ()
    inside = (path for path in graph.users_of(changed) if not posixpath.relpath(path, gate.folder).startswith("../"))
    tests = sorted(filter(matcher(gate.tests), inside))
    if sum(map(len, tests)) >= _MAX_CHARACTERS or not any(test in context.result for test in tests):
        return ()
    return tests


def command_for(context: ScanContext, gate: Gate, version: Version, tests: Collection[str]) -> str | None:
    """None where `version` has none of the tests."""
    if not tests:
        return gate.command.replace("{tests}", "").replace("{packages}", "./...")
    old_names = {} if version == "result" else {new: old for old, new in renames(context, version).items()}
    own = sorted({old_names.get(test, test) for test in tests} & getattr(context, version).keys())
    if not own:
        return None
    files = [f"./{posixpath.relpath(test, gate.folder)}" for test in own]
    packages = dict.fromkeys(posixpath.dirname(file) for file in files)
    values = {"{tests}": shlex.join(files), "{packages}": shlex.join(packages)}
    # In one pass, because a file's name may hold a placeholder.
    return re.sub(r"\{tests\}|\{packages\}", lambda found: values[found[0]], gate.command)
