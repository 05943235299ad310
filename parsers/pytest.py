"""pytest's terminal output, or else its `--json-report` or `--junitxml` file."""

import re
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field
from typing import Any

from merge_system.plugin import Output, Problem, Reading, parser

from . import junit_xml

_TOTALS = re.compile(
    r"(?:=+ )?((?:\d+ [a-z ]+, )*\d+ [a-z ]+|no tests ran) in [\d.]+ ?s(?:econds)?(?: \(.*\))?(?: =+)?"
)
_START = re.compile(r"=+ test session starts =+")
_LIST = re.compile(r"=+ short test summary info =+")
_TITLE = re.compile(r"_+ (?!_ )(?:(ERROR) (?:at \w+ of|collecting) |\[doctest\] )?(.+) _+")
_STOP = re.compile(r"!+ (?P<reason>.+) !+|(?P<crash>INTERNALERROR)>.*|=+ xdist: (?P<xdist>.+) =+")
_RESULT = re.compile(r"(PASSED|FAILED|ERROR) (.+)")
_SUBTEST = re.compile(r"SUBFAIL(?:ED)? ?(.*?[\])]) (\S+::.*)")
_VERBOSE = re.compile(r"(?:\[gw\d+\] \[[ \d/%]+\] PASSED (.*\S) ?|(\S.*) PASSED(?: +\[[ \d/%]+\])?)")
_PROGRESS = re.compile(r"(\S+) +\[ *(\d+)%\]")
_FRAME = re.compile(r'(?:E +File "(.+)", line |([^\s>][^:]*):)(\d+)(?::|$)')
_ERROR = re.compile(r"E +([\w.]+(?:Error|Exception)\b.*)")


@dataclass
class _Run:
    """One pytest session; a command such as tox has several."""

    totals: Counter[str] | None = None
    # The lines of the short test summary, once that has started.
    listed: list[str] | None = None
    verbose: list[str] = field(default_factory=list)
    # Tracebacks by whether they are errors, and by title. Titles repeat, in the order of the list.
    details: defaultdict[tuple[bool, str], deque[list[str]]] = field(default_factory=lambda: defaultdict(deque))
    reached_end: bool = False
    failed_marks: int = 0
    stop: str = ""


@parser(stage="test", env={"PYTEST_ADDOPTS": "-rfEp"})
def parse(output: Output) -> Reading:
    lines = output.text.split("\n")
    runs = _RunSplitter().split(lines)
    if output.reports and all(run.listed is None for run in runs):
        readings = _read_report_files(output)
    else:
        readings = [_read_run(run) for run in runs]
    problems = [problem for reading in readings for problem in reading.problems]
    if conftest := re.match(r"\s*ImportError while loading conftest '(.+)'", output.text):
        problems.append(_load_error(conftest[1], lines, ""))
    if re.search(r"^FAIL Required test coverage", output.text, re.MULTILINE):
        problems.append(Problem("test coverage is below the required level"))
    return Reading(problems, _tests_run(readings), _passed(readings), _why_broken(output.status, runs, readings))


def _tests_run(readings: list[Reading]) -> int | None:
    total = 0
    for reading in readings:
        if reading.tests_run is None:
            return None
        total += reading.tests_run
    return total


def _passed(readings: list[Reading]) -> list[str]:
    """Empty unless every run names its passed tests. With a partial list, the others would seem to be gone."""
    names: list[str] = []
    for reading in readings:
        if not reading.passed and reading.tests_run != len(reading.problems):
            return []
        names += reading.passed
    return names


def _why_broken(status: int, runs: list[_Run], readings: list[Reading]) -> str:
    for run in runs:
        if run.stop:
            return f"pytest stopped early: {run.stop}"
    if status in (2, 3, 4):
        return f"pytest stopped early, with status {status}"
    return next((reading.broken for reading in readings if reading.broken), "")


