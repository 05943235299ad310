"""Exchanging the ledger with a remote, through the user's own git set-up."""

import secrets

from merge_system.errors import GitError, MergeError
from merge_system.git.repo import Repo, decode
from merge_system.ledger.store import LEDGER_REF, join

_TRIES = 3


def fetch_ledger(repo: Repo, remote: str) -> bool:
    """Whether the remote has one."""
    if not repo.run("ls-remote", "--end-of-options", remote, LEDGER_REF, as_user=True):
        return False
    fetched = f"refs/merge-system/fetched/{secrets.token_hex(4)}"
    flags = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap=")
    try:
        repo.run("fetch", *flags, "--end-of-options", remote, f"{LEDGER_REF}:{fetched}", as_user=True)
        join(repo, repo.commit(fetched))
    finally:
        repo.call("update-ref", "-d", fetched)
    return True


def push_ledger(repo: Repo, remote: str) -> None:
    """Never by force: what the remote has is joined in first."""
    if not repo.find_commit(LEDGER_REF):
        raise MergeError("this clone has no ledger yet. It begins with the first `merge REF`.")
    flags = ("--quiet", "--no-follow-tags", "--recurse-submodules=no")
    for _ in range(_TRIES):
        fetch_ledger(repo, remote)
        done = repo.call("push", *flags, "--end-of-options", remote, f"{LEDGER_REF}:{LEDGER_REF}", as_user=True)
        if not done.returncode:
            return
    raise GitError(f"the ledger could not be pushed: {decode(done.stderr).strip()}")
