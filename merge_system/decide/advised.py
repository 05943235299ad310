"""How a model's advice enters a plan and a review."""

from collections.abc import Mapping

from msgspec.structs import replace

from merge_system.decide.decisions import Decisions, Plan, combined
from merge_system.decide.model_advice import Advice, with_proposal
from merge_system.decide.review import Review
from merge_system.decide.route import as_answered
from merge_system.gates.run_mode import Runner
from merge_system.git.trailers import Answer
from merge_system.plugin import Finding
from merge_system.scan.runner import Scan, identify, joined


def with_advice(plan: Plan, advice_by_path: Mapping[str, Advice]) -> Plan:
    """`plan`, which has no advice yet, with the model's proposals in its questions."""
    if not advice_by_path:
        return plan
    files, questions = dict(plan.files), dict(plan.questions)
    for path, question in plan.questions.items():
        if path in advice_by_path:
            questions[path] = with_proposal(plan.survey.blobs, question, advice_by_path[path])
    standing = [plan.standing]
    for path, advice in advice_by_path.items():
        if advice.is_applied and path in questions and not questions[path].remembered:
            # The answer has no fingerprint, so unlike a person's it covers no loss.
            answer = Answer("proposal", "", f"by {advice.model}", "model")
            standing.append(Decisions({path: answer}, edits=dict(questions[path].options["proposal"])))
            files[path] = as_answered(plan.files[path], plan.config)
    return replace(plan, files=files, questions=questions, standing=combined(standing), advice=advice_by_path)


def hold_rejected_results(review: Review, runner: Runner) -> dict[str, Advice]:
    """The advice for each file that the model settled, no longer applied. Empty if the gates passed.

    A failed gate does not say which file is to blame, so all of the model's results are held back.
    """
    reason = _why_rejected(review, runner)
    if not reason:
        return {}
    held = {}
    for path, answer in review.answers.items():
        if answer.source == "model":
            held[path] = replace(review.plan.advice[path], is_applied=False, held=reason)
    return held


def _why_rejected(review: Review, runner: Runner) -> str:
    if review.plan.config.gates and not runner.has_gates:
        return "the gates were skipped"
    for veto in review.scan.vetoes:
        if veto.scanner == "gates":
            return f"with the model's results, {veto.finding.message}"
    return ""


def with_concerns(review: Review, decisions: Decisions) -> Review:
    """Add a warning for each concern of the model's, unless `decisions` have replaced that file since."""
    concerns = []
    for path, advice in review.plan.advice.items():
        if advice.concern.strip() and path not in decisions.edits:
            concerns.append(Finding(path, f"the model's concern: {advice.concern}", "warning", key="concern"))
    return replace(review, scan=joined([review.scan, Scan(tuple(identify("analyst", concerns)))]))
