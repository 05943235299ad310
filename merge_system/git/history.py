"""Questions about commits. Plumbing only, because `git log` obeys the user's display settings."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from merge_system.git.objects import MAX_ARGUMENT_IDS, Entry
from merge_system.git.partial import fetch_trees
from merge_system.git.repo import Repo, decode, split_nul

# git compares every tree entry with every pathspec, so a long list is slower than none.
_MAX_PATHSPECS = 40


class Commit(NamedTuple):
    oid: str
    parents: tuple[str, ...]
    author: str
    date: str
    message: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    def describe(self) -> str:
        return f"{self.oid[:10]} {self.subject} ({self.author}, {self.date})"


class Touch(NamedTuple):
    """What one commit did to one path, seen from its first parent."""

    commit: Commit
    old: Entry | None
    new: Entry | None


class Authorship(NamedTuple):
    """What a rebase keeps of a commit. `time` is in seconds."""

    author: str
    time: str
    subject: str


def _rev_list(repo: Repo, *args: str) -> bytes:
    """Where `args` has many ids, such as those of all upstream's branches, they go through standard input."""
    if len(args) <= MAX_ARGUMENT_IDS:
        return repo.run("rev-list", *args, "--")
    is_id = re.compile(r"\^?[0-9a-f]{40,64}").fullmatch
    others = [arg for arg in args if not is_id(arg)]
    request = "".join(f"{arg}\n" for arg in args if is_id(arg))
    return repo.run("rev-list", *others, "--stdin", "--", stdin=request.encode())


def list_commits(repo: Repo, *selection: str) -> list[Commit]:
    """Newest first. `selection` is as for `git rev-list`."""
    layout = "--format=%H%x00%P%x00%an%x00%as%x00%B%x00"
    output = _rev_list(repo, "--no-commit-header", "--encoding=UTF-8", layout, *selection)
    fields = iter(split_nul(output))
    commits = []
    for oid, parents, author, date, message in zip(fields, fields, fields, fields, fields, strict=True):
        commits.append(Commit(oid.strip(), tuple(parents.split()), author, date, message))
    return commits


def authorships(repo: Repo, *selection: str) -> dict[str, Authorship]:
    """By commit, each before its parents. Merges are left out."""
    options = ("--no-commit-header", "--no-merges", "--topo-order", "--format=%H%x00%ae%x00%at%x00%s%x00")
    fields = iter(split_nul(_rev_list(repo, *options, *selection)))
    found = {}
    for oid, author, time, subject in zip(fields, fields, fields, fields, strict=True):
        found[oid.strip()] = Authorship(author, time, subject)
    return found


def commits_between(repo: Repo, tip: str, *without: str, limit: int | None = None) -> list[Commit]:
    """Each before its parents. Give ids, not names: the last whole answer is kept, since several stages need it."""
    key = (tip, *without)
    found: list[Commit] | None = repo.last_walk.get(key)
    if found is None:
        found = list_commits(repo, "--date-order", f"--max-count={limit or -1}", tip, *(f"^{oid}" for oid in without))
        if limit is None:
            repo.last_walk.clear()
            repo.last_walk[key] = found
    return found[:limit]


def parents_of(repo: Repo, *selection: str) -> dict[str, list[str]]:
    """Each commit before its parents."""
    rows = (line.split() for line in decode(_rev_list(repo, "--parents", "--date-order", *selection)).splitlines())
    return {oid: parents for oid, *parents in rows}


def read_commit(repo: Repo, oid: str) -> Commit:
    return list_commits(repo, "--max-count=1", oid)[0]


