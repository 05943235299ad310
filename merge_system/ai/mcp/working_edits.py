"""Taking what an agent with a shell has edited, staged or written in the sheet, as proposals of its own."""

from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from merge_system.ai.mcp.permissions import EDITED, agents_answer, open_paths, own_paths, why_barred
from merge_system.ai.mcp.proposals import NothingPassed, ProposalStep
from merge_system.ai.mcp.redaction import Redactor
from merge_system.ai.mcp.schemas import Explanation, Propose
from merge_system.apply.user_edits import read_checkout
from merge_system.commands.session import Session
from merge_system.decide.decisions import Decisions, Plan
from merge_system.decide.gating import gate_review
from merge_system.decide.review import Review, review_plan
from merge_system.errors import MergeError
from merge_system.git.objects import Edits, Entry
from merge_system.history.verify import with_earlier_waivers
from merge_system.scan.runner import Reported
from merge_system.text.display import block

_NO_REASON = "no reason was given"
_HOW_TO_GO_ON = "Nothing was changed. If you did this, take it back. If a person did, they run `merge resume`."


class Answered(NamedTuple):
    """`merge answer`. `names` are what its argument may mean, the likeliest first."""

    names: list[str]
    choice: str
    reason: str
    explain: tuple[Explanation, ...]


class WorkingEdits:
    """A step. The run has taken all that is new since its last command for a person's, and this puts that right.

    An edit that the scanners object to is in the working file already. It is recorded as the agent's with nothing
    explained, so that its vetoes stand whoever runs the next command.
    """

    def __init__(self, session: Session, answered: Answered | None = None) -> None:
        self._session, self._answered = session, answered
        self.accepted: list[str] = []
        self.barred: dict[str, str] = {}
        self.vetoes: dict[str, Reported] = {}

    def __call__(self, plan: Plan, decisions: Decisions) -> Decisions:
        state = self._session.open_state()
        if state is None:
            raise MergeError("no merge is in progress. Begin with: merge REF")
        self._plan, self._so_far = plan, state.decisions
        paths = _changed_paths(self._so_far, decisions)
        edits = {path: plan.entry(decisions, path) for path in paths}
        subject = self._subject(decisions)
        left_out: Edits = {}
        if subject and subject not in edits:
            left_out = read_checkout(self._session.repo, state).left_out
            edits[subject] = left_out.get(subject, plan.entry(decisions, subject))
        self._require_permitted(decisions, edits)

        for path in paths:
            given = decisions.answers.get(path)
            option = plan.options(path).get(given.choice) if given and path in plan.questions else None
            if given and option and option.items() <= edits.items() and subject not in option:
                call = Propose(given.reason or _NO_REASON, path, answer=given.choice)
                self._propose_or_record(call, {name: edits.pop(name) for name in option})
        self._take_edits(edits, subject)
        if self._answered and not subject:
            self._propose(self._call_for(self._answered), None)

        touched = {*paths, *_changed_paths(state.decisions, self._so_far)}
        answers = {path: given for path, given in self._so_far.answers.items() if path in touched}
        made = {path: entry for path, entry in self._so_far.edits.items() if path in touched}
        if subject and subject in left_out:
            # The run takes an unstaged file in when its answer has no edit beside it.
            made.pop(subject, None)
        return Decisions(answers, edits=made, withdrawn=tuple(sorted(touched)))

    def _subject(self, decisions: Decisions) -> str | None:
        """The file that is answered with `edited`."""
        if self._answered is None or self._answered.choice != EDITED:
            return None
        known = {*self._plan.files, *self._plan.result(decisions), *decisions.edits}
        for name in self._answered.names:
            if name in known:
                return name
        raise MergeError(f"the merge has no file '{self._answered.names[-1]}'. A new file needs `git add` first.")

    def _call_for(self, answered: Answered) -> Propose:
        known = {*self._plan.files, *self._so_far.answers}
        groups = {question.group for question in self._plan.questions.values()}
        for name in answered.names:
            if name in known:
                return Propose(answered.reason, name, answer=answered.choice, explain=answered.explain)
            if name in groups:
                return Propose(answered.reason, group=name, answer=answered.choice, explain=answered.explain)
        raise MergeError(f"'{answered.names[-1]}' is no file or group with a question. `merge status` lists them.")

    def _require_permitted(self, decisions: Decisions, edits: Edits) -> None:
        plan, before = self._plan, self._so_far
        if decisions.waivers != before.waivers:
            raise MergeError(f"the sheet waives a veto, which an agent may not. {_HOW_TO_GO_ON}")
        if not decisions.fixes.keys() <= before.fixes.keys():
            raise MergeError(f"the sheet applies a repair, which an agent does with `merge fix`. {_HOW_TO_GO_ON}")
        for path, given in decisions.answers.items():
            earlier = before.answers.get(path)
            if earlier and given.claims and given.claims != earlier.claims:
                raise MergeError(f"the sheet confirms a choice, which an agent may not. {_HOW_TO_GO_ON}")
        redactor = Redactor(plan, plan.result(before))
        for path, entry in edits.items():
            if reason := why_barred(plan, before, redactor, path) or self._why_no_text(path, entry):
                raise MergeError(f"{path} is edited or answered, but is left for a person: {reason}. {_HOW_TO_GO_ON}")

    def _why_no_text(self, path: str, entry: Entry | None) -> str | None:
        """An editor can write what `propose` does not take."""
        plan, blobs = self._plan, self._plan.survey.blobs
        known = [plan.entry(self._so_far, path), *(plan.files[path].change.versions if path in plan.files else ())]
        if entry is None or entry in known:
            return None
        content = blobs.read(entry)
        if content is None or not entry.is_file:
            return "it is a link, a submodule or too large"
        old_lines = {line for version in known for line in blobs.content(version).splitlines()}
        for line in set(content.splitlines()) - old_lines:
            text = line.decode("utf-8-sig", errors="replace")
            if block(text) != text:
                return "its new text has control characters, or characters that reorder what is around them"
        return None

    def _take_edits(self, edits: dict[str, Entry | None], subject: str | None) -> None:
        """They are one proposal, since a repair may span files. What is objected to does not hold the rest back."""
        answered = self._answered if subject else None
        reason, explain = (answered.reason, answered.explain) if answered else (_NO_REASON, ())
        rest = dict(edits)
        while rest:
            review = self._review()
            wanted = open_paths(review) | own_paths(review)
            first = min(rest, key=lambda path: (path not in wanted, path != subject))
            is_retry = len(rest) < len(edits)
            try:
                if self._propose(Propose(reason, first, explain=explain), rest):
                    break
            except MergeError as error:
                if is_retry:
                    break
                raise MergeError(f"{', '.join(sorted(rest))} cannot be taken: {error} {_HOW_TO_GO_ON}") from error
            objected = {veto.finding.path for veto in self.vetoes.values()}
            if objected.isdisjoint(rest):
                break
            rest = {path: entry for path, entry in rest.items() if path not in objected}
        self._record({path: entry for path, entry in edits.items() if path not in self.accepted}, EDITED, reason)

    def _propose_or_record(self, call: Propose, edits: Edits) -> None:
        if not self._propose(call, None):
            self._record(edits, call.answer, call.reason)

    def _propose(self, call: Propose, written: Edits | None) -> bool:
        """Whether it was accepted."""
        step = ProposalStep(call, self._review(), written)
        try:
            with suppress(NothingPassed):
                self._so_far = self._so_far.then(step(self._plan, self._so_far))
                self.accepted += written or step.accepted
        except MergeError as error:
            raise MergeError(str(error).replace("`list_open`", "`merge status`")) from error
        self.vetoes |= step.vetoes
        self.barred |= step.barred
        return bool(step.accepted)

    def _record(self, edits: Edits, choice: str, reason: str) -> None:
        answers = {}
        for path, entry in edits.items():
            answer = agents_answer(choice, entry, reason)
            earlier = self._so_far.answers.get(path)
            # A file that is as it was keeps what has been explained in it.
            if earlier is None or earlier.wrote != answer.wrote:
                answers[path] = replace(answer, is_objected=True)
        self._so_far = self._so_far.then(Decisions(answers, edits={path: edits[path] for path in answers}))

    def _review(self) -> Review:
        """The merge without the edits that are still to be tried, with the gates' stored results."""
        review = with_earlier_waivers(review_plan(self._plan, self._so_far))
        return gate_review(review, self._session.with_gates("recall").runner)


def _changed_paths(old: Decisions, new: Decisions) -> list[str]:
    changed = {path for path in (*old.answers, *new.answers) if old.answers.get(path) != new.answers.get(path)}
    changed |= {path for path, _ in old.edits.items() ^ new.edits.items()}
    return sorted(changed)
