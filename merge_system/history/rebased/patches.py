"""Pairing the commits of a queue from before and after a rebase, by what a rebase keeps of them."""

from collections import Counter, defaultdict
from functools import cached_property

from merge_system.git import history
from merge_system.git.repo import Repo
from merge_system.git.search import first_parent_line


class PatchPairs:
    """`old` and `new` have each tip's commits that the other lacks, newest first. `new` includes upstream's."""

    def __init__(self, repo: Repo, old_tip: str, new_tip: str) -> None:
        self._repo = repo
        self._old_tip = old_tip
        self._new_tip = new_tip
        self.old = history.authorships(repo, old_tip, f"^{new_tip}")
        self.new = history.authorships(repo, new_tip, f"^{old_tip}")

    @cached_property
    def replayed(self) -> list[str]:
        """The new commits that are surely copies of old ones."""
        known = set(self.old.values())
        return [oid for oid, authorship in self.new.items() if authorship in known]

    @cached_property
    def origins(self) -> dict[str, str]:
        """For a new commit, the old one with its author and subject. For a reworded one, its author and time."""
        by_subject = defaultdict(list)
        for oid, patch in self.old.items():
            by_subject[patch.author, patch.subject].append(oid)
        by_time = {(patch.author, patch.time): oid for oid, patch in self.old.items()}
        # A script makes many commits in one second, and then the time tells none of them apart.
        uses = Counter((patch.author, patch.time) for patch in (*self.old.values(), *self.new.values()))
        origins = {}
        for oid, (author, time, subject) in self.new.items():
            if alike := by_subject[author, subject]:
                origins[oid] = alike.pop(0)
            elif (author, time) in by_time and uses[author, time] == 2:
                origins[oid] = by_time[author, time]
        return origins

    def likely_base(self) -> str | None:
        """The commit below the replayed patches. None unless half of the old commits were replayed."""
        if not self.replayed or 2 * len(self.replayed) < len(self.old):
            return None
        has_met_patch = False
        for oid in first_parent_line(self._repo, self._new_tip):
            if oid in self.origins:
                has_met_patch = True
            elif has_met_patch:
                return oid
        return None

    def last_replayed(self) -> str | None:
        """The newest commit that comes from the old queue. None if the old tip has no copy: it may have been split."""
        if next(iter(self.old), None) not in self.origins.values():
            return None
        return next(iter(self.origins))
