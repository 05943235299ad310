"""The report for a person at a terminal. Its length does not grow with the size of the merge."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from click import style

from merge_system.decide.questions import grouped
from merge_system.outcome import Outcome
from merge_system.pipeline import Review
from merge_system.plan.route import LANES, RoutedFile
from merge_system.scan.host import Reported
from merge_system.text.display import block, count, one_line

_CATEGORIES = {"A": "same", "B": "upstream only", "C": "both changed", "D": "one side lacks", "E": "fork only"}
_TITLES = {"planned": "Dry run", "verified": "Verify"}


def render(outcome: Outcome, *, everything: bool = False, overview: bool = True) -> str:
    """`everything` lifts the limit on each list. Without `overview`, only what is open is shown."""
    if outcome.stage == "up_to_date":
        return f"Already up to date with {one_line(outcome.ref)}."
    review = outcome.review
    page = _Page(everything)
    sides = review.plan.survey.sides
    commits = f"fork {sides.fork[:10]}, upstream {sides.upstream[:10]}, base {sides.base[:10]}"
    page.lines.append(
        f"{style(_TITLES.get(outcome.stage, 'Merge'), bold=True)} {one_line(outcome.ref)}  {_dim(commits)}"
    )
    page.lines += [f"Offers again what {oid[:10]} brought, which was undone." for oid in sides.redoes]
    if sides.true_base:
        page.lines.append(
            f"The fork already holds upstream up to {sides.base[:10]}, from a squashed sync or picked commits. "
            f"That is the true base; git's is {sides.bases[0][:10]}."
        )
    if overview:
        page.section("", _counts(review), 9)
    if overview and outcome.stage != "verified":
        _risk_map(page, review)
    page.section("Questions", _questions(review), 10)
    page.section("Changed interfaces that the other side uses", _reach(review) if overview else (), 4)
    page.section("Scanners", _scanners(review), 20)
    findings = review.scan.findings
    page.section("Vetoes", _findings(review.scan.vetoes, everything), 12)
    page.section("Warnings", _findings([f for f in findings if f.finding.severity == "warning"], everything), 4)
    page.section("Waived", [f"{f.id}  {_place(f)}  {one_line(f.waiver)}" for f in findings if f.waiver], 4)
    page.section("Unchecked", _unchecked(review, everything), 5)
    if any(reported.finding.tags for reported in findings) or everything:
        page.section("Logs", (one_line(f"{log.label}: {log.path}") for log in reversed(review.scan.logs)), 4)
    page.lines += ["", *map(block, outcome.all_remarks), *_ending(outcome)]
    return "\n".join(page.lines)


class _Page:
    def __init__(self, everything: bool) -> None:
        self.lines: list[str] = []
        self._everything = everything

    def section(self, title: str, rows: Iterable[str], limit: int) -> None:
        items = list(rows)
        shown = items if self._everything or len(items) <= limit + 1 else items[:limit]
        if shown:
            self.lines += ["", style(title, bold=True)] if title else [""]
        self.lines += [f"  {row}" for row in shown]
        if len(shown) < len(items):
            self.lines.append(_dim(f"  … and {len(items) - len(shown):,} more (--all lists them)"))


def _dim(text: str) -> str:
    return style(text, dim=True)


def _risk(score: float) -> str:
    return style(f"{score:.2f}", fg="red" if score >= 0.6 else "yellow" if score >= 0.3 else "green")


def _counts(review: Review) -> Iterator[str]:
    survey, files = review.plan.survey, review.plan.files.values()
    categories: Counter[str] = Counter(file.change.category for file in files)
    categories["A"] = len(survey.fork.keys() - {file.change.fork_path for file in files})
    lanes = Counter(file.lane for file in files)
    left = [f"{letter} {name:<15}{categories[letter]:>8,}" for letter, name in _CATEGORIES.items()]
    left.append(f"{'git conflicts':<17}{len(survey.git_conflicts):>8,}")
    for category, lane in zip(left, LANES, strict=True):
        yield f"{category}      {lane:<15}{lanes[lane]:>8,}"


def _risk_map(page: _Page, review: Review) -> None:
    files = review.plan.files.values()
    risky = [file for file in files if file.lane in ("auto_risky", "human_required")]
    risky.sort(key=lambda file: -file.risk)
    folders: dict[str, list[RoutedFile]] = defaultdict(list)
    for file in risky:
        folders[file.change.path.rpartition("/")[0] or "."].append(file)
    if len(risky) > 8:
        ranked = sorted(folders.items(), key=lambda item: -sum(file.risk for file in item[1]))
        page.section("Riskiest folders", (_folder_row(review, *item) for item in ranked), 4)
    settled = (file for file in risky if file.change.path not in review.questions)
    page.section("Merged, worth a look (--diff shows the changes)", map(_file_row, settled), 5)
    taken = [f for f in files if f.sensitive and not f.ask and f.change.changed_by("upstream")]
    page.section("Security-sensitive, taken from upstream", (one_line(file.change.path) for file in taken), 4)


def _folder_row(review: Review, folder: str, files: Sequence[RoutedFile]) -> str:
    asked = sum(file.change.path in review.questions for file in files)
    detail = f"{count(len(files), 'risky file')}, {count(asked, 'question')}"
    return f"{_risk(files[0].risk)}  {one_line(folder)}/  {_dim(detail)}"


def _file_row(file: RoutedFile) -> str:
    return f"{_risk(file.risk)}  {one_line(file.change.path)}  {_dim(one_line(file.reason))}"


def _questions(review: Review) -> Iterator[str]:
    # A group is one question for many files, so it must not fall off the end of the list.
    for group in sorted(grouped(review.questions.values()), key=lambda group: len(group) == 1):
        first = group[0]
        agreed = first.recommended and all(question.recommended == first.recommended for question in group)
        advice = style(f"  → {first.recommended}", fg="cyan") if agreed else ""
        if len(group) == 1:
            yield _file_row(first.file) + advice
        else:
            name = f"{one_line(first.group or '')}: {one_line(first.path)} and {len(group) - 1:,} more"
            top = max(question.file.risk for question in group)
            yield f"{_risk(top)}  {name}  {_dim(one_line(first.file.reason))}{advice}"


def _reach(review: Review) -> Iterator[str]:
    for item in sorted(review.scan.reach, key=lambda item: -len(item.users) - len(item.further)):
        further = f", and through them {len(item.further):,} more" * bool(item.further)
        users = one_line(item.users[0]) if len(item.users) == 1 else count(len(item.users), "file")
        yield f"{one_line(item.name)} in {one_line(item.path)}  {_dim(f'reaches {users}{further}')}"


def _scanners(review: Review) -> Iterator[str]:
    for name, note in review.scan.notes.items():
        own = [reported for reported in review.scan.findings if reported.scanner == name]
        vetoes = sum(reported.blocks for reported in own)
        warnings = sum(reported.finding.severity == "warning" for reported in own)
        unchecked = sum(scanner == name for scanner, _ in review.scan.unchecked)
        results = [
            style(count(vetoes, "veto", "vetoes"), fg="red") * bool(vetoes),
            style(count(warnings, "warning"), fg="yellow") * bool(warnings),
            f"{unchecked:,} unchecked" * bool(unchecked),
        ]
        summary = ", ".join(filter(None, results)) or style("passed", fg="green")
        yield f"{one_line(name):<18}{summary}  {_dim(one_line(note))}"


def _place(reported: Reported) -> str:
    finding = reported.finding
    return one_line(finding.path) + (f":{finding.line}" if finding.line else "")


def _findings(findings: Sequence[Reported], everything: bool) -> Iterator[str]:
    causes: dict[str, list[Reported]] = defaultdict(list)
    for reported in findings:
        causes[reported.finding.cause or reported.id].append(reported)
    for cause, group in causes.items():
        shown = group if everything else group[:3]
        rows = [
            f"{item.id}  {_place(item)}  {one_line(item.finding.message.removesuffix('; ' + cause))}" for item in shown
        ]
        if group[0].finding.cause:
            more = [_dim(f"… and {len(group) - len(shown):,} more")] if len(group) > len(shown) else []
            rows = [one_line(cause), *rows, *more]
        yield "\n    ".join(rows)


def _unchecked(review: Review, everything: bool) -> Iterator[str]:
    by_reason: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for scanner, item in review.scan.unchecked:
        by_reason[item.reason].append((scanner, item.path))
    for reason, items in by_reason.items():
        scanners, names = (list(filter(None, dict.fromkeys(column))) for column in zip(*items, strict=True))
        where = ", ".join(names) if everything or len(names) < 3 else count(len(names), "file")
        yield one_line(f"{where}: " * bool(where) + f"{reason} ({', '.join(scanners)})")


def _ending(outcome: Outcome) -> Iterator[str]:
    review, stage = outcome.review, outcome.stage
    groups = grouped(review.questions.values())
    vetoes = review.scan.vetoes
    if stage == "rolled_back":
        yield style("Rolled back.", fg="red", bold=True) + " The branch is as it was before the merge."
        return
    if review.verdict == "clear":
        yield style("All clear.", fg="green", bold=True) + {
            "planned": f" Nothing was changed. Next: merge {one_line(shlex.quote(outcome.ref))}",
            "staged": " The merge is not committed yet. Next: merge resume",
            "refused": " But the commit was refused, as above. Mend that, then: merge resume",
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
        yield f'Mend the file, or: merge waive {vetoes[0].id} --reason "…"'
    if stage == "open":
        advised = any(question.recommended for question in review.questions.values())
        yield "Next: merge resume" + " [--accept-recommended]" * advised + "   (or: merge abort)"
