"""The part of a rebase that git does alone: reading the queue, and applying the patches that do not conflict."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import pairwise

from msgspec.structs import replace

from merge_system.apply.rebase.state import Patch, Queue, Replayed
from merge_system.errors import MergeError
from merge_system.git import history, trailers
from merge_system.git.attributes import with_attributes_of
from merge_system.git.history import Commit
from merge_system.git.merge import GitMerge, merge_commits, merge_on_base
from merge_system.git.objects import Blobs, diff_trees, list_tree, tree_ids, write_tree
from merge_system.git.partial import fetch_changes
from merge_system.git.patches import stand_in, upstream_twins
from merge_system.git.repo import Repo
from merge_system.system.progress import Progress
from merge_system.text.display import one_line

# How many later patches to a conflicted file are tried as the end of a series that upstream has squashed.
_MAX_SQUASHED = 20


@contextmanager
def merging_as(repo: Repo, commit: str) -> Iterator[Repo]:
    """The repository in which git merges with the attributes of `commit`."""
    with with_attributes_of(repo, commit, list_tree(repo, commit), Blobs(repo)) as view:
        yield view


def read_patches(repo: Repo, tip: str, upstream: str) -> tuple[tuple[Patch, ...], tuple[str, ...]]:
    """The commits that only `tip` has, oldest first, and apart from them the merges, which may be left out."""
    commits = history.list_commits(repo, "--topo-order", "--reverse", tip, f"^{upstream}")
    if root := next((commit for commit in commits if not commit.parents), None):
        raise MergeError(
            f"{one_line(root.describe())} has no parent, so it is no patch to upstream. Merge, without --rebase."
        )
    merges = [commit for commit in commits if len(commit.parents) > 1]
    _require_nothing_resolved(repo, tip, merges)
    commits = [commit for commit in commits if len(commit.parents) == 1]
    fetch_changes(repo, ([commit.oid] for commit in commits))
    paths = defaultdict(list)
    for path, touches in history.touches(repo, commits).items():
        for touch in touches:
            paths[touch.commit.oid].append(path)
    trees = history.trees_of_history(repo, [tip, f"^{upstream}"])
    if bases := list({commit.parents[0] for commit in commits} - trees.keys()):
        trees.update(zip(bases, tree_ids(repo, *bases), strict=True))
    times = history.commit_times(repo, [commit.oid for commit in commits])
    patches = []
    for commit in commits:
        oid, parent = commit.oid, commit.parents[0]
        has_waivers = bool(trailers.values(commit.message, trailers.WAIVER))
        changed = tuple(paths[oid])
        patches.append(Patch(oid, parent, trees[parent], trees[oid], times[oid], commit.subject, changed, has_waivers))
    return tuple(patches), tuple(merge.oid for merge in merges)


def _require_nothing_resolved(repo: Repo, tip: str, merges: Sequence[Commit]) -> None:
    """A merge can be left out only if it holds nothing but what git makes of its parents."""
    if not merges:
        return
    with merging_as(repo, tip) as view:
        for merge in reversed(merges):
            if len(merge.parents) == 2 and history.merge_bases(repo, *merge.parents):
                again = merge_commits(view, *merge.parents)
                if not again.stages and not diff_trees(repo, again.tree, merge.oid).edits:
                    continue
            raise MergeError(
                f"the merge {one_line(merge.describe())} has resolutions or changes of its own, which a rebase would "
                "lose. Merge without --rebase, or make the history linear first."
            )


def apply_patch(view: Repo, patch: Patch, tree: str) -> GitMerge:
    """What git makes of the patch on `tree`."""
    return merge_commits(view, patch.commit, stand_in(view, tree, [patch.parent], "The patches so far", patch.time))


class Replayer:
    """Applies patches, and tells which of them upstream has absorbed."""

    def __init__(self, repo: Repo, queue: Queue, progress: Progress) -> None:
        self._repo, self._sides, self._progress = repo, queue.sides, progress
        self._patches = {patch.commit for patch in queue.patches}

    @cached_property
    def _twins(self) -> dict[str, str]:
        return upstream_twins(self._repo, self._sides.upstream, self._sides.fork, self._patches)

    def standing_twin(self, patch: Patch) -> str | None:
        """Upstream's commit with the same patch id, unless a later one says that it reverts that."""
        twin = self._twins.get(patch.commit)
        if twin is None:
            return None
        reverting = ("--fixed-strings", f"--grep=This reverts commit {twin}")
        return None if history.list_commits(self._repo, *reverting, self._sides.upstream, f"^{twin}") else twin

    def absorbed(self, patch: Patch, tree: str) -> Replayed:
        if twin := self._twins.get(patch.commit):
            return Replayed(tree, "absorbed", f"upstream has it as {twin[:10]}")
        return Replayed(tree, "absorbed", "its changes are there already")

    def until_conflict(self, queue: Queue) -> Queue:
        if not queue.waiting:
            return queue
        self._progress("Replaying the patches")
        with merging_as(self._repo, self._sides.fork) as view:
            for patch in queue.waiting:
                if replayed := _without_merging(queue, patch):
                    queue = queue.then(replayed)
                    continue
                merged = apply_patch(view, patch, queue.tree)
                if not merged.stages:
                    queue = queue.then(self._applied(patch, queue.tree, merged.tree))
                elif series := _squashed_series(view, queue, merged):
                    queue = replace(queue, squashed=(*queue.squashed, *series)).then(_as_squashed(queue))
                else:
                    break
        return queue

    def _applied(self, patch: Patch, before: str, after: str) -> Replayed:
        if after == before:
            return self.absorbed(patch, after)
        if twin := self._twins.get(patch.commit):
            return Replayed(after, "applied", f"upstream took it as {twin[:10]}, but no longer has all of it")
        return Replayed(after, "applied")


