"""Finding the true base, where an earlier sync was squashed without a record and git therefore sees a stale one.

This module guesses which commit of upstream's the fork took. `base_claims.py` confirms each change within a file,
and `starting_point.py` surveys again from the result.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Literal, NamedTuple

from merge_system.git import history
from merge_system.git.history import Commit, Touch
from merge_system.git.objects import Edits, Entry
from merge_system.git.versions import Inputs, file_versions
from merge_system.plan.base_claims import MAX_VERSIONS, Claim, Timeline
from merge_system.plan.containment import Containment
from merge_system.plan.survey import Survey
from merge_system.text.diff import Hunk, is_binary

_State = Literal["taken", "lacking", "unclear", "silent"]
"""Of a version of upstream's: the fork has it, has the base's, or has a third. A silent one is no evidence."""


class TrueBase(NamedTuple):
    """`edits` turn the stale base into one that has only what the fork demonstrably took."""

    commit: str
    edits: Edits


def find_true_base(survey: Survey) -> TrueBase | None:
    """The newest upstream commit of which the fork holds nearly every change, if that bears on a conflict.

    The base moves on change by change, and only where the fork has had the change. So a wrong guess drops nothing.
    """
    commits, touches = survey.history["upstream"].main_line()
    by_commit: dict[Commit, dict[str, Entry | None]] = {commit: {} for commit in commits}
    for path, made in touches.items():
        for touch in made:
            by_commit[touch.commit][path] = touch.new
    best = _newest_held(survey, by_commit)
    if best is None:
        return None
    claimed: dict[str, Entry | None] = {}
    for commit in commits[: commits.index(best) + 1]:
        claimed |= by_commit[commit]
    edits = _Evidence(survey, claimed, touches).confirmed()
    conflicted = {name for change in survey.files.values() if change.conflicted for name in change.names}
    return None if conflicted.isdisjoint(edits) else TrueBase(best.oid, edits)


def _newest_held(survey: Survey, by_commit: Mapping[Commit, Edits]) -> Commit | None:
    edits: dict[str, Entry | None] = {}
    tally: Counter[_State] = Counter()
    best = None
    for commit, changes in by_commit.items():
        tally.subtract(_state(survey, path, edits[path]) for path in changes if path in edits)
        states = [_state(survey, path, entry) for path, entry in changes.items()]
        tally.update(states)
        edits |= changes
        is_mostly_taken = tally["taken"] >= 4 * tally["lacking"] and 2 * tally["taken"] >= tally["unclear"]
        if is_mostly_taken and "taken" in states:
            best = commit
    return best


def _state(survey: Survey, path: str, entry: Entry | None) -> _State:
    own, old = survey.fork.get(path), survey.base.get(path)
    if entry == old:
        return "silent"
    if own == entry:
        # That both lack a file is no sign of a sync: the fork may have deleted it by itself.
        return "taken" if entry else "silent"
    return "lacking" if own == old else "unclear"


class _Evidence:
    """What history shows of the claim that the fork once took the `claimed` versions of upstream's files."""

    def __init__(self, survey: Survey, claimed: Edits, upstream_touches: Mapping[str, Sequence[Touch]]) -> None:
        self._survey = survey
        self._claimed = {path: entry for path, entry in claimed.items() if entry != survey.base.get(path)}
        self._upstream_touches = upstream_touches
        self._fork_touches = survey.history["fork"].touches(self._claimed)
        self._by_name = {name: change for change in survey.files.values() for name in change.names}

    def confirmed(self) -> Edits:
        """The edits to the base for which there is evidence."""
        survey = self._survey
        syncs = self._find_syncs()
        edits: dict[str, Entry | None] = {}
        unsure: dict[str, list[Touch]] = {}
        for path, entry in self._claimed.items():
            synced = [touch for touch in self._fork_touches[path] if touch.commit in syncs]
            is_agreed = survey.fork.get(path) == survey.upstream.get(path) == entry
            if is_agreed or any(touch.new == entry for touch in synced):
                edits[path] = entry
            elif self._fork_touches[path]:
                unsure[path] = synced
        survey.blobs.prefetch(entry for path in unsure for entry in self._entries_to_read(path))
        for path, synced in unsure.items():
            advanced = self._advanced(path, synced)
            if advanced != survey.base.get(path):
                edits[path] = advanced
        return edits

    def _find_syncs(self) -> set[Commit]:
        """The fork's commits that took files from upstream, as against patches that went either way.

        After a sync, upstream's revert holds as any other change does. Its revert of the fork's patch does not.
        """
        subjects = {touch.commit.subject for made in self._upstream_touches.values() for touch in made}
        copies = []
        oids: set[str] = set()
        for path, entry in self._claimed.items():
            for touch in self._fork_touches[path]:
                if touch.new == entry and touch.commit.subject not in subjects:
                    original = self._upstream_touches[path][self._origin(path)].commit
                    copies.append((path, touch.commit, original))
                    oids.update((touch.commit.oid, original.oid))
        times = history.commit_times(self._survey.repo, oids)
        taken = defaultdict(list)
        for path, copy, original in copies:
            if times[copy.oid] >= times[original.oid]:
                taken[copy].append(path)
        # As a rule, a commit's first file decides.
        self._survey.blobs.prefetch(entry for paths in taken.values() for entry in self._entries_to_read(paths[0]))
        # A commit of which upstream has taken back everything is a patch, whatever the clock says.
        return {commit for commit, paths in taken.items() if any(map(self._stands_whole, paths))}

    def _stands_whole(self, path: str) -> bool:
        """Whether both sides have had every claimed change to the file, and taken none back."""
        self._survey.blobs.prefetch(self._entries_to_read(path))
        return self._advanced(path, []) == self._claimed[path]

    def _origin(self, path: str) -> int:
        """Which of upstream's commits to the file, oldest first, made the claimed version."""
        return [touch.new for touch in self._upstream_touches[path]].index(self._claimed[path])

    def _touches(self, path: str) -> tuple[Sequence[Touch], Sequence[Touch]]:
        """The fork's commits to the file, and upstream's since the claimed version."""
        later = list(self._upstream_touches[path][self._origin(path) + 1 :])
        if path not in self._survey.upstream and (change := self._by_name.get(path)):
            for name in change.names:
                if name != path:
                    later += self._upstream_touches.get(name, ())
        return self._fork_touches[path][:MAX_VERSIONS], later[:MAX_VERSIONS]

    def _inputs(self, path: str) -> Inputs:
        survey = self._survey
        fork, upstream = survey.fork.get(path), survey.upstream.get(path)
        if change := self._by_name.get(path):
            # A side that renamed the file has it still, and may have taken a change back there.
            fork, upstream = fork or change.fork, upstream or change.upstream
        return survey.base.get(path), fork, upstream

    def _entries_to_read(self, path: str) -> list[Entry | None]:
        entries = [*self._inputs(path), self._claimed[path]]
        for touch in chain(*self._touches(path)):
            entries += (touch.old, touch.new)
        return entries

    def _advanced(self, path: str, synced: Sequence[Touch]) -> Entry | None:
        """The file's base with the claimed changes that a sync brought, or that both sides have had and stood by."""
        blobs = self._survey.blobs
        base, fork, upstream = self._inputs(path)
        claimed = self._claimed[path]
        old, ours, theirs = file_versions(blobs, (base, fork, upstream)).inputs()
        new = blobs.content(claimed)
        if not all((new, ours, theirs)) or any(map(is_binary, (old, new, ours, theirs))):
            return self._advanced_whole(path)
        claim = Claim(old, new)
        held = self._held_changes(path, claim, ours, theirs, synced)
        if len(held) == len(claim.changes) and claimed and fork and claimed.mode == fork.mode:
            return claimed
        if base and held:
            return blobs.add(claim.base_with(held), base.mode)
        return base

    def _advanced_whole(self, path: str) -> Entry | None:
        """For a file without lines to compare: the claimed version if the fork had it, and no side has gone back."""
        base, fork, upstream = self._inputs(path)
        claimed = self._claimed[path]
        had_it = any(touch.new == claimed for touch in self._fork_touches[path])
        return claimed if had_it and base not in (fork, upstream) else base

    def _held_changes(self, path: str, claim: Claim, ours: bytes, theirs: bytes, synced: Sequence[Touch]) -> set[Hunk]:
        containment = Containment(path)
        fork_touches, upstream_touches = self._touches(path)
        fork, upstream = self._timeline(ours, fork_touches), self._timeline(theirs, upstream_touches)
        versions_in_fork = dict.fromkeys([ours, *(after for _, after in fork.commits)])
        held = claim.held_by(containment, versions_in_fork)
        held -= claim.withdrawn_by(fork, held)
        held -= claim.withdrawn_by(upstream, held)
        # What a sync brought counts even if a side took it back since: that is then a change like any other.
        return held | claim.held_by(containment, (self._survey.blobs.content(touch.new) for touch in synced))

    def _timeline(self, tip: bytes, touches: Sequence[Touch]) -> Timeline:
        blobs = self._survey.blobs
        return Timeline(tip, [(blobs.content(touch.old), blobs.content(touch.new)) for touch in touches])
