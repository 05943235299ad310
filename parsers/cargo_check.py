"""`cargo check`, `cargo build` and `cargo clippy`, in the human, short and JSON message formats."""

import re
from collections.abc import Iterator
from typing import Any

from merge_system.plugin import Output, Problem, Reading, parser

_HEADING = re.compile(r"(?:([^\s:|][^:|]*):(\d+):(\d+): )?(error|warning)(?:\[([\w:]+)\])?: (.+)")
_PLACE = re.compile(r" *--> (.+):(\d+):(\d+)")
_FAILED = re.compile(r"^error: could not compile (.*)", re.MULTILINE)
_TALLY = re.compile(r"could not compile |aborting due to ")
_FATAL = re.compile(
    r"^error: (failed to (?:run custom build|parse|load|select|get|download).*|the compiler unexpectedly panicked)"
    r"|^  process didn't exit successfully: .*\((signal: .*)\)",
    re.MULTILINE,
)


@parser(stage="static", stops_at_errors=True)
def parse(output: Output) -> Reading:
    # A file that is built for several targets is reported for each. The column tells true repeats apart.
    problems = [problem for problem, _ in dict.fromkeys([*_from_json(output), *_from_text(output.text)])]
    errors = len([problem for problem in problems if not problem.is_warning])
    failures = _FAILED.findall(output.text)
    broken = ""
    if fatal := _FATAL.search(output.text):
        broken = f"cargo stopped early: {fatal[1] or fatal[2]}"
    elif output.status and not failures:
        broken = "cargo failed before the compiler finished"
    elif errors < max(map(_counted_errors, failures), default=0):
        broken = "cargo counts more errors than it names"
    return Reading(problems, broken=broken or output.damaged_json("reason"))


def _counted_errors(failure: str) -> int:
    """Older versions say `due to previous error` for one."""
    found = re.search(r"due to (\d+) previous", failure)
    return int(found[1]) if found else 1


def _find_place(following: list[str]) -> re.Match[str] | None:
    """A message may go on for some indented lines before its place."""
    for line in following:
        if place := _PLACE.fullmatch(line):
            return place
        if not line.startswith(" "):
            break
    return None


def _from_text(text: str) -> Iterator[tuple[Problem, int]]:
    lines = text.split("\n")
    for index, line in enumerate(lines):
        found = _HEADING.fullmatch(line)
        if not found or _TALLY.match(found[6]):
            continue
        path, number, column, level, code, message = found.groups("")
        if not path and (place := _find_place(lines[index + 1 : index + 8])):
            path, number, column = place.groups()
        # Warnings with no place are cargo's own remarks and tallies.
        if path or level == "error":
            problem = Problem(message, path, int(number) if path else None, code, is_warning=level == "warning")
            yield problem, int(column or 0)


def _from_json(output: Output) -> Iterator[tuple[Problem, int]]:
    for event in output.json():
        if not isinstance(event, dict) or event.get("reason") != "compiler-message":
            continue
        item = event["message"]
        span: dict[str, Any] = next((span for span in item["spans"] if span["is_primary"]), {})
        is_error = item["level"].startswith("error") and not _TALLY.match(item["message"])
        if is_error or (span and item["level"] == "warning"):
            message, code = item["message"].partition("\n")[0], (item["code"] or {}).get("code", "")
            problem = Problem(message, span.get("file_name", ""), span.get("line_start"), code, is_warning=not is_error)
            yield problem, span.get("column_start", 0)
