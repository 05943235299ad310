"""Reading a filled-in decision sheet."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal
from unicodedata import normalize

from msgspec import Struct

from merge_system.decide.claims import confirmed
from merge_system.decide.decisions import Decisions, Plan, WouldReplaceEdits, combined
from merge_system.decide.group_answers import answer_where_it_fits, describe_skipped
from merge_system.decide.questions import Question
from merge_system.decide.repairs import make_repairs, with_ids
from merge_system.decide.review import review_plan
from merge_system.decide.steps import Step
from merge_system.errors import InvalidDocument, MergeError
from merge_system.git.trailers import Waiver, fingerprint
from merge_system.system.progress import quiet
from merge_system.text.display import one_line

SHEET_VERSION = 1
SHEET_NAME = "decisions.yaml"

Choice = Literal["fork", "upstream", "proposal", "edited", "keep", "delete", "fork-file", "upstream-file"]


class _Row(Struct, frozen=True):
    """Fields typed Any are there for the reader, and are skipped."""

    path: str = ""
    answer: Choice | None = None
    reason: str = ""
    proposal_id: str = ""
    why: Any = None
    recommended: Any = None
    evidence: Any = None
    drops: Any = None
    commits: Any = None
    conflicts: Any = None
    model: Any = None
    proposal: Any = None


class _Question(_Row, frozen=True):
    group: str = ""
    files: tuple[_Row, ...] = ()

    def answers(self) -> Iterator[tuple[str, list[_Row]]]:
        """Each answer, with the rows that it is for. A file's own answer outranks its group's."""
        rest = [row for row in self.files if not row.answer]
        if self.answer and rest:
            yield self.answer, rest
        for row in self.files or (self,):
            if row.answer:
                yield row.answer, [row]


class _Veto(Struct, frozen=True):
    id: str
    waive: str = ""
    path: str = ""
    scanner: str = ""
    line: Any = None
    message: Any = None
    text: Any = None
    parts: tuple[str, ...] | None = None

    def waiver(self) -> Waiver:
        # Release 0.1.0 wrote a message and no parts. An entry without either was typed, or made by a program.
        parts = () if self.parts is None and self.message is None else self.parts
        return Waiver(self.id.lower(), self.waive.strip(), self.path, self.scanner, parts)


class _Fix(Struct, frozen=True):
    id: str
    apply: Literal["yes", "no", "true", "false"] | None = None
    path: Any = None
    fix: Any = None
    certain: Any = None
    diff: Any = None


class _AgentsChoice(Struct, frozen=True):
    id: str
    confirm: Literal["yes", "no", "true", "false"] | None = None
    path: Any = None
    line: Any = None
    message: Any = None
    text: Any = None
    reason: Any = None


class Sheet(Struct, frozen=True):
    version: int
    fork: str
    upstream: str
    questions: tuple[_Question, ...] = ()
    vetoes: tuple[_Veto, ...] = ()
    fixes: tuple[_Fix, ...] = ()
    choices: tuple[_AgentsChoice, ...] = ()

    def choices_to_confirm(self) -> set[str]:
        return {choice.id.lower() for choice in self.choices if choice.confirm in ("yes", "true")}

    def fixes_to_apply(self) -> set[str]:
        return {fix.id.lower() for fix in self.fixes if fix.apply in ("yes", "true")}

    def answers(self) -> Iterator[tuple[_Row, str, str]]:
        """Row, answer and reason."""
        for question in self.questions:
            for choice, rows in question.answers():
                for row in rows:
                    yield row, choice, row.reason or question.reason

    def waivers(self) -> dict[str, Waiver]:
        given = [veto for veto in self.vetoes if veto.waive.strip()]
        for veto in given:
            if veto.waive.strip().lower() in ("yes", "no", "true", "false"):
                raise InvalidDocument(f"`waive:` takes the reason for waiving {veto.id}, not '{veto.waive}'.")
        return {veto.id.lower(): veto.waiver() for veto in given}


def proposal_id(question: Question) -> str:
    """So that the answer `proposal` can only mean what the sheet showed."""
    edits = sorted((path, fingerprint(entry)) for path, entry in question.options.get("proposal", {}).items())
    return hashlib.sha256(ascii(edits).encode()).hexdigest()[:10]


def load_sheet(path: Path) -> Sheet:
    from merge_system.config.strict_yaml import load  # YAML is slow to import

    try:
        sheet = load(path.read_bytes(), Sheet, str(path))
    except OSError as error:
        raise MergeError(f"cannot read the sheet {path}: {error.strerror}.") from error
    if sheet.version != SHEET_VERSION:
        raise InvalidDocument(f"{path} is in format {sheet.version}. Upgrade merge to read it.")
    return sheet


def read_sheet(path: Path, remark: Callable[[str], object] = quiet) -> Step:
    """`remark` is told of the files that a group's answer does not fit."""
    sheet = load_sheet(path)

    def apply(plan: Plan, decisions: Decisions) -> Decisions:
        sides = plan.survey.sides
        if (sheet.fork.lower(), sheet.upstream.lower()) != (sides.fork, sides.upstream):
            raise InvalidDocument(
                f"{path} was made for other commits (fork {sheet.fork[:10]}, upstream {sheet.upstream[:10]}); "
                f"this merge is of {sides.fork[:10]} and {sides.upstream[:10]}. Use this merge's own sheet."
            )
        made = Decisions(waivers=sheet.waivers()).then(_take_answers(plan, decisions, sheet, path, remark))
        if wanted := sheet.fixes_to_apply():
            # A repair that is no longer on offer, or does not pass, leaves its finding in the report.
            made = made.then(make_repairs(review_plan(plan, decisions.then(made)), with_ids(wanted)))
        if wanted := sheet.choices_to_confirm():
            so_far = decisions.then(made)
            waiting = review_plan(plan, so_far).unconfirmed
            made = made.then(confirmed(so_far, [choice for choice in waiting if choice.id in wanted]))
        return made

    return apply


