"""Any tool, through the gate's `pattern`. Its optional groups are `path`, `line`, `code`, `message` and `test`."""

import re

from merge_system.plugin import Output, Problem, Reading
from merge_system.text.patterns import Expression, RunawayPattern

_GROUPS = ("path", "line", "code", "message", "test")


def parse(output: Output) -> Reading:
    if not output.pattern:
        return Reading(broken="the regex parser needs a pattern")
    pattern = Expression(output.pattern, re.MULTILINE)
    texts = [*(report.decode("utf-8-sig", "replace").replace("\r\n", "\n") for report in output.reports), output.text]
    try:
        return Reading([_problem(found) for text in texts for found in pattern.find_all(text) if _says_anything(found)])
    except RunawayPattern as error:
        return Reading(broken=str(error))


def _says_anything(found: re.Match[str]) -> bool:
    """An empty match would turn any failure into a readable one."""
    return bool(found[0].strip() or any(found.groups()))


def _problem(found: re.Match[str]) -> Problem:
    groups = found.groupdict("")
    path, line, code, message, test = (groups.get(name, "").strip() for name in _GROUPS)
    return Problem(message or _without_place(found), path, int(line) if line.isdecimal() else None, code, test)


def _without_place(found: re.Match[str]) -> str:
    """The match without its path and line, which change when an old error moves."""
    spans = sorted(found.span(name) for name in ("path", "line") if found.groupdict().get(name))
    kept, position = [], found.start()
    for start, end in spans:
        kept.append(found.string[position:start])
        position = end
    kept.append(found.string[position : found.end()])
    return "".join(kept).lstrip(":,() \t").strip() or "the pattern matched"
