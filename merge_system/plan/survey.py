"""The three-way survey: what each side did to every file, and what git makes of it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

from msgspec import Struct

from merge_system.git.attributes import read_attributes, with_attributes_of
from merge_system.git.merge import GitMerge, Notice, Stages, merge_commits, merge_on_base
from merge_system.git.objects import (
    FOLDER,
    Blobs,
    Entry,
    Tree,
    diff_trees,
    difference,
    edited,
    find_entry,
    list_tree,
    make_tree,
    throwaway_commit,
    tree_ids,
    tree_of,
    write_tree,
)
from merge_system.git.partial import fetch_changes, fetch_trees, is_partial
from merge_system.git.repo import Repo
from merge_system.plan.copies import as_folder
from merge_system.plan.sides import Side, SideHistory, Sides
from merge_system.system.memo import Memo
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
        """A: alike on both sides. B: changed by upstream alone. C: by both. D: missing on one. E: by the fork alone."""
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
    It is that of `sides`, or else one to which the fork has moved most of upstream's files.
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
    scan_memo: Memo = {}

    def tree(self, side: Side) -> Tree:
        return self.fork if side == "fork" else self.upstream

    def write_tree(self, result: Tree) -> str:
        edits = difference(self.merged, result)
        self.blobs.save(edits.values())
        return write_tree(self.repo, self.merged_id, edits) if edits else self.merged_id


def take_survey(repo: Repo, sides: Sides, stand_ins: tuple[str, str] | None = None) -> Survey:
    """`stand_ins` are trees to use in place of the base and of upstream, with the fork's paths."""
    blobs = Blobs(repo)
    histories: dict[Side, SideHistory] = {
        "fork": SideHistory(repo, sides.fork, (sides.upstream,)),
        "upstream": SideHistory(repo, sides.upstream, sides.bases, sides.prefix),
    }
    prefix = sides.prefix
    base_id, upstream_id = stand_ins or (
        under_prefix(repo, _virtual_base(repo, sides, blobs), prefix),
        under_prefix(repo, sides.upstream, prefix),
    )
    # git sees only the folder, so it cannot take a file outside for one of upstream's, renamed.
    fork_id = sides.fork
    if prefix and (folder := find_entry(repo, sides.fork, as_folder(prefix))):
        fork_id = under_prefix(repo, folder.oid, prefix)
    if is_partial(repo):
        _fetch_changed_files(repo, base_id, fork_id, upstream_id)
    with ThreadPoolExecutor() as pool:
        diffs = [pool.submit(diff_trees, repo, base_id, tip, renames=True) for tip in (fork_id, upstream_id)]
        fork = list_tree(repo, sides.fork)
        with with_attributes_of(repo, sides.fork, fork, blobs) as view:
            if stand_ins or sides.redoes or sides.match:
                merging = pool.submit(merge_on_base, view, base_id, fork_id, upstream_id)
            else:
                merging = pool.submit(merge_commits, view, sides.fork, sides.upstream)
            fork_diff, upstream_diff = (diff.result() for diff in diffs)
            base = edited(fork, diff_trees(repo, sides.fork, base_id).edits if prefix else fork_diff.undoing)
            upstream = edited(base, upstream_diff.edits)
            touched = fork_diff.edits.keys() | upstream_diff.edits.keys()
            if prefix:
                # To the scanners, the rest of the fork is its own addition, which may use what upstream changes.
                touched |= {path for path in fork if not path.startswith(prefix)}
            differing = [path for path in touched if fork.get(path) != upstream.get(path)]
            reading = pool.submit(read_attributes, view, differing)
            git_merge = merging.result()
            merged_edits = diff_trees(repo, fork_id, git_merge.tree).edits
            merged = edited(fork, merged_edits)
            tracker = _Tracker((base, fork, upstream), merged, git_merge)
            tracker.follow("fork", fork_diff.renames, blobs)
            tracker.follow("upstream", upstream_diff.renames, blobs)
            files = tracker.changes(differing)
            attributes = reading.result()
    return Survey(
        repo=repo,
        blobs=blobs,
        sides=sides,
        base=base,
        fork=fork,
        upstream=upstream,
        merged=merged,
        base_id=base_id,
        merged_id=write_tree(repo, sides.fork, merged_edits) if prefix else git_merge.tree,
        files=files,
        attributes=attributes,
        history=histories,
        git_conflicts=frozenset(git_merge.stages),
        prefix=prefix,
    )


