"""The view model under the review page's keys: the state of the merge."""

from collections.abc import Sequence

from merge_system.commands.followed_merge import FollowedMerge
from merge_system.decide.claims import is_confirmed
from merge_system.decide.decisions import file_state, is_hand_edited
from merge_system.decide.offers import offers_in
from merge_system.decide.review import Review
from merge_system.decide.steps import waivers_of
from merge_system.git.trailers import Answer
from merge_system.report.actors import describe_actor
from merge_system.report.build import merge_outline
from merge_system.report.fixes import FixView, fix_view, unchecked_view
from merge_system.report.outcome import Outcome
from merge_system.report.scanner_labels import scanner_label
from merge_system.report.story import tell_story
from merge_system.report.totals import totals_of
from merge_system.report.view_model import FileView, FindingView, ReviewView, UncheckedView
from merge_system.scan.runner import Reported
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


def state_view(merge: FollowedMerge, why_only_a_plan: str, problem: str) -> Data:
    """`problem` says why the checkout could not be read, in which case the rest is as it last was."""
    outcome, review = merge.outcome, merge.review
    sides, thresholds = review.plan.survey.sides, review.plan.config.risk.thresholds
    state = {
        "ref": one_line(outcome.ref),
        "noun": outcome.noun,
        "commits": {"fork": sides.fork[:10], "upstream": sides.upstream[:10]},
        "position": one_line(outcome.series.position) if outcome.series else "",
        "stage": outcome.stage,
        "verdict": review.verdict,
        "ending": _ending(merge),
        "refusal": block(merge.refusal),
        "problem": block(problem),
        "whyOnlyAPlan": why_only_a_plan,
        "thresholds": {"risky": thresholds.auto_risky, "required": thresholds.human_required},
        "remarks": [block(remark) for remark in outcome.all_remarks if remark != merge.refusal],
        "fixes": _fixes(review),
        **_summary(outcome),
        **_queue(review),
        **_findings(review),
    }
    # The page draws itself again when this changes. It is a string because JavaScript's numbers are too small.
    return state | {"version": str(hash((repr(state), frozenset(review.result.items()))))}


def _ending(merge: FollowedMerge) -> Data | None:
    ending = merge.ending
    if ending is None:
        return None
    return {
        "kind": ending.kind,
        "title": ending.title,
        "remarks": [block(remark) for remark in ending.remarks],
        "saved": ending.saved,
        "isLast": merge.is_finished,
        "canPlan": merge.make_plan is not None,
    }


def _summary(outcome: Outcome) -> Data:
    """For the overview, in the words of the written reports."""
    outline = merge_outline(outcome, detailed=False)
    return {
        "story": tell_story(outcome),
        "totals": totals_of(outcome.review),
        "checks": [(scanner_label(check.scanner), check.results, check.note) for check in outline.checks],
        "unchecked": [_gap(gap) for gap in ReviewView(outcome.review).unchecked()],
        "logs": [one_line(f"{log.label}: {log.path}") for log in outcome.review.scan.logs],
    }


def _gap(gap: UncheckedView) -> Data:
    scanner = one_line(scanner_label(gap.scanner))
    return {"scanner": scanner, "path": gap.path, "shown": one_line(gap.path), "message": one_line(gap.reason)}


def _queue(review: Review) -> Data:
    files, answers = review.plan.files, review.answers
    risky = []
    for path, file in files.items():
        if file.lane == "auto_risky" and not file.ask and path not in answers:
            risky.append(path)
    return {
        "groups": [_group(group) for group in ReviewView(review).question_groups()],
        "answered": [_answered(review, path, answer) for path, answer in answers.items() if path in files],
        "risky": risky,
    }


def _group(files: Sequence[FileView]) -> Data:
    question = files[0].question
    return {
        "name": one_line(question.group or "") if question else "",
        "label": one_line(question.group_label) if question else "",
        "files": [(file.path, file.recommended) for file in files],
    }


def _answered(review: Review, path: str, answer: Answer) -> Data:
    plan, decisions = review.plan, review.decisions
    return {
        "path": path,
        "choice": one_line(answer.choice),
        "by": "" if answer.source == "person" else describe_actor(answer.source),
        "reason": one_line(answer.reason),
        "seen": file_state(plan, decisions, path),
        "isEdited": is_hand_edited(plan, decisions, plan.survey.blobs, path),
    }


def _findings(review: Review) -> Data:
    view, scan = ReviewView(review), review.scan
    return {
        "findings": [_finding(finding) for finding in view.findings_by_place()],
        "dropped": [_finding(finding) for finding in view.dropped()],
        "choices": [_finding(choice) for choice in view.choices()],
        "toConfirm": [choice.id for choice in review.unconfirmed],
        "confirmed": [choice.id for choice in scan.all_choices if is_confirmed(choice)],
        # The other waivers are in the fork's earlier commits, and cannot be taken back.
        "waivedHere": [item.id for item in scan.findings if item.waiver and waivers_of(review.decisions, item)],
    }


def _fixes(review: Review) -> list[Data]:
    """The repairs on offer, and those that were made."""
    offered = [_fix(unchecked_view(review, offer), offer.findings) for offer in offers_in(review).values()]
    made = [_fix(fix_view(review.plan.survey.blobs, fix), ()) for fix in review.decisions.fixes.values()]
    return offered + made


def _fix(view: FixView, findings: Sequence[Reported]) -> Data:
    lines = view.diff_lines()
    return {
        "id": view.id,
        "findings": [reported.id for reported in findings],
        "description": one_line(view.description),
        "state": view.state,
        "paths": view.paths,
        "diff": lines[:_MAX_DIFF_LINES],
        "linesLeftOut": len(lines[_MAX_DIFF_LINES:]),
    }


def _finding(finding: FindingView) -> Data:
    fields: Data = {
        "id": finding.id,
        "path": finding.path,
        "shown": one_line(finding.path),
        "line": finding.line,
        "scanner": one_line(finding.scanner),
        "scannerLabel": one_line(scanner_label(finding.scanner)),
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
