"""The three-way survey: what each side did to every file, and what git makes of it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

from msgspec import Struct

from merge_system.git.attributes import read_attributes, with_attributes_of
from merge_system.git.merge import GitMerge, Notice, Stages, merge_commits, merge_on_base
from merge_system.git.objects import (
    Blobs,
    Entry,
    Tree,
    diff_trees,
    difference,
    edited,
    list_tree,
    throwaway_commit,
    write_tree,
)
from merge_system.git.repo import Repo
from merge_system.plan.sides import Side, SideHistory, Sides
from merge_system.text.diff import similarity, split_lines

Category = Literal["A", "B", "C", "D", "E"]
Names = tuple[str | None, str | None, str | None]

# git lists the path it chose first, then the path that the file had.
_RELOCATIONS = ("directory rename suggested", "file/directory")


class FileChange(Struct, frozen=True):
    """One file, followed through renames. `path` is its name in git's result, `merged` its entry there."""

    path: str
    base_path: str | None
    fork_path: str | None
    upstream_path: str | None
    base: Entry | None
    fork: Entry | None
    upstream: Entry | None
    merged: Entry | None
    notices: tuple[Notice, ...] = ()
    stages: Stages | None = None

    @property
    def conflicted(self) -> bool:
        return self.stages is not None

    @property
    def versions(self) -> Stages:
        return self.base, self.fork, self.upstream

    @property
    def names(self) -> list[str]:
        known = (self.path, self.fork_path, self.upstream_path, self.base_path)
        return [name for name in dict.fromkeys(known) if name]

    @property
    def own_names(self) -> list[str]:
        """The names that the fork knows the file by. Upstream could rename it to match any rule."""
        return [name for name in (self.fork_path, self.base_path) if name] or [self.path]

    def entry(self, side: Side) -> Entry | None:
        return self.fork if side == "fork" else self.upstream

    def name(self, side: Side) -> str | None:
        return self.fork_path if side == "fork" else self.upstream_path

    def changed_by(self, side: Side) -> bool:
        return self.entry(side) != self.base or self.name(side) != self.base_path

    @property
    def category(self) -> Category:
        if self.fork == self.upstream and self.fork_path == self.upstream_path:
            return "A"
        if self.fork is None or self.upstream is None:
            return "D"
        if not self.changed_by("fork"):
            return "B"
        return "C" if self.changed_by("upstream") else "E"

    @property
    def sub_kind(self) -> str | None:
        """Which of the four ways a file of category D is missing from one side."""
        if self.category != "D":
            return None
        if self.base is None:
            return "added_by_fork" if self.fork else "added_by_upstream"
        return "deleted_by_upstream" if self.fork else "deleted_by_fork"


class Survey(Struct, frozen=True):
    """`git_conflicts` are those of plain `git merge`; `settled_by` says how a truer base removed some.

    `git_base_id` is the base of plain `git merge`, where `sides.true_base` has taken its place.
    `prefix` is the folder in which the fork keeps upstream, if it does. `base` and `upstream` are then moved there.
    """

    repo: Repo
    blobs: Blobs
    sides: Sides
    base: Tree
    fork: Tree
    upstream: Tree
    merged: Tree
    base_id: str
    merged_id: str
    files: Mapping[str, FileChange]
    attributes: Mapping[str, Mapping[str, str]]
    history: Mapping[Side, SideHistory]
    git_conflicts: frozenset[str]
    settled_by: Mapping[str, str] = {}
    git_base_id: str | None = None
    prefix: str = ""
    scan_memo: dict[object, object] = {}

    def tree(self, side: Side) -> Tree:
        return self.fork if side == "fork" else self.upstream

    def write_tree(self, result: Tree) -> str:
        edits = difference(self.merged, result)
        self.blobs.save(edits.values())
        return write_tree(self.repo, self.merged_id, edits) if edits else self.merged_id


def take_survey(repo: Repo, sides: Sides, stand_ins: tuple[str, str] | None = None) -> Survey:
    """`stand_ins` are trees to use in place of the base and of upstream."""
    blobs = Blobs(repo)
    histories: dict[Side, SideHistory] = {
        "fork": SideHistory(repo, sides.fork, (sides.upstream,)),
        "upstream": SideHistory(repo, sides.upstream, sides.bases),
    }
    base_id, upstream_id = stand_ins or (_virtual_base(repo, sides, blobs), sides.upstream)
    with ThreadPoolExecutor() as pool:
        diffs = [pool.submit(diff_trees, repo, base_id, tip, renames=True) for tip in (sides.fork, upstream_id)]
        fork = list_tree(repo, sides.fork)
        with with_attributes_of(repo, sides.fork, fork, blobs) as view:
            if stand_ins or sides.redoes:
                merging = pool.submit(merge_on_base, view, base_id, sides.fork, upstream_id)
            else:
                merging = pool.submit(merge_commits, view, sides.fork, sides.upstream)
            base = edited(fork, diff_trees(repo, sides.fork, base_id).edits)
            fork_diff, upstream_diff = (diff.result() for diff in diffs)
            upstream = edited(base, upstream_diff.edits)
            touched = fork_diff.edits.keys() | upstream_diff.edits.keys()
            differing = [path for path in touched if fork.get(path) != upstream.get(path)]
            reading = pool.submit(read_attributes, view, differing)
            git_merge = merging.result()
            merged = edited(fork, diff_trees(repo, sides.fork, git_merge.tree).edits)
            tracker = _Tracker((base, fork, upstream), merged, git_merge)
            tracker.follow("fork", fork_diff.renames, blobs)
            tracker.follow("upstream", upstream_diff.renames, blobs)
            files = tracker.changes(differing)
            attributes = reading.result()
    trees = (base, fork, upstream, merged, base_id, git_merge.tree)
    return Survey(repo, blobs, sides, *trees, files, attributes, histories, frozenset(git_merge.stages))


