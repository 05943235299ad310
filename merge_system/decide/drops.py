"""What a person is told about a question: the commits behind it, and what each answer would drop."""

from collections.abc import Collection

from merge_system.decide.questions import Question
from merge_system.decide.route import RoutedFile
from merge_system.git.history import Commit
from merge_system.git.objects import Blobs, Entry
from merge_system.plan.sides import SIDE_NAMES, SIDES, Side
from merge_system.plan.survey import FileChange, Survey
from merge_system.text.diff import hunks, matches
from merge_system.text.display import count
from merge_system.text.secrets import excerpt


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
        return "; ".join(
            f"{verb} {', '.join(paths[:5])}" for verb, paths in (("keeps", kept), ("removes", gone)) if paths
        )
    return describe_losses(blobs, question.file, edits[question.path])


def describe_losses(blobs: Blobs, file: RoutedFile, result: Entry | None) -> str:
    """What each side changed in the file, and `result` lacks."""
    change = file.change
    as_text = file.nature != "binary" and all(entry.is_file for entry in change.versions if entry)
    dropped = [
        f"{SIDE_NAMES[side]}'s {what}"
        for side in SIDES
        if change.changed_by(side) and (what := _dropped(blobs, change, side, result, as_text))
    ]
    return "; ".join(dropped) or ("the file" if result is None else "nothing")


def _dropped(blobs: Blobs, change: FileChange, side: Side, result: Entry | None, as_text: bool) -> str:
    own = change.entry(side)
    if own == result:
        return ""
    if own is None:
        return "deletion of the file" if change.base else ""
    if not as_text or change.base is None is result:
        return "version of the file"
    parts = _dropped_lines(*(_lines(blobs, entry) for entry in (change.base, own, result)))
    if change.base and result and own.mode not in (change.base.mode, result.mode):
        parts.append("change of the file's mode")
    return ", and ".join(parts)


def _dropped_lines(base: list[bytes], own: list[bytes], merged: list[bytes]) -> list[str]:
    unchanged, kept, inherited = matches(base, own), matches(own, merged), matches(base, merged)
    accounted = {*unchanged.values(), *kept}
    missing = [line for index, line in enumerate(own) if index not in accounted]
    shared = set(kept.values())
    restored = []
    for hunk in hunks(base, own):
        # Where a rewritten line is missing, it goes without saying that its old form is back.
        if not accounted.issuperset(range(hunk.new_start, hunk.new_end)):
            continue
        for old in range(hunk.old_start, hunk.old_end):
            if old in inherited and inherited[old] not in shared:
                restored.append(base[old])
    parts = []
    if missing:
        parts.append(f"{count(len(missing), 'line')}: {excerpt(*missing)}")
    if restored:
        parts.append(f"removal of {count(len(restored), 'line')}: {excerpt(*restored)}")
    return parts


def _lines(blobs: Blobs, entry: Entry | None) -> list[bytes]:
    return list(filter(None, map(bytes.rstrip, (blobs.read(entry) or b"").split(b"\n"))))
