"""What git alone can tell of a sync: whether a line was contested in it, and which side was taken."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from merge_system.git import history
from merge_system.git.blame import replay
from merge_system.git.repo import Repo
from merge_system.history.why.facts import Taken
from merge_system.history.why.file_texts import FileTexts
from merge_system.history.why.line_tracking import TrackedLine, as_text, lines_of
from merge_system.plan.syncs import Sync
from merge_system.text.diff import Hunk, hunks, is_binary
from merge_system.text.draft import Draft, Region

_BATCH = 6
# The search for an old conflict ends after this much of the file's history, and says so.
_MAX_BYTES = 40 * 2**20


class LineConflict(NamedTuple):
    """`tracked` is the line in the sync's result. `rivals` are the lines that either side had in its place."""

    sync: Sync
    tracked: TrackedLine
    git: Literal["clean", "conflict", "overridden", "unknown"]
    taken: Taken | None = None
    rivals: Sequence[bytes] = ()

    @property
    def was_contested(self) -> bool:
        """Whether git left a conflict at the line, or would have merged the place to something else."""
        return self.git in ("conflict", "overridden")


class Search(NamedTuple):
    line_conflict: LineConflict | None
    unexamined: int = 0


class LineConflictFinder:
    def __init__(self, repo: Repo, versions: FileTexts, *, trusts_git_base: bool) -> None:
        """After a squash or an undo the true base is not git's, and the sync's own is used."""
        self._repo, self._versions, self._trusts_git_base = repo, versions, trusts_git_base
        self._judged: dict[tuple[str, int], LineConflict] = {}

    def last_line_conflict(
        self, syncs: Sequence[Sync], tracked: TrackedLine, known: str, *, through_edits: bool = False
    ) -> Search:
        """`syncs` are newest first, and `tracked` is in the commit `known`."""
        versions = self._versions
        versions.locate(commit for sync in syncs for commit in sync)
        waiting = [sync for sync in syncs if self._may_matter(sync)]
        for index, sync in enumerate(waiting):
            if index % _BATCH == 0:
                if versions.bytes_read > _MAX_BYTES:
                    return Search(None, len(waiting) - index)
                versions.load(commit for ahead in waiting[index : index + _BATCH] for commit in ahead)
            text = versions.text(sync.result, like=known)
            found = tracked.find_in(text) or (tracked.edited_in(text) if through_edits else None)
            if found is None:
                if through_edits:
                    break
                continue
            tracked, known = found, sync.result
            if not self._may_conflict(sync, tracked):
                continue
            line_conflict = self.judge(sync, tracked)
            if line_conflict.was_contested:
                return Search(line_conflict)
        return Search(None)

    def _may_matter(self, sync: Sync) -> bool:
        """False where one side left the file alone and the other's was taken."""
        base, fork, upstream, result = map(self._versions.oid, sync)
        if not result:
            # The file may be there under another name.
            return True
        if result == fork and upstream in (base, fork):
            return False
        return not (result == upstream and fork == base)

    def _sides(self, sync: Sync) -> tuple[bytes, bytes, bytes]:
        versions = self._versions
        # A side can only have renamed a file that was there to rename.
        is_shared = any(versions.oid(commit) for commit in (sync.base, sync.upstream))
        fork = versions.text(sync.fork, like=sync.result)
        upstream = versions.text(sync.upstream, like=sync.result if is_shared or not versions.oid(sync.fork) else None)
        return versions.text(sync.base), fork, upstream

    def _may_conflict(self, sync: Sync, tracked: TrackedLine) -> bool:
        """A quick test, so that git replays only the likely syncs."""
        base, fork, upstream = self._sides(sync)
        ours, theirs = tracked.find_in(fork), tracked.find_in(upstream)
        if ours and theirs:
            return False
        own = ours or theirs
        if own is None or own.find_in(base):
            # The merge wrote the line itself, or kept one that a side had removed.
            return True
        return own.is_contested(base, upstream if ours else fork)

    def judge(self, sync: Sync, tracked: TrackedLine) -> LineConflict:
        if (key := (sync.result, tracked.at)) not in self._judged:
            self._judged[key] = self._replay(sync, tracked)
        return self._judged[key]

    def _replay(self, sync: Sync, tracked: TrackedLine) -> LineConflict:
        # Where the fork has the file as the sync's base has it, no other base is worth a walk through history.
        if self._trusts_git_base and self._versions.oid(sync.fork) != self._versions.oid(sync.base):
            bases = history.merge_bases(self._repo, sync.fork, sync.upstream)
            if bases and sync.base not in bases:
                sync = sync._replace(base=bases[0])
        self._versions.load(sync)
        base, fork, upstream = self._sides(sync)
        if not self._versions.can_read(sync) or any(map(is_binary, (base, fork, upstream))):
            return LineConflict(sync, tracked, "unknown")
        rivals = [rival.line for text in (fork, upstream) for rival in tracked.rivals_in(text)]
        # `[1:]` takes off the line feed that `as_text` put first.
        if base == fork:
            draft = Draft((upstream[1:],))
        elif upstream in (base, fork):
            draft = Draft((fork[1:],))
        else:
            draft = replay(self._repo, base[1:], fork[1:], upstream[1:])
        if (taken := _side_taken(draft, tracked)) is not None:
            return LineConflict(sync, tracked, "conflict", taken, rivals)
        if tracked.find_in(as_text(draft.render(lambda region: region.fork))):
            return LineConflict(sync, tracked, "clean", None, rivals)
        if tracked.find_in(fork):
            taken = "fork"
        elif tracked.find_in(upstream):
            taken = "upstream"
        else:
            taken = "new"
        return LineConflict(sync, tracked, "overridden", taken, rivals)


def _side_taken(draft: Draft, tracked: TrackedLine) -> Taken | None:
    """None unless the line stands where git left a conflict."""
    if not draft.regions:
        return None
    result, index = lines_of(tracked.text), tracked.number - 1
    sides: tuple[Taken, Taken] = ("fork", "upstream")
    verdicts: list[Taken] = []
    for side in sides:
        text = as_text(draft.filled(getattr(region, side) for region in draft.regions))
        changes, spans = hunks(lines_of(text), result), list(_spans(draft, side))
        if found := tracked.find_in(text):
            number = found.number - 1
            if (span := next((span for span in spans if number in span), None)) is None:
                return None
            verdicts.append("mixed" if any(_touches(change, span) for change in changes) else side)
        else:
            writing_line = [change for change in changes if change.new_start <= index < change.new_end]
            if any(_touches(change, span) for change in writing_line for span in spans):
                verdicts.append("new")
    ranked: tuple[Taken, ...] = (*sides, "mixed", "new")
    return next((taken for taken in ranked if taken in verdicts), None)


def _spans(draft: Draft, side: str) -> Iterator[range]:
    """Where the conflicts are, once each is filled with one side's lines."""
    at = 0
    for chunk in draft.chunks:
        if isinstance(chunk, Region):
            size = getattr(chunk, side).count(b"\n")
            yield range(at, at + size)
        else:
            size = chunk.count(b"\n")
        at += size


def _touches(change: Hunk, span: range) -> bool:
    return change.old_start <= span.stop and change.old_end >= span.start
