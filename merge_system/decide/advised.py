"""How a model's advice enters a plan and a review."""

from collections.abc import Mapping

from msgspec.structs import replace

from merge_system.decide.blame import blame
from merge_system.decide.decisions import Decisions, Plan, combined
from merge_system.decide.model_advice import Advice, with_proposal
from merge_system.decide.questions import Question
from merge_system.decide.review import Review
from merge_system.decide.route import as_answered
from merge_system.gates.run_mode import Runner
from merge_system.git.objects import Edits
from merge_system.git.trailers import Answer
from merge_system.plugin import Finding
from merge_system.scan.runner import Reported, Scan, identify, joined

_GATES = "gates"
_SKIPPED = "the gates were skipped"


def with_advice(plan: Plan, advice_by_path: Mapping[str, Advice]) -> Plan:
    """`plan`, which has no advice yet, with the model's proposals in its questions."""
    if not advice_by_path:
        return plan
    files, questions = dict(plan.files), dict(plan.questions)
    for path, question in plan.questions.items():
        if path in advice_by_path:
            questions[path] = with_proposal(plan.survey.blobs, plan.tree, question, advice_by_path[path])
            files[path] = replace(files[path], reason=questions[path].file.reason)
    standing = [plan.standing]
    for path, advice in advice_by_path.items():
        if advice.is_applied and path in questions and not questions[path].remembered:
            # The answer has no fingerprint, so unlike a person's it covers no loss.
            answer = Answer("proposal", "", f"by {advice.model}", "model")
            standing.append(Decisions({path: answer}, edits=dict(questions[path].options["proposal"])))
            files[path] = as_answered(plan.files[path], plan.config)
    return replace(plan, files=files, questions=questions, standing=combined(standing), advice=advice_by_path)


def standing_results(review: Review) -> dict[str, Edits]:
    """What each of the model's results writes, unless it is held back, or a person has dealt with it."""
    results = {}
    for path, advice in review.plan.advice.items():
        question = review.plan.questions.get(path)
        if question and question.by_model and not advice.held and _is_untouched(review, question):
            results[path] = question.options["proposal"]
    return results


def _is_untouched(review: Review, question: Question) -> bool:
    """`--accept-recommended` does not count, since it takes a result unseen."""
    decisions, edits = review.decisions, question.options["proposal"]
    answer = decisions.answers.get(question.path)
    if answer is None:
        return decisions.edits.keys().isdisjoint(edits)
    if not answer.is_recommended or any(claim.is_confirmed for claim in answer.claims):
        return False
    return all(review.result.get(path) == entry for path, entry in edits.items())


def vetoes_brought(review: Review, results: Mapping[str, Edits]) -> list[Reported]:
    """The vetoes that may be the fault of `results`. A gate's may be, unless upstream alone has that problem too."""
    brought = []
    for veto in review.scan.vetoes:
        if veto.scanner != _GATES:
            is_brought = bool(blame(review.plan, results, [veto]))
        else:
            is_brought = not any(tag.endswith(":upstream") for tag in veto.finding.tags[1:])
        if is_brought:
            brought.append(veto)
    return brought


def hold_rejected_results(review: Review, runner: Runner, *, could_repair: bool) -> dict[str, Advice]:
    """The advice for each result that the checks reject, no longer applied or recommended."""
    reasons = _why_not_recommended(review) | _why_not_applied(review, runner)
    held = {}
    for path, reason in reasons.items():
        advice = replace(review.plan.advice[path], is_applied=False, held=reason)
        # A command such as `merge answer` calls no model, so the next `resume` tries the repair.
        held[path] = advice if could_repair or reason == _SKIPPED else replace(advice, is_complete=False)
    return held


def _why_not_applied(review: Review, runner: Runner) -> dict[str, str]:
    """Nobody reads an applied result, so any failed gate holds back all of them."""
    applied = [path for path, answer in review.answers.items() if answer.source == "model"]
    if review.plan.config.gates and not runner.has_gates:
        return dict.fromkeys(applied, _SKIPPED)
    for veto in review.scan.vetoes:
        if veto.scanner == _GATES:
            return dict.fromkeys(applied, held_for(veto))
    results = {path: edits for path, edits in standing_results(review).items() if path in applied}
    return {path: held_for(veto) for path, veto in blame(review.plan, results, review.scan.vetoes).items()}


def _why_not_recommended(review: Review) -> dict[str, str]:
    """A gate's problem counts against the results that it names, or else against all.

    The review itself withdraws a recommendation that a scanner vetoes.
    """
    results = {path: edits for path, edits in standing_results(review).items() if path in review.questions}
    reasons: dict[str, str] = {}
    for veto in vetoes_brought(review, results):
        if veto.scanner == _GATES:
            named = [path for path, edits in results.items() if veto.finding.path in edits]
            reasons = dict.fromkeys(named or results, held_for(veto)) | reasons
    return reasons


def held_for(veto: Reported) -> str:
    check = "a gate fails" if veto.scanner == _GATES else "a scanner objects"
    return f"{check} with the model's results: {veto.finding.message}"


def with_concerns(review: Review, decisions: Decisions) -> Review:
    """Add a warning for each concern of the model's, unless `decisions` have replaced that file since."""
    concerns = []
    for path, advice in review.plan.advice.items():
        if advice.concern.strip() and path not in decisions.edits:
            concerns.append(Finding(path, f"the model's concern: {advice.concern}", "warning", key="concern"))
    return replace(review, scan=joined([review.scan, Scan(tuple(identify("analyst", concerns)))]))
