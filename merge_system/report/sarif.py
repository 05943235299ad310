"""The report as SARIF 2.1.0, within what GitHub code scanning takes."""

import hashlib
import json
import re
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from merge_system.config.settings import CONFIG_PATH
from merge_system.git.repo import encode
from merge_system.report.outline import FindingItem, Gap, Outline, Place, clip, items_of, question_text

# GitHub keeps 5,000 results of a run, and refuses a file with over 25,000 or over 10 MB when compressed.
MAX_RESULTS = 5_000
_MAX_NOTICES = 100
_MAX_MESSAGE = 1_000
_MAX_QUOTED = 3
_LEVELS = {"veto": "error", "warning": "warning", "choice": "note"}
_QUESTION = "question"
_RULES = {
    _QUESTION: "The merge needs a person's decision",
    "config_retention": "A line that the config says must stay is gone",
    "gates": "One of the fork's own checks newly fails",
    "policy": "The merge breaks the fork's policy",
    "reverse_impact": "Code uses an interface that the other side changed",
    "scar_list": "The merge undoes something that the fork had to restore before",
    "shadow_conflict": "One file or definition hides another",
    "three_way_diff": "A side's change is lost, or the result has text from neither side",
}


def render_sarif(outline: Outline) -> str:
    results = list(_results(outline))
    notices = [_unchecked(gap) for gap in outline.unchecked]
    cuts = []
    if len(results) > MAX_RESULTS:
        cuts.append(f"{len(results) - MAX_RESULTS:,} more results are in report.json.")
    if len(notices) > _MAX_NOTICES:
        cuts.append(f"{len(notices) - _MAX_NOTICES:,} more notices are in report.json.")
    results = results[:MAX_RESULTS]
    rules = dict.fromkeys([*(check.scanner for check in outline.checks), *(result["ruleId"] for result in results)])
    notifications = [{"level": "warning", "message": _message(text)} for text in cuts + notices[:_MAX_NOTICES]]
    run = {
        "tool": {"driver": {"name": "merge", "version": version("merge-system"), "rules": [*map(_rule, rules)]}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "results": results,
    }
    return json.dumps({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})


def _unchecked(gap: Gap) -> str:
    text = f"Unchecked by {', '.join(gap.scanners)}: {gap.reason}"
    return f"{text} ({', '.join(gap.names)})" if gap.names else text


def _rule(name: str) -> dict[str, object]:
    summary = _RULES.get(name, f"A finding of the {name} scanner")
    remedy = (
        "Run `merge answer PATH ANSWER`, or edit the file; then run `merge resume`."
        if name == _QUESTION
        else "Fix the file, or run `merge waive ID --reason TEXT`. A warning or a note blocks nothing."
    )
    return {
        "id": name,
        "shortDescription": {"text": summary},
        "fullDescription": {"text": f"{summary}."},
        "help": {"text": remedy},
    }


def _results(outline: Outline) -> Iterator[dict[str, Any]]:
    yield from map(_finding, items_of(outline.vetoes))
    for group in outline.questions:
        for file in group.files:
            identifier = hashlib.sha256(encode(file.place.path)).hexdigest()[:10]
            yield _result(_QUESTION, "warning", file.place, question_text(file), identifier)
    yield from map(_finding, items_of([*outline.warnings, *outline.waived, *outline.to_confirm, *outline.choices]))


def _finding(item: FindingItem) -> dict[str, Any]:
    text = f"{item.message} (id {item.id})"
    if item.note:
        text += f". {item.note}"
    lines = "".join(f"\n{line}" for line in item.quote.shortened(_MAX_QUOTED))
    if item.waiver is None:
        return _result(item.scanner, _LEVELS[item.severity], item.place, text + lines, item.id)
    # GitHub reads no suppressions, so the level and the message must say it too.
    result = _result(item.scanner, "note", item.place, f"{text}. Waived: {item.waiver}{lines}", item.id)
    suppression = {"kind": "external", "justification": clip(item.waiver, _MAX_MESSAGE)}
    return result | {"suppressions": [suppression]}


def _result(rule: str, level: str, place: Place, text: str, identifier: str) -> dict[str, Any]:
    # GitHub shows no result without a location. What has no file comes from a check, which the config sets up.
    location = {
        "artifactLocation": {"uri": quote(encode(place.path or CONFIG_PATH))},
        "region": {"startLine": max(place.line or 1, 1)},
    }
    return {
        "ruleId": rule,
        "level": level,
        "message": _message(text),
        "locations": [{"physicalLocation": location}],
        # The only key that GitHub reads. An id outlives edits to the line, which a hash of it would not.
        "partialFingerprints": {"primaryLocationLineHash": f"{identifier}:1"},
        "suppressions": [],
    }


def _message(text: str) -> dict[str, str]:
    """In SARIF, brackets make a link and braces a placeholder."""
    escaped = re.sub(r"[\\\[\]]", r"\\\g<0>", clip(text, _MAX_MESSAGE))
    return {"text": escaped.replace("{", "{{").replace("}", "}}")}
