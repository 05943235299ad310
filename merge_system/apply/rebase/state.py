"""What a rebase keeps between commands. Until its end it has only trees, and makes no commit."""

import secrets
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from merge_system.apply.series import record_name
from merge_system.apply.state import STATE_VERSION, RunState, load_record, record_path, save_record
from merge_system.config.settings import ConfigSource
from merge_system.git.objects import FOLDER, Entry, make_tree, throwaway_commit
from merge_system.git.refs import delete_ref, set_ref
from merge_system.git.repo import Repo
from merge_system.git.trailers import Answer, Waiver
from merge_system.plan.sides import Side, Sides
from merge_system.report.patches import Asked, Status

# Keeps the rebuilt trees from `git gc`. Each linked worktree has its own.
QUEUE_REF = "refs/worktree/merge-rebase"

_NAME = record_name("rebase")


class Patch(Struct, frozen=True):
    """One of the fork's commits. `before` and `after` are its parent's tree and its own."""

    commit: str
    parent: str
    before: str
    after: str
    time: int
    subject: str
    paths: tuple[str, ...]
    has_waivers: bool = False

    @property
    def is_empty(self) -> bool:
        return self.before == self.after


class Seen(Struct, frozen=True):
    """A finding that a patch's review displayed, and what became of it. `names` are those of its file."""

    fate: Literal["answered", "waived", "open"]
    scanner: str
    names: tuple[str, ...]
    side: Side | None
    parts: tuple[str, ...]
    lines: tuple[str, ...]
    reason: str


class Replayed(Struct, frozen=True):
    """`tree` is the queue up to this patch. `run` is set where git alone could not apply it."""

    tree: str
    status: Status
    reason: str = ""
    run: RunState | None = None
    asked: tuple[Asked, ...] = ()
    answers: dict[str, Answer] = {}
    seen: tuple[Seen, ...] = ()

    @property
    def is_kept(self) -> bool:
        return self.status not in ("absorbed", "dropped")


class Ending(Struct, frozen=True):
    """A result that has passed, and is committed. `commits` has the tip as it is after each patch."""

    run: RunState
    commits: tuple[str, ...]
    tip: str
    waivers: tuple[Waiver, ...]
    is_recorded: bool = False


class Queue(Struct, frozen=True):
    """`sides` are those of the whole: the old tip, and the commit to rebase on, whose tree is `start`.

    `done` has an entry for each of the first `patches`. `squashed` names later ones that are known to be absorbed.
    `merges` are the merge commits that are left out. `is_working` is set while git may hold a lock for the rebase.
    The fields' names are stored, so they must not change.
    """

    id: str
    ref: str
    branch: str
    sides: Sides
    config: ConfigSource
    start: str
    patches: tuple[Patch, ...]
    merges: tuple[str, ...] = ()
    done: tuple[Replayed, ...] = ()
    squashed: tuple[str, ...] = ()
    ending: Ending | None = None
    gates: bool = True
    model: bool = True
    is_working: bool = True
    version: int = STATE_VERSION

    @property
    def tree(self) -> str:
        return self.done[-1].tree if self.done else self.start

    @property
    def waiting(self) -> tuple[Patch, ...]:
        return self.patches[len(self.done) :]

    @property
    def runs(self) -> list[RunState]:
        """Those that are concluded."""
        runs = [replayed.run for replayed in self.done if replayed.run]
        return [*runs, self.ending.run] if self.ending else runs

    @property
    def branch_name(self) -> str:
        return self.branch.removeprefix("refs/heads/")

    def then(self, replayed: Replayed) -> "Queue":
        return replace(self, done=(*self.done, replayed))

    def new_run_id(self) -> str:
        return f"{secrets.token_hex(3)}-{self.id}"


def queue_id_of(run_id: str) -> str:
    """The same for all the ledger's runs of one rebase, and empty for a merge."""
    return run_id.partition("-")[2]


def load_queue(repo: Repo) -> Queue:
    queue = load_record(repo, _NAME, Queue)
    assert queue is not None
    return queue


def save_queue(repo: Repo, queue: Queue) -> Queue:
    save_record(repo, _NAME, queue)
    if queue.is_working:
        trees = {str(index): Entry(FOLDER, replayed.tree) for index, replayed in enumerate(queue.done)}
        newest = queue.ending.tip if queue.ending else queue.sides.upstream
        set_ref(repo, QUEUE_REF, throwaway_commit(repo, make_tree(repo, trees), queue.sides.fork, newest))
    return queue


def clear_queue(repo: Repo) -> None:
    delete_ref(repo, QUEUE_REF)
    record_path(repo, _NAME).unlink(missing_ok=True)
