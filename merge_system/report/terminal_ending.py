"""How a report in the terminal ends: the verdict, and what to do next."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from click import style

from merge_system.decide.offers import offers_in
from merge_system.decide.questions import grouped
from merge_system.report.outcome import Outcome
from merge_system.report.outline import Outline, clip, items_of
from merge_system.report.terminal_layout import dim
from merge_system.text.display import count, one_line
from merge_system.text.suggestions import in_folder

_MAX_MESSAGE = 200


def ending(outcome: Outcome, outline: Outline, checkout: Path) -> list[str]:
    """`checkout` is the folder in which the suggested commands are to run."""
    return [in_folder(line, checkout) for line in _ending(outcome, outline)]


def _ending(outcome: Outcome, outline: Outline) -> Iterator[str]:
    yield from _how_to_fix(outcome)
    if outcome.stage == "rolled_back":
        yield style("Rolled back.", fg="red", bold=True) + f" The branch is as it was before the {outcome.noun}."
        return
    if outcome.verdict == "clear":
        yield from _clear(outcome, outline)
        return
    yield _open_items(outcome)
    if outcome.is_for_agent and outcome.stage != "planned":
        yield from _how_an_agent_settles(outcome)
        return
    if outcome.sheet:
        yield f"Sheet: {one_line(str(outcome.sheet))}"
    if outcome.stage == "planned":
        yield _after_dry_run(outcome)
    else:
        yield from _how_to_settle(outcome)


def short_ending(outcome: Outcome, outline: Outline, checkout: Path) -> list[str]:
    """After one decision of many: what is left, and the one step that comes next."""
    if outcome.verdict == "clear" or outcome.stage not in ("open", "verified"):
        return ending(outcome, outline, checkout)
    step, subject = _next_decision(outcome, outline, checkout)
    return [f"Still open: {_open_items(outcome)}", in_folder(f"Next: {step}", checkout), dim(f"  {subject}")]


def _next_decision(outcome: Outcome, outline: Outline, checkout: Path) -> tuple[str, str]:
    """What to do, and what that is about."""
    if groups := grouped(outcome.review.questions.values()):
        question = groups[0][0]
        # A name is read from the current folder first, which may have a namesake.
        file = outcome.review.plan.survey.repo.cwd / question.path
        path = Path(os.path.relpath(file, checkout.resolve())).as_posix()
        if path.startswith("-"):
            path = f"./{path}"
        choices = [f"{name} (recommended)" if name == question.recommended else name for name in question.offered]
        subject = f"{one_line(question.file.reason)}. Choose from {', '.join(choices)}; or edit the file."
        return f"merge answer {one_line(shlex.quote(path))} ANSWER", subject
    item = next(items_of([*outline.vetoes, *outline.to_confirm]))
    # The first step is the repair, where one is on offer.
    step = item.next_steps[0]
    return f"{step.text.lower()}: {step.command}", f"{item.place}  {clip(item.brief, _MAX_MESSAGE)}".strip()


def _clear(outcome: Outcome, outline: Outline) -> Iterator[str]:
    if outcome.stage == "refused":
        yield style("The commit was refused", fg="red", bold=True) + ", as above. Fix that, then: merge resume"
        return
    yield " ".join([style("All clear.", fg="green", bold=True), *_reservations(outcome, outline)])
    if outcome.stage == "planned":
        yield _after_dry_run(outcome)
    elif outcome.stage == "staged":
        yield f"The {outcome.noun} is not committed yet. Next: merge resume"
    elif outcome.stage == "committed":
        yield f"Committed as {(outcome.commit or '')[:10]}; `merge undo` takes it back."


def _reservations(outcome: Outcome, outline: Outline) -> Iterator[str]:
    """What "All clear" alone would hide."""
    if waived := list(items_of(outline.waived)):
        yield f"{count(len(waived), 'finding is', 'findings are')} waived."
    if warnings := list(items_of(outline.warnings)):
        yield f"{count(len(warnings), 'warning does', 'warnings do')} not block."
    unchecked = outcome.review.scan.unchecked
    if gates := [gap.reason for scanner, gap in unchecked if scanner == "gates" and not gap.path]:
        more = f", and {len(gates) - 1:,} more" if len(gates) > 1 else ""
        yield f"Unchecked: {one_line(gates[0])}{more}."
    elif unchecked:
        yield "Not everything could be checked."


def _after_dry_run(outcome: Outcome) -> str:
    command = f"merge {one_line(shlex.join(outcome.words or [outcome.ref]))}"
    if outcome.series and outcome.series.options:
        command += f" {one_line(outcome.series.options)}"
    return f"Nothing was changed. Next: {command}"


def _how_to_fix(outcome: Outcome) -> Iterator[str]:
    offers = offers_in(outcome.review).values()
    if not offers:
        return
    certain = [offer for offer in offers if offer.is_certain]
    said = f"{count(len(offers), 'repair')} on offer, {len(certain):,} certain."
    if outcome.stage == "planned":
        yield f"{said} After the merge, `merge fix` makes those."
    else:
        yield f"{said} `merge fix` makes those, and `merge fix ID` any other. `merge fix --dry-run` shows them."


def _open_items(outcome: Outcome) -> str:
    colour = "red" if outcome.review.scan.vetoes else "yellow"
    return style(" and ".join(outcome.open_items()) + ".", fg=colour, bold=True)


def _how_an_agent_settles(outcome: Outcome) -> Iterator[str]:
    if outcome.review.questions:
        yield "Answer in the file, or with: merge answer PATH ANSWER"
    if outcome.review.scan.vetoes:
        yield "Fix the file, or leave the veto to a person."
    if outcome.stage == "open":
        yield "Next: merge resume"


def _how_to_settle(outcome: Outcome) -> Iterator[str]:
    questions, vetoes = outcome.review.questions.values(), outcome.review.scan.vetoes
    if outcome.stage == "committed":
        yield "The merge was committed with a veto open. Commit a fix or waive it, or run `merge undo`."
    if questions:
        yield "Answer in a browser with `merge ui`, in the sheet, in the file, or with: merge answer PATH ANSWER"
    if vetoes:
        yield f'Fix the file, or: merge waive {vetoes[0].id} --reason "…"'
        commit = next((veto.commit for veto in vetoes if veto.commit), "")
        if commit and len(vetoes) > 1:
            yield f"In place of an id, a cause's commit (such as {commit}) or a path waives all of its vetoes."
    if outcome.review.unconfirmed:
        yield "Confirm with `merge confirm ID|PATH|--all`. To turn one down, answer or edit its file."
    if outcome.stage == "open":
        option = " [--accept-recommended]" if any(question.recommended for question in questions) else ""
        yield f"Next: merge resume{option}   (or: merge abort)"
