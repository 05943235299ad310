"""While a series is open, `resume`, `status` and `abort` go to its module, which calls them for each of its runs."""

from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

from merge_system.apply.moved import moved_state
from merge_system.apply.series import open_kind
from merge_system.commands.session import Session
from merge_system.decide.decisions import Decisions
from merge_system.decide.review import review_plan
from merge_system.decide.steps import Step
from merge_system.git.repo import Repo
from merge_system.report.outcome import Outcome, Stage


class Series(Protocol):
    """The module in `commands/` that has the name of the series' kind. `resume` and `abort` run under the lock."""

    def resume(self, session: Session, steps: list[Step], sheet: Path | None, *, commit: bool) -> Outcome:
        """Answers come through here too, without `commit`. They must stay with the run that is open."""

    def status(self, session: Session) -> Outcome: ...

    def abort(self, repo: Repo) -> list[str]:
        """Returns the refs of saved edits."""


def open_series(repo: Repo) -> Series | None:
    kind = open_kind(repo)
    if kind is None and moved_state(repo):
        kind = "carry"
    if kind is None:
        return None
    return cast(Series, import_module(f"merge_system.commands.{kind}"))


def without_merge(session: Session, stage: Stage, *remarks: str) -> Outcome:
    """For a command that has only remarks to give. No merge is open, so the review is an empty one."""
    nothing = review_plan(session.plan("HEAD", None), Decisions())
    return Outcome(nothing, stage, "HEAD", remarks=remarks)
