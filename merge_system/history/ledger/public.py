"""What may be told of a run to a remote: only what is about commits that the remote has.

A local record holds more. Its snapshots, a model's exchanges and a veto's message can all show text
that was typed during the run and never committed.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress

from msgspec.structs import replace

from merge_system.decide.memory.resolved import Resolved
from merge_system.errors import InvalidDocument
from merge_system.git import history, trailers
from merge_system.git.objects import Entry, list_tree
from merge_system.git.repo import Repo
from merge_system.history.ledger.entries import Operation, Record, RunHistory


class Published:
    """The commits that the remote's branches and tags reach."""

    def __init__(self, repo: Repo, tips: Collection[str]) -> None:
        self._repo = repo
        self._tips = tips
        self._commits = history.trees_of_history(repo, tips)
        self.trees = set(self._commits.values())

    def __contains__(self, commit: str) -> bool:
        return commit in self._commits

    def decisions_since(self, commit: str) -> str:
        """The messages of later commits that waive or undo something."""
        deciding = trailers.having(trailers.WAIVER, trailers.UNDO)
        return history.messages_of_history(self._repo, self._tips, *deciding, f"^{commit}")


def public_records(repo: Repo, run: RunHistory, published: Published) -> Iterator[Record]:
    """Copies of those of the run's records that the remote may have, without what it may not."""
    if run.run.fork not in published:
        return
    if run.commit and run.commit not in published:
        return
    if not run.commit and any(item.kind not in ("waive", "fix") for item in run.operations):
        # Aborted or still open. A run with nothing but waivers and repairs stands for a merge that plain git made.
        return
    public = _PublicRun(repo, run, published)
    for record in run.records:
        if record.commit and record.commit not in published:
            continue
        operations = [public.copy(item) for item in record.operations if public.allows(item)]
        if not operations:
            continue
        before, after = (tree if tree in published.trees else "" for tree in (record.before, record.after))
        files = public.committed_files() if record.commit == run.commit else ()
        yield replace(record, operations=tuple(operations), before=before, after=after, shared=True, files=files)


def _waivers_in(messages: str) -> set[tuple[str, str]]:
    """The id and reason of each. A damaged trailer in one commit must not hide those of the others."""
    found = set()
    for text in trailers.values(messages, trailers.WAIVER):
        with suppress(InvalidDocument):
            _, waivers = trailers.read(f"{trailers.WAIVER}: {text}")
            found.update([(waiver.id, waiver.reason) for waiver in waivers.values()])
    return found


class _PublicRun:
    def __init__(self, repo: Repo, run: RunHistory, published: Published) -> None:
        self._run, self._published = run, published
        later = published.decisions_since(run.run.fork)
        self._undone = trailers.values(later, trailers.UNDO)
        self._waivers = _waivers_in(later)
        self._message = history.read_commit(repo, run.commit).message if run.commit else ""
        self._last_vetoes = {item.choice: item for item in run.operations if item.kind == "veto"}
        self._last_answers = {item.path: item for item in run.operations if item.kind == "answer"}
        commits = [run.run.fork, run.run.upstream, run.commit]
        commits += [item.choice for item in run.operations if item.kind == "undo" and item.path]
        self._trees = {commit: list_tree(repo, commit) for commit in commits if commit in published}

    def committed_files(self) -> tuple[Resolved, ...]:
        """The resolutions that the run's commit holds. An earlier attempt at a file is never among them."""
        if not self._run.commit:
            return ()
        committed = self._trees[self._run.commit]
        return tuple(
            file for file in self._run.files.values() if file.choice and file.result == committed.get(file.path)
        )

    def allows(self, item: Operation) -> bool:
        if item.kind == "waive":
            return (item.choice, item.reason) in self._waivers
        if item.kind == "undo" and item.path:
            return item.choice in self._published
        if item.kind == "undo":
            # After a reset or a rollback, the remote's merge still stands.
            return item.choice != "reset" and self._run.commit in self._undone
        if item.kind == "fix":
            # One that was made outside a run may never have been committed.
            return bool(self._run.commit) and item.choice in self._message
        if item.kind in ("edit", "veto", "forget") and item.path:
            # It may be a file of the user's that was staged and then taken out again.
            return any(item.path in tree for tree in self._trees.values())
        return True

    def copy(self, item: Operation) -> Operation:
        before, after = (self._version(item.path, entry) for entry in (item.before, item.after))
        reason = item.reason if self._is_reason_public(item) else ""
        return replace(item, before=before, after=after, reason=reason, saw=())

    def _version(self, path: str, entry: Entry | None) -> Entry | None:
        """The entry, if a published commit has it. From a blob's id, a short password in it can be guessed."""
        return entry if any(tree.get(path) == entry for tree in self._trees.values()) else None

    def _is_reason_public(self, item: Operation) -> bool:
        if item.kind == "apply":
            return item.reason in self._message
        if item.kind == "answer":
            return item is self._last_answers[item.path]
        if item.kind == "veto":
            # A veto that was waived is about the committed files. A gate's may quote any output.
            is_waived = any(item.choice == identifier for identifier, _ in self._waivers)
            return is_waived and item is self._last_vetoes[item.choice] and item.name != "gates"
        return item.kind != "propose"
