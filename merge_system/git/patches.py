"""Comparing commits as patches, and copying one to another parent."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from merge_system.errors import GitError
from merge_system.git.history import list_commits, touches
from merge_system.git.partial import fetch_changes, fetch_missing, is_partial
from merge_system.git.repo import Repo, decode, encode

TreePair = tuple[str, str]
"""The trees before and after a patch."""

_PAIR_LINE = re.compile(rb"(?m)^[0-9a-f]{40,64} [0-9a-f]{40,64}\n")
_POSITIONS = re.compile(rb"(?m)^(?:index .*|similarity index .*|@@ [-+0-9, ]+ @@)")
_AUTHOR = re.compile(r"author (.*?) ?<(.*)> (.*)")


class CommitRefused(GitError):
    """A signer has failed, as a rule."""


def same_diffs(repo: Repo, old: Sequence[TreePair], new: Sequence[TreePair]) -> list[bool]:
    """For each two, whether `git range-diff` would call them equal: context counts, and line numbers do not."""
    fetch_missing(repo, (tree for pair in (*old, *new) for tree in pair))
    summaries = _diffs(repo, [*old, *new], "--raw")
    same = [summaries[before] == summaries[after] for before, after in zip(old, new, strict=True)]
    unsure = [index for index, is_same in enumerate(same) if not is_same]
    pairs = [pair for index in unsure for pair in (old[index], new[index])]
    fetch_changes(repo, pairs)
    texts = _diffs(repo, pairs, "-p", "-M")
    for index in unsure:
        before, after = texts.get(old[index]), texts.get(new[index])
        if before is not None and after is not None:
            same[index] = _POSITIONS.sub(b"", before) == _POSITIONS.sub(b"", after)
    return same


def _diffs(repo: Repo, pairs: Sequence[TreePair], *options: str) -> dict[TreePair, bytes]:
    """git stops at the first file that the clone lacks. The pairs from there on are left out."""
    if not pairs:
        return {}
    request = "".join(f"{before} {after}\n" for before, after in pairs)
    done = repo.call("diff-tree", "--stdin", "-r", "--ignore-submodules=none", *options, stdin=request.encode())
    texts = _PAIR_LINE.split(done.stdout)[1:]
    if done.returncode:
        texts = texts[:-1]
    return dict(zip(pairs, texts, strict=False))


def upstream_twins(repo: Repo, upstream: str, tip: str, patches: Collection[str]) -> dict[str, str]:
    """For each of `patches` that has one, upstream's newest commit with the same patch id."""
    if is_partial(repo):
        _fetch_possible_twins(repo, upstream, tip)
    marked = decode(repo.call("rev-list", "--cherry-mark", "--no-merges", f"{upstream}...{tip}", "--").stdout)
    request = "".join(f"{line[1:]}\n" for line in marked.split() if line.startswith("="))
    if not request:
        return {}
    diffs = repo.call("diff-tree", "--stdin", "-r", "-p", "--full-index", stdin=request.encode()).stdout
    alike = defaultdict(list)
    for line in repo.text("patch-id", "--stable", stdin=diffs).splitlines():
        patch_id, commit = line.split()
        alike[patch_id].append(commit)
    twins = {}
    for commits in alike.values():
        theirs = [commit for commit in commits if commit not in patches]
        for commit in commits:
            if theirs and commit in patches:
                twins[commit] = theirs[0]
    return twins


def _fetch_possible_twins(repo: Repo, upstream: str, tip: str) -> None:
    """git reads the files of two commits only if they change the same paths."""
    sides = []
    for own, other in ((tip, upstream), (upstream, tip)):
        paths = defaultdict(list)
        for path, made in touches(repo, list_commits(repo, "--no-merges", own, f"^{other}")).items():
            for touch in made:
                paths[touch.commit.oid].append(path)
        sides.append({oid: frozenset(changed) for oid, changed in paths.items()})
    ours, theirs = sides
    shared = set(ours.values()) & set(theirs.values())
    fetch_changes(repo, ([oid] for oid, changed in (ours | theirs).items() if changed in shared))


def stand_in(repo: Repo, tree: str, parents: Iterable[str], message: str, time: int) -> str:
    """A commit that is on no branch, and has the same id on every run.

    `time` should not be before a parent's, or git reads the whole history to find a merge base.
    """
    identity = f"merge <merge@localhost> {time} +0000"
    lines = [f"tree {tree}", *(f"parent {parent}" for parent in parents), f"author {identity}", f"committer {identity}"]
    return _write_commit(repo, lines, f"{message}\n".encode())


def _write_commit(repo: Repo, headers: Iterable[str], message: bytes) -> str:
    content = encode("\n".join(headers)) + b"\n\n" + message
    return repo.text("hash-object", "-t", "commit", "-w", "--literally", "--stdin", stdin=content)


def wants_signatures(repo: Repo) -> bool:
    return repo.setting("commit.gpgSign", "bool") == "true"


def copy_commit(repo: Repo, original: str, tree: str, parent: str, *, sign: bool) -> str:
    """A commit of `tree` by the user, with the author, date, encoding and message of `original`."""
    head, _, message = repo.run("cat-file", "commit", original).partition(b"\n\n")
    headers = {line.partition(" ")[0]: line for line in decode(head).split("\n")}
    if sign:
        return _signed_copy(repo, headers, message, tree, parent)
    # `git commit-tree` would trim the dot from "Jr.", and rewrite a message that is not valid UTF-8.
    committer = repo.text("var", "GIT_COMMITTER_IDENT")
    lines = [f"tree {tree}", f"parent {parent}", headers["author"], f"committer {committer}"]
    if "encoding" in headers:
        lines.append(headers["encoding"])
    return _write_commit(repo, lines, message)


def _signed_copy(repo: Repo, headers: dict[str, str], message: bytes, tree: str, parent: str) -> str:
    author = _AUTHOR.fullmatch(headers["author"])
    if author is None:
        raise CommitRefused(f"git cannot sign a commit with the line `{headers['author']}`")
    name, email, date = author.groups()
    as_author = repo.with_env(GIT_AUTHOR_NAME=name, GIT_AUTHOR_EMAIL=email, GIT_AUTHOR_DATE=f"@{date}")
    encoding = headers.get("encoding", "encoding UTF-8").partition(" ")[2]
    return new_commit(as_author, tree, parent, message, sign=True, encoding=encoding)


def new_commit(repo: Repo, tree: str, parent: str, message: bytes, *, sign: bool, encoding: str = "UTF-8") -> str:
    signing = "--gpg-sign" if sign else "--no-gpg-sign"
    command = ("-c", f"i18n.commitEncoding={encoding}", "commit-tree", signing, "-p", parent, tree)
    done = repo.call(*command, stdin=message, as_user=True)
    if done.returncode:
        raise CommitRefused(decode(done.stderr).strip())
    return decode(done.stdout).strip()
