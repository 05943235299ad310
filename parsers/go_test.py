"""`go test`: plain, with `-v` or with `-json`."""

import re
from collections import defaultdict
from collections.abc import Iterator

from merge_system.plugin import Output, Problem, Reading, parser

from . import go_build

_PACKAGE = re.compile(r"(ok  |FAIL|\?   )\t(\S+)[\t ](\d+\.\d{3}s.*|\(cached\).*|\[.+\])")
# Not anchored, since a test's own output may lack its last line end.
_EVENT = re.compile(r"=== (RUN|CONT|NAME) +(\S+)$")
_RESULT = re.compile(r"--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$")
_LOG = re.compile(r" +([^\s:][^:]*\.go):(\d+): ?(.*)")


@parser(stage="test", env={"GOFLAGS": "-v"})
def parse(output: Output) -> Reading:
    problems: list[Problem] = []
    passed: list[str] = []
    # Even with -json, older versions report a failed build as text.
    text = "\n".join(line for line in output.text.split("\n") if not (line.startswith('{"') and line.endswith("}")))
    streams = [*_json_streams(output), text]
    is_verbose = any("=== RUN " in stream for stream in streams)
    broken, is_built, has_packages = "", True, False
    for stream in streams:
        for end, lines in _packages(stream):
            if end is None:
                broken = broken or "the output ends before a package's result"
                continue
            has_packages, package, is_ok = True, end[2], end[1] != "FAIL"
            if not is_ok and end[3].startswith("["):
                is_built, broken = False, broken or f"the tests of {package} did not run {end[3]}"
                continue
            reading = _read_package(package, lines, is_ok)
            problems += reading.problems
            broken = broken or reading.broken
            if is_verbose:
                passed += reading.passed
            elif is_ok and "[no test" not in end[3]:
                passed.append(package)
            # Without -v packages stand in for tests. A package may also fail by itself, as in TestMain.
            if not is_ok and not (is_verbose and reading.problems):
                problems.append(Problem("the package's tests failed", test=package))
    count = len(passed) + len(problems)
    if not is_built or not has_packages:
        problems += go_build.parse(output).problems
    broken = broken if has_packages else "go test printed no package's result"
    broken = broken or output.damaged_json("Time", "Action")
    return Reading(problems, count if is_verbose or not count else None, passed, broken)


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
    lines: list[str] = []
    running: set[str] = set()
    for line in text.split("\n"):
        # No package passes while one of its tests runs: such a line is the test's own.
        if (end := _PACKAGE.fullmatch(line)) and (end[1] == "FAIL" or not running):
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


def _read_package(package: str, lines: list[str], is_ok: bool) -> Reading:
    results: dict[str, str] = {}
    logs: dict[str, re.Match[str]] = {}
    current = crash = ""
    is_finished = is_ok
    for line in lines:
        if event := _EVENT.search(line):
            current = event[2]
            if event[1] == "RUN":
                results.setdefault(current, "RUN")
        elif result := _RESULT.search(line):
            current = result[2]
            # Only a test that started can pass, and with -count one failure is enough.
            if result[1] == "FAIL":
                if not is_ok:
                    results[current] = "FAIL"
            elif results.get(current, "FAIL") != "FAIL":
                results[current] = result[1]
        elif log := _LOG.fullmatch(line):
            logs[current] = log
        elif line in ("PASS", "FAIL"):
            is_finished = True
        elif line.startswith(("panic: ", "fatal error: ")):
            crash, is_finished = crash or line, is_ok
    problems = []
    for name in (name for name, outcome in results.items() if outcome == "FAIL"):
        log = logs.get(name)
        message, path, number = (log[3], log[1], int(log[2])) if log else (crash, "", None)
        problems.append(Problem(message or "failed", path, number, test=f"{package}.{name}"))
    passed = [f"{package}.{name}" for name, outcome in results.items() if outcome == "PASS"]
    broken = "" if is_finished else f"the tests of {package} stopped early: {crash or 'their process ended'}"
    if not is_ok and not broken and "RUN" in results.values():
        broken = f"a test of {package} started, and has no result"
    return Reading(problems, passed=passed, broken=broken)
