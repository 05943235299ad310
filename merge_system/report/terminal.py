"""The report for a person at a terminal. Its length does not grow with the size of the merge."""

import shlex
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from click import style

from merge_system.decide.offers import offers_in
from merge_system.report.fixes import render_fix
from merge_system.report.outcome import MAX_ROWS, Outcome
from merge_system.report.outline import Cause, Check, File, FindingItem, Folder, Gap, Group, Outline, items_of
from merge_system.report.terminal_layout import COLOURS, Page, dim
from merge_system.text.display import count, one_line
from merge_system.text.quotes import MAX_LINES

_MAX_ITEMS = 3
_MAX_LINES = 3


def render(outcome: Outcome, outline: Outline, *, everything: bool = False, overview: bool = True) -> str:
    """`everything` lifts the limit on each list. Without `overview`, only what is open is shown."""
    if outcome.stage == "up_to_date" and not outcome.exit_status:
        return f"Already up to date with {outline.ref}."
    if outcome.stage in ("recovered", "paused"):
        return "\n".join(outline.remarks)
    page, scan = Page(everything), outcome.review.scan
    commits = ", ".join(f"{name} {oid}" for name, oid in outline.commits.items() if name != "commit")
    page.lines += [line for fix in outcome.fixes for line in render_fix(fix)]
    page.lines.append(f"{style(outline.title, bold=True)} {outline.ref}  {dim(commits)}")
    if outline.position:
        page.lines.append(style(outline.position, bold=True))
    if outcome.stage == "up_to_date":
        page.section("Vetoes", _causes(outline.vetoes, everything), 12)
        page.lines += ["", style(outline.summary, fg="red", bold=True), "Fix the files, and commit them."]
        return "\n".join(page.lines)
    page.section(outline.parts_title, outline.parts, MAX_ROWS)
    if overview:
        page.section("", _counts(outline), 9)
    if overview and outcome.stage != "verified":
        _add_files_to_review(page, outline)
    # A group is one question for many files, so it must not fall off the end of the list.
    groups_first = sorted(outline.questions, key=lambda group: len(group.files) == 1)
    page.section("Questions", map(_question, groups_first), 10)
    if overview:
        reach = (f"{name} in {path}  {dim(f'reaches {users}')}" for name, path, users in outline.reach)
        page.section("Changed interfaces that the other side uses", reach, 4)
    _add_scan(page, outline, everything)
    if everything or any(reported.scanner == "gates" for reported in scan.findings):
        page.section("Logs", (one_line(f"{log.label}: {log.path}") for log in reversed(scan.logs)), 4)
    page.lines += ["", *outline.remarks, *_how_to_fix(outcome), *_ending(outcome)]
    return "\n".join(page.lines)


def _add_files_to_review(page: Page, outline: Outline) -> None:
    if sum(folder.files for folder in outline.folders) > 8:
        page.section("Riskiest folders", map(_folder, outline.folders), 4)
    page.section("Merged, worth a look (--diff shows the changes)", map(_file, outline.merged), 5)
    page.section("Security-sensitive, taken from upstream", outline.sensitive, 4)


def _add_scan(page: Page, outline: Outline, everything: bool) -> None:
    page.section("Scanners", map(_check, outline.checks), 20)
    page.section("Vetoes", _causes(outline.vetoes, everything), 12)
    page.section("An agent's choices, to confirm", _causes(outline.to_confirm, everything), 12)
    page.section("Warnings", _causes(outline.warnings, everything, most_lines=1), 4)
    page.section("Choices (these do not block)", _causes(outline.choices, everything, most_lines=1), 4)
    page.section("Waived", (f"{item.id}  {item.place}  {item.waiver}" for item in items_of(outline.waived)), 4)
    page.section("Unchecked", (_gap(gap, everything) for gap in outline.unchecked), 5)


def _risk(score: float) -> str:
    colour = "green"
    if score >= 0.6:
        colour = "red"
    elif score >= 0.3:
        colour = "yellow"
    return style(f"{score:.2f}", fg=colour)


def _counts(outline: Outline) -> Iterator[str]:
    """The tables side by side."""
    columns = []
    for table in outline.counts.values():
        columns.append([f"{name:<18}{number:>7,}" for name, number in table.items()])
    for row in zip_longest(*columns, fillvalue=""):
        yield "      ".join(row)


