"""What the review page is shown: the state of the merge, and one file."""

from collections.abc import Collection, Iterable, Iterator

from msgspec.structs import asdict

from merge_system.commands.open_merge import file_state
from merge_system.decide.conflict_answers import PICKS, picked
from merge_system.decide.decisions import (
    Decisions,
    Plan,
    WouldReplaceEdits,
    answer,
    is_hand_edited,
    open_conflicts,
    with_hand_edits,
)
from merge_system.decide.question_details import commits_behind, describe_drops, describe_losses
from merge_system.decide.questions import grouped, store
from merge_system.errors import MergeError
from merge_system.git.objects import Blobs, Entry
from merge_system.pipeline import Review
from merge_system.plan.sides import SIDES
from merge_system.report.build import chosen_by
from merge_system.report.outcome import Outcome
from merge_system.report.quotes import quote_of
from merge_system.scan.runner import Reported
from merge_system.text.diff import is_binary
from merge_system.text.display import block, one_line
from merge_system.text.draft import Draft
from merge_system.text.editing import shown_lines
from merge_system.web.columns import Columns
from merge_system.web.highlight import Code

Data = dict[str, object]

_PER_CONFLICT = "conflicts"
_MAX_COMMITS = 8
_MAX_QUOTED = 5


def files_view(review: Review) -> list[tuple[str, str, float, str]]:
    """For the map: each path, how it is shown if that differs, its risk, and why."""
    return [
        (path, shown * (shown != path), file.risk, one_line(file.reason))
        for path, file in review.plan.files.items()
        for shown in [one_line(path)]
    ]


def _finding(reported: Reported) -> Data:
    finding = reported.finding
    return {
        "id": reported.id,
        "path": finding.path,
        "shown": one_line(finding.path),
        "line": finding.line,
        "scanner": one_line(reported.scanner),
        "message": one_line(reported.brief),
        "text": quote_of(reported).shortened(_MAX_QUOTED),
        "commit": reported.commit,
        "goesWithCause": reported.goes_with_cause,
        "cause": one_line(finding.cause),
        "state": "waived" if reported.waiver else finding.severity,
        "waiver": one_line(reported.waiver or ""),
    }


def _choice(reported: Reported) -> Data:
    return _finding(reported) | {"state": "choice", "note": chosen_by(reported)}


def state_view(outcome: Outcome) -> Data:
    review = outcome.review
    files, sides, answers = review.plan.files, review.plan.survey.sides, review.answers
    return {
        "ref": one_line(outcome.ref),
        "commits": {name: oid[:10] for name, oid in (("fork", sides.fork), ("upstream", sides.upstream))},
        "version": _version(review),
        "stage": outcome.stage,
        "verdict": review.verdict,
        "commit": outcome.commit,
        "remarks": list(map(block, outcome.all_remarks)),
        "groups": [
            {"name": one_line(group[0].group or ""), "files": [(item.path, item.recommended) for item in group]}
            for group in grouped(review.questions.values())
        ],
        "answered": [
            (path, one_line(answer.choice), answer.source) for path, answer in answers.items() if path in files
        ],
        "risky": [
            path for path, file in files.items() if file.lane == "auto_risky" and not (file.ask or path in answers)
        ],
        "findings": list(map(_finding, review.scan.findings)),
        "dropped": list(map(_finding, review.scan.covered)),
        "choices": list(map(_choice, review.scan.all_choices)),
        "unchecked": [tuple(map(one_line, (name, item.path, item.reason))) for name, item in review.scan.unchecked],
        "scanners": {one_line(name): one_line(note) for name, note in review.scan.notes.items()},
        "logs": [one_line(f"{log.label}: {log.path}") for log in review.scan.logs],
    }


def _version(review: Review) -> int:
    """Changes with whatever the page must draw again. Small enough for JavaScript to hold exactly."""
    parts = (review.result.items(), review.questions, review.answers.items(), (veto.id for veto in review.scan.vetoes))
    return hash(tuple(map(frozenset, parts))) % 2**40


def _entry_for(review: Review, blobs: Blobs, path: str, choice: str) -> Entry | None:
    """The file as `choice` would make it; without one, as it is."""
    if not choice:
        return review.result.get(path)
    return answer(review.plan, review.decisions, path, choice, blobs=blobs).edits.get(path)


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


def _options(review: Review, blobs: Blobs, path: str) -> list[Data]:
    """Each answer that is offered, what it drops, and whether hand edits stand in its way."""
    plan = review.plan
    question = plan.questions.get(path)
    options: list[Data] = []
    for choice in question.offered if question else plan.options(path):
        if question:
            drops = describe_drops(blobs, question, choice)
        else:
            drops = describe_losses(blobs, plan.files[path], plan.options(path)[choice][path])
        is_blocked = False
        try:
            answer(plan, review.decisions, path, choice, blobs=blobs)
        except WouldReplaceEdits:
            is_blocked = True
        options.append({"choice": choice, "drops": one_line(drops), "isBlocked": is_blocked})
    return options


