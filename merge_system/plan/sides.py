"""The two commits to merge, and the base to measure their changes from."""

from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Literal

from msgspec import Struct

from merge_system import trailers
from merge_system.errors import MergeError
from merge_system.git import history
from merge_system.git.history import Commit, Touch
from merge_system.git.repo import Repo

Side = Literal["fork", "upstream"]
SIDES: tuple[Side, Side] = ("fork", "upstream")
SIDE_NAMES: Mapping[Side, str] = {"fork": "the fork", "upstream": "upstream"}

# How far back each side's own commits are searched for the one behind a change.
MAX_COMMITS = 3000


def other(side: Side) -> Side:
    return "upstream" if side == "fork" else "fork"


class Sides(Struct, frozen=True):
    """`redoes` lists undone merges whose changes are offered again; `bases` then predate them."""

    fork: str
    upstream: str
    bases: tuple[str, ...]
    redoes: tuple[str, ...] = ()

    @property
    def up_to_date(self) -> bool:
        return self.upstream in self.bases


def find_sides(repo: Repo, fork: str, upstream: str) -> Sides:
    bases = history.merge_bases(repo, fork, upstream)
    if not bases and history.is_shallow(repo):
        raise MergeError(
            "this shallow clone does not hold the commit where fork and upstream part. "
            "Run `git fetch --unshallow` (in CI, check out the full history)."
        )
    if not bases:
        raise MergeError(f"{fork[:10]} and {upstream[:10]} share no history. Check that the ref is upstream's.")
    redoes = []
    for merge in _undone_merges(repo, fork, upstream):
        earlier = history.merge_bases(repo, merge.parents[0], upstream)
        if earlier and earlier != history.merge_bases(repo, merge.oid, upstream):
            redoes.append(merge.oid)
            if history.is_ancestor(repo, earlier[0], bases[0]):
                bases = earlier
    return Sides(fork, upstream, tuple(bases), tuple(redoes))


def _undone_merges(repo: Repo, fork: str, upstream: str) -> list[Commit]:
    marked = history.list_commits(
        repo, "--basic-regexp", f"--grep=^{trailers.UNDO}: ", f"--grep=^{trailers.REDO}: ", fork, f"^{upstream}"
    )
    undone, redone = (
        [oid for commit in marked for oid in trailers.values(commit.message, key)]
        for key in (trailers.UNDO, trailers.REDO)
    )
    found = (repo.find_commit(oid) for oid in undone if oid not in redone)
    return [commit for oid in found if oid and (commit := history.read_commit(repo, oid)).parents]


class SideHistory:
    """The commits that one side has made since the base, read on first use."""

    def __init__(self, repo: Repo, tip: str, bases: Collection[str]) -> None:
        self._repo = repo
        self._range = (tip, *(f"^{base}" for base in bases))
        self._touches: dict[str, list[Touch]] = {}

    @cached_property
    def commits(self) -> list[Commit]:
        return history.list_commits(self._repo, f"--max-count={MAX_COMMITS}", "--date-order", *self._range)

    def touches(self, paths: Collection[str]) -> Mapping[str, list[Touch]]:
        """Newest first, merges included. Ask for all paths at once: each call reads every commit."""
        if new := set(paths) - self._touches.keys():
            found = history.touches(self._repo, self.commits, new)
            self._touches |= {path: found.get(path, []) for path in new}
        return {path: self._touches[path] for path in paths}
