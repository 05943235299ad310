"""Scoring each of upstream's commits as the one that a copy was made from.

A commit is *taken* if the copy has what it brought, and *lacking* if the copy still has what it replaced. A commit's
score counts the taken commits in its history against the lacking ones. Each has one vote, however much it changed, so
that a large cherry-pick does not outweigh a small fix that was left out.

The votes rest on clues: a whole file where the copy's is one of upstream's versions, and single lines where the fork
has patched it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from merge_system.git.changes import Change, ChangeSet
from merge_system.git.objects import FILE, Blobs, Entry, Tree
from merge_system.plan.subtree import telling_lines
from merge_system.text.names import suffix

# A vote is shared among a commit's clues. Whole numbers keep equal scores equal.
VOTE = 720_720_000
# Patched files are read for the commits that are this close to the best.
_NEAR = 4 * VOTE
_BYTES_PER_ROUND = 10_000_000
_MAX_BYTES = 60_000_000
# Reading a small file takes as long as this many bytes of a large one.
_MIN_COST = 4000
_WORD = re.compile(rb"\w+")


class Clue(NamedTuple):
    """A file, or a `line` of it. One that is not `held` is something of upstream's that the copy does not have."""

    path: str
    line: bytes | None
    held: bool


class Tally(NamedTuple):
    """Votes in a commit's history. `absent` counts commits that only added what the copy does not have.

    Those are weaker evidence than the `lacking` ones, since forks often remove things.
    """

    taken: int = 0
    lacking: int = 0
    absent: int = 0

    def score(self, lacking: int = 1, absent: int = 0) -> int:
        """The arguments are the weights of those votes."""
        return self.taken - lacking * self.lacking - absent * self.absent


class _Step(NamedTuple):
    """The clues that a commit adds to its first parent's, and those that it removes."""

    added: list[Clue]
    removed: list[Clue]


class UpstreamHistory:
    """`commits` has each after its parents. `versions` has every content that each path has had."""

    def __init__(self, commits: Sequence[ChangeSet]) -> None:
        self.commits = {commit.oid: commit for commit in commits}
        self.versions: dict[str, set[str]] = defaultdict(set)
        for commit in commits:
            for path, _, new in commit.changes:
                if new:
                    self.versions[path].add(new)

    def has_version(self, path: str, oid: str | None) -> bool:
        return oid in self.versions.get(path, ())

    def descendants(self, start: str) -> list[str]:
        """With `start` itself, oldest first."""
        found = {start: None}
        for commit in self.commits.values():
            if any(parent in found for parent in commit.parents):
                found[commit.oid] = None
        return list(found)

    def first_parents(self, tip: str, floor: str | None = None) -> list[ChangeSet]:
        """From `tip` back, newest first. With `floor`, only those that are not in its history."""
        known = {floor}
        for commit in reversed(self.commits.values()):
            if commit.oid in known:
                known.update(commit.parents)
        found = []
        oid = tip
        while oid and oid not in known:
            commit = self.commits[oid]
            found.append(commit)
            oid = commit.parents[0] if commit.parents else ""
        return found

    def spanning(self, oids: Collection[str]) -> list[ChangeSet]:
        """These commits, and those that link them by first parents."""
        waiting = set(oids)
        found = []
        for commit in reversed(self.commits.values()):
            if commit.oid not in waiting:
                continue
            waiting.remove(commit.oid)
            found.append(commit)
            if not waiting:
                break
            waiting.update(commit.parents[:1])
        return found[::-1]


