"""What git remembers of a branch's earlier states: its reflog, and a rebase that has stopped."""

import re
from typing import NamedTuple

from merge_system.git.repo import Repo, decode

_MAX_ENTRIES = 2000
# git's entry ends in "(finish): BRANCH onto ID", after the command line of a `git pull`. Ours has no branch.
_FINISHED = re.compile(r"(?:\(finish\): \S+|rebase.*:) onto ([0-9a-f]{40,64})$")
_APPLIES_COMMIT = re.compile(
    r"^(?:p|pick|r|reword|e|edit|s|squash|f|fixup|m|merge) (?:-[cC] )?([0-9a-f]{4,64})\b", re.MULTILINE
)


class ReflogEntry(NamedTuple):
    """The ref moved to `oid`."""

    oid: str
    message: str

    @property
    def rebased_onto(self) -> str | None:
        """The new base, if this is the end of a rebase."""
        found = _FINISHED.search(self.message)
        return found[1] if found else None

    @property
    def is_reset(self) -> bool:
        return self.message.startswith(("reset:", "branch:", "checkout:"))


class StoppedRebase(NamedTuple):
    """`waiting` has the ids, perhaps abbreviated, of the commits that are still to be replayed."""

    old_tip: str
    onto: str
    waiting: tuple[str, ...]


def read_reflog(repo: Repo, ref: str) -> list[ReflogEntry]:
    """Newest first. Empty for a ref that has no reflog, or does not exist."""
    options = ("--walk-reflogs", "--no-show-signature", f"--max-count={_MAX_ENTRIES}", "--format=%H %gs")
    entries = []
    for line in decode(repo.call("log", *options, ref, "--").stdout).split("\n")[:-1]:
        oid, _, message = line.partition(" ")
        entries.append(ReflogEntry(oid, message))
    return entries


def stopped_rebase(repo: Repo) -> StoppedRebase | None:
    """Either backend of `git rebase` may have stopped. `git am` shares a folder with one, and writes no `onto`."""
    for name in ("rebase-merge", "rebase-apply"):
        folder = repo.git_dir / name
        if not (folder / "onto").exists():
            continue
        old_tip, onto = (decode((folder / file).read_bytes()).strip() for file in ("orig-head", "onto"))
        if name == "rebase-merge":
            waiting = _APPLIES_COMMIT.findall(decode((folder / "git-rebase-todo").read_bytes()))
        else:
            waiting = repo.text("rev-list", old_tip, "^REBASE_HEAD", "--").split()
        return StoppedRebase(old_tip, onto, tuple(waiting))
    return None
