"""Recognising a sync that was squashed or rebased, so that no parent and no trailer names upstream's commit."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from typing import Literal, NamedTuple

from merge_system.git import history
from merge_system.git.history import Commit, Touch
from merge_system.git.objects import Blobs, Entry, diff_trees, list_tree
from merge_system.git.repo import Repo
from merge_system.plan.ranges import Range
from merge_system.plan.sides import MAX_COMMITS, find_sides

_SAYS_SYNC = re.compile(r"\b(?:sync|merge|squashed commit)", re.IGNORECASE)
_SAYS_PICK = re.compile(r"pick|backport", re.IGNORECASE)
# `git merge --squash` lists the commits that it took, newest first.
_SQUASH_LIST = re.compile(r"^Squashed commit of the following:\n\ncommit ([0-9a-f]{40,64})$", re.MULTILINE)

State = Literal["taken", "lacking", "held"]
"""Of a change of upstream's: the commits made it too, did not make it, or had no need to."""


class UnmarkedSync(NamedTuple):
    """`results` are the sync's own, then later states, as `verify` takes them."""

    fork: str
    upstream: str
    results: tuple[str, ...]


class _Level(NamedTuple):
    """What some commits hold of upstream's history up to `commit`. `taken` and `lacking` count its commits."""

    commit: Commit
    taken: int
    lacking: int
    is_whole: bool


def unmarked_syncs(repo: Repo, found: Range) -> Iterator[UnmarkedSync]:
    for commit in found.rebased_on:
        yield UnmarkedSync(found.start, commit, (found.end,))
    for run in found.runs:
        # The fork's commits, replayed on upstream, are part of the sync above.
        if run[-1].parents[0] in found.rebased_on:
            continue
        for tip in found.upstream_tips:
            if sync := _find_sync(repo, run, tip, found.end):
                yield sync
                break


def _find_sync(repo: Repo, run: Sequence[Commit], tip: str, end: str) -> UnmarkedSync | None:
    before = run[-1].parents[0]
    if not history.merge_bases(repo, before, tip):
        return None
    sides = find_sides(repo, before, tip)
    level_with = (f"^{oid}" for oid in (before, sides.squashed) if oid)
    theirs = history.list_commits(repo, "--first-parent", tip, *level_with)[::-1][:MAX_COMMITS]
    matcher = _ChangeMatcher(repo, run, sides.squashed or sides.base)
    # Most pull requests end with this first look, which leaves out the files that they do not change.
    if not matcher.level(theirs, matcher.changed):
        return None
    level = matcher.level(theirs, None)
    if level is None:
        return None
    own = matcher.commits_with_upstream_changes()
    if not own:
        return None
    upstream = _listed_in(own, theirs)
    if not upstream and not _is_sync(level, own, theirs):
        return None
    # A single commit may as well have been picked, and then the work after it is no part of a sync.
    last = own[0] if level.taken == 1 else run[0]
    return UnmarkedSync(own[-1].parents[0], upstream or level.commit.oid, (own[0].oid, last.oid, end))


def _listed_in(own: Sequence[Commit], theirs: Sequence[Commit]) -> str | None:
    found = _SQUASH_LIST.search(own[0].message)
    if found and any(commit.oid == found[1] for commit in theirs):
        return found[1]
    return None


def _is_sync(level: _Level, own: Sequence[Commit], theirs: Sequence[Commit]) -> bool:
    """A sync takes all of upstream's commits up to some point. Picks leave some out on purpose."""
    subjects = {commit.subject for commit in theirs}
    are_picks = all(commit.subject in subjects or _SAYS_PICK.search(commit.subject) for commit in own)
    if are_picks and level.taken == 1:
        return level.commit == theirs[-1] and level.is_whole
    if are_picks:
        return not level.lacking
    if any(_SAYS_SYNC.search(commit.subject) for commit in own):
        return level.taken >= level.lacking
    return level.taken >= 3 * level.lacking


def significant_lines(content: bytes) -> frozenset[bytes]:
    """Stripped, and without those that are only punctuation."""
    return frozenset(line.strip() for line in content.split(b"\n") if line.strip(b" \t\r(){}[],;"))


