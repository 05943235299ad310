"""The sections of a written report, which the terminal, Markdown, HTML and SARIF all render.

`build.py` makes them from the view model. All text here is safe to show, except `Place.path`.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from msgspec import Struct

from merge_system.config.settings import Thresholds
from merge_system.text.display import one_line
from merge_system.text.quotes import Quote

Tone = Literal["good", "warn", "bad", "plain"]
Mark = Literal["same", "changed", "added", "removed", "gap"]


class Place(Struct, frozen=True):
    """`path` is as git has it, and empty for what concerns the whole merge."""

    path: str
    line: int | None = None

    def __str__(self) -> str:
        if self.path and self.line:
            return f"{one_line(self.path)}:{self.line}"
        return one_line(self.path)


class Passage(Struct, frozen=True):
    """Neighbouring lines with one mark. A gap says how many are left out."""

    mark: Mark
    text: str


class Pane(Struct, frozen=True):
    name: str
    passages: Sequence[Passage]


class Snippet(Struct, frozen=True):
    """A conflict, with a pane for each version, or a diff in one pane."""

    title: str
    panes: Sequence[Pane] = ()

    @property
    def size(self) -> int:
        """About how many characters it takes in a page, with its markup."""
        return sum(len(passage.text) + 30 for pane in self.panes for passage in pane.passages) + 300


class NextStep(Struct, frozen=True):
    """Something for the reader to do, and the command that does it, if one does."""

    text: str
    command: str = ""


class FindingItem(Struct, frozen=True):
    """A finding or a choice. `brief` is its message without the cause that it shares with others."""

    id: str
    scanner: str
    severity: str
    place: Place
    message: str
    brief: str
    waiver: str | None = None
    note: str = ""
    fix: str = ""
    snippets: Sequence[Snippet] = ()
    quote: Quote = Quote()
    next_steps: Sequence[NextStep] = ()


class Cause(Struct, frozen=True):
    """`command` waives its vetoes at once, and `waives` says which."""

    text: str
    items: Sequence[FindingItem]
    command: str = ""
    waives: str = ""


class File(Struct, frozen=True):
    """`drops` says what each answer would lose, and `commits` what each side did to the file.

    With `has_claims`, `evidence` tells what a model's proposal drops or writes anew, and every report shows it.
    """

    place: Place
    risk: float
    factors: str
    reason: str
    resolver: str = ""
    recommended: str = ""
    evidence: str = ""
    drops: Mapping[str, str] = {}
    commits: Mapping[str, Sequence[str]] = {}
    snippets: Sequence[Snippet] = ()
    has_claims: bool = False
    next_steps: Sequence[NextStep] = ()


class Group(Struct, frozen=True):
    """One question, about one file or many. `recommended` is set where it is the same for all.

    With many files, `name` is the id that `merge answer` takes, and `label` the title for a person.
    """

    name: str
    files: Sequence[File]
    risk: float
    recommended: str
    label: str = ""
    next_steps: Sequence[NextStep] = ()


class Folder(Struct, frozen=True):
    name: str
    risk: float
    files: int
    questions: int


class Check(Struct, frozen=True):
    """One scanner's line in the report."""

    scanner: str
    results: Sequence[tuple[Tone, str]]
    note: str


class Gap(Struct, frozen=True):
    """What could not be checked, for one reason."""

    reason: str
    scanners: Sequence[str]
    names: Sequence[str]

    @property
    def size(self) -> int:
        return len(self.names) or 1


class StoryLine(Struct, frozen=True):
    """One of the lines with which a report opens."""

    label: str
    text: str
    tone: Tone = "plain"


class Outline(Struct, frozen=True, kw_only=True):
    """`logs` maps each label to a path in the output folder, and `counts` each table's title to its rows.

    In a series of runs, `position` says which one this is, and `parts` lists them.
    """

    title: str
    ref: str = ""
    commits: Mapping[str, str]
    tone: Tone
    verdict: str
    summary: str
    story: Sequence[StoryLine] = ()
    next_steps: Sequence[NextStep] = ()
    position: str = ""
    parts_title: str = ""
    parts: Sequence[str] = ()
    remarks: Sequence[str] = ()
    vetoes_title: str = "Vetoes"
    vetoes: Sequence[Cause] = ()
    questions: Sequence[Group] = ()
    unchecked: Sequence[Gap] = ()
    warnings: Sequence[Cause] = ()
    waived: Sequence[Cause] = ()
    choices: Sequence[Cause] = ()
    to_confirm: Sequence[Cause] = ()
    merged: Sequence[File] = ()
    sensitive: Sequence[str] = ()
    reach: Sequence[tuple[str, str, str]] = ()
    folders: Sequence[Folder] = ()
    checks: Sequence[Check] = ()
    logs: Mapping[str, str] = {}
    counts: Mapping[str, Mapping[str, int]] = {}
    thresholds: Thresholds = Thresholds()

    def risk_tone(self, score: float) -> Tone:
        if score >= self.thresholds.human_required:
            return "bad"
        if score >= self.thresholds.auto_risky:
            return "warn"
        return "good"


def items_of(causes: Sequence[Cause]) -> Iterator[FindingItem]:
    return (item for cause in causes for item in cause.items)


def question_text(file: File) -> str:
    text = f"Needs a decision: {file.reason}."
    return f"{text} Recommended: {file.recommended}." if file.recommended else text


def clip(text: str, width: int) -> str:
    """Cuts out the middle, because the end of a path matters most."""
    return text if len(text) <= width else f"{text[: width // 2]}…{text[-((width - 1) // 2) :]}"
