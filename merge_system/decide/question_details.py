"""What a person is told about a question: the commits behind it, and what each answer would drop."""

from collections.abc import Collection
from weakref import WeakKeyDictionary

from merge_system.decide.dropped_lines import Dropped, dropped_lines
from merge_system.decide.questions import Question
from merge_system.decide.route import RoutedFile
from merge_system.git.history import Commit
from merge_system.git.objects import Blobs, Entry
from merge_system.git.versions import file_versions
from merge_system.plan.sides import SIDE_NAMES, SIDES, Side
from merge_system.plan.survey import FileChange, Survey
from merge_system.text.display import count
from merge_system.text.secrets import excerpt

# The sheet and each report ask about the same answers.
_KNOWN: WeakKeyDictionary[Blobs, dict[object, Dropped]] = WeakKeyDictionary()


def read_histories(survey: Survey, changes: Collection[FileChange]) -> None:
    """All at once, before a loop over `commits_behind`."""
    for side in SIDES:
        survey.history[side].touches({name for change in changes for name in change.names})


def commits_behind(survey: Survey, change: FileChange, side: Side) -> list[Commit]:
    """Newest first. Merges count only where nothing else touched the file."""
    touches = survey.history[side].touches(change.names)
    commits = list(dict.fromkeys(touch.commit for made in touches.values() for touch in made))
    return [commit for commit in commits if len(commit.parents) == 1] or commits


def describe_drops(blobs: Blobs, question: Question, choice: str) -> str:
    edits = question.options[choice]
    if question.file.ask == "placement":
        kept = [path for path, entry in edits.items() if entry]
        gone = [path for path, entry in edits.items() if entry is None]
        parts = []
        if kept:
            parts.append(f"keeps {', '.join(kept[:5])}")
        if gone:
            parts.append(f"removes {', '.join(gone[:5])}")
        return "; ".join(parts)
    return describe_losses(blobs, question.file, edits[question.path])


def describe_losses(blobs: Blobs, file: RoutedFile, result: Entry | None) -> str:
    """What each side changed in the file, and `result` lacks."""
    dropped = []
    for side in SIDES:
        if file.change.changed_by(side) and (what := _dropped(blobs, file, side, result)):
            dropped.append(f"{SIDE_NAMES[side]}'s {what}")
    if dropped:
        return "; ".join(dropped)
    return "the file" if result is None else "nothing"


def _dropped(blobs: Blobs, file: RoutedFile, side: Side, result: Entry | None) -> str:
    change = file.change
    own = change.entry(side)
    if own == result:
        return ""
    if own is None:
        return "deletion of the file" if change.base else ""
    as_text = file.nature != "binary" and all(entry.is_file for entry in change.versions if entry)
    if not as_text or (change.base is None and result is None):
        return "version of the file"
    missing, restored = _dropped_lines(blobs, file, side, result)
    parts = []
    if missing:
        parts.append(f"{count(len(missing), 'line')}: {excerpt(*missing)}")
    if restored:
        parts.append(f"removal of {count(len(restored), 'line')}: {excerpt(*restored)}")
    if change.base and result and own.mode not in (change.base.mode, result.mode):
        parts.append("change of the file's mode")
    return ", and ".join(parts)


def _dropped_lines(blobs: Blobs, file: RoutedFile, side: Side, result: Entry | None) -> Dropped:
    path, entries = file.change.path, (*file.change.versions, result)
    known = _KNOWN.setdefault(blobs, {})
    if (path, entries, side) not in known:
        versions = file_versions(blobs, file.change.versions, result).contents()
        known[path, entries, side] = dropped_lines(path, versions, side, by_lines=file.nature in ("lock", "generated"))
    return known[path, entries, side]