def drops_view(review: Review, blobs: Blobs, paths: Iterable[str]) -> list[Data]:
    """For an answer to many files at once: what it would do to each that is still open."""
    questions = [review.questions[path] for path in paths if path in review.questions]
    blobs.prefetch(entry for question in questions for entry in question.file.change.versions)
    return [
        {
            "path": question.path,
            "shown": one_line(question.path),
            "seen": file_state(review.plan, review.decisions, question.path),
            "isEdited": is_hand_edited(review.plan, review.decisions, blobs, question.path),
            "recommended": question.recommended,
            "options": _options(review, blobs, question.path),
        }
        for question in questions
    ]


def file_view(review: Review, blobs: Blobs, path: str, show: str | None, opened: Collection[int]) -> Data:
    """`show` is an answer to preview, _PER_CONFLICT, or empty for the file as it is. None takes what suits."""
    plan = review.plan
    survey, file, question = plan.survey, plan.files.get(path), plan.questions.get(path)
    conflicts = open_conflicts(plan, review.decisions, blobs, path)
    draft = conflicts.draft if conflicts else None
    options = _options(review, blobs, path)
    if show is None:
        untouched = question is not None and path in review.questions and path not in review.decisions.edits
        show = (question.recommended or _PER_CONFLICT * bool(draft)) if untouched and question else ""
    if any(option["isBlocked"] for option in options if option["choice"] == show):
        show = ""
    draft = draft if show == _PER_CONFLICT else None
    entries = file.change.versions if file else [tree.get(path) for tree in (survey.base, survey.fork, survey.upstream)]
    entries = [*entries, _entry_for(review, blobs, path, "" if show == _PER_CONFLICT else show)]
    blobs.prefetch(entries)
    contents = list(map(blobs.read, entries))
    texts = [content for content in contents if content is not None and not is_binary(content)]
    wanted = {item.finding.line or 0 for item in review.scan.findings if item.finding.path == path}
    rows = Columns(path, texts[:3], draft or texts[3]).rows(wanted, opened) if len(texts) == 4 else None
    names = (file.change.base_path, file.change.fork_path, file.change.upstream_path) if file else (path,) * 3
    given = review.answers.get(path)
    notes = {"Why this is still open": review.decisions.problems.get(path, "")}
    notes |= plan.counsel[path].notes if path in plan.counsel else {}
    return {
        "path": path,
        "shown": one_line(path),
        "show": show,
        "seen": file_state(plan, review.decisions, path),
        "rows": rows,
        "versions": [
            _describe(entry, content, name if name != path else None)
            for entry, content, name in zip(entries, contents, (*names, path), strict=True)
        ],
        "conflicts": list(_conflicts(review, blobs, path, draft)) if draft and rows is not None else [],
        "openConflicts": conflicts and {"numbers": list(conflicts.numbers), "total": conflicts.total},
        "risk": file and {"score": file.risk, "factors": asdict(file.factors), "reason": one_line(file.reason)},
        "answer": given and {"choice": one_line(given.choice), "reason": one_line(given.reason), "by": given.source},
        "isEdited": is_hand_edited(plan, review.decisions, blobs, path),
        "canReset": path in review.decisions.answers or path in review.decisions.edits,
        "notes": [(title, block(text)) for title, text in notes.items() if text],
        "recommended": question and question.recommended,
        "evidence": one_line(question.evidence) if question else "",
        "options": options,
        "commits": {
            side: [
                (commit.oid[:10], one_line(commit.subject), one_line(f"{commit.author}, {commit.date}"))
                for commit in (commits_behind(survey, file.change, side)[:_MAX_COMMITS] if file else ())
            ]
            for side in SIDES
        },
    }


def _describe(entry: Entry | None, content: bytes | None, other_name: str | None) -> str:
    if entry is None:
        return "no such file"
    kind = {"100755": "executable", "120000": "link", "160000": f"submodule at {entry.oid[:10]}"}.get(entry.mode, "")
    if content is None:
        size = "too large, or not in this clone" * entry.is_file
    else:
        size = (
            f"binary, {len(content):,} bytes, {entry.oid[:7]}" if is_binary(content) else "CRLF" * (b"\r\n" in content)
        )
    return ", ".join(filter(None, (one_line(other_name or ""), kind, size)))


def _conflicts(review: Review, blobs: Blobs, path: str, draft: Draft) -> Iterator[Data]:
    """For each conflict, the lines that each choice would give."""
    picks = dict(PICKS)
    # With one conflict the choice is the answer, and the answer `proposal` may be a model's text and not this guess.
    whole = review.plan.options(path).get("proposal")
    if len(draft.regions) == 1 and whole and blobs.read(whole.get(path)) != picked(draft, "proposal"):
        del picks["proposal"]
    for region in draft.regions:
        texts = {name: pick(region) for name, pick in picks.items()}
        yield {
            name: Code(path, shown_lines(text)).runs(slice(None)) for name, text in texts.items() if text is not None
        }
