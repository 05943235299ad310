"""The true base, where an earlier sync was squashed and git therefore sees a stale one."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from merge_system.git import history
from merge_system.git.objects import Edits, Entry
from merge_system.plan.sides import MAX_COMMITS
from merge_system.plan.survey import Survey
from merge_system.text.draft import merge_lines


class TrueBase(NamedTuple):
    """`edits` turn the stale base into one that has only what the fork demonstrably took."""

    commit: str
    edits: Edits


def find_true_base(survey: Survey) -> TrueBase | None:
    """The newest upstream commit of which the fork holds nearly every change.

    A file that shows no sign of the sync keeps its old base, so a wrong guess drops no upstream change.
    """
    sides = survey.sides
    selection = ("--first-parent", "--reverse", f"--max-count={MAX_COMMITS}", sides.upstream)
    commits = history.list_commits(survey.repo, *selection, *(f"^{base}" for base in sides.bases))
    by_commit: dict[str, dict[str, Entry | None]] = {commit.oid: {} for commit in commits}
    for path, touches in history.touches(survey.repo, commits).items():
        for touch in touches:
            by_commit[touch.commit.oid][path] = touch.new

    edits: dict[str, Entry | None] = {}
    tally: Counter[str] = Counter()
    best = None
    for oid, changes in by_commit.items():
        tally.subtract(_state(survey, path, edits[path]) for path in changes if path in edits)
        states = [_state(survey, path, entry) for path, entry in changes.items()]
        tally.update(states)
        edits |= changes
        if "taken" in states and tally["taken"] >= max(4 * tally["lacking"], tally["unclear"] / 2):
            best = oid
    if best is None:
        return None
    edits = {}
    for oid, changes in by_commit.items():
        edits |= changes
        if oid == best:
            break
    return TrueBase(best, _held_by_fork(survey, edits))


def _state(survey: Survey, path: str, entry: Entry | None) -> str:
    own, old = survey.fork.get(path), survey.base.get(path)
    if entry == old or (entry is None is own):
        return "silent"
    return "taken" if own == entry else "lacking" if own == old else "unclear"


def _held_by_fork(survey: Survey, edits: Mapping[str, Entry | None]) -> Edits:
    held = {path: entry for path, entry in edits.items() if survey.fork.get(path) == entry}
    # A file that came with the sync, and that the fork has deleted since, stays deleted.
    absent = [path for path, entry in edits.items() if entry and path not in survey.fork and path not in survey.base]
    held |= {path: edits[path] for path, touches in survey.history["fork"].touches(absent).items() if touches}
    unclear = {path: entry for path, entry in edits.items() if _state(survey, path, entry) == "unclear"}
    versions = {path: (survey.base.get(path), survey.fork.get(path), entry) for path, entry in unclear.items()}
    survey.blobs.prefetch(entry for entries in versions.values() for entry in entries)
    for path, entries in versions.items():
        base, fork, taken = map(survey.blobs.read, entries)
        if base is None or not fork or not taken:
            continue
        # Merging it again would bring nothing new, and where it conflicts the fork has most of its lines.
        added = set(taken.split(b"\n")) - set(base.split(b"\n"))
        mostly_there = len(added & set(fork.split(b"\n"))) * 2 > len(added) or not added
        if mostly_there and merge_lines(base, fork, taken).render(lambda region: region.fork) == fork:
            held[path] = unclear[path]
    return held
