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
    batches, broken = _batches(output.text)
    if output.status and not batches and not broken:
        errors = [problem for problem in cargo_check.parse(output).problems if not problem.is_warning]
        return Reading(errors, 0, broken="cargo could not build the tests")
    results = [(batch, _results(batch)) for batch in batches]
    names = _names([(batch.binary, name) for batch, outcomes in results for name in outcomes])
    problems: list[Problem] = []
    passed: list[str] = []
    for batch, outcomes in results:
        panics = _panics(batch.lines)
        for name, outcome in outcomes.items():
            if outcome == "ok":
                passed.append(names[batch.binary, name])
            elif outcome == "FAILED":
                message, path, line = panics.get(name, ("failed", "", None))
                problems.append(Problem(message, path, line, test=names[batch.binary, name]))
    passes, failures = sum(batch.passed for batch in batches), sum(batch.failed for batch in batches)
    if len(problems) < failures:
        broken = broken or "cargo counts more failures than it names"
    # The doctests of a lone package come last. After any other target, there is no telling what was left out.
    if failures and not _ALL_RAN.search(output.text) and _RERUN.findall(output.text)[-1:] != ["--doc"]:
        broken = broken or "cargo stopped at the first failed test binary; add --no-fail-fast to the command"
    return Reading(problems, passes + failures, passed if len(passed) == passes else [], broken)


def _batches(text: str) -> tuple[list[_Batch], str]:
    batches: list[_Batch] = []
    batch: _Batch | None = None
    binary = broken = ""
    is_explained, is_awaited = False, False
    for line in text.split("\n"):
        is_cargo = not (batch and batch.is_captured)
        if is_cargo and (found := _BINARY.fullmatch(line)):
            if batch:
                broken = broken or f"the tests of {binary} stopped early"
            binary = f"{found[3]} (doc)" if found[3] else f"{found[2]} ({found[1]})"
            batch, is_awaited = None, True
        elif is_cargo and (found := _RERUN.fullmatch(line)):
            if batch or not is_explained:
                broken = broken or f"the tests of `{found[1]}` crashed, or failed without a summary"
            batch, is_explained = None, False
        elif batch is None:
            if found := _START.fullmatch(line):
                batch, is_awaited = _Batch(binary, int(found[1])), False
        elif (found := _TOTALS.fullmatch(line)) and sum(map(int, found.groups())) == batch.size:
            batch.passed, batch.failed = int(found[1]), int(found[2])
            is_explained |= bool(batch.failed)
            batches.append(batch)
            batch = None
        else:
            batch.is_captured |= line in ("failures:", "successes:")
            batch.lines.append(line)
    if batch or (is_awaited and not batches):
        broken = broken or "the output ends before the tests' summary"
    return batches, broken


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
        doctest = _DOCTEST.fullmatch(name)
        groups[binary, doctest[1].rstrip(" -") if doctest else name].add((int(doctest[2]) if doctest else 0, name))
    return {
        (binary, name): (f"{binary}::{stem}" if binary else stem) + (f" #{rank}" if rank > 1 else "")
        for (binary, stem), group in groups.items()
        for rank, (_, name) in enumerate(sorted(group), 1)
    }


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
