"""One gate's verdict on a result."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from merge_system.analysis.symbols.graph import ImportGraph
from merge_system.config.settings import Gate
from merge_system.gates.run_mode import Version
from merge_system.plugin import Finding, GateContext, Log, Problem, Reading, Severity, Unchecked
from merge_system.text.diff import word_set
from merge_system.text.display import count

from .baseline import Baseline, Earlier, wording
from .causes import Causes
from .related import command_for, related_tests

# Past this many, looking for each problem's cause takes longer than it helps.
_MAX_EXPLAINED = 200


def _own_name(test: str) -> str:
    """Without its file, class and parameters."""
    return re.split(r"::|/| > ", test.partition("[")[0])[-1]


def _flaky(failures: Sequence[Problem], first: Reading, second: Reading) -> list[Problem]:
    """The tests among `failures` that passed in the second run. One that it skipped, or never reached, has not."""
    if (second.tests_run or 0) < (first.tests_run or 0):
        return []
    failing = {problem.test for problem in second.problems}
    flaky = [problem for problem in failures if problem.test and problem.test not in failing]
    if second.passed and second.tests_run is not None:
        passed = set(second.passed)
        return [problem for problem in flaky if problem.test in passed]
    return flaky


def _headline(problem: Problem) -> str:
    if problem.test:
        return f"{problem.test} fails"
    return "new warning" if problem.is_warning else "new error"


def _detail(problem: Problem) -> str:
    message = problem.message[:500]
    return f"{message} [{problem.code}]" if problem.code else message


def _without_numbers(text: str) -> str:
    return re.sub(r"\d+", "", text)


class GateVerdict(NamedTuple):
    """`old_problems` counts those that the fork had before the merge."""

    findings: list[Finding]
    remarks: list[Log | Unchecked]
    old_problems: int


class GateJudge:
    """Other versions are run only when the result's own run leaves something to compare."""

    def __init__(self, context: GateContext, gate: Gate, graph: ImportGraph, causes: Causes) -> None:
        self._scan, self._runs = context.scan, context.runs
        self._gate, self._causes = gate, causes
        self._tests = related_tests(context.scan, gate, graph)
        self._remarks: list[Log | Unchecked] = []
        self._run = cache(self._reading)
        self._baseline = cache(lambda version: Baseline(self._scan, version, gate.folder))

    def verdict(self) -> GateVerdict:
        result = self._run("result")
        if self._fails_differently_on_fork(result):
            # The fork's run may be a stored one whose cause has passed, such as a database that was down.
            self._reading("fork", fresh=True)
            self._run.cache_clear()
        new = self._new_since("fork", result.problems)
        old_problems = len(result.problems) - len(new)

        findings = []
        if any(problem.test for problem in new) and not (again := self._run("result", 2)).broken:
            for problem in _flaky(new, result, again):
                new.remove(problem)
                message = f"{problem.test} is flaky: it failed once, and passed when tried again"
                findings.append(self._finding(message, f"flaky {problem.test}", problem, "warning"))
            if result.broken and not new:
                # Only flaky tests cut the first run short, so the second is the one to judge.
                result = again
                new = self._new_since("fork", again.problems)

        findings += self._new_problems(new)
        if result.broken:
            findings.append(self._broken(result.broken))
        elif result.tests_run is not None or result.passed:
            findings += self._lost_tests(result)
        return GateVerdict(findings, list(dict.fromkeys(self._remarks)), old_problems)

    def _reading(self, version: Version, attempt: int = 1, *, fresh: bool = False) -> Reading:
        command = command_for(self._scan, self._gate, version, self._tests)
        if command is None:
            return Reading(tests_run=0)
        run = self._runs.run(self._gate, version, command, attempt=attempt, fresh=fresh)
        title = f"{self._gate.name}, {version}"
        self._remarks.append(Log(f"{title}, second try" if attempt > 1 else title, run.log))
        if version == "result" and attempt == 1:
            for gap in run.gaps:
                self._note_unchecked(gap)
        return run.reading

    def _note_unchecked(self, gap: str) -> None:
        self._remarks.append(Unchecked("", f"gate {self._gate.name}: {gap}"))

    def _new_since(self, version: Earlier, problems: Sequence[Problem]) -> list[Problem]:
        if not problems:
            return []
        return self._baseline(version).new_among(self._run(version).problems, problems)

    def _fails_differently_on_fork(self, result: Reading) -> bool:
        """Whether a test fails on both the fork and the result, but with different messages."""
        messages = {problem.test: problem.message for problem in result.problems if problem.test}
        if not messages:
            return False
        for problem in self._run("fork").problems:
            test = self._baseline("fork").renamed(problem.test)
            if test in messages and messages[test] != problem.message:
                return True
        return False

    def _finding(
        self,
        message: str,
        key: str,
        problem: Problem | None = None,
        severity: Severity = "veto",
        cause: str = "",
        tags: tuple[str, ...] = (),
    ) -> Finding:
        name = self._gate.name
        path, line = (problem.path, problem.line) if problem else ("", None)
        brief = f"gate {name}: {message}"
        text = f"{brief}; {cause}" if cause else brief
        return Finding(
            path, text, severity, line, f"{name} {key}", cause=cause, tags=(f"gate:{name}", *tags), brief=brief
        )

    def _broken(self, reason: str) -> Finding:
        # A parser's reason is free text, whose details follow a colon or a backquote and differ from run to run.
        # The rest goes into the finding's id, so that a waiver still holds next time.
        kind = _without_numbers(re.split("[:`]", reason)[0])
        # Only a run that ended by itself is worth repeating on the fork, to tell whether the merge is to blame.
        if "timed out" not in reason and (on_fork := self._run("fork").broken):
            reason += ". The fork alone fares no better"
            if not _without_numbers(on_fork).startswith(kind):
                reason += f" ({on_fork})"
            reason += ", so fix the gate or the fork first"
            if "during collection" in on_fork:
                reason += ", or give pytest --continue-on-collection-errors"
        return self._finding(f"`{self._gate.command}` does not pass: {reason}", f"broken {kind}")

    def _new_problems(self, new: list[Problem]) -> Iterator[Finding]:
        if new and (reason := self._run("fork").broken) and not self._run("result").broken:
            message = f"the fork's own run was not whole ({reason}), so old problems may count as new"
            yield self._finding(message, "baseline", severity="warning")
        # An error in a file that only the fork has cannot be upstream's.
        forks_own = {path for path, change in self._scan.changes.items() if change.sub_kind == "added_by_fork"}
        shared = [problem for problem in new if not problem.is_warning and problem.path not in forks_own]
        upstreams = Counter(shared) - Counter(self._new_since("upstream", shared))
        for number, problem in enumerate(new):
            if problem.is_warning:
                yield self._finding(f"{_headline(problem)}: {_detail(problem)}", wording(problem), problem, "warning")
                continue
            is_upstreams = upstreams[problem] > 0
            upstreams[problem] -= 1
            tags: tuple[str, ...] = ()
            if is_upstreams:
                origin = "which upstream has by itself"
                tags = (f"gate:{self._gate.name}:upstream",)
            elif problem.path not in forks_own and self._run("upstream").broken:
                origin = "and upstream alone could not be checked"
            else:
                origin = "only in the merge"
            message = f"{_headline(problem)}, {origin}"
            if detail := _detail(problem):
                message += f": {detail}"
            cause = self._causes.of(problem, is_upstreams=is_upstreams) if number < _MAX_EXPLAINED else ""
            yield self._finding(message, wording(problem), problem, cause=cause, tags=tags)

    def _ran(self, version: Earlier) -> set[str]:
        """The tests that ran on `version`, under the names that they have in the result."""
        reading = self._run(version)
        tests = [*reading.passed, *(problem.test for problem in reading.problems)]
        return {self._baseline(version).renamed(test) for test in tests}

    def _lost_tests(self, result: Reading) -> Iterator[Finding]:
        """A test that passed on the fork must still run, unless upstream has removed or skipped it."""
        fork = self._run("fork")
        if fork.broken:
            self._note_unchecked(f"lost tests may go unseen, because the fork's own run was not whole ({fork.broken})")
        names_all_tests = result.passed or result.tests_run == len(result.problems)
        if fork.passed and names_all_tests:
            yield from self._lost_by_name(fork, result)
        elif fork.tests_run and result.tests_run is not None:
            yield from self._lost_by_count(fork.tests_run, result.tests_run)

    def _lost_by_name(self, fork: Reading, result: Reading) -> Iterator[Finding]:
        ran = {*result.passed, *(problem.test for problem in result.problems)}
        expected = {self._baseline("fork").renamed(test) for test in fork.passed}
        lost = [test for test in sorted(expected - ran) if not self._upstream_removed(test)]
        # Upstream may rename the class of a test that the fork added. Then only the merge has the new name.
        renamed: Counter[str] = Counter()
        if lost and not self._run("upstream").broken:
            renamed.update(_own_name(test) for test in ran - self._ran("fork") - self._ran("upstream"))
        for test in lost:
            if renamed[_own_name(test)] > 0:
                renamed[_own_name(test)] -= 1
                continue
            path = next((part for part in re.split(r"::| ", test) if part in self._scan.fork), "")
            message = f"{test} passed on the fork and is now gone or skipped, though neither side removed it"
            yield self._finding(message, f"lost {test}", Problem("", path))

    def _lost_by_count(self, fork: int, result: int) -> Iterator[Finding]:
        """Upstream's new tests must not make up for lost ones."""
        base, upstream = self._run("base"), self._run("upstream")
        least = expected = fork
        if base.broken or upstream.broken:
            gap = "its output names no tests, and upstream's could not be counted, so a new test may hide a lost one"
            self._note_unchecked(gap)
        else:
            added_by_fork = fork - (base.tests_run or 0)
            added_by_upstream = (upstream.tests_run or 0) - (base.tests_run or 0)
            expected += added_by_upstream
            # Upstream's new tests may be in a suite that the fork has dropped, or be the same as the fork's new ones.
            may_be_missing = added_by_upstream if added_by_fork < 0 else min(added_by_fork, added_by_upstream)
            least = expected - max(0, may_be_missing)
        if result < least:
            message = f"{count(least - result, 'test')} no longer ran, though neither side removed as many"
            yield self._finding(message, f"lost {least - result}")
        elif result < expected:
            message = f"{count(result, 'test')} ran, where the two sides' changes add up to {expected}"
            yield self._finding(message, "fewer", severity="warning")

    def _upstream_removed(self, test: str) -> bool:
        if test in self._ran("upstream"):
            return False
        if not (self._run("upstream").broken or self._run("base").broken):
            return test in self._ran("base")
        # The command may be the fork's own, such as a script that upstream lacks. Then the text must tell.
        name = word_set(_own_name(test).encode(errors="replace"))
        blobs = self._scan.blobs
        changes = [change for change in self._scan.changes.values() if change.base and change.changed_by("upstream")]
        blobs.prefetch(entry for change in changes for entry in change.versions)
        for change in changes:
            if name <= word_set(blobs.content(change.base)) and not name <= word_set(blobs.content(change.upstream)):
                return True
        return False
