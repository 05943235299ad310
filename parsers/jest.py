"""Jest and Vitest: the default and verbose reporters, and their JSON."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from merge_system.plugin import Output, Problem, Reading, parser

_JEST_TOTALS = re.compile(r"^Test Suites: (.+)\nTests: ++(.+)\nSnapshots: ", re.MULTILINE)
_VITEST_TOTALS = re.compile(
    r"^ +Test Files  (.+)\n +Tests  (.+)\n(?:Type Errors .*\n)?(?: +Errors  (\d+).*\n)? +Start at ", re.MULTILINE
)
_FILE = re.compile(r" ?(PASS|FAIL) +(?:\./)?(\S.*?)(?: \(\d[^()]*\))?")
_RUN = re.compile(r"^(?: RUN  v\d| ?(?:PASS|FAIL) +\S)", re.MULTILINE)
_TICK = re.compile(r" +[✓√] (.*?)(?: \(\d[\d.]* m?s\)| \d+ms)?")
_VITEST_PART = re.compile(r"⎯+ (Failed Suites|Failed Tests|Unhandled|Uncaught)\b.*")
_FRAME = re.compile(r" +(?:at|\u276f) (?:[^(]*\(|\S+ (?=\S+$))?(?:file://)?(.+):(\d+):\d+\)?")
_COVERAGE = re.compile(r"^(?:Jest: .*threshold|ERROR: Coverage for )", re.MULTILINE)
_UNNAMED = "the summary counts more failures than the output names"
_STOPPED = "the run stopped before all tests ran"
# Vitest 5 prints only this, where earlier versions print the JSON.
_REPORT_NOTICE = r"JSON report written to (.+[/\\]\.vitest[/\\].+)"


@parser(stage="test", report_notice=_REPORT_NOTICE)
def parse(output: Output) -> Reading:
    reports = [item for item in output.json() if isinstance(item, dict) and {"testResults", "success"} <= item.keys()]
    readings = [_read_report(report) for report in reports] or list(_read_text(output.text))
    problems = [problem for reading in readings for problem in reading.problems]
    if _COVERAGE.search(output.text):
        problems.append(Problem("test coverage is below the required level"))
    count = sum(reading.tests_run or 0 for reading in readings)
    passed = [name for reading in readings for name in reading.passed]
    is_named = len(passed) + _count_failed_tests(problems) >= count
    broken = next((reading.broken for reading in readings if reading.broken), "")
    return Reading(problems, count, passed if is_named else [], broken)


def _read_text(text: str) -> Iterator[Reading]:
    """One reading for each summary, since a script may run the tests of several packages."""
    start = 0
    for totals in sorted([*_JEST_TOTALS.finditer(text), *_VITEST_TOTALS.finditer(text)], key=re.Match.start):
        yield _read_run(text[start : totals.start()], totals)
        start = totals.end()
    if not start and re.search(r"^No test(?:s| files) found", text, re.MULTILINE):
        yield Reading(broken="it found no test")
    elif not start or _RUN.search(text, start):
        yield Reading(broken="the output ends before the tests' summary")


def _read_run(body: str, totals: re.Match[str]) -> Reading:
    if totals.re is _JEST_TOTALS:
        problems, passed = _jest(body)
        unhandled = 0
    else:
        problems, passed = _vitest(body)
        unhandled = int(totals[3] or 0)
    files, all_files = _counts(totals[1])
    tests, all_tests = _counts(totals[2])
    failures = _failed_tests(problems, tests["failed"])
    others = [problem for problem in problems if not problem.test]
    broken = ""
    if len(failures) < tests["failed"] or len(others) < unhandled or len(problems) < files["failed"]:
        broken = _UNNAMED
    elif files.total() < all_files or tests.total() < all_tests:
        broken = _STOPPED
    if len(passed) != tests["passed"]:
        passed = []
    return Reading(failures + others, tests["passed"] + tests["failed"], passed, broken)


def _failed_tests(problems: list[Problem], counted: int) -> list[Problem]:
    """A test with several errors is listed for each. Tests may also share a name, so the count decides."""
    failures = [problem for problem in problems if problem.test]
    firsts = {problem.test: problem for problem in reversed(failures)}
    return list(reversed(firsts.values())) if len(firsts) >= counted else failures


def _counts(text: str) -> tuple[Counter[str], int]:
    """The counts and the total in `1 failed, 1 of 3 total` or in `1 failed | 2 passed (3)`."""
    counts = Counter({kind: int(n) for n, kind in re.findall(r"\b(\d+) (?!of|total)(\w+)", text)})
    total = re.search(r"\b(\d+)(?: total|\))$", text)
    return counts, int(total[1]) if total else 0


def _problem(file: str, test: str, detail: list[str]) -> Problem:
    message = next((line.strip() for line in detail if line.strip()), "failed")
    name = f"{file} > {test}" if test else ""
    for line in detail:
        frame = _FRAME.fullmatch(line) if len(line) < 1000 else None
        # `file` may start with a project's label, which a frame of the stack lacks.
        if frame and file.endswith(frame[1]):
            return Problem(message, frame[1], int(frame[2]), test=name)
    return Problem(message, file, test=name)


def _jest(text: str) -> tuple[list[Problem], list[str]]:
    found: list[tuple[str, str, list[str]]] = []
    passed: list[str] = []
    groups: list[str] = []
    detail: list[str] | None = None
    file, has_failed = "", False
    # After many files, Jest repeats the failures.
    for line in text.partition("\nSummary of all failing tests\n")[0].split("\n"):
        if heading := _FILE.fullmatch(line):
            file = heading[2]
            has_failed = heading[1] == "FAIL"
            detail, groups = None, []
        elif line.startswith("  ● "):
            detail, title = [], line[4:].replace(" \u203a ", " > ")
            if has_failed and title != "Console" and not title.lstrip().startswith("Cannot log after tests"):
                found.append((file, "" if title == "Test suite failed to run" else title, detail))
        elif detail is not None:
            detail.append(line)
        elif line.startswith("  "):
            # The verbose tree is indented by two for each `describe`.
            del groups[(len(line) - len(line.lstrip())) // 2 - 1 :]
            if tick := _TICK.fullmatch(line):
                passed.append(" > ".join([file, *groups, tick[1]]))
            else:
                groups.append(line.strip())
    return [_problem(*item) for item in found], passed


def _vitest(text: str) -> tuple[list[Problem], list[str]]:
    found: list[tuple[str, str, list[str]]] = []
    passed: list[str] = []
    detail: list[str] = []
    part = ""
    for line in text.split("\n"):
        if heading := _VITEST_PART.fullmatch(line):
            part, detail = heading[1], []
            if part.startswith("Un") and "Unhandled Errors" not in line:
                found.append(("", "", detail))
        elif part and line.startswith(" FAIL  "):
            # Tests that fail alike are listed together, above one error.
            if detail:
                detail = []
            file, _, test = line[7:].strip().partition(" > ")
            found.append((file.partition(" [ ")[0], test if part == "Failed Tests" else "", detail))
        elif part:
            detail.append(line)
        elif line.startswith(" ✓ ") and " > " in line and (tick := _TICK.fullmatch(line)):
            passed.append(tick[1].strip())
    return [_problem(file or _origin(detail), test, detail) for file, test, detail in found], passed


def _origin(detail: list[str]) -> str:
    return next((line.split('"')[1] for line in detail if line.startswith('This error originated in "')), "")


def _count_failed_tests(problems: list[Problem]) -> int:
    return len([problem for problem in problems if problem.test])


def _read_report(report: dict[str, Any]) -> Reading:
    is_jest = "numRuntimeErrorTestSuites" in report
    problems: list[Problem] = []
    passed: list[str] = []
    for file in report["testResults"]:
        reading = _read_file_result(file, is_jest=is_jest)
        problems += reading.problems
        passed += reading.passed
    failed = _count_failed_tests(problems)
    broken = ""
    if failed < report["numFailedTests"]:
        broken = _UNNAMED
    elif _was_stopped(report, is_jest=is_jest):
        broken = _STOPPED
    return Reading(problems, len(passed) + failed, passed, broken)


def _read_file_result(file: dict[str, Any], *, is_jest: bool) -> Reading:
    problems = []
    passed = []
    for test in file["assertionResults"]:
        title = " > ".join(filter(None, [*test["ancestorTitles"], test["title"]]))
        if test["status"] == "passed":
            passed.append(f"{file['name']} > {title}")
        elif test["status"] == "failed":
            detail = "\n".join(test["failureMessages"] or ()).split("\n")
            problems.append(_problem(file["name"], title or "(unnamed)", detail))
    # Jest's message repeats the failed tests; Vitest's has only the file's own error.
    message = file.get("message") or ""
    _, heading, rest = message.partition("● Test suite failed to run")
    has_own_error = heading or (message and not is_jest)
    if file["status"] == "failed" and (has_own_error or not problems):
        problems.append(_problem(file["name"], "", (rest or message).split("\n")))
    return Reading(problems, passed=passed)


def _was_stopped(report: dict[str, Any], *, is_jest: bool) -> bool:
    if report.get("wasInterrupted"):
        return True
    files = report["testResults"]
    if is_jest:
        return len(files) < int(report["numTotalTestSuites"])
    # Vitest counts each `describe` as a suite, and its pending tests are those that it never reached.
    return any(test["status"] == "pending" for file in files for test in file["assertionResults"])
