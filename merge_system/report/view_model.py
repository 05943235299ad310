"""The findings, choices and files of a review, as every front end describes them.

The JSON report, the review page, the MCP server, the sheet and the outline of the written reports all start from here.
Each picks its fields and gives them its own keys. Text is as the repository has it, so each also escapes what it shows.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import asdict

from merge_system.decide.claims import is_unconfirmed
from merge_system.decide.model_advice import Advice
from merge_system.decide.question_details import commits_behind, describe_drops, describe_losses, read_histories
from merge_system.decide.questions import grouped
from merge_system.decide.review import Review
from merge_system.git.history import Commit
from merge_system.git.objects import Blobs
from merge_system.git.trailers import Answer
from merge_system.git.versions import Inputs
from merge_system.plan.sides import SIDES, Side
from merge_system.plan.survey import FileChange
from merge_system.report.actors import describe_actor
from merge_system.report.labels import group_label
from merge_system.resolve.resolution import Step
from merge_system.scan.folding import folded
from merge_system.scan.runner import Reported
from merge_system.text.quotes import Quote, quote_lines


class Choice(Struct, frozen=True):
    """Who chose to overrule a change, and why."""

    by: str
    reason: str
    is_confirmed: bool = True

    def describe(self) -> str:
        text = f"Chosen by {describe_actor(self.by)}"
        if not self.is_confirmed:
            text += ", and not confirmed yet"
        return f"{text}: {self.reason}" if self.reason else text


class FindingView(Struct, frozen=True, kw_only=True):
    """A finding, or with `choice` an overruled change. `plugin.Finding` explains the fields that come from it.

    `lines` has its text without secrets. `quote` is what to show of them below the message.
    """

    id: str
    scanner: str
    severity: str
    path: str
    line: int | None
    other_places: Sequence[tuple[str, int | None]]
    side: Side | None
    message: str
    brief: str
    detail: str
    cause: str
    commit: str
    goes_with_cause: bool
    gate: str
    lines: Sequence[str]
    quote: Quote
    is_back: bool
    signs: Sequence[str]
    waiver: str | None
    choice: Choice | None
    may_be_explained: bool

    @property
    def state(self) -> str:
        """`veto`, `warning`, `waived` or `choice`."""
        if self.choice:
            return "choice"
        return "waived" if self.waiver else self.severity


def finding_view(reported: Reported, choice: Choice | None = None) -> FindingView:
    finding, lines = reported.finding, reported.lines
    # A single line that the message shows in full would only be repeated below it.
    is_in_message = len(lines) == 1 and f"`{lines[0]}`" in finding.message
    return FindingView(
        id=reported.id,
        scanner=reported.scanner,
        severity=finding.severity,
        path=finding.path,
        line=finding.line,
        other_places=reported.other_places,
        side=finding.loss,
        message=finding.message,
        brief=reported.brief,
        detail=finding.detail,
        cause=finding.cause,
        commit=reported.commit,
        goes_with_cause=reported.goes_with_cause,
        gate=_gate(finding.tags),
        lines=lines,
        quote=Quote() if is_in_message else quote_lines(lines),
        is_back=finding.is_back,
        signs=finding.signs,
        waiver=reported.waiver,
        choice=choice,
        may_be_explained=finding.claim is not None,
    )


def choice_view(reported: Reported) -> FindingView:
    return finding_view(reported, Choice(reported.decided_by, reported.reason, not is_unconfirmed(reported)))


def _gate(tags: Sequence[str]) -> str:
    for tag in tags:
        if tag.startswith("gate:"):
            return tag.removeprefix("gate:")
    return ""


class UncheckedView(NamedTuple):
    scanner: str
    path: str
    reason: str


class QuestionView(Struct, frozen=True):
    """`conflicts` counts the conflicts of text, and `line` is where the first one starts in the working file."""

    recommended: str | None
    evidence: str
    group: str | None
    conflicts: int
    line: int | None

    @property
    def group_label(self) -> str:
        """The group's title for a person. `group` is the id that commands take."""
        return group_label(self.group) if self.group else ""


