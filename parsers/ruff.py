"""`ruff check`: the full and concise formats, `json` and `json-lines`."""

import re
from collections.abc import Iterator
from itertools import pairwise

from merge_system.plugin import Output, Problem, Reading
from merge_system.text.display import count

# A rule goes by its code or, in preview, by its name. `[*]` only says that ruff can fix it.
_RULE = (
    r"(?:(?P<level>error|warning)\[)?(?P<code>[A-Z]+\d+|[A-Za-z][A-Za-z0-9-]*(?=[\]:]))\]?:?"
    r"(?: ?\[\*\]:?)? (?P<message>.*)"
)
_PLACE = r"(?P<path>\S.*?)(?::cell \d+)?:(?P<line>\d+):\d+"
_CONCISE = re.compile(f"{_PLACE}: {_RULE}")
_TITLE = re.compile(f"(?!help:|info:|note:){_RULE}")
_ARROW = re.compile(f" *--> {_PLACE}$")
_SUMMARY = re.compile(r"^Found (\d+) errors?(?: \(\d+ fixed, (\d+) remaining\))?\.$", re.MULTILINE)
_QUOTED = re.compile(r"\d+ +[|+-]")
_STOPS = {
    r"^warning: No Python files found": "ruff checked no file",
    r"^ruff failed|^error: (?:Panicked|Ruff crashed)|^panic: ": "ruff crashed",
    r"^(?:warning|error): Failed to (?:lint|read)": "ruff could not read a file",
}


def parse(output: Output) -> Reading:
    problems = [*_from_text(output.text), *_from_json(output)]
    return Reading(problems, broken=_why_broken(output, problems) or output.damaged_json("cell", "code"))


def _from_text(text: str) -> Iterator[Problem]:
    for line, below in pairwise([*text.split("\n"), ""]):
        if (place := _ARROW.match(below)) and (rule := _TITLE.match(line)):
            yield _problem(place, rule)
        elif not line.startswith('{"') and not _QUOTED.match(line) and (whole := _CONCISE.match(line)):
            yield _problem(whole, whole)


def _problem(place: re.Match[str], rule: re.Match[str]) -> Problem:
    is_warning = rule["level"] == "warning"
    return Problem(rule["message"], place["path"], int(place["line"]), rule["code"], is_warning=is_warning)


def _from_json(output: Output) -> Iterator[Problem]:
    for value in output.json():
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, dict) and "filename" in item:
                line, is_warning = (item["location"] or {}).get("row"), item.get("severity") == "warning"
                yield Problem(item["message"], item["filename"] or "", line, item["code"] or "", is_warning=is_warning)


def _why_broken(output: Output, problems: list[Problem]) -> str:
    if reason := output.first_sign(_STOPS):
        return reason
    if any(problem.code in ("E902", "io-error") for problem in problems):
        return "ruff could not read a file"
    totals = _SUMMARY.findall(output.text)
    if output.status not in (0, 1) and problems and not totals:
        return "ruff stopped before it had checked everything"
    stated = sum(int(remaining or total) for total, remaining in totals)
    if totals and stated != len(problems):
        return f"ruff counted {count(stated, 'error')}, and the parser read {len(problems)}"
    return ""
