"""The report for a person at a terminal. Its length does not grow with the size of the merge."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

from click import style
from msgspec.structs import replace

from merge_system.report.fixes import render_fix
from merge_system.report.outcome import MAX_ROWS, Outcome, describe_losses
from merge_system.report.outline import Cause, Check, File, FindingItem, Folder, Gap, Group, Outline, items_of
from merge_system.report.terminal_ending import ending
from merge_system.report.terminal_layout import COLOURS, Page, dim
from merge_system.text.display import count, one_line
from merge_system.text.quotes import MAX_LINES
from merge_system.text.suggestions import in_folder

_MAX_QUESTIONS = 10
_MAX_ITEMS = 3
_MAX_LINES = 3


def render(
    outcome: Outcome, outline: Outline, checkout: Path = Path(), *, everything: bool = False, overview: bool = True
) -> str:
    """`everything` lifts the limit on each list. Without `overview`, only what is open is shown.

    `checkout` is the folder in which the suggested commands are to run.
    """
    vetoes = [replace(cause, command=in_folder(cause.command, checkout)) for cause in outline.vetoes]
    outline = replace(outline, vetoes=vetoes)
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
    _add_questions(page, outline, everything)
    if overview:
        reach = (f"{name} in {path}  {dim(f'reaches {users}')}" for name, path, users in outline.reach)
        page.section("Changed interfaces that the other side uses", reach, 4)
    _add_scan(page, outline, everything)
    if everything:
        page.section("Dropped by answers and recommendations", describe_losses(scan.covered), 0)
    if everything or any(reported.scanner == "gates" for reported in scan.findings):
        page.section("Logs", (one_line(f"{log.label}: {log.path}") for log in reversed(scan.logs)), 4)
    page.lines += ["", *outline.remarks, *ending(outcome, outline, checkout)]
    return "\n".join(page.lines)


def _add_files_to_review(page: Page, outline: Outline) -> None:
    if sum(folder.files for folder in outline.folders) > 8:
        page.section("Riskiest folders", (_folder(outline, folder) for folder in outline.folders), 4)
    merged = (f"{_risk(outline, file.risk)}  {_file(file)}" for file in outline.merged)
    page.section("Merged, worth a look (--diff shows the changes)", merged, 5)
    page.section("Security-sensitive, taken from upstream", outline.sensitive, 4)


def _add_questions(page: Page, outline: Outline, everything: bool) -> None:
    first, rest = list(outline.questions[:_MAX_QUESTIONS]), outline.questions[_MAX_QUESTIONS:]
    # A group is one question for many files, so it must not fall off the end of the list.
    groups = [group for group in rest if group.name]
    if not everything:
        rest = [*groups, *(group for group in rest if not group.name)]
    rows = (_question(outline, group) for group in (*first, *rest))
    page.section("Questions", rows, _MAX_QUESTIONS + min(len(groups), _MAX_ITEMS))


def _add_scan(page: Page, outline: Outline, everything: bool) -> None:
    page.section("Scanners", map(_check, outline.checks), 20)
    page.section("Vetoes", _causes(outline.vetoes, everything), 12)
    page.section("An agent's choices, to confirm", _causes(outline.to_confirm, everything), 12)
    page.section("Warnings", _causes(outline.warnings, everything, most_lines=1), 4)
    page.section("Choices (these do not block)", _causes(outline.choices, everything, most_lines=1), 4)
    page.section("Waived", (f"{item.id}  {item.place}  {item.waiver}" for item in items_of(outline.waived)), 4)
    page.section("Unchecked", (_gap(gap, everything) for gap in outline.unchecked), 5)


def _risk(outline: Outline, score: float) -> str:
    return style(f"{score:.2f}", fg=COLOURS[outline.risk_tone(score)])


def _counts(outline: Outline) -> Iterator[str]:
    """The tables side by side."""
    columns = []
    for table in outline.counts.values():
        width = max(map(len, table))
        columns.append([f"{name:<{width}}{number:>7,}" for name, number in table.items()])
    for row in zip_longest(*columns, fillvalue=""):
        yield "      ".join(row)


def _folder(outline: Outline, folder: Folder) -> str:
    detail = f"{count(folder.files, 'risky file')}, {count(folder.questions, 'question')}"
    return f"{_risk(outline, folder.risk)}  {folder.name}  {dim(detail)}"


def _file(file: File) -> str:
    return f"{one_line(file.place.path)}  {dim(file.reason)}"


def _question(outline: Outline, group: Group) -> str:
    first, *others = group.files
    row = _file(first)
    if others:
        name = f"{group.label}: {one_line(first.place.path)} and {len(others):,} more"
        row = f"{name}  {dim(f'{first.reason} (answer all as {group.name})')}"
    row += f"  {dim('risk')} {_risk(outline, group.risk)}"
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
