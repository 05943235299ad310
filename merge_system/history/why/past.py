"""The fork's past as `why` needs it: its upstream, its own commits, its syncs and its ledger."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from merge_system.errors import MergeError
from merge_system.git import history, trailers
from merge_system.git.history import Commit
from merge_system.git.repo import Repo
from merge_system.history.copies import sides_of_copy
from merge_system.history.ledger.store import Ledger, read_ledger
from merge_system.history.rebased.find import QueueHistory
from merge_system.plan.sides import Sides, squashed_in
from merge_system.plan.syncs import Sync, guess_upstream, named_upstream, syncs_among


class Past(NamedTuple):
    """`own` maps the fork's commits to their parents. `marked` are those with a squash's or an undo's trailer.

    `rebased_on` is upstream's commit below the fork's patches, if the fork rebases them.
    """

    tip: str
    upstream: str
    is_guess: bool
    own: Mapping[str, Sequence[str]]
    syncs: Sequence[Sync]
    marked: Sequence[Commit]
    ledger: Ledger
    rebased_on: str | None
    copy: Sides | None = None
    """Set where the fork holds a copy of upstream."""

    @property
    def squashes(self) -> set[str]:
        return {commit.oid for commit in self.marked if squashed_in(commit)}

    def redoing(self, sync: Sync) -> Sync:
        """The sync that offered this one's changes again after an undo; else itself."""
        again = {c.oid for c in self.marked if sync.result in trailers.values(c.message, trailers.REDO)}
        return next((later for later in self.syncs if later.result in again), sync)

    def first_on_main_line(self, commits: Collection[str]) -> str | None:
        """The oldest of the fork's first-parent commits that is among `commits`."""
        found = None
        oid = self.tip
        while oid in self.own and oid in commits:
            found = oid
            oid = next(iter(self.own[oid]), "")
        return found

    def descendants_of(self, commit: str) -> set[str]:
        """`commit`, and the fork's commits that have it in their history."""
        found = {commit}
        for oid, parents in reversed(list(self.own.items())):
            if not found.isdisjoint(parents):
                found.add(oid)
        return found


def read_past(repo: Repo, tip: str, upstream: str | None) -> Past:
    ledger = read_ledger(repo)
    named = repo.commit(upstream) if upstream else _known_upstream(repo, ledger)
    rebased_on = QueueHistory(repo, tip, "HEAD", repo.commit(upstream) if upstream else None).rebased_base()
    if rebased_on and not (named and history.is_ancestor(repo, rebased_on, named)):
        named = rebased_on
    if not (theirs := named or _last_squashed(repo, tip) or guess_upstream(repo, tip)):
        raise MergeError("cannot tell which branch is upstream's. Name it with --upstream REF.")
    own = history.parents_of(repo, tip, f"^{theirs}")
    marked = history.list_commits(
        repo, *trailers.having(trailers.UPSTREAM, trailers.BASE, trailers.UNDO, trailers.REDO), tip, f"^{theirs}"
    )
    syncs = _with_true_bases(syncs_among(repo, own, marked), marked)
    return Past(tip, theirs, not named, own, syncs, marked, ledger, rebased_on, sides_of_copy(repo, tip, theirs))


def _with_true_bases(syncs: Sequence[Sync], marked: Sequence[Commit]) -> list[Sync]:
    """A sync that offers undone changes again starts from where the oldest undone one did."""
    redone = {commit.oid: trailers.values(commit.message, trailers.REDO) for commit in marked}
    found: dict[str, Sync] = {}
    for sync in reversed(syncs):
        if undone := redone.get(sync.result):
            bases = (earlier.base for earlier in found.values() if earlier.result in undone)
            found[sync.result] = sync._replace(base=next(bases, sync.base))
        else:
            found[sync.result] = sync
    return list(found.values())[::-1]


def _known_upstream(repo: Repo, ledger: Ledger) -> str | None:
    """Upstream's branch, or else the ref of the last run, if it has what that run merged. Else that merged commit."""
    remote = named_upstream(repo) or repo.find_commit("refs/heads/upstream")
    if not (run := next((own.run for own in ledger.runs if own.commit), None)):
        return remote
    if not (merged := repo.find_commit(run.upstream)):
        return remote
    later = filter(None, (remote, repo.find_commit(run.ref)))
    return next((oid for oid in later if history.is_ancestor(repo, merged, oid)), merged)


def _last_squashed(repo: Repo, tip: str) -> str | None:
    marked = history.list_commits(repo, "--first-parent", *trailers.having(trailers.UPSTREAM), tip)
    for name in map(squashed_in, marked):
        if name and (oid := repo.find_commit(name)):
            return oid
    if marked:
        raise MergeError("this clone lacks the upstream commits that were squashed. Fetch upstream first.")
    return None