class Votes:
    """`tallies` has one for each of upstream's commits, oldest first."""

    def __init__(self, upstream: UpstreamHistory, copy: Tree, blobs: Blobs) -> None:
        self._upstream, self._copy, self._blobs = upstream, copy, blobs
        self._steps: dict[str, _Step] = defaultdict(lambda: _Step([], []))
        self._patched = {path for path, entry in copy.items() if not upstream.has_version(path, entry.oid)}
        self._read_whole_files()
        self._count()
        self._read_patched_files()

    def only_removes(self, oid: str) -> bool:
        """Whether the commit did nothing to the copy's files but remove what they do not have."""
        step = self._steps[oid]
        if step.added or any(clue.held for clue in step.removed):
            return False
        changes = self._upstream.commits[oid].changes
        return bool(changes) and all(change.new is None for change in changes)

    def _read_whole_files(self) -> None:
        kept_kinds = set(map(_kind, self._copy))
        for commit in self._upstream.commits.values():
            for path, old, new in commit.changes:
                if old == new:
                    continue  # Only the mode changed.
                if entry := self._copy.get(path):
                    if new == entry.oid:
                        self._steps[commit.oid].added.append(Clue(path, None, held=True))
                    elif old == entry.oid:
                        self._steps[commit.oid].removed.append(Clue(path, None, held=True))
                elif (old is None or new is None) and _kind(path) in kept_kinds:
                    # Other files say nothing: the copy was pruned of their folder or their type.
                    step = self._steps[commit.oid]
                    (step.added if new else step.removed).append(Clue(path, None, held=False))

    def _read_patched_files(self) -> None:
        """Reading every version would take too long, so each round narrows the commits for the next."""
        unread = set(self._patched)
        total = 0
        while total < _MAX_BYTES:
            edits = self._edits_near_best(unread)
            self._blobs.prefetch(self._copy[path] for path in edits)
            costs = {path: len(edits[path]) * max(self._size(path), _MIN_COST) for path in edits}
            start = total
            for path in sorted(edits, key=costs.__getitem__):
                if total - start > _BYTES_PER_ROUND or (total and total + costs[path] > _MAX_BYTES):
                    break
                total += costs[path]
                unread.remove(path)
                self._read_lines(path, edits[path])
            if total == start:
                return
            self._count()

    def _size(self, path: str) -> int:
        return len(self._blobs.content(self._copy[path]))

    def _edits_near_best(self, paths: Collection[str]) -> dict[str, list[tuple[str, Change]]]:
        best = max(tally.score() for tally in self.tallies.values())
        near = [oid for oid, tally in self.tallies.items() if tally.score() >= best - _NEAR]
        edits = defaultdict(list)
        for commit in self._upstream.spanning(near):
            for change in commit.changes:
                if change.path in paths:
                    edits[change.path].append((commit.oid, change))
        return edits

    def _read_lines(self, path: str, edits: Sequence[tuple[str, Change]]) -> None:
        own = set(telling_lines(self._blobs.content(self._copy[path])))
        self._blobs.prefetch(file_entry(oid) for _, change in edits for oid in (change.old, change.new))
        written_by_fork = set(own)
        differences = {}
        last_read: dict[str | None, set[bytes]] = {}
        for commit, change in edits:
            old = last_read.get(change.old) or self._lines(change.old)
            new = self._lines(change.new)
            last_read = {change.new: new}
            differences[commit] = (new - old, old - new)
            written_by_fork = written_by_fork - old - new
        own_words = set().union(*map(_words, written_by_fork))
        for commit, (added, removed) in differences.items():
            step = self._steps[commit]
            for line in added:
                if line in own or not _is_reworded(line, own_words):
                    step.added.append(Clue(path, line, line in own))
            step.removed.extend(Clue(path, line, line in own) for line in removed)

    def _lines(self, oid: str | None) -> set[bytes]:
        return set(telling_lines(self._blobs.content(file_entry(oid))))

    def _count(self) -> None:
        steps = [self._steps[oid] for oid in self._upstream.commits if oid in self._steps]
        taken, lacking, absent = _shares(steps)
        bits = {clue: 1 << index for index, clue in enumerate(lacking)}
        behind_at: dict[str, int] = {}
        self.tallies: dict[str, Tally] = {}
        for oid, commit in self._upstream.commits.items():
            parent = commit.parents[0] if commit.parents else ""
            tally, behind = self.tallies.get(parent, Tally()), behind_at.get(parent, 0)
            if step := self._steps.get(oid):
                has, lacks, misses = tally
                for clue in step.added:
                    has += taken.get(clue, 0)
                    misses += absent.get(clue, 0)
                    if behind & bits.get(clue, 0):
                        behind ^= bits[clue]
                        lacks -= lacking[clue]
                for clue in step.removed:
                    has -= taken.get(clue, 0)
                    misses -= absent.get(clue, 0)
                    if clue in lacking and not behind & bits[clue]:
                        behind |= bits[clue]
                        lacks += lacking[clue]
                tally = Tally(has, lacks, misses)
            self.tallies[oid], behind_at[oid] = tally, behind


def _shares(steps: Iterable[_Step]) -> tuple[Mapping[Clue, int], ...]:
    """Each clue's share in the taken, lacking or absent vote of the first commit that added or removed it."""
    taken: dict[Clue, int] = {}
    lacking: dict[Clue, int] = {}
    absent: dict[Clue, int] = {}
    ever_added: set[Clue] = set()
    ever_removed: set[Clue] = set()
    for step in steps:
        added = [clue for clue in step.added if clue not in ever_added]
        removed = [clue for clue in step.removed if clue not in ever_removed]
        ever_added.update(added)
        ever_removed.update(removed)
        is_taken = _is_held(added)
        if is_taken:
            taken |= _shared([clue for clue in added if clue.held])
        else:
            absent |= _shared([clue for clue in added if not clue.held])
        # The fork may well keep a line that a commit which it took has removed, such as an import.
        if is_taken:
            removed = [clue for clue in removed if clue.line is None]
        if _is_held(removed):
            lacking |= _shared([clue for clue in removed if clue.held])
    return taken, lacking, absent


def _is_held(clues: Sequence[Clue]) -> bool:
    """A whole file is not there by chance, but a few of many lines may be."""
    if any(clue.held and clue.line is None for clue in clues):
        return True
    held = Counter(clue.held for clue in clues)
    return held[True] > 0 and held[True] * 2 >= held[False]


def _shared(clues: Sequence[Clue]) -> dict[Clue, int]:
    return {clue: VOTE // len(clues) for clue in clues}


def _is_reworded(line: bytes, own_words: set[bytes]) -> bool:
    """Whether the fork may have the line in another form, as when a template's name was replaced."""
    words = _words(line)
    return len(words & own_words) * 2 > len(words)


def _words(line: bytes) -> set[bytes]:
    # A minified file is one long line.
    return set(_WORD.findall(line[:200]))


def _kind(path: str) -> tuple[str, str]:
    return path.rpartition("/")[0], suffix(path)


def file_entry(oid: str | None) -> Entry | None:
    return Entry(FILE, oid) if oid else None
