"""Writing the decision sheet. By hand, because YAML libraries write no comments and quote tabbed code."""

import json
from collections.abc import Iterable, Iterator

from merge_system.decide.decisions import Plan
from merge_system.decide.question_details import commits_behind, describe_drops, read_histories
from merge_system.decide.questions import Question, grouped
from merge_system.decide.sheet import SHEET_VERSION, proposal_id
from merge_system.pipeline import Review
from merge_system.plan.sides import SIDES
from merge_system.report.quotes import quote_of
from merge_system.scan.runner import Reported, in_reading_order
from merge_system.text.display import block, count, one_line
from merge_system.text.draft import Draft

_MAX_COMMITS = 3
_MAX_REGIONS = 20
_MAX_LINES = 60
_MAX_QUOTED = 8
_MAX_WIDTH = 300

_HEADER = """\
# Fill in `answer:` below, then run `merge resume`. A blank answer stays open.
#
#   fork, upstream             that side in each conflict; both sides' other changes stay
#   fork-file, upstream-file   that side's whole file
#   keep, delete               for a file that one side lacks
#   proposal                   what is recommended
#   edited                     the file as you have edited it
#
# An answer covers what it `drops`. A group's answer holds for each of its files without one of its own.
"""


def render_sheet(review: Review) -> bytes:
    survey = review.plan.survey
    questions = review.questions.values()
    survey.blobs.prefetch(entry for question in questions for entry in question.file.change.versions)
    read_histories(survey, [question.file.change for question in questions])
    lines = [
        _HEADER,
        f"version: {SHEET_VERSION}",
        f'fork: "{survey.sides.fork}"',
        f'upstream: "{survey.sides.upstream}"',
    ]
    if questions:
        lines += ["", "questions:"]
    for group in grouped(questions):
        lines += ["", *_item(_group(review.plan, group) if len(group) > 1 else _question(review.plan, group[0]))]
    if review.scan.vetoes:
        lines += ["", "# Fix the file, or give the reason why the change may go after `waive:`.", "vetoes:"]
    for veto in in_reading_order(review.scan.vetoes):
        lines += ["", *_item(_veto(veto))]
    return "\n".join([*lines, ""]).encode()


def _veto(veto: Reported) -> Iterator[str]:
    finding = veto.finding
    yield from (f'id: "{veto.id}"', "waive:", f"path: {_quoted(finding.path)}")
    if finding.line:
        yield f"line: {finding.line}"
    yield f"scanner: {_quoted(veto.scanner)}"
    yield f"message: {_quoted(finding.message)}"
    if text := quote_of(veto).shortened(_MAX_QUOTED):
        yield "text:"
        yield from (f"  - {_quoted(line)}" for line in text)
    yield f"parts: {json.dumps(veto.part_ids)}"


def _quoted(text: str) -> str:
    return json.dumps(one_line(text), ensure_ascii=False)


def _item(lines: Iterable[str]) -> Iterator[str]:
    for index, line in enumerate(lines):
        yield f"{'    ' if index else '  - '}{line}" if line else ""


def _prompt(question: Question) -> Iterator[str]:
    yield f"answer:      # {' | '.join(question.offered)}"
    yield "reason:"


def _advice(question: Question) -> list[str]:
    lines = [f"why: {_quoted(question.file.reason)}"]
    lines += [f"recommended: {question.recommended}"] if question.recommended else []
    return lines + ([f"evidence: {_quoted(question.evidence)}"] if question.evidence else [])


def _group(plan: Plan, group: list[Question]) -> Iterator[str]:
    first = group[0]
    shared = [line for line in _advice(first) if all(line in _advice(question) for question in group)]
    yield f"group: {_quoted(first.group or '')}      # {count(len(group), 'file')}"
    yield from (*_prompt(first), *shared, "files:")
    for question in group:
        own = [line for line in _advice(question) if line not in shared]
        repeated = question is not first and (first.group or "").startswith("same-conflict")
        details = _details(plan, question, with_text=not repeated)
        yield from _item([f"path: {_quoted(question.path)}", "answer:", *own, *details])


def _question(plan: Plan, question: Question) -> list[str]:
    head = [f"path: {_quoted(question.path)}", *_prompt(question), *_advice(question)]
    return [*head, *_details(plan, question, with_text=True)]


def _details(plan: Plan, question: Question, *, with_text: bool) -> Iterator[str]:
    survey, advice = plan.survey, plan.counsel.get(question.path)
    if advice and advice.notes:
        yield "model:"
        yield from (
            f"  {row}"
            for title, note in advice.notes.items()
            for row in _text(_quoted(title), note.encode(errors="replace"))
        )
    if question.by_model and advice and advice.texts:
        yield "proposal:"
        yield from (row for text in advice.texts for row in _item(_text("text", text)))
    if "proposal" in question.options:
        yield f'proposal_id: "{proposal_id(question)}"'
    yield "drops:"
    for choice in question.offered:
        yield f"  {choice}: {_quoted(describe_drops(survey.blobs, question, choice))}"
    yield "commits:"
    for side in SIDES:
        commits = commits_behind(survey, question.file.change, side)
        if commits:
            yield f"  {side}:"
            yield from (f"    - {_quoted(commit.describe())}" for commit in commits[:_MAX_COMMITS])
        if len(commits) > _MAX_COMMITS:
            yield f"    # and {len(commits) - _MAX_COMMITS:,} more"
    if question.draft and with_text:
        yield from _conflicts(question.draft)


def _conflicts(draft: Draft) -> Iterator[str]:
    yield "conflicts:"
    located = list(draft.located())
    for line, region in located[:_MAX_REGIONS]:
        texts = (_text(name, getattr(region, name)) for name in ("base", *SIDES))
        yield from _item([f"line: {line}", *(row for text in texts for row in text)])
    if len(located) > _MAX_REGIONS:
        yield f"  # and {len(located) - _MAX_REGIONS:,} more in the file"


def _text(name: str, content: bytes) -> list[str]:
    lines = block(content.decode(errors="replace")).removesuffix("\n").split("\n")
    if not content.strip():
        return [f'{name}: ""']
    shown = [f"  {line[:_MAX_WIDTH]}{'…' * (len(line) > _MAX_WIDTH)}".rstrip() for line in lines[:_MAX_LINES]]
    more = [f"# and {count(len(lines) - _MAX_LINES, 'more line')}"] if len(lines) > _MAX_LINES else []
    return [f"{name}: |2", *shown, *more]
