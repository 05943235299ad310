"""pytest's terminal output, or else its `--json-report` or `--junitxml` file."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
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
_STOP = re.compile(r"!+ (.+) !+|(INTERNALERROR)>.*|=+ xdist: (.+) =+")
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
    listed: list[str] | None = None
    verbose: list[str] = field(default_factory=list)
    # Tracebacks by whether they are errors, and by title. Titles repeat, in the order of the list.
    details: defaultdict[tuple[bool, str], deque[list[str]]] = field(default_factory=lambda: defaultdict(deque))
    reached_end: bool = False
    failed_marks: int = 0
    stop: str = ""


@parser(stage="test", env={"PYTEST_ADDOPTS": "-rfEp"})
def parse(output: Output) -> Reading:
    runs = list(_runs(output.text.split("\n")))
    stop = next((f"pytest stopped early: {run.stop}" for run in runs if run.stop), "")
    if output.status in (2, 3, 4):
        stop = stop or f"pytest stopped early, with status {output.status}"
    if output.reports and all(run.listed is None for run in runs):
        reports = [item for item in output.json() if isinstance(item, dict) and {"exitcode", "summary"} <= item.keys()]
        readings = [_read_report(report) for report in reports] or [junit_xml.parse(output)]
    else:
        readings = [_read_run(run) for run in runs]
    problems = [problem for reading in readings for problem in reading.problems]
    if conftest := re.match(r"\s*ImportError while loading conftest '(.+)'", output.text):
        problems.append(_load_error(conftest[1], output.text.split("\n"), ""))
    if re.search(r"^FAIL Required test coverage", output.text, re.MULTILINE):
        problems.append(Problem("test coverage is below the required level"))
    counts = [reading.tests_run for reading in readings]
    is_named = all(reading.passed or reading.tests_run == len(reading.problems) for reading in readings)
    return Reading(
        problems,
        None if None in counts else sum(filter(None, counts)),
        [name for reading in readings for name in reading.passed] if is_named else [],
        stop or next((reading.broken for reading in readings if reading.broken), ""),
    )


def _runs(lines: list[str]) -> Iterator[_Run]:
    # Totals count where they close a list of results or the whole output. Any others are a test's own text.
    last = max((i for i, line in enumerate(lines) if _TOTALS.fullmatch(line) or _LIST.fullmatch(line)), default=-1)
    run, nested, is_captured, is_open = _Run(), 0, False, True
    detail: list[str] = []
    for index, line in enumerate(lines):
        totals = _TOTALS.fullmatch(line)
        if _START.fullmatch(line):
            # A session in a test's captured output is that test's business.
            nested, is_open = nested + is_captured, True
        elif nested and index != last:
            nested -= bool(totals)
        elif totals and (run.listed is not None or index == last):
            run.totals = Counter({kind: int(n) for n, kind in re.findall(r"(\d+) ([a-z ]+)", totals[1])})
            yield run
            run, nested, is_captured, is_open = _Run(), 0, False, False
        elif _LIST.fullmatch(line):
            run.listed, is_captured, is_open = run.listed or [], False, True
        elif (stop := _STOP.fullmatch(line)) and (not is_captured or stop[2]):
            run.stop, is_open = run.stop or stop[1] or stop[2] or stop[3], True
        elif run.listed is not None:
            run.listed.append(line)
        elif title := _TITLE.fullmatch(line):
            detail, is_captured = [], False
            run.details[bool(title[1]), title[2]].append(detail)
        elif line.startswith("-") and "- Captured " in line:
            is_captured = True
        elif not is_captured:
            detail.append(line)
            if progress := _PROGRESS.fullmatch(line):
                run.reached_end = progress[2] == "100"
                run.failed_marks += progress[1].count("F") + progress[1].count("E")
            if "::" in line and (verbose := _VERBOSE.fullmatch(line)):
                run.verbose.append(verbose[1] or verbose[2])
    if is_open:
        yield run


def _read_run(run: _Run) -> Reading:
    problems: list[Problem] = []
    passed: list[str] = []
    for line in run.listed or ():
        if subtest := _SUBTEST.fullmatch(line):
            problems.append(_failure(run, subtest[2], False, f" {subtest[1]}"))
        elif (result := _RESULT.fullmatch(line)) and result[1] == "PASSED":
            passed.append(result[2])
        elif result:
            problems.append(_failure(run, result[2], result[1] == "ERROR"))
    passed, named, broken = passed or run.verbose, len(problems), ""
    # Each xdist worker reports the same collection errors.
    problems = [item for item in problems if item.test] + [*dict.fromkeys(item for item in problems if not item.test)]
    # A test whose teardown or subtest fails is also listed as passed.
    failed = {problem.test for problem in problems if problem.test}
    clean = [name for name in passed if name not in failed]
    if run.totals is None:
        subtests = sum(bool(_SUBTEST.fullmatch(line)) for line in run.listed or ())
        # -qq prints no totals, so its progress marks must vouch for the list.
        broken = "" if run.reached_end and named >= run.failed_marks + subtests else "pytest printed no summary"
        return Reading(problems, len(clean) + len(failed) if passed else None, clean, broken)
    if named < sum(run.totals[kind] for kind in ("failed", "error", "errors", "subtests failed")):
        broken = "pytest counts more failures than it names; run it with -rfE"
    if len(passed) != run.totals["passed"]:
        return Reading(problems, run.totals["passed"] + max(len(failed), run.totals["failed"]), broken=broken)
    return Reading(problems, len(clean) + len(failed), clean, broken)


def _title(name: str) -> str:
    base, bracket, parameters = name.split("::", 1)[-1].partition("[")
    return base.replace("::", ".") + bracket + parameters


def _split(run: _Run, text: str, is_error: bool) -> tuple[str, str]:
    """A test's id and its message. ` - ` parts them, but may stand in either."""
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


def _failure(run: _Run, text: str, is_error: bool, subtest: str = "") -> Problem:
    name, message = _split(run, text, is_error)
    waiting = run.details.get((is_error, _title(name) + subtest))
    detail = waiting.popleft() if waiting else []
    if "::" not in name and is_error:
        return _load_error(name, detail, message)
    return _test_error(name + re.sub(r" at 0x[0-9a-f]+", "", subtest), detail, message)


def _line(path: str, detail: list[str]) -> int | None:
    frames = [frame for line in detail if (frame := _FRAME.match(line))]
    own = [frame for frame in frames if (file := frame[1] or frame[2]).endswith(path) or path.endswith(f"/{file}")]
    return int(own[-1][3]) if own else None


def _test_error(name: str, detail: list[str], message: str) -> Problem:
    # The list cuts messages to the terminal's width.
    if not message or message.endswith("..."):
        message = next((line[1:].strip() for line in detail if line.startswith("E ")), message)
    path = name.partition("::")[0]
    return Problem(message.strip() or "failed", path, _line(path, detail), test=name)


def _load_error(path: str, detail: list[str], message: str) -> Problem:
    errors = [error[1] for line in detail if (error := _ERROR.match(line))]
    return Problem(errors[-1] if errors else message or "cannot be collected", path, _line(path, detail))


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
