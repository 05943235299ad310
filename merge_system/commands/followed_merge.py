"""An open merge that follows its checkout: to the end of its run, whoever ends it, and on to the next run."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from merge_system.apply.run import merge_commit_of
from merge_system.apply.series import open_kind
from merge_system.apply.state import RunState, exclusive
from merge_system.commands.abort import abort
from merge_system.commands.open_merge import OpenMerge
from merge_system.commands.session import Session
from merge_system.commands.status import status
from merge_system.commands.step import describe_abort
from merge_system.errors import MergeError
from merge_system.git import history
from merge_system.report.outcome import Outcome
from merge_system.text.display import count


class Ending(Struct, frozen=True):
    """How a run ended. `paused` means that its series is still open. `saved` has the refs of saved edits."""

    kind: Literal["committed", "rolled_back", "aborted", "paused", "up_to_date", "ended"]
    title: str
    remarks: tuple[str, ...] = ()
    saved: tuple[str, ...] = ()


class FollowedMerge(OpenMerge):
    """`make_plan` gives the dry run of the merge that the user named, if they named one.

    `run` is the last state seen of the run that is shown, and None while that is only a plan.
    `is_finished` is set once `finish` has ended the run, and its series if it has one.
    """

    def __init__(self, session: Session, outcome: Outcome, make_plan: Callable[[], Outcome] | None = None) -> None:
        super().__init__(session, outcome)
        self.make_plan = make_plan
        self.ending: Ending | None = None
        self.run: RunState | None = None
        self.is_finished = False
        self.note_outcome()

    @property
    def refusal(self) -> str:
        """Why the last commit failed, whichever command tried it."""
        return self.run.refusal if self.run else ""

    def note_outcome(self) -> None:
        """Call this after each change that was made through this object."""
        if self.ending:
            return
        self.ending = _ending_in(self.outcome)
        if self.is_open:
            self.run = self.session.open_state() or self.run

    def follow(self) -> None:
        """Take up whatever the checkout holds now."""
        self.session.repo.forget_cached()
        state = self.session.open_state()
        if state and (self.run is None or state.id != self.run.id):
            # The ledger has changed, so the same two commits may have another plan now.
            self.session = self.session.in_checkout(self.session.repo)
        if state is None and self.run is None:
            if self._is_plan_outdated():
                self.plan_again()
            return
        outcome = status(self.session)
        if state and outcome:
            self.outcome, self.ending, self.run = outcome, None, state
        elif outcome:
            self.outcome, self.ending = outcome, _ending_in(outcome) or _paused(outcome)
        elif self.run and (self.ending is None or self.ending.kind != "aborted"):
            self.ending = self._ending_of(self.run)

    def finish(self) -> None:
        super().finish()
        self.is_finished = self.outcome.stage in ("committed", "rolled_back", "up_to_date")

    def plan_again(self) -> None:
        if self.make_plan is None:
            raise MergeError("no run of merge is in progress. Begin with: merge REF")
        self.outcome, self.run = self.make_plan(), None
        self.ending = _ending_in(self.outcome)

    def abandon(self) -> None:
        """As `merge abort`, but only the run that is shown."""
        repo = self.session.repo
        with exclusive(repo):
            state = self.session.open_state()
            if state is None or self.run is None or state.id != self.run.id:
                raise MergeError("this run is no longer in progress, so nothing was taken back.")
            remarks = (describe_abort(repo),) if open_kind(repo) == "step" else ()
            saved = abort(repo)
        self.ending = Ending("aborted", f"The {self.outcome.noun} was abandoned", remarks, tuple(saved))

    def _is_plan_outdated(self) -> bool:
        repo, plan = self.session.repo, self.review.plan
        sides = plan.survey.sides
        if (repo.commit("HEAD"), repo.commit(self.outcome.ref)) != (sides.fork, sides.upstream):
            return True
        return self.session.config_of(None).parse() != plan.config

    def _ending_of(self, run: RunState) -> Ending:
        """For a run of which nothing is left but its commit, if it made one."""
        repo = self.session.repo
        if not self.outcome.series and (commit := merge_commit_of(repo, run)):
            return Ending("committed", f"Committed as {commit[:10]}", ("That was done outside this page.",))
        head = history.read_commit(repo, repo.commit("HEAD"))
        where = f"The branch is at {head.oid[:10]} {head.subject}"
        if self.outcome.series:
            return Ending("ended", f"The {self.outcome.noun} was ended outside this page", (where,))
        return Ending("aborted", "The merge was aborted outside this page", (where,))


def _ending_in(outcome: Outcome) -> Ending | None:
    remarks = outcome.remarks
    if outcome.stage == "committed":
        if vetoes := outcome.review.scan.vetoes:
            remarks += (f"The commit has {count(len(vetoes), 'open veto', 'open vetoes')}. Run `merge status`.",)
        return Ending("committed", f"Committed as {(outcome.commit or '')[:10]}", remarks)
    if outcome.stage == "rolled_back":
        return Ending("rolled_back", "Rolled back", remarks)
    if outcome.stage == "up_to_date":
        return Ending("up_to_date", "There is nothing to merge", remarks)
    if outcome.stage in ("paused", "recovered"):
        return _paused(outcome)
    return None


def _paused(outcome: Outcome) -> Ending:
    return Ending("paused", f"The {outcome.noun} is paused", outcome.remarks)
