"""The view model under the review page's keys: the state of the merge."""

from collections.abc import Sequence

from merge_system.decide.offers import offers_in
from merge_system.decide.review import Review
from merge_system.report.fixes import fix_view, unchecked_view
from merge_system.report.outcome import Outcome
from merge_system.report.view_model import FileView, FindingView, ReviewView
from merge_system.text.display import block, one_line

Data = dict[str, object]

_MAX_QUOTED = 5
_MAX_DIFF_LINES = 400


def files_view(review: Review) -> list[tuple[str, str, float, str]]:
    """For the map: each path, how it is shown if that differs, its risk, and why."""
    rows = []
    for file in ReviewView(review).files():
        shown = one_line(file.path)
        rows.append((file.path, "" if shown == file.path else shown, file.risk, one_line(file.reason)))
    return rows


def state_view(outcome: Outcome) -> Data:
    review = outcome.review
    view = ReviewView(review)
    files, sides, answers = review.plan.files, review.plan.survey.sides, review.answers
    return {
        "ref": one_line(outcome.ref),
        "commits": {"fork": sides.fork[:10], "upstream": sides.upstream[:10]},
        "version": _version(review),
        "position": one_line(outcome.series.position) if outcome.series else "",
        "stage": outcome.stage,
        "verdict": review.verdict,
        "commit": outcome.commit,
        "remarks": [block(remark) for remark in outcome.all_remarks],
        "groups": [_group(group) for group in view.question_groups()],
        "answered": [(path, one_line(given.choice), given.source) for path, given in answers.items() if path in files],
        "risky": [
            path for path, file in files.items() if file.lane == "auto_risky" and not (file.ask or path in answers)
        ],
        "findings": [_finding(finding) for finding in view.findings_by_place()],
        "dropped": [_finding(finding) for finding in view.dropped()],
        "choices": [_finding(choice) for choice in view.choices()],
        "toConfirm": [choice.id for choice in review.unconfirmed],
        "unchecked": [tuple(map(one_line, item)) for item in view.unchecked()],
        "scanners": {one_line(name): one_line(note) for name, note in review.scan.notes.items()},
        "logs": [one_line(f"{log.label}: {log.path}") for log in review.scan.logs],
    }


def fixes_view(review: Review) -> list[Data]:
    """The repairs on offer, and those that were made. It reads files through the plan, so only a write may call it."""
    views = [unchecked_view(review, offer) for offer in offers_in(review).values()]
    views += [fix_view(review.plan.survey.blobs, fix) for fix in review.decisions.fixes.values()]
    return [
        {
            "id": view.id,
            "description": one_line(view.description),
            "state": view.state,
            "paths": view.paths,
            "diff": view.diff_lines()[:_MAX_DIFF_LINES],
        }
        for view in views
    ]


def _version(review: Review) -> int:
    """Changes with whatever the page must draw again. Small enough for JavaScript to hold exactly."""
    parts = (review.result.items(), review.questions, review.answers.items(), (veto.id for veto in review.scan.vetoes))
    return hash(tuple(map(frozenset, parts))) % 2**40


def _group(files: Sequence[FileView]) -> Data:
    name = files[0].question.group if files[0].question else None
    return {"name": one_line(name or ""), "files": [(file.path, file.recommended) for file in files]}


def _finding(finding: FindingView) -> Data:
    fields: Data = {
        "id": finding.id,
        "path": finding.path,
        "shown": one_line(finding.path),
        "line": finding.line,
        "scanner": one_line(finding.scanner),
        "message": one_line(finding.brief),
        "text": finding.quote.shortened(_MAX_QUOTED),
        "commit": finding.commit,
        "goesWithCause": finding.goes_with_cause,
        "cause": one_line(finding.cause),
        "state": finding.state,
        "waiver": one_line(finding.waiver or ""),
    }
    if finding.choice:
        fields["note"] = one_line(finding.choice.describe())
    return fields
