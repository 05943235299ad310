"""Trying an agent's proposal, and making it the answer where no scanner objects."""

from merge_system.ai import guardrails
from merge_system.ai.mcp.permissions import EDITED, agents_answer, find_open, open_paths, why_barred
from merge_system.ai.mcp.redaction import Redactor
from merge_system.ai.mcp.schemas import Propose
from merge_system.decide.decisions import Decisions, Plan, combined
from merge_system.decide.questions import store
from merge_system.decide.review import Review
from merge_system.errors import MergeError
from merge_system.git.objects import Edits
from merge_system.scan.runner import Reported
from merge_system.text.splice import splice_conflicts, splice_replacements


class NothingPassed(Exception):
    """Ends the command before it writes."""


class ProposalStep:
    """It runs as a step, under the run's lock, so that it sees whatever a person has just decided."""

    def __init__(self, proposal: Propose, review: Review) -> None:
        if bool(proposal.path) == bool(proposal.group):
            raise MergeError("give either a path or a group.")
        if bool(proposal.answer) == bool(proposal.conflicts or proposal.replacements):
            raise MergeError("give either an answer, or text as conflicts or replacements.")
        if proposal.group and not proposal.answer:
            raise MergeError("a group takes only an answer.")
        self._proposal, self._review = proposal, review
        self.accepted: list[str] = []
        self.barred: dict[str, str] = {}
        self.vetoes: dict[str, Reported] = {}

    def __call__(self, plan: Plan, decisions: Decisions) -> Decisions:
        candidates = self._candidates(plan, decisions)
        while candidates:
            made = combined(self._decided(edits) for edits in candidates.values())
            # With the new answers in place, no earlier one can cover a loss.
            found = guardrails.objections(plan, decisions.then(Decisions(made.answers)), made.edits)
            if not found:
                self.accepted = list(candidates)
                return made
            self.vetoes |= {veto.id: veto for vetoes in found.values() for veto in vetoes}
            # The rest of a group is tried again, since it may have passed only beside what is now left out.
            candidates = {path: edits for path, edits in candidates.items() if found.keys().isdisjoint(edits)}
        raise NothingPassed

    def _decided(self, edits: Edits) -> Decisions:
        choice, reason = self._proposal.answer or EDITED, self._proposal.reason
        return Decisions({path: agents_answer(choice, entry, reason) for path, entry in edits.items()}, {}, dict(edits))

    def _candidates(self, plan: Plan, decisions: Decisions) -> dict[str, Edits]:
        proposal, review = self._proposal, self._review
        redactor = Redactor(plan, plan.result(decisions))
        if not proposal.group:
            path = find_open(review, redactor, proposal.path)
            try:
                return {path: self._permitted_edits(plan, decisions, redactor, path)}
            except MergeError as error:
                raise MergeError(f"{path}: {error}") from error
        paths = [path for path, question in review.questions.items() if question.group == proposal.group]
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

    def _permitted_edits(self, plan: Plan, decisions: Decisions, redactor: Redactor, path: str) -> Edits:
        if reason := why_barred(plan, decisions, redactor, path):
            raise MergeError(f"it is left for a person: {reason}.")
        edits = self._edits_of_answer(path) if self._proposal.answer else self._edits_of_text(plan, decisions, path)
        others = sorted(edits.keys() - {path})
        allowed = open_paths(self._review).union(plan.files[path].change.names) if others else set()
        for other in others:
            # A path that stays absent is only named, as the old name of a renamed file is.
            stays_absent = edits[other] is None and other not in self._review.result
            reason = why_barred(plan, decisions, redactor, other)
            if not reason and other not in allowed and not stays_absent:
                reason = "it is not open"
            if reason:
                raise MergeError(f"that answer also changes {other}, which is left for a person: {reason}.")
        return edits

    def _edits_of_answer(self, path: str) -> Edits:
        question = self._review.questions.get(path)
        if question is None:
            raise MergeError("it has a veto and no question. Fix it with replacements.")
        if self._proposal.answer not in question.offered:
            raise MergeError(f"that is no option. Choose from: {', '.join(question.offered)}.")
        if question.file.ask == "deletion" and self._proposal.answer != "delete":
            raise MergeError("keeping it drops upstream's deletion, so that is left for a person.")
        return question.options[self._proposal.answer]

    def _edits_of_text(self, plan: Plan, decisions: Decisions, path: str) -> Edits:
        proposal, blobs, question = self._proposal, plan.survey.blobs, self._review.questions.get(path)
        if proposal.replacements and all(veto.finding.path != path for veto in self._review.scan.vetoes):
            raise MergeError("replacements are only for a file with an open veto.")
        replacements = [(item.old, item.new) for item in proposal.replacements]
        if question and question.draft:
            content = splice_replacements(splice_conflicts(question.draft, proposal.conflicts), replacements)
            return {path: store(blobs, question.file.change, content)}
        if question or proposal.conflicts:
            raise MergeError(f"it has no conflicts of text. Give {'an answer' if question else 'replacements'}.")
        entry = plan.result(decisions).get(path)
        if entry is None or not entry.is_file or (before := blobs.read(entry)) is None:
            raise MergeError("the result has no such text file, so it is left for a person.")
        content = splice_replacements(before, replacements)
        if content == before:
            raise MergeError("the replacements change nothing.")
        return {path: blobs.add(content, entry.mode)}
