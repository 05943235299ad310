"""One gate's verdict on a result."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

from merge_system.config.settings import Gate
from merge_system.gates.run_mode import Version
from merge_system.plugin import Finding, GateContext, Log, Problem, Reading, ScanItem, Severity, Unchecked
from merge_system.text.diff import word_set
from merge_system.text.display import count

from .baseline import Baseline, Earlier, wording
from .causes import Causes
from .graph import ImportGraph
from .related import command_for, related_tests

# Past this many, looking for each problem's cause takes longer than it helps.
_MAX_EXPLAINED = 200


def _own_name(test: str) -> str:
    """Without its file, class and parameters."""
    return re.split(r"::|/| > ", test.partition("[")[0])[-1]


class GateVerdict:
    """Other versions are run only when the result's own run leaves something to compare."""

    def __init__(self, context: GateContext, gate: Gate, graph: ImportGraph, causes: Causes) -> None:
        self._scan, self._bench, self._gate, self._causes = context.scan, context.runs, gate, causes
        self._tests = related_tests(context.scan, gate, graph)
        self._remarks: list[Log | Unchecked] = []
        self._run = cache(self._reading)
        self._against = cache(lambda version: Baseline(self._scan, version, gate.folder))
        self.old = 0

    def items(self) -> list[ScanItem]:
        return [*list(self._findings()), *dict.fromkeys(self._remarks)]

    def _reading(self, version: Version, attempt: int = 1, *, fresh: bool = False) -> Reading:
        command = command_for(self._scan, self._gate, version, self._tests)
        if command is None:
            return Reading(tests_run=0)
        trial = self._bench.run(self._gate, version, command, attempt=attempt, fresh=fresh)
        self._remarks.append(Log(f"{self._gate.name}, {version}" + ", second try" * (attempt > 1), trial.log))
        if (version, attempt) == ("result", 1):
            self._remarks += (Unchecked("", f"gate {self._gate.name}: {gap}") for gap in trial.gaps)
        return trial.reading

    def _new(self, version: Earlier, problems: Sequence[Problem]) -> list[Problem]:
        return self._against(version).new_among(self._run(version).problems, problems) if problems else []

    def _fails_otherwise(self, result: Reading) -> bool:
        """Then the fork's failure may be a kept one whose cause has passed, such as a database that was down."""
        now = {problem.test: problem.message for problem in result.problems if problem.test}
        before = self._run("fork").problems if now else ()
        return any(now.get(self._against("fork").renamed(item.test), item.message) != item.message for item in before)

    def _findings(self) -> Iterator[Finding]:
        result = self._run("result")
        if self._fails_otherwise(result):
            self._reading("fork", fresh=True)
            self._run.cache_clear()
        new = self._new("fork", result.problems)
        self.old = len(result.problems) - len(new)
        if any(problem.test for problem in new) and not (again := self._run("result", 2)).broken:
            failing = {problem.test for problem in again.problems}
            # A test that the second run skipped, or never reached, has not passed.
            ran = set(again.passed) if again.passed else None
            whole = (again.tests_run or 0) >= (result.tests_run or 0)
            for problem in [problem for problem in new if problem.test and problem.test not in failing]:
                if whole and (ran is None or again.tests_run is None or problem.test in ran):
                    new.remove(problem)
                    message = f"{problem.test} is flaky: it failed once, and passed when tried again"
                    yield self._finding(message, f"flaky {problem.test}", problem, "warning")
            if result.broken and not new:
                result = again
                new = self._new("fork", again.problems)
        yield from self._report(new)
        if result.broken:
            yield self._broken(result.broken)
        elif result.tests_run is not None or result.passed:
            yield from self._lost_tests(result)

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
        kind = re.sub(r"\d+", "", re.split("[:`]", reason)[0])
        # Only a run that ended by itself is worth repeating on the fork, to tell whether the merge is to blame.
        if "timed out" not in reason and (before := self._run("fork").broken):
            same = re.sub(r"\d+", "", before).startswith(kind)
            reason += ". The fork alone fares no better" + f" ({before})" * (not same)
            reason += ", so fix the gate or the fork first"
            if "during collection" in before:
                reason += ", or give pytest --continue-on-collection-errors"
        return self._finding(f"`{self._gate.command}` does not pass: {reason}", f"broken {kind}")

    def _report(self, new: list[Problem]) -> Iterator[Finding]:
        errors = [problem for problem in new if not problem.is_warning]
        if new and (reason := self._run("fork").broken) and not self._run("result").broken:
            message = f"the fork's own run was not whole ({reason}), so old problems may count as new"
            yield self._finding(message, "baseline", severity="warning")
        # An error in a file that only the fork has cannot be upstream's.
        forks_own = {path for path, change in self._scan.changes.items() if change.sub_kind == "added_by_fork"}
        shared = [problem for problem in errors if problem.path not in forks_own]
        upstreams = Counter(shared) - Counter(self._new("upstream", shared))
        for number, problem in enumerate(new):
            what = f"{problem.test} fails" if problem.test else "new warning" if problem.is_warning else "new error"
            detail = f"{problem.message[:500]}" + f" [{problem.code}]" * bool(problem.code)
            if problem.is_warning:
                yield self._finding(f"{what}: {detail}", wording(problem), problem, "warning")
                continue
            is_upstreams = upstreams[problem] > 0
            upstreams[problem] -= 1
            origin = "which upstream has by itself" if is_upstreams else "only in the merge"
            if not is_upstreams and problem.path not in forks_own and self._run("upstream").broken:
                origin = "and upstream alone could not be checked"
            cause = self._causes.of(problem, is_upstreams=is_upstreams) if number < _MAX_EXPLAINED else ""
            tags = (f"gate:{self._gate.name}:upstream",) * is_upstreams
            message = f"{what}, {origin}" + f": {detail}" * bool(detail)
            yield self._finding(message, wording(problem), problem, cause=cause, tags=tags)

    def _ran(self, version: Earlier) -> set[str]:
        reading = self._run(version)
        return set(map(self._against(version).renamed, (*reading.passed, *(item.test for item in reading.problems))))

    def _lost_tests(self, result: Reading) -> Iterator[Finding]:
        """A test that passed on the fork must still run, unless upstream has removed or skipped it."""
        fork = self._run("fork")
        if fork.broken:
            gap = f"lost tests may go unseen, because the fork's own run was not whole ({fork.broken})"
            self._remarks.append(Unchecked("", f"gate {self._gate.name}: {gap}"))
        if fork.passed and (result.passed or result.tests_run == len(result.problems)):
            still = {*result.passed, *(problem.test for problem in result.problems)}
            lost = sorted(set(map(self._against("fork").renamed, fork.passed)) - still)
            lost = [test for test in lost if not self._upstream_removed(test)]
            # Upstream may rename the class of a test that the fork added. Then only the merge has the new name.
            heirs = Counter[str]()
            if lost and not self._run("upstream").broken:
                heirs.update(map(_own_name, still - self._ran("fork") - self._ran("upstream")))
            for test in lost:
                heirs[_own_name(test)] -= 1
                if heirs[_own_name(test)] < 0:
                    path = next(filter(self._scan.fork.__contains__, re.split(r"::| ", test)), "")
                    message = f"{test} passed on the fork and is now gone or skipped, though neither side removed it"
                    yield self._finding(message, f"lost {test}", Problem("", path))
        elif fork.tests_run and result.tests_run is not None:
            yield from self._lost_by_count(fork.tests_run, result.tests_run)

    def _lost_by_count(self, fork: int, result: int) -> Iterator[Finding]:
        """Upstream's new tests must not make up for lost ones."""
        base, upstream = self._run("base"), self._run("upstream")
        least = expected = fork
        if base.broken or upstream.broken:
            gap = "its output names no tests, and upstream's could not be counted, so a new test may hide a lost one"
            self._remarks.append(Unchecked("", f"gate {self._gate.name}: {gap}"))
        else:
            ours, theirs = (number - (base.tests_run or 0) for number in (fork, upstream.tests_run or 0))
            expected += theirs
            # Both sides may have added the same tests, and upstream's may be in a suite that the fork has dropped.
            least = expected - max(0, theirs if ours < 0 else min(ours, theirs))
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
        read = self._scan.blobs.read
        changes = [change for change in self._scan.changes.values() if change.base and change.changed_by("upstream")]
        self._scan.blobs.prefetch(entry for change in changes for entry in change.versions)
        return any(
            name <= word_set(read(change.base) or b"") and not name <= word_set(read(change.upstream) or b"")
            for change in changes
        )
