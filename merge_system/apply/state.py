"""What a run keeps between commands, under the git directory."""

import json
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, TypeVar

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from merge_system.config.settings import ConfigSource
from merge_system.decide.decisions import Decisions
from merge_system.decide.model_advice import Advice
from merge_system.decide.sheet import SHEET_NAME
from merge_system.errors import GitError, InvalidDocument, MergeError
from merge_system.gates.run_mode import Runner
from merge_system.git.objects import throwaway_commit
from merge_system.git.refs import delete_ref, set_ref
from merge_system.git.repo import Repo
from merge_system.git.temporary import sweep
from merge_system.git.worktree import require_checkout, write_atomically
from merge_system.plan.sides import Sides

STATE_VERSION = 1
# Keeps the run's trees from `git gc`. Each linked worktree has its own.
RUN_REF = "refs/worktree/merge-run"
SAVED_REFS = "refs/merge-system/saved"

_STATE_NAME = "run.json"
# `is_locked` holds the lock for a moment, which must not make a command fail.
_PROBE_SECONDS = 0.1
_Stored = TypeVar("_Stored", bound=Struct)


class RunState(Struct, frozen=True):
    """`written` is the tree last put in the working files, with `unmerged` open in the index.

    `writing` is set before each write and cleared after it, so that recovery knows what was under way.
    `dirty` names the files that had uncommitted changes before the run, which it never touches.
    `asked` names the files that a question or finding was about. Only there do unstaged edits go into the merge.
    `saved` has the refs of hand edits that an interrupted command did not get to name.
    `advice` is the model's so far, by path, stored under its first name. `id` and `logged` are for the ledger.
    `refusal` is what a hook or signer said when it stopped the commit, until the run is written again.
    `part` is set in a rebase. There `later_paths` are the files that the patches after this one change.
    The fields' names are stored, so they must not change.
    """

    id: str
    ref: str
    branch: str
    sides: Sides
    config: ConfigSource
    dirty: tuple[str, ...]
    written: str
    writing: str | None = None
    committing: bool = False
    unmerged: tuple[str, ...] = ()
    asked: tuple[str, ...] | None = None
    decisions: Decisions = Decisions()
    message: str = ""
    squash: bool = False
    gates: bool = True
    model: bool = True
    advice: dict[str, Advice] = field(default_factory=dict, name="counsel")
    saved: tuple[str, ...] = ()
    logged: dict[str, str] = {}
    part: Literal["", "patch", "result"] = ""
    later_paths: tuple[str, ...] = ()
    refusal: str = ""
    version: int = STATE_VERSION

    def limited(self, runner: Runner) -> Runner:
        """--no-gates and --no-model hold for the whole run."""
        if self.part == "patch":
            runner = replace(runner, has_gates=False, why_no_gates="waits for the last patch")
        return replace(runner, has_gates=runner.has_gates and self.gates, may_consult=runner.may_consult and self.model)


def record_path(repo: Repo, name: str) -> Path:
    return repo.git_dir / "merge-system" / name


def sheet_path(repo: Repo) -> Path:
    return record_path(repo, SHEET_NAME)


def run_cache_path(repo: Repo) -> Path:
    return record_path(repo, "cache")


def load_record(repo: Repo, name: str, kind: type[_Stored]) -> _Stored | None:
    path = record_path(repo, name)
    if not path.exists():
        return None
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] != STATE_VERSION:
            raise MergeError(f"{path} is in format {stored['version']}. Upgrade merge to go on with this run.")
        return msgspec.convert(stored, kind)
    except (ValueError, KeyError, TypeError) as error:
        raise InvalidDocument(f"{path} is damaged ({error}). Delete it, and run `git merge --abort`.") from error


def save_record(repo: Repo, name: str, record: Struct) -> None:
    # The standard library's encoder takes paths that are not UTF-8; msgspec's does not.
    write_atomically(record_path(repo, name), json.dumps(msgspec.to_builtins(record)).encode())


def load_state(repo: Repo) -> RunState | None:
    return load_record(repo, _STATE_NAME, RunState)


def save_state(repo: Repo, state: RunState) -> RunState:
    save_record(repo, _STATE_NAME, state)
    return state


def clear_state(repo: Repo) -> None:
    delete_ref(repo, RUN_REF)
    clear_cache(repo)
    for path in (sheet_path(repo), record_path(repo, _STATE_NAME)):
        path.unlink(missing_ok=True)


def clear_cache(repo: Repo) -> None:
    shutil.rmtree(run_cache_path(repo), ignore_errors=True)


def save_edits(repo: Repo, state: RunState, tree: str) -> str:
    """Keep `tree` for good under a ref of its own, as a commit whose diff is the hand edits."""
    before = throwaway_commit(repo, state.written, state.sides.fork, message="The merge as merge wrote it")
    saved = throwaway_commit(repo, tree, before, message=f"Hand edits while merging {state.ref}")
    return keep_commit(repo, saved)


def keep_commit(repo: Repo, saved: str) -> str:
    ref = f"{SAVED_REFS}/{time.strftime('%Y%m%d-%H%M%S')}-{saved[:7]}"
    set_ref(repo, ref, saved)
    return ref


@contextmanager
def writing() -> Iterator[None]:
    """Status 2 promises that nothing was changed, so a failure part of the way must say otherwise."""
    try:
        yield
    except (GitError, OSError) as error:
        advice = "It stopped part of the way. Fix the cause; then `merge resume` or `merge abort` recovers."
        raise MergeError(f"{error}\n{advice}") from error


def is_locked(repo: Repo) -> bool:
    """Whether a command is changing the checkout now."""
    import filelock

    path = record_path(repo, "lock")
    if not path.exists():
        return False
    try:
        with filelock.FileLock(path).acquire(blocking=False):
            return False
    except filelock.Timeout:
        return True


@contextmanager
def exclusive(repo: Repo) -> Iterator[None]:
    """One writer at a time. The system frees the lock however the process ends."""
    import filelock  # slow to import, and a dry run takes no lock

    require_checkout(repo)
    # A server outlives a change to git's config, such as a new place for hooks.
    repo.forget_cached()
    sweep()
    path = record_path(repo, "lock")
    path.parent.mkdir(exist_ok=True)
    try:
        lock = filelock.FileLock(path).acquire(timeout=_PROBE_SECONDS)
    except filelock.Timeout:
        raise MergeError("another merge command is running in this checkout. Wait for it to finish.") from None
    with lock:
        yield