def touches(
    repo: Repo, commits: Sequence[Commit], paths: Collection[str] | None = None, *, kinds: str = "ADMT"
) -> Mapping[str, list[Touch]]:
    """For each path, what `commits` did to it, in their order. `kinds` is as for `--diff-filter`."""
    by_oid = {commit.oid: commit for commit in commits if commit.parents}
    if not by_oid or (paths is not None and not paths):
        return {}
    fetch_trees(repo, (oid for commit in by_oid.values() for oid in (commit.oid, commit.parents[0])))
    request = "".join(f"{commit.oid} {commit.parents[0]}\n" for commit in by_oid.values())
    pathspecs = paths if paths and len(paths) <= _MAX_PATHSPECS else ()
    options = ("--stdin", "-r", "-z", "--raw", f"--diff-filter={kinds}")
    output = repo.run("diff-tree", *options, "--", *pathspecs, stdin=request.encode())
    found = defaultdict(list)
    fields = iter(split_nul(output))
    for field in fields:
        if not field.startswith(":"):
            commit = by_oid[field]
            continue
        path = next(fields)
        if paths is None or path in paths:
            old_mode, new_mode, old_oid, new_oid, status = field[1:].split(" ")
            old = None if status == "A" else Entry(old_mode, old_oid)
            new = None if status == "D" else Entry(new_mode, new_oid)
            found[path].append(Touch(commit, old, new))
    return dict(found)


def merge_bases(repo: Repo, one: str, other: str) -> list[str]:
    return decode(repo.call("merge-base", "--all", one, other).stdout).split()


def is_ancestor(repo: Repo, older: str, newer: str) -> bool:
    return repo.call("merge-base", "--is-ancestor", older, newer).returncode == 0


def is_shallow(repo: Repo) -> bool:
    return repo.text("rev-parse", "--is-shallow-repository") == "true"


def remote_branches_with(repo: Repo, commit: str) -> list[str]:
    return repo.text("for-each-ref", "--format=%(refname:lstrip=2)", "--contains", commit, "refs/remotes").split()


def commit_times(repo: Repo, oids: Collection[str]) -> dict[str, int]:
    """When each was committed, in seconds."""
    if not oids:
        return {}
    request = "".join(f"{oid}\n" for oid in oids).encode()
    rows = decode(repo.run("rev-list", "--no-walk", "--timestamp", "--stdin", stdin=request)).splitlines()
    return {oid: int(time) for time, oid in map(str.split, rows)}


def count_commits(repo: Repo, tip: str, without: str, *others: str) -> int:
    """Those in the history of `tip` that are in neither that of `without` nor that of the `others`."""
    return int(repo.text("rev-list", "--count", tip, "--not", without, *others, "--"))


def non_merge_commits(repo: Repo, tip: str) -> list[str]:
    return repo.text("rev-list", "--no-merges", tip, "--").split()


def trees_of_history(repo: Repo, tips: Collection[str]) -> dict[str, str]:
    """The tree of each commit that `tips` reach."""
    trees = {}
    for line in _walk_from(repo, tips, "--format=%H %T").splitlines():
        commit, tree = line.split()
        trees[commit] = tree
    return trees


def messages_of_history(repo: Repo, tips: Collection[str], *selection: str) -> str:
    """The messages of the commits that `tips` reach, as one text. `selection` is as for `git rev-list`."""
    return _walk_from(repo, tips, "--format=%B", *selection)


def _walk_from(repo: Repo, tips: Collection[str], *options: str) -> str:
    """The tips go to standard input, since a remote may have more than a command line holds."""
    request = "".join(f"{tip}\n" for tip in tips).encode()
    return repo.text("rev-list", "--no-commit-header", "--encoding=UTF-8", *options, "--stdin", stdin=request)


def is_mentioned_since(repo: Repo, text: str, commit: str) -> bool:
    """Whether a message has `text`, on any branch, outside the history of `commit`. False if the clone lacks that."""
    options = ("--max-count=1", "--fixed-strings", f"--grep={text}")
    return bool(repo.call("rev-list", *options, "--branches", "--remotes", "HEAD", f"^{commit}", "--").stdout)


def later_twins(repo: Repo, commit: str) -> list[str]:
    """The commits with its parents and its author's date that are no older, as `--amend` makes them. Newest first."""
    if not repo.find_commit(commit):
        return []
    layout = ("rev-list", "--no-commit-header", "--format=%H %ct %at %P")
    _, made, *identity = repo.text(*layout, "--max-count=1", commit, "--").split()
    twins = []
    for line in repo.text(*layout, "--branches", "--remotes", "--reflog", f"--max-age={made}", "--").splitlines():
        oid, _, *own = line.split()
        if own == identity and oid != commit:
            twins.append(oid)
    return twins


def commits_on_no_branch(repo: Repo, tip: str) -> set[str]:
    return set(repo.text("rev-list", tip, "--not", "--branches", "--remotes", "HEAD", "--").split())
