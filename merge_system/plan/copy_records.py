"""What the fork's commits say about its copies of upstream: our own trailers, and those of `git subtree`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from merge_system.git import trailers
from merge_system.git.history import Commit
from merge_system.plan.copies import as_prefix, recorded_commit, recorded_prefix


class Record(NamedTuple):
    """`commit` brought the copy in `prefix` level with upstream's `taken`. `base` is where it started, if recorded."""

    commit: Commit
    prefix: str
    taken: str
    base: str | None = None


def records_among(commits: Sequence[Commit]) -> Iterator[Record]:
    """`commits` are the fork's own, newest first."""
    merged_by = {commit.parents[1]: commit for commit in commits if len(commit.parents) == 2}
    for commit in commits:
        if record := _own_record(commit) or _subtree_record(commit, merged_by):
            yield record


def _own_record(commit: Commit) -> Record | None:
    prefix = recorded_prefix(commit.message)
    if prefix is None:
        return None
    base = recorded_commit(commit.message, trailers.BASE)
    if len(commit.parents) == 2:
        return Record(commit, prefix, commit.parents[1], base)
    if squashed := recorded_commit(commit.message, trailers.UPSTREAM):
        return Record(commit, prefix, squashed, base)
    return None


def _subtree_record(commit: Commit, merged_by: Mapping[str, Commit]) -> Record | None:
    folders = trailers.values(commit.message, trailers.SUBTREE_FOLDER)
    if not folders:
        return None
    taken = recorded_commit(commit.message, trailers.SUBTREE_COMMIT)
    if taken is None:
        return None
    if len(commit.parents) < 2:
        # With --squash, the lines are in a commit of upstream's files alone, which the next one merges.
        commit = merged_by.get(commit.oid, commit)
    return Record(commit, as_prefix(folders[-1]), taken)


def has_own_start(fork: str, commits: Sequence[Commit]) -> bool:
    """Whether the fork began without upstream. Then its root is its own, even where a licence looks alike."""
    oid = fork
    # Each commit comes before its parents.
    for commit in commits:
        if commit.oid == oid:
            if not commit.parents:
                return True
            oid = commit.parents[0]
    return False
