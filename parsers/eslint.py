"""ESLint: its default format, stylish, and `-f json`."""

import re
from collections.abc import Iterator
from typing import Any

from merge_system.plugin import Output, Problem, Reading
from merge_system.text.display import count

_ROW = re.compile(r" +(\d+):\d+ +(error|warning) +(.*)")
_FILE = re.compile(r"(?:/|[A-Z]:\\).*")
_RULE = re.compile(r"[@\w/-]+")
_SUMMARY = re.compile(r"^✖ (\d+) problems? \(", re.MULTILINE)


def parse(output: Output) -> Reading:
    logs = [value for value in output.json() if isinstance(value, list)]
    files = [item for log in logs for item in log if isinstance(item, dict) and "filePath" in item]
    rows = list(_from_text(output.text))
    problems = rows + [_from_json(file["filePath"], item) for file in files for item in file["messages"]]
    stated = sum(map(int, _SUMMARY.findall(output.text)))
    if "Oops! Something went wrong!" in output.text:
        return Reading(problems, broken="ESLint crashed, or cannot use its config or find its files")
    if stated != len(rows):
        return Reading(problems, broken=f"ESLint counted {count(stated, 'problem')}, and the parser read {len(rows)}")
    if logs and not any(logs) and not rows:
        return Reading(broken="ESLint checked no file")
    return Reading(problems, broken=output.damaged_json("filePath"))


def _from_json(path: str, item: dict[str, Any]) -> Problem:
    # Stylish drops the full stop.
    message = " ".join(item["message"].split()).removesuffix(".")
    return Problem(message, path, item.get("line") or None, item.get("ruleId") or "", is_warning=item["severity"] == 1)


def _from_text(text: str) -> Iterator[Problem]:
    path = ""
    rows: list[tuple[str, re.Match[str], list[str]]] = []
    rest: list[str] = []
    lines = text.split("\n")
    for above, line, below in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        if row := _ROW.fullmatch(line):
            rest = [row[3]]
            rows.append((path, row, rest))
        elif not above and _FILE.fullmatch(line) and _ROW.fullmatch(below):
            path, rest = line, []
        elif _SUMMARY.match(line):
            rest = []
        else:
            # A message may run over many lines, blank ones too. Its rule ends the last.
            rest.append(line)
    return (_problem(path, row, "\n".join(parts)) for path, row, parts in rows)


def _problem(path: str, row: re.Match[str], rest: str) -> Problem:
    message, _, rule = rest.strip().rpartition("  ")
    if not message or not _RULE.fullmatch(rule):
        message, rule = rest, ""
    return Problem(" ".join(message.split()), path, int(row[1]) or None, rule, is_warning=row[2] == "warning")
