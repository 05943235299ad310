"""The view model of one file in the review page."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from merge_system.decide.conflict_answers import PICKS, OpenConflicts, picked
from merge_system.decide.decisions import (
    Decisions,
    Plan,
    WouldReplaceEdits,
    answer,
    file_state,
    is_hand_edited,
    open_conflicts,
    with_hand_edits,
)
from merge_system.decide.questions import store
from merge_system.decide.review import Review
from merge_system.errors import MergeError
from merge_system.git.history import Commit
from merge_system.git.objects import EXECUTABLE, SUBMODULE, SYMLINK, Blobs, Entry
from merge_system.git.trailers import Answer
from merge_system.git.versions import Version, Versions, file_versions
from merge_system.report.view_model import FileView, ReviewView
from merge_system.text.diff import is_binary
from merge_system.text.display import block, one_line
from merge_system.text.draft import Draft
from merge_system.text.editing import shown_lines
from merge_system.web.columns import Columns, Row
from merge_system.web.highlight import Code
from merge_system.web.views import Data

_PER_CONFLICT = "conflicts"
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


def file_view(review: Review, blobs: Blobs, path: str, show: str | None, opened: Collection[int]) -> Data:
    """`show` is an answer to preview, _PER_CONFLICT, or empty for the file as it is. None lets the server pick."""
    plan, decisions = review.plan, review.decisions
    view = ReviewView(review, blobs)
    # A finding may be in a file on which the sides agree.
    file = view.file(path) if path in plan.files else None
    conflicts = open_conflicts(plan, decisions, blobs, path)
    options = _options(review, view, blobs, path)
    show = _what_to_show(review, path, show, conflicts, options)
    draft = conflicts.draft if conflicts and show == _PER_CONFLICT else None
    versions = file_versions(blobs, view.inputs(path), _result_entry(review, blobs, path, show))
    blobs.prefetch(version.entry for version in versions)
    rows = _rows(review, path, versions, draft, opened)
    return {
        "path": path,
        "shown": one_line(path),
        "show": show,
        "seen": file_state(plan, decisions, path),
        "rows": rows,
        "versions": _describe_versions(file, versions),
        "conflicts": list(_conflicts(review, blobs, path, draft)) if draft and rows is not None else [],
        "openConflicts": {"numbers": list(conflicts.numbers), "total": conflicts.total} if conflicts else None,
        "answer": _answer(review.answers.get(path)),
        "isEdited": is_hand_edited(plan, decisions, blobs, path),
        "canReset": path in decisions.answers or path in decisions.edits,
        "notes": _notes(decisions.problems.get(path, ""), file),
        "options": options,
        "commits": {side: _commits(commits) for side, commits in view.commits(path).items()},
        **_assessment(file),
    }


def _what_to_show(
    review: Review, path: str, asked: str | None, conflicts: OpenConflicts | None, options: Sequence[Data]
) -> str:
    show = asked or ""
    if asked is None and path in review.questions and path not in review.decisions.edits:
        show = review.questions[path].recommended or (_PER_CONFLICT if conflicts else "")
    if any(option["choice"] == show and option["isBlocked"] for option in options):
        return ""
    return show


def _result_entry(review: Review, blobs: Blobs, path: str, show: str) -> Entry | None:
    if show in ("", _PER_CONFLICT):
        return review.result.get(path)
    return answer(review.plan, review.decisions, path, show, blobs=blobs).edits.get(path)


def _rows(
    review: Review, path: str, versions: Versions, draft: Draft | None, opened: Collection[int]
) -> list[Row] | None:
    """None unless all four versions are text."""
    if versions.unreadable or any(map(is_binary, versions.contents())):
        return None
    wanted = {item.finding.line or 0 for item in review.scan.findings if item.finding.path == path}
    return Columns(path, versions.inputs(), draft or versions.result.content).rows(wanted, opened)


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


def _conflicts(review: Review, blobs: Blobs, path: str, draft: Draft) -> Iterator[Data]:
    """For each conflict, the lines that each choice would give."""
    picks = dict(PICKS)
    # With one conflict the choice is the answer, and the answer `proposal` may be a model's text and not this guess.
    whole = review.plan.options(path).get("proposal")
    if len(draft.regions) == 1 and whole and blobs.read(whole.get(path)) != picked(draft, "proposal"):
        del picks["proposal"]
    for region in draft.regions:
        choices: Data = {}
        for name, pick in picks.items():
            text = pick(region)
            if text is not None:
                choices[name] = Code(path, shown_lines(text)).runs(slice(None))
        yield choices


def content_for(plan: Plan, decisions: Decisions, blobs: Blobs, path: str, choice: str) -> bytes:
    """The text that an edit starts from. A choice for each conflict may leave some open."""
    conflicts = open_conflicts(plan, decisions, blobs, path)
    words = choice.split(",")
    if not choice:
        content = blobs.read(plan.entry(decisions, path))
    elif conflicts is None or all(words) or len(words) != conflicts.total:
        content = blobs.read(answer(plan, decisions, path, choice, blobs=blobs).edits.get(path))
    else:
        own = ",".join(words[number] for number in conflicts.numbers)
        content = picked(conflicts.draft, own, may_stay_open=True)
        # The question's own draft knows nothing of what was edited after an earlier answer.
        if content is not None and conflicts.draft is plan.questions[path].draft:
            entry = store(plan.survey.blobs, plan.files[path].change, content)
            content = blobs.read(with_hand_edits(plan, decisions, blobs, path, entry))
    if content is None or is_binary(content):
        raise MergeError(f"{path} cannot be edited as text.")
    return content
