"""The folder and the base of a copy of upstream: as given, as recorded, as history has them, or else by its files."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple

from merge_system.errors import MergeError
from merge_system.git import history, trailers
from merge_system.git.changes import built_on
from merge_system.git.history import Commit
from merge_system.git.objects import Blobs, diff_trees, list_tree, look_up, present_objects
from merge_system.git.repo import Repo
from merge_system.plan.closest_commit import Closest, CopySearch
from merge_system.plan.copies import BaseSource, Given, Match, as_prefix, describe_place
from merge_system.plan.copy_records import Record, has_own_start
from merge_system.plan.subtree import candidate_prefixes, compare, files_under, only_copy, with_upstream_names


class ForkPast(NamedTuple):
    """What the fork's `own` commits tell. `bases` are git's, or earlier ones where `redoes` lists undone merges.

    `squashed` is as in `Sides`.
    """

    own: Sequence[Commit]
    records: Sequence[Record]
    bases: Sequence[str]
    undone: Collection[str]
    redoes: Sequence[str]
    squashed: str | None


class Placement(NamedTuple):
    prefix: str
    bases: Sequence[str]
    match: Match


class _Base(NamedTuple):
    commits: Sequence[str]
    source: BaseSource
    reason: str


def place_copy(repo: Repo, fork: str, upstream: str, past: ForkPast, given: Given) -> Placement | None:
    """None for an ordinary fork: upstream is at its root, and git's base holds."""
    return _Placer(repo, fork, upstream, past, given).place()