def _without_merging(queue: Queue, patch: Patch) -> Replayed | None:
    if patch.is_empty and patch.has_waivers:
        return Replayed(queue.tree, "dropped", "it only records waivers")
    if patch.is_empty:
        return Replayed(queue.tree, "applied")
    if patch.commit in queue.squashed:
        return _as_squashed(queue)
    return None


def _as_squashed(queue: Queue) -> Replayed:
    return Replayed(queue.tree, "absorbed", "upstream has it together with other patches")


def _squashed_series(view: Repo, queue: Queue, merged: GitMerge) -> list[str]:
    """The next patch and later ones to its files, if upstream has all that they do together.

    The first of such a series conflicts with upstream wherever a later one changes its lines again.
    """
    first = queue.waiting[0]
    conflicted = set(merged.stages)
    tries = 0
    for end, (previous, patch) in enumerate(pairwise(queue.waiting), 2):
        if patch.before != previous.after:
            # It is from another side of a merge, so its tree is not the sum of the patches so far.
            break
        if conflicted.isdisjoint(patch.paths):
            continue
        tries += 1
        if tries > _MAX_SQUASHED:
            break
        edits = diff_trees(view, first.before, patch.after).edits
        # A patch and its revert add up to nothing, which says nothing of upstream.
        if not conflicted <= edits.keys():
            continue
        series, paths = _sharing_files(queue.waiting[:end])
        together = write_tree(view, first.before, {path: edits[path] for path in paths & edits.keys()})
        again = merge_on_base(view, first.before, together, queue.tree)
        if not again.stages and again.tree == queue.tree:
            return series
    return []


def _sharing_files(patches: Sequence[Patch]) -> tuple[list[str], set[str]]:
    """The first patch and all that are linked to it through their files, with those files.

    One that was left out would be replayed alone, and bring back what a later patch of the series removes.
    """
    first, *others = patches
    series, paths = [first.commit], set(first.paths)
    while linked := [patch for patch in others if not paths.isdisjoint(patch.paths)]:
        for patch in linked:
            others.remove(patch)
            series.append(patch.commit)
            paths.update(patch.paths)
    return series, paths