class FileView(Struct, frozen=True, kw_only=True):
    """A file on which the sides differ. It keeps its `question` after an answer, but is then no longer open.

    `outcome` is `content` or `deleted`, or None while that is unknown. `resolver` says who or what settled it.
    """

    path: str
    change: FileChange
    risk: float
    factors: Mapping[str, float]
    is_sensitive: bool
    lane: str
    reason: str
    is_git_conflict: bool
    is_open: bool
    question: QuestionView | None
    answer: Answer | None
    outcome: str | None
    resolver: str | None
    rules: Sequence[Step]
    advice: Advice | None

    @property
    def open_question(self) -> QuestionView | None:
        return self.question if self.is_open else None

    @property
    def recommended(self) -> str | None:
        return self.question.recommended if self.question else None


class ReviewView:
    """Only `drops` reads files, and only `commits` reads history. Another thread passes `blobs` of its own."""

    def __init__(self, review: Review, blobs: Blobs | None = None) -> None:
        self._review = review
        self._plan = review.plan
        self._survey = review.plan.survey
        self._blobs = blobs or review.plan.survey.blobs
        self._answers = review.answers

    def findings(self) -> list[FindingView]:
        return [finding_view(reported) for reported in folded(self._review.scan.findings)]

    def findings_by_place(self) -> list[FindingView]:
        """For showing each beside its code."""
        return [finding_view(reported) for reported in self._review.scan.findings]

    def choices(self) -> list[FindingView]:
        return [choice_view(reported) for reported in self._review.scan.all_choices]

    def dropped(self) -> list[FindingView]:
        """The losses that an answer or a recommendation accepts."""
        return [finding_view(reported) for reported in self._review.scan.covered]

    def unchecked(self) -> list[UncheckedView]:
        return [UncheckedView(scanner, item.path, item.reason) for scanner, item in self._review.scan.unchecked]

    def files(self) -> Iterator[FileView]:
        return map(self.file, self._plan.files)

    def question_groups(self) -> list[list[FileView]]:
        """The open files. Those that are likely to get one answer are together, and the most work comes first."""
        return [[self.file(question.path) for question in group] for group in grouped(self._review.questions.values())]

    def file(self, path: str) -> FileView:
        file = self._plan.files[path]
        return FileView(
            path=path,
            change=file.change,
            risk=file.risk,
            factors=asdict(file.factors),
            is_sensitive=file.sensitive,
            lane=file.lane,
            reason=file.reason,
            is_git_conflict=path in self._survey.git_conflicts,
            is_open=path in self._review.questions,
            question=self._question(path),
            answer=self._answers.get(path),
            outcome=self._outcome(path),
            resolver=self._review.resolver(path),
            rules=list(dict.fromkeys(file.resolution.steps)),
            advice=self._plan.advice.get(path),
        )

    def _question(self, path: str) -> QuestionView | None:
        question = self._plan.questions.get(path)
        if question is None:
            return None
        line = None
        if question.draft:
            line, _ = next(question.draft.located())
        conflicts = question.file.resolution.open_regions
        return QuestionView(question.recommended, question.evidence, question.group, conflicts, line)

    def _outcome(self, path: str) -> str | None:
        question = self._review.questions.get(path)
        if question and not question.recommended:
            return None
        return "content" if path in self._review.proposed else "deleted"

    def inputs(self, path: str) -> Inputs:
        """The entries in the base, the fork and upstream, also for a file on which the sides agree."""
        survey = self._survey
        if path in survey.files:
            return survey.files[path].versions
        return survey.base.get(path), survey.fork.get(path), survey.upstream.get(path)

    def drops(self, path: str) -> dict[str, str]:
        """Each answer that is offered for the file, and what it would drop."""
        if question := self._plan.questions.get(path):
            return {choice: describe_drops(self._blobs, question, choice) for choice in question.offered}
        return {
            choice: describe_losses(self._blobs, self._plan.files[path], edits[path])
            for choice, edits in self._plan.options(path).items()
        }

    def commits(self, path: str) -> dict[Side, list[Commit]]:
        """Each side's commits that changed the file, the newest first."""
        if path not in self._plan.files:
            return {side: [] for side in SIDES}
        return {side: commits_behind(self._survey, self._plan.files[path].change, side) for side in SIDES}

    def prefetch_questions(self) -> None:
        """Reads in bulk what `drops` and `commits` need for every open file."""
        changes = [question.file.change for question in self._review.questions.values()]
        self._blobs.prefetch(entry for change in changes for entry in change.versions)
        read_histories(self._survey, changes)
