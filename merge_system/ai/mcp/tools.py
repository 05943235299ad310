"""What each tool does. Each is a thin caller of what the command line uses."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, suppress

from msgspec.structs import replace

from merge_system.ai.mcp import schemas
from merge_system.ai.mcp.commits import read_commit
from merge_system.ai.mcp.files import Files
from merge_system.ai.mcp.fixes import FixStep
from merge_system.ai.mcp.paging import Data, present
from merge_system.ai.mcp.permissions import find_open, needing_a_person, own_paths
from merge_system.ai.mcp.proposals import NothingPassed, ProposalStep
from merge_system.ai.mcp.redaction import Redactor, shown_text
from merge_system.ai.mcp.views import AgentView, shown_paths
from merge_system.apply.run import Request
from merge_system.commands.open_merge import OpenMerge
from merge_system.commands.resume import resume
from merge_system.commands.session import Session
from merge_system.commands.status import status
from merge_system.commands.sync import dry_run, sync
from merge_system.commands.verify import verify
from merge_system.decide.decisions import Decisions, Plan
from merge_system.decide.steps import Step
from merge_system.errors import MergeError
from merge_system.report.outcome import Outcome
from merge_system.scan.folding import folded

# Whatever the repository's authors may have written stands under this key, and nowhere else.
DATA = "untrusted_data"
_MAX_LISTED = 10
_MAX_IDS = 200
_ROOM_FOR_RESULTS = 3000


class _NotTrusted(Exception):
    """Ends the command before it commits."""


def _result(outcome: Outcome, data: Data, **fields: object) -> Data:
    review = outcome.review
    counts: Data = {"questions": len(review.questions), "vetoes": len(folded(review.scan.vetoes))}
    counts |= present(choices_to_confirm=len(review.unconfirmed))
    return {**fields, "stage": outcome.stage, "verdict": review.verdict, **counts, DATA: data}


def begin(session: Session, request: Request, hint: str) -> Outcome:
    """It never commits. `hint` says how to see a merge that is in progress."""
    if state := session.open_state():
        raise MergeError(f"the merge of {state.ref} is in progress. {hint}")
    # Concluding a run that was committed with plain git can add a commit.
    if status(session):
        raise MergeError("the last merge was committed outside merge. A person runs `merge resume` first.")
    return sync(session, replace(request, commit=False), [])


def commit_if_trusted(session: Session, steps: list[Step], *, may_commit: bool) -> Outcome:
    def require_trust(plan: Plan, decisions: Decisions) -> Decisions:
        """It runs as a step, under the run's lock, so that it checks the same decisions that are committed."""
        if needing_a_person(plan, decisions, may_commit=may_commit):
            raise _NotTrusted
        return Decisions()

    try:
        return resume(session, [*steps, require_trust], commit=True)
    except _NotTrusted:
        return resume(session, steps, commit=False)


