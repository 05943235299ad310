"""What the fork did in its earlier syncs, whoever made them and with whatever tool."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple

from merge_system.analysis.changes import Change
from merge_system.analysis.queries import lost_comments, unkept_by
from merge_system.git import history
from merge_system.git.history import Commit, Touch
from merge_system.git.objects import FILE, Entry, look_up
from merge_system.git.versions import Versions, file_versions
from merge_system.plan.containment import nonblank_lines
from merge_system.plan.file_kinds import is_lock_file
from merge_system.plan.survey import FileChange, Survey
from merge_system.plan.syncs import Sync, find_syncs
from merge_system.syntax.comments import split_comments
from merge_system.text.diff import hunks, word_set
from merge_system.text.draft import Region, merge_lines
from merge_system.text.names import folders, suffix

_MAX_SYNCS = 40
_MAX_MERGES_OF_FILE = 6
# A habit, which holds for files that have no precedent of their own, is read from this many recent syncs.
_HABIT_SYNCS = 8
# The habit of keeping files deleted needs this many files and syncs.
_MIN_HABIT_FILES = 4
_MIN_HABIT_SYNCS = 3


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
        return self.result == self.fork and self.fork != self.upstream

    @property
    def entries(self) -> tuple[Entry | None, ...]:
        return self.base, self.fork, self.upstream, self.result


class _Conflict(NamedTuple):
    """An earlier conflict: the fork's lines, those that upstream alone had, and whether the fork's stayed."""

    fork: set[bytes]
    upstream: set[bytes]
    kept: bool

    def is_at(self, base: set[bytes], fork: set[bytes]) -> bool:
        """Whether a conflict with these lines is at the same place. What upstream had then is now in the base."""
        if fork and fork == self.fork:
            return True
        return not base.isdisjoint(self.upstream)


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

    def _read_merges(
        self,
        syncs: Sequence[Sync],
        paths: Collection[str] | None,
        wanted: Callable[[str, Sync, Touch], bool] = lambda *_: True,
    ) -> dict[str, list[EarlierMerge]]:
        """For each path, the newest of the `syncs` in which upstream changed it. None stands for all paths."""
        repo = self._survey.repo
        sync_of = {_span(sync.base, sync.upstream): sync for sync in syncs}
        found: list[tuple[str, Sync, Touch]] = []
        for path, touches in history.touches(repo, list(sync_of), paths).items():
            chosen = [touch for touch in touches if wanted(path, sync_of[touch.commit], touch)]
            found += [(path, sync_of[touch.commit], touch) for touch in chosen[:_MAX_MERGES_OF_FILE]]
        oids = iter(look_up(repo, [(commit, path) for path, sync, _ in found for commit in (sync.fork, sync.result)]))
        merges = defaultdict(list)
        for path, sync, touch in found:
            fork, result = _as_file(next(oids)), _as_file(next(oids))
            base = _as_file(touch.old.oid) if touch.old else None
            upstream = _as_file(touch.new.oid) if touch.new else None
            merges[path].append(EarlierMerge(sync, base, fork, upstream, result))
        return merges

    @cached_property
    def _by_path(self) -> dict[str, list[EarlierMerge]]:
        return self._read_merges(self._syncs, self._paths)

    def times_kept_deleted(self, path: str) -> int:
        """In how many syncs running, up to the last, upstream's change did not bring the file back."""
        times = 0
        for earlier in self._by_path.get(path, []):
            if earlier.fork or not earlier.declined:
                break
            times += 1
        return times

    def times_declined(self, change: FileChange) -> int:
        """In how many syncs running the fork kept its whole file against a change like upstream's present one.

        Keeping its own line against an edit of that line says nothing of the rest of the file.
        """
        declined = []
        for earlier in self._by_path.get(change.path, []):
            if not earlier.fork or not earlier.declined:
                break
            texts = self._versions(earlier).inputs()
            if not _lacks_change(change.path, *texts):
                break
            declined.append(texts)
        if declined and _only_edits_replaced(change.path, *file_versions(self._survey.blobs, change.versions).inputs()):
            return len(declined)
        return len([texts for texts in declined if not _only_edits_replaced(change.path, *texts)])

    def _versions(self, earlier: EarlierMerge) -> Versions:
        return file_versions(self._survey.blobs, (earlier.base, earlier.fork, earlier.upstream), earlier.result)

    def keeps_out(self, folder: str) -> bool:
        """Whether upstream has changed this folder before, and none of it came back."""
        return folder in self._kept_out

    @cached_property
    def _kept_out(self) -> set[str]:
        changed: set[str] = set()
        taken: set[str] = set()
        for path, merges in self._lacked.items():
            if merges:
                changed.update(folders(path))
            if not all(earlier.declined for earlier in merges):
                taken.update(folders(path))
        return changed - taken

    @cached_property
    def _lacked(self) -> dict[str, list[EarlierMerge]]:
        """Upstream's recent changes to files that the fork did not have."""
        syncs = self._syncs[:_HABIT_SYNCS]
        spans = [_span(sync.upstream, sync.fork) for sync in syncs]
        absent = history.touches(self._survey.repo, spans, kinds="D")
        lacked = {(path, touch.commit.oid) for path, touches in absent.items() for touch in touches}
        return self._read_merges(syncs, absent.keys(), lambda path, sync, _: (path, sync.fork) in lacked)

    @cached_property
    def accepts_deletions(self) -> bool:
        """Whether the fork has let upstream delete the files that it never changed, without exception."""
        deletions = self._read_merges(self._syncs[:_HABIT_SYNCS], None, lambda _path, _sync, touch: not touch.new)
        unchanged = [earlier for earlier in chain.from_iterable(deletions.values()) if earlier.fork == earlier.base]
        return bool(unchanged) and all(earlier.result is None for earlier in unchanged)

    @cached_property
    def keeps_deletions(self) -> bool:
        """Whether the fork has often met upstream's edit to a file that it had deleted, and never took it."""
        paths: set[str] = set()
        syncs: set[Sync] = set()
        for path, merges in self._lacked.items():
            for earlier in merges:
                if earlier.base is None:
                    continue  # Upstream added the file, so the fork had not deleted it.
                if not earlier.declined:
                    return False
                paths.add(path)
                syncs.add(earlier.sync)
        return len(paths) >= _MIN_HABIT_FILES and len(syncs) >= _MIN_HABIT_SYNCS

    def lives_on(self, change: FileChange) -> bool:
        """Whether much of a deleted file's text is in another file of the fork's, which upstream's edit may concern."""
        lines = {line for line in _line_set(self._survey.blobs.content(change.base)) if len(line) > 30}
        return len(lines & self._new_in_fork) * 2 > len(lines)

    @cached_property
    def _new_in_fork(self) -> set[bytes]:
        """The lines that the fork added to files with the same suffix as one that it deleted."""
        files, blobs = self._survey.files, self._survey.blobs
        suffixes = {suffix(path) for path in self._paths if files[path].fork is None}
        edited = [change for change in files.values() if change.fork and change.fork != change.base]
        edited = [change for change in edited if suffix(change.path) in suffixes]
        blobs.prefetch(entry for change in edited for entry in (change.base, change.fork))
        added: set[bytes] = set()
        for change in edited:
            versions = file_versions(blobs, change.versions)
            added |= _line_set(versions.fork.content) - _line_set(versions.base.content)
        return added

    def times_kept(self, path: str, region: Region) -> int:
        """In how many syncs running a conflict like this one, at this place, ended with the fork's text."""
        texts = region.base, region.fork, region.upstream
        if not _is_word_for_word(*texts):
            return 0
        own, before = _line_set(region.fork), _line_set(region.base)
        times = 0
        for earlier in self._by_path.get(path, ()):
            here = [conflict for conflict in self._conflicts(earlier) if conflict.is_at(before, own)]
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
            entry for path in paths for earlier in self._by_path.get(path, ()) for entry in earlier.entries
        )

    def _conflicts(self, earlier: EarlierMerge) -> list[_Conflict]:
        if earlier not in self._replayed:
            self._replayed[earlier] = _replay(self._versions(earlier))
        return self._replayed[earlier]