class _RunSplitter:
    """Splits the output into runs. A test's captured output may hold anything, even a whole session of pytest's."""

    def __init__(self) -> None:
        self._finished: list[_Run] = []
        self._run = _Run()
        self._traceback: list[str] = []
        self._is_captured = False
        self._nested_sessions = 0
        # Text after the totals starts another run only if it is pytest's own.
        self._is_run_open = True

    def split(self, lines: list[str]) -> list[_Run]:
        summaries = [index for index, line in enumerate(lines) if _TOTALS.fullmatch(line) or _LIST.fullmatch(line)]
        last_summary = summaries[-1] if summaries else None
        for index, line in enumerate(lines):
            self._read(line, is_last_summary=index == last_summary)
        return [*self._finished, self._run] if self._is_run_open else self._finished

    def _read(self, line: str, *, is_last_summary: bool) -> None:
        run = self._run
        totals = _TOTALS.fullmatch(line)
        if _START.fullmatch(line):
            self._is_run_open = True
            if self._is_captured:
                self._nested_sessions += 1
        elif self._nested_sessions and not is_last_summary:
            if totals:
                self._nested_sessions -= 1
        # Totals count where they close a list of results or the whole output. Any others are a test's own text.
        elif totals and (run.listed is not None or is_last_summary):
            self._finish_run(totals[1])
        elif _LIST.fullmatch(line):
            run.listed = run.listed or []
            self._is_captured = False
            self._is_run_open = True
        elif stop := self._stop_reason(line):
            run.stop = run.stop or stop
            self._is_run_open = True
        elif run.listed is not None:
            run.listed.append(line)
        else:
            self._read_before_list(line)

    def _finish_run(self, totals: str) -> None:
        self._run.totals = Counter({kind: int(number) for number, kind in re.findall(r"(\d+) ([a-z ]+)", totals)})
        self._finished.append(self._run)
        self._run = _Run()
        self._nested_sessions = 0
        self._is_captured = False
        self._is_run_open = False

    def _stop_reason(self, line: str) -> str:
        stop = _STOP.fullmatch(line)
        if not stop:
            return ""
        # A crash may come in the middle of captured output.
        if stop["crash"]:
            return stop["crash"]
        return "" if self._is_captured else stop["reason"] or stop["xdist"]

    def _read_before_list(self, line: str) -> None:
        """Progress marks, the lines of `-v`, and tracebacks."""
        run = self._run
        if title := _TITLE.fullmatch(line):
            self._traceback = []
            self._is_captured = False
            run.details[bool(title[1]), title[2]].append(self._traceback)
            return
        if line.startswith("-") and "- Captured " in line:
            self._is_captured = True
        if self._is_captured:
            return
        self._traceback.append(line)
        if progress := _PROGRESS.fullmatch(line):
            run.reached_end = progress[2] == "100"
            run.failed_marks += progress[1].count("F") + progress[1].count("E")
        if "::" in line and (verbose := _VERBOSE.fullmatch(line)):
            run.verbose.append(verbose[1] or verbose[2])


def _read_run(run: _Run) -> Reading:
    failures, passed = _read_list(run)
    problems = [problem for problem in failures if problem.test]
    failed = {problem.test for problem in problems}
    # Each xdist worker reports the same collection errors.
    problems += dict.fromkeys(problem for problem in failures if not problem.test)
    # A test whose teardown or subtest fails is also listed as passed.
    clean = [name for name in passed if name not in failed]
    broken = _why_incomplete(run, len(failures))
    if run.totals is None:
        return Reading(problems, len(clean) + len(failed) if passed else None, clean, broken)
    if len(passed) != run.totals["passed"]:
        return Reading(problems, run.totals["passed"] + max(len(failed), run.totals["failed"]), broken=broken)
    return Reading(problems, len(clean) + len(failed), clean, broken)


def _read_list(run: _Run) -> tuple[list[Problem], list[str]]:
    """The failures and the passed tests in the short summary. If it names none that passed, `-v` may."""
    failures = []
    passed = []
    for line in run.listed or ():
        if subtest := _SUBTEST.fullmatch(line):
            failures.append(_failure(run, subtest[2], is_error=False, subtest=f" {subtest[1]}"))
        elif (result := _RESULT.fullmatch(line)) and result[1] == "PASSED":
            passed.append(result[2])
        elif result:
            failures.append(_failure(run, result[2], is_error=result[1] == "ERROR"))
    return failures, passed or run.verbose


