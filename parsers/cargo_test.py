"""`cargo test`, with libtest's usual or terse output."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise

from merge_system.plugin import Output, Problem, Reading, parser

from . import cargo_check

_BINARY = re.compile(
    r" +Running (?:unittests )?(.{1,500}?) \((?:.{0,1000}[/\\])?([\w-]{1,200})-[0-9a-f]{16}(?:\.exe)?\)"
    r"| +Doc-tests (\S+)"
)
_START = re.compile(r"running (\d+) tests?")
_TOTALS = re.compile(r"test result: (?:ok|FAILED)\. (\d+) passed; (\d+) failed; (\d+) ignored; (\d+) measured;.*")
_RESULT = re.compile(r"test (.+?)(?: - should panic| - compile fail| - compile)? \.\.\. (ok|ignored)(?:, .*)?")
_RERUN = re.compile(r"error: (?:doc)?test failed, to rerun pass [`'](.*)[`']")
_DETAIL = re.compile(r"---- (.+) stdout ----")
_PANIC = re.compile(r"thread '[^']*'(?: \(\d+\))? panicked at (.+):(\d+):\d+:")
_DOCTEST = re.compile(r"(.*)\(line (\d+)\)")
_ALL_RAN = re.compile(r"^error: \d+ targets? failed:$", re.MULTILINE)


@dataclass
class _Batch:
    """What follows one `running N tests`."""

    binary: str
    size: int
    lines: list[str] = field(default_factory=list)
    # From `failures:` on, the tests' captured output may say anything.
    is_captured: bool = False
    passed: int = 0
    failed: int = 0


def _run_every_binary(command: str) -> str:
    """Else one old failure would keep all later tests from running."""
    if "--no-fail-fast" in command:
        return command
    return re.sub(r"\bcargo(?: \+\S+)? +test(?!\S)", r"\g<0> --no-fail-fast", command)


@parser(stage="test", adjust=_run_every_binary)
def parse(output: Output) -> Reading:
    splitter = _BatchSplitter()
    splitter.split(output.text)
    batches = splitter.batches
    if output.status and not batches and not splitter.broken:
        errors = [problem for problem in cargo_check.parse(output).problems if not problem.is_warning]
        return Reading(errors, 0, broken="cargo could not build the tests")
    problems, passed = _read_batches(batches)
    passes = sum(batch.passed for batch in batches)
    failures = sum(batch.failed for batch in batches)
    broken = splitter.broken or _why_incomplete(output.text, failures, len(problems))
    return Reading(problems, passes + failures, passed if len(passed) == passes else [], broken)


def _why_incomplete(text: str, failures: int, named_failures: int) -> str:
    if named_failures < failures:
        return "cargo counts more failures than it names"
    # The doctests of a lone package come last. After any other target, there is no telling what was left out.
    if failures and not _ALL_RAN.search(text) and _RERUN.findall(text)[-1:] != ["--doc"]:
        return "cargo stopped at the first failed test binary; add --no-fail-fast to the command"
    return ""


class _BatchSplitter:
    """Collects the batches that have a summary. `broken` has the first sign that one was cut short."""

    def __init__(self) -> None:
        self.batches: list[_Batch] = []
        self.broken = ""
        self._binary = ""
        self._open: _Batch | None = None
        self._awaits_batch = False
        self._has_counted_failure = False

    def split(self, text: str) -> None:
        for line in text.split("\n"):
            self._read(line)
        if self._open or (self._awaits_batch and not self.batches):
            self._distrust("the output ends before the tests' summary")

    def _read(self, line: str) -> None:
        if self._open and self._open.is_captured:
            self._add_to_batch(self._open, line)
        elif found := _BINARY.fullmatch(line):
            self._start_binary(f"{found[3]} (doc)" if found[3] else f"{found[2]} ({found[1]})")
        elif found := _RERUN.fullmatch(line):
            self._end_failed_target(found[1])
        elif self._open:
            self._add_to_batch(self._open, line)
        elif found := _START.fullmatch(line):
            self._open = _Batch(self._binary, int(found[1]))
            self._awaits_batch = False

    def _start_binary(self, name: str) -> None:
        if self._open:
            self._distrust(f"the tests of {self._binary} stopped early")
        self._binary = name
        self._open = None
        self._awaits_batch = True

    def _end_failed_target(self, target: str) -> None:
        if self._open or not self._has_counted_failure:
            self._distrust(f"the tests of `{target}` crashed, or failed without a summary")
        self._open = None
        self._has_counted_failure = False

    def _add_to_batch(self, batch: _Batch, line: str) -> None:
        totals = _TOTALS.fullmatch(line)
        # Totals that do not add up to the batch's size are a test's own output.
        if not totals or sum(map(int, totals.groups())) != batch.size:
            batch.lines.append(line)
            if line in ("failures:", "successes:"):
                batch.is_captured = True
            return
        batch.passed, batch.failed = int(totals[1]), int(totals[2])
        if batch.failed:
            self._has_counted_failure = True
        self.batches.append(batch)
        self._open = None

    def _distrust(self, reason: str) -> None:
        self.broken = self.broken or reason


def _read_batches(batches: list[_Batch]) -> tuple[list[Problem], list[str]]:
    """The failed tests, and the names of those that passed."""
    results = [(batch, _results(batch)) for batch in batches]
    names = _names([(batch.binary, name) for batch, outcomes in results for name in outcomes])
    problems = []
    passed = []
    for batch, outcomes in results:
        panics = _panics(batch.lines)
        for name, outcome in outcomes.items():
            if outcome == "ok":
                passed.append(names[batch.binary, name])
            elif outcome == "FAILED":
                message, path, line = panics.get(name, ("failed", "", None))
                problems.append(Problem(message, path, line, test=names[batch.binary, name]))
    return problems, passed


def _results(batch: _Batch) -> dict[str, str]:
    results: dict[str, str] = {}
    for line in batch.lines:
        if line in ("failures:", "successes:"):
            break
        if found := _RESULT.fullmatch(line):
            results[found[1]] = found[2]
    # The closing list has every failure, also with -q, and no test's output comes after it.
    for line in reversed(batch.lines if batch.failed else []):
        if line.startswith("    "):
            results[line[4:]] = "FAILED"
        elif line:
            break
    return dict(sorted(results.items()))


def _names(tests: list[tuple[str, str]]) -> dict[tuple[str, str], str]:
    """Full names. Doctests of one item differ only in their lines, which move, so they are numbered instead."""
    groups: defaultdict[tuple[str, str], set[tuple[int, str]]] = defaultdict(set)
    for binary, name in tests:
        if doctest := _DOCTEST.fullmatch(name):
            groups[binary, doctest[1].rstrip(" -")].add((int(doctest[2]), name))
        else:
            groups[binary, name].add((0, name))
    names = {}
    for (binary, stem), group in groups.items():
        full_name = f"{binary}::{stem}" if binary else stem
        for rank, (_line, name) in enumerate(sorted(group), 1):
            names[binary, name] = full_name if rank == 1 else f"{full_name} #{rank}"
    return names


def _panics(lines: list[str]) -> dict[str, tuple[str, str, int | None]]:
    panics: dict[str, tuple[str, str, int | None]] = {}
    name = ""
    for line, following in pairwise(lines):
        if found := _DETAIL.fullmatch(line):
            name = found[1]
            panics[name] = (following or "failed", "", None)
        elif found := _PANIC.fullmatch(line):
            panics[name] = (following, found[1], int(found[2]))
    return panics
