"""The report for a person at a terminal. Its length does not grow with the size of the merge."""

import shlex
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from click import style

from merge_system.report.outcome import Outcome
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
    if outcome.stage == "recovered":
        return "\n".join(outline.remarks)
    page, scan = Page(everything), outcome.review.scan
    commits = ", ".join(f"{name} {oid}" for name, oid in outline.commits.items() if name != "commit")
    page.lines.append(f"{style(outline.title, bold=True)} {outline.ref}  {dim(commits)}")
    if outcome.stage == "up_to_date":
        page.section("Vetoes", _causes(outline.vetoes, everything), 12)
        page.lines += ["", style(outline.summary, fg="red", bold=True), "Fix the files, and commit them."]
        return "\n".join(page.lines)
    if overview:
        page.section("", _counts(outline), 9)
    if overview and outcome.stage != "verified":
        if sum(folder.files for folder in outline.folders) > 8:
            page.section("Riskiest folders", map(_folder, outline.folders), 4)
        page.section("Merged, worth a look (--diff shows the changes)", map(_file, outline.merged), 5)
        page.section("Security-sensitive, taken from upstream", outline.sensitive, 4)
    # A group is one question for many files, so it must not fall off the end of the list.
    page.section("Questions", map(_question, sorted(outline.questions, key=lambda group: len(group.files) == 1)), 10)
    reach = (f"{name} in {path}  {dim(f'reaches {users}')}" for name, path, users in outline.reach)
    page.section("Changed interfaces that the other side uses", reach if overview else (), 4)
    page.section("Scanners", map(_check, outline.checks), 20)
    page.section("Vetoes", _causes(outline.vetoes, everything), 12)
    page.section("Warnings", _causes(outline.warnings, everything, most_lines=1), 4)
    page.section("Choices (these do not block)", _causes(outline.choices, everything, most_lines=1), 4)
    page.section("Waived", (f"{item.id}  {item.place}  {item.waiver}" for item in items_of(outline.waived)), 4)
    page.section("Unchecked", (_gap(gap, everything) for gap in outline.unchecked), 5)
    if everything or any(reported.scanner == "gates" for reported in scan.findings):
        page.section("Logs", (one_line(f"{log.label}: {log.path}") for log in reversed(scan.logs)), 4)
    page.lines += ["", *outline.remarks, *_ending(outcome, outline)]
    return "\n".join(page.lines)


def _risk(score: float) -> str:
    return style(f"{score:.2f}", fg="red" if score >= 0.6 else "yellow" if score >= 0.3 else "green")


def _counts(outline: Outline) -> Iterator[str]:
    columns = ([f"{name:<18}{number:>7,}" for name, number in table.items()] for table in outline.counts.values())
    return ("      ".join(row) for row in zip_longest(*columns, fillvalue=""))


def _folder(folder: Folder) -> str:
    detail = f"{count(folder.files, 'risky file')}, {count(folder.questions, 'question')}"
    return f"{_risk(folder.risk)}  {folder.name}  {dim(detail)}"


def _file(file: File) -> str:
    return f"{_risk(file.risk)}  {one_line(file.place.path)}  {dim(file.reason)}"


def _question(group: Group) -> str:
    first, others = group.files[0], len(group.files) - 1
    name = f"{group.name}: {one_line(first.place.path)} and {others:,} more"
    row = f"{_risk(group.risk)}  {name}  {dim(first.reason)}" if others else _file(first)
    return row + style(f"  → {group.recommended}", fg="cyan") * bool(group.recommended)


def _check(check: Check) -> str:
    results = ", ".join(style(text, fg=COLOURS[tone]) for tone, text in check.results)
    return f"{check.scanner:<18}{results}" + f"  {dim(check.note)}" * bool(check.note)


def _causes(causes: Sequence[Cause], everything: bool, most_lines: int = _MAX_LINES) -> Iterator[str]:
    was_long = False
    for cause in causes:
        items = cause.items if everything or len(cause.items) <= _MAX_ITEMS + 1 else cause.items[:_MAX_ITEMS]
        rows = [row for item in items for row in _item(item, MAX_LINES if everything else most_lines)]
        if len(items) < len(cause.items):
            rows.append(dim(f"… and {len(cause.items) - len(items):,} more with this cause"))
        if cause.command:
            rows.append(dim(f"{cause.waives}: {cause.command}"))
        if cause.text:
            rows = [style(f"Cause: {cause.text}", fg="cyan"), *(f"  {row}" for row in rows)]
        # An empty line sets off what has several, or the next finding would seem to belong to it.
        is_long = len(rows) > 1
        gap = "\n" if cause is not causes[0] and (is_long or was_long) else ""
        was_long = is_long
        yield gap + "\n".join(rows)


def _item(item: FindingItem, most_lines: int) -> Iterator[str]:
    row = "  ".join(filter(None, (item.id, str(item.place), item.brief)))
    yield f"{row}  {dim(f'({item.note})')}" if item.note else row
    if most_lines:
        yield from (dim(f"  │ {line}") for line in item.quote.shortened(most_lines))


def _gap(gap: Gap, everything: bool) -> str:
    where = ", ".join(gap.names) if everything or len(gap.names) < 3 else count(len(gap.names), "file")
    return f"{where}: " * bool(where) + f"{gap.reason} ({', '.join(gap.scanners)})"


def _ending(outcome: Outcome, outline: Outline) -> Iterator[str]:
    review, stage = outcome.review, outcome.stage
    groups = outline.questions
    vetoes = review.scan.vetoes
    if stage == "rolled_back":
        yield style("Rolled back.", fg="red", bold=True) + " The branch is as it was before the merge."
        return
    if review.verdict == "clear":
        yield style("All clear.", fg="green", bold=True) + {
            "planned": f" Nothing was changed. Next: merge {one_line(shlex.quote(outcome.ref))}",
            "staged": " The merge is not committed yet. Next: merge resume",
            "refused": " But the commit was refused, as above. Fix that, then: merge resume",
            "committed": f" Committed as {(outcome.commit or '')[:10]}; `merge undo` takes it back.",
        }.get(stage, "")
        return
    asked = f"{count(len(groups), 'question')} about {count(len(review.questions), 'file')}"
    open_items = [asked * bool(groups), count(len(vetoes), "veto", "vetoes") * bool(vetoes)]
    yield style(" and ".join(filter(None, open_items)) + ".", fg="red" if vetoes else "yellow", bold=True)
    if outcome.sheet:
        yield f"Sheet: {one_line(str(outcome.sheet))}"
    if stage == "planned":
        yield f"Nothing was changed. Next: merge {one_line(shlex.quote(outcome.ref))}"
        return
    if stage == "committed":
        yield "The merge was committed with a veto open. Commit a fix or waive it, or run `merge undo`."
    if groups:
        yield "Answer in a browser with `merge ui`, in the sheet, in the file, or with: merge answer PATH ANSWER"
    if vetoes:
        yield f'Fix the file, or: merge waive {vetoes[0].id} --reason "…"'
        commit = next((veto.commit for veto in vetoes if veto.commit), "")
        if commit and len(vetoes) > 1:
            yield f"In place of an id, a cause's commit (such as {commit}) or a path waives all of its vetoes."
    if stage == "open":
        advised = any(question.recommended for question in review.questions.values())
        yield "Next: merge resume" + " [--accept-recommended]" * advised + "   (or: merge abort)"
