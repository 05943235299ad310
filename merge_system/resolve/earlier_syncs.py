"""The versions of files in the fork's earlier syncs, whoever made those and with whatever tool."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from merge_system.git import history
from merge_system.git.history import Commit, Touch
from merge_system.git.objects import FILE, Entry, look_up
from merge_system.git.repo import Repo
from merge_system.plan.syncs import Sync

MAX_SYNCS = 40


class UpstreamEdit(NamedTuple):
    """What upstream brought to one file in one sync."""

    sync: Sync
    touch: Touch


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


def upstream_edits(
    repo: Repo, syncs: Sequence[Sync], paths: Collection[str] | None, *, kinds: str = "ADMT"
) -> dict[str, list[UpstreamEdit]]:
    """By path, in the order of `syncs`. None stands for all paths, and `kinds` is as for `--diff-filter`."""
    sync_of = {_span(sync.base, sync.upstream): sync for sync in syncs}
    edits = {}
    for path, touches in history.touches(repo, list(sync_of), paths, kinds=kinds).items():
        edits[path] = [UpstreamEdit(sync_of[touch.commit], touch) for touch in touches]
    return edits


def read_merges(repo: Repo, edits: Mapping[str, Sequence[UpstreamEdit]], limit: int) -> dict[str, list[EarlierMerge]]:
    """For each path, what became of the first `limit` of its edits."""
    found = [(path, edit) for path in edits for edit in edits[path][:limit]]
    places = [(commit, path) for path, edit in found for commit in (edit.sync.fork, edit.sync.result)]
    oids = iter(look_up(repo, places))
    merges = defaultdict(list)
    for path, (sync, touch) in found:
        fork, result = _as_file(next(oids)), _as_file(next(oids))
        base = _as_file(touch.old.oid) if touch.old else None
        upstream = _as_file(touch.new.oid) if touch.new else None
        merges[path].append(EarlierMerge(sync, base, fork, upstream, result))
    return dict(merges)


def edits_to_lacked_files(repo: Repo, syncs: Sequence[Sync]) -> dict[str, list[UpstreamEdit]]:
    """Upstream's edits and additions of files that the fork did not have at the time."""
    absent = history.touches(repo, [_span(sync.upstream, sync.fork) for sync in syncs], kinds="D")
    lacked = {(path, touch.commit.oid) for path, touches in absent.items() for touch in touches}
    return only(upstream_edits(repo, syncs, absent.keys()), lambda path, edit: (path, edit.sync.fork) in lacked)


def only(
    edits: Mapping[str, Sequence[UpstreamEdit]], is_wanted: Callable[[str, UpstreamEdit], bool]
) -> dict[str, list[UpstreamEdit]]:
    return {path: [edit for edit in found if is_wanted(path, edit)] for path, found in edits.items()}


def _span(old: str, new: str) -> Commit:
    """A made-up commit that leads from `old` to `new`, so that `history.touches` compares the two."""
    return Commit(new, parents=(old,), author="", date="", message="")


def _as_file(oid: str | None) -> Entry | None:
    """Only contents are compared here, so every entry gets the same mode."""
    return Entry(FILE, oid) if oid else None
