"""Finding the syncs in a fork's history, whoever made them and with whatever tool."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from merge_system.git import history
from merge_system.git.repo import Repo
from merge_system.plan.sides import marked_among, squashed_in

_CANDIDATES = 80
_BRANCHES = 5


class Sync(NamedTuple):
    """`base` is the upstream commit that the fork was level with before."""

    base: str
    fork: str
    upstream: str
    result: str


def find_syncs(repo: Repo, fork: str, upstream: str) -> list[Sync]:
    """Newest first. A sync is a commit of the fork's that takes in a commit of upstream's."""
    commits = history.commits_between(repo, fork, upstream)
    return syncs_among(repo, {commit.oid: commit.parents for commit in commits}, marked_among(commits))


def syncs_among(repo: Repo, parents: Mapping[str, Sequence[str]], marked: Sequence[history.Commit]) -> list[Sync]:
    """As `find_syncs`, from the fork's own commits. `marked` includes those of them that record a squash."""
    squashed = {commit.oid: oid for commit in marked if (oid := squashed_in(commit)) and repo.find_commit(oid)}
    syncs: list[Sync] = []
    # For each commit, the upstream commit that it is level with, ranked by the sync that brought it.
    level: dict[str, tuple[int, str]] = {}
    for oid, own in reversed(list(parents.items())):
        inside = [parent for parent in own if parent in parents]
        outside = [squashed[oid]] if oid in squashed else [parent for parent in own if parent not in parents]
        level[oid] = max((level[parent] for parent in inside), default=(-1, outside[0] if outside else ""))
        if len(inside) == len(outside) == 1:
            if level[oid][1]:
                syncs.append(Sync(level[oid][1], inside[0], outside[0], oid))
            level[oid] = (len(syncs), outside[0])
    return syncs[::-1]


def named_upstream(repo: Repo) -> str | None:
    """The branch of a remote called upstream."""
    names = (f"refs/remotes/upstream/{name}" for name in ("HEAD", "main", "master"))
    return next(filter(None, map(repo.find_commit, names)), None)


def upstream_branches(repo: Repo) -> list[str]:
    """The tips of the remote called upstream: its main branch, then those that changed last."""
    options = ("--sort=-committerdate", f"--count={_BRANCHES}", "--format=%(objectname)")
    tips = repo.text("for-each-ref", *options, "refs/remotes/upstream").split()
    if tips and (main := named_upstream(repo)):
        tips.insert(0, main)
    return list(dict.fromkeys(tips))


def guess_upstream(repo: Repo, tip: str) -> str | None:
    """The branch of a remote called upstream; else the commit whose history the fork has merged most often."""
    if found := named_upstream(repo):
        return found
    graph = history.parents_of(repo, tip)
    candidates = _merged_lately(graph, tip)
    named = {
        commit.parents[1]
        for commit in history.list_commits(repo, "--merges", "--max-count=500", "-i", "--grep=upstream", tip)
    }
    scores = _times_merged(graph, candidates, named)
    return max(candidates, key=scores.__getitem__, default=None)


def _merged_lately(graph: Mapping[str, Sequence[str]], tip: str) -> list[str]:
    """The parents of the newest merges on the main line, and on the branches that those merged."""
    found: list[str] = []
    oid: str | None = tip
    while oid and len(found) < _CANDIDATES:
        first, *others = graph.get(oid) or [""]
        for branch in others:
            found += [branch, first]
            # A pull request's branch may hold the sync, a few commits down.
            for _ in range(20):
                branch, *merged = graph.get(branch) or [""]
                if merged:
                    found += [*merged, branch]
                    break
        oid = first
    return list(dict.fromkeys(found))


def _times_merged(graph: Mapping[str, Sequence[str]], candidates: Sequence[str], named: set[str]) -> dict[str, int]:
    """How many merges have their second parent in each candidate's history. One that says "upstream" counts more."""
    # One bit for each candidate that reaches the commit, so that one pass over the graph serves them all.
    reach = {oid: 1 << bit for bit, oid in enumerate(candidates)}
    for oid, parents in graph.items():
        if bits := reach.get(oid):
            for parent in parents:
                reach[parent] = reach.get(parent, 0) | bits
    merges = (parents for parents in graph.values() if len(parents) == 2)
    taken = [(second, bits) for first, second in merges if (bits := reach.get(second, 0) & ~reach.get(first, 0))]
    scores = {}
    for bit, oid in enumerate(candidates):
        own = [second for second, bits in taken if bits >> bit & 1]
        scores[oid] = len(own) + 4 * len(named.intersection(own))
    return scores
