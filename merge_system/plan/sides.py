"""The two commits to merge, and the base to measure their changes from."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from merge_system.git import history, trailers
from merge_system.git.history import Commit, Touch
from merge_system.git.objects import diff_trees
from merge_system.git.repo import Repo, decode
from merge_system.plan.copies import (
    Given,
    Match,
    as_folder,
    copy_trailers,
    describe_match,
    recorded_commit,
    recorded_prefix,
)
from merge_system.plan.copy_records import has_own_start, records_among

Side = Literal["fork", "upstream"]
SIDES: tuple[Side, Side] = ("fork", "upstream")
SIDE_NAMES: Mapping[Side, str] = {"fork": "the fork", "upstream": "upstream"}

# How far back each side's own commits are searched for the one behind a change.
MAX_COMMITS = 3000


def other(side: Side) -> Side:
    return "upstream" if side == "fork" else "fork"


class Sides(Struct, frozen=True):
    """`redoes` lists undone merges whose changes are offered again; `bases` then predate them.

    `squashed` is the upstream commit that the last `--squash` recorded, if it is newer than the bases.
    `true_base` is that commit, or one that the survey found the fork to hold.

    `match` is set where the fork holds a copy of upstream, in the folder `prefix` or without its history. `bases` may
    then be other than git's. `prefix` ends in a slash, and is empty for the top of the repository.
    """

    fork: str
    upstream: str
    bases: tuple[str, ...]
    redoes: tuple[str, ...] = ()
    squashed: str | None = None
    true_base: str | None = None
    prefix: str = ""
    match: Match | None = None

    @property
    def base(self) -> str:
        return self.true_base or self.bases[0]

    @property
    def up_to_date(self) -> bool:
        return self.upstream in (*self.bases, self.squashed)

    def describe_copy(self) -> list[str]:
        """Remarks for a report, on where upstream is and why this is the base."""
        return describe_match(self.prefix, self.bases[0], self.match) if self.match else []

    def copy_trailers(self) -> list[tuple[str, str]]:
        return copy_trailers(self.prefix, self.bases[0], self.match) if self.match else []


def squashed_in(commit: Commit) -> str | None:
    """The upstream commit that `--squash` recorded in this one."""
    if len(commit.parents) != 1:
        return None
    recorded = trailers.values(commit.message, trailers.UPSTREAM)
    return recorded[-1] if recorded and recorded[-1].isalnum() else None


def merged_commits(commit: Commit) -> tuple[str, ...]:
    """Its parents, with a squashed upstream counted as the second."""
    if recorded := squashed_in(commit):
        return (*commit.parents, recorded)
    return commit.parents


def marked_among(commits: Iterable[Commit]) -> list[Commit]:
    """Those that may record a squashed sync, the base of a copy, an undo or a redo."""
    mark = re.compile("|".join((trailers.UNDO, trailers.REDO, trailers.UPSTREAM, trailers.BASE)))
    return [commit for commit in commits if mark.search(commit.message)]


def find_sides(repo: Repo, fork: str, upstream: str, given: Given | None = None) -> Sides:
    given = given or Given()
    # A server outlives a `git fetch --unshallow`, after which the same ids have more history.
    repo.last_walk.clear()
    with ThreadPoolExecutor() as pool:
        walk = pool.submit(history.commits_between, repo, fork, upstream)
        # The survey needs git's config first.
        pool.submit(repo.settings)
        bases = history.merge_bases(repo, fork, upstream)
    own = walk.result()
    marked = marked_among(own)
    sides = _sides_from_history(repo, Sides(fork, upstream, tuple(bases)), marked)
    records = list(records_among(own))
    is_named = bool(given.folders) or given.base is not None
    if sides.bases and not is_named and not records and not has_own_start(fork, own):
        return sides
    from merge_system.plan.copy_base import ForkPast, place_copy  # most forks need none of this

    past = ForkPast(own, records, sides.bases, _undone(marked), sides.redoes, sides.squashed)
    if placed := place_copy(repo, fork, upstream, past, given):
        return replace(sides, bases=tuple(placed.bases), squashed=None, prefix=placed.prefix, match=placed.match)
    return sides


def sides_of_merge(repo: Repo, fork: str, upstream: str, result: str, given: Given | None = None) -> Sides:
    """For a merge that is already made, with the folder and base that its message records.

    `result` is its commit, or the tree of a merge in progress.
    """
    given = replace(given or Given(), result=result)
    message = _message_of(repo, fork, upstream, result)
    if (prefix := recorded_prefix(message)) is not None and not given.folders:
        given = replace(given, folders=(as_folder(prefix),))
    if (base := recorded_commit(message, trailers.BASE)) and given.base is None:
        given = replace(given, base=base, is_recorded=True)
    return find_sides(repo, fork, upstream, given)


def _message_of(repo: Repo, fork: str, upstream: str, result: str) -> str:
    """That of the merge in progress, or of the commit that merges the two. `result` may be a later state of it."""
    # `rev-list` passes over a tree.
    commits = history.list_commits(repo, "--max-count=1", result)
    if commits and upstream in merged_commits(commits[0])[1:]:
        return commits[0].message
    head = repo.find_commit("HEAD")
    if head == fork and not commits:
        pending = (repo.git_dir / name for name in ("MERGE_MSG", "SQUASH_MSG"))
        return "".join(decode(path.read_bytes()) for path in pending if path.exists())
    if head and fork != upstream:
        for commit in history.list_commits(repo, *trailers.having(trailers.PREFIX), head, f"^{fork}", f"^{upstream}"):
            if merged_commits(commit) == (fork, upstream):
                return commit.message
    return ""


def _sides_from_history(repo: Repo, sides: Sides, marked: list[Commit]) -> Sides:
    """`sides` with what was undone or squashed. No bases are left if the only sync that joined them was undone."""
    upstream, bases = sides.upstream, list(sides.bases)
    undone = _undone(marked)
    standing = [commit for commit in marked if commit.oid not in undone]
    redoes = []
    for oid in undone:
        if not repo.find_commit(oid):
            continue
        earlier_bases = _still_undone(repo, history.read_commit(repo, oid), standing, upstream)
        if earlier_bases is None:
            continue
        redoes.append(oid)
        if not earlier_bases or (bases and history.is_ancestor(repo, earlier_bases[0], bases[0])):
            bases = earlier_bases
        standing = [commit for commit in standing if not _squashes_past(repo, commit, oid)]
    return Sides(sides.fork, upstream, tuple(bases), tuple(redoes), _last_squashed(repo, standing, upstream, bases))


def _squashes_past(repo: Repo, commit: Commit, undone: str) -> bool:
    """Whether it is a squash made after an undone merge, which lacks that merge's changes and so gives no base."""
    if not squashed_in(commit) or _redoes(commit, undone):
        return False
    return not history.is_ancestor(repo, commit.oid, undone)


