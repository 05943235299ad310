"""What a range of commits is made of: merges, runs of plain commits, and upstream's own history."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct

from merge_system.errors import MergeError
from merge_system.git import history
from merge_system.git.history import Commit
from merge_system.git.repo import Repo
from merge_system.plan.sides import find_sides, merged_commits
from merge_system.plan.syncs import upstream_branches

# The subject of the commit that GitHub makes to test a pull request.
HOST_MERGE = re.compile(r"Merge [0-9a-f]{40,64} into [0-9a-f]{40,64}")


class Merge(NamedTuple):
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
    if not (bases := history.merge_bases(repo, start, end)):
        find_sides(repo, start, end)  # raises, naming the cause
    if not commits:
        raise MergeError(
            f"the range is empty, because its start already holds {end[:10]}. "
            "Start it at the commit before the sync, or name the merge itself."
        )
    # Some people call the fork's shared repository `upstream`. Its branches hold the range's start.
    tips = (
        [upstream]
        if upstream
        else [tip for tip in upstream_branches(repo) if not history.is_ancestor(repo, start, tip)]
    )
    found = Range(start, end, bases[0], tips)
    _walk(repo, found, commits, upstream)
    return found


def _walk(repo: Repo, found: Range, commits: Mapping[str, Commit], upstream: str | None) -> None:
    """Fill `found`, along the fork's own lines of history. Upstream's own merges are left out."""
    mainline = set(repo.text("rev-list", "--first-parent", found.start).split())
    own = history.parents_of(repo, found.end, *(f"^{oid}" for oid in (found.start, *found.upstream_tips)))
    waiting, seen = [(found.end, True)], set()
    while waiting:
        last, is_own_line = waiting.pop()
        oid = last
        run = []
        while oid in own and oid not in seen and len(merged_commits(commits[oid])) == 1:
            seen.add(oid)
            run.append(commits[oid])
            oid = commits[oid].parents[0]
        if run:
            found.runs.append(run)
        if is_own_line:
            found.own_commits.extend(run)
        if oid in seen or oid not in commits or not commits[oid].parents:
            continue
        seen.add(oid)
        if oid not in own:
            found.rebased_on.append(oid)
            found.brought.append(oid)
            continue
        parents = merged_commits(commits[oid])
        if len(parents) > 2:
            raise MergeError(f"{oid[:10]} merges more than two commits, which cannot be verified.")
        fork, theirs = parents
        takes_main_line = theirs in mainline and fork in commits
        if takes_main_line:
            fork, theirs = theirs, fork
        found.merges.append(Merge(commits[oid], fork, repo.commit(theirs), last))
        if is_own_line:
            found.own_commits.append(commits[oid])
        is_wrapper = takes_main_line or bool(HOST_MERGE.fullmatch(commits[oid].subject))
        is_branch = theirs in own and _is_fork_branch(repo, theirs, found.start, mainline, upstream)
        # A branch that was rebased on upstream no longer grows from the main line.
        if theirs in own and is_wrapper and found.upstream_tips:
            is_branch = True
        is_certain = is_wrapper or bool(found.upstream_tips)
        if not (is_branch and is_certain):
            found.brought.append(repo.commit(theirs))
        if is_branch:
            waiting.append((theirs, is_own_line and is_certain))
        waiting.append((fork, is_own_line))


def _is_fork_branch(repo: Repo, tip: str, start: str, mainline: set[str], upstream: str | None) -> bool:
    """A pull request's branch grows from the fork's main line. In doubt it counts as one, and is checked."""
    if upstream:
        return not history.is_ancestor(repo, tip, upstream)
    if any(branch.startswith("upstream/") for branch in history.remote_branches_with(repo, tip)):
        return False
    return not mainline.isdisjoint(history.merge_bases(repo, start, tip))