class _ChangeMatcher:
    """Holds upstream's changes against those of a run of commits, line by line."""

    def __init__(self, repo: Repo, run: Sequence[Commit], base: str) -> None:
        self._repo, self._run = repo, run
        self._blobs = Blobs(repo)
        self._lines = cache(self._read_lines)
        self._base = list_tree(repo, base)
        self._before = list_tree(repo, run[-1].parents[0])
        self._own_touches = history.touches(repo, run)
        self.changed = diff_trees(repo, run[-1].parents[0], run[0].oid).edits
        self._upstream_changes: set[tuple[str, bytes, bool]] = set()

    def _read_lines(self, entry: Entry | None) -> frozenset[bytes]:
        return significant_lines(self._blobs.content(entry))

    def _changes(self, path: str, touch: Touch) -> set[tuple[str, bytes, bool]]:
        """Each line that came or went, and whether it is there afterwards."""
        old, new = self._lines(touch.old), self._lines(touch.new)
        return {(path, line, line in new) for line in old ^ new}

    def _states(self, path: str, touch: Touch) -> Mapping[bytes, State]:
        """By line. A file that the run leaves alone is not read, and counts as one line."""
        own = self._before.get(path)
        if path not in self.changed:
            is_untouched = own == self._base.get(path) and own != touch.new
            return {b"": "lacking" if is_untouched else "held"}
        before, after = self._lines(own), self._lines(self.changed[path])
        states: dict[bytes, State] = {}
        changes = self._changes(path, touch)
        self._upstream_changes |= changes
        for _, line, is_there in changes:
            if (line in after) != is_there:
                states[line] = "lacking"
            else:
                states[line] = "held" if (line in before) == is_there else "taken"
        return states

    def level(self, theirs: Sequence[Commit], paths: Collection[str] | None) -> _Level | None:
        """The oldest of upstream's commits that explains the run best. `theirs` has the oldest first."""
        by_commit: dict[str, list[tuple[str, Touch]]] = defaultdict(list)
        for path, touches in history.touches(self._repo, theirs, paths).items():
            for touch in touches:
                by_commit[touch.commit.oid].append((path, touch))
            if path in self.changed:
                self._blobs.prefetch(entry for touch in touches for entry in (touch.old, touch.new))
        # Only the last change of a line counts, and it counts for the commit that made it.
        latest: dict[tuple[str, bytes], tuple[str, State]] = {}
        tallies: dict[str, Counter[State]] = defaultdict(Counter)
        total: Counter[State] = Counter()
        best, best_score = None, 0
        for commit in theirs:
            for path, touch in by_commit[commit.oid]:
                for line, state in self._states(path, touch).items():
                    if (path, line) in latest:
                        earlier_commit, earlier_state = latest[path, line]
                        tallies[earlier_commit][earlier_state] -= 1
                        total[earlier_state] -= 1
                    latest[path, line] = commit.oid, state
                    tallies[commit.oid][state] += 1
                    total[state] += 1
            # Taken lines weigh more, since a bad sync lacks some, and chance seldom supplies any.
            score = 2 * total["taken"] - total["lacking"]
            if score > best_score:
                best, best_score = _level_at(commit, tallies.values()), score
        return best if best and best.taken else None

    def commits_with_upstream_changes(self) -> list[Commit]:
        """The commits of the run that consist mostly of upstream's changes, as far as `level` has read them."""
        changes: dict[str, set[tuple[str, bytes, bool]]] = defaultdict(set)
        for path, touches in self._own_touches.items():
            self._blobs.prefetch(entry for touch in touches for entry in (touch.old, touch.new))
            for touch in touches:
                changes[touch.commit.oid] |= self._changes(path, touch)
        found = []
        for commit in self._run:
            shared = changes[commit.oid] & self._upstream_changes
            # Other removals do not count against a commit: they are what a bad sync loses.
            foreign = [line for _, line, is_there in changes[commit.oid] - shared if is_there]
            if len(shared) > len(foreign) or (shared and _SAYS_SYNC.search(commit.subject)):
                found.append(commit)
        return found


def _level_at(commit: Commit, tallies: Collection[Counter[State]]) -> _Level:
    taken = [tally for tally in tallies if tally["taken"] and 2 * tally["taken"] >= tally["lacking"]]
    incomplete = [tally for tally in tallies if tally["lacking"]]
    lacking = [tally for tally in incomplete if 2 * tally["taken"] < tally["lacking"]]
    return _Level(commit, len(taken), len(lacking), not incomplete)
