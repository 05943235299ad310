"""The true base, where an earlier sync was squashed and git therefore sees a stale one."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from merge_system.git import history
from merge_system.git.history import Commit, Touch
from merge_system.git.objects import Edits, Entry
from merge_system.plan.base_claims import MAX_VERSIONS, Claim, Timeline
from merge_system.plan.containment import Containment
from merge_system.plan.sides import MAX_COMMITS
from merge_system.plan.survey import Survey
from merge_system.text.diff import is_binary


class TrueBase(NamedTuple):
    """`edits` turn the stale base into one that has only what the fork demonstrably took."""

    commit: str
    edits: Edits


def find_true_base(survey: Survey) -> TrueBase | None:
    """The newest upstream commit of which the fork holds nearly every change, if that bears on a conflict.

    The base moves on change by change, and only where the fork has had the change. So a wrong guess drops nothing.
    """
    sides = survey.sides
    selection = ("--first-parent", "--reverse", f"--max-count={MAX_COMMITS}", sides.upstream)
    commits = history.list_commits(survey.repo, *selection, *(f"^{base}" for base in sides.bases))
    touches = history.touches(survey.repo, commits)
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
    tally: Counter[str] = Counter()
    best = None
    for commit, changes in by_commit.items():
        tally.subtract(_state(survey, path, edits[path]) for path in changes if path in edits)
        states = [_state(survey, path, entry) for path, entry in changes.items()]
        tally.update(states)
        edits |= changes
        if "taken" in states and tally["taken"] >= max(4 * tally["lacking"], tally["unclear"] / 2):
            best = commit
    return best


def _state(survey: Survey, path: str, entry: Entry | None) -> str:
    own, old = survey.fork.get(path), survey.base.get(path)
    if entry == old or (entry is None is own):
        return "silent"
    return "taken" if own == entry else "lacking" if own == old else "unclear"


class _Evidence:
    """What history shows of the claim that the fork once took the `claimed` versions of upstream's files."""

    def __init__(self, survey: Survey, claimed: Edits, upstream_touches: Mapping[str, Sequence[Touch]]) -> None:
        self._survey = survey
        self._claimed = {path: entry for path, entry in claimed.items() if entry != survey.base.get(path)}
        self._upstream_touches = upstream_touches
        self._fork_touches = survey.history["fork"].touches(self._claimed)
        self._by_name = {name: change for change in survey.files.values() for name in change.names}

    def confirmed(self) -> Edits:
        survey, syncs = self._survey, self._find_syncs()
        edits: dict[str, Entry | None] = {}
        unsure: dict[str, list[Touch]] = {}
        for path, entry in self._claimed.items():
            synced = [touch for touch in self._fork_touches[path] if touch.commit in syncs]
            is_agreed = survey.fork.get(path) == survey.upstream.get(path) == entry
            if is_agreed or any(touch.new == entry for touch in synced):
                edits[path] = entry
            elif self._fork_touches[path]:
                unsure[path] = synced
        survey.blobs.prefetch(entry for path in unsure for entry in self._entries(path))
        advanced = {path: self._advanced(path, synced) for path, synced in unsure.items()}
        return edits | {path: entry for path, entry in advanced.items() if entry != survey.base.get(path)}

    def _find_syncs(self) -> set[Commit]:
        """The fork's commits that took files from upstream, as against patches that went either way.

        After a sync, upstream's revert holds as any other change does. Its revert of the fork's patch does not.
        """
        subjects = {touch.commit.subject for made in self._upstream_touches.values() for touch in made}
        copies = [
            (path, touch.commit, self._upstream_touches[path][self._origin(path)].commit)
            for path, entry in self._claimed.items()
            for touch in self._fork_touches[path]
            if touch.new == entry and touch.commit.subject not in subjects
        ]
        times = history.commit_times(self._survey.repo, {commit.oid for copy in copies for commit in copy[1:]})
        taken = defaultdict(list)
        for path, copy, original in copies:
            if times[copy.oid] >= times[original.oid]:
                taken[copy].append(path)
        # A commit of which upstream has taken back everything is a patch, whatever the clock says.
        return {
            commit
            for commit, paths in taken.items()
            if any(self._advanced(path, []) == self._claimed[path] for path in paths)
        }

    def _origin(self, path: str) -> int:
        """Which of upstream's commits to the file, oldest first, made the claimed version."""
        return [touch.new for touch in self._upstream_touches[path]].index(self._claimed[path])

    def _touches(self, path: str) -> tuple[Sequence[Touch], Sequence[Touch]]:
        """The fork's commits to the file, and upstream's since the claimed version."""
        later = list(self._upstream_touches[path][self._origin(path) + 1 :])
        if path not in self._survey.upstream and (change := self._by_name.get(path)):
            later += (touch for name in change.names if name != path for touch in self._upstream_touches.get(name, ()))
        return self._fork_touches[path][:MAX_VERSIONS], later[:MAX_VERSIONS]

    def _entries(self, path: str) -> list[Entry | None]:
        survey = self._survey
        fork, upstream = survey.fork.get(path), survey.upstream.get(path)
        if change := self._by_name.get(path):
            # A side that renamed the file has it still, and may have taken a change back there.
            fork, upstream = fork or change.fork, upstream or change.upstream
        entries = [survey.base.get(path), self._claimed[path], fork, upstream]
        return entries + [entry for made in self._touches(path) for touch in made for entry in (touch.old, touch.new)]

    def _advanced(self, path: str, synced: Sequence[Touch]) -> Entry | None:
        """The file's base with the claimed changes that a sync brought, or that both sides have had and stood by."""
        read = self._survey.blobs.read
        base, claimed, fork, upstream = entries = self._entries(path)[:4]
        old, new, ours, theirs = texts = [read(entry) or b"" for entry in entries]
        if not (new and ours and theirs) or any(map(is_binary, texts)):
            had_it = claimed in (touch.new for touch in self._fork_touches[path])
            return claimed if had_it and base not in (fork, upstream) else base
        claim, containment = Claim(old, new), Containment(path)
        timelines = [
            Timeline(tip, [(read(touch.old) or b"", read(touch.new) or b"") for touch in made])
            for tip, made in zip((ours, theirs), self._touches(path), strict=True)
        ]
        held = claim.held_by(containment, dict.fromkeys([ours, *(after for _, after in timelines[0].commits)]))
        for timeline in timelines:
            held -= claim.withdrawn_by(timeline, held)
        held |= claim.held_by(containment, (read(touch.new) or b"" for touch in synced))
        if len(held) == len(claim.changes) and claimed and fork and claimed.mode == fork.mode:
            return claimed
        return self._survey.blobs.add(claim.base_with(held), base.mode) if base and held else base
