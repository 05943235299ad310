"""Trying an agent's proposal, and making it the answer where no scanner objects."""

import re
from collections.abc import Mapping

from msgspec.structs import replace

from merge_system.ai.contract import Proposal, Trial, try_proposal
from merge_system.ai.mcp.drafts import edits_of_answer, edits_of_text
from merge_system.ai.mcp.permissions import (
    EDITED,
    agents_answer,
    find_path,
    open_paths,
    own_paths,
    takes_only_a_side,
    why_barred,
)
from merge_system.ai.mcp.redaction import Redactor
from merge_system.ai.mcp.schemas import FileEdit, Propose
from merge_system.ai.plain_joins import is_plain_join
from merge_system.decide.decisions import Decisions, Plan, reset
from merge_system.decide.review import Review
from merge_system.errors import MergeError
from merge_system.git.objects import Edits, Entry
from merge_system.git.trailers import Claim
from merge_system.scan.runner import ID_LENGTH, Reported
from merge_system.text.display import one_line


class NothingPassed(Exception):
    """Ends the command before it writes."""


class ProposalStep:
    """It runs as a step, under the run's lock, so that it sees whatever a person has just decided.

    `written` has files that the agent has made in another way, such as in the working files, in place of text.
    """

    def __init__(self, call: Propose, review: Review, written: Edits | None = None) -> None:
        if bool(call.path) == bool(call.group):
            raise MergeError("give either a path or a group.")
        has_text = bool(call.conflicts or call.replacements or written)
        if not call.answer and not has_text and not call.also:
            raise MergeError("give an answer, or text as conflicts or replacements.")
        if call.answer and call.conflicts:
            raise MergeError("give either an answer or the conflicts' text.")
        if call.group and (has_text or call.also):
            raise MergeError("a group takes only an answer.")
        self._call, self._review, self._written = call, review, written
        self.accepted: list[str] = []
        self.barred: dict[str, str] = {}
        self.vetoes: dict[str, Reported] = {}

    def __call__(self, plan: Plan, decisions: Decisions) -> Decisions:
        redactor = Redactor(plan, plan.result(decisions))
        if self._call.answer == "reset":
            return self._take_back(plan, decisions, redactor)
        candidates = self._candidates(plan, decisions, redactor)
        while candidates:
            edits = {path: entry for own in candidates.values() for path, entry in own.items()}
            trial = try_proposal(plan, decisions, self._proposal(edits), self._review.scan.vetoes)
            self._require_purpose(trial, candidates)
            if not trial.objections:
                self.accepted = list(candidates)
                return self._decided(plan, decisions, edits, trial)
            self.vetoes |= {veto.id: veto for vetoes in trial.objections.values() for veto in vetoes}
            # The rest of a group is tried again, since it may have passed only beside what is now left out.
            candidates = {path: own for path, own in candidates.items() if trial.objections.keys().isdisjoint(own)}
        raise NothingPassed

    def _proposal(self, edits: Edits) -> Proposal:
        reason = one_line(self._call.reason)
        # A client that knows only `reason` can name its findings there.
        explained = dict.fromkeys(re.findall(rf"\b[0-9a-f]{{{ID_LENGTH}}}\b", reason), reason)
        explained |= {item.id.lower(): one_line(item.reason) for item in self._call.explain if item.reason.strip()}
        return Proposal(edits, reason, explained)

    def _decided(self, plan: Plan, decisions: Decisions, edits: Edits, trial: Trial) -> Decisions:
        call = self._call
        choice = call.answer if call.answer and not call.replacements and not call.also else EDITED
        repaired = {veto.finding.path for veto in trial.repaired} - plan.questions.keys()
        answers = {}
        for path, entry in edits.items():
            claims = trial.claims.get(path, [])
            if entry != plan.entry(decisions, path):
                # A finding keeps its id when its code moves, and a person confirmed it where it stood.
                claims = [replace(claim, is_confirmed=False) for claim in claims]
            has_text = any(claim.kind == "text" for claim in claims)
            if not has_text and path not in repaired and not is_plain_join(plan, path, entry):
                claims.append(Claim("", one_line(call.reason), (), "text"))
            answers[path] = agents_answer(choice, entry, call.reason, claims)
        return Decisions(answers, edits=dict(edits))

    def _require_purpose(self, trial: Trial, candidates: Mapping[str, Edits]) -> None:
        """A file that nobody asked about may be changed only by choices, since the scanners miss some breaks."""
        review = self._review
        if trial.repaired or not (review.questions.keys() | own_paths(review)).isdisjoint(candidates):
            return
        claims = [claim for own in trial.claims.values() for claim in own]
        if claims and not trial.objections:
            return
        if trial.objections and not open_paths(review).isdisjoint(candidates):
            return
        problem = "that edit removes no veto, and the file has no open question."
        if named := [veto.id for own in trial.objections.values() for veto in own if veto.finding.claim]:
            problem += f" If the merge breaks it all the same, say how in `explain`, for: {', '.join(named)}."
        raise MergeError(problem)

    def _take_back(self, plan: Plan, decisions: Decisions, redactor: Redactor) -> Decisions:
        path = find_path(own_paths(self._review), self._call.path)
        if path is None or why_barred(plan, decisions, redactor, path):
            raise MergeError("`reset` takes back only a file that you wrote, and that nobody has changed since.")
        self.accepted = [path]
        return reset(plan, decisions, [path])

    def _candidates(self, plan: Plan, decisions: Decisions, redactor: Redactor) -> dict[str, Edits]:
        call, review = self._call, self._review
        if not call.group:
            path = self._find_subject()
            try:
                return {path: self._permitted_edits(plan, decisions, redactor, path)}
            except MergeError as error:
                is_asked = path in open_paths(review) or path in own_paths(review)
                subject = path if is_asked else f"{path} has no open question or veto"
                raise MergeError(f"{subject}: {error}") from error
        paths = [path for path, question in review.questions.items() if question.group == call.group]
        if not paths:
            raise MergeError("no open question is in that group. `list_open` names the groups.")
        redactor.prefetch(paths)
        candidates = {}
        for path in paths:
            try:
                candidates[path] = self._permitted_edits(plan, decisions, redactor, path)
            except MergeError as error:
                self.barred[path] = str(error)
        return candidates

    def _find_subject(self) -> str:
        path = find_path({*open_paths(self._review), *own_paths(self._review), *self._review.result}, self._call.path)
        if path is None:
            raise MergeError("that path has no open question or veto. `list_open` has those that do.")
        return path

    def _permitted_edits(self, plan: Plan, decisions: Decisions, redactor: Redactor, path: str) -> Edits:
        call = self._call
        if reason := why_barred(plan, decisions, redactor, path):
            left = "withheld, and left" if reason == redactor.withheld(path) else "left"
            raise MergeError(f"it is {left} for a person: {reason}.")
        if takes_only_a_side(plan, path) and (call.conflicts or call.replacements or self._written):
            raise MergeError("its content is withheld. Give an answer.")
        edits: dict[str, Entry | None] = dict(self._written or {})
        if call.answer:
            edits |= edits_of_answer(plan, path, call.answer)
        if call.conflicts or call.replacements:
            own = FileEdit(path, call.conflicts, call.replacements)
            edits |= edits_of_text(plan, decisions.then(Decisions(edits=edits)), path, own)
        for item in call.also:
            other = find_path({*plan.result(decisions), *plan.files}, item.path) or item.path
            # Before its text is read, since an error would tell what the file holds.
            self._require_permitted(plan, decisions, redactor, other)
            edits |= edits_of_text(plan, decisions.then(Decisions(edits=edits)), other, item)
        for other in sorted(edits.keys() - {path}):
            self._require_permitted(plan, decisions, redactor, other, is_answered=takes_only_a_side(plan, path))
        return edits

    def _require_permitted(
        self, plan: Plan, decisions: Decisions, redactor: Redactor, other: str, *, is_answered: bool = False
    ) -> None:
        reason = why_barred(plan, decisions, redactor, other)
        if not reason and not is_answered:
            reason = redactor.withheld(other)
        if reason:
            raise MergeError(f"that also changes {other}, which is left for a person: {reason}.")
