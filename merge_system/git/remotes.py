"""Remotes and their branches. What reaches the network runs with the user's own git set-up."""

from collections.abc import Iterable

from merge_system.git.repo import Repo, decode, encode

_FETCH = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap=")
_PUSH = ("push", "--quiet", "--no-follow-tags", "--recurse-submodules=no")


def remote_names(repo: Repo) -> list[str]:
    return repo.text("remote").splitlines()


def push_destinations(repo: Repo, remote: str) -> list[str]:
    """The remote itself, or its push URLs if it pushes to other repositories than it fetches from."""
    fetch_url = repo.call("remote", "get-url", "--", remote).stdout
    push_urls = repo.call("remote", "get-url", "--push", "--all", "--", remote).stdout
    if push_urls == fetch_url:
        return [remote]
    return decode(push_urls).splitlines()


def has_ref(repo: Repo, remote: str, ref: str) -> bool:
    return bool(repo.run("ls-remote", "--end-of-options", remote, ref, as_user=True))


def branches_and_tags(repo: Repo, remote: str) -> dict[str, str]:
    """The id of each, by its full name, as the remote has it now."""
    return _parse_refs(repo.run("ls-remote", "--heads", "--tags", "--refs", "--end-of-options", remote, as_user=True))


def refs_under(repo: Repo, remote: str, prefix: str) -> dict[str, str]:
    listed = _parse_refs(repo.run("ls-remote", "--refs", "--end-of-options", remote, f"{prefix}*", as_user=True))
    # git matches a pattern against the end of a name, so a branch could be named to fit.
    return {ref: oid for ref, oid in listed.items() if ref.startswith(prefix)}


def _parse_refs(listed: bytes) -> dict[str, str]:
    tips = {}
    for line in decode(listed).splitlines():
        oid, _, ref = line.partition("\t")
        tips[ref] = oid
    return tips


def fetch_ref(repo: Repo, remote: str, ref: str, local_ref: str) -> None:
    repo.run(*_FETCH, "--end-of-options", remote, f"{ref}:{local_ref}", as_user=True)


def fetch_objects(repo: Repo, remote: str, refs: Iterable[str]) -> None:
    """Fetch what `refs` reach. No local ref moves."""
    names = encode("".join(f"{ref}\n" for ref in refs))
    repo.run(*_FETCH, "--stdin", "--end-of-options", remote, stdin=names, as_user=True)


def try_push(repo: Repo, remote: str, commit: str, ref: str) -> str | None:
    """Never by force. Returns what git said if the push failed."""
    done = repo.call(*_PUSH, "--end-of-options", remote, f"{commit}:{ref}", as_user=True)
    return decode(done.stderr).strip() if done.returncode else None


def try_replace(repo: Repo, remote: str, ref: str, new: str, old: str) -> str | None:
    """Move `ref` only if it is at `old`. An empty id stands for no ref. Returns what git said if the push failed."""
    lease = f"--force-with-lease={ref}:{old}"
    done = repo.call(*_PUSH, lease, "--end-of-options", remote, f"{new}:{ref}", as_user=True)
    return decode(done.stderr).strip() if done.returncode else None
