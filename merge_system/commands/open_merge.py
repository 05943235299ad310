"""One merge, kept open for a series of answers. The page, the terminal's walk and the MCP server work through it."""

from collections.abc import Mapping, Sequence

from merge_system.apply.run import Request
from merge_system.apply.series import require_no_series
from merge_system.commands.answer import take_steps
from merge_system.commands.resume import resume
from merge_system.commands.session import Session
from merge_system.commands.status import status
from merge_system.commands.sync import sync
from merge_system.decide.decisions import Decisions, Plan, file_state
from merge_system.decide.review import Review
from merge_system.decide.steps import Step
from merge_system.errors import MergeError
from merge_system.report.outcome import Outcome
from merge_system.scan.runner import Reported


def as_seen(seen: Mapping[str, str], step: Step) -> Step:
    """`step`, refused unless each file is still in the `file_state` in which the person was shown it."""

    def checked(plan: Plan, decisions: Decisions) -> Decisions:
        for path, state in seen.items():
            if file_state(plan, decisions, path) != state:
                raise MergeError(f"{path} has changed since you opened it, so nothing was written. Look at it again.")
        return step(plan, decisions)

    return checked


class OpenMerge:
    """Every call reads the working files and the run's state again, so an editor or a shell may be used beside it."""

    def __init__(self, session: Session, outcome: Outcome) -> None:
        self.session, self.outcome = session, outcome

    @classmethod
    def of_open_run(cls, session: Session) -> "OpenMerge":
        if session.open_state() and (outcome := status(session)):
            return cls(session, outcome)
        require_no_series(session.repo)
        raise MergeError("no run of merge is in progress. Begin with: merge REF")

    @property
    def review(self) -> Review:
        return self.outcome.review

    @property
    def is_open(self) -> bool:
        return self.outcome.stage in ("open", "staged", "refused")

    def begin(self, ref: str) -> None:
        self.outcome = sync(self.session, Request(ref, commit=False), [])

    def refresh(self) -> None:
        if self.is_open:
            outcome = OpenMerge.of_open_run(self.session).outcome
            self._require_same_merge(outcome.review.plan)
            self.outcome = outcome

    def decide(self, steps: Sequence[Step]) -> None:
        self.outcome = take_steps(self.session, self._guard, *steps)

    def finish(self) -> None:
        self.outcome = resume(self.session, [self._guard], commit=True)

    def dropped_in(self, paths: Sequence[str]) -> list[Reported]:
        """The losses that the answers for `paths` cover."""
        return [reported for reported in self.review.scan.covered if reported.finding.path in paths]

    def _guard(self, plan: Plan, _decisions: Decisions) -> Decisions:
        """A step, so that it holds under the run's lock."""
        self._require_same_merge(plan)
        return Decisions()

    def _require_same_merge(self, plan: Plan) -> None:
        if plan.survey.sides != self.review.plan.survey.sides:
            raise MergeError("another merge has been begun in this checkout. Start this command again.")
