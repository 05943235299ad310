"""`go build` and `go vet`, as text or with `-json`."""

import re
from collections.abc import Iterator

from merge_system.plugin import Output, Problem, Reading, parser

_DIAGNOSTIC = re.compile(
    r"(?P<vet>vet: )?(?P<path>(?:[A-Z]:)?[^\s:][^:]*\.\w+):(?P<line>\d+)(?::\d+)?: (?P<message>.+)"
)
_POSITION = re.compile(r"(.*?):(\d+)(?::\d+)?")
# After these, Go checks no further: in that package, or at all.
_FATAL = re.compile(
    r"too many errors$|syntax error|package \S+ is not in |no required module provides|cannot find (?:package|module)"
    r"|missing go\.sum entry|use of internal package|pattern \S+: "
)
_FAILED_TO_LOAD = re.compile(r"go: (?!downloading|finding|found|warning)|package \S+$|found packages |vet: ")


# Without -e, the compiler stops at ten errors in a package.
# With -trimpath, one checkout can use what another has compiled.
@parser(stage="static", env={"GOFLAGS": "-gcflags=-e -trimpath"}, stops_at_errors=True)
def parse(output: Output) -> Reading:
    events = [item for item in output.json() if isinstance(item, dict)]
    built = "".join(event["Output"] for event in events if event.get("Action") == "build-output")
    lines = [line for line in f"{output.text}\n{built}".split("\n") if line and line[0] not in "{} \t"]
    compiled, silent_failure = _read_text(lines, has_failed=output.status != 0)
    vetted = _read_vet_events(events)
    broken = compiled.broken or vetted.broken or silent_failure or output.damaged_json("ImportPath")
    return Reading([*compiled.problems, *vetted.problems], broken=broken)


def _read_text(lines: list[str], *, has_failed: bool) -> tuple[Reading, str]:
    """Also says so if the last package failed without a diagnostic. vet's JSON may yet explain that."""
    problems = []
    broken = silent_failure = ""
    for line in lines:
        if found := _DIAGNOSTIC.fullmatch(line):
            silent_failure = ""
            message = found["message"]
            # vet names only the first type error of a package.
            if found["vet"] or _FATAL.match(message):
                broken = broken or f"Go stopped checking at: {message}"
            if message != "too many errors" and not message.startswith("note: "):
                is_warning = message.startswith("warning: ")
                problems.append(Problem(message, found["path"], int(found["line"]), is_warning=is_warning))
        elif has_failed and line.startswith("# ") and not line.startswith("# ["):
            # A package's heading. It counts as a silent failure until a diagnostic follows.
            broken = broken or silent_failure
            silent_failure = f"{line[2:]} failed with no error in a source file"
        elif has_failed and _FAILED_TO_LOAD.match(line):
            broken = broken or f"Go could not load the packages: {line}"
    return Reading(problems, broken=broken), silent_failure


def _read_vet_events(events: list[dict[str, object]]) -> Reading:
    problems: list[Problem] = []
    broken = ""
    for event in events:
        for analyzer, findings in _analyses(event):
            if isinstance(findings, dict):
                broken = broken or f"vet's {analyzer} check failed: {findings.get('error')}"
            else:
                problems += (_vet_problem(analyzer, finding) for finding in findings)
    return Reading(problems, broken=broken)


def _vet_problem(analyzer: str, finding: dict[str, str]) -> Problem:
    if place := _POSITION.fullmatch(finding["posn"]):
        return Problem(finding["message"], place[1], int(place[2]), analyzer)
    return Problem(finding["message"], code=analyzer)


def _analyses(event: dict[str, object]) -> Iterator[tuple[str, list[dict[str, str]] | dict[str, str]]]:
    """`go vet -json` maps packages to analyzers, and those to their findings or to an error."""
    for analyzers in event.values():
        if isinstance(analyzers, dict):
            yield from analyzers.items()
