"""Where a command has left a merge."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from merge_system.decide.lock_files.regenerate import raised_pins
from merge_system.decide.offers import failed_repairs
from merge_system.decide.questions import grouped
from merge_system.decide.review import Review
from merge_system.report.fixes import FixView
from merge_system.text.display import count

Stage = Literal[
    "planned", "up_to_date", "open", "staged", "refused", "committed", "rolled_back", "recovered", "verified"
]


class Outcome(Struct, frozen=True):
    """`refused` means that all was clear, and a hook or signer stopped the commit. `remarks` has its output."""

    review: Review
    stage: Stage
    ref: str
    commit: str | None = None
    sheet: Path | None = None
    remarks: tuple[str, ...] = ()
    fixes: tuple[FixView, ...] = ()
    """The repairs that this command made, took back, or was asked to show."""

    @property
    def all_remarks(self) -> list[str]:
        decisions = self.review.decisions
        problems = (text for path, text in decisions.problems.items() if path in self.review.questions)
        return [*problems, *raised_pins(decisions), *failed_repairs(self.review), *self.remarks]

    @property
    def exit_status(self) -> int:
        if self.review.verdict != "clear" or self.stage in ("refused", "rolled_back"):
            return 1
        return 0

    def describe_questions(self) -> str:
        questions = self.review.questions.values()
        return f"{count(len(grouped(questions)), 'question')} about {count(len(questions), 'file')}"