def _why_incomplete(run: _Run, named_failures: int) -> str:
    if run.totals is None:
        # -qq prints no totals, so the list is checked against the progress marks.
        subtests = [line for line in run.listed or () if _SUBTEST.fullmatch(line)]
        if run.reached_end and named_failures >= run.failed_marks + len(subtests):
            return ""
        return "pytest printed no summary"
    if named_failures < sum(run.totals[kind] for kind in ("failed", "error", "errors", "subtests failed")):
        return "pytest counts more failures than it names; run it with -rfE"
    return ""


def _title(name: str) -> str:
    """How a test is named above its traceback."""
    base, bracket, parameters = name.split("::", 1)[-1].partition("[")
    return base.replace("::", ".") + bracket + parameters


def _split(run: _Run, text: str, is_error: bool) -> tuple[str, str]:
    """A test's id and its message. ` - ` separates them, but may stand in either."""
    parts = text.split(" - ", 50)
    names = [" - ".join(parts[:end]) for end in range(1, len(parts) + 1)]
    if "[" not in parts[0].partition("::")[2]:
        name = parts[0]
    else:
        closed = [name for name in names if name.endswith("]")] or [text]
        titled = [name for name in closed if (is_error, _title(name)) in run.details]
        # Without a traceback's title to go by, the id ends before what looks like a message.
        untitled = [name for name in closed if not re.search(r" - (?:assert |[\w.]+: )", name)]
        name = (titled or untitled or closed[:1])[-1]
    return name, text[len(name) + 3 :]


def _failure(run: _Run, text: str, *, is_error: bool, subtest: str = "") -> Problem:
    name, message = _split(run, text, is_error)
    waiting = run.details.get((is_error, _title(name) + subtest))
    detail = waiting.popleft() if waiting else []
    if "::" not in name and is_error:
        return _load_error(name, detail, message)
    return _test_error(name + re.sub(r" at 0x[0-9a-f]+", "", subtest), detail, message)


def _line(path: str, detail: list[str]) -> int | None:
    """The line of the traceback's last frame in `path`."""
    for line in reversed(detail):
        if frame := _FRAME.match(line):
            file = frame[1] or frame[2]
            if file.endswith(path) or path.endswith(f"/{file}"):
                return int(frame[3])
    return None


def _test_error(name: str, detail: list[str], message: str) -> Problem:
    # The list cuts messages to the terminal's width.
    if not message or message.endswith("..."):
        message = next((line[1:].strip() for line in detail if line.startswith("E ")), message)
    path = name.partition("::")[0]
    return Problem(message.strip() or "failed", path, _line(path, detail), test=name)


def _load_error(path: str, detail: list[str], message: str) -> Problem:
    errors = [error[1] for line in detail if (error := _ERROR.match(line))]
    return Problem(errors[-1] if errors else message or "cannot be collected", path, _line(path, detail))


def _read_report_files(output: Output) -> list[Reading]:
    reports = [item for item in output.json() if isinstance(item, dict) and {"exitcode", "summary"} <= item.keys()]
    return [_read_report(report) for report in reports] or [junit_xml.parse(output)]


def _read_report(report: dict[str, Any]) -> Reading:
    problems = [
        _load_error(item["nodeid"], item.get("longrepr", "").split("\n"), "")
        for item in report.get("collectors", ())
        if item["outcome"] == "failed"
    ]
    tests, summary = report.get("tests", ()), report["summary"]
    failed = [test for test in tests if test["outcome"] in ("failed", "error")]
    for test in failed:
        detail = "\n".join(test.get(phase, {}).get("longrepr", "") for phase in ("setup", "call", "teardown"))
        problems.append(_test_error(test["nodeid"], detail.split("\n"), ""))
    passed = [test["nodeid"] for test in tests if test["outcome"] == "passed"]
    is_whole = report["exitcode"] in (0, 1, 5) and len(tests) >= summary["collected"] - summary.get("deselected", 0)
    return Reading(problems, len(passed) + len(failed), passed, "" if is_whole else "pytest's report lacks some tests")
