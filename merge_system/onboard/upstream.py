"""Naming the ref that the fork most likely syncs with. Nothing is fetched."""

from collections.abc import Iterable

from merge_system.config.settings import ConfigSource
from merge_system.git.refs import branch_name, list_branches
from merge_system.git.remotes import remote_names
from merge_system.git.repo import Repo
from merge_system.plan.syncs import guess_upstream
from merge_system.plan.usual_upstream import configured_upstream

_USUAL = ("main", "master", "develop", "trunk")


def likely_upstream(repo: Repo, config: ConfigSource | None = None) -> str | None:
    if configured := configured_upstream(repo, config):
        return configured
    branches = _candidates(repo)
    has_default = any(branches.values())
    if len(branches) > 1 and not has_default and (merged := _holding_last_sync(repo, branches)):
        return min(merged, key=_usual_rank)
    defaults = [name for name, is_default in branches.items() if is_default]
    return min(defaults or branches, key=_usual_rank, default=None)


def _candidates(repo: Repo) -> dict[str, bool]:
    """The branches of the remote called upstream; else those of that name; else those of any remote but the fork's."""
    current = branch_name(repo)
    branches = list_branches(repo, "refs/remotes/upstream/")
    if not branches:
        branches = list_branches(repo, "refs/heads/upstream", "refs/remotes/*/upstream")
    if not branches:
        own_remote = repo.setting(f"branch.{current}.remote") or "origin"
        for name, is_default in list_branches(repo, "refs/remotes/").items():
            if not name.startswith((f"{own_remote}/", "origin/")):
                branches[name] = is_default
    branches.pop(current, None)
    return branches


def _holding_last_sync(repo: Repo, branches: Iterable[str]) -> list[str]:
    """Those of `branches` that have the upstream commit which the fork last merged."""
    tip = repo.find_commit("HEAD")
    merged = guess_upstream(repo, tip) if tip else None
    if not merged:
        return []
    holding = list_branches(repo, "refs/remotes/", "refs/heads/", containing=merged)
    return [name for name in branches if name in holding]


def _usual_rank(ref: str) -> int:
    branch = ref.partition("/")[2]
    return _USUAL.index(branch) if branch in _USUAL else len(_USUAL)


def remote_branches(repo: Repo) -> list[str]:
    """Those of the remote called upstream first, then the newest."""
    return sorted(list_branches(repo, "refs/remotes/"), key=lambda ref: not ref.startswith("upstream/"))


def missing_steps(repo: Repo) -> list[str]:
    """The commands that would give this clone the branches of a remote called upstream."""
    if list_branches(repo, "refs/remotes/upstream/"):
        return []
    if "upstream" in remote_names(repo):
        return ["git fetch upstream"]
    return ["git remote add upstream URL", "git fetch upstream"]
