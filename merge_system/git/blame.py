"""Following one line and one file through history, whatever the user's settings say."""

import codecs
from typing import NamedTuple

from merge_system.git.merge import MARKER_SIZE, merge_on_base
from merge_system.git.objects import FILE
from merge_system.git.partial import fetch_versions, is_partial
from merge_system.git.repo import Repo, decode, split_nul
from merge_system.text.diff import similarity
from merge_system.text.draft import Draft, parse_marked

# git reads every file that may be a rename, so only those with the likeliest names are offered.
_MAX_CANDIDATES = 100


class Blamed(NamedTuple):
    """The commit that wrote a line, and the line's place in that commit."""

    commit: str
    path: str
    line: int


def blame_line(repo: Repo, commit: str, path: str, line: int) -> Blamed:
    if is_partial(repo):
        _fetch_history(repo, commit, path)
    # An empty --ignore-revs-file would still open the configured file, and fail where it is missing.
    options = ("--incremental", "--no-ignore-revs-file", "--no-textconv", f"-L{line},{line}")
    first, *rest = repo.run("-c", "core.quotePath=true", "blame", *options, commit, "--", path).split(b"\n")
    name = next(row for row in rest if row.startswith(b"filename ")).removeprefix(b"filename ")
    if name.startswith(b'"'):
        name = codecs.decode(name[1:-1], "unicode_escape").encode("latin-1")
    oid, number, *_ = decode(first).split()
    return Blamed(oid, decode(name), int(number))


def _fetch_history(repo: Repo, tip: str, path: str) -> None:
    """The versions that `git blame` may read, under each name that the file has had."""
    fetch_versions(repo, tip, path)
    adding = repo.text("rev-list", "--topo-order", tip, "--", path).split()[-1]
    parent = repo.find_commit(f"{adding}^")
    if parent and (earlier := name_in(repo, parent, adding, path)):
        _fetch_history(repo, parent, earlier)


def descendants(repo: Repo, commit: str, *tips: str) -> set[str]:
    """`commit`, and its descendants in the history of `tips`."""
    request = "".join(f"{name}\n" for name in (*tips, f"^{commit}"))
    return {commit, *repo.text("rev-list", "--ancestry-path", "--stdin", stdin=request.encode()).split()}


def name_in(repo: Repo, commit: str, known: str, path: str) -> str | None:
    """The file is at `path` in the commit `known`, but not in `commit`. Returns its name there, if it was renamed."""
    compare = ("diff-tree", "-r", "-z", known, commit)
    added = split_nul(repo.run(*compare, "--name-only", "--no-renames", "--diff-filter=A"))
    if not added:
        return None
    name = path.rpartition("/")[2]
    added.sort(key=lambda other: -similarity(path, other) - similarity(name, other.rpartition("/")[2]))
    return _renames(repo, *compare, paths=(path, *added[:_MAX_CANDIDATES])).get(path)


def name_before_staging(repo: Repo, path: str) -> str | None:
    """The name in HEAD of a file that `git mv` has moved."""
    renames = _renames(repo, "diff-index", "--cached", "-z", "HEAD")
    return next((old for old, new in renames.items() if new == path), None)


def _renames(repo: Repo, *compare: str, paths: tuple[str, ...] = ()) -> dict[str, str]:
    command = (*compare, "-M", "-l0", "--name-status", "--diff-filter=R", "--", *paths)
    # A clone may lack blobs that similarity needs; then no rename is known. A partial clone must fetch them.
    fields = split_nul(repo.run(*command) if is_partial(repo) else repo.call(*command).stdout)
    return dict(zip(fields[1::3], fields[2::3], strict=False))


def replay(repo: Repo, base: bytes, fork: bytes, upstream: bytes) -> Draft:
    """One file as `git merge` merges it. `git merge-file` aligns lines otherwise, and finds other conflicts."""
    with repo.scratch() as scratch:
        blobs = (scratch.text("hash-object", "-w", "--stdin", stdin=text) for text in (base, fork, upstream))
        rows = "".join(f"{FILE} blob {oid}\tfile\n\n" for oid in blobs)
        merged = merge_on_base(scratch, *scratch.text("mktree", "--batch", stdin=rows.encode()).split())
        content = scratch.run("cat-file", "blob", f"{merged.tree}:file")
    return parse_marked(content, MARKER_SIZE, (base, fork, upstream))