class Tools:
    """The run is read again for every call, so a person may work beside the agent, and a restart loses nothing."""

    def __init__(
        self, session: Session, scratch: Callable[[], AbstractContextManager[Session]], *, may_commit: bool
    ) -> None:
        self._session, self._scratch, self._may_commit = session, scratch, may_commit
        # The last dry run can be read until a merge begins, so its objects are kept.
        self._planned: Outcome | None = None
        self._objects = ExitStack()

    def close(self) -> None:
        self._planned = None
        self._objects.close()

    def _open_merge(self) -> OpenMerge:
        if not self._session.open_state():
            raise MergeError("no merge is in progress. Call `begin`.")
        return OpenMerge.of_open_run(self._session)

    def _current(self) -> Outcome:
        if self._planned and not self._session.open_state():
            return self._planned
        return self._open_merge().outcome

    def plan(self, call: schemas.PlanMerge) -> Data:
        if not (call.cursor and self._planned and self._planned.ref == call.ref):
            self.close()
            self._planned = dry_run(self._objects.enter_context(self._scratch()), call.ref, None, [])
        view = AgentView(self._planned.review)
        return _result(self._planned, view.overview() | view.open_items(call.cursor))

    def begin(self, call: schemas.Begin) -> Data:
        self.close()
        outcome = begin(self._session, Request(call.ref), "Call `list_open`.")
        view = AgentView(outcome.review)
        return _result(outcome, view.overview() | view.open_items(""))

    def list_open(self, call: schemas.ListOpen) -> Data:
        outcome = self._current()
        view = AgentView(outcome.review)
        if call.only_results:
            return _result(outcome, view.results(call.cursor))
        listed = view.open_items(call.cursor)
        if not call.cursor and own_paths(outcome.review):
            listed["results"] = view.results("", _ROOM_FOR_RESULTS)
        return _result(outcome, listed)

    def read_question(self, call: schemas.ReadQuestion) -> Data:
        return {DATA: AgentView(self._current().review).question(call)}

    def read_lines(self, call: schemas.ReadLines) -> Data:
        return {DATA: Files(self._current().review).lines(call)}

    def search(self, call: schemas.Search) -> Data:
        return {DATA: Files(self._current().review).search(call)}

    def find_name(self, call: schemas.FindName) -> Data:
        return {DATA: Files(self._current().review).find_name(call)}

    def read_commit(self, call: schemas.ReadCommit) -> Data:
        return {DATA: read_commit(self._current().review, call)}

    def impact(self, call: schemas.Impact) -> Data:
        return {DATA: AgentView(self._current().review).impact(call)}

    def propose(self, call: schemas.Propose) -> Data:
        open_merge = self._open_merge()
        known = {reported.id for reported in open_merge.review.scan.vetoes}
        trial = ProposalStep(call, open_merge.review)
        with suppress(NothingPassed):
            open_merge.decide([trial])
        view = AgentView(open_merge.review)
        findings = open_merge.review.scan.findings
        accepted = set(trial.accepted)
        new = [item for item in findings if item.blocks and item.id not in known]
        to_explain = [veto.id for veto in trial.vetoes.values() if veto.finding.claim]
        warnings = [item for item in findings if item.finding.severity == "warning" and item.finding.path in accepted]
        barred = list(trial.barred.items())[:_MAX_LISTED]
        data = present(
            objections=trial.vetoes and view.findings(list(trial.vetoes.values())),
            may_explain=to_explain[:_MAX_IDS],
            new_vetoes=new and view.findings(new),
            warnings=warnings and view.findings(warnings[:_MAX_LISTED]),
            refused={shown_text(path): shown_text(reason) for path, reason in barred},
        )
        return _result(open_merge.outcome, data, accepted=len(accepted), **present(refused=len(trial.barred)))

    def fix(self, call: schemas.Fix) -> Data:
        open_merge = self._open_merge()
        review = open_merge.review
        path = find_open(review, Redactor(review.plan, review.result), call.path)
        step = FixStep(self._session, lambda offer: path in offer.files)
        open_merge.decide([step])
        return _result(open_merge.outcome, {"fixes": step.shown}, accepted=len(step.shown))

    def verify(self, call: schemas.Verify) -> Data:
        outcome = self._open_merge().outcome if call.cursor else self._verified()
        return _result(outcome, AgentView(outcome.review).scan(call.cursor))

    def _verified(self) -> Outcome:
        # With a config file of its own the session would judge the tree alone, and forget the open questions.
        self._open_merge()
        return verify(replace(self._session, config=None))

    def finish(self, _call: schemas.Finish) -> Data:
        open_merge = self._open_merge()
        if open_merge.review.verdict == "clear":
            open_merge.outcome = commit_if_trusted(self._session, [], may_commit=self._may_commit)
        outcome, review = open_merge.outcome, open_merge.review
        if outcome.stage == "committed" and review.verdict == "clear":
            return _result(outcome, {}, commit=outcome.commit)
        if outcome.stage == "committed":
            advice = "A commit hook changed the result, and a veto is open. A person runs `merge status`."
            return _result(outcome, {}, commit=outcome.commit, next=advice)
        if outcome.stage == "refused":
            return _result(outcome, {}, next="A hook or the signer refused the commit. A person runs `merge resume`.")
        if review.questions or review.scan.vetoes:
            advice = "Not committed. Settle what is yours; a person settles the rest, and runs `merge resume`."
            return _result(outcome, AgentView(review).open_items(""), next=advice)
        waiting = shown_paths(needing_a_person(review.plan, review.decisions, may_commit=self._may_commit))
        advice = "The merge is staged. A person reviews your changes, and runs `merge resume`."
        if review.unconfirmed:
            advice = "Your part is done. A person reads `merge status`, and runs `merge confirm` and `merge resume`."
        return _result(outcome, {"to_review": waiting}, next=advice)
