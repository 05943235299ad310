"""Diffs of a few lines, for the sheet. Every cut says how much it leaves out."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from merge_system.decide.questions import Question
from merge_system.git.objects import Entry
from merge_system.git.versions import Version
from merge_system.plan.sides import SIDE_NAMES, SIDES
from merge_system.plan.survey import Survey
from merge_system.text import editing
from merge_system.text.diff import hunks, is_binary, split_lines
from merge_system.text.display import count, one_line
from merge_system.text.secrets import mask_secrets

_MAX_RUN = 5
_MAX_ROWS = 20
_MAX_WIDTH = 160


class Change(NamedTuple):
    """One hunk. `line` is where it starts in the new text, and `above` has the line before it, if there is one."""

    line: int
    above: Sequence[str]
    removed: Sequence[str]
    added: Sequence[str]


def shown_lines(content: bytes) -> list[str]:
    """Without secrets and control characters."""
    return editing.shown_lines(mask_secrets(content))


def cut(lines: Sequence[str], limit: int) -> list[str]:
    rows = [line if len(line) <= _MAX_WIDTH else f"{line[:_MAX_WIDTH]}…" for line in lines[: limit + 1]]
    # Saying that one line is left out would take as much room as that line.
    if len(lines) <= limit + 1:
        return rows
    return [*rows[:limit], f"… {count(len(lines) - limit, 'more line')}"]


def changes_between(old: bytes, new: bytes) -> list[Change]:
    before, after = split_lines(old), split_lines(new)
    changes = []
    for hunk in hunks(before, after):
        above = after[max(hunk.new_start - 1, 0) : hunk.new_start]
        runs = (above, before[hunk.old_start : hunk.old_end], after[hunk.new_start : hunk.new_end])
        changes.append(Change(hunk.new_start + 1, *(shown_lines(b"".join(run)) for run in runs)))
    return changes


def changed_rows(changes: Sequence[Change], limit: int) -> list[str]:
    """Only the lines that differ. Added lines get their share of `limit`, however many were removed."""
    removed = [f"-{line}" for change in changes for line in change.removed]
    added = [f"+{line}" for change in changes for line in change.added]
    shown = cut(removed, max(limit // 2 - 1, limit - len(added)))
    return shown + cut(added, max(limit // 2, limit - len(shown)))


def proposal_rows(survey: Survey, question: Question) -> list[str]:
    """A model's choices and new text are confirmed by taking its proposal, so such a proposal is never cut."""
    rows: list[str] = []
    for path, entry in question.options["proposal"].items():
        if entry is None:
            rows.append(f"deletes {one_line(path)}")
            continue
        title, changes = _compare(survey, question, path, entry)
        rows.append(title if path == question.path else f"{one_line(path)}: {title}")
        rows += _whole_rows(changes) if question.drafted else _short_rows(changes)
    return rows


def _compare(survey: Survey, question: Question, path: str, entry: Entry) -> tuple[str, list[Change]]:
    """The proposed file beside the version that gives the shortest diff, with a title that names that version."""
    starts = {"the fork's file": survey.files[path].fork if path in survey.files else survey.fork.get(path)}
    if path == question.path and question.draft:
        starts = {f"{SIDE_NAMES[side]}'s side of each conflict": question.options[side].get(path) for side in SIDES}
    proposed = _text(survey, entry)
    diffs = {}
    for name, start in starts.items():
        old = _text(survey, start)
        if old is None or proposed is None:
            return "it cannot be shown as text", []
        diffs[name] = changes_between(old, proposed)
    same = [name for name in diffs if not diffs[name]]
    different = [name for name in diffs if diffs[name]]
    if not different:
        return f"the same as {same[0]}", []
    name = min(different, key=lambda name: sum(len(change.removed) + len(change.added) for change in diffs[name]))
    return f"compared with {name}:", diffs[name]


def _text(survey: Survey, entry: Entry | None) -> bytes | None:
    version = Version(survey.blobs, entry)
    return None if version.unreadable or is_binary(version.content) else version.content


def _whole_rows(changes: Sequence[Change]) -> Iterator[str]:
    for change in changes:
        yield from cut([_heading(change)], 1)
        yield from (f"-{line}" for line in change.removed)
        yield from (f"+{line}" for line in change.added)


def _short_rows(changes: Sequence[Change]) -> list[str]:
    rows: list[str] = []
    for index, change in enumerate(changes):
        if len(rows) >= _MAX_ROWS:
            rest = changes[index:]
            removed = sum(len(other.removed) for other in rest)
            added = sum(len(other.added) for other in rest)
            return [*rows, f"… {count(len(rest), 'more change')}: {removed:,} removed and {added:,} added lines"]
        rows += cut([_heading(change)], 1)
        rows += cut([f"-{line}" for line in change.removed], _MAX_RUN)
        rows += cut([f"+{line}" for line in change.added], _MAX_RUN)
    return rows


def _heading(change: Change) -> str:
    return f"@@ line {change.line} @@ {''.join(change.above).strip()}"