def _fetch_changed_files(repo: Repo, base: str, fork: str, upstream: str) -> None:
    """git's merge and the scanners read what either side has changed, and would each fetch a part of it."""
    fetch_trees(repo, (base, fork, upstream))
    old, *tips = tree_ids(repo, base, fork, upstream)
    fetch_changes(repo, ((old, tip) for tip in tips))


def under_prefix(repo: Repo, revision: str, prefix: str) -> str:
    """A tree that has the files of `revision` in that folder, and nothing else."""
    if not prefix:
        return revision
    tree = tree_of(repo, revision)
    for name in reversed(prefix.split("/")[:-1]):
        tree = make_tree(repo, {name: Entry(FOLDER, tree)})
    return tree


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
        _, fork, upstream = self._trees
        own, theirs = (fork, upstream) if side == "fork" else (upstream, fork)
        followed = {old: new for old, new in renames.items() if old not in self._merged}
        gone = self._base.keys() - own.keys()
        unreported = [old for old in gone if old not in followed and self._was_merged_elsewhere(old, theirs)]
        if unreported:
            followed |= self._find_new_names(unreported, own, blobs)
        self._renames[side] = followed
        self._origins |= {new: old for old, new in followed.items()}

    def _was_merged_elsewhere(self, path: str, theirs: Tree) -> bool:
        """The other side edited the file, and it is gone without a conflict. So git took it for renamed."""
        is_edited = path in theirs and theirs[path].oid != self._base[path].oid
        return is_edited and path not in self._merged and path not in self._notices

    def _find_new_names(self, old_names: list[str], own: Tree, blobs: Blobs) -> dict[str, str]:
        """For each, the most similar of the side's new files that the merge changed."""
        targets = sorted(new for new in own.keys() - self._base.keys() if self._merged.get(new) != own[new])
        if not targets:
            return {}
        blobs.prefetch([*(self._base[old] for old in old_names), *(own[new] for new in targets)])
        found = {}
        for old in old_names:
            lines = split_lines(blobs.content(self._base[old]))
            scores = {new: similarity(lines, split_lines(blobs.content(own[new]))) for new in targets}
            found[old] = max(targets, key=scores.__getitem__)
        return found

    def changes(self, differing: list[str]) -> dict[str, FileChange]:
        files = {path: self._conflict(path, stages) for path, stages in self._stages.items()}
        named = {name for change in files.values() for name in change.names}
        for path in sorted(differing):
            if path in named:
                continue
            names = self._names(path)
            base_path, fork_path, upstream_path = names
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
        source = self._name_before_git_moved(path, notices)
        names = self._names(source)
        base_path, fork_path, upstream_path = names
        base, fork, upstream = stages
        if fork and upstream:
            _, fork_tree, upstream_tree = self._trees
            names = (
                base_path if base else None,
                _name_in(fork_tree, source, fork_path),
                _name_in(upstream_tree, source, upstream_path),
            )
        elif any(notice.kind == "rename/delete" for notice in notices):
            names = (base_path, source if fork else None, source if upstream else None)
        else:
            base, fork, upstream = self._entries(names)
        return FileChange(path, *names, base, fork, upstream, self._merged.get(path), notices, stages)

    def _name_before_git_moved(self, path: str, notices: tuple[Notice, ...]) -> str:
        """git may put a conflicted file at a path that neither side has, such as `a~HEAD`."""
        source = path
        for kind, paths in notices:
            if kind == "distinct modes":
                source = paths[0]
            elif kind in (*_RELOCATIONS, "rename/delete") and paths[0] == path and path not in self._origins:
                source = paths[1]
        return source


def _name_in(tree: Tree, source: str, followed: str | None) -> str:
    """A side's name for the file at `source`, which is the `followed` one only if the side has nothing there."""
    if source in tree or not followed:
        return source
    return followed
