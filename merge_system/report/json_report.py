"""The report as plain data, for `--json` and `report.json`."""

from msgspec.structs import asdict

from merge_system.decide.route import RoutedFile
from merge_system.git.repo import decode
from merge_system.pipeline import Review
from merge_system.plan.sides import SIDES
from merge_system.report.outcome import Outcome
from merge_system.report.schema import to_json
from merge_system.scan.fixes.offers import patches_for
from merge_system.scan.runner import Reported


def suggested_patches(review: Review) -> dict[str, bytes]:
    """By id, the patches for findings that are no loss, such as an outdated copy."""
    return patches_for(review, (reported for reported in review.scan.findings if not reported.finding.loss))


def report_json(outcome: Outcome) -> str:
    review = outcome.review
    sides = review.plan.survey.sides
    answers = review.answers
    patches = suggested_patches(review)
    return to_json(
        {
            "fork": sides.fork,
            "upstream": sides.upstream,
            "base": sides.base,
            "verdict": review.verdict,
            "stage": outcome.stage,
            "commit": outcome.commit,
            "files": [
                _file(review, file, answer.choice if (answer := answers.get(path)) else None)
                for path, file in review.plan.files.items()
            ],
            "findings": [_finding(reported, patches.get(reported.id)) for reported in review.scan.findings],
            "choices": [_choice(reported) for reported in review.scan.all_choices],
            "unchecked": [
                {"path": item.path, "scanner": scanner, "reason": item.reason}
                for scanner, item in review.scan.unchecked
            ],
            "reach": [asdict(item) for item in review.scan.reach],
            "logs": [{"label": log.label, "path": str(log.path)} for log in review.scan.logs],
            "scanners": dict(review.scan.notes),
            "sheet": str(outcome.sheet) if outcome.sheet else None,
            "remarks": outcome.all_remarks,
        }
    )


def _change(reported: Reported) -> dict[str, object]:
    finding = reported.finding
    return {
        "id": reported.id,
        "path": finding.path,
        "line": finding.line,
        "side": finding.loss,
        "message": finding.message,
        "cause": finding.cause or None,
        "text": reported.lines,
        "back": finding.is_back,
        "signs": finding.signs,
    }


def _finding(reported: Reported, patch: bytes | None) -> dict[str, object]:
    return _change(reported) | {
        "scanner": reported.scanner,
        "severity": reported.finding.severity,
        "waived": reported.waiver is not None,
        "patch": None if patch is None else decode(patch),
    }


def _choice(reported: Reported) -> dict[str, object]:
    return _change(reported) | {"by": reported.decided_by, "reason": reported.reason}


def _file(review: Review, file: RoutedFile, answer: str | None) -> dict[str, object]:
    change = file.change
    question = review.questions.get(change.path)
    known = question is None or question.recommended
    return {
        "path": change.path,
        "fork_path": change.fork_path,
        "upstream_path": change.upstream_path,
        "category": change.category,
        "sub_kind": change.sub_kind,
        "risk": file.risk,
        "factors": asdict(file.factors),
        "sensitive": file.sensitive,
        "lane": file.lane,
        "reason": file.reason,
        "git_conflict": change.path in review.plan.survey.git_conflicts,
        "status": "question" if question else "settled",
        "outcome": ("content" if change.path in review.proposed else "deleted") if known else None,
        "resolver": review.resolver(change.path),
        "rules": [
            {"rule": step.rule, "line": step.line, "why": step.why} for step in dict.fromkeys(file.resolution.steps)
        ],
        "answer": answer,
        "recommended": question.recommended if question else None,
        "model": (advice := review.plan.counsel.get(change.path))
        and {
            "name": advice.model or None,
            "proposed": advice.texts is not None and not advice.held,
            "held": advice.held or None,
            "intents": advice.intents and dict(zip(SIDES, advice.intents, strict=True)),
            "attempts": list(map(asdict, advice.attempts)),
        },
        "group": question.group if question else None,
    }
