"""pyright and basedpyright: text and `--outputjson`."""

import re
from collections.abc import Iterator
from typing import Any

from merge_system.plugin import Output, Problem, Reading
from merge_system.text.display import count

# Lines that explain a message stand deeper, partly behind no-break spaces. The rule ends the last of them.
_ENTRY = re.compile(
    r"^  (?:(?P<path>\S.*?)(?::(?P<line>\d+):\d+)? - )?(?P<level>error|warning|information): "
    r"(?P<message>.*(?:\n  [ \xa0].*)*)",
    re.MULTILINE,
)
_RULE = re.compile(r" \((report\w+)\)$")
_SUMMARY = re.compile(r"^(\d+) errors?, (\d+) warnings?, \d+ ", re.MULTILINE)
_STOPS = {
    r"^Config file .* could not be parsed": "pyright cannot read its config",
    r"^No source files found": "pyright checked no file",
    r"^File or directory .* does not exist": "pyright cannot find a path that it should check",
    r"An internal error occurred": "pyright crashed",
}


def parse(output: Output) -> Reading:
    logs = [value for value in output.json() if isinstance(value, dict) and "generalDiagnostics" in value]
    problems = [*_from_text(output.text), *(problem for log in logs for problem in _from_json(log))]
    return Reading(problems, broken=_why_broken(output, [log["summary"] for log in logs], problems))


def _from_text(text: str) -> Iterator[Problem]:
    for entry in _ENTRY.finditer(text):
        if entry["level"] != "information":
            message = " ".join(entry["message"].split())
            code = ""
            if rule := _RULE.search(message):
                message, code = message[: rule.start()], rule[1]
            line = int(entry["line"]) if entry["line"] else None
            yield Problem(message, entry["path"] or "", line, code, is_warning=entry["level"] == "warning")


def _from_json(log: dict[str, Any]) -> Iterator[Problem]:
    for item in log["generalDiagnostics"]:
        if item["severity"] in ("error", "warning"):
            message = " ".join(item["message"].split())
            line = item.get("range", {}).get("start", {}).get("line")
            if line is not None:
                line += 1  # The JSON counts from zero.
            yield Problem(message, item["file"], line, item.get("rule", ""), is_warning=item["severity"] == "warning")


def _why_broken(output: Output, summaries: list[dict[str, int]], problems: list[Problem]) -> str:
    if reason := output.first_sign(_STOPS):
        return reason
    if any(not summary["filesAnalyzed"] for summary in summaries):
        return "pyright checked no file"
    totals = [int(errors) + int(warnings) for errors, warnings in _SUMMARY.findall(output.text)]
    totals += [summary["errorCount"] + summary["warningCount"] for summary in summaries]
    if not totals or output.status in (3, 4):
        return "pyright did not finish its check"
    if sum(totals) != len(problems):
        return f"pyright counted {count(sum(totals), 'problem')}, and the parser read {len(problems)}"
    return ""
