"""Appending to the ledger, and reading it.

Each append is a commit with the record and its snapshots. Records are read from all commits that the ref reaches,
so two ledgers are joined by a commit with both as parents, and can never conflict.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from merge_system.decide.memory.resolved import Resolved
from merge_system.errors import GitError
from merge_system.git import history, refs, trailers, worktree
from merge_system.git.installation import committer
from merge_system.git.objects import FILE, FOLDER, Blobs, Entry, look_up, make_tree, throwaway_commit, tree_ids
from merge_system.git.repo import Repo
from merge_system.history.ledger.entries import LEDGER_VERSION, REVERT_BEGUN, Operation, Record, RunHistory, RunId

LEDGER_REF = "refs/merge-system/ledger"
_RECORD = "record.json"
_TRIES = 5


class Ledger(NamedTuple):
    """`runs` has the newest first. `skipped` says which records could not be read, and why."""

    runs: Sequence[RunHistory]
    skipped: Sequence[str] = ()

    def run_of(self, commit: str) -> RunHistory | None:
        return next((run for run in self.runs if run.commit == commit), None)

    def run_between(self, fork: str, upstream: str) -> RunHistory | None:
        """A merge that was amended, or committed with plain git, is known only by its two sides."""
        alike = (own for own in self.runs if (own.run.fork, own.run.upstream) == (fork, upstream))
        return next((own for own in alike if own.state in ("open", "committed")), None)


def append(
    repo: Repo,
    run: RunId,
    operations: Sequence[Operation],
    snapshots: tuple[str, str],
    commit: str = "",
    attachments: Mapping[str, bytes] = {},
    files: Sequence[Resolved] = (),
) -> None:
    """`snapshots` are the trees, or commits, before and after."""
    before, after = tree_ids(repo, *snapshots)
    user = committer(repo) or "unknown"
    now = datetime.now(UTC).isoformat(timespec="microseconds")
    record = Record(run, now, user, before, after, tuple(operations), commit, files=tuple(files))
    tree = record_tree(repo, record, attachments)
    _advance(repo, lambda tip: commit_record(repo, record, tree, tip))


def record_tree(repo: Repo, record: Record, attachments: Mapping[str, bytes] = {}) -> str:
    """A shared copy has no snapshots: they would keep files on the remote after their commits are removed."""
    stored = {name: value for name, value in msgspec.to_builtins(record).items() if name != "oid"}
    blobs = Blobs(repo)
    entries = {name: blobs.add(content) for name, content in attachments.items()}
    entries[_RECORD] = blobs.add(json.dumps(stored).encode())
    blobs.save(entries.values())
    if not record.shared:
        entries["before"] = Entry(FOLDER, record.before)
        entries["after"] = Entry(FOLDER, record.after)
    return make_tree(repo, entries)


def commit_record(repo: Repo, record: Record, tree: str, parent: str | None) -> str:
    kinds = ", ".join(dict.fromkeys(operation.kind for operation in record.operations)) or "questions"
    parents = [parent] if parent else []
    return throwaway_commit(repo, tree, *parents, message=f"Run {record.run.id}: {kinds}")


def join(repo: Repo, other: str) -> None:
    """Take in another clone's ledger, whose tip is `other`."""

    def joined(tip: str) -> str:
        if not tip or history.is_ancestor(repo, tip, other):
            return other
        if history.is_ancestor(repo, other, tip):
            return tip
        return throwaway_commit(repo, make_tree(repo, {}), *sorted((tip, other)), message="Join two ledgers")

    _advance(repo, joined)


def _advance(repo: Repo, successor: Callable[[str], str]) -> None:
    """The ref moves only from the tip that was read, so no writer can drop another's record."""
    import filelock

    (repo.common_dir / "merge-system").mkdir(exist_ok=True)
    with filelock.FileLock(repo.common_dir / "merge-system" / "ledger-lock"):
        for _ in range(_TRIES):
            tip = repo.find_commit(LEDGER_REF) or ""
            refusal = refs.try_move_ref(repo, LEDGER_REF, successor(tip), tip)
            if refusal is None:
                return
            # We hold our own lock, so git's was left by a writer that was killed.
            worktree.break_locks(repo, [LEDGER_REF])
    raise GitError(f"the ledger could not be written: {refusal}")


def read_ledger(repo: Repo) -> Ledger:
    if not repo.find_commit(LEDGER_REF):
        return Ledger(())
    records, skipped = read_records(repo, LEDGER_REF)
    # A record may be here beside copies of it that came back from remotes. The fullest counts.
    fullest = {}
    for record in sorted(records, key=lambda record: (not record.shared, len(record.operations))):
        fullest[record.key] = record
    by_run: dict[str, list[Record]] = defaultdict(list)
    for record in fullest.values():
        by_run[record.run.id].append(record)
    runs = (_run_history(repo, records) for records in by_run.values())
    return Ledger(sorted(runs, key=lambda run: run.records[0].time, reverse=True), skipped)


def read_records(repo: Repo, tip: str) -> tuple[list[Record], list[str]]:
    """Those that `tip` reaches, and a line for each that could not be read."""
    commits = history.non_merge_commits(repo, tip)
    oids = look_up(repo, [(commit, _RECORD) for commit in commits])
    contents = dict(Blobs(repo).stream(Entry(FILE, oid) for oid in oids if oid))
    records, skipped = [], []
    for commit, oid in zip(commits, oids, strict=True):
        # One bad record cannot be taken out again, so it must not make the others unreadable.
        try:
            stored = json.loads(contents.get(oid or "") or b"")
            if stored["version"] != LEDGER_VERSION:
                skipped.append(f"The record {commit[:10]} is in format {stored['version']}. Upgrade merge to read it.")
                continue
            record = replace(msgspec.convert(stored, Record), oid=commit)
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            skipped.append(f"The record {commit[:10]} is damaged: {error}")
        else:
            records.append(record)
    return records, skipped


def _run_history(repo: Repo, records: Sequence[Record]) -> RunHistory:
    run = RunHistory(records[0].run, tuple(sorted(records, key=lambda record: record.time)))
    if not any(item.kind == "undo" and item.choice == REVERT_BEGUN for item in run.operations):
        return run
    # A person ends such a revert with plain git, so only the history says whether it was committed.
    is_committed = history.is_mentioned_since(repo, f"{trailers.UNDO}: {run.commit}", run.commit)
    return replace(run, is_revert_committed=is_committed)
