"""Running gates on the result and on the versions it is compared with, or reading their stored runs."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import get_args

from msgspec import Struct
from msgspec.structs import replace

from merge_system.config.settings import Gate, Stage
from merge_system.gates.broken_runs import read_output
from merge_system.gates.output import Output, Reading, plain_text
from merge_system.gates.parsers import load_parser
from merge_system.gates.paths import PathMapper
from merge_system.gates.records import Ending, GateRecord, find_record
from merge_system.gates.run_mode import NotRun, Runner, Version
from merge_system.gates.workspace import NotReady, Workspace
from merge_system.git.linked_worktrees import origin_of
from merge_system.git.objects import Tree, tree_of
from merge_system.git.temporary_checkout import checked_out
from merge_system.git.worktree import name_some
from merge_system.plan.survey import Survey
from merge_system.system.cache import cache_folder, remove_old

_WorkspaceKey = tuple[str, str, str, tuple[str, ...]]

MAX_OUTPUT_BYTES = 256 * 2**20
_SHOWN = {"result": "the result", "fork": "the fork", "upstream": "upstream", "base": "the base"}
_REPORT_NAME = re.compile(r"[\w./-]+\.(?:xml|sarif|json)\b")
# Commands that need these folders. None is linked unasked, because a command can write through a link.
_DEPENDENCIES = {
    "node_modules": re.compile(
        r"^(?!.*\b(?:ci|install)\b).*\b(?:npx|npm|pnpm|yarn|tsc|eslint|jest|vitest|node_modules)\b"
    ),
    ".venv": re.compile(r"^(?:\./)?\.venv/"),
}


class GateResult(Struct, frozen=True):
    """Paths are the repository's, and no text holds the checkout's. `gaps` says what the run could not reach."""

    reading: Reading
    log: Path
    gaps: Sequence[str] = ()


class GateRuns(ExitStack):
    """Checkouts are made on first use, and removed on exit. With `why_idle`, no gate runs."""

    def __init__(self, survey: Survey, gates: Sequence[Gate], result: Tree, runner: Runner, why_idle: str) -> None:
        super().__init__()
        self._survey, self._runner, self._why_idle = survey, runner, why_idle
        self._trees = {"result": result, "fork": survey.fork, "upstream": survey.upstream, "base": survey.base}
        # A worktree that merge made has no dependency folders of its own.
        origin = origin_of(survey.repo)
        self._user_repo = replace(survey.repo, cwd=origin) if origin else survey.repo
        self._ids: dict[Version, str] = {}
        self._parsers = {gate: load_parser(gate.parser) for gate in gates}
        self.gates = sorted(gates, key=lambda gate: get_args(Stage).index(self.stage(gate)))
        self._workspaces: dict[_WorkspaceKey, Workspace] = {}
        self._ran: set[tuple[Workspace, Gate]] = set()
        self._made: set[GateRecord] = set()
        # Records of earlier commands that `forget_failure` may drop.
        self._reused: dict[GateRecord, Gate] = {}

    def stage(self, gate: Gate) -> Stage:
        return gate.stage or self._parsers[gate].stage

    def run(
        self, gate: Gate, version: Version, command: str = "", *, attempt: int = 1, fresh: bool = False
    ) -> GateResult:
        """Run `command`, by default the gate's, or recall that run. `fresh` ignores an earlier command's record."""
        if self._why_idle:
            raise NotRun(self._why_idle)
        command = command or gate.command
        record = find_record(self._user_repo, gate, self._tree_id(version), command, attempt)
        must_rerun = fresh and self._runner.mode == "retry" and record not in self._made
        ending = None if must_rerun else record.ending()
        if ending is None:
            if not self._runner.starts_gates:
                raise NotRun(self._runner.why_no_gates)
            if self._runner.mode == "recall":
                raise NotRun("has not run on this result; `merge resume` runs it")
            if attempt > 1:
                # What the first try left in its checkout could make a test pass that fails in every fresh one.
                self._workspaces.pop(self._workspace_key(gate, version), None)
            ending = self._record(gate, version, command, record)
        reading = PathMapper(self._trees[version], ending.root, gate.folder).to_repository(
            self._read(gate, record, ending)
        )
        if record not in self._made and (version == "result" or reading.broken):
            self._reused[record] = gate
        return GateResult(reading, record.log, self._gaps(gate, ending, reading))

    def _gaps(self, gate: Gate, ending: Ending, reading: Reading) -> list[str]:
        gaps = []
        if ending.absent:
            gaps.append(f"it ran without {name_some(ending.absent)}, which this clone lacks")
        if not gate.link and not gate.setup:
            for name, needed_by in _DEPENDENCIES.items():
                if (self._user_repo.cwd / gate.folder / name).is_dir() and needed_by.search(gate.command):
                    gaps.append(f"it ran without your {name}; give it `link: [{name}]` or a `setup`")
        if ending.status and not reading.broken and self._parsers[gate].stops_at_errors:
            gaps.append("what depends on code that does not compile was not compiled")
        return gaps

    def forget_failure(self, gate: Gate) -> bool:
        """Drop what earlier commands found of a gate that fails, since its cause may lie outside the tree."""
        if self._runner.mode != "retry":
            return False
        stale = [record for record, own in self._reused.items() if own == gate]
        for record in stale:
            del self._reused[record]
            record.remove()
        return bool(stale)

    def _tree_id(self, version: Version) -> str:
        if version not in self._ids:
            survey = self._survey
            self._ids[version] = tree_of(survey.repo, survey.write_tree(self._trees[version]))
        return self._ids[version]

    def _workspace_key(self, gate: Gate, version: Version) -> _WorkspaceKey:
        return self._tree_id(version), gate.folder, gate.setup, gate.link

    def _workspace(self, gate: Gate, version: Version) -> tuple[_WorkspaceKey, Workspace]:
        key = self._workspace_key(gate, version)
        if key not in self._workspaces:
            sides = self._survey.sides
            parents = {"result": (sides.fork, sides.upstream), "fork": (sides.fork,), "upstream": (sides.upstream,)}
            checkout = checked_out(self._survey.repo, key[0], *parents.get(version, (sides.base,)))
            self._workspaces[key] = Workspace(self._user_repo, self.enter_context(checkout), cache_folder("builds"))
        return key, self._workspaces[key]

    def _record(self, gate: Gate, version: Version, command: str, record: GateRecord) -> Ending:
        if not self._made:
            remove_old("gates")
        key, workspace = self._workspace(gate, version)
        if self.stage(gate) == "smoke":
            # A smoke test runs what the build made, even where the build's own verdict was a stored one.
            for build in self.gates:
                is_needed = self.stage(build) == "build" and self._workspace_key(build, version) == key
                if is_needed and (workspace, build) not in self._ran:
                    with record.writing() as ignored:
                        self._execute(workspace, build, version, build.command, ignored)
        with record.writing() as partial:
            ending = self._execute(workspace, gate, version, command, partial)
            partial.end(ending)
        if ending.failure or not workspace.is_as_checked_out():
            del self._workspaces[key]
        self._made.add(record)
        return ending

    def _execute(self, workspace: Workspace, gate: Gate, version: Version, command: str, record: GateRecord) -> Ending:
        command = self._parsers[gate].adjust(command)
        setup = f"`{gate.setup}`, then " if gate.setup and not workspace.is_set_up else ""
        shown = command if len(command) < 300 else f"{command[:300]}…"
        self._runner.announce(f"Gate {gate.name}, on {_SHOWN[version]}: {setup}`{shown}`")
        self._ran.add((workspace, gate))
        absent = tuple(path for path in self._trees[version] if not os.path.lexists(workspace.root / path))
        earlier = dict(_report_files(workspace.root, gate))
        try:
            with record.log.open("w+b", buffering=0) as log:
                status = workspace.run(gate, command, self._parsers[gate].env, log)
        except NotReady as reason:
            return Ending(str(workspace.root), failure=str(reason))
        if status is None:
            return Ending(str(workspace.root), failure=f"it timed out after {gate.timeout:g} s")
        # A report that was there before says nothing of this run.
        written = [path for path, time in _report_files(workspace.root, gate) if earlier.get(path) != time]
        if not gate.report:
            noticed = _noticed_reports(record.log, self._parsers[gate].report_notice, workspace.root)
            written = list(dict.fromkeys([*written, *noticed]))
        for number, path in enumerate(written):
            shutil.copyfile(path, record.folder / f"report-{number:05}")
        if gate.report and not written:
            return Ending(str(workspace.root), failure=f"it ended with status {status}, and wrote no {gate.report[0]}")
        return Ending(str(workspace.root), status, absent=absent)

    def _read(self, gate: Gate, record: GateRecord, ending: Ending) -> Reading:
        if ending.failure:
            return Reading(broken=ending.failure)
        if sum(path.stat().st_size for path in (record.log, *record.reports)) > MAX_OUTPUT_BYTES:
            return Reading(broken=f"its output is larger than {MAX_OUTPUT_BYTES // 2**20} MiB")
        reports = [path.read_bytes() for path in record.reports]
        output = Output(plain_text(record.log.read_bytes()), ending.status, reports, gate.pattern)
        return read_output(self._parsers[gate], output)


def _noticed_reports(log: Path, notice: str, root: Path) -> Iterator[Path]:
    """The files in the checkout that the command says it has written."""
    if not notice or log.stat().st_size > MAX_OUTPUT_BYTES:
        return
    for found in re.finditer(notice, plain_text(log.read_bytes()), re.MULTILINE):
        path = Path(found[1])
        if path.is_file() and path.resolve().is_relative_to(root):
            yield path


def _report_files(root: Path, gate: Gate) -> Iterator[tuple[Path, int]]:
    """With the time of each. Without `report`, they are the files that the command line names."""
    folder = root / gate.folder
    paths: set[Path] = set()
    if not gate.report:
        paths.update(folder / name for name in _REPORT_NAME.findall(gate.command))
    for pattern in gate.report:
        paths.update(folder.glob(pattern))
        # Brackets also match themselves, as in app/[id]/junit.xml.
        paths.update(folder.glob(pattern.replace("[", "[[]")))
    for path in sorted(paths):
        if path.is_file():
            yield path, path.stat().st_mtime_ns
