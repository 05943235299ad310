"""Writing the decision sheet. By hand, because YAML libraries write no comments and quote tabbed code."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from merge_system.decide.model_advice import Advice
from merge_system.decide.offers import offers_in
from merge_system.decide.questions import Question, grouped
from merge_system.decide.review import Review
from merge_system.decide.sheet import SHEET_VERSION, proposal_id
from merge_system.plan.sides import SIDES, other
from merge_system.report.fixes import FixView, unchecked_view
from merge_system.report.labels import group_label
from merge_system.report.outline import clip
from merge_system.report.short_diff import changed_rows, changes_between, cut, proposal_rows, shown_lines
from merge_system.report.view_model import ReviewView, finding_view
from merge_system.scan.runner import Reported, in_reading_order
from merge_system.system.memo import kept
from merge_system.text.display import count, one_line
from merge_system.text.draft import Draft, Region

_MAX_QUOTED = 8
_MAX_NOTE_LINES = 20
_MAX_SUMMARY = 90
# A conflict up to this long is shown whole, and a longer one as what each side changed.
_SHORT_CONFLICT = 3
_MAX_LINE_NUMBERS = 12

_OPENING = "# Fill in `answer:` below, then run `merge resume` in the checkout. A blank answer stays open."
_LEGEND = """\
#
#   fork, upstream             that side in each conflict; both sides' other changes stay
#   fork-file, upstream-file   that side's whole file
#   keep, delete               for a file that one side lacks
#   proposal                   what is recommended
#   edited                     the file as you have edited it
#
# An answer covers what it `drops`, which counts the lines of the whole file, also where text is cut (…) here.
# `merge ui` shows all of it. A group's answer holds for each file that it fits and that has none of its own.
"""


class _Room(NamedTuple):
    """How much a question shows. No further conflict of its file is shown once they fill their lines."""

    commits: int
    side_lines: int
    conflict_lines: int
    conflict_lines_beside_proposal: int


_FEW_FILES = 8
_ROOM_AMONG_FEW = _Room(commits=3, side_lines=12, conflict_lines=40, conflict_lines_beside_proposal=10)
_ROOM_AMONG_MANY = _Room(commits=1, side_lines=6, conflict_lines=12, conflict_lines_beside_proposal=0)


class _Part(NamedTuple):
    """A question or a section. `summary` is its row in the list that opens the sheet."""

    summary: str
    lines: Sequence[str]


def render_sheet(review: Review) -> bytes:
    sides = review.plan.survey.sides
    preamble = [*_LEGEND.split("\n"), f"version: {SHEET_VERSION}"]
    preamble += [f'fork: "{sides.fork}"', f'upstream: "{sides.upstream}"']
    if review.questions:
        preamble += ["", "questions:"]
    parts = [*_questions(review), *_sections(review)]
    index = [_OPENING, "#", "#  Line  What is open, the most work first"]
    body: list[str] = []
    lines_before_body = len(index) + len(parts) + len(preamble)
    for part in parts:
        body.append("")
        index.append(f"# {lines_before_body + len(body) + 1:>5}  {part.summary}")
        body += part.lines
    return "\n".join([*index, *preamble, *body, ""]).encode()


def _questions(review: Review) -> Iterator[_Part]:
    writer = _QuestionWriter(review)
    for group in grouped(review.questions.values()):
        rows = writer.group(group) if len(group) > 1 else writer.question(group[0])
        yield _Part(_summary(group), list(_item(rows)))


def _summary(group: Sequence[Question]) -> str:
    first = group[0]
    summary = f"{first.path}: {clip(first.file.reason, _MAX_SUMMARY)}"
    if len(group) > 1:
        summary = f"{group_label(first.group or '')}: {first.path} and {len(group) - 1:,} more"
    if first.recommended and all(question.recommended == first.recommended for question in group):
        summary += f"  → {first.recommended}"
    return one_line(summary)


def _sections(review: Review) -> Iterator[_Part]:
    if vetoes := in_reading_order(review.scan.vetoes):
        advice = "Fix the file, or give the reason why the change may go after `waive:`."
        yield _Part(count(len(vetoes), "veto", "vetoes"), _section("vetoes", advice, map(_veto, vetoes)))
    if choices := review.unconfirmed:
        advice = "An agent's choices. Write `yes` after `confirm:`, or answer or edit the file."
        yield _Part(f"{count(len(choices), 'choice')} to confirm", _section("choices", advice, map(_choice, choices)))
    if fixes := [_fix(unchecked_view(review, offer)) for offer in offers_in(review).values()]:
        advice = "Write `yes` after `apply:` to make a repair."
        yield _Part(f"{count(len(fixes), 'repair')} on offer", _section("fixes", advice, fixes))


def _section(key: str, advice: str, items: Iterable[Iterable[str]]) -> list[str]:
    lines = [f"# {advice}", f"{key}:"]
    for item in items:
        lines += ["", *_item(item)]
    return lines


def _veto(veto: Reported) -> Iterator[str]:
    yield from (f'id: "{veto.id}"', "waive:", *_finding(veto), f"scanner: {_quoted(veto.scanner)}")
    yield f"parts: {json.dumps(veto.part_ids)}"


def _choice(choice: Reported) -> Iterator[str]:
    yield from (f'id: "{choice.id}"', "confirm:", *_finding(choice), f"reason: {_quoted(choice.reason)}")


def _finding(reported: Reported) -> Iterator[str]:
    finding = finding_view(reported)
    yield f"path: {_quoted(finding.path)}"
    if finding.line:
        yield f"line: {finding.line}"
    yield f"message: {_quoted(finding.message)}"
    if text := finding.quote.shortened(_MAX_QUOTED):
        yield "text:"
        yield from (f"  - {_quoted(line)}" for line in text)


def _fix(fix: FixView) -> Iterator[str]:
    yield from (f'id: "{fix.id}"', "apply:", f"path: {_quoted(fix.paths[0])}", f"fix: {_quoted(fix.description)}")
    yield f"certain: {json.dumps(fix.state == 'certain')}"
    yield from _text("diff", cut(fix.diff_lines(), _MAX_NOTE_LINES))


def _quoted(text: str) -> str:
    return json.dumps(one_line(text), ensure_ascii=False)


def _item(lines: Iterable[str]) -> Iterator[str]:
    """The lines as one item of a YAML list."""
    prefix = "  - "
    for line in lines:
        yield prefix + line if line else ""
        prefix = "    "


def _prompt(question: Question) -> Iterator[str]:
    yield f"answer:      # {' | '.join(question.offered)}"
    yield "reason:"


def _explanation(question: Question) -> list[str]:
    lines = [f"why: {_quoted(question.file.reason)}"]
    if question.recommended:
        lines.append(f"recommended: {question.recommended}")
    if question.evidence:
        lines.append(f"evidence: {_quoted(question.evidence)}")
    return lines


class _QuestionWriter:
    def __init__(self, review: Review) -> None:
        self._survey = review.plan.survey
        self._room = _ROOM_AMONG_FEW if len(review.questions) <= _FEW_FILES else _ROOM_AMONG_MANY
        self._view = ReviewView(review)
        # The sheet is written again after each answer, and most of its questions are as they were.
        self._known: dict[object, list[str]] = kept(self._survey.scan_memo, "sheet")
        if not self._known:
            self._view.prefetch_questions()

    def question(self, question: Question) -> list[str]:
        head = [f"path: {_quoted(question.path)}", *_prompt(question), *_explanation(question)]
        return [*head, *self._details(question, with_conflicts=True)]

    def group(self, group: list[Question]) -> Iterable[str]:
        first = group[0]
        name = first.group or ""
        shared = [line for line in _explanation(first) if all(line in _explanation(question) for question in group)]
        yield f"group: {_quoted(name)}      # {one_line(group_label(name))}: {count(len(group), 'file')}"
        yield from (*_prompt(first), *shared, "files:")
        for question in group:
            own = [line for line in _explanation(question) if line not in shared]
            is_repeat = question is not first and name.startswith("same-conflict")
            details = self._details(question, with_conflicts=not is_repeat)
            yield from _item([f"path: {_quoted(question.path)}", "answer:", *own, *details])

    def _details(self, question: Question, *, with_conflicts: bool) -> list[str]:
        if self._view.file(question.path).advice:
            return list(self._new_details(question, with_conflicts=with_conflicts))
        options = tuple((choice, tuple(edits.items())) for choice, edits in question.options.items())
        key = (question.path, options, tuple(question.offered), question.recommended, self._room, with_conflicts)
        if key not in self._known:
            self._known[key] = list(self._new_details(question, with_conflicts=with_conflicts))
        return self._known[key]

    def _new_details(self, question: Question, *, with_conflicts: bool) -> Iterator[str]:
        drops = self._view.drops(question.path)
        if "proposal" in question.offered:
            yield from _text("proposal", proposal_rows(self._survey, question))
        if question.draft and with_conflicts:
            room = self._room.conflict_lines
            # The diff of a recommended proposal that loses nothing tells what the sides did.
            if question.recommended == "proposal" and drops.get("proposal") == "nothing":
                room = self._room.conflict_lines_beside_proposal
            yield from _conflicts(question.draft, room, self._room.side_lines)
        if advice := self._view.file(question.path).advice:
            yield from _model_notes(advice)
        yield "drops:"
        for choice, dropped in drops.items():
            yield f"  {choice}: {_quoted(dropped)}"
        yield from self._commits(question.path)
        if "proposal" in question.options:
            yield f'proposal_id: "{proposal_id(question)}"'

    def _commits(self, path: str) -> Iterator[str]:
        yield "commits:"
        for side, commits in self._view.commits(path).items():
            if not commits:
                continue
            shown = commits[: self._room.commits]
            yield f"  {side}:" if shown == commits else f"  {side}:      # the newest of {len(commits):,}"
            yield from (f"    - {_quoted(commit.describe())}" for commit in shown)


def _model_notes(advice: Advice) -> Iterator[str]:
    if advice.notes:
        yield "model:"
    for title, note in advice.notes.items():
        lines = shown_lines(note.encode(errors="replace"))
        yield from (f"  {row}" for row in _text(_quoted(title), lines[:1] + cut(lines[1:], _MAX_NOTE_LINES)))


def _conflicts(draft: Draft, room: int, side_lines: int) -> Iterator[str]:
    rows: list[str] = []
    left_out = []
    for line, region in draft.located():
        if len(rows) < room:
            rows += _item([f"line: {line}", *_conflict(region, side_lines)])
        else:
            left_out.append(str(line))
    if rows:
        yield from ("conflicts:", *rows)
    if left_out:
        places = ", ".join(left_out[:_MAX_LINE_NUMBERS])
        if len(left_out) > _MAX_LINE_NUMBERS:
            places += ", …"
        lines = "line" if len(left_out) == 1 else "lines"
        yield f"# {count(len(left_out), 'more conflict' if rows else 'conflict')} in the file, at {lines} {places}"


def _conflict(region: Region, side_lines: int) -> Iterator[str]:
    if region.lines <= _SHORT_CONFLICT:
        for name in ("base", *SIDES):
            yield from _text(name, cut(shown_lines(getattr(region, name)), _SHORT_CONFLICT))
        return
    for side in SIDES:
        changes = changes_between(region.base, getattr(region, side))
        if not region.base:
            # Both sides added the lines, so each shows those that the other lacks.
            changes = changes_between(getattr(region, other(side)), getattr(region, side))
            changes = [change._replace(removed=()) for change in changes]
        yield from _text(f"{side}_diff", changed_rows(changes, side_lines))


def _text(name: str, lines: Sequence[str]) -> list[str]:
    """A key with a block of literal text. The stated indentation lets its first line start with spaces."""
    if not any(line.strip() for line in lines):
        return [f'{name}: ""']
    return [f"{name}: |2", *(f"  {line}".rstrip() for line in lines)]
