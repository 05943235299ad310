"""Fetching in bulk what a partial clone lacks. git would fetch each object by itself, when it is first read.

In a whole clone, nothing here starts a process.
"""

import re
from collections.abc import Iterable, Sequence

from merge_system.errors import GitError
from merge_system.git.repo import Repo, decode, encode

_REMOTE_SETTING = re.compile(r"remote\.(.+)\.(promisor|partialclonefilter)")
_FALSE = ("false", "no", "off", "0")
# As git's own fetch on demand. A tree comes with the trees in it, and without their files.
_FETCH = (
    *("-c", "fetch.negotiationAlgorithm=noop", "fetch", "--quiet", "--no-tags", "--no-write-fetch-head"),
    *("--no-recurse-submodules", "--no-auto-gc", "--no-write-commit-graph", "--filter=blob:none", "--stdin"),
)
# With `--missing`, git fetches nothing. GIT_NO_LAZY_FETCH would do that for any command, but git 2.38 lacks it.
_LIST = ("rev-list", "--objects", "--no-object-names", "--missing=print", "--ignore-missing", "--stdin")


class NotFetched(GitError):
    """A partial clone needs objects that no remote gives. The command ends, so that no result rests on the gap."""


def promisor_remotes(repo: Repo) -> list[str]:
    """The remotes from which git fetches on demand. None in a whole clone, or where the user has turned that off."""
    if repo.env.get("GIT_NO_LAZY_FETCH", "0").lower() not in ("", *_FALSE):
        return []
    # git marks each pack that such a remote has sent. Most clones have none, and their config need not be read.
    if not any((repo.common_dir / "objects" / "pack").glob("*.promisor")):
        return []
    remotes = []
    for name, value in repo.settings().items():
        if name == "extensions.partialclone":
            remotes.append(value)
        elif (setting := _REMOTE_SETTING.fullmatch(name)) and value.lower() not in _FALSE:
            remotes.append(setting[1])
    return list(dict.fromkeys(remotes))


def is_partial(repo: Repo) -> bool:
    return bool(promisor_remotes(repo))


def missing_objects(repo: Repo, oids: Iterable[str]) -> list[str]:
    """Those of `oids` that a partial clone has not fetched."""
    if not is_partial(repo):
        return []
    missing = list(dict.fromkeys(oids))
    # The filter also hides a named object that is in a named tree, so the rest are asked about again.
    while missing and (present := set(_list(repo, missing, "--no-walk", "--filter=tree:0")).intersection(missing)):
        missing = [oid for oid in missing if oid not in present]
    return missing


def fetch_missing(repo: Repo, oids: Iterable[str]) -> None:
    """Raises NotFetched, because a search that went on without these would find nothing, and pass."""
    _fetch(repo, missing_objects(repo, oids))


def fetch_trees(repo: Repo, commits: Iterable[str]) -> None:
    """All the trees of these commits, in a clone such as `--filter=tree:0` makes."""
    if _may_lack_trees(repo):
        _fetch(repo, _absent(_list(repo, commits, "--no-walk", "--filter=blob:none")))


def fetch_changes(repo: Repo, comparisons: Iterable[Sequence[str]]) -> None:
    """Both versions of each changed file. A comparison is of two commits, two trees, or one commit and its parent."""
    if not is_partial(repo):
        return
    lines = []
    revisions: list[str] = []
    for first, *second in comparisons:
        lines.append(" ".join([first, *second]))
        revisions += [first, *(second or [f"{first}^"])]
    fetch_trees(repo, revisions)
    output = repo.run("diff-tree", "--stdin", "-r", "--raw", "--no-renames", stdin=_as_lines(lines))
    oids = []
    for row in decode(output).split("\n"):
        if not row.startswith(":"):
            continue
        old_mode, new_mode, old, new = row[1:].split(" ")[:4]
        # Mode 0 stands for no file, and a submodule's commit is in another repository.
        oids += [oid for mode, oid in ((old_mode, old), (new_mode, new)) if mode not in ("000000", "160000")]
    fetch_missing(repo, oids)


def fetch_versions(repo: Repo, tip: str, path: str) -> None:
    """Every version that the file has had under this name, in the history of `tip`."""
    if _may_lack_trees(repo):
        fetch_trees(repo, repo.text("rev-list", tip, "--").split())
    if is_partial(repo):
        _fetch(repo, _absent(_list(repo, [tip], "--", path)))


def _may_lack_trees(repo: Repo) -> bool:
    filters = (repo.settings().get(f"remote.{remote}.partialclonefilter", "") for remote in promisor_remotes(repo))
    return not all(name.startswith("blob:") for name in filters)


def _list(repo: Repo, names: Iterable[str], *options: str) -> list[str]:
    """The objects that `names` lead to. A missing one has a question mark in front, unless it is itself named."""
    return repo.text(*_LIST, *options, stdin=_as_lines(dict.fromkeys(names))).split()


def _absent(listed: Iterable[str]) -> list[str]:
    return [oid[1:] for oid in listed if oid.startswith("?")]


def _as_lines(names: Iterable[str]) -> bytes:
    return encode("".join(f"{name}\n" for name in names))


def _fetch(repo: Repo, oids: Sequence[str]) -> None:
    if not oids:
        return
    remotes = promisor_remotes(repo)
    for remote in remotes:
        done = repo.call(*_FETCH, "--end-of-options", remote, stdin=_as_lines(oids))
        if done.returncode == 0:
            return
    if len(remotes) == 1 or len(oids) == 1:
        reason = decode(done.stderr).strip().partition("\n")[0]
        raise NotFetched(
            f"this partial clone lacks files that are needed, and could not fetch them from {' or '.join(remotes)} "
            f"({reason}). Try again when that can be reached."
        )
    # A remote refuses the whole request if it lacks one object, and the fork's and upstream's each have their own.
    middle = len(oids) // 2
    _fetch(repo, oids[:middle])
    _fetch(repo, oids[middle:])
