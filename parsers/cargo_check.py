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
    errors = sum(not problem.is_warning for problem in problems)
    failures = _FAILED.findall(output.text)
    counts = [int(found[1]) if (found := re.search(r"due to (\d+) previous", line)) else 1 for line in failures]
    broken = ""
    if fatal := _FATAL.search(output.text):
        broken = f"cargo stopped early: {fatal[1] or fatal[2]}"
    elif output.status and not failures:
        broken = "cargo failed before the compiler finished"
    elif errors < max(counts, default=0):
        broken = "cargo counts more errors than it names"
    return Reading(problems, broken=broken or output.damaged_json("reason"))


def _from_text(text: str) -> Iterator[tuple[Problem, int]]:
    lines = text.split("\n")
    for index, line in enumerate(lines):
        if not (found := _HEADING.fullmatch(line)) or _TALLY.match(found[6]):
            continue
        path, number, column, level, code, message = found.groups("")
        # A message may go on for some indented lines before its place.
        for following in () if path else lines[index + 1 : index + 8]:
            if place := _PLACE.fullmatch(following):
                path, number, column = place.groups()
            if place or not following.startswith(" "):
                break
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
