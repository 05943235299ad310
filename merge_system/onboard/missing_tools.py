"""What a configured command needs and this machine lacks. Nothing that the config names is run."""

import os
import posixpath
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from merge_system.config.settings import Gate, LockFile, Regenerate
from merge_system.errors import MergeError
from merge_system.gates.links import is_build_folder, search_path
from merge_system.gates.parsers import load_parser
from merge_system.git.objects import FILE
from merge_system.onboard.interpreters import installed_names, is_installed
from merge_system.onboard.project import Project
from merge_system.onboard.shell import ProgramCall, calls, is_opaque, syntax_error
from merge_system.system.programs import find_program
from merge_system.text.patterns import matcher


class Lack(NamedTuple):
    """Something that is missing. It is not `certain` if an earlier step may provide it, or it may not be needed."""

    what: str
    remedy: str
    certain: bool = True


def describe_lacks(lacks: Iterable[Lack], most: int | None = None) -> str:
    return " ".join(dict.fromkeys(f"{lack.what}. {lack.remedy}" for lack in islice(lacks, most)))


def _syntax_lacks(*commands: str) -> list[Lack]:
    lacks = []
    for command in filter(None, commands):
        if error := syntax_error(command):
            lacks.append(Lack(f"the shell cannot read `{command}`: {error}", "Correct the command."))
    return lacks


def gate_lacks(project: Project, gate: Gate) -> Iterator[Lack]:
    if unreadable := _syntax_lacks(gate.setup, gate.command):
        yield from unreadable
        return
    folder = posixpath.normpath(gate.folder)
    if folder != "." and folder not in project.folders:
        what = f"git tracks no folder {folder}"
        yield Lack(what, "Correct `folder`, which starts from the top of the repository.")
        return
    links = [posixpath.normpath(f"{folder}/{link}") for link in gate.link]
    if faults := [fault for link in links if (fault := _link_lack(project, link))]:
        yield from faults  # the programs in them are missing too, for the same cause
        return
    if gate.setup:
        yield from _command_lacks(project, gate.setup, folder, gate.env)
    yield from _command_lacks(project, gate.command, folder, gate.env, links, prepared=bool(gate.setup))


def parser_lacks(gate: Gate) -> Iterator[Lack]:
    try:
        load_parser(gate.parser)
    except (MergeError, SystemExit) as error:
        yield Lack(str(error).removesuffix("."), "`merge plugins` lists the parsers.")


def lock_lacks(project: Project, rule: LockFile) -> Iterator[Lack]:
    if unreadable := _syntax_lacks(rule.command):
        yield from unreadable
        return
    path = next(filter(matcher((rule.match,)), project.files), None)
    folder = "" if isinstance(rule, Regenerate) else posixpath.dirname(path or "")
    for lack in _command_lacks(project, rule.command, folder or ".", rule.env):
        yield lack._replace(remedy="Install it, or correct the command.")
    if path is None:
        yield Lack("it matches no tracked file", "Correct `match`, or remove the entry.", certain=False)


def _link_lack(project: Project, link: str) -> Lack | None:
    if link in project.folders:
        return Lack(f"git tracks {link}, so the checkout has its own", "Take it out of `link`.")
    if not (os.path.isdir(project.root / link) or is_build_folder(project.root / link)):  # noqa: PTH112
        return Lack(f"{link} is missing", "Install the project's dependencies.")
    return None


def _command_lacks(
    project: Project,
    command: str,
    folder: str,
    env: Sequence[str] = (),
    links: Sequence[str] = (),
    *,
    prepared: bool = False,
) -> Iterator[Lack]:
    """`prepared`: a set-up command has run, and may have made anything."""
    finder = _Finder(project, env, links)
    for call in calls(command, folder):
        if lack := finder.lack(call, prepared):
            yield lack._replace(certain=False) if call.unsure or prepared else lack
        if call.words[0] != "cd" and _may_make_programs(call.words):
            prepared = True
    if is_opaque(command):
        yield Lack(f"only a shell can tell what `{command}` starts", "Try it with --dry-run --gates.", certain=False)


