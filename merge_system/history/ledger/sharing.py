"""Exchanging the ledger with a remote, through the user's own git set-up.

The local ledger is never pushed, because each of its commits reaches all earlier ones and their snapshots.
Copies of its public records are added to the remote's own ledger instead.
"""

import secrets
from typing import NamedTuple

from merge_system.errors import GitError, MergeError
from merge_system.git import refs, remotes
from merge_system.git.objects import present_objects
from merge_system.git.repo import Repo
from merge_system.history.ledger.public import Published, public_records
from merge_system.history.ledger.store import LEDGER_REF, commit_record, join, read_ledger, read_records, record_tree

_TRIES = 3


class Pushed(NamedTuple):
    """The ids of the runs that were sent, and of those of which the remote still has no record."""

    sent: set[str]
    kept_back: set[str]


def fetch_ledger(repo: Repo, remote: str) -> str | None:
    """The tip of the remote's ledger, if it has one."""
    if not remotes.has_ref(repo, remote, LEDGER_REF):
        return None
    fetched = f"refs/merge-system/fetched/{secrets.token_hex(4)}"
    try:
        remotes.fetch_ref(repo, remote, LEDGER_REF, fetched)
        tip = repo.commit(fetched)
        join(repo, tip)
    finally:
        refs.delete_ref(repo, fetched)
    return tip


def fetch_remembered(repo: Repo, remote: str) -> None:
    """A shared record only names its resolutions. Their text is in the run's commit, which this clone may lack."""
    commits = {run.commit for run in read_ledger(repo).runs if run.commit and run.files}
    if commits - present_objects(repo, commits):
        _fetch_tips(repo, remote)


def push_ledger(repo: Repo, remote: str) -> Pushed:
    if not repo.find_commit(LEDGER_REF):
        raise MergeError("this clone has no ledger yet. It begins with the first `merge REF`.")
    total = Pushed(set(), set())
    # Each repository that the remote pushes to has its own commits, and so its own public records.
    for destination in remotes.push_destinations(repo, remote):
        pushed = _push_to(repo, destination)
        total.sent.update(pushed.sent)
        total.kept_back.update(pushed.kept_back)
    return total


def _push_to(repo: Repo, remote: str) -> Pushed:
    """Never by force: if another clone pushes meanwhile, the copies are made again on top of its records."""
    published = Published(repo, _fetch_tips(repo, remote))
    for _ in range(_TRIES):
        tip, pushed = _add_records(repo, fetch_ledger(repo, remote), published)
        if tip is None or not pushed.sent:
            return pushed
        refusal = remotes.try_push(repo, remote, tip, LEDGER_REF)
        if refusal is None:
            return pushed
    raise GitError(f"the ledger could not be pushed: {refusal}")


def _add_records(repo: Repo, tip: str | None, published: Published) -> tuple[str | None, Pushed]:
    """A ledger that follows `tip`, with the public records that it lacks."""
    known = {record.key for record in read_records(repo, tip)[0]} if tip else set()
    pushed = Pushed(set(), set())
    for run in reversed(read_ledger(repo).runs):
        keys = {record.key for record in run.records}
        if keys <= known:
            continue
        for record in public_records(repo, run, published):
            if record.key not in known:
                tip = commit_record(repo, record, record_tree(repo, record), tip)
                pushed.sent.add(run.run.id)
        if keys.isdisjoint(known) and run.run.id not in pushed.sent:
            pushed.kept_back.add(run.run.id)
    return tip, pushed


def _fetch_tips(repo: Repo, remote: str) -> list[str]:
    """Where the remote's branches and tags are now. Remote-tracking branches may be stale, so they are not asked."""
    tips = remotes.branches_and_tags(repo, remote)
    present = present_objects(repo, set(tips.values()))
    if moved := [ref for ref, oid in tips.items() if oid not in present]:
        # Without its objects, there is no telling which of our commits a branch holds.
        remotes.fetch_objects(repo, remote, moved)
        present = present_objects(repo, set(tips.values()))
    return sorted(present)
