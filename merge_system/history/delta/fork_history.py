"""The fork's past, file by file: its own commits, and the conflicts of its earlier syncs."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cached_property

from merge_system.errors import GitError
from merge_system.git import history
from merge_system.git.history import Commit, Touch
from merge_system.git.merge import merge_commits, merge_on_base
from merge_system.git.objects import Entry
from merge_system.git.repo import Repo
from merge_system.plan.sides import SideHistory, Sides, squashed_in
from merge_system.plan.survey import FileChange, under_prefix
from merge_system.plan.syncs import Sync


class ForkHistory(SideHistory):
    """Read once for all paths. Renames are found in what was read, since asking git takes a process per commit."""

    def __init__(self, repo: Repo, sides: Sides) -> None:
        super().__init__(repo, sides.fork, (sides.upstream,))
        self._all = history.touches(repo, self.commits)

    def touches(self, paths: Collection[str]) -> Mapping[str, list[Touch]]:
        return {path: self._all.get(path, []) for path in paths}

    def name_before(self, commit: Commit, path: str) -> str | None:
        """The one file that `commit` deleted with the same content, or else with the same name in another folder."""
        entry = next((touch.new for touch in self._all.get(path, ()) if touch.commit.oid == commit.oid), None)
        for clue in (entry, path.rpartition("/")[2]):
            if len(names := self._deleted.get((commit.oid, clue), [])) == 1:
                return names[0]
        return None

    @cached_property
    def _deleted(self) -> Mapping[tuple[str, Entry | str | None], list[str]]:
        found: dict[tuple[str, Entry | str | None], list[str]] = defaultdict(list)
        for path, touches in self._all.items():
            for commit, old, new in touches:
                if new is None:
                    found[commit.oid, old].append(path)
                    found[commit.oid, path.rpartition("/")[2]].append(path)
        return found

    def names_of(self, change: FileChange) -> list[str]:
        """Every name that the file has had in the fork."""
        names = list(dict.fromkeys(name for name in (change.fork_path, change.base_path) if name))
        for name in names:
            for touch in self._all.get(name, ()):
                if touch.old is None and (earlier := self.name_before(touch.commit, name)) and earlier not in names:
                    names.append(earlier)
        return names

    def own_commits(self, names: Collection[str]) -> list[Commit]:
        """Newest first. Merges and squashed syncs bring the work of others."""
        oids = {touch.commit.oid for name in names for touch in self._all.get(name, ())}
        return [commit for _, commit in sorted(self._own[oid] for oid in oids if oid in self._own)]

    @cached_property
    def _own(self) -> Mapping[str, tuple[int, Commit]]:
        """The fork's own commits by id, each with its place in the history."""
        found = {}
        for position, commit in enumerate(self.commits):
            if len(commit.parents) == 1 and not squashed_in(commit):
                found[commit.oid] = (position, commit)
        return found


def conflicts_of(repo: Repo, sync: Sync, prefix: str, *, squashed: bool) -> frozenset[str] | None:
    """The paths that git leaves in conflict when it makes the sync again. None if the clone lacks what that needs."""
    try:
        if squashed or prefix:
            base, upstream = under_prefix(repo, sync.base, prefix), under_prefix(repo, sync.upstream, prefix)
            return frozenset(merge_on_base(repo, base, sync.fork, upstream).stages)
        return frozenset(merge_commits(repo, sync.fork, sync.upstream).stages)
    except GitError:
        return None
