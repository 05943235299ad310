"""`go build` and `go vet`, as text or with `-json`."""

import re
from collections.abc import Iterator

from merge_system.plugin import Output, Problem, Reading, parser

_DIAGNOSTIC = re.compile(r"(vet: )?((?:[A-Z]:)?[^\s:][^:]*\.\w+):(\d+)(?::\d+)?: (.+)")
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
    problems: list[Problem] = []
    broken = unexplained = ""
    for line in lines:
        if found := _DIAGNOSTIC.fullmatch(line):
            unexplained, message = "", found[4]
            # vet names only the first type error of a package.
            if found[1] or _FATAL.match(message):
                broken = broken or f"Go stopped checking at: {message}"
            if message != "too many errors" and not message.startswith("note: "):
                problems.append(Problem(message, found[2], int(found[3]), is_warning=message.startswith("warning: ")))
        elif line.startswith("# ") and not line.startswith("# ["):
            broken = broken or unexplained
            unexplained = f"{line[2:]} failed with no error in a source file" if output.status else ""
        elif output.status and _FAILED_TO_LOAD.match(line):
            broken = broken or f"Go could not load the packages: {line}"
    for event in events:
        for analyzer, findings in _analyses(event):
            if isinstance(findings, dict):
                broken = broken or f"vet's {analyzer} check failed: {findings.get('error')}"
                continue
            for finding in findings:
                place = _POSITION.fullmatch(finding["posn"])
                path, number = (place[1], int(place[2])) if place else ("", None)
                problems.append(Problem(finding["message"], path, number, analyzer))
    return Reading(problems, broken=broken or unexplained or output.damaged_json("ImportPath"))


def _analyses(event: dict[str, object]) -> Iterator[tuple[str, list[dict[str, str]] | dict[str, str]]]:
    """`go vet -json` maps packages to analyzers, and those to their findings or to an error."""
    for analyzers in event.values():
        if isinstance(analyzers, dict):
            yield from analyzers.items()
