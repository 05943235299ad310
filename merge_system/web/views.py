"""What the review page is shown: the state of the merge, and one file."""

from collections.abc import Collection, Iterator

from msgspec.structs import asdict

from merge_system.decide.drops import commits_behind, describe_drops
from merge_system.decide.picks import PICKS, picked
from merge_system.decide.questions import grouped
from merge_system.errors import MergeError
from merge_system.git.objects import Blobs, Entry
from merge_system.outcome import Outcome
from merge_system.pipeline import Review
from merge_system.plan.sides import SIDES
from merge_system.scan.host import Reported
from merge_system.text.diff import is_binary
from merge_system.text.display import block, one_line
from merge_system.text.draft import Draft
from merge_system.text.editing import shown_lines
from merge_system.trailers import fingerprint
from merge_system.web.columns import Columns
from merge_system.web.highlight import Code

Data = dict[str, object]

_PER_CONFLICT = "conflicts"
_MAX_COMMITS = 8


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
        "message": one_line(finding.message.removesuffix(f"; {finding.cause}")),
        "cause": one_line(finding.cause),
        "state": "waived" if reported.waiver else finding.severity,
        "waiver": one_line(reported.waiver or ""),
    }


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
        "unchecked": [tuple(map(one_line, (name, item.path, item.reason))) for name, item in review.scan.unchecked],
        "scanners": {one_line(name): one_line(note) for name, note in review.scan.notes.items()},
        "logs": [one_line(f"{log.label}: {log.path}") for log in review.scan.logs],
    }


def _version(review: Review) -> int:
    """Changes with whatever the page must draw again. Small enough for JavaScript to hold exactly."""
    parts = (review.result.items(), review.questions, (veto.id for veto in review.scan.vetoes))
    return hash(tuple(map(frozenset, parts))) % 2**40


def _entry_for(review: Review, path: str, choice: str) -> Entry | None:
    """The file as `choice` would make it; without one, as it is."""
    if not choice:
        return review.result.get(path)
    if (edits := review.plan.edits_for(path, choice)) is None:
        raise MergeError(f"'{choice}' is no answer for {path}.")
    return edits.get(path)


def content_for(review: Review, blobs: Blobs, path: str, choice: str) -> bytes:
    """As `_entry_for`, but a choice for each conflict may leave some open."""
    question = review.plan.questions.get(path)
    if question and question.draft and "," in choice:
        content = picked(question.draft, choice, may_stay_open=True)
    else:
        content = blobs.read(_entry_for(review, path, choice))
    if content is None or is_binary(content):
        raise MergeError(f"{path} cannot be edited as text.")
    return content


def file_view(review: Review, blobs: Blobs, path: str, show: str | None, opened: Collection[int]) -> Data:
    """`show` is an answer to preview, _PER_CONFLICT, or empty for the file as it is. None takes what suits."""
    plan = review.plan
    survey, file, question = plan.survey, plan.files.get(path), plan.questions.get(path)
    draft = question.draft if question else None
    if show is None:
        untouched = question is not None and path in review.questions and path not in review.decisions.edits
        show = (question.recommended or _PER_CONFLICT * bool(draft)) if untouched and question else ""
    draft = draft if show == _PER_CONFLICT else None
    entries = file.change.versions if file else [tree.get(path) for tree in (survey.base, survey.fork, survey.upstream)]
    entries = [*entries, _entry_for(review, path, "" if show == _PER_CONFLICT else show)]
    blobs.prefetch(entries)
    contents = list(map(blobs.read, entries))
    texts = [content for content in contents if content is not None and not is_binary(content)]
    wanted = {item.finding.line or 0 for item in review.scan.findings if item.finding.path == path}
    rows = Columns(path, texts[:3], draft or texts[3]).rows(wanted, opened) if len(texts) == 4 else None
    names = (file.change.base_path, file.change.fork_path, file.change.upstream_path) if file else (path,) * 3
    answer = review.answers.get(path)
    notes = {"Why this is still open": review.decisions.problems.get(path, "")}
    notes |= plan.counsel[path].notes if path in plan.counsel else {}
    return {
        "path": path,
        "shown": one_line(path),
        "show": show,
        "seen": fingerprint(review.result.get(path)),
        "rows": rows,
        "versions": [
            _describe(entry, content, name if name != path else None)
            for entry, content, name in zip(entries, contents, (*names, path), strict=True)
        ],
        "conflicts": list(_conflicts(review, blobs, path, draft)) if draft and rows is not None else [],
        "hasConflicts": bool(question and question.draft),
        "risk": file and {"score": file.risk, "factors": asdict(file.factors), "reason": one_line(file.reason)},
        "answer": answer
        and {"choice": one_line(answer.choice), "reason": one_line(answer.reason), "by": answer.source},
        "notes": [(title, block(text)) for title, text in notes.items() if text],
        "recommended": question and question.recommended,
        "evidence": one_line(question.evidence) if question else "",
        "options": [
            (choice, one_line(describe_drops(blobs, question, choice)) if question else "")
            for choice in (question.offered if question else plan.options(path))
        ],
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
