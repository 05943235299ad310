"""What the fork did in its earlier syncs, whoever made them and with whatever tool."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import cached_property, lru_cache
from itertools import takewhile
from typing import NamedTuple

from merge_system.analysis.changes import Change
from merge_system.analysis.queries import lost_comments, unkept_by
from merge_system.git import history
from merge_system.git.history import Commit, Touch
from merge_system.git.objects import FILE, Entry, look_up
from merge_system.plan.containment import solid_lines
from merge_system.plan.file_kinds import is_lock_file
from merge_system.plan.survey import FileChange, Survey
from merge_system.plan.syncs import Sync, find_syncs
from merge_system.syntax.comments import split_comments
from merge_system.text.diff import hunks, word_set
from merge_system.text.draft import Region, merge_lines
from merge_system.text.names import folders, suffix

_MAX_SYNCS = 40
_HABIT_SYNCS = 8
_HABIT_FILES = 4
_MAX_EVENTS = 6


class EarlierMerge(NamedTuple):
    """The versions of a file in an earlier sync in which upstream changed it."""

    sync: Sync
    base: Entry | None
    fork: Entry | None
    upstream: Entry | None
    result: Entry | None

    @property
    def declined(self) -> bool:
        """Whether the fork's file, or its lack of one, stayed as it was."""
        return self.result == self.fork != self.upstream


class _Conflict(NamedTuple):
    """An earlier conflict: the fork's lines, those that upstream alone had, and whether the fork's stayed."""

    fork: set[bytes]
    upstream: set[bytes]
    kept: bool


class Precedent:
    def __init__(self, survey: Survey, paths: Collection[str]) -> None:
        self._survey = survey
        self._paths = paths
        self._replayed: dict[EarlierMerge, list[_Conflict]] = {}

    @cached_property
    def _syncs(self) -> list[Sync]:
        if self._survey.prefix:
            return []  # Upstream's commits name the files by other paths.
        sides = self._survey.sides
        syncs = find_syncs(self._survey.repo, sides.fork, sides.upstream)
        return [sync for sync in syncs if sync.result not in sides.redoes][:_MAX_SYNCS]

    def _events(
        self,
        syncs: Sequence[Sync],
        paths: Collection[str] | None,
        wanted: Callable[[str, Sync, Touch], bool] = lambda *_: True,
    ) -> dict[str, list[EarlierMerge]]:
        repo = self._survey.repo
        spans = {Commit(sync.upstream, (sync.base,), "", "", ""): sync for sync in syncs}
        touches = [
            (path, spans[touch.commit], touch)
            for path, made in history.touches(repo, list(spans), paths).items()
            for touch in [touch for touch in made if wanted(path, spans[touch.commit], touch)][:_MAX_EVENTS]
        ]
        oids = iter(look_up(repo, [(commit, path) for path, sync, _ in touches for commit in (sync.fork, sync.result)]))
        events = defaultdict(list)
        for path, sync, touch in touches:
            versions = (touch.old and touch.old.oid, next(oids), touch.new and touch.new.oid, next(oids))
            events[path].append(EarlierMerge(sync, *(Entry(FILE, oid) if oid else None for oid in versions)))
        return events

    @cached_property
    def _by_path(self) -> dict[str, list[EarlierMerge]]:
        return self._events(self._syncs, self._paths)

    def times_kept_deleted(self, path: str) -> int:
        """In how many syncs running, up to the last, upstream's change did not bring the file back."""
        return len(list(takewhile(lambda event: event.declined and not event.fork, self._by_path.get(path, []))))

    def times_declined(self, change: FileChange) -> int:
        """In how many syncs running the fork kept its whole file against a change like upstream's present one.

        Keeping its own line against an edit of that line says nothing of the rest of the file.
        """
        dropped = []
        for event in self._by_path.get(change.path, []):
            base, fork, upstream, _ = self._texts(event)
            if not (event.fork and event.declined and _lacks_change(change.path, base, fork, upstream)):
                break
            dropped.append((base, fork, upstream))
        now = (self._survey.blobs.read(entry) or b"" for entry in change.versions)
        if dropped and _only_edits_replaced(change.path, *now):
            return len(dropped)
        return sum(not _only_edits_replaced(change.path, *texts) for texts in dropped)

    def _texts(self, event: EarlierMerge) -> list[bytes]:
        return [self._survey.blobs.read(entry) or b"" for entry in event[1:]]

    def keeps_out(self, folder: str) -> bool:
        """Whether upstream has changed this folder before, and none of it came back."""
        return folder in self._kept_out

    @cached_property
    def _kept_out(self) -> set[str]:
        met = {folder for path, events in self._lacked.items() if events for folder in folders(path)}
        taken = (path for path, events in self._lacked.items() if not all(event.declined for event in events))
        return met.difference(*map(folders, taken))

    @cached_property
    def _lacked(self) -> dict[str, list[EarlierMerge]]:
        """Upstream's recent changes to files that the fork did not have."""
        syncs = self._syncs[:_HABIT_SYNCS]
        pairs = [Commit(sync.fork, (sync.upstream,), "", "", "") for sync in syncs]
        absent = history.touches(self._survey.repo, pairs, kinds="D")
        lacked = {(path, touch.commit.oid) for path, made in absent.items() for touch in made}
        return self._events(syncs, absent.keys(), lambda path, sync, _: (path, sync.fork) in lacked)

    @cached_property
    def accepts_deletions(self) -> bool:
        """Whether the fork has let upstream delete the files that it never changed, without exception."""
        events = self._events(self._syncs[:_HABIT_SYNCS], None, lambda _path, _sync, touch: not touch.new).values()
        outcomes = [event.result is None for made in events for event in made if event.fork == event.base]
        return bool(outcomes) and all(outcomes)

    @cached_property
    def keeps_deletions(self) -> bool:
        """Whether the fork has often met upstream's edit to a file that it had deleted, and never took it."""
        events = {path: [event for event in made if event.base] for path, made in self._lacked.items()}
        met = [event for made in events.values() for event in made]
        often = sum(map(bool, events.values())) >= _HABIT_FILES and len({event.sync for event in met}) >= 3
        return often and all(event.declined for event in met)

    def lives_on(self, change: FileChange) -> bool:
        """Whether much of a deleted file's text is in another file of the fork's, which upstream's edit may concern."""
        lines = {line for line in _solid(self._survey.blobs.read(change.base) or b"") if len(line) > 30}
        return len(lines & self._new_in_fork) * 2 > len(lines)

    @cached_property
    def _new_in_fork(self) -> set[bytes]:
        survey = self._survey
        wanted = {suffix(path) for path in self._paths if survey.files[path].fork is None}
        own = [c for c in survey.files.values() if c.fork and c.fork != c.base and suffix(c.path) in wanted]
        survey.blobs.prefetch(entry for change in own for entry in (change.base, change.fork))
        versions = ([_solid(survey.blobs.read(entry) or b"") for entry in (change.base, change.fork)] for change in own)
        return set().union(*(new - old for old, new in versions))

    def times_kept(self, path: str, region: Region) -> int:
        """In how many syncs running a conflict like this one, at this place, ended with the fork's text."""
        texts = region.base, region.fork, region.upstream
        if not _is_word_for_word(*texts):
            return 0
        own, before = _solid(region.fork), _solid(region.base)
        times = 0
        for event in self._by_path.get(path, ()):
            here = [c for c in self._conflicts(event) if (own and own == c.fork) or not before.isdisjoint(c.upstream)]
            if not all(conflict.kept for conflict in here):
                break
            if here:
                times += 1
        # The account is asked last, because it costs the most.
        if times and _only_edits_replaced(path, *texts):
            return times
        return 0

    def prefetch(self, paths: Collection[str]) -> None:
        self._survey.blobs.prefetch(
            entry for path in paths for event in self._by_path.get(path, ()) for entry in event[1:]
        )

    def _conflicts(self, event: EarlierMerge) -> list[_Conflict]:
        if event not in self._replayed:
            base, fork, upstream, result = self._texts(event)
            regions = merge_lines(base, fork, upstream).regions
            final = _solid(result) if regions else set()
            self._replayed[event] = []
            for region in regions:
                ours, theirs = _solid(region.fork), _solid(region.upstream)
                offered = theirs - ours - _solid(region.base)
                kept = bool(offered) and ours <= final and final.isdisjoint(offered)
                self._replayed[event].append(_Conflict(ours, theirs - ours, kept))
        return self._replayed[event]