def _virtual_base(repo: Repo, sides: Sides, blobs: Blobs) -> str:
    """After criss-cross merges there are several bases, and git measures from their merge."""
    base, *others = sides.bases
    if not others:
        return base
    with with_attributes_of(repo, sides.fork, list_tree(repo, sides.fork), blobs) as view:
        for another in others:
            base = throwaway_commit(repo, merge_commits(view, base, another).tree, base, another)
    return base


class _Tracker:
    """Follows files from the base to each side in the way that git's merge did."""

    def __init__(self, trees: tuple[Tree, Tree, Tree], merged: Tree, git_merge: GitMerge) -> None:
        self._base = trees[0]
        self._trees = trees
        self._merged = merged
        self._stages = git_merge.stages
        self._notices: dict[str, list[Notice]] = defaultdict(list)
        for notice in git_merge.notices:
            for path in dict.fromkeys(notice.paths):
                self._notices[path].append(notice)
        self._renames: dict[Side, dict[str, str]] = {}
        self._origins: dict[str, str] = {}

    def follow(self, side: Side, renames: Mapping[str, str], blobs: Blobs) -> None:
        """git's merge reports no clean rename, and may pair files otherwise than its diff does."""
        own, theirs = self._trees[1:] if side == "fork" else self._trees[:0:-1]
        followed = {old: new for old, new in renames.items() if old not in self._merged}
        absorbed = [
            old
            for old in self._base.keys() - own.keys()
            if old in theirs and theirs[old].oid != self._base[old].oid and old not in self._merged
        ]
        if strays := [old for old in absorbed if old not in self._notices and old not in followed]:
            targets = [new for new in own.keys() - self._base.keys() if self._merged.get(new) != own[new]]
            blobs.prefetch([*(self._base[old] for old in strays), *(own[new] for new in targets)])
            for old in strays if targets else ():
                lines = split_lines(blobs.read(self._base[old]) or b"")
                scores = {new: similarity(lines, split_lines(blobs.read(own[new]) or b"")) for new in targets}
                followed[old] = max(sorted(scores), key=scores.__getitem__)
        self._renames[side] = followed
        self._origins |= {new: old for old, new in followed.items()}

    def changes(self, differing: list[str]) -> dict[str, FileChange]:
        files = {path: self._conflict(path, stages) for path, stages in self._stages.items()}
        named = {name for change in files.values() for name in change.names}
        for path in sorted(differing):
            if path in named:
                continue
            base_path, fork_path, upstream_path = names = self._names(path)
            new_name = next((name for name in (fork_path, upstream_path) if name and name != base_path), path)
            if new_name in files or path not in names:
                new_name, names = path, self._unrenamed(path)
            files[new_name] = self._change(new_name, names)
            named.update(name for name in names if name)
        return dict(sorted(files.items()))

    def _unrenamed(self, path: str) -> Names:
        base, fork, upstream = (path if path in tree else None for tree in self._trees)
        return base, fork, upstream

    def _names(self, path: str) -> Names:
        origin = self._origins.get(path, path)
        base, fork, upstream = self._unrenamed(origin)
        return base, self._renames["fork"].get(origin, fork), self._renames["upstream"].get(origin, upstream)

    def _entries(self, names: Names) -> Iterator[Entry | None]:
        return (tree[name] if name else None for tree, name in zip(self._trees, names, strict=True))

    def _change(self, path: str, names: Names) -> FileChange:
        base, fork, upstream = self._entries(names)
        return FileChange(path, *names, base, fork, upstream, self._merged.get(path))

    def _conflict(self, path: str, stages: Stages) -> FileChange:
        notices = tuple(self._notices[path])
        source = path
        for kind, paths in notices:
            if kind == "distinct modes":
                source = paths[0]
            elif kind in (*_RELOCATIONS, "rename/delete") and paths[0] == path and path not in self._origins:
                source = paths[1]
        names = self._names(source)
        base, fork, upstream = self._entries(names)
        if stages[1] and stages[2]:
            base, fork, upstream = stages
            fork_path, upstream_path = (
                source if source in tree else name or source
                for tree, name in zip(self._trees[1:], names[1:], strict=True)
            )
            names = (names[0] if base else None, fork_path, upstream_path)
        elif any(notice.kind == "rename/delete" for notice in notices):
            base, fork, upstream = stages
            names = (names[0], source if fork else None, source if upstream else None)
        return FileChange(path, *names, base, fork, upstream, self._merged.get(path), notices, stages)
