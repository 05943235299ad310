"""What each side's commits say about a change: which one made it, and whether the other side had it too."""

from collections.abc import Collection, Sequence
from functools import cache

from merge_system.git.history import Commit, Touch
from merge_system.git.objects import Entry
from merge_system.plan.sides import SIDES, Side, other
from merge_system.plugin import ResultFile, ScanContext
from merge_system.scan.account.commit_diffs import CommitDiffs
from merge_system.text.diff import similarity, tokens

# How many of a side's versions of one file are searched for a line.
_MAX_VERSIONS = 60


class History:
    def __init__(self, context: ScanContext, deltas: CommitDiffs) -> None:
        self._context, self._deltas = context, deltas
        self._touches = cache(self._find_touches)
        self._squeezed = cache(self._squeeze)

    def prepare(self, files: Sequence[ResultFile]) -> None:
        """In bulk, before the questions about `files`."""
        if not files:
            return
        for side in SIDES:
            self._context.history[side].touches({name for file in files for name in file.change.names})
        self._deltas.prepare(touch for file in files for side in SIDES for touch in self._touches(file, side))

    def _find_touches(self, file: ResultFile, side: Side) -> list[Touch]:
        by_name = self._context.history[side].touches(file.change.names)
        return [touch for made in by_name.values() for touch in made[:_MAX_VERSIONS]]

    def author(self, file: ResultFile, side: Side, lines: Sequence[bytes], *, removed: bool) -> Commit | None:
        """The first commit that added or removed the most telling of `lines`. A merge counts only if no other did."""
        for line in sorted(lines[:20], key=len, reverse=True)[:3]:
            made = []
            for commit, old, new in self._touches(file, side):
                delta = self._deltas.between(old, new)
                if line in (delta.gone if removed else delta.came):
                    made.append(commit)
            if made:
                return min(reversed(made), key=lambda commit: len(commit.parents))
        return None

    def is_superseded(self, file: ResultFile, side: Side, line: bytes) -> bool:
        """The other side once added this very line, and has gone on from there, not back."""
        touches = self._touches(file, other(side))
        versions = [new for _, old, new in touches if line in self._deltas.between(old, new).came]
        if not versions or self._is_reverted(file, side, line):
            return False
        ends = (file.change.base, file.change.entry(other(side)))
        return any(all(self._copies(line, version) > self._copies(line, end) for end in ends) for version in versions)

    def _is_reverted(self, file: ResultFile, side: Side, line: bytes) -> bool:
        """The other side took the line out again, and put back what it had replaced."""
        replaced = self._deltas.between(file.change.base, file.change.entry(side)).gone
        for commit, old, new in self._touches(file, other(side)):
            delta = self._deltas.between(old, new)
            if line in delta.gone and (delta.came & replaced or "This reverts commit " in commit.message):
                return True
        return False

    def was_added_anew(self, file: ResultFile, side: Side, lines: Collection[bytes]) -> bool:
        """`side` once removed the lines too, so that it has them now because it wants them."""
        for _, old, new in self._touches(file, side):
            delta = self._deltas.between(old, new)
            # A version that is gone altogether was renamed, and a line that came back changed was only edited.
            if new and delta.gone.issuperset(lines) and not _has_edit_of(delta.came, lines):
                return True
        return False

    def _copies(self, line: bytes, entry: Entry | None) -> int:
        return self._squeezed(entry).count(_spaced(line))

    def _squeeze(self, entry: Entry | None) -> bytes:
        return _spaced(self._context.blobs.content(entry))


def _spaced(text: bytes) -> bytes:
    """In this form a count finds whole words, however they are laid out."""
    return b" %b " % b"  ".join(text.replace(b",", b" ").split())


def _has_edit_of(came: Collection[bytes], lines: Collection[bytes]) -> bool:
    longest = tokens(max(lines, key=len))
    return any(similarity(longest, tokens(line)) >= 0.6 for line in came)