def _folder(folder: Folder) -> str:
    detail = f"{count(folder.files, 'risky file')}, {count(folder.questions, 'question')}"
    return f"{_risk(folder.risk)}  {folder.name}  {dim(detail)}"


def _file(file: File) -> str:
    return f"{_risk(file.risk)}  {one_line(file.place.path)}  {dim(file.reason)}"


def _question(group: Group) -> str:
    first, *others = group.files
    row = _file(first)
    if others:
        name = f"{group.name}: {one_line(first.place.path)} and {len(others):,} more"
        row = f"{_risk(group.risk)}  {name}  {dim(first.reason)}"
    if group.recommended:
        row += style(f"  → {group.recommended}", fg="cyan")
    for file in group.files:
        if file.has_claims:
            name = f"{one_line(file.place.path)}: " if others else ""
            row += f"\n      {name}{file.evidence}"
    return row


def _check(check: Check) -> str:
    results = ", ".join(style(text, fg=COLOURS[tone]) for tone, text in check.results)
    row = f"{check.scanner:<18}{results}"
    return f"{row}  {dim(check.note)}" if check.note else row


def _causes(causes: Sequence[Cause], everything: bool, most_lines: int = _MAX_LINES) -> Iterator[str]:
    was_long = False
    for index, cause in enumerate(causes):
        rows = _cause_rows(cause, everything, MAX_LINES if everything else most_lines)
        # An empty line sets off a cause of several rows, or the next finding would seem to belong to it.
        is_long = len(rows) > 1
        if index > 0 and (is_long or was_long):
            rows.insert(0, "")
        was_long = is_long
        yield "\n".join(rows)


def _cause_rows(cause: Cause, everything: bool, most_lines: int) -> list[str]:
    items = cause.items
    if not everything and len(items) > _MAX_ITEMS + 1:
        items = items[:_MAX_ITEMS]
    rows = [row for item in items for row in _item(item, most_lines)]
    if len(items) < len(cause.items):
        rows.append(dim(f"… and {len(cause.items) - len(items):,} more with this cause"))
    if cause.command:
        rows.append(dim(f"{cause.waives}: {cause.command}"))
    if not cause.text:
        return rows
    return [style(f"Cause: {cause.text}", fg="cyan"), *(f"  {row}" for row in rows)]


def _item(item: FindingItem, most_lines: int) -> Iterator[str]:
    row = "  ".join(filter(None, (item.id, str(item.place), item.brief)))
    yield f"{row}  {dim(f'({item.note})')}" if item.note else row
    yield from (dim(f"  │ {line}") for line in item.quote.shortened(most_lines))
    if item.fix:
        yield style(f"  fix: {item.fix}", fg="green")


def _gap(gap: Gap, everything: bool) -> str:
    row = f"{gap.reason} ({', '.join(gap.scanners)})"
    if not gap.names:
        return row
    if everything or len(gap.names) < 3:
        return f"{', '.join(gap.names)}: {row}"
    return f"{count(len(gap.names), 'file')}: {row}"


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


def _ending(outcome: Outcome) -> Iterator[str]:
    """The verdict, and what to do next."""
    if outcome.stage == "rolled_back":
        yield style("Rolled back.", fg="red", bold=True) + f" The branch is as it was before the {outcome.noun}."
        return
    after_dry_run = f"Nothing was changed. Next: merge {one_line(shlex.join(outcome.words or [outcome.ref]))}"
    if outcome.series and outcome.series.options:
        after_dry_run += f" {one_line(outcome.series.options)}"
    if outcome.verdict == "clear":
        next_steps = {
            "planned": f" {after_dry_run}",
            "staged": f" The {outcome.noun} is not committed yet. Next: merge resume",
            "refused": " But the commit was refused, as above. Fix that, then: merge resume",
            "committed": f" Committed as {(outcome.commit or '')[:10]}; `merge undo` takes it back.",
        }
        yield style("All clear.", fg="green", bold=True) + next_steps.get(outcome.stage, "")
        return
    yield _open_items(outcome)
    if outcome.sheet:
        yield f"Sheet: {one_line(str(outcome.sheet))}"
    if outcome.stage == "planned":
        yield after_dry_run
    else:
        yield from _how_to_settle(outcome)


def _open_items(outcome: Outcome) -> str:
    colour = "red" if outcome.review.scan.vetoes else "yellow"
    return style(" and ".join(outcome.open_items()) + ".", fg=colour, bold=True)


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
