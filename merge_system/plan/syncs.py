"""Finding the syncs in a fork's history, whoever made them and with whatever tool."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from merge_system.config.settings import ConfigSource
from merge_system.git import history, trailers
from merge_system.git.repo import Repo
from merge_system.git.search import newest_tips
from merge_system.plan.copies import recorded_commit
from merge_system.plan.sides import marked_among, squashed_in
from merge_system.plan.usual_upstream import configured_upstream

_CANDIDATES = 80
_BRANCHES = 5
_CLOSE = 0.9


class Sync(NamedTuple):
    """`base` is the upstream commit that the fork was level with before."""

    base: str
    fork: str
    upstream: str
    result: str


class _LastSync(NamedTuple):
    """The upstream commit that a commit of the fork's is level with. A later sync has a higher `number`."""

    number: int
    upstream: str


def find_syncs(repo: Repo, fork: str, upstream: str) -> list[Sync]:
    """Newest first. A sync is a commit of the fork's that takes in a commit of upstream's."""
    commits = history.commits_between(repo, fork, upstream)
    return syncs_among(repo, {commit.oid: commit.parents for commit in commits}, marked_among(commits))


def syncs_among(repo: Repo, parents: Mapping[str, Sequence[str]], marked: Sequence[history.Commit]) -> list[Sync]:
    """As `find_syncs`, from the fork's own commits. `marked` includes those of them that record a squash."""
    squashed = {commit.oid: oid for commit in marked if (oid := squashed_in(commit)) and repo.find_commit(oid)}
    # The first sync of a copy has no earlier one to start from, so it records its base.
    recorded = {commit.oid: recorded_commit(commit.message, trailers.BASE) for commit in marked}
    syncs: list[Sync] = []
    last_sync: dict[str, _LastSync] = {}
    for oid, own_parents in reversed(list(parents.items())):
        in_fork = [parent for parent in own_parents if parent in parents]
        in_upstream = [parent for parent in own_parents if parent not in parents]
        if oid in squashed:
            in_upstream = [squashed[oid]]
        if in_fork:
            last_sync[oid] = max(last_sync[parent] for parent in in_fork)
        else:
            # The fork starts here. A root commit is level with nothing.
            last_sync[oid] = _LastSync(-1, in_upstream[0] if in_upstream else "")
        if len(in_fork) == 1 and len(in_upstream) == 1:
            if base := recorded.get(oid) or last_sync[oid].upstream:
                syncs.append(Sync(base, in_fork[0], in_upstream[0], oid))
            last_sync[oid] = _LastSync(len(syncs), in_upstream[0])
    return syncs[::-1]


def named_upstream(repo: Repo, config: ConfigSource | None = None) -> str | None:
    """The config's upstream, or else the branch of a remote called upstream."""
    if configured := configured_upstream(repo, config):
        return repo.commit(configured)
    for name in ("HEAD", "main", "master"):
        if oid := repo.find_commit(f"refs/remotes/upstream/{name}"):
            return oid
    return None


def upstream_branches(repo: Repo, config: ConfigSource | None = None) -> list[str]:
    """Upstream's main branch, then the tips of the remote called upstream that changed last."""
    tips = newest_tips(repo, "upstream", _BRANCHES)
    if main := named_upstream(repo, config):
        tips.insert(0, main)
    return list(dict.fromkeys(tips))


def guess_upstream(repo: Repo, tip: str) -> str | None:
    """The branch of a remote called upstream; else the commit whose history the fork has merged most often."""
    if found := named_upstream(repo):
        return found
    graph = history.parents_of(repo, tip)
    # A busy fork's last sync lies behind many merges of its own, so those that name upstream or a release count too.
    selection = ("--merges", f"--max-count={_CANDIDATES}", "-i", "-E", r"--grep=upstream|merge.*[0-9]+\.[0-9]+")
    releases = [commit.parents[1] for commit in history.list_commits(repo, *selection, tip)]
    candidates = list(dict.fromkeys([*_merged_lately(graph, tip), *releases]))
    saying_upstream = history.list_commits(repo, "--merges", "--max-count=500", "-i", "--grep=upstream", tip)
    named = {commit.parents[1] for commit in saying_upstream}
    scores = _times_merged(graph, candidates, named)
    best = max(candidates, key=scores.__getitem__, default=None)
    if best is None:
        return None
    # Upstream's own merges count too, and can put an old commit just ahead of the one that the last sync took.
    for oid in candidates:
        if oid in named and scores[oid] >= _CLOSE * scores[best] and history.is_ancestor(repo, best, oid):
            return oid
    return best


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
    # Each merge's second parent, with the candidates that reach it and do not reach the first.
    taken = []
    for parents in graph.values():
        if len(parents) != 2:
            continue
        first, second = parents
        if bits := reach.get(second, 0) & ~reach.get(first, 0):
            taken.append((second, bits))
    scores = {}
    for bit, oid in enumerate(candidates):
        own = [second for second, bits in taken if bits & (1 << bit)]
        scores[oid] = len(own) + 4 * len(named.intersection(own))
    return scores
