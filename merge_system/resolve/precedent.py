"""What the fork did with whole files in its earlier syncs."""

from collections.abc import Collection, Iterable, Mapping
from functools import cached_property, lru_cache
from itertools import takewhile
from operator import attrgetter

from merge_system.analysis.changes import Change
from merge_system.analysis.queries import lost_comments, unkept_by
from merge_system.git.versions import Versions, file_versions
from merge_system.plan.containment import nonblank_lines
from merge_system.plan.sides import Side
from merge_system.plan.survey import FileChange, Survey
from merge_system.plan.syncs import Sync, find_syncs
from merge_system.resolve.earlier_syncs import (
    MAX_SYNCS,
    EarlierMerge,
    UpstreamEdit,
    edits_to_lacked_files,
    read_merges,
    upstream_edits,
)
from merge_system.syntax.comments import split_comments
from merge_system.syntax.project_files import folder_of
from merge_system.text.diff import hunks, word_set
from merge_system.text.draft import merge_lines
from merge_system.text.names import folders, suffix

_MAX_MERGES_OF_FILE = 6
# A habit, which holds for files that have no precedent of their own, is read from this many recent syncs.
_HABIT_SYNCS = 8
_MIN_HABIT_SYNCS = 3
# The habit of accepting upstream's deletions outlives one exception in this many.
_ACCEPTED_PER_EXCEPTION = 10


class Precedent:
    def __init__(self, survey: Survey, paths: Collection[str]) -> None:
        self._survey = survey
        self._paths = paths

    @cached_property
    def _syncs(self) -> list[Sync]:
        if self._survey.prefix:
            return []  # Upstream's commits name the files by other paths.
        sides = self._survey.sides
        syncs = find_syncs(self._survey.repo, sides.fork, sides.upstream)
        return [sync for sync in syncs if sync.result not in sides.redoes][:MAX_SYNCS]

    @cached_property
    def _edits(self) -> dict[str, list[UpstreamEdit]]:
        old_names = {self._survey.files[path].base_path or path for path in self._paths}
        return upstream_edits(self._survey.repo, self._syncs, {*self._paths, *old_names})

    @cached_property
    def _by_path(self) -> dict[str, list[EarlierMerge]]:
        merges = read_merges(self._survey.repo, self._edits, _MAX_MERGES_OF_FILE)
        self._fetch(takewhile(attrgetter("declined"), of_file) for of_file in merges.values())
        return merges

    def _fetch(self, merges: Iterable[Iterable[EarlierMerge]]) -> None:
        self._survey.blobs.fetch(entry for of_file in merges for merge in of_file for entry in merge.entries)

    def merges_of(self, paths: Collection[str], limit: int) -> dict[str, list[EarlierMerge]]:
        if not paths:
            return {}
        merges = read_merges(self._survey.repo, {path: self._edits.get(path, ()) for path in paths}, limit)
        self._fetch(merges.values())
        return merges

    def with_recent_lines(self, lines: Mapping[str, set[bytes]], limit: int) -> list[str]:
        """The paths of which upstream brought one of these lines in its last `limit` changes to the file."""
        oldest = {path: self._edits[path][:limit][-1].touch.old for path in lines if path in self._edits}
        blobs = self._survey.blobs
        blobs.prefetch(oldest.values())
        return [path for path, entry in oldest.items() if lines[path].difference(blobs.content(entry).splitlines())]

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
        if declined and only_edits_replaced(change.path, *file_versions(self._survey.blobs, change.versions).inputs()):
            return len(declined)
        return len([texts for texts in declined if not only_edits_replaced(change.path, *texts)])

    def has_declined_clean_changes(self, path: str) -> bool:
        """Whether the syncs that kept the fork's file also turned down something that was no conflict."""
        for earlier in takewhile(attrgetter("declined"), self._by_path.get(path, [])):
            base, fork, upstream = self._versions(earlier).inputs()
            if merge_lines(base, fork, upstream).render(attrgetter("fork")) != fork:
                return True
        return False

    def times_taken_whole(self, path: str, side: Side) -> int:
        """In how many syncs running, of those in which both sides changed the file, it came from `side`."""
        times = 0
        for earlier in self._by_path.get(path, []):
            if earlier.fork in (earlier.base, earlier.upstream) and earlier.result == earlier.upstream:
                continue
            taken = earlier.fork if side == "fork" else earlier.upstream
            if taken is None or earlier.result != taken:
                break
            times += 1
        return times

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
        repo = self._survey.repo
        return read_merges(repo, edits_to_lacked_files(repo, self._syncs[:_HABIT_SYNCS]), _MAX_MERGES_OF_FILE)

    def accepts_deletion(self, path: str) -> bool:
        """Whether the fork lets upstream delete the files that it never changed, and has kept none near this one."""
        accepted, kept = self._deletions
        if not kept:
            return bool(accepted) or len(self._syncs) >= _MIN_HABIT_SYNCS
        is_near = any(folder_of(other) == folder_of(path) for other in kept)
        return not is_near and len(accepted) >= _ACCEPTED_PER_EXCEPTION * len(kept)

    @cached_property
    def _deletions(self) -> tuple[list[str], list[str]]:
        """Of the files that upstream deleted and the fork had not changed, those that went and those that stayed."""
        repo = self._survey.repo
        edits = upstream_edits(repo, self._syncs[:_HABIT_SYNCS], None, kinds="D")
        accepted: list[str] = []
        kept: list[str] = []
        for path, merges in read_merges(repo, edits, _MAX_MERGES_OF_FILE).items():
            for earlier in merges:
                if earlier.fork == earlier.base:
                    (kept if earlier.result else accepted).append(path)
        return accepted, kept

    def keeps_deletions(self, path: str) -> bool:
        """Whether the fork never took upstream's edit to a file that it had deleted, often or in this folder."""
        syncs: set[Sync] = set()
        is_near = False
        for other, merges in self._lacked.items():
            for earlier in merges:
                if earlier.base is None:
                    continue  # Upstream added the file, so the fork had not deleted it.
                if not earlier.declined:
                    return False
                syncs.add(earlier.sync)
                is_near = is_near or ("/" in path and folder_of(other) == folder_of(path))
        return is_near or len(syncs) >= _MIN_HABIT_SYNCS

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


def _lacks_change(path: str, base: bytes, fork: bytes, upstream: bytes) -> bool:
    """Whether upstream made a change that the fork's file does not have already."""
    if not upstream:
        return True
    # A name that only upstream's code has answers this without an account.
    new_words = word_set(split_comments(path, upstream)[0]) - word_set(base) - word_set(fork)
    has_new_name = any(not word.removeprefix(b"v").isdigit() for word in new_words)
    return has_new_name or bool(_dropped_by_fork(path, base, fork, upstream))


@lru_cache(maxsize=4 * _MAX_MERGES_OF_FILE)
def _dropped_by_fork(path: str, base: bytes, fork: bytes, upstream: bytes) -> list[Change]:
    """By lines, since the texts may be those of one conflict, which no grammar reads."""
    return unkept_by("upstream", path, (base, fork, upstream, fork), by_lines=True)


def only_edits_replaced(path: str, base: bytes, fork: bytes, upstream: bytes) -> bool:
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
