"""The size of commits, file by file."""

from collections.abc import Collection
from typing import NamedTuple

from merge_system.git.partial import fetch_changes
from merge_system.git.repo import Repo, split_nul


class FileStat(NamedTuple):
    """`added` and `removed` are None for a binary file. `old_path` differs from `path` after a rename."""

    path: str
    old_path: str
    added: int | None
    removed: int | None


def file_stats(repo: Repo, commits: Collection[str]) -> dict[str, list[FileStat]]:
    """By commit, as `git show --numstat` has them."""
    fetch_changes(repo, ([oid] for oid in commits))
    request = "".join(f"{oid}\n" for oid in commits).encode()
    output = repo.run("diff-tree", "--stdin", "-r", "-z", "-M", "--numstat", "--ignore-submodules=none", stdin=request)
    stats: dict[str, list[FileStat]] = {oid: [] for oid in commits}
    fields = iter(split_nul(output))
    for field in fields:
        if field in stats:
            files = stats[field]
            continue
        added, removed, path = field.split("\t", 2)
        old_path = path
        if not path:
            old_path, path = next(fields), next(fields)
        if added == "-":
            files.append(FileStat(path, old_path, None, None))
        else:
            files.append(FileStat(path, old_path, int(added), int(removed)))
    return stats
