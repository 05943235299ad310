"""What a range of commits is made of: merges, runs of plain commits, and upstream's own history."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct

from merge_system.errors import MergeError
from merge_system.git import history
from merge_system.git.history import Commit
from merge_system.git.repo import Repo
from merge_system.git.search import first_parent_line
from merge_system.plan.sides import merged_commits
from merge_system.plan.syncs import upstream_branches
from merge_system.plan.usual_upstream import committed_config

# The subject of the commit that GitHub makes to test a pull request.
HOST_MERGE = re.compile(r"Merge [0-9a-f]{40,64} into [0-9a-f]{40,64}")


class Merge(NamedTuple):
    """`last_before_next` is the last of the plain commits that follow the merge, or else the merge itself."""

    commit: Commit
    fork: str
    upstream: str
    last_before_next: str


class Range(Struct, frozen=True):
    """`base` is where `end` has left the history of `start`. Every list has the newest first.

    `runs` are the fork's plain commits, cut at each merge. `rebased_on` are the commits of upstream's on which
    the fork's own are built with no merge. `brought` are those whose files may be upstream's, and
    `own_commits` those that are surely not upstream's.
    """

    start: str
    end: str
    base: str
    upstream_tips: Sequence[str]
    merges: list[Merge] = []
    runs: list[list[Commit]] = []
    rebased_on: list[str] = []
    brought: list[str] = []
    own_commits: list[Commit] = []


def read_range(repo: Repo, start: str, end: str, upstream: str | None) -> Range:
    commits = {commit.oid: commit for commit in history.list_commits(repo, end, f"^{start}")}
    bases = history.merge_bases(repo, start, end)
    if not bases:
        advice = "Run `git fetch --unshallow` (in CI, check out the full history)."
        if not history.is_shallow(repo):
            advice = "Start the range at a commit of the fork's."
        raise MergeError(f"{start[:10]} and {end[:10]} share no history in this clone. {advice}")
    if not commits:
        raise MergeError(
            f"the range is empty, because its start already holds {end[:10]}. "
            "Start it at the commit before the sync, or name the merge itself."
        )
    if upstream:
        tips = [upstream]
    else:
        # The config is that of the start, so that the range cannot declare its own commits to be upstream's.
        branches = upstream_branches(repo, committed_config(repo, start))
        # Some people call the fork's shared repository `upstream`. Its branches hold the range's start.
        tips = [tip for tip in branches if not history.is_ancestor(repo, start, tip)]
    found = Range(start, end, bases[0], tips)
    _RangeWalk(repo, found, commits, upstream).fill()
    return found


class _HistoryLine(NamedTuple):
    """A line of history to walk, from `tip` down. One that is not `surely_own` may be upstream's after all."""

    tip: str
    surely_own: bool


class _RangeWalk:
    """Fills the lists of a `Range`, along the fork's own lines of history. Upstream's own merges are left out."""

    def __init__(self, repo: Repo, found: Range, commits: Mapping[str, Commit], upstream: str | None) -> None:
        self._repo = repo
        self._found = found
        self._commits = commits
        self._upstream = upstream
        self._main_line = set(first_parent_line(repo, found.start))
        # The commits of the range that no known branch of upstream's has.
        self._own = history.parents_of(repo, found.end, *(f"^{oid}" for oid in (found.start, *found.upstream_tips)))
        self._seen: set[str] = set()

    def fill(self) -> None:
        waiting = [_HistoryLine(self._found.end, surely_own=True)]
        while waiting:
            line = waiting.pop()
            oid = self._read_run(line)
            commit = self._commits.get(oid)
            if oid in self._seen or commit is None or not commit.parents:
                continue
            self._seen.add(oid)
            if oid in self._own:
                waiting += self._read_merge(commit, line)
            else:
                self._found.rebased_on.append(oid)
                self._found.brought.append(oid)

    def _read_run(self, line: _HistoryLine) -> str:
        """Note the fork's plain commits at the tip of a line. Returns the commit below them."""
        oid = line.tip
        run = []
        while oid in self._own and oid not in self._seen and len(merged_commits(self._commits[oid])) == 1:
            self._seen.add(oid)
            run.append(self._commits[oid])
            oid = self._commits[oid].parents[0]
        if run:
            self._found.runs.append(run)
        if line.surely_own:
            self._found.own_commits.extend(run)
        return oid

    def _read_merge(self, commit: Commit, line: _HistoryLine) -> list[_HistoryLine]:
        """Note a merge. Returns the lines below it that are the fork's."""
        parents = merged_commits(commit)
        if len(parents) > 2:
            raise MergeError(f"{commit.oid[:10]} merges more than two commits, which cannot be verified.")
        fork, merged = parents
        # A branch that merged the fork's main line has the fork as its second parent.
        takes_main_line = merged in self._main_line and fork in self._commits
        if takes_main_line:
            fork, merged = merged, fork
        merged_id = self._repo.commit(merged)
        self._found.merges.append(Merge(commit, fork, merged_id, line.tip))
        if line.surely_own:
            self._found.own_commits.append(commit)

        below = [_HistoryLine(fork, line.surely_own)]
        is_pull_request = takes_main_line or bool(HOST_MERGE.fullmatch(commit.subject))
        if not self._is_fork_branch(merged, is_pull_request):
            self._found.brought.append(merged_id)
            return below
        # Where upstream's branches are unknown, what looks like a branch of the fork's may be upstream's.
        is_certain = is_pull_request or bool(self._found.upstream_tips)
        if not is_certain:
            self._found.brought.append(merged_id)
        return [_HistoryLine(merged, line.surely_own and is_certain), *below]

    def _is_fork_branch(self, tip: str, is_pull_request: bool) -> bool:
        """A branch of the fork's grows from its main line. An unclear one counts as such, and so is checked."""
        if tip not in self._own:
            return False
        # A pull request that was rebased on upstream no longer grows from the main line.
        if is_pull_request and self._found.upstream_tips:
            return True
        if self._upstream:
            return not history.is_ancestor(self._repo, tip, self._upstream)
        if any(branch.startswith("upstream/") for branch in history.remote_branches_with(self._repo, tip)):
            return False
        return not self._main_line.isdisjoint(history.merge_bases(self._repo, self._found.start, tip))
