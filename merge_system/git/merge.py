"""git's own merge, made without touching the index or the working files."""

import subprocess
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from merge_system.errors import GitError, MergeError
from merge_system.git.attributes import global_attributes
from merge_system.git.objects import Entry, Tree, diff_trees, fetch_entries, list_tree, throwaway_commit
from merge_system.git.partial import fetch_trees, is_partial
from merge_system.git.repo import Repo, decode, git_program, split_nul
from merge_system.git.temporary import temporary_folder
from merge_system.text.draft import Draft, parse_marked

# Long enough that no line of a real file, such as an underlined heading, is taken for a marker.
MARKER_SIZE = 137
DRIVER_NAME = "merge-system"

_SPLIT = "directory rename unclear split"
STRANDED = (_SPLIT, "directory rename collision", "file in way of directory rename")
"""The kinds of conflict for which git lists no unmerged path."""

Stages = tuple[Entry | None, Entry | None, Entry | None]
"""The base's, the fork's and upstream's version of a path."""


class Notice(NamedTuple):
    """One conflict as git names it, such as `rename/delete`, with every path that takes part."""

    kind: str
    paths: tuple[str, ...]


class GitMerge(NamedTuple):
    tree: str
    stages: Mapping[str, Stages]
    notices: tuple[Notice, ...]


def default_driver(repo: Repo) -> str | None:
    """The driver for files without a `merge` attribute, unless it is git's or ours."""
    name = repo.setting("merge.default")
    return None if name in ("", "text", DRIVER_NAME) else name


def merge_commits(repo: Repo, fork: str, upstream: str) -> GitMerge:
    with temporary_folder("markers") as folder:
        attributes = Path(folder) / "attributes"
        attributes.write_bytes(global_attributes(repo) + b"\n* conflict-marker-size=%d\n" % MARKER_SIZE)
        settings = {
            "core.attributesFile": attributes,
            "merge.conflictStyle": "diff3",
            "merge.directoryRenames": "conflict",
            "merge.renames": "true",
            # Our own driver is off, so that this pass shows what git alone makes of each file.
            # `merge-file` ends with 255 on a binary file, which git since 2.42 takes for a crash.
            f"merge.{DRIVER_NAME}.driver": "git merge-file --diff3 --marker-size=%L %A %O %B || exit 1",
            # Past its limit git reports false conflicts, and zero means the default limit.
            "merge.renameLimit": 1_000_000,
        }
        if default_driver(repo) is None:
            settings["merge.default"] = "text"
        if _renormalizes_with_new_drivers(repo, fork, upstream):
            settings["merge.renormalize"] = "false"
        flags = [flag for name, value in settings.items() for flag in ("-c", f"{name}={value}")]
        done = repo.call(*flags, "merge-tree", "--write-tree", "-z", fork, upstream)
    if done.returncode == 129:
        raise MergeError(f"{repo.text('version')} cannot merge off to the side. Install git 2.38 or newer.")
    # The status is 1 for a failure as for a conflict; only a failure prints no tree.
    if done.returncode > 1 or not done.stdout:
        raise GitError(f"git could not merge the two commits: {decode(done.stderr).strip()}")
    return _with_stranded_files(repo, _parse(split_nul(done.stdout)), fork)


def _with_stranded_files(repo: Repo, merge: GitMerge, fork: str) -> GitMerge:
    """One side put a file in a folder that the other moved, and git cannot tell where the file belongs.

    git leaves it where it is, and reports a conflict but no unmerged path. Here each such file becomes one.
    """
    notices = [notice for notice in merge.notices if notice.kind not in STRANDED]
    stranding = [notice for notice in merge.notices if notice.kind in STRANDED]
    if not stranding:
        return merge
    stages = dict(merge.stages)
    merged, fork_files = list_tree(repo, merge.tree), list_tree(repo, fork)
    for notice in stranding:
        for path in _stranded_by(notice, merged):
            if path in stages:
                continue
            stages[path] = (None, merged[path], None) if path in fork_files else (None, None, merged[path])
            notices.append(Notice(notice.kind, (path,)))
    return GitMerge(merge.tree, stages, tuple(notices))


