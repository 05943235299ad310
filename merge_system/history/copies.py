"""What `audit` and `why` need to know of a fork that holds a copy of upstream."""

from collections.abc import Sequence

from merge_system.errors import MergeError
from merge_system.git import history, trailers
from merge_system.git.repo import Repo
from merge_system.plan.copies import as_prefix
from merge_system.plan.sides import Sides, find_sides
from merge_system.plan.syncs import Sync


def sides_of_copy(repo: Repo, tip: str, upstream: str) -> Sides | None:
    """None for a fork that began as upstream, and where the folder or the base cannot be told."""
    if not history.parents_of(repo, "--first-parent", "--max-parents=0", tip, f"^{upstream}"):
        return None
    try:
        return find_sides(repo, tip, upstream)
    except MergeError:
        return None


def with_squashed_pulls(repo: Repo, sides: Sides, syncs: Sequence[Sync]) -> list[Sync]:
    """Newest first. `git subtree pull --squash` merges a commit of its own making, which has upstream's files."""
    commits = {commit.oid: commit for commit in history.commits_between(repo, sides.fork, sides.upstream)}
    found = {sync.result: sync for sync in syncs}
    for commit in commits.values():
        squash = commits.get(commit.parents[1]) if len(commit.parents) == 2 else None
        if squash is None or len(squash.parents) != 1:
            continue
        if sides.prefix in map(as_prefix, trailers.values(squash.message, trailers.SUBTREE_FOLDER)):
            found[commit.oid] = Sync(squash.parents[0], commit.parents[0], squash.oid, commit.oid)
    return [found[oid] for oid in commits if oid in found]
