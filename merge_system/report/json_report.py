"""The report as plain data, for `--json` and `report.json`."""

from msgspec.structs import asdict

from merge_system.decide.model_advice import Advice, Explained
from merge_system.decide.offers import Bench, Offer, offers_in
from merge_system.decide.review import Review
from merge_system.git.repo import decode
from merge_system.plan.sides import SIDES
from merge_system.report.fixes import fix_view
from merge_system.report.outcome import Outcome
from merge_system.report.schema import to_json
from merge_system.report.totals import totals_of
from merge_system.report.view_model import FileView, FindingView, ReviewView


def suggested_patches(review: Review) -> dict[str, bytes]:
    """By id, the patches for findings that are no loss, such as an outdated copy."""
    offers = [offer for offer in offers_in(review).values() if not offer.findings[0].finding.loss]
    return {offer.id: Bench(review, review.proposed).patch(offer.files) for offer in offers}


def report_json(outcome: Outcome) -> str:
    review = outcome.review
    view = ReviewView(review)
    sides = review.plan.survey.sides
    offers, patches = offers_in(review), suggested_patches(review)
    fixes = {name: fix_view(review.plan.survey.blobs, fix) for name, fix in review.decisions.fixes.items()}
    fixes |= {fix.id: fix for fix in outcome.fixes}
    return to_json(
        {
            "fork": sides.fork,
            "upstream": sides.upstream,
            "base": sides.base,
            "prefix": review.plan.survey.prefix.removesuffix("/") or None,
            "match": asdict(sides.match) if sides.match else None,
            "verdict": outcome.verdict,
            "stage": outcome.stage,
            "commit": outcome.commit,
            "totals": asdict(totals_of(review)),
            "files": [_file(file) for file in view.files()],
            "findings": [_finding(item, offers.get(item.id), patches.get(item.id)) for item in view.findings()],
            "fixes": [asdict(fix) for fix in fixes.values()],
            "choices": [_finding(choice) for choice in view.choices()],
            "unchecked": [
                {"path": item.path, "scanner": item.scanner, "reason": item.reason} for item in view.unchecked()
            ],
            "reach": [asdict(item) for item in review.scan.reach],
            "logs": [{"label": log.label, "path": str(log.path)} for log in review.scan.logs],
            "scanners": dict(review.scan.notes),
            "sheet": str(outcome.sheet) if outcome.sheet else None,
            "remarks": outcome.all_remarks,
            **(outcome.series.fields if outcome.series else {}),
        }
    )


def _finding(finding: FindingView, offer: Offer | None = None, patch: bytes | None = None) -> dict[str, object]:
    fields: dict[str, object] = {
        "id": finding.id,
        "path": finding.path,
        "line": finding.line,
        "side": finding.side,
        "message": finding.message,
        "cause": finding.cause or None,
        "text": finding.lines,
        "back": finding.is_back,
        "signs": finding.signs,
    }
    if finding.choice:
        choice = finding.choice
        return fields | {"by": choice.by, "reason": choice.reason, "confirmed": choice.is_confirmed}
    return fields | {
        "scanner": finding.scanner,
        "severity": finding.severity,
        "other_places": [{"path": path, "line": line} for path, line in finding.other_places],
        "waived": finding.waiver is not None,
        "fix": offer.description if offer else None,
        "fix_is_certain": offer is not None and offer.is_certain,
        "patch": None if patch is None else decode(patch),
    }


def _file(file: FileView) -> dict[str, object]:
    question = file.open_question
    return {
        "path": file.path,
        "fork_path": file.change.fork_path,
        "upstream_path": file.change.upstream_path,
        "category": file.change.category,
        "sub_kind": file.change.sub_kind,
        "risk": file.risk,
        "factors": file.factors,
        "sensitive": file.is_sensitive,
        "lane": file.lane,
        "reason": file.reason,
        "git_conflict": file.is_git_conflict,
        "status": "question" if question else "settled",
        "outcome": file.outcome,
        "resolver": file.resolver,
        "rules": [{"rule": step.rule, "line": step.line, "why": step.why} for step in file.rules],
        "answer": file.answer.choice if file.answer else None,
        "recommended": question.recommended if question else None,
        "model": _advice(file.advice) if file.advice else None,
        "group": question.group if question else None,
    }


def _claim(item: Explained) -> dict[str, object]:
    claim = item.claim
    return {"id": claim.id, "kind": claim.kind, "path": item.path, "message": item.message, "reason": claim.reason}


def _advice(advice: Advice) -> dict[str, object]:
    return {
        "name": advice.model or None,
        "proposed": advice.texts is not None and not advice.held,
        "held": advice.held or None,
        "no_proposal": asdict(advice.no_proposal) if advice.no_proposal else None,
        "answer": advice.answer or None,
        "claims": [_claim(item) for item in advice.explained],
        "repaired": sorted(advice.files),
        "intents": dict(zip(SIDES, advice.intents, strict=True)) if advice.intents else None,
        "attempts": [asdict(attempt) for attempt in advice.attempts],
    }
