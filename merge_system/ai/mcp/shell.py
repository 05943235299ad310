"""What the ordinary commands do for an agent with a shell. The rules and the records are those of the MCP tools."""

from collections.abc import Sequence
from typing import cast

import msgspec
from msgspec.structs import replace

from merge_system.ai.mcp import schemas
from merge_system.ai.mcp.fixes import FixStep
from merge_system.ai.mcp.paging import Data
from merge_system.ai.mcp.permissions import needing_a_person
from merge_system.ai.mcp.redaction import Redactor
from merge_system.ai.mcp.tools import begin, commit_if_trusted
from merge_system.ai.mcp.views import AgentView
from merge_system.ai.mcp.working_edits import Answered, WorkingEdits
from merge_system.apply.run import Request
from merge_system.commands.answer import take_steps
from merge_system.commands.resume import resume
from merge_system.commands.session import Session
from merge_system.commands.status import status
from merge_system.commands.verify import verify
from merge_system.config.settings import CONFIG_PATH
from merge_system.decide.gating import gate_review
from merge_system.decide.offers import Offer
from merge_system.decide.review import Review
from merge_system.errors import MergeError
from merge_system.git.worktree import name_some
from merge_system.plugin import Unchecked
from merge_system.report.outcome import Outcome
from merge_system.scan.runner import Reported
from merge_system.text.names import is_under


class ShellAgent:
    """One command. `report` then has what became of the proposals that it made."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._edits = WorkingEdits(session)

    @property
    def is_refused(self) -> bool:
        return bool(self._edits.vetoes or self._edits.barred)

    def sync(self, request: Request) -> Outcome:
        session = self._session
        try:
            msgspec.convert(request.ref, schemas.Ref)
        except msgspec.ValidationError:
            raise MergeError("an agent names a branch, a tag or a commit, such as upstream/main.") from None
        if not session.open_state() and session.config_of(None).content != session.config_of("HEAD").content:
            raise MergeError(f"{CONFIG_PATH} has uncommitted changes, and an agent may not change the config.")
        outcome = begin(session, request, "Run `merge status`.")
        return self._finish(outcome) if request.commit else outcome

    def resume(self, *, commit: bool) -> Outcome:
        self._require_open_run()
        outcome = resume(self._session, [self._edits], commit=False)
        return self._finish(outcome) if commit else outcome

    def _finish(self, outcome: Outcome) -> Outcome:
        if outcome.stage != "staged":
            return outcome
        return commit_if_trusted(self._session, [WorkingEdits(self._session)], may_commit=False)

    def answer(self, names: list[str], choice: str, reason: str, explained: Sequence[str]) -> Outcome:
        """Each of `explained` is ID=REASON."""
        self._require_open_run()
        if not reason.strip() and choice != "reset":
            raise MergeError("an agent's answer needs a --reason, which a person reads.")
        explain = []
        for item in explained:
            name, _, why = item.partition("=")
            if not why.strip():
                raise MergeError(f"--explain takes a finding's id and the reason, as ID=REASON, not '{item}'.")
            explain.append({"id": name.strip(), "reason": why})
        try:
            call = msgspec.convert({"reason": reason or choice, "explain": explain}, schemas.Propose)
        except msgspec.ValidationError as error:
            raise MergeError(f"a reason or an id is too long: {error}") from error
        self._edits = WorkingEdits(self._session, Answered(names, choice, call.reason, call.explain))
        return take_steps(self._session, self._edits)

    def fix(self, names: Sequence[list[str]]) -> Outcome:
        """Each entry of `names` has what one argument may mean. None stands for the repairs that are certain."""
        self._require_open_run()

        def is_wanted(offer: Offer) -> bool:
            if not names:
                return offer.is_certain
            ids = {offer.id, *(item.id for item in offer.findings)}
            for readings in names:
                if readings[-1].lower() in ids or any(is_under(path, readings) for path in offer.files):
                    return True
            return False

        return take_steps(self._session, self._edits, FixStep(self._session, is_wanted))

    def status(self) -> Outcome | None:
        """With the edits that are not recorded yet judged as the agent's. Call this on a scratch view."""
        outcome, state = status(self._session), self._session.open_state()
        if outcome is None or state is None:
            return outcome
        review = self._session.with_gates("recall").reopen(state).review([self._edits])
        return replace(outcome, review=review, stage="staged" if review.verdict == "clear" else "open")

    def verify(self, target: str | None, fork: str | None, upstream: str | None) -> Outcome:
        is_about_open_run = not (target or fork or upstream) and self._session.open_state()
        if is_about_open_run and (outcome := self.status()):
            return replace(outcome, review=gate_review(outcome.review, self._session.runner), stage="verified")
        return verify(self._session, target, fork, upstream)

    def question(self, outcome: Outcome, names: Sequence[str]) -> Data:
        """All the pages of the tool `read_question`."""
        review = outcome.review
        view = AgentView(review)
        path = next((name for name in names if name in review.result or name in review.plan.files), names[-1])
        question = view.question(schemas.ReadQuestion(path))
        while cursor := question.pop("cursor", None):
            more = view.question(schemas.ReadQuestion(path, str(cursor)))
            question |= more | {"items": [*cast(list[Data], question["items"]), *cast(list[Data], more["items"])]}
        return question

    def _require_open_run(self) -> None:
        if self._session.open_state():
            return
        if status(self._session):
            raise MergeError("the last merge was committed or moved outside merge. A person runs `merge resume`.")
        raise MergeError("no run of merge is in progress. Begin with: merge REF")

    def report(self, outcome: Outcome) -> Data:
        """The fields that the JSON report gains."""
        review, edits = outcome.review, self._edits
        view = AgentView(review)
        return view.assignment() | {
            "accepted": edits.accepted,
            "objections": view.each_finding(list(edits.vetoes.values())),
            "may_explain": [veto.id for veto in edits.vetoes.values() if veto.finding.claim],
            "refused": edits.barred,
            "to_review": _to_review(outcome),
        }

    def describe(self, outcome: Outcome) -> list[str]:
        """The same as remarks, for a report in text."""
        remarks = [f"Left for a person: {path}: {reason}" for path, reason in self._edits.barred.items()]
        for shown in AgentView(outcome.review).each_finding(list(self._edits.vetoes.values())):
            remark = f"Objection {shown['id']} in {shown.get('path')}: {shown.get('message') or shown['withheld']}"
            if shown.get("may_explain"):
                remark += f". If that is meant: --explain {shown['id']}=REASON"
            remarks.append(remark)
        if outcome.stage == "staged" and (waiting := _to_review(outcome)):
            remarks.append(f"An agent may not commit {name_some(waiting)}. A person reviews, and runs `merge resume`.")
        return remarks


