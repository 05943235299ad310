"""Questions about a long history, answered without a process for each commit."""

from collections.abc import Collection
from typing import NamedTuple

from merge_system.git.partial import fetch_trees
from merge_system.git.repo import Repo, split_nul


class Change(NamedTuple):
    """`old` and `new` are the ids of the contents, or None where there is no file."""

    path: str
    old: str | None
    new: str | None


class ChangeSet(NamedTuple):
    """One commit, with its `changes` from its first parent."""

    oid: str
    tree: str
    parents: tuple[str, ...]
    changes: list[Change]


def read_change_sets(repo: Repo, tip: str, *, first_parent: bool = False, within: str = "") -> list[ChangeSet]:
    """Each commit after its parents. With `within`, only the changes in that folder are listed."""
    options = ["--no-commit-header", "--format=%H %T %P", "--date-order", "--reverse"]
    if first_parent:
        options.append("--first-parent")
    found = {}
    request = []
    for line in repo.text("rev-list", *options, tip, "--").splitlines():
        oid, tree, *parents = line.split()
        found[oid] = ChangeSet(oid, tree, tuple(parents), [])
        request.append(" ".join([oid, *parents[:1]]) + "\n")
    fetch_trees(repo, found)
    command = ["diff-tree", "--stdin", "--root", "-r", "-z", "--raw", "--"]
    if within:
        command.append(within)
    fields = iter(split_nul(repo.run(*command, stdin="".join(request).encode())))
    for field in fields:
        if not field.startswith(":"):
            changes = found[field].changes
            continue
        _, _, old, new, status = field.split(" ")
        changes.append(Change(next(fields), None if status == "A" else old, None if status == "D" else new))
    return list(found.values())


def built_on(repo: Repo, base: str, commits: Collection[str]) -> set[str]:
    """Those of `commits` that are `base`, or have it in their history."""
    request = "".join(f"{oid}\n" for oid in commits).encode()
    above = repo.text("rev-list", "--ancestry-path", f"^{base}", "--stdin", stdin=request).split()
    return {base, *above}.intersection(commits)
