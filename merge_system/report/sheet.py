"""Writing the decision sheet. By hand, because YAML libraries write no comments and quote tabbed code."""

import json
from collections.abc import Iterable, Iterator

from merge_system.decide.model_advice import Advice
from merge_system.decide.offers import offers_in
from merge_system.decide.questions import Question, grouped
from merge_system.decide.review import Review
from merge_system.decide.sheet import SHEET_VERSION, proposal_id
from merge_system.report.fixes import FixView, unchecked_view
from merge_system.report.view_model import ReviewView, finding_view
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
    sides = review.plan.survey.sides
    questions = review.questions.values()
    view = ReviewView(review)
    view.prefetch_questions()
    lines = [_HEADER, f"version: {SHEET_VERSION}", f'fork: "{sides.fork}"', f'upstream: "{sides.upstream}"']
    if questions:
        lines += ["", "questions:"]
    for group in grouped(questions):
        rows = _group(view, group) if len(group) > 1 else _question(view, group[0])
        lines += ["", *_item(rows)]
    if review.scan.vetoes:
        lines += ["", "# Fix the file, or give the reason why the change may go after `waive:`.", "vetoes:"]
    for veto in in_reading_order(review.scan.vetoes):
        lines += ["", *_item(_veto(veto))]
    if review.unconfirmed:
        lines += ["", "# An agent's choices. Write `yes` after `confirm:`, or answer or edit the file.", "choices:"]
    for choice in review.unconfirmed:
        lines += ["", *_item(_choice(choice))]
    offers = offers_in(review).values()
    if offers:
        lines += ["", "# Write `yes` after `apply:` to make a repair.", "fixes:"]
    for offer in offers:
        lines += ["", *_item(_fix(unchecked_view(review, offer)))]
    return "\n".join([*lines, ""]).encode()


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
    yield from _text("diff", "\n".join(fix.diff_lines()).encode(errors="replace"))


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


def _group(view: ReviewView, group: list[Question]) -> Iterator[str]:
    first = group[0]
    shared = [line for line in _explanation(first) if all(line in _explanation(question) for question in group)]
    yield f"group: {_quoted(first.group or '')}      # {count(len(group), 'file')}"
    yield from (*_prompt(first), *shared, "files:")
    for question in group:
        own = [line for line in _explanation(question) if line not in shared]
        repeated = question is not first and (first.group or "").startswith("same-conflict")
        details = _details(view, question, with_text=not repeated)
        yield from _item([f"path: {_quoted(question.path)}", "answer:", *own, *details])


def _question(view: ReviewView, question: Question) -> list[str]:
    head = [f"path: {_quoted(question.path)}", *_prompt(question), *_explanation(question)]
    return [*head, *_details(view, question, with_text=True)]


def _details(view: ReviewView, question: Question, *, with_text: bool) -> Iterator[str]:
    if advice := view.file(question.path).advice:
        yield from _model_advice(question, advice)
    if "proposal" in question.options:
        yield f'proposal_id: "{proposal_id(question)}"'
    yield "drops:"
    for choice, drops in view.drops(question.path).items():
        yield f"  {choice}: {_quoted(drops)}"
    yield "commits:"
    for side, commits in view.commits(question.path).items():
        if commits:
            yield f"  {side}:"
            yield from (f"    - {_quoted(commit.describe())}" for commit in commits[:_MAX_COMMITS])
        if len(commits) > _MAX_COMMITS:
            yield f"    # and {len(commits) - _MAX_COMMITS:,} more"
    if question.draft and with_text:
        yield from _conflicts(question.draft)


def _model_advice(question: Question, advice: Advice) -> Iterator[str]:
    if advice.notes:
        yield "model:"
    for title, note in advice.notes.items():
        yield from (f"  {row}" for row in _text(_quoted(title), note.encode(errors="replace")))
    if question.by_model and advice.texts:
        yield "proposal:"
        for text in advice.texts:
            yield from _item(_text("text", text))


def _conflicts(draft: Draft) -> Iterator[str]:
    yield "conflicts:"
    located = list(draft.located())
    for line, region in located[:_MAX_REGIONS]:
        texts = _text("base", region.base) + _text("fork", region.fork) + _text("upstream", region.upstream)
        yield from _item([f"line: {line}", *texts])
    if len(located) > _MAX_REGIONS:
        yield f"  # and {len(located) - _MAX_REGIONS:,} more in the file"


def _text(name: str, content: bytes) -> list[str]:
    """A key with a block of literal text. The stated indentation lets its first line start with spaces."""
    if not content.strip():
        return [f'{name}: ""']
    lines = block(content.decode(errors="replace")).removesuffix("\n").split("\n")
    rows = [f"{name}: |2"]
    for line in lines[:_MAX_LINES]:
        shown = line if len(line) <= _MAX_WIDTH else f"{line[:_MAX_WIDTH]}…"
        rows.append(f"  {shown}".rstrip())
    if len(lines) > _MAX_LINES:
        rows.append(f"# and {count(len(lines) - _MAX_LINES, 'more line')}")
    return rows