def _redoes(commit: Commit, undone: str) -> bool:
    return undone in trailers.values(commit.message, trailers.REDO)


def _undone(commits: list[Commit]) -> list[str]:
    return [oid for commit in commits for oid in trailers.values(commit.message, trailers.UNDO)]


def _still_undone(repo: Repo, merge: Commit, standing: list[Commit], upstream: str) -> list[str] | None:
    """The bases from which to offer an undone merge's changes again; None if none of them is outstanding."""
    if not merge.parents:
        return None
    redos = [commit for commit in standing if _redoes(commit, merge.oid)]
    # The commit whose history the fork really holds: what the last redo took, or else the fork before the merge.
    level = merged_commits(redos[0])[-1] if redos else merge.parents[0]
    brought = history.merge_bases(repo, merged_commits(merge)[-1], upstream)
    if all(history.is_ancestor(repo, oid, level) for oid in brought):
        return None
    return history.merge_bases(repo, level, upstream)


def _last_squashed(repo: Repo, marked: list[Commit], upstream: str, bases: list[str]) -> str | None:
    for recorded in filter(None, map(squashed_in, marked)):
        shared = history.merge_bases(repo, recorded, upstream)
        if shared and shared[0] not in bases and all(history.is_ancestor(repo, base, shared[0]) for base in bases):
            return shared[0]
    return None


