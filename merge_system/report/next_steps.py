"""What to do about a sync, a finding or a question, as commands that work as they are printed."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from merge_system.decide.questions import Question
from merge_system.report.outcome import Outcome
from merge_system.report.outline import FindingItem, NextStep
from merge_system.text.display import one_line


def apply_patch(folder: Path, name: str, git_options: Sequence[str] = ()) -> str:
    """For a patch in the output folder."""
    patch = folder.absolute() / "patches" / f"{name}.patch"
    return one_line(f"git {shlex.join([*git_options, 'apply', str(patch)])}")


class NextSteps:
    """`folder` is the output folder, for a written report. The terminal has none, and adds -C by itself."""

    def __init__(self, outcome: Outcome, folder: Path | None) -> None:
        self._outcome = outcome
        self._folder = folder
        self._where: tuple[str, ...] = ()
        checkout = outcome.review.plan.survey.repo.cwd
        if folder and not Path.cwd().is_relative_to(checkout):
            self._where = ("-C", str(checkout))
        # `merge waive` must be told of the sides that `merge verify` was told of.
        self._sides = outcome.words if outcome.stage == "verified" else ()

    def for_sync(self) -> list[NextStep]:
        stage = self._outcome.stage
        if stage == "open":
            return [
                NextStep("Review it in a browser", self._command("ui")),
                NextStep("When nothing is open, go on", self._command("resume")),
            ]
        if stage == "staged":
            return [NextStep("Commit it", self._command("resume"))]
        if stage == "refused":
            return [NextStep("Fix what was refused, and try again", self._command("resume"))]
        return self._begin()

    def for_finding(self, item: FindingItem, *, has_patch: bool) -> list[NextStep]:
        if self._outcome.stage == "rolled_back":
            return []
        if self._outcome.stage == "up_to_date":
            return [NextStep("Fix the file, and commit it")]
        steps = self._begin()
        by_hand = "Fix the file" if item.place.path else "Fix the cause"
        if item.severity == "warning":
            by_hand = "Check it"
        if has_patch:
            steps.append(self._repair(item))
            by_hand = "Or edit the file"
        return [*steps, NextStep(f"{by_hand}, or waive it", self.waive([item.id]))]

    def for_choice(self, item: FindingItem) -> list[NextStep]:
        """For an agent's choice that nobody has confirmed."""
        return [NextStep("Edit the file, or confirm it", self._command("confirm", item.id))]

    def for_question(self, question: Question, name: str) -> list[NextStep]:
        """`name` is its file's, or its group's."""
        if self._outcome.stage == "planned" and self._outcome.series:
            # A series may stop at an earlier part, and then this question is not open yet.
            return self._begin()
        choose = NextStep("Choose an answer in a browser", self._command("ui"))
        if one_line(name) != name:
            # The name has a control character, and would not survive being copied.
            return [*self._begin(), choose]
        if name.startswith("-"):
            name = f"./{name}"
        if question.recommended:
            answer = NextStep("Or take the recommendation", self._command("answer", name, question.recommended))
        else:
            # A proposal that is not recommended is doubtful, or would be vetoed.
            example = next(choice for choice in question.offered if choice != "proposal")
            answer = NextStep("Or name one, such as", self._command("answer", name, example))
        return [*self._begin(), choose, answer]

    def waive(self, names: Sequence[str]) -> str:
        return f'{self._command("waive", *names, *self._sides)} --reason "…"'

    def _repair(self, item: FindingItem) -> NextStep:
        # `merge fix` repairs only the branch's last merge.
        if self._sides and self._folder:
            return NextStep("Repair it", apply_patch(self._folder, item.id, self._where))
        return NextStep("Repair it", self._command("fix", item.id))

    def _begin(self) -> list[NextStep]:
        """After a dry run, no other command has a run to work on."""
        outcome = self._outcome
        if outcome.stage != "planned":
            return []
        command = self._command(*outcome.words or [outcome.ref])
        if outcome.series and outcome.series.options:
            command += f" {one_line(outcome.series.options)}"
        return [NextStep(f"Begin the {outcome.noun}", command)]

    def _command(self, *words: str) -> str:
        return one_line(shlex.join(["merge", *self._where, *words]))