def _stranded_by(notice: Notice, merged: Tree) -> list[str]:
    """For a split, git names the old folder. Otherwise it names the new path, then the files that would go there."""
    first, *others = notice.paths
    if notice.kind == _SPLIT:
        return [path for path in merged if path.startswith(f"{first}/")]
    return [path for path in others if path in merged]


def _renormalizes_with_new_drivers(repo: Repo, fork: str, upstream: str) -> bool:
    """Under merge.renormalize, git takes every attribute from the merged `.gitattributes`, and so upstream's too."""
    if repo.setting("merge.renormalize", "bool") != "true":
        return False
    ours, theirs = (repo.call("cat-file", "blob", f"{commit}:.gitattributes").stdout for commit in (fork, upstream))
    return any(b"merge=" in line for line in set(theirs.splitlines()) - set(ours.splitlines()))


def merge_on_base(repo: Repo, base: str, fork: str, upstream: str) -> GitMerge:
    """Merge three trees, whatever their history says. git before 2.40 has no option for this."""
    root = throwaway_commit(repo, base)
    # The messages differ so that equal trees still make two commits.
    fork_commit = throwaway_commit(repo, fork, root, message="f")
    upstream_commit = throwaway_commit(repo, upstream, root, message="u")
    return merge_commits(repo, fork_commit, upstream_commit)


def fetch_for_merges(repo: Repo, merges: Iterable[tuple[str, str, str]]) -> None:
    """In a partial clone, get in one fetch what git reads for these merges. Each is a base, a fork and an upstream."""
    if not is_partial(repo):
        return
    merges = list(merges)
    fetch_trees(repo, chain(*merges))
    wanted: list[Entry | None] = []
    for base, fork, upstream in merges:
        ours, theirs = (diff_trees(repo, base, tip).edits for tip in (fork, upstream))
        contested = [path for path in ours.keys() & theirs.keys() if ours[path] != theirs[path]]
        old = list_tree(repo, base)
        for path in contested:
            wanted += (old.get(path), ours[path], theirs[path])
        for edits in (ours, theirs):
            if any(edits[path] is None for path in contested):
                # git looks for a deleted file among those that the same side has added.
                wanted += [entry for path, entry in edits.items() if path not in old]
    fetch_entries(repo, wanted)


def merge_file(base: bytes, fork: bytes, upstream: bytes, *, with_base: bool = True) -> Draft:
    """git's merge of three texts. It needs no repository."""
    texts = {"fork": fork, "base": base, "upstream": upstream}
    with temporary_folder("file") as folder:
        for name, text in texts.items():
            (Path(folder) / name).write_bytes(text)
        style = f"merge.conflictStyle={'diff3' if with_base else 'merge'}"
        options = ["--stdout", f"--marker-size={MARKER_SIZE}"]
        if with_base:
            options.append("--diff3")
        command = [git_program(), "-c", style, "merge-file", *options, *texts]
        done = subprocess.run(command, cwd=folder, capture_output=True)
    # The status is the number of conflicts, up to 127.
    if not 0 <= done.returncode <= 127:
        raise GitError(f"git merge-file failed: {decode(done.stderr).strip()}")
    return parse_marked(done.stdout, MARKER_SIZE, (base, fork, upstream))


def _parse(records: list[str]) -> GitMerge:
    fields = iter(records)
    tree = next(fields)
    stages: dict[str, list[Entry | None]] = defaultdict(lambda: [None, None, None])
    while record := next(fields, ""):
        details, _, path = record.partition("\t")
        mode, oid, stage = details.split(" ")
        stages[path][int(stage) - 1] = Entry(mode, oid)
    notices = []
    # Advice about submodules follows the last record without a separator of its own.
    while (count := next(fields, "")).isdigit():
        paths = tuple(next(fields) for _ in range(int(count)))
        kind, _message = next(fields), next(fields)
        if kind.startswith("CONFLICT"):
            notices.append(Notice(kind.partition("(")[2].removesuffix(")"), paths))
    return GitMerge(tree, {path: (b, f, u) for path, (b, f, u) in stages.items()}, tuple(notices))