def _span(old: str, new: str) -> Commit:
    """A made-up commit that leads from `old` to `new`, so that `history.touches` compares the two."""
    return Commit(new, parents=(old,), author="", date="", message="")


def _as_file(oid: str | None) -> Entry | None:
    """Only contents are compared here, so every entry gets the same mode."""
    return Entry(FILE, oid) if oid else None


def _replay(versions: Versions) -> list[_Conflict]:
    regions = merge_lines(*versions.inputs()).regions
    if not regions:
        return []
    result = _line_set(versions.result.content)
    conflicts = []
    for region in regions:
        ours, theirs = _line_set(region.fork), _line_set(region.upstream)
        offered = theirs - ours - _line_set(region.base)
        kept = bool(offered) and ours <= result and result.isdisjoint(offered)
        conflicts.append(_Conflict(ours, theirs - ours, kept))
    return conflicts


def _lacks_change(path: str, base: bytes, fork: bytes, upstream: bytes) -> bool:
    """Whether upstream made a change that the fork's file does not have already."""
    if not upstream:
        return True
    if is_lock_file(path):
        # Such a file is long, and its lines are too much alike for an account.
        old, own, theirs = (set(nonblank_lines(text)) for text in (base, fork, upstream))
        added, removed = theirs - old, old - theirs
        return not added <= own or not removed.isdisjoint(own)
    # A name that only upstream's code has answers this without an account.
    new_words = word_set(split_comments(path, upstream)[0]) - word_set(base) - word_set(fork)
    has_new_name = any(not word.removeprefix(b"v").isdigit() for word in new_words)
    return has_new_name or bool(_dropped_by_fork(path, base, fork, upstream))