class SideHistory:
    """The commits that one side has made since the base, read on first use. Without a repository, none.

    Paths are the fork's. With `prefix`, the commits have the files of that folder at their top.
    """

    def __init__(self, repo: Repo | None = None, tip: str = "", bases: Collection[str] = (), prefix: str = "") -> None:
        self._repo = repo
        self._prefix = prefix
        self._range = (tip, *bases)
        self._renames: dict[str, dict[str, str]] = {}
        self._touches: dict[str, list[Touch]] = {}
        self._main_line: Mapping[str, list[Touch]] = {}
        self._main_line_ids: set[str] = set()

    def __getstate__(self) -> dict[str, object]:
        """The main line's changes are many, and an open run's later commands seldom need them."""
        return {**self.__dict__, "_main_line": {}, "_main_line_ids": set()}

    @cached_property
    def commits(self) -> list[Commit]:
        """A sync that was undone says nothing of what the fork wants, so it is left out, with its undoing."""
        if self._repo is None:
            return []
        commits = history.commits_between(self._repo, *self._range, limit=MAX_COMMITS)
        undone = _undone(commits)
        if not undone:
            return commits
        return [commit for commit in commits if commit.oid not in undone and not _undone([commit])]

    def reverts(self) -> Mapping[str, list[Touch]]:
        """For each path, what the commits made by `git revert` did to it."""
        reverting = [commit for commit in self.commits if "This reverts commit " in commit.message]
        return self.touches_by(reverting)

    def touches_by(self, commits: Sequence[Commit], paths: Collection[str] | None = None) -> Mapping[str, list[Touch]]:
        """For each path, what `commits` did to it, in their order."""
        if self._repo is None:
            return {}
        prefix = self._prefix
        if paths is not None:
            paths = {path.removeprefix(prefix) for path in paths if path.startswith(prefix)}
        return {prefix + path: made for path, made in history.touches(self._repo, commits, paths).items()}

    def touches(self, paths: Collection[str]) -> Mapping[str, list[Touch]]:
        """Newest first, merges included. Ask for all paths at once: each call reads every commit."""
        if new := {path for path in paths if path not in self._touches}:
            unread = [commit for commit in self.commits if commit.oid not in self._main_line_ids]
            found = self.touches_by(unread, new)
            positions = {commit.oid: position for position, commit in enumerate(self.commits)}
            for path in new:
                known = [touch for touch in self._main_line.get(path, ()) if touch.commit.oid in positions]
                made = [*found.get(path, ()), *known]
                self._touches[path] = sorted(made, key=lambda touch: positions[touch.commit.oid])
        return {path: self._touches[path] for path in paths}

    def main_line(self) -> tuple[list[Commit], Mapping[str, list[Touch]]]:
        """The commits along first parents, the oldest first, and what they did to each path."""
        tip, *bases = self._range
        by_id = {commit.oid: commit for commit in self.commits}
        line = []
        while tip in by_id:
            line.append(by_id[tip])
            tip = next(iter(by_id[tip].parents), "")
        line.reverse()
        if self._repo and tip not in bases:
            # The line may go on through commits that are not listed.
            selection = ("--first-parent", "--reverse", f"--max-count={MAX_COMMITS}", self._range[0])
            line = history.list_commits(self._repo, *selection, *(f"^{base}" for base in bases))
        self._main_line = self.touches_by(line)
        self._main_line_ids = {commit.oid for commit in line}
        return line, self._main_line

    def name_before(self, commit: Commit, path: str) -> str | None:
        """The name that a file had, if `commit` renamed it."""
        if self._repo and commit.oid not in self._renames:
            renames = diff_trees(self._repo, commit.parents[0], commit.oid, renames=True).renames
            self._renames[commit.oid] = {self._prefix + new: self._prefix + old for old, new in renames.items()}
        return self._renames.get(commit.oid, {}).get(path)
