"""From a repository to suggestions for its config."""

import re
from collections.abc import Callable, Collection, Iterable
from posixpath import dirname
from typing import NamedTuple

from msgspec.structs import replace

from merge_system.config.settings import Gate, find_config
from merge_system.config.upstream import Upstream
from merge_system.errors import MergeError
from merge_system.git.repo import Repo
from merge_system.onboard import suggest_compiled, suggest_node, suggest_python
from merge_system.onboard.generators import suggest_generators
from merge_system.onboard.locks import suggest_locks
from merge_system.onboard.missing_tools import describe_lacks, gate_lacks
from merge_system.onboard.project import Project, open_project
from merge_system.onboard.sensitive import suggest_sensitive
from merge_system.onboard.standing import read_past, suggest_answers
from merge_system.onboard.suggestions import SuggestedGate, Suggestions
from merge_system.onboard.upstream import likely_upstream

_MAX_DEPTH = 2
_MAX_PROJECTS = 5
_TOOLING = (".", "scripts/", "tools/")


class _Toolchain(NamedTuple):
    """A folder inside another project is part of it, unless it has one of the files that set it `apart`."""

    manifests: tuple[str, ...]
    gates: Callable[[Project], Iterable[SuggestedGate]]
    apart: tuple[str, ...] = ()


_TOOLCHAINS = (
    _Toolchain(suggest_python.MANIFESTS, suggest_python.gates, ("uv.lock", "poetry.lock", "pdm.lock")),
    _Toolchain(suggest_node.MANIFESTS, suggest_node.gates, suggest_node.LOCKS),
    _Toolchain(("go.mod",), suggest_compiled.go, ("go.mod",)),
    _Toolchain(("Cargo.toml",), suggest_compiled.rust, ("Cargo.lock",)),
    _Toolchain(("pom.xml",), suggest_compiled.maven),
    _Toolchain(suggest_compiled.GRADLE_MANIFESTS, suggest_compiled.gradle),
    _Toolchain(("CMakeLists.txt",), suggest_compiled.cmake),
)


def detect(repo: Repo) -> Suggestions:
    project = open_project(repo)
    gates: dict[str, SuggestedGate] = {}
    for toolchain in _TOOLCHAINS:
        for folder in _project_folders(project, toolchain)[:_MAX_PROJECTS]:
            for suggested in toolchain.gates(project.within(folder)):
                name = _free_name(f"{suggested.gate.name}-{folder}", gates)
                gate = replace(suggested.gate, name=name, folder=folder or ".")
                gates[name] = off_if_lacking(project, gate, suggested.off)
    upstream = likely_upstream(repo)
    past = read_past(repo, upstream)
    return Suggestions(
        upstream,
        tuple(gates.values()),
        tuple(suggest_locks(project)),
        tuple(suggest_sensitive(project)),
        regenerate=tuple(suggest_generators(project, past.changed if past else ())),
        answers=tuple(suggest_answers(past)) if past else (),
        upstream_section=_upstream_section(repo),
    )


def _upstream_section(repo: Repo) -> Upstream | None:
    """Nothing else in the clone may tell the URL or the folder that the present config names."""
    try:
        upstream = find_config(repo, None).parse().upstream
    except MergeError:
        return None
    return upstream if isinstance(upstream, Upstream) else None


def _project_folders(project: Project, toolchain: _Toolchain) -> list[str]:
    found: list[str] = []
    folders = (dirname(path) for path in project.named(*toolchain.manifests))
    for folder in dict.fromkeys(folders):
        if folder.count("/") >= _MAX_DEPTH or f"{folder}/".startswith(_TOOLING) or not folder.isprintable():
            continue
        nested = any(not outer or folder.startswith(f"{outer}/") for outer in found)
        if not nested or project.has(*(f"{folder}/{name}" for name in toolchain.apart)):
            found.append(folder)
    return found


def _free_name(wanted: str, taken: Collection[str]) -> str:
    name = "-".join(re.findall(r"\w+", wanted))
    return f"{name}-{len(taken) + 1}" if name in taken else name


def off_if_lacking(project: Project, gate: Gate, caution: str) -> SuggestedGate:
    """A gate is on only if `merge doctor` would pass it."""
    reasons = (describe_lacks(gate_lacks(project, gate), most=1), caution)
    return SuggestedGate(gate, " Also, ".join(filter(None, reasons)), caution)
