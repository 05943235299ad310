"""What the merge does to each of the fork's files."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from merge_system.git.objects import SUBMODULE
from merge_system.plugin import Entry, ScanContext
from merge_system.system.memo import kept

Result = TypeVar("Result")

_BATCH = 400


class PathChange(NamedTuple):
    """`path` is the name in the result, or the fork's for a file that goes. Only a rename has another `old_path`."""

    path: str
    old_path: str
    old: Entry | None
    new: Entry | None

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((self.path, self.old_path)))

    @property
    def has_new_content(self) -> bool:
        if self.new is None:
            return False
        return self.old is None or self.old.oid != self.new.oid

    @property
    def effect(self) -> str:
        if self.new is None:
            return "the merge deletes it"
        if self.old is None:
            return "the merge adds it"
        if self.path != self.old_path:
            return f"the merge renames it from {self.old_path}"
        return "the merge changes its mode" if self.old.oid == self.new.oid else "the merge changes it"


def find_changes(context: ScanContext) -> list[PathChange]:
    """Without the files that wait for an answer, which may yet stay as they are."""
    fork, result, waiting = context.fork, context.result, _waiting_paths(context)
    gone = fork.keys() - result.keys() - waiting
    changed = sorted(path for path, entry in result.items() if fork.get(path) != entry and path not in waiting)
    followed = {change.path: change.fork_path for change in context.changes.values() if change.fork_path in gone}
    # git did not see a move that was made by hand, but the same content shows it.
    by_content = {fork[path].oid: path for path in sorted(gone.difference(followed.values()))}
    changes = []
    for path in changed:
        source = None if path in fork else followed.get(path) or by_content.get(result[path].oid)
        old_path = source if source and source in gone else path
        gone.discard(old_path)
        changes.append(PathChange(path, old_path, fork.get(old_path), result[path]))
    return changes + [PathChange(path, path, fork[path], None) for path in sorted(gone)]


def _waiting_paths(context: ScanContext) -> set[str]:
    waiting = set(context.undecided)
    for path in context.undecided & context.changes.keys():
        change = context.changes[path]
        # Another file may have taken a name that this one has left.
        waiting.update(name for name in change.names if name not in context.changes)
    return waiting


def with_contents(
    context: ScanContext, changes: Sequence[PathChange]
) -> Iterator[tuple[PathChange, bytes | None, bytes | None]]:
    """Each with its bytes before and after: empty for a submodule, and None where they cannot be read."""

    def read(entry: Entry | None) -> bytes | None:
        return b"" if entry and entry.mode == SUBMODULE else context.blobs.read(entry)

    for start in range(0, len(changes), _BATCH):
        batch = changes[start : start + _BATCH]
        context.blobs.prefetch(entry for change in batch for entry in (change.old, change.new))
        yield from ((change, read(change.old), read(change.new)) for change in batch)


def once_per_change(
    context: ScanContext,
    job: str,
    function: Callable[[PathChange, bytes | None, bytes | None], Result],
    changes: Sequence[PathChange],
) -> Iterator[tuple[PathChange, Result]]:
    """Each change with what `function` makes of it and its contents. That is kept for later scans."""
    known: dict[PathChange, Result] = kept(context.memo, job)
    unread = with_contents(context, [change for change in dict.fromkeys(changes) if change not in known])
    for change in changes:
        if change not in known:
            known[change] = function(*next(unread))
        yield change, known[change]