@lru_cache(maxsize=4 * _MAX_MERGES_OF_FILE)
def _dropped_by_fork(path: str, base: bytes, fork: bytes, upstream: bytes) -> list[Change]:
    """By lines, since the texts may be those of one conflict, which no grammar reads."""
    return unkept_by("upstream", path, (base, fork, upstream, fork), by_lines=True)


def _only_edits_replaced(path: str, base: bytes, fork: bytes, upstream: bytes) -> bool:
    """Whether upstream did no more than give new values to words in whose place the fork has its own."""
    if not _is_word_for_word(base, fork, upstream) or lost_comments(path, base, upstream, fork):
        return False
    return all(map(_is_overruled_value, _dropped_by_fork(path, base, fork, upstream)))


def _is_word_for_word(base: bytes, fork: bytes, upstream: bytes) -> bool:
    """Whether upstream only replaced words one for one, in lines that the fork has changed too.

    The account alone is too lenient: it has `FROM a AS build` contradict `FROM b`, though `AS build` may be needed
    with either.
    """
    old, new = nonblank_lines(base), nonblank_lines(upstream)
    own = set(nonblank_lines(fork))
    for hunk in hunks(old, new):
        if hunk.old_end - hunk.old_start != hunk.new_end - hunk.new_start:
            return False
        for before, after in zip(old[hunk.old_start : hunk.old_end], new[hunk.new_start : hunk.new_end], strict=True):
            if after in own:
                continue
            if before in own or len(before.split()) != len(after.split()):
                return False
    return True


def _is_overruled_value(change: Change) -> bool:
    """`novel` has the words that upstream replaced and the fork still has, on which the fork has no view."""
    return change.kind == "update" and change.status == "overruled" and not change.novel


def _line_set(text: bytes) -> set[bytes]:
    """Without indentation, and without lines so short that any text has them."""
    return {line for line in map(bytes.strip, text.split(b"\n")) if len(line) > 3}
