"""The executor's tries at the vetoes that its results bring, a failed gate's above all."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from msgspec.structs import replace

from merge_system.ai.contract import Proposal, Trial, try_proposal
from merge_system.ai.guardrails import Secrecy
from merge_system.ai.model import roles
from merge_system.ai.model.calls import Calls
from merge_system.ai.model.client import Unavailable
from merge_system.ai.model.edits import content_to_edit, edited_contents
from merge_system.ai.model.feedback import (
    MAX_ATTEMPTS,
    Fault,
    Tries,
    explained_in,
    plain_fault,
    reasons_for_the_judge,
    veto_fault,
)
from merge_system.ai.model.prompt_context import quoted, shown_patch
from merge_system.ai.model.repair_context import repair_brief
from merge_system.ai.model.replies import Malformed, Resolution, Unsure, read_resolution
from merge_system.decide.advised import held_for, standing_results, vetoes_brought, with_advice
from merge_system.decide.blame import blame
from merge_system.decide.decisions import Decisions, Plan, chosen, combined
from merge_system.decide.model_advice import Advice
from merge_system.decide.review import Review
from merge_system.errors import MergeError
from merge_system.git.objects import Entry
from merge_system.scan.runner import Reported

# Scans the merge under some advice and decisions, and runs the gates on it.
Check = Callable[[Mapping[str, Advice], Decisions], Review]

_DEFAULT_REASON = "to repair what the checks found"


class _Refused(Exception):
    def __init__(self, faults: Sequence[Fault]) -> None:
        self.faults = faults


class Repair:
    """`plan` has no advice. Each try that the scanners and the judge pass stays, and the next builds on it."""

    def __init__(self, plan: Plan, decisions: Decisions, review: Review, calls: Calls, check: Check) -> None:
        self._plan, self._decisions, self._calls, self._check = plan, decisions, calls, check
        self._advice = dict(review.plan.advice)
        self.paths = list(standing_results(review))
        self._tries = Tries()
        self._resolution = Resolution()
        self._seen: dict[str, Reported] = {}
        self._anchor = ""
        # A vetoed recommendation has been withdrawn from `review`, and with it went the veto.
        is_withdrawn = any(not review.questions[path].recommended for path in review.questions.keys() & self.paths)
        self._review = check(self._advice, self._with_results()) if is_withdrawn else review
        self.is_needed = bool(self._vetoes())
        by_scanners = [veto for veto in self._review.scan.vetoes if veto.scanner != "gates"]
        self._vetoed = blame(plan, self._results(), by_scanners)
        self._is_interrupted = False

    def run(self) -> dict[str, Advice] | None:
        """The advice with a repair that leaves no such veto, if one is found."""
        earlier = min(self._advice[path].repairs_tried for path in self.paths)
        for _ in range(MAX_ATTEMPTS - earlier):
            if not self._try_once():
                break
            if not self._vetoes():
                return self._with_record(self._advice)
        return None

    @property
    def tried(self) -> int:
        return len(self._tries.attempts)

    def given_up(self, advice: Mapping[str, Advice]) -> dict[str, Advice]:
        """`advice` is as it was before the tries. After an outage, the next `resume` takes the work up again."""
        recorded = self._with_record(advice)
        for path, veto in self._vetoed.items():
            if path not in self._decisions.answers:
                recorded[path] = replace(recorded[path], is_applied=False, held=held_for(veto))
        if self._is_interrupted:
            recorded |= {path: replace(recorded[path], is_complete=False) for path in self.paths}
        return recorded

    def _with_record(self, advice: Mapping[str, Advice]) -> dict[str, Advice]:
        """`advice`, with the tries and the calls that were made."""
        recorded = dict(advice)
        for path in self.paths:
            recorded[path] = replace(advice[path], repairs_tried=advice[path].repairs_tried + self.tried)
        if self._anchor:
            own = recorded[self._anchor]
            exchanges = (*own.exchanges, *self._calls.take_exchanges(self._anchor))
            recorded[self._anchor] = replace(own, attempts=(*own.attempts, *self._tries.attempts), exchanges=exchanges)
        return recorded

    def _with_results(self) -> Decisions:
        """The decisions, as if a person had taken each of the model's results."""
        questions = with_advice(self._plan, self._advice).questions
        parts = [self._decisions]
        for path in self.paths:
            question = questions[path]
            edits = dict(question.options["proposal"])
            # A bare answer would cover every loss, also one that a repair in another file causes.
            answers = {name: replace(given, result="") for name, given in chosen("proposal", edits).answers.items()}
            parts.append(Decisions(answers | dict(question.drafted), edits=edits))
        return combined(parts)

    def _results(self) -> dict[str, dict[str, Entry | None]]:
        questions = self._review.plan.questions
        return {path: dict(questions[path].options["proposal"]) for path in self.paths}

    def _vetoes(self) -> list[Reported]:
        return vetoes_brought(self._review, self._results())

    def _try_once(self) -> bool:
        """Whether another try could help."""
        tree, vetoes = self._review.proposed, self._vetoes()
        secrecy = Secrecy(self._plan, tree)
        problems = [veto for veto in vetoes if veto.scanner != "policy" and not secrecy.withheld_finding(veto)]
        if not problems:
            return False
        self._seen |= {veto.id: veto for veto in vetoes}
        self._anchor = self._anchor or self._likeliest_cause(problems)
        brief = repair_brief(self._plan, tree, problems, self.paths)
        [reply] = self._calls.ask([([self._anchor], roles.repair_prompt(brief, self._tries.refusals))])
        if isinstance(reply, Unavailable):
            self._is_interrupted = True
            return False
        try:
            self._resolution = self._resolution.revised(read_resolution(reply))
            self._take(brief, secrecy)
        except Unsure:
            self._tries.refuse(reply.text, [plain_fault("the model is unsure")])
            return False
        except (Malformed, MergeError) as error:
            self._tries.refuse(reply.text, [plain_fault(str(error))])
            return not reply.is_declined
        except _Refused as refused:
            self._tries.refuse(reply.text, refused.faults)
            return True
        self._review = self._check(self._advice, self._with_results())
        self._resolution = Resolution()
        if left := self._vetoes():
            told = "its edits were made, but problems remain"
            self._tries.refuse(
                reply.text, [Fault(f"{veto.scanner}: {veto.finding.message}", told, told) for veto in left]
            )
        return True

    def _likeliest_cause(self, problems: Sequence[Reported]) -> str:
        """The question whose proposal takes the changes to files that have none."""
        for path in self.paths:
            if any(path == problem.finding.path or path in problem.finding.message for problem in problems):
                return path
        return self.paths[0]

    def _take(self, brief: str, secrecy: Secrecy) -> None:
        """Adds the edits to the advice, if the scanners and the judge pass them."""
        blobs, tree = self._plan.survey.blobs, self._review.proposed
        contents = edited_contents(self._resolution.edits, partial(self._content, secrecy))
        if not contents:
            raise Malformed("the reply has no EDIT that changes a file")
        edits = {path: blobs.add(content, tree[path].mode) for path, content in contents.items()}
        reason = self._resolution.reason or _DEFAULT_REASON
        proposal = Proposal(edits, reason, self._resolution.explained)
        trial = try_proposal(self._plan, self._with_results(), proposal, list(self._seen.values()))
        if trial.objections:
            raise _Refused([veto_fault(veto, secrecy) for vetoes in trial.objections.values() for veto in vetoes])

        advice = dict(self._advice)
        result = ""
        for path, content in contents.items():
            owner = self._owner(path) or self._anchor
            patch = shown_patch(path, blobs.content(tree[path]), content)
            advice[owner] = _repaired(advice[owner], trial, path, content, patch)
            reasons = [item for item in advice[owner].explained if item.path == path]
            result += quoted("RESULT, as a repair of those problems", patch) + reasons_for_the_judge(reasons, secrecy)
        verdict = self._calls.judge({self._anchor: brief + result})[self._anchor]
        if verdict.blocked or verdict.missing:
            raise _Refused([plain_fault(verdict.missing or f"the judge: {verdict.blocked}")])
        self._advice = advice

    def _owner(self, path: str) -> str | None:
        """The question whose proposal already writes the file."""
        return next((name for name, edits in self._results().items() if path in edits), None)

    def _content(self, secrecy: Secrecy, path: str) -> bytes:
        tree = self._review.proposed
        if path in tree and self._owner(path) and not secrecy.withheld(path):
            return self._plan.survey.blobs.content(tree[path])
        return content_to_edit(self._plan, self._decisions, secrecy, path)


def _repaired(advice: Advice, trial: Trial, path: str, content: bytes, patch: str) -> Advice:
    others = [item for item in advice.explained if item.path != path]
    explained = (*others, *explained_in(trial, path, _DEFAULT_REASON, advice.model))
    files = advice.files | {path: content}
    return replace(advice, files=files, patch=advice.patch + patch, explained=explained, is_applied=False)
