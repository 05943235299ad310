"""The view model of one file in the review page."""

from collections.abc import Collection, Iterable, Sequence

from merge_system.decide.decisions import WouldReplaceEdits, answer, file_state, is_hand_edited
from merge_system.decide.review import Review
from merge_system.decide.worksheet import entry_for, usual_show, worksheet
from merge_system.git.history import Commit
from merge_system.git.objects import EXECUTABLE, SUBMODULE, SYMLINK, Blobs
from merge_system.git.trailers import Answer
from merge_system.git.versions import Version, Versions, file_versions
from merge_system.report.view_model import FileView, ReviewView
from merge_system.text.diff import is_binary
from merge_system.text.display import block, one_line
from merge_system.web.columns import Columns, Row
from merge_system.web.views import Data
from merge_system.web.worksheet_view import worksheet_view

_MAX_COMMITS = 8


def drops_view(review: Review, blobs: Blobs, paths: Iterable[str]) -> list[Data]:
    """For an answer to many files at once: what it would do to each that is still open."""
    view = ReviewView(review, blobs)
    files = [view.file(path) for path in paths if path in review.questions]
    blobs.prefetch(entry for file in files for entry in file.change.versions)
    return [
        {
            "path": file.path,
            "shown": one_line(file.path),
            "seen": file_state(review.plan, review.decisions, file.path),
            "isEdited": is_hand_edited(review.plan, review.decisions, blobs, file.path),
            "recommended": file.recommended,
            "options": _options(review, view, blobs, file.path),
        }
        for file in files
    ]


def _options(review: Review, view: ReviewView, blobs: Blobs, path: str) -> list[Data]:
    """Each answer that is offered, what it drops, and whether hand edits stand in its way."""
    options: list[Data] = []
    for choice, drops in view.drops(path).items():
        is_blocked = False
        try:
            answer(review.plan, review.decisions, path, choice, blobs=blobs)
        except WouldReplaceEdits:
            is_blocked = True
        options.append({"choice": choice, "drops": one_line(drops), "isBlocked": is_blocked})
    return options


def file_view(review: Review, blobs: Blobs, path: str, show: str) -> Data:
    """`show` is what the result starts from, as in a worksheet. If it is empty, the file's state decides."""
    plan, decisions = review.plan, review.decisions
    view = ReviewView(review, blobs)
    # A finding may be in a file on which the sides agree.
    file = view.file(path) if path in plan.files else None
    question = plan.questions.get(path)
    show = show or usual_show(plan, decisions, blobs, path)
    versions = _versions(review, blobs, path, show)
    sheet = worksheet(plan, decisions, blobs, path, show)
    return {
        "path": path,
        "shown": one_line(path),
        "show": sheet.show if sheet else show,
        "seen": file_state(plan, decisions, path),
        "worksheet": worksheet_view(plan, decisions, blobs, sheet) if sheet else None,
        "versions": _describe_versions(file, versions),
        "hasConflicts": bool(question and question.draft),
        "isAsked": path in review.questions,
        "isSettled": question is None or path in plan.standing.answers,
        "answer": _answer(review.answers.get(path)),
        "isEdited": is_hand_edited(plan, decisions, blobs, path),
        "canReset": path in decisions.answers or path in decisions.edits,
        "notes": _notes(decisions.problems.get(path, ""), file),
        "options": _options(review, view, blobs, path),
        "commits": {side: _commits(commits) for side, commits in view.commits(path).items()},
        **_assessment(file),
    }


def rows_view(review: Review, blobs: Blobs, path: str, show: str, opened: Collection[int]) -> list[Row] | None:
    """The four versions side by side. None unless all are text."""
    versions = _versions(review, blobs, path, show)
    if versions.unreadable or any(map(is_binary, versions.contents())):
        return None
    wanted = {item.finding.line or 0 for item in review.scan.findings if item.finding.path == path}
    return Columns(path, versions.inputs(), versions.result.content).rows(wanted, opened)


def _versions(review: Review, blobs: Blobs, path: str, show: str) -> Versions:
    result = entry_for(review.plan, review.decisions, blobs, path, show)
    versions = file_versions(blobs, ReviewView(review, blobs).inputs(path), result)
    blobs.prefetch(version.entry for version in versions)
    return versions


def _assessment(file: FileView | None) -> Data:
    if file is None:
        return {"risk": None, "recommended": None, "evidence": ""}
    return {
        "risk": {"score": file.risk, "factors": file.factors, "reason": one_line(file.reason)},
        "recommended": file.recommended,
        "evidence": one_line(file.question.evidence) if file.question else "",
    }


def _answer(given: Answer | None) -> Data | None:
    if given is None:
        return None
    return {"choice": one_line(given.choice), "reason": one_line(given.reason), "by": given.source}


def _notes(problem: str, file: FileView | None) -> list[tuple[str, str]]:
    notes = {"Why this is still open": problem}
    if file and file.advice:
        notes |= file.advice.notes
    return [(title, block(text)) for title, text in notes.items() if text]


def _commits(commits: Sequence[Commit]) -> list[tuple[str, str, str]]:
    return [
        (commit.oid[:10], one_line(commit.subject), one_line(f"{commit.author}, {commit.date}"))
        for commit in commits[:_MAX_COMMITS]
    ]


def _describe_versions(file: FileView | None, versions: Versions) -> list[str]:
    other_names: list[str | None] = [None] * len(versions)
    if file:
        names = (file.change.base_path, file.change.fork_path, file.change.upstream_path, file.path)
        other_names = [None if name == file.path else name for name in names]
    return [_describe(version, name) for version, name in zip(versions, other_names, strict=True)]


def _describe(version: Version, other_name: str | None) -> str:
    """What is unusual about a version, for the head of its column."""
    entry = version.entry
    if entry is None:
        return "no such file"
    facts = [one_line(other_name)] if other_name else []
    kinds = {EXECUTABLE: "executable", SYMLINK: "link", SUBMODULE: f"submodule at {entry.oid[:10]}"}
    if entry.mode in kinds:
        facts.append(kinds[entry.mode])
    if version.unreadable and entry.is_file:
        facts.append("too large, or not in this clone")
    elif is_binary(version.content):
        facts.append(f"binary, {len(version.content):,} bytes, {entry.oid[:7]}")
    elif b"\r\n" in version.content:
        facts.append("CRLF")
    return ", ".join(facts)
