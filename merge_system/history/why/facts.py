"""What `merge why` finds out. The JSON has the same shape."""

from typing import Literal

from msgspec import Struct

from merge_system.git.history import Commit

Side = Literal["fork", "upstream", "base", "merge", "uncommitted", "unknown"]
Taken = Literal["fork", "upstream", "mixed", "new"]


class Made(Struct, frozen=True):
    commit: str
    author: str
    date: str
    subject: str

    @classmethod
    def by(cls, commit: Commit) -> "Made":
        return cls(commit.oid, commit.author, commit.date, commit.subject)


class Decision(Struct, frozen=True):
    """`shared` says that `name` and `reason` cover several conflicts, of which the line's is one."""

    kind: str
    actor: str
    name: str
    choice: str
    reason: str
    source: Literal["ledger", "trailers"]
    shared: bool = False


class SyncEffect(Struct, frozen=True):
    """What one sync did with the line. `landed` is the merge that took the sync to the main line.

    `git` is `overridden` where git would have merged the place cleanly, to something else.
    `in_file` has the file's waivers that cannot be tied to this line.
    """

    merge: Made
    upstream: str
    squash: bool
    landed: Made | None
    run: str | None
    git: Literal["clean", "conflict", "overridden", "unknown"]
    taken: Taken | None
    decisions: tuple[Decision, ...]
    in_file: tuple[Decision, ...]


class Undoing(Struct, frozen=True):
    """The commit that put the line back, by taking back `merge` or a part of it."""

    by: Made
    merge: str
    partial: bool
    reason: str


class Drift(Struct, frozen=True):
    kind: str
    message: str


class Story(Struct, frozen=True):
    """`settled` is the last sync in which the line was contested, and may be the one in which it `arrived`."""

    path: str
    line: int
    text: str
    side: Side
    upstream: str | None = None
    written: Made | None = None
    written_path: str | None = None
    written_line: int | None = None
    arrived: SyncEffect | None = None
    settled: SyncEffect | None = None
    restored: Undoing | None = None
    holds: bool | None = None
    drift: tuple[Drift, ...] = ()
    notes: tuple[str, ...] = ()
