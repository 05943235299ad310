"""The commands that make the fork's generated files, as far as the project's own files tell."""

import posixpath
import re
import shlex
from collections.abc import Collection, Iterator
from itertools import islice

from merge_system.config.settings import Regenerate
from merge_system.git.objects import EXECUTABLE
from merge_system.onboard.missing_tools import describe_lacks, lock_lacks
from merge_system.onboard.project import Project, is_auxiliary, literal_pattern, table
from merge_system.onboard.suggestions import SuggestedLock
from merge_system.plan.file_kinds import has_generated_header, is_lock_file
from merge_system.text.names import suffix

_MAX_READ = 1000
_MAX_SUGGESTED = 12
_HEADER = 600
_NAMED_AS_GENERATED = re.compile(r"(?i)(?<![a-z])(?:auto)?gen(?:erated)?(?![a-z])|\.pb\.|_pb2|\.sql\.go\Z")
# A header is upstream's text, so only the name of one of the project's own tasks or scripts is taken from it.
_TASK = re.compile(r"""[`'"]((?:make|just|(?:npm|pnpm|yarn|bun) run|pnpm|yarn|cargo xtask) [\w:][\w:/.-]*)[`'"]""")
_INTERPRETERS = {"py": "python3", "sh": "sh", "js": "node", "mjs": "node", "cjs": "node", "rb": "ruby", "php": "php"}
# A tool's settings file, with the endings of what it writes, and its command.
_TOOLS = (
    ("buf.gen.yaml", (".pb.go", "_pb2.py", "_pb.ts", "_pb.js"), "buf generate"),
    ("sqlc.yaml", (".sql.go",), "sqlc generate"),
)


def suggest_generators(project: Project, changed: Collection[str]) -> list[SuggestedLock]:
    """Only the files that the fork has `changed` can conflict. If none of those is generated, the others are tried."""
    for paths in (changed, filter(_NAMED_AS_GENERATED.search, project.files)):
        candidates = islice((path for path in paths if project.has(path) and _is_candidate(path)), _MAX_READ)
        suggestions = filter(None, (_suggest(project, path) for path in candidates))
        if found := list(islice(suggestions, _MAX_SUGGESTED)):
            return found
    return []


def _suggest(project: Project, path: str) -> SuggestedLock | None:
    header = project.text(path)[:_HEADER]
    if not has_generated_header(header.encode()) and not _NAMED_AS_GENERATED.search(path):
        return None
    for command, source in _commands_for(project, path, header):
        rule = Regenerate(literal_pattern(path), command)
        return SuggestedLock(rule, describe_lacks(lock_lacks(project, rule), most=1), f"From {source}.")
    return None


def _is_candidate(path: str) -> bool:
    return path.isprintable() and not is_lock_file(path) and not is_auxiliary(path)


def _commands_for(project: Project, path: str, header: str) -> Iterator[tuple[str, str]]:
    """The likeliest first, each with where it was found."""
    if re.search(rf"(?m)^{re.escape(path)}\s*:(?!=)", project.text("Makefile")):
        yield shlex.join(["make", path]), "the Makefile"
    if not has_generated_header(header.encode()):
        return
    if task := _TASK.search(header):
        yield task[1], "the file's header"
    if suffix(path) == "go" and _has_go_generate(project, posixpath.dirname(path)):
        yield shlex.join(["go", "generate", f"./{posixpath.dirname(path)}"]), "a go:generate line"
    for word in re.findall(r"[\w./-]+", header):
        if command := _script_command(project, posixpath.normpath(word.rstrip(".")), path):
            yield command, "the file's header"
    yield from _from_settings(project, path)


def _from_settings(project: Project, path: str) -> Iterator[tuple[str, str]]:
    for settings, endings, command in _TOOLS:
        if project.has(settings) and path.endswith(endings):
            yield command, settings
    for name, script in table(project.json("package.json"), "scripts").items():
        if path in str(script) and re.search("gen|build", name) and name.isprintable():
            yield shlex.join(["npm", "run", name]), "package.json"


def _has_go_generate(project: Project, folder: str) -> bool:
    sources = (path for path in project.files if posixpath.dirname(path) == folder and suffix(path) == "go")
    return any("\n//go:generate " in "\n" + project.text(path) for path in sources)


def _script_command(project: Project, script: str, output: str) -> str | None:
    """A header also names the file's sources, which are no scripts to run."""
    if script == output or not project.has(script):
        return None
    if project.files[script].mode == EXECUTABLE:
        return f"./{script}"
    if suffix(script) in _INTERPRETERS and re.search(r"gen|build|update|scripts/|tools/", script):
        return f"{_INTERPRETERS[suffix(script)]} ./{script}"
    return None