def _lacks_change(path: str, base: bytes, fork: bytes, upstream: bytes) -> bool:
    """Whether upstream made a change that the fork's file does not have already."""
    if not upstream:
        return True
    if is_lock_file(path):
        # Such a file is long, and its lines are too much alike for an account.
        old, own, theirs = (set(solid_lines(text)) for text in (base, fork, upstream))
        return bool(theirs - old - own or (old - theirs) & own)
    # A name that only upstream's code has answers this without an account.
    new_words = word_set(split_comments(path, upstream)[0]) - word_set(base) - word_set(fork)
    has_new_name = any(not word.removeprefix(b"v").isdigit() for word in new_words)
    return has_new_name or bool(_dropped_by_fork(path, base, fork, upstream))


@lru_cache(maxsize=4 * _MAX_EVENTS)
def _dropped_by_fork(path: str, base: bytes, fork: bytes, upstream: bytes) -> list[Change]:
    """By lines, since the texts may be those of one conflict, which no grammar reads."""
    return unkept_by("upstream", path, (base, fork, upstream, fork), by_lines=True)


def _only_edits_replaced(path: str, base: bytes, fork: bytes, upstream: bytes) -> bool:
    """Whether upstream did no more than give new values to words in whose place the fork has its own."""
    if not _is_word_for_word(base, fork, upstream) or lost_comments(path, base, upstream, fork):
        return False
    return all(map(_is_overruled_value, _dropped_by_fork(path, base, fork, upstream)))


def _is_word_for_word(base: bytes, fork: bytes, upstream: bytes) -> bool:
    """The account has `FROM a AS build` contradict `FROM b`, though the added words may be needed with either."""
    old, new = solid_lines(base), solid_lines(upstream)
    own = set(solid_lines(fork))
    for hunk in hunks(old, new):
        if hunk.old_end - hunk.old_start != hunk.new_end - hunk.new_start:
            return False
        for before, after in zip(old[hunk.old_start : hunk.old_end], new[hunk.new_start : hunk.new_end], strict=True):
            if after not in own and (before in own or len(before.split()) != len(after.split())):
                return False
    return True


def _is_overruled_value(change: Change) -> bool:
    """`novel` has the words that upstream replaced and the fork still has, on which the fork has no view."""
    return change.kind == "update" and change.status == "overruled" and not change.novel


def _solid(text: bytes) -> set[bytes]:
    return {line for line in map(bytes.strip, text.split(b"\n")) if len(line) > 3}