class _Placer:
    def __init__(self, repo: Repo, fork: str, upstream: str, past: ForkPast, given: Given) -> None:
        self._repo, self._fork, self._upstream, self._past, self._given = repo, fork, upstream, past, given
        self._tree = list_tree(repo, fork)
        self._blobs = Blobs(repo)
        self._has_own_start = has_own_start(fork, past.own)
        self._usual = None if given.usual_folder is None else as_prefix(given.usual_folder)

    def place(self) -> Placement | None:
        prefix = self._given_prefix()
        if prefix is None and (recorded := self._recorded_prefixes()):
            prefix = self._only_copy(recorded)
        if prefix is None:
            prefix = self._prefix_from_history()
        base = self._known_base(prefix)
        if self._given.base is not None:
            base = self._given_base(self._given.base, base)
        if base is None:
            prefix, closest = self._search.find(prefix, self._usual)
            base = self._found_base(closest)
        elif prefix is None:
            prefix = self._only_copy(self._holders(base.commits[0]))
        if base.source == "shared" and not prefix:
            return None
        return Placement(prefix, base.commits, self._evidence(prefix, base))

    def _evidence(self, prefix: str, base: _Base) -> Match:
        commit = base.commits[0]
        files, copy = list_tree(self._repo, commit), files_under(self._tree, prefix)
        if self._given.folders and files and files.keys().isdisjoint(with_upstream_names(copy, files)):
            raise MergeError(
                f"the fork has no file of upstream's {commit[:10]} {describe_place(prefix)}. "
                "--prefix takes the folder that stands for the top of upstream's repository."
            )
        behind: Sequence[str] = ()
        if base.source == "given" and not history.is_shallow(self._repo):
            behind = self._search.behind(prefix, commit)
        likeness = compare(files, copy, self._blobs)
        behind = tuple(prefix + path for path in behind)
        return Match(base.source, base.reason, len(files), likeness.identical, likeness.similar, behind)

    def _has_folder(self, prefix: str) -> bool:
        return not prefix or any(path.startswith(prefix) for path in self._tree)

    def _given_prefix(self) -> str | None:
        prefixes = list(map(as_prefix, self._given.folders))
        for prefix in prefixes:
            if self._has_folder(prefix):
                return prefix
        if not prefixes:
            return None
        folder = prefixes[0].removesuffix("/")
        if folder in self._tree:
            raise MergeError(
                f"{folder} is a file, a link or a submodule. --prefix takes the folder with upstream's files."
            )
        if prefixes[0] == self._usual:
            raise MergeError(f"the fork has no committed folder {folder}. Correct `upstream.prefix` in the config.")
        raise MergeError(
            f"the fork has no committed folder {folder}. "
            "--prefix takes the folder with upstream's files; `git subtree add` makes a new one."
        )

    @cached_property
    def _records(self) -> list[Record]:
        """Those about this upstream, as against another project that the fork or upstream holds. Newest first."""
        if not self._past.records:
            return []
        repo = self._repo
        (root,) = history.parents_of(repo, "--first-parent", "--max-parents=0", self._upstream)
        related = built_on(repo, root, present_objects(repo, {record.taken for record in self._past.records}))
        found = [record for record in self._past.records if record.taken in related]
        if self._has_own_start:
            return found
        # A branch of the fork's has upstream's history too, but shares later commits than the record names.
        return [record for record in found if self._is_past_bases(record.taken)]

    def _is_past_bases(self, commit: str) -> bool:
        return all(history.is_ancestor(self._repo, base, commit) for base in self._past.bases)

    def _recorded_prefixes(self) -> list[str]:
        """An undone sync counts only where no other stands, since its folder may have been the mistake."""
        standing = [record for record in self._records if record.commit.oid not in self._past.undone]
        return list(filter(self._has_folder, dict.fromkeys(record.prefix for record in standing or self._records)))

    def _prefix_from_history(self) -> str | None:
        """Where no folder is given or recorded, or the recorded one was moved."""
        if self._past.bases and not self._has_own_start:
            return ""
        if self._past.bases:
            return self._only_copy(self._merged_into)
        if self._records:
            return self._only_copy(self._holders(self._records[0].taken))
        return None

    def _only_copy(self, prefixes: Collection[str]) -> str:
        if len(prefixes) > 1 and self._given.result:
            prefixes = self._changed_among(prefixes, self._fork, self._given.result)
        return only_copy(prefixes, self._usual)

    def _changed_among(self, prefixes: Collection[str], old: str, new: str) -> Collection[str]:
        """The innermost of these folders around each file that changed. All of them, if none did."""
        changed = set()
        for path in diff_trees(self._repo, old, new).edits:
            if around := [prefix for prefix in prefixes if path.startswith(prefix)]:
                changed.add(max(around, key=len))
        return changed or prefixes

    def _holders(self, base: str) -> list[str]:
        """The folders that have the most of this commit's files, or nearly. Failing that, the most of its paths."""
        files = list_tree(self._repo, base)
        if not files:
            return [""]
        prefixes = candidate_prefixes(files, self._tree)
        if not prefixes:
            raise MergeError(
                f"no folder of the fork's has any file of upstream's {base[:10]}. "
                "Name the folder with --prefix DIR, or the top of the repository with `--prefix .`"
            )
        if len(prefixes) == 1:
            return prefixes
        matched = {prefix: compare(files, files_under(self._tree, prefix), self._blobs).matched for prefix in prefixes}
        most = max(matched.values())
        if not most:
            return prefixes
        return [prefix for prefix in prefixes if matched[prefix] * 2 > most]

    @cached_property
    def _merged_into(self) -> Collection[str]:
        """The folders that git's base is about. Of several copies, that is the one which its merge changed."""
        base = self._past.bases[0]
        holders = self._holders(base)
        if len(holders) > 1:
            for commit in self._past.own:
                if base in commit.parents[1:]:
                    return self._changed_among(holders, commit.parents[0], commit.oid)
        return holders

    def _is_about(self, record: Record, prefix: str) -> bool:
        """A record of a folder that is gone holds for one that was made since: the copy was moved."""
        if record.prefix == prefix:
            return True
        if self._has_folder(record.prefix):
            return False
        return look_up(self._repo, [(record.commit.oid, prefix.removesuffix("/"))]) == [None]

    def _known_base(self, prefix: str | None) -> _Base | None:
        """What history and the records say. git's base is no use where it comes from syncing another copy."""
        if prefix is None:
            return None
        own = [record for record in self._records if self._is_about(record, prefix)]
        is_shared = bool(self._past.bases) and len(own) == len(self._records)
        if is_shared and not own and self._given.folders:
            is_shared = self._shares_history(prefix)
        standing = next((record for record in own if self._stands(record)), None)
        if standing and (levels := history.merge_bases(self._repo, standing.taken, self._upstream)):
            is_newer = levels[0] not in self._past.bases and self._is_past_bases(levels[0])
            if is_newer or not is_shared or self._went_back(standing, levels[0]):
                return self._recorded_base(standing, levels[0], prefix)
        if is_shared and prefix and self._past.squashed:
            return _Base([self._past.squashed], "recorded", "a squashed sync took it")
        if is_shared:
            return _Base(self._past.bases, "shared", "the last commit that both sides share")
        for record in reversed(own):
            if record.base and history.is_ancestor(self._repo, record.base, self._upstream):
                return _Base([record.base], "recorded", f"the undone {record.commit.oid[:10]} started from it")
        return None

    def _went_back(self, record: Record, level: str) -> bool:
        """Whether the fork had merged git's base, and then added the folder anew from an older commit."""
        base = self._past.bases[0]
        return base != level and history.is_ancestor(self._repo, base, record.commit.oid)

    def _shares_history(self, prefix: str) -> bool:
        files = list_tree(self._repo, self._past.bases[0])
        return not candidate_prefixes(files, self._tree) or prefix in self._merged_into

    def _stands(self, record: Record) -> bool:
        """A sync that was made after an undone one lacks that one's changes, unless it offered them again."""
        commit = record.commit
        if commit.oid in self._past.undone:
            return False
        redone = trailers.values(commit.message, trailers.REDO)
        return all(oid in redone or history.is_ancestor(self._repo, commit.oid, oid) for oid in self._past.redoes)

    def _recorded_base(self, record: Record, level: str, prefix: str) -> _Base:
        may_search = not self._past.redoes and not history.is_shallow(self._repo)
        if may_search and self._has_newer_files(level, prefix):
            closest = self._search.closest(prefix, floor=level)
            if closest.commit != level and not closest.rival:
                reason = f"the copy was brought up to it by hand, since {record.commit.oid[:10]} took {level[:10]}"
                return _Base([closest.commit], "closest", reason)
        return _Base([level], "recorded", f"the fork's {record.commit.oid[:10]} took it")

    def _has_newer_files(self, level: str, prefix: str) -> bool:
        later = history.list_commits(self._repo, self._upstream, f"^{level}")
        copy = files_under(self._tree, prefix)
        for path, touches in history.touches(self._repo, later).items():
            if path in copy and any(touch.new == copy[path] for touch in touches):
                return True
        return False

    def _given_base(self, name: str, known: _Base | None) -> _Base:
        repo = self._repo
        is_shared = known is not None and known.source == "shared"
        if known and is_shared and self._given.is_recorded:
            return known
        base = repo.commit(name)
        if not history.is_ancestor(repo, base, self._upstream):
            advice = "Run `git fetch --unshallow`." if history.is_shallow(repo) else "Name the commit that was copied."
            raise MergeError(f"--base {name} is not in the history of upstream's {self._upstream[:10]}. {advice}")
        if self._given.is_recorded:
            return _Base([base], "recorded", "the merge names it in its message")
        # A script may go on giving the base of its first sync.
        was_used = any(record.base == base and self._stands(record) for record in self._records)
        if known and (was_used or base in known.commits):
            return known
        if known and is_shared:
            raise MergeError(
                f"the fork shares history with upstream, up to {known.commits[0][:10]}, and that is the base. "
                "--base is for a copy that shares none: leave it out."
            )
        return _Base([base], "given", "--base names it")

    @cached_property
    def _search(self) -> CopySearch:
        if history.is_shallow(self._repo):
            raise MergeError(
                "this shallow clone does not hold the commit where fork and upstream part. "
                "Run `git fetch --unshallow` (in CI, check out the full history)."
            )
        return CopySearch(self._repo, self._fork, self._tree, self._upstream, self._blobs)

    def _found_base(self, closest: Closest) -> _Base:
        files = "the fork's files"
        if closest.seen_in != self._fork:
            files = f"the files in the fork's {closest.seen_in[:10]}"
        reason = f"of upstream's commits, it is the closest to {files}"
        if closest.ties > 1:
            reason += f", and the oldest of {closest.ties:,} that are as close"
        return _Base([closest.commit], "closest", reason)
