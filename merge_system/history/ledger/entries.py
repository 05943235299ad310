"""What the ledger holds. `docs/formats.md` describes the stored form."""

from typing import Literal

from msgspec import Struct

from merge_system.decide.memory.resolved import Resolved
from merge_system.git.objects import Entry
from merge_system.git.trailers import AS_RECOMMENDED, Waiver

LEDGER_VERSION = 1
# The `choice` of an undo whose revert was left to a person, who may commit it or give it up.
REVERT_BEGUN = "begun"
# The `name` of a fix that takes back an earlier one.
FIX_UNDONE = "undo"
# The `name` of a waiver that takes back the earlier ones for its finding.
WAIVER_UNDONE = "undo"

Kind = Literal["resolve", "propose", "answer", "edit", "fix", "veto", "waive", "apply", "undo", "abort", "forget"]
Actor = Literal["rule", "config", "precedent", "model", "agent", "person", "remembered", "scanner"]
State = Literal["open", "committed", "undone", "aborted"]


class Operation(Struct, frozen=True, omit_defaults=True):
    """`name` says which rule, model or scanner the actor is; a person is the record's `user`.

    `choice` is an answer, a finding's id, or how a run was undone. `before` and `after` are the file at `path`.
    `lines` are those of the fork's file where rules worked, or the range of a partial undo.
    `saw` names the files, in the record's commit, that hold a model's prompts and replies.
    `parts` are the ids of the changes that a waiver holds for.
    """

    kind: Kind
    actor: Actor
    name: str = ""
    path: str = ""
    choice: str = ""
    reason: str = ""
    before: Entry | None = None
    after: Entry | None = None
    lines: tuple[int, ...] = ()
    saw: tuple[str, ...] = ()
    parts: tuple[str, ...] = ()

    @property
    def is_recommended(self) -> bool:
        """Whether an answer took the recommendation. The stored form says so only in `reason`."""
        return self.choice == "proposal" or self.reason.startswith(AS_RECOMMENDED)


class RunId(Struct, frozen=True):
    id: str
    ref: str
    fork: str
    upstream: str


class Record(Struct, frozen=True):
    """What one command did. `before` and `after` are whole trees, and `commit` is the merge, once it is made.

    `shared` marks the copy that a push made, which lacks whatever was never committed.
    `oid` is the ledger's own commit, and is filled in on reading.
    `files` has the conflicts that are new or have a new result. Later merges remember these.
    """

    run: RunId
    time: str
    user: str
    before: str
    after: str
    operations: tuple[Operation, ...]
    commit: str = ""
    version: int = LEDGER_VERSION
    oid: str = ""
    shared: bool = False
    files: tuple[Resolved, ...] = ()

    @property
    def key(self) -> tuple[str, str, str]:
        """The same for a record and its shared copies."""
        return self.run.id, self.time, self.user


class RunHistory(Struct, frozen=True):
    """One run's records, oldest first. `is_revert_committed` is what history says of a revert that was only begun."""

    run: RunId
    records: tuple[Record, ...]
    is_revert_committed: bool = False

    @property
    def commit(self) -> str:
        return next((record.commit for record in self.records if record.commit), "")

    @property
    def operations(self) -> list[Operation]:
        """A waiver that was taken back is left out."""
        operations: list[Operation] = []
        for record in self.records:
            for item in record.operations:
                if item.kind == "waive" and item.name == WAIVER_UNDONE:
                    operations = [kept for kept in operations if (kept.kind, kept.choice) != ("waive", item.choice)]
                else:
                    operations.append(item)
        return operations

    @property
    def files(self) -> dict[str, Resolved]:
        return {file.path: file for record in self.records for file in record.files}

    @property
    def waivers(self) -> dict[str, Waiver]:
        given = (item for item in self.operations if item.kind == "waive")
        return {item.choice: Waiver(item.choice, item.reason, item.path, item.name, item.parts) for item in given}

    @property
    def state(self) -> State:
        if self.is_revert_committed:
            return "undone"
        ends: dict[Kind, State] = {"apply": "committed", "undo": "undone", "abort": "aborted"}
        for item in reversed(self.operations):
            # An undo with a path takes back one file, and leaves the run as it was.
            if item.kind in ends and not item.path:
                return "committed" if item.choice == REVERT_BEGUN else ends[item.kind]
        return "open"
