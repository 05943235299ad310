"""From a plan to a review that may be applied: a person's steps, then the model, the scanners and the gates."""

from collections.abc import Sequence

from msgspec.structs import replace

from merge_system.decide.decisions import Decisions, Plan, combined
from merge_system.decide.model_advice import Counsel, with_proposal
from merge_system.decide.route import as_answered
from merge_system.decide.steps import Step, decide
from merge_system.gates.run_mode import Runner
from merge_system.gates.stage import gate_review
from merge_system.git.trailers import Answer
from merge_system.history.verify import EARLIER_SYNC, recorded
from merge_system.pipeline import Progress, Review, review_plan, with_waivers
from merge_system.plugin import Finding
from merge_system.scan.runner import Scan, identify, joined

_ANALYST = "analyst"


def advised(plan: Plan, counsel: Counsel) -> Plan:
    """`plan`, which has no advice yet, with the model's proposals in its questions."""
    if not counsel:
        return plan
    questions = {
        path: with_proposal(plan.survey.blobs, question, counsel[path]) if path in counsel else question
        for path, question in plan.questions.items()
    }
    # No fingerprint, so unlike a person's answer it covers no loss.
    applied = [
        Decisions(
            {path: Answer("proposal", "", f"by {advice.model}", "model")},
            edits=dict(questions[path].options["proposal"]),
        )
        for path, advice in counsel.items()
        if advice.is_applied and path in questions
    ]
    answered = {path: as_answered(plan.files[path], plan.config) for part in applied for path in part.answers}
    return replace(
        plan,
        files={**plan.files, **answered},
        questions=questions,
        standing=combined([plan.standing, *applied]),
        counsel=counsel,
    )


def _with_earlier_waivers(review: Review) -> Review:
    """What an earlier sync left behind stays waived, if one of the fork's commits has waived it."""
    inherited = {veto.id for veto in review.scan.vetoes if EARLIER_SYNC in veto.finding.tags}
    if not inherited:
        return review
    commits = review.plan.survey.history["fork"].commits
    waivers = recorded(*(commit.message for commit in commits)).waivers
    standing = Decisions(waivers={name: waivers[name] for name in inherited if name in waivers})
    return replace(review, scan=with_waivers(review.scan, standing))


class Reviewer:
    """`counsel` is what a model has said in this run so far."""

    def __init__(self, plan: Plan, counsel: Counsel, runner: Runner, progress: Progress) -> None:
        self._unadvised, self._runner, self._progress = plan, runner, progress
        self._plan = advised(plan, counsel)
        self._has_consulted = False
        self.remarks: list[str] = []

    def begin(self, steps: Sequence[Step]) -> Decisions:
        """The model comes first, since a dry run's sheet may name its proposal. Later it follows the steps."""
        self._consult(Decisions())
        self._has_consulted = True
        return self.decide(Decisions(), steps)

    def decide(self, decisions: Decisions, steps: Sequence[Step]) -> Decisions:
        announce = None if self._runner.mode == "recall" else self._runner.announce
        return decide(self._plan, decisions, steps, announce)

    def review(self, decisions: Decisions) -> Review:
        if not self._has_consulted:
            self._consult(decisions)
        review = self._scan(decisions)
        applied = [path for path, answer in review.answers.items() if answer.source == "model"]
        if applied and (reason := self._gates_object(review)):
            self._take({path: replace(self._plan.counsel[path], is_applied=False, held=reason) for path in applied})
            review = self._scan(decisions)
        return review

    def _take(self, advice: Counsel) -> None:
        self._plan = advised(self._unadvised, {**self._plan.counsel, **advice})

    def _scan(self, decisions: Decisions) -> Review:
        review = gate_review(_with_earlier_waivers(review_plan(self._plan, decisions, self._progress)), self._runner)
        concerns = [
            Finding(path, f"the model's concern: {advice.concern}", "warning", key="concern")
            for path, advice in self._plan.counsel.items()
            if advice.concern.strip() and path not in decisions.edits
        ]
        return replace(review, scan=joined([review.scan, Scan(tuple(identify(_ANALYST, concerns)))]))

    def _consult(self, decisions: Decisions) -> None:
        settings = self._plan.config.model
        is_wanted = self._runner.may_consult and self._runner.mode == "retry"
        if settings is None or not is_wanted or self._plan.survey.sides.up_to_date:
            return
        from merge_system.ai.model.lane import Lane

        self._progress("Preparing the model's prompts")
        settled = [path for path, advice in self._plan.counsel.items() if advice.is_complete or advice.is_applied]
        advice, self.remarks = Lane(self._unadvised, settings, decisions, settled).run(self._runner.announce)
        self._take(advice)

    def _gates_object(self, review: Review) -> str:
        """Which file a gate fails for cannot be known, so none of the model's results stands."""
        if self._plan.config.gates and not self._runner.has_gates:
            return "the gates were skipped"
        failed = (veto.finding.message for veto in review.scan.vetoes if veto.scanner == "gates")
        return next((f"with the model's results, {message}" for message in failed), "")
