"""Arranging the view model of a merge into the outline that the written reports share."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import filterfalse
from pathlib import Path

from msgspec.structs import replace

from merge_system.decide.claims import agents_files, is_unconfirmed
from merge_system.decide.decisions import Fix
from merge_system.decide.offers import offers_in
from merge_system.decide.repairs import patches_for
from merge_system.decide.review import Review
from merge_system.decide.route import RoutedFile
from merge_system.git.history import Commit
from merge_system.git.worktree import name_some
from merge_system.report.labels import CATEGORY_LABELS, LANE_LABELS
from merge_system.report.next_steps import NextSteps
from merge_system.report.outcome import Outcome, SeriesView
from merge_system.report.outline import Cause, Check, File, FindingItem, Folder, Gap, Group, Outline, Place, Tone
from merge_system.report.snippets import Budget, SnippetMaker, patch_snippet
from merge_system.report.story import tell_story
from merge_system.report.view_model import FileView, FindingView, ReviewView, UncheckedView, choice_view, finding_view
from merge_system.scan.folding import folded
from merge_system.scan.runner import Reported, Scan, by_cause
from merge_system.text.display import block, count, one_line

_MAX_COMMITS = 3
_MAX_IDS = 8
_MAX_PATCHES = 200
_TITLES = {"planned": "Dry run", "verified": "Verify"}
_STAGES = {
    "planned": "This is a dry run: nothing was changed.",
    "open": "The {} is in progress.",
    "staged": "The {} is not committed yet.",
    "refused": "All was clear, but a hook or a signer refused the commit.",
    "committed": "The {} is committed.",
    "rolled_back": "The check after the {} failed.",
}


def merge_outline(outcome: Outcome, *, detailed: bool = True, folder: Path | None = None) -> Outline:
    """Unless `detailed`, no file and no history is read. `folder` is the one that the report is written to."""
    review, scan = outcome.review, outcome.review.scan
    view = ReviewView(review)
    risky = _risky_files(review)
    next_steps = NextSteps(outcome, folder)
    builder = _Builder(review, view, risky, next_steps, detailed=detailed)
    tone, verdict = _verdict(outcome)
    series = outcome.series or SeriesView("merge")
    # The builder has limited room for text, so the sections are built with the most important first.
    return Outline(
        title=_TITLES.get(outcome.stage, series.name.capitalize()),
        ref=one_line(outcome.ref),
        commits=_commit_ids(outcome),
        tone=tone,
        verdict=verdict,
        summary=_summary(outcome),
        story=tell_story(outcome, with_commits=detailed),
        next_steps=next_steps.for_sync(),
        position=one_line(series.position),
        parts_title=series.heading,
        parts=[one_line(row) for row in series.rows],
        remarks=_remarks(outcome),
        vetoes=builder.causes(scan.vetoes),
        questions=[builder.group(files) for files in view.question_groups()],
        unchecked=gaps_of(view.unchecked()),
        warnings=builder.causes(filter(_is_open_warning, scan.findings)),
        waived=builder.causes(reported for reported in scan.findings if reported.waiver is not None),
        choices=[_choices(group) for group in by_cause(filterfalse(is_unconfirmed, scan.all_choices))],
        to_confirm=[builder.to_confirm(group) for group in by_cause(review.unconfirmed)],
        merged=[builder.file(view.file(path)) for path in risky if path not in review.questions],
        sensitive=_sensitive_from_upstream(review),
        reach=list(_reach(scan)),
        folders=_folders(review, risky.values()),
        checks=list(_checks(review)),
        logs={one_line(log.label): f"logs/{log.path.name}" for log in scan.logs},
        counts={} if outcome.stage == "up_to_date" else _counts(review),
        thresholds=review.plan.config.risk.thresholds,
    )


class _Builder:
    """If `detailed`, it adds patches, the text of conflicts, drops and commits, and reads those in bulk first."""

    def __init__(
        self, review: Review, view: ReviewView, risky: dict[str, RoutedFile], next_steps: NextSteps, *, detailed: bool
    ) -> None:
        self._questions = review.questions
        self._next_steps = next_steps
        self._view = view
        self._files = risky
        self._detailed = detailed
        self._budget = Budget()
        self._snippet_maker = SnippetMaker(review)
        self._patches = patches_for(review) if detailed else {}
        self._offers = offers_in(review)
        self._patches_shown = 0
        if detailed and risky:
            self._snippet_maker.prefetch(risky.values())
            view.prefetch_questions()

    def causes(self, findings: Iterable[Reported]) -> list[Cause]:
        causes = []
        for group in by_cause(findings):
            items = [self._finding(finding) for finding in _without_repeats(map(finding_view, group))]
            cause = Cause(one_line(group[0].finding.cause), items)
            causes.append(_with_waive_command(cause, group, self._next_steps))
        return causes

    def to_confirm(self, group: Sequence[Reported]) -> Cause:
        cause = _choices(group)
        items = [replace(item, next_steps=self._next_steps.for_choice(item)) for item in cause.items]
        return replace(cause, items=items)

    def _finding(self, finding: FindingView) -> FindingItem:
        item = self._with_patch(_item(finding))
        if item.waiver is not None:
            return item
        return replace(item, next_steps=self._next_steps.for_finding(item, has_patch=item.id in self._patches))

    def _with_patch(self, item: FindingItem) -> FindingItem:
        if offer := self._offers.get(item.id):
            item = replace(item, fix=one_line(offer.description))
        if item.id not in self._patches or self._patches_shown >= _MAX_PATCHES:
            return item
        self._patches_shown += 1
        snippets = patch_snippet(f"The repair, patches/{item.id}.patch: {item.fix}", self._patches[item.id])
        return replace(item, snippets=self._budget.take(snippets))

    def group(self, views: Sequence[FileView]) -> Group:
        files = [self.file(view) for view in views]
        is_agreed = all(file.recommended == files[0].recommended for file in files)
        group = Group("", files, max(file.risk for file in files), files[0].recommended if is_agreed else "")
        question = views[0].question
        if len(views) == 1 or not question or not question.group:
            return group
        group = replace(group, name=one_line(question.group), label=one_line(question.group_label))
        if not is_agreed:
            return group
        return replace(group, next_steps=self._next_steps.for_question(self._questions[views[0].path], question.group))

    def file(self, view: FileView) -> File:
        resolver = view.resolver or ""
        if view.answer:
            resolver += f": {view.answer.choice}"
        factors = ", ".join(f"{name.replace('_', ' ')} {value:.2f}" for name, value in view.factors.items())
        file = File(Place(view.path), view.risk, factors, one_line(view.reason), one_line(resolver))
        if question := view.open_question:
            place = Place(view.path, question.line)
            recommended = question.recommended or ""
            file = replace(file, place=place, recommended=recommended, evidence=one_line(question.evidence))
            file = replace(file, has_claims=bool(recommended and view.advice and view.advice.explained))
        return self._with_details(file, view) if self._detailed else file

    def _with_details(self, file: File, view: FileView) -> File:
        file = replace(file, snippets=self._budget.take(self._snippet_maker.of(self._files[view.path])))
        if not view.is_open:
            return file
        drops = {choice: one_line(text) for choice, text in self._view.drops(view.path).items()}
        commits = {side: _commit_rows(made) for side, made in self._view.commits(view.path).items() if made}
        next_steps = self._next_steps.for_question(self._questions[view.path], view.path)
        return replace(file, drops=drops, commits=commits, next_steps=next_steps)


def _commit_rows(commits: Sequence[Commit]) -> list[str]:
    rows = [one_line(commit.describe()) for commit in commits[:_MAX_COMMITS]]
    if len(commits) > _MAX_COMMITS:
        rows.append(f"… and {len(commits) - _MAX_COMMITS:,} more")
    return rows


def _risky_files(review: Review) -> dict[str, RoutedFile]:
    """The files that deserve a look, the riskiest first."""
    conflicted = review.plan.survey.git_conflicts
    risky = []
    for path, file in review.plan.files.items():
        if file.lane in ("auto_risky", "human_required") or path in review.questions or path in conflicted:
            risky.append(file)
    risky.sort(key=lambda file: -file.risk)
    return {file.change.path: file for file in risky}


def _sensitive_from_upstream(review: Review) -> list[str]:
    return [
        one_line(path)
        for path, file in review.plan.files.items()
        if file.sensitive and not file.ask and file.change.changed_by("upstream")
    ]


def _is_open_warning(reported: Reported) -> bool:
    return reported.finding.severity == "warning" and reported.waiver is None


def _item(finding: FindingView) -> FindingItem:
    return FindingItem(
        finding.id,
        one_line(finding.scanner),
        "choice" if finding.choice else finding.severity,
        Place(finding.path, finding.line),
        one_line(finding.message),
        one_line(finding.brief),
        waiver=None if finding.waiver is None else one_line(finding.waiver),
        note=one_line(finding.choice.describe()) if finding.choice else "",
        quote=finding.quote,
    )


def _choices(group: Sequence[Reported]) -> Cause:
    return Cause(one_line(group[0].finding.cause), [_item(choice_view(reported)) for reported in group])


def _without_repeats(findings: Iterable[FindingView]) -> Iterator[FindingView]:
    """Where findings in a row have the same detail, such as how a signature changed, only the first shows it."""
    previous = ""
    for finding in findings:
        if finding.detail and finding.detail == previous:
            yield replace(finding, brief=finding.brief.removesuffix(f"; {finding.detail}"))
        else:
            yield finding
        previous = finding.detail


def _with_waive_command(cause: Cause, group: Sequence[Reported], next_steps: NextSteps) -> Cause:
    together = [reported for reported in group if reported.blocks and reported.goes_with_cause]
    if len(together) < 2:
        return cause
    names = [reported.commit for reported in group if reported.commit][:1]
    if not names and len(together) <= _MAX_IDS:
        names = [reported.id for reported in together]
    if not names:
        return cause
    waives = f"To waive these {len(group):,}" if together == group else "To waive these, apart from the scars"
    return replace(cause, command=next_steps.waive(names), waives=waives)


def _commit_ids(outcome: Outcome) -> dict[str, str]:
    sides = outcome.review.plan.survey.sides
    commits = {"fork": sides.fork, "upstream": sides.upstream, "base": sides.base, "commit": outcome.commit}
    return {name: oid[:10] for name, oid in commits.items() if oid}


def _remarks(outcome: Outcome) -> list[str]:
    sides = outcome.review.plan.survey.sides
    remarks = [f"Offers again what {oid[:10]} brought, which was undone." for oid in sides.redoes]
    if sides.true_base:
        remarks.append(
            f"The fork already holds upstream up to {sides.base[:10]}, from a squashed sync or picked commits. "
            f"That is the true base; git's is {sides.bases[0][:10]}."
        )
    if fixes := outcome.review.decisions.fixes:
        remarks.append(_describe_fixes(fixes.values()))
    if outcome.stage in ("open", "staged") and (drafted := agents_files(outcome.review.decisions)):
        files = f"{count(len(drafted), 'file')} ({name_some(drafted)})"
        remarks.append(one_line(f"An agent drafted {files}. Read them before the commit: merge status --diff"))
    return remarks + [block(remark) for remark in outcome.all_remarks]


def _describe_fixes(fixes: Collection[Fix]) -> str:
    paths = {path for fix in fixes for path in fix.after}
    return one_line(f"{count(len(fixes), 'repair')} made in {name_some(paths)}. To take back: merge fix --undo")


def _verdict(outcome: Outcome) -> tuple[Tone, str]:
    if outcome.stage == "rolled_back":
        return "bad", "Rolled back"
    if outcome.review.scan.vetoes:
        return "bad", "Vetoed"
    if outcome.stage == "up_to_date":
        return "good", "Already up to date"
    if outcome.verdict == "needs_decision":
        return "warn", "Needs a decision"
    if outcome.stage == "refused":
        return "warn", "Commit refused"
    return "good", "All clear"


def _summary(outcome: Outcome) -> str:
    """The story tells the rest."""
    if outcome.stage != "up_to_date":
        return _STAGES.get(outcome.stage, "").format(outcome.noun)
    if vetoes := folded(outcome.review.scan.vetoes):
        return f"There is nothing new to merge, but the branch has {count(len(vetoes), 'veto', 'vetoes')}."
    return "There was nothing to merge."


def gaps_of(unchecked: Iterable[UncheckedView]) -> list[Gap]:
    by_reason: dict[str, list[UncheckedView]] = defaultdict(list)
    for item in unchecked:
        by_reason[item.reason].append(item)
    gaps = []
    for reason, items in by_reason.items():
        scanners = _distinct(item.scanner for item in items)
        paths = _distinct(item.path for item in items)
        gaps.append(Gap(one_line(reason), scanners, paths))
    return gaps


def _distinct(names: Iterable[str]) -> list[str]:
    return [one_line(name) for name in dict.fromkeys(names) if name]


def _checks(review: Review) -> Iterator[Check]:
    # While a question is open, no scanner has seen the final result.
    nothing: tuple[Tone, str] = ("plain", "nothing so far") if review.questions else ("good", "passed")
    for name, note in review.scan.notes.items():
        yield Check(one_line(name), _results(review.scan, name) or [nothing], one_line(note))


def _results(scan: Scan, scanner: str) -> list[tuple[Tone, str]]:
    findings = folded(reported for reported in scan.findings if reported.scanner == scanner)
    results: list[tuple[Tone, str]] = []
    if vetoes := [reported for reported in findings if reported.blocks]:
        results.append(("bad", count(len(vetoes), "veto", "vetoes")))
    if warnings := [reported for reported in findings if _is_open_warning(reported)]:
        results.append(("warn", count(len(warnings), "warning")))
    if waived := [reported for reported in findings if reported.waiver is not None]:
        results.append(("plain", f"{len(waived):,} waived"))
    if unchecked := [item for name, item in scan.unchecked if name == scanner]:
        results.append(("warn", f"{len(unchecked):,} unchecked"))
    return results


def _reach(scan: Scan) -> Iterator[tuple[str, str, str]]:
    for item in sorted(scan.reach, key=lambda item: -len(item.users) - len(item.further)):
        users = one_line(item.users[0]) if len(item.users) == 1 else count(len(item.users), "file")
        if item.further:
            users += f", and through them {len(item.further):,} more"
        yield one_line(item.name), one_line(item.path), users


def _folders(review: Review, risky: Iterable[RoutedFile]) -> list[Folder]:
    """`risky` has the riskiest first, and so has the result."""
    by_folder: dict[str, list[RoutedFile]] = defaultdict(list)
    for file in risky:
        by_folder[file.change.path.rpartition("/")[0] or "."].append(file)
    folders = []
    for name, files in by_folder.items():
        questions = [file for file in files if file.change.path in review.questions]
        folders.append(Folder(f"{one_line(name)}/", files[0].risk, len(files), len(questions)))
    return sorted(folders, key=lambda folder: (-round(folder.risk, 2), -folder.files))


def _counts(review: Review) -> dict[str, dict[str, int]]:
    survey, files = review.plan.survey, review.plan.files.values()
    categories: Counter[str] = Counter(file.change.category for file in files)
    categories["A"] = len(survey.fork.keys() - {file.change.fork_path for file in files})
    lanes = Counter(file.lane for file in files)
    by_category = {f"{letter} {name}": categories[letter] for letter, name in CATEGORY_LABELS.items()}
    return {
        "Files by category": by_category | {"git conflicts": len(survey.git_conflicts)},
        "Files by lane": {label: lanes[lane] for lane, label in LANE_LABELS.items()},
    }
