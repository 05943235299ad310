"""How often the fork has kept its own version of one key, constant or block against upstream's changes to it."""

from collections.abc import Sequence

from merge_system.analysis.contested import Contests
from merge_system.analysis.key_names import key_path
from merge_system.analysis.matching import Matching
from merge_system.analysis.units import Unit
from merge_system.git.objects import Blobs
from merge_system.resolve.earlier_syncs import EarlierMerge
from merge_system.text.diff import word_set

# How many syncs in a row must have kept a unit before that is taken as the fork's rule.
FIRM = 2
MAX_MERGES = 20


class UnitHistory:
    """`merges` are one file's, the newest first. Only those in which upstream changed a unit's lines are parsed."""

    def __init__(self, blobs: Blobs, path: str, merges: Sequence[EarlierMerge]) -> None:
        self._blobs, self._path, self._merges = blobs, path, merges
        self._read: dict[EarlierMerge, _Reading] = {}

    def times_kept(self, unit: Unit, *, is_deleted: bool) -> int:
        """In how many syncs running, up to `FIRM`. `unit` is upstream's as of the newest of them.

        The unit is followed back through upstream's versions: what upstream had in one sync is the base of the next.
        """
        times = 0
        for merge in self._merges:
            if times == FIRM or not all(merge.entries):
                break
            if self._has_same_lines(merge, unit):
                continue
            reading = self._reading(merge)
            offered = reading.in_upstream(unit)
            before = reading.contests.by_upstream.old(offered, moves=False)
            if offered is None or before is None:
                break
            unit = before
            if before.is_like(offered):
                continue
            stayed = reading.stayed_deleted if is_deleted else reading.stayed_forks
            if not stayed(before, offered) or reading.took_elsewhere(before, offered):
                break
            times += 1
        return times

    def _has_same_lines(self, merge: EarlierMerge, unit: Unit) -> bool:
        """Whether the lines of the unit were in upstream's file before that sync, just as after it."""
        source = unit.file.source
        start = source.rfind(b"\n", 0, unit.start) + 1
        lines = b"\n" + source[start : unit.end] + source[unit.end :].partition(b"\n")[0] + b"\n"
        texts = (b"\n" + self._blobs.content(entry) for entry in (merge.base, merge.upstream))
        before, after = (text.replace(b"\r\n", b"\n").count(lines) for text in texts)
        return before == after > 0

    def _reading(self, merge: EarlierMerge) -> "_Reading":
        if merge not in self._read:
            self._read[merge] = _Reading(self._path, [self._blobs.content(entry) for entry in merge.entries])
        return self._read[merge]


class _Reading:
    """The four versions of the file in one earlier sync."""

    def __init__(self, path: str, versions: Sequence[bytes]) -> None:
        self._versions = versions
        self.contests = Contests(path, versions)
        _, fork, self._upstream, result = self.contests.roots
        self._of_fork, self._of_upstream = Matching(fork, result), Matching(self._upstream, result)

    def in_upstream(self, unit: Unit) -> Unit | None:
        """The one unit of upstream's that has the same text under the same key."""
        source, key = self._upstream.file.source, key_path(unit)
        found = []
        offset = -1
        while (offset := source.find(unit.text, offset + 1)) >= 0:
            for other in self._upstream.units_at(offset):
                if other.text == unit.text and other.kind == unit.kind and key_path(other) == key:
                    found.append(other)
                    if other.start == unit.start and source == unit.file.source:
                        return other
        return found[0] if len(found) == 1 else None

    def stayed_deleted(self, before: Unit, offered: Unit) -> bool:
        return self.contests.by_fork.new(before) is None and self._of_upstream.new(offered) is None

    def stayed_forks(self, before: Unit, offered: Unit) -> bool:
        own = self.contests.by_fork.new(before, moves=False)
        if own is None or own.is_like(offered):
            return False
        standing = self._of_fork.new(own, moves=False)
        return standing is not None and standing.is_like(own)

    def took_elsewhere(self, before: Unit, offered: Unit) -> bool:
        """Whether the merge wrote upstream's new words in another place, as in a key for the version it is based on."""
        _, fork, upstream, result = (set(text.splitlines()) for text in self._versions)
        written = word_set(b"\n".join(result - fork - upstream))
        return not written.isdisjoint(word_set(offered.text) - word_set(before.text))
