"""Fetching one branch of upstream's, with the user's own credentials."""

from merge_system.git.repo import Repo, decode

_FETCH = ("fetch", "--quiet", "--no-write-fetch-head", "--no-recurse-submodules", "--no-prune", "--refmap=")


def remote_with_url(repo: Repo, url: str) -> str | None:
    listed = repo.call("config", "--null", "--get-regexp", r"^remote\..*\.url$").stdout
    for record in decode(listed).split("\0"):
        key, _, value = record.partition("\n")
        if value == url:
            return key.removeprefix("remote.").removesuffix(".url")
    return None


def fetch_branch(repo: Repo, source: str, branch: str, tracking_ref: str) -> None:
    """As in `git fetch`, the ref follows a branch that was rewritten, and the branch's tags come along."""
    repo.run(*_FETCH, "--end-of-options", source, f"+refs/heads/{branch}:{tracking_ref}", as_user=True)


def fetch_branch_objects(scratch: Repo, source: str, branch: str) -> str | None:
    """Write objects and nothing else. Returns the branch's tip, or None if there is no such branch."""
    ref = f"refs/heads/{branch}"
    listed = scratch.run("ls-remote", "--end-of-options", source, ref, as_user=True)
    for line in decode(listed).splitlines():
        tip, _, name = line.partition("\t")
        if name == ref:
            options = ("--no-tags", "--no-auto-gc", "--no-write-commit-graph")
            scratch.run(*_FETCH, *options, "--end-of-options", source, ref, as_user=True)
            return tip
    return None