def _take_answers(
    plan: Plan, decisions: Decisions, sheet: Sheet, sheet_path: Path, remark: Callable[[str], object]
) -> Decisions:
    by_shown_path = {one_line(path): question for path, question in plan.questions.items()}
    parts = []
    for entry in sheet.questions:
        for choice, rows in entry.answers():
            reasons = {}
            for row in rows:
                question = _question_for(row, choice, by_shown_path, sheet_path)
                reasons[question.path] = row.reason or entry.reason
            try:
                made, skipped = answer_where_it_fits(plan, decisions, choice, reasons)
            except WouldReplaceEdits as error:
                raise MergeError(
                    f"the answer `{choice}` for '{rows[0].path}' in {sheet_path} would replace the hand edits in "
                    f"{error.path}. Clear that answer. To give up the edits, then answer the file with `reset`."
                ) from error
            parts.append(made)
            for line in describe_skipped(choice, skipped):
                remark(line)
    return combined(parts)


def _question_for(row: _Row, choice: str, by_shown_path: Mapping[str, Question], sheet_path: Path) -> Question:
    # An editor may store an accent as two characters where git has one, or the reverse.
    spellings = (row.path, normalize("NFC", row.path), normalize("NFD", row.path))
    question = next((by_shown_path[name] for name in spellings if name in by_shown_path), None)
    if question is None:
        raise InvalidDocument(f"{sheet_path} answers for '{row.path}', about which this merge asks nothing.")
    if choice == "proposal" and row.proposal_id.lower() not in ("", proposal_id(question)):
        raise InvalidDocument(
            f"the proposal for '{row.path}' is no longer the one that {sheet_path} shows, as when a model is switched "
            "on or off. Answer it in this merge's own sheet."
        )
    return question