def _to_review(outcome: Outcome) -> list[str]:
    if outcome.stage not in ("open", "staged"):
        return []
    return needing_a_person(outcome.review.plan, outcome.review.decisions, may_commit=False)


def redacted(outcome: Outcome) -> Outcome:
    """The agent could open a withheld file, but no report puts its text before it unasked."""
    review = outcome.review
    redactor = Redactor(review.plan, review.result)

    def shown(reported: Reported) -> Reported:
        reason = redactor.withheld_finding(reported)
        if reason is None:
            return reported
        finding = replace(reported.finding, message=f"[withheld: {reason}]", brief="", detail="", cause="")
        return replace(reported, finding=replace(finding, text=(), fix=None, signs=()))

    scan = review.scan
    scan = replace(
        scan,
        findings=tuple(map(shown, scan.findings)),
        covered=tuple(map(shown, scan.covered)),
        choices=tuple(map(shown, scan.choices)),
        unchecked=tuple((name, _unchecked(item, redactor)) for name, item in scan.unchecked),
        reach=tuple(reach for reach in scan.reach if not redactor.withheld(reach.path)),
    )
    made = {name: fix for name, fix in review.decisions.fixes.items() if not any(map(redactor.withheld, fix.after))}
    review = replace(_without_reasons(review, redactor), scan=scan, decisions=replace(review.decisions, fixes=made))
    fixes = tuple(fix for fix in outcome.fixes if not any(map(redactor.withheld, fix.paths)))
    return replace(outcome, review=review, fixes=fixes)


def _unchecked(item: Unchecked, redactor: Redactor) -> Unchecked:
    if item.path and (reason := redactor.withheld(item.path)):
        return replace(item, reason=f"[withheld: {reason}]")
    return item


def _without_reasons(review: Review, redactor: Redactor) -> Review:
    """Why a file is a question, and what the rules did in it, may be told with its own text."""
    plan = review.plan
    files, questions = dict(plan.files), dict(plan.questions)
    for path, file in plan.files.items():
        if (path in questions or file.resolution.steps) and (reason := redactor.withheld(path)):
            files[path] = replace(file, reason=f"[withheld: {reason}]", resolution=replace(file.resolution, steps=()))
            if path in questions:
                questions[path] = replace(questions[path], file=files[path], evidence="")
    still_open = {path: questions[path] for path in review.questions}
    return replace(review, plan=replace(plan, files=files, questions=questions), questions=still_open)
