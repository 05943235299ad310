"""mypy: plain, with columns, `--pretty` and `-O json`."""

import re
from collections.abc import Iterator

from merge_system.plugin import Output, Problem, Reading
from merge_system.text.display import count

_HEAD = re.compile(r"(?P<path>\S.*?)(?::(?P<line>\d+)(?::\d+){0,3})?: (?P<level>error|warning|note):(?: |$)")
_CODE = re.compile(r" \[([a-z][a-z0-9-]*)\]$")
_SUMMARY = re.compile(r"^(?:Found (\d+) errors? in \d+ files?|Success: no issues found)", re.MULTILINE)
_STOPS = {
    r"^Found .*\(errors prevented further checking\)": "errors prevented further checking",
    r"error: INTERNAL ERROR|^Traceback \(most recent call last\)": "mypy crashed",
    r"\(Skipping\smost\sremaining\serrors": "mypy skipped most of its errors",
    r"^Success: no issues found in 0 |^Nothing to do|^There are no \.py": "mypy checked no file",
}


def parse(output: Output) -> Reading:
    problems = [*_from_text(output.text.split("\n")), *_from_json(output)]
    errors = len([problem for problem in problems if not problem.is_warning])
    return Reading(problems, broken=_why_broken(output, errors) or output.damaged_json("file"))


def _from_json(output: Output) -> Iterator[Problem]:
    for item in output.json():
        if isinstance(item, dict) and "file" in item and item.get("severity") in ("error", "warning"):
            line = item["line"] if item["line"] > 0 else None
            is_warning = item["severity"] == "warning"
            yield Problem(item["message"], item["file"], line, item["code"] or "", is_warning=is_warning)


def _from_text(lines: list[str]) -> Iterator[Problem]:
    for index, line in enumerate(lines):
        head = _HEAD.match(line)
        if not head or head["level"] == "note" or line.startswith('{"'):
            continue
        message = line[head.end() :]
        if not _CODE.search(message):
            message = " ".join([message, *_wrapped(lines, index + 1)])
        # Where --pretty breaks a line depends on the width of the line number, so spacing must not count.
        message = " ".join(message.split())
        code = ""
        if found := _CODE.search(message):
            message, code = message[: found.start()], found[1]
        number = int(head["line"]) if head["line"] else None
        yield Problem(message, head["path"], number, code, is_warning=head["level"] == "warning")


def _wrapped(lines: list[str], start: int) -> list[str]:
    """The rest of a message that --pretty wrapped: it ends with the code, or before the indented source."""
    for end in range(start, len(lines)):
        line = lines[end]
        if line.startswith("    "):
            return lines[start:end]
        if not line or _HEAD.match(line) or _SUMMARY.match(line):
            break
        if _CODE.search(f" {line}"):
            return lines[start : end + 1]
    return []


def _why_broken(output: Output, errors: int) -> str:
    if reason := output.first_sign(_STOPS):
        return reason
    if output.status == 2 and not _SUMMARY.search(output.text):
        # With a summary, the 2 is make's.
        return "mypy stopped before it had checked everything"
    if not (totals := _SUMMARY.findall(output.text)):
        return ""
    stated = sum(int(total or 0) for total in totals)
    # mypy counts each line that holds these words, even a note or quoted source.
    quoted = [line for line in output.text.split("\n") if ": error:" in line and (line[0] == " " or ": note:" in line)]
    if errors <= stated <= errors + len(quoted):
        return ""
    return f"mypy counted {count(stated, 'error')}, and the parser read {errors}"
