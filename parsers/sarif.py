"""SARIF 2.1, from the gate's report files or else from its output."""

import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote, urlsplit

from merge_system.plugin import Output, Problem, Reading

Object = dict[str, Any]


def parse(output: Output) -> Reading:
    try:
        logs = [json.loads(report) for report in output.reports] or list(filter(_is_log, output.json()))
    except ValueError:
        return Reading(broken="a SARIF report is not whole JSON")
    if not logs or not all(_is_log(log) and log["runs"] for log in logs):
        return Reading(broken="it gave no SARIF log with a run in it")
    runs = [run for log in logs for run in log["runs"]]
    problems = [problem for run in runs for problem in _problems(run)]
    return Reading(problems, broken=next(filter(None, map(_why_broken, runs)), ""))


def _is_log(value: object) -> bool:
    return isinstance(value, dict) and "runs" in value


def _problems(run: Object) -> Iterator[Problem]:
    driver, extensions = run["tool"]["driver"], run["tool"].get("extensions", [])
    rules = {rule["id"]: rule for part in (*extensions, driver) for rule in part.get("rules", ())}
    for result in filter(_is_active, run.get("results") or ()):
        code = _rule_id(result, driver, extensions)
        rule = rules.get(code, {})
        level = result.get("level") or rule.get("defaultConfiguration", {}).get("level", "warning")
        if level in ("error", "warning"):
            place = (result.get("locations") or [{}])[0].get("physicalLocation", {})
            path, line = _path(run, place.get("artifactLocation", {})), place.get("region", {}).get("startLine")
            yield Problem(_text(result["message"], rule), path, line, code, is_warning=level == "warning")


def _rule_id(result: Object, driver: Object, extensions: list[Object]) -> str:
    """A result names its rule, or gives its index among those of the driver or of an extension."""
    reference = result.get("rule", {})
    code: str = result.get("ruleId") or reference.get("id", "")
    index = result.get("ruleIndex", reference.get("index", -1))
    if code or index < 0:
        return code
    extension = reference.get("toolComponent", {}).get("index")
    component = driver if extension is None else extensions[extension]
    return str(component["rules"][index]["id"])


def _is_active(result: Object) -> bool:
    """Whether it is a failure that is neither fixed nor suppressed."""
    states = {item.get("status", "accepted") for item in result.get("suppressions") or ()}
    return result.get("kind", "fail") == "fail" and result.get("baselineState") != "absent" and states != {"accepted"}


def _text(message: Object, rule: Object) -> str:
    name = message.get("id", "")
    text: str = message.get("text") or rule.get("messageStrings", {}).get(name, {}).get("text", name)
    arguments = {str(index): argument for index, argument in enumerate(message.get("arguments", ()))}
    return re.sub(r"\{(\d+)\}", lambda found: arguments.get(found[1], found[0]), text)


def _path(run: Object, location: Object) -> str:
    if "uri" not in location and location.get("index", -1) >= 0:
        location = run["artifacts"][location["index"]].get("location", {})
    uri: str = location.get("uri", "")
    # Each base may have a base of its own. Each is used once at most, so that a cycle ends.
    bases = dict(run.get("originalUriBaseIds", {}))
    while not uri.startswith(("file:", "/")) and (location := bases.pop(location.get("uriBaseId"), {})):
        if base := location.get("uri"):
            uri = f"{base.removesuffix('/')}/{uri}"
    return unquote(urlsplit(uri).path if uri.startswith("file:") else uri)


def _why_broken(run: Object) -> str:
    name = run["tool"]["driver"].get("name") or "the tool"
    if run.get("results") is None:
        return f"{name} gave no list of results"
    for invocation in run.get("invocations", ()):
        for kind in ("toolExecutionNotifications", "toolConfigurationNotifications"):
            for note in invocation.get(kind, ()):
                if note.get("level") == "error":
                    return f"{name} reported a fault of its own: {_text(note['message'], {})}"
        if invocation.get("executionSuccessful") is False:
            return f"{name} says that its run failed"
    return ""
