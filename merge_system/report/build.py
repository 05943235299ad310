"""Making the view of a merge."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import asdict, replace

from merge_system.decide.question_details import commits_behind, describe_drops, read_histories
from merge_system.decide.questions import Question, grouped
from merge_system.decide.route import LANES, RoutedFile
from merge_system.pipeline import Review
from merge_system.plan.sides import SIDES
from merge_system.report.outcome import Outcome
from merge_system.report.quotes import quote_of
from merge_system.report.snippets import Budget, SnippetMaker, patch_snippet
from merge_system.report.terminal_layout import ACTORS
from merge_system.report.view_model import (
    Cause,
    Check,
    File,
    FindingItem,
    Folder,
    Gap,
    Group,
    Place,
    Snippet,
    Tone,
    View,
)
from merge_system.scan.fixes.offers import patches_for
from merge_system.scan.runner import Reported, Scan, by_cause
from merge_system.text.display import block, count, one_line

_MAX_COMMITS = 3
_MAX_IDS = 8
# Up to the first semicolon outside quoted code.
_FIRST_CLAUSE = re.compile(r"(?:[^`;]|`[^`]*`)*+(?=; )")
_MAX_PATCHES = 200
_CATEGORIES = {"A": "same", "B": "upstream only", "C": "both changed", "D": "one side lacks", "E": "fork only"}
_TITLES = {"planned": "Dry run", "verified": "Verify"}
_STAGES = {
    "planned": "Nothing was changed.",
    "open": "The merge is in progress.",
    "staged": "The merge is not committed yet.",
    "refused": "All was clear, but a hook or a signer refused the commit.",
    "committed": "The merge is committed.",
    "rolled_back": "The check after the merge failed.",
}


def outcome_view(outcome: Outcome, *, detailed: bool = True) -> View:
    """Unless `detailed`, no file and no history is read."""
    review = outcome.review
    scan, sides = review.scan, review.plan.survey.sides
    files = review.plan.files.values()
    risky = sorted(
        (
            file
            for file in files
            if file.lane in ("auto_risky", "human_required")
            or file.change.path in review.questions
            or file.change.path in review.plan.survey.git_conflicts
        ),
        key=lambda file: -file.risk,
    )
    builder = _Builder(review, risky if detailed else None)
    tone, verdict, summary = _verdict(outcome)
    commits = {"fork": sides.fork, "upstream": sides.upstream, "base": sides.base, "commit": outcome.commit}
    remarks = [f"Offers again what {oid[:10]} brought, which was undone." for oid in sides.redoes]
    if sides.true_base:
        remarks.append(
            f"The fork already holds upstream up to {sides.base[:10]}, from a squashed sync or picked commits. "
            f"That is the true base; git's is {sides.bases[0][:10]}."
        )
    return View(
        title=_TITLES.get(outcome.stage, "Merge"),
        ref=one_line(outcome.ref),
        commits={name: oid[:10] for name, oid in commits.items() if oid},
        tone=tone,
        verdict=verdict,
        summary=summary,
        remarks=[*remarks, *map(block, outcome.all_remarks)],
        vetoes=builder.causes(scan.vetoes),
        questions=[builder.group(group) for group in grouped(review.questions.values())],
        unchecked=gaps_of((scanner, item.path, item.reason) for scanner, item in scan.unchecked),
        warnings=builder.causes(f for f in scan.findings if f.finding.severity == "warning" and f.waiver is None),
        waived=builder.causes(f for f in scan.findings if f.waiver is not None),
        choices=[_choices(group) for group in by_cause(scan.all_choices)],
        merged=[builder.file(file) for file in risky if file.change.path not in review.questions],
        sensitive=[
            one_line(f.change.path) for f in files if f.sensitive and not f.ask and f.change.changed_by("upstream")
        ],
        reach=list(_reach(scan)),
        folders=_folders(review, risky),
        checks=list(_checks(scan)),
        logs={one_line(log.label): f"logs/{log.path.name}" for log in scan.logs},
        counts={} if outcome.stage == "up_to_date" else _counts(review),
    )


class _Builder:
    """With `files`, the view gets their text, drops and commits, which are read in bulk first."""

    def __init__(self, review: Review, files: Sequence[RoutedFile] | None) -> None:
        self._review, self._survey = review, review.plan.survey
        self._detailed = files is not None
        self._budget, self._snippet_maker = Budget(), SnippetMaker(review)
        self._patches = patches_for(review, review.scan.findings) if self._detailed else {}
        self._patches_shown = 0
        if files:
            self._snippet_maker.prefetch(files)
            read_histories(self._survey, [question.file.change for question in review.questions.values()])

    def causes(self, findings: Iterable[Reported]) -> list[Cause]:
        causes = []
        for group in by_cause(findings):
            items = _without_repeats([self._item(reported) for reported in group])
            cause = Cause(one_line(group[0].finding.cause), items)
            causes.append(_with_command(cause, group))
        return causes

    def _item(self, reported: Reported) -> FindingItem:
        item = _item(reported)
        if reported.id not in self._patches or self._patches_shown >= _MAX_PATCHES:
            return item
        self._patches_shown += 1
        return replace(item, snippets=self._budget.take(self._fix(reported)))

    def _fix(self, reported: Reported) -> Iterator[Snippet]:
        yield from patch_snippet(f"patches/{reported.id}.patch fixes it", self._patches[reported.id])

    def group(self, questions: Sequence[Question]) -> Group:
        files = [self._question(question) for question in questions]
        agreed = all(file.recommended == files[0].recommended for file in files)
        name = one_line(questions[0].group or "") if len(files) > 1 else ""
        return Group(name, files, max(file.risk for file in files), files[0].recommended * agreed)

    def file(self, file: RoutedFile) -> File:
        path = file.change.path
        resolver = self._review.resolver(path) or ""
        if answer := self._review.answers.get(path):
            resolver += f": {answer.choice}"
        return File(
            Place(path),
            file.risk,
            ", ".join(f"{name.replace('_', ' ')} {value:.2f}" for name, value in asdict(file.factors).items()),
            one_line(file.reason),
            one_line(resolver),
            snippets=self._budget.take(self._snippet_maker.of(file)) if self._detailed else (),
        )

    def _question(self, question: Question) -> File:
        file = replace(
            self.file(question.file),
            place=Place(question.path, next(question.draft.located())[0] if question.draft else None),
            recommended=question.recommended or "",
            evidence=one_line(question.evidence),
        )
        if not self._detailed:
            return file
        drops = {choice: one_line(describe_drops(self._survey.blobs, question, choice)) for choice in question.offered}
        return replace(file, drops=drops, commits=dict(self._commits(question)))

    def _commits(self, question: Question) -> Iterator[tuple[str, list[str]]]:
        for side in SIDES:
            if commits := commits_behind(self._survey, question.file.change, side):
                more = [f"… and {len(commits) - _MAX_COMMITS:,} more"] * (len(commits) > _MAX_COMMITS)
                yield side, [*(one_line(commit.describe()) for commit in commits[:_MAX_COMMITS]), *more]


def _item(reported: Reported) -> FindingItem:
    finding = reported.finding
    return FindingItem(
        reported.id,
        one_line(reported.scanner),
        finding.severity,
        Place(finding.path, finding.line),
        one_line(finding.message),
        one_line(reported.brief),
        None if reported.waiver is None else one_line(reported.waiver),
        quote=quote_of(reported),
    )


def chosen_by(choice: Reported) -> str:
    actor = ACTORS.get(choice.decided_by, choice.decided_by)
    return f"Chosen by {actor}: {one_line(choice.reason)}" if choice.reason else f"Chosen by {actor}"


def _choices(group: Sequence[Reported]) -> Cause:
    items = [replace(_item(reported), severity="choice", note=chosen_by(reported)) for reported in group]
    return Cause(one_line(group[0].finding.cause), items)


def _without_repeats(items: Sequence[FindingItem]) -> list[FindingItem]:
    """Where messages in a row end in the same clause, such as how a signature changed, only the first shows it."""
    shown = []
    previous = ""
    for item in items:
        start = _FIRST_CLAUSE.match(item.brief)
        rest = item.brief[start.end() :] if start else ""
        if rest and rest == previous:
            item = replace(item, brief=item.brief.removesuffix(rest))
        shown.append(item)
        previous = rest
    return shown


def _with_command(cause: Cause, group: Sequence[Reported]) -> Cause:
    together = [reported for reported in group if reported.blocks and reported.goes_with_cause]
    if len(together) < 2:
        return cause
    names = next((reported.commit for reported in group if reported.commit), "")
    if not names and len(together) <= _MAX_IDS:
        names = " ".join(reported.id for reported in together)
    if not names:
        return cause
    waives = f"To waive these {len(group):,}" if together == group else "To waive these, apart from the scars"
    return replace(cause, command=f'merge waive {names} --reason "…"', waives=waives)


def _verdict(outcome: Outcome) -> tuple[Tone, str, str]:
    review = outcome.review
    if outcome.stage == "up_to_date" and review.scan.vetoes:
        vetoed = count(len(review.scan.vetoes), "veto", "vetoes")
        return "bad", "Vetoed", f"There is nothing new to merge, but the branch has {vetoed}."
    if outcome.stage == "up_to_date":
        return "good", "Already up to date", "There was nothing to merge."
    groups, vetoes = len(grouped(review.questions.values())), len(review.scan.vetoes)
    open_items = [
        count(vetoes, "veto", "vetoes") * bool(vetoes),
        f"{count(groups, 'question')} about {count(len(review.questions), 'file')}" * bool(groups),
    ]
    sentences = [
        f"{' and '.join(filter(None, open_items)) or 'No veto and no open question'}.",
        "Not everything could be checked." * bool(review.scan.unchecked),
        _STAGES.get(outcome.stage, ""),
    ]
    summary = " ".join(filter(None, sentences))
    if outcome.stage == "rolled_back":
        return "bad", "Rolled back", summary
    if vetoes:
        return "bad", "Vetoed", summary
    if groups:
        return "warn", "Needs a decision", summary
    return ("warn", "Commit refused", summary) if outcome.stage == "refused" else ("good", "All clear", summary)


def gaps_of(unchecked: Iterable[tuple[str, str, str]]) -> list[Gap]:
    by_reason: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for scanner, name, reason in unchecked:
        by_reason[reason].append((scanner, name))
    return [
        Gap(one_line(reason), *([one_line(x) for x in dict.fromkeys(row) if x] for row in zip(*items, strict=True)))
        for reason, items in by_reason.items()
    ]


def _checks(scan: Scan) -> Iterator[Check]:
    for name, note in scan.notes.items():
        own = [reported for reported in scan.findings if reported.scanner == name]
        tallies: list[tuple[Tone, int, str, str]] = [
            ("bad", sum(item.blocks for item in own), "veto", "vetoes"),
            ("warn", sum(item.finding.severity == "warning" and item.waiver is None for item in own), "warning", ""),
            ("plain", sum(item.waiver is not None for item in own), "waived", "waived"),
            ("warn", sum(scanner == name for scanner, _ in scan.unchecked), "unchecked", "unchecked"),
        ]
        results = [(tone, count(number, one, many)) for tone, number, one, many in tallies if number]
        yield Check(one_line(name), results or [("good", "passed")], one_line(note))


def _reach(scan: Scan) -> Iterator[tuple[str, str, str]]:
    for item in sorted(scan.reach, key=lambda item: -len(item.users) - len(item.further)):
        users = one_line(item.users[0]) if len(item.users) == 1 else count(len(item.users), "file")
        further = f", and through them {len(item.further):,} more" * bool(item.further)
        yield one_line(item.name), one_line(item.path), users + further


def _folders(review: Review, risky: Sequence[RoutedFile]) -> list[Folder]:
    """`risky` has the riskiest first, and so has the result."""
    folders: dict[str, list[RoutedFile]] = defaultdict(list)
    for file in risky:
        folders[file.change.path.rpartition("/")[0] or "."].append(file)
    return [
        Folder(f"{one_line(name)}/", files[0].risk, len(files), sum(f.change.path in review.questions for f in files))
        for name, files in sorted(folders.items(), key=lambda item: (-round(item[1][0].risk, 2), -len(item[1])))
    ]


def _counts(review: Review) -> dict[str, dict[str, int]]:
    survey, files = review.plan.survey, review.plan.files.values()
    categories: Counter[str] = Counter(file.change.category for file in files)
    categories["A"] = len(survey.fork.keys() - {file.change.fork_path for file in files})
    lanes = Counter(file.lane for file in files)
    by_category = {f"{letter} {name}": categories[letter] for letter, name in _CATEGORIES.items()}
    return {
        "Files by category": by_category | {"git conflicts": len(survey.git_conflicts)},
        "Files by lane": {lane: lanes[lane] for lane in LANES},
    }
