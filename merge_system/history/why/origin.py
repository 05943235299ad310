"""Who really wrote a line. git names the squash or the undo that carried it, so those are looked through."""

import re
from typing import NamedTuple

from merge_system.git import history, trailers
from merge_system.git.blame import Blamed, blame_line
from merge_system.git.history import Commit
from merge_system.git.objects import find_entry
from merge_system.git.repo import Repo
from merge_system.history.why.facts import Made, Undoing
from merge_system.history.why.file_texts import FileTexts
from merge_system.history.why.line_tracking import TrackedLine
from merge_system.history.why.past import Past
from merge_system.plan.sides import squashed_in

_PARTIAL_UNDO = re.compile(r"Undo .+ of ([0-9a-f]{10})")


class LineOrigin(NamedTuple):
    """`missing` is the upstream commit of a squash, if this clone lacks it."""

    commit: Commit
    place: Blamed
    restored: Undoing | None = None
    missing: str | None = None


def find_origin(repo: Repo, versions: FileTexts, tip: str, path: str, tracked: TrackedLine) -> LineOrigin:
    restored = None
    # Each step goes to a commit that an older message names by its hash, so the loop ends.
    while True:
        place = blame_line(repo, tip, path, tracked.number)
        versions.add_name(place.path)
        commit = history.read_commit(repo, place.commit)
        if undoing := _undoing_in(repo, commit):
            restored = restored or undoing
            source = repo.find_commit(f"{undoing.merge}^")
        elif (squashed := squashed_in(commit)) and re.fullmatch("[0-9a-f]{40,64}", squashed):
            if not (source := repo.find_commit(squashed)):
                return LineOrigin(commit, place, restored, squashed)
        else:
            source = None
        if not source:
            return LineOrigin(commit, place, restored)
        carried = TrackedLine.of(versions.blob_at(commit.oid, place.path), place.line)
        if not (found := carried.find_in(versions.text(source, like=commit.oid))):
            return LineOrigin(commit, place, restored)
        tip, path, tracked = source, versions.path(source), found


def before_copying(repo: Repo, versions: FileTexts, past: Past, origin: LineOrigin) -> LineOrigin:
    """Where the fork's commit only copied the file from upstream, the commit of upstream's that wrote the line."""
    commit, place = origin.commit, origin.place
    if past.copy is None or commit.oid not in past.own:
        return origin
    is_new_file = not commit.parents or not find_entry(repo, commit.parents[0], place.path)
    if not is_new_file and not trailers.values(commit.message, trailers.SUBTREE_COMMIT):
        return origin
    source = past.copy.squashed or past.copy.base
    found = TrackedLine.of(versions.blob_at(commit.oid, place.path), place.line).find_in(versions.text(source))
    if not found:
        return origin
    upstreams = find_origin(repo, versions, source, versions.path(source), found)
    times = history.commit_times(repo, {commit.oid, upstreams.commit.oid})
    # Otherwise it was upstream that took the line from the fork.
    is_earlier = times[upstreams.commit.oid] <= times[commit.oid]
    return upstreams._replace(restored=origin.restored) if is_earlier else origin


def _undoing_in(repo: Repo, commit: Commit) -> Undoing | None:
    if not trailers.values(commit.message, trailers.FORMAT):
        return None
    partial = _PARTIAL_UNDO.fullmatch(commit.subject)
    named = [partial[1]] if partial else trailers.values(commit.message, trailers.UNDO)
    merge = repo.find_commit(named[0]) if named and re.fullmatch("[0-9a-f]{10,64}", named[0]) else None
    if not merge or not history.is_ancestor(repo, merge, commit.oid):
        return None
    return Undoing(Made.by(commit), merge, bool(partial), "; ".join(trailers.values(commit.message, trailers.REASON)))
