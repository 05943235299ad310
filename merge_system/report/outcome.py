"""Where a command has left a merge."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal

from msgspec import Struct

from merge_system.decide.decisions import Decisions
from merge_system.decide.lock_files.regenerate import raised_pins
from merge_system.decide.offers import failed_repairs
from merge_system.decide.questions import grouped
from merge_system.decide.review import Review, Verdict
from merge_system.report.fixes import FixView
from merge_system.scan.folding import folded
from merge_system.scan.runner import Reported
from merge_system.text.display import count, one_line

Stage = Literal[
    "planned", "up_to_date", "open", "staged", "refused", "committed", "rolled_back", "recovered", "verified", "paused"
]
# How many parts of a series the terminal lists, without --all.
MAX_ROWS = 30


class SeriesView(Struct, frozen=True):
    """The series of runs that a merge is part of. `name` is what to call the whole, such as `rebase`.

    `options` are those that begin it. `position` says which part the merge is. `rows` list the parts under `heading`,
    and `fields` are added to the JSON report.
    `stops` counts the parts, other than this merge, at which a dry run foresees a question.
    """

    name: str
    options: str = ""
    position: str = ""
    heading: str = ""
    rows: tuple[str, ...] = ()
    fields: Mapping[str, object] = {}
    stops: int = 0


class Outcome(Struct, frozen=True):
    """`refused` means that all was clear, and a hook or signer stopped the commit. `remarks` has its output.

    `paused` means that a series is open, and none of its runs is.
    """

    review: Review
    stage: Stage
    ref: str
    commit: str | None = None
    sheet: Path | None = None
    remarks: tuple[str, ...] = ()
    fixes: tuple[FixView, ...] = ()
    """The repairs that this command made, took back, or was asked to show."""
    series: SeriesView | None = None
    words: tuple[str, ...] = ()
    """After a dry run: the arguments that make this merge, where `ref` alone may not."""
    decided: Decisions = Decisions()
    """What this command's answer, waiver or confirmation added or took back."""
    is_for_agent: bool = False
    """Whether it is shown to an agent with a shell, to which most commands are refused."""

    @property
    def noun(self) -> str:
        return self.series.name if self.series else "merge"

    @property
    def verdict(self) -> Verdict:
        is_waiting = self.stage == "paused" or (self.series is not None and self.series.stops > 0)
        if is_waiting and self.review.verdict == "clear":
            return "needs_decision"
        return self.review.verdict

    @property
    def all_remarks(self) -> list[str]:
        decisions = self.review.decisions
        problems = (text for path, text in decisions.problems.items() if path in self.review.questions)
        copy = self.review.plan.survey.sides.describe_copy()
        return [*copy, *problems, *raised_pins(decisions), *failed_repairs(self.review), *self.remarks]

    @property
    def exit_status(self) -> int:
        if self.verdict != "clear" or self.stage in ("refused", "rolled_back"):
            return 1
        return 0

    @property
    def accepted_losses(self) -> list[Reported]:
        """What this command's answer drops."""
        return [loss for loss in self.review.scan.covered if loss.finding.path in self.decided.answers]

    def open_items(self) -> list[str]:
        """What needs a person, as counts."""
        review = self.review
        items = []
        if review.questions:
            items.append(self.describe_questions())
        if review.scan.vetoes:
            items.append(count(len(folded(review.scan.vetoes)), "veto", "vetoes"))
        if review.unconfirmed:
            items.append(f"{count(len(review.unconfirmed), 'choice')} to confirm")
        if self.series and self.series.stops:
            items.append(f"{count(self.series.stops, 'stop')} on the way")
        return items

    def describe_questions(self) -> str:
        questions = self.review.questions.values()
        return f"{count(len(grouped(questions)), 'question')} about {count(len(questions), 'file')}"


def describe_losses(losses: Iterable[Reported]) -> list[str]:
    return [one_line(f"Dropped in {loss.finding.path}: {loss.finding.message}") for loss in losses]
