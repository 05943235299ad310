"""Naming the ref that the fork most likely syncs with. Nothing is fetched."""

from merge_system.git.repo import Repo
from merge_system.plan.syncs import guess_upstream

_USUAL = ("main", "master", "develop", "trunk")


def likely_upstream(repo: Repo) -> str | None:
    """A branch of the remote called upstream; else a branch of that name; else one of any remote but the fork's."""
    refs = _refs(repo, "refs/remotes/upstream/") or _refs(repo, "refs/heads/upstream", "refs/remotes/*/upstream")
    current = repo.text("branch", "--show-current")
    if not refs:
        own = repo.setting(f"branch.{current}.remote") or "origin"
        refs = {ref: is_default for ref, is_default in _refs(repo, "refs/remotes/").items() if not _is_of(ref, own)}
    refs.pop(current, None)
    if len(refs) > 1 and not any(refs.values()) and (tip := repo.find_commit("HEAD")):
        merged = guess_upstream(repo, tip)
        holders = _refs(repo, f"--contains={merged}", "refs/remotes/", "refs/heads/") if merged else {}
        refs = {ref: False for ref in refs if ref in holders} or refs

    def rank(ref: str) -> tuple[bool, int]:
        branch = ref.partition("/")[2]
        return not refs[ref], _USUAL.index(branch) if branch in _USUAL else len(_USUAL)

    return min(refs, key=rank, default=None)


def remote_branches(repo: Repo) -> list[str]:
    """Those of the remote called upstream first, then the newest."""
    return sorted(_refs(repo, "refs/remotes/"), key=lambda ref: not ref.startswith("upstream/"))


def missing_steps(repo: Repo) -> list[str]:
    """The commands that would give this clone the branches of a remote called upstream."""
    if _refs(repo, "refs/remotes/upstream/"):
        return []
    has_remote = "upstream" in repo.text("remote").split("\n")
    return ["git fetch upstream"] if has_remote else ["git remote add upstream URL", "git fetch upstream"]


def _is_of(ref: str, remote: str) -> bool:
    return ref.startswith((f"{remote}/", "origin/"))


def _refs(repo: Repo, *selection: str) -> dict[str, bool]:
    """Short names, newest first, each with whether it is its remote's default branch."""
    listing = repo.text(
        "for-each-ref", "--sort=-committerdate", "--format=%(refname:short) %(symref:short)", *selection
    )
    rows = [line.partition(" ") for line in listing.split("\n") if line]
    defaults = {target for _, _, target in rows}
    return {name: name in defaults for name, _, target in rows if not target}