def _may_make_programs(words: list[str]) -> bool:
    makers = {"install", "ci", "sync", "venv", "build", "--build", "-B", "-o", "make", "mkdir", "cp", "ln", "chmod"}
    return not makers.isdisjoint(words)


class _Finder:
    def __init__(self, project: Project, env: Sequence[str], links: Sequence[str]) -> None:
        self._project, self._links = project, links
        self._path = search_path((project.root / link for link in links), env)
        self._has_python_path = any(entry.partition("=")[0] == "PYTHONPATH" for entry in env)

    def lack(self, call: ProgramCall, prepared: bool) -> Lack | None:
        program, *arguments = call.words
        if program == "cd":
            target = posixpath.normpath(posixpath.join(call.folder, arguments[0]))
            known = prepared or target == "." or target in self._project.folders or self._is_linked(target)
            return None if known else Lack(f"git tracks no folder {target}", "Correct the `cd`.")
        if "/" in program and not program.startswith(("/", "~")):
            place = posixpath.normpath(posixpath.join(call.folder, program))
            if prepared:
                return None
            if not self._is_linked(place):
                return self._script_lack(place)
            program = str(self._project.root / place)
        found = find_program(os.path.expanduser(program), self._path)  # noqa: PTH111
        if not found:
            where = "cannot be run" if "/" in program else "is not on PATH"
            return Lack(f"`{call.words[0]}` {where}", "Install it, or `link` the folder that has it.")
        return None if prepared else self._tool_lack(Path(found), arguments, call.folder)

    def _is_linked(self, place: str) -> bool:
        return any(f"{place}/".startswith(f"{link}/") for link in self._links)

    def _script_lack(self, place: str) -> Lack | None:
        entry = self._project.files.get(place)
        if entry is None:
            return Lack(f"{place} will not be in the checkout", "Commit it, or `link` its folder.")
        if entry.mode == FILE:
            return Lack(f"git does not have {place} as executable", "Add it with `git add --chmod=+x`.")
        return None

    def _tool_lack(self, program: Path, arguments: list[str], folder: str) -> Lack | None:
        """For programs that only start another."""
        operands = [word for word in arguments if word not in ("--no", "--no-install", "--", "-s", "--silent")]
        match [re.sub(r"[\d.]*(?:\.exe|\.cmd)?$", "", program.name.lower()), *operands]:
            case ["python", "-m", module, *_]:
                return self._module_lack(program, module.partition(".")[0])
            case ["npx" | "bunx", tool, *_] | ["npm" | "pnpm" | "yarn", "exec", tool, *_]:
                if re.fullmatch(r"\w[\w.-]*", tool) and not find_program(tool, self._path):
                    return Lack(f"`{tool}` is in no linked node_modules", "Install it, and `link` node_modules.")
            case ["npm" | "pnpm", "run", script, *_] if not script.startswith("-"):
                manifest = posixpath.normpath(f"{folder}/package.json")
                scripts = self._project.json(manifest).get("scripts")
                if len(operands) == 2 and isinstance(scripts, dict) and script not in scripts:
                    return Lack(f"{manifest} has no script `{script}`", "Correct the command.")
        return None

    def _module_lack(self, python: Path, module: str) -> Lack | None:
        own = (f"{start}{module}{end}" for start in ("", "src/") for end in (".py", "/__init__.py", "/__main__.py"))
        endings = tuple(f"/{name}" for name in own)
        if (
            module in sys.stdlib_module_names
            or is_installed(module, installed_names(python, self._project.root))
            or any(f"/{name}".endswith(endings) for name in self._project.files)
        ):
            return None
        remedy = "Install it, or `link` the virtual environment that has it."
        return Lack(f"{python} has no module `{module}`", remedy, certain=not self._has_python_path)
