"""`go test`: plain, with `-v` or with `-json`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain

from merge_system.plugin import Output, Problem, Reading, parser

from . import go_build

_PACKAGE = re.compile(r"(?P<status>ok  |FAIL|\?   )\t(?P<name>\S+)[\t ](?P<remark>\d+\.\d{3}s.*|\(cached\).*|\[.+\])")
# Not anchored, since a test's own output may lack its last line end.
_EVENT = re.compile(r"=== (RUN|CONT|NAME) +(\S+)$")
_RESULT = re.compile(r"--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$")
_LOG = re.compile(r" +([^\s:][^:]*\.go):(\d+): ?(.*)")


@parser(stage="test", env={"GOFLAGS": "-v"})
def parse(output: Output) -> Reading:
    # Even with -json, older versions report a failed build as text.
    text = "\n".join(line for line in output.text.split("\n") if not (line.startswith('{"') and line.endswith("}")))
    streams = [*_json_streams(output), text]
    is_verbose = any("=== RUN " in stream for stream in streams)
    problems: list[Problem] = []
    passed: list[str] = []
    broken = ""
    ends = []
    for end, lines in chain.from_iterable(map(_packages, streams)):
        if end is None:
            broken = broken or "the output ends before a package's result"
            continue
        ends.append(end)
        reading = _read_package(end, lines, is_verbose=is_verbose)
        problems += reading.problems
        passed += reading.passed
        broken = broken or reading.broken
    tests_run: int | None = len(passed) + len(problems)
    if tests_run and not is_verbose:
        tests_run = None  # These are packages, not tests.
    if not ends:
        broken = "go test printed no package's result"
    if not ends or any(map(_did_not_build, ends)):
        problems += go_build.parse(output).problems
    return Reading(problems, tests_run, passed, broken or output.damaged_json("Time", "Action"))


def _json_streams(output: Output) -> list[str]:
    """Each package's text, as -v would print it. Events of packages and of parallel tests interleave."""
    texts: defaultdict[str, list[str]] = defaultdict(list)
    speaker: dict[str, str] = {}
    for event in output.json():
        if not isinstance(event, dict) or "Action" not in event or "Package" not in event:
            continue
        package, test = event["Package"], event.get("Test", "")
        if event["Action"] == "start" or speaker.get(package) != test:
            texts[package].append(f"\n=== NAME {test or '-'}\n")
        speaker[package] = test
        texts[package].append(event.get("Output", ""))
    return ["".join(parts) for parts in texts.values()]


def _packages(text: str) -> Iterator[tuple[re.Match[str] | None, list[str]]]:
    """Each package's closing line, with the lines before it. None where the output ends before that line."""
    lines: list[str] = []
    running: set[str] = set()
    for line in text.split("\n"):
        # No package passes while one of its tests runs: such a line is the test's own.
        if (end := _PACKAGE.fullmatch(line)) and (end["status"] == "FAIL" or not running):
            yield end, lines
            lines, running = [], set()
            continue
        lines.append(line)
        if (event := _EVENT.search(line)) and event[1] == "RUN":
            running.add(event[2])
        elif result := _RESULT.search(line):
            running.discard(result[2])
        elif line == "PASS":
            running.clear()
    if any(_EVENT.search(line) or _RESULT.search(line) for line in lines):
        yield None, lines


def _did_not_build(end: re.Match[str]) -> bool:
    """As in `[build failed]` and `[setup failed]`."""
    return end["status"] == "FAIL" and end["remark"].startswith("[")


def _read_package(end: re.Match[str], lines: list[str], *, is_verbose: bool) -> Reading:
    if _did_not_build(end):
        return Reading(broken=f"the tests of {end['name']} did not run {end['remark']}")
    package = _Package(end["name"], is_ok=end["status"] != "FAIL")
    for line in lines:
        package.read(line)
    problems = package.failures()
    # Without -v packages stand in for tests. A package may also fail by itself, as in TestMain.
    if not package.is_ok and not (is_verbose and problems):
        problems.append(Problem("the package's tests failed", test=package.name))
    passed = []
    if is_verbose:
        passed = package.passed()
    elif package.is_ok and "[no test" not in end["remark"]:
        passed = [package.name]
    return Reading(problems, passed=passed, broken=package.why_broken())


@dataclass
class _Package:
    """`results` has `RUN` for a test that has started, and then its outcome. `logs` has each test's last message."""

    name: str
    is_ok: bool
    results: dict[str, str] = field(default_factory=dict)
    logs: dict[str, re.Match[str]] = field(default_factory=dict)
    current_test: str = ""
    crash: str = ""
    is_finished: bool = False

    def read(self, line: str) -> None:
        if event := _EVENT.search(line):
            self.current_test = event[2]
            if event[1] == "RUN":
                self.results.setdefault(event[2], "RUN")
        elif result := _RESULT.search(line):
            self.current_test = result[2]
            self._record(result[2], result[1])
        elif log := _LOG.fullmatch(line):
            self.logs[self.current_test] = log
        elif line in ("PASS", "FAIL"):
            self.is_finished = True
        elif line.startswith(("panic: ", "fatal error: ")):
            self.crash = self.crash or line
            self.is_finished = False

    def _record(self, test: str, outcome: str) -> None:
        if outcome == "FAIL":
            # In a package that passed, this line is some test's own output.
            if not self.is_ok:
                self.results[test] = outcome
        # Only a test that started can pass, and with -count one failure is enough.
        elif test in self.results and self.results[test] != "FAIL":
            self.results[test] = outcome

    def passed(self) -> list[str]:
        return [f"{self.name}.{test}" for test, outcome in self.results.items() if outcome == "PASS"]

    def failures(self) -> list[Problem]:
        return [self._failure(test) for test, outcome in self.results.items() if outcome == "FAIL"]

    def _failure(self, test: str) -> Problem:
        name = f"{self.name}.{test}"
        if log := self.logs.get(test):
            return Problem(log[3] or "failed", log[1], int(log[2]), test=name)
        return Problem(self.crash or "failed", test=name)

    def why_broken(self) -> str:
        if self.is_ok:
            return ""
        if not self.is_finished:
            return f"the tests of {self.name} stopped early: {self.crash or 'their process ended'}"
        if "RUN" in self.results.values():
            return f"a test of {self.name} started, and has no result"
        return ""
