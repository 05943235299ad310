"""The account of every reworked text file: the changes that are not kept, after a look at history and other files."""

from collections.abc import Mapping, Sequence
from functools import cache, cached_property, partial
from typing import NamedTuple

from msgspec.structs import replace

from merge_system.analysis.account import take_account
from merge_system.analysis.changes import Change
from merge_system.git.objects import Blobs, Entry
from merge_system.git.versions import file_versions
from merge_system.plugin import ResultFile, ScanContext
from merge_system.scan.account.carried_removals import carried_removals
from merge_system.scan.account.commit_diffs import CommitDiffs
from merge_system.scan.account.exemptions import Exemptions
from merge_system.scan.account.generated import is_machine_made
from merge_system.scan.account.history import History
from merge_system.scan.account.lines import bare_lines, overlong_lines, shortened
from merge_system.scan.account.live_text import LiveVersions
from merge_system.scan.account.memo import changed_by_both, digest, entries_of, in_bulk, once_each
from merge_system.scan.account.moved_code import MovedCode
from merge_system.scan.account.other_files import OtherFiles, Reliance
from merge_system.scan.account.renumbered import Renumbered
from merge_system.scan.account.replayed_edits import find_replays
from merge_system.system.memo import kept
from merge_system.text.diff import is_binary, word_set
from merge_system.text.limits import MAX_LINES

_HEAD_LINES = 40
# A review goes back and forth between a few results.
_OUTCOMES_KEPT = 3


class _Task(NamedTuple):
    """`older` is the file in git's own base. Of a merge that `is_clean`, only removals that are undone count."""

    file: ResultFile
    older: Entry | None = None
    is_clean: bool = False


class _Outcome(NamedTuple):
    """`changes` is their digest."""

    changes: bytes
    reliance: Reliance


class Accounts:
    def __init__(self, context: ScanContext) -> None:
        self._context = context
        self.deltas: CommitDiffs = context.memo.setdefault(CommitDiffs, CommitDiffs(context.blobs))
        self.versions = cache(partial(LiveVersions, context.blobs))
        self.history = History(context, self.deltas)
        files = {file: entries_of(file) for file in context.reworked}
        self._is_text = once_each(context, "is text", partial(_is_text, context.blobs), files)

    @classmethod
    def of(cls, context: ScanContext) -> "Accounts":
        """Several scanners read these, and they are worked out once."""
        accounts: Accounts = context.shared.get(cls) or context.shared.setdefault(cls, cls(context))
        return accounts

    def is_text(self, file: ResultFile) -> bool:
        """For a reworked file."""
        return self._is_text[file]

    @cached_property
    def by_file(self) -> Mapping[ResultFile, Sequence[Change]]:
        """For each reworked text file, and each of git's clean merges in which a removed line may be back."""
        return {file: self.changes(file) for file in self.digests}

    def changes(self, file: ResultFile) -> Sequence[Change]:
        return self._table_of(file)[self.digests[file]]

    def _table_of(self, file: ResultFile) -> dict[object, list[Change]]:
        """Changes take long to load, and a later scan needs those of few files. So each file has a table."""
        return kept(self._context.memo, f"changes to {file.path}")

    @cached_property
    def digests(self) -> Mapping[ResultFile, bytes]:
        """Of each file's changes. A file is judged again only if it has changed, or what it has relied on."""
        context = self._context
        tasks = [_Task(file, context.git_base.get(file.path)) for file in context.reworked if self.is_text(file)]
        tasks += [_Task(file, is_clean=True) for file in _may_undo_a_removal(context)]
        names = {task: digest(task) for task in tasks}
        homes = {task.file: name for task, name in names.items() if _is_home(task)}
        others = OtherFiles(context, homes, self.versions)
        replays, renumbered = find_replays(context, list(homes), self.versions), Renumbered(context)
        keys = {task: (name, replays.get(task.file.path), *renumbered.renames) for task, name in names.items()}

        known: dict[object, list[_Outcome]] = kept(context.memo, "accounts")
        found = {}
        for task, key in keys.items():
            if outcome := next((old for old in known.get(key, ()) if others.still_holds(old.reliance)), None):
                found[task] = outcome.changes

        taken = self._take_all([task for task in tasks if task not in found])
        self.history.prepare([task.file for task, changes in taken.items() if any(item.side for item in changes)])
        moved_code = MovedCode(context, others, self.versions)
        exemptions = Exemptions(context, self.history, self.versions, others, moved_code, replays, renumbered)
        for task, changes in taken.items():
            file = task.file
            carried = carried_removals(file, self.versions(file), moved_code) if _is_home(task) else ()
            unkept = exemptions.apply(file, [*changes, *carried])
            found[task] = digest(unkept)
            self._table_of(file)[found[task]] = unkept
            outcomes = [_Outcome(found[task], others.take_reliance()), *known.get(keys[task], ())]
            known[keys[task]] = outcomes[:_OUTCOMES_KEPT]
        return {task.file: found[task] for task in tasks}

    def _take_all(self, tasks: Sequence[_Task]) -> dict[_Task, list[Change]]:
        """What each file shows by itself."""
        new = {task: (task.older, *entries_of(task.file)) for task in tasks if task not in self._table_of(task.file)}
        blobs = self._context.blobs
        for task, changes in zip(new, in_bulk(blobs, partial(_take, blobs), new, is_slow=True), strict=True):
            self._table_of(task.file)[task] = changes
        return {task: self._table_of(task.file)[task] for task in tasks}


def _is_home(task: _Task) -> bool:
    """Whether code can have moved to the file, or from it."""
    return not task.is_clean and not is_machine_made(task.file)


def _is_text(blobs: Blobs, file: ResultFile) -> bool:
    versions = file_versions(blobs, file.change.versions, file.result)
    if file.nature == "binary" or versions.unreadable:
        return False
    return all(entry.is_file for entry in entries_of(file) if entry) and all(map(_is_comparable, versions.contents()))


def _take(blobs: Blobs, task: _Task) -> list[Change]:
    def read(entry: Entry | None) -> bytes:
        return shortened(blobs.content(entry))

    file = task.file
    base, fork, upstream, result = map(read, entries_of(file))
    if file.result and file.change.category == "D" and file.change.base:
        # Whether a file that one side deleted may stay is asked apart.
        fork, upstream = (read(entry or file.change.base) for entry in file.change.versions[1:])
    if is_machine_made(file):
        return _fallen_versions(file, (base, fork, upstream, result))
    changes = take_account(file.path, (base, fork, upstream, result))
    if any(overlong_lines(blobs.content(entry)) for entry in file.change.versions):
        # Such a line is compared as a whole, which cannot show that two edits to it contradict each other.
        changes = [replace(item, status="lost") if item.status == "overruled" else item for item in changes]
    if task.is_clean:
        return [change for change in changes if change.detail in ("moved", "elsewhere")]
    if task.older and any(change.side is None for change in changes):
        return _with_revived(changes, take_account(file.path, (read(task.older), fork, upstream, result)))
    return changes


def _may_undo_a_removal(context: ScanContext) -> list[ResultFile]:
    """git takes a move for an addition, and so brings back a line that the other side removed."""
    skipped = {file.change.path for file in context.reworked} | context.undecided | context.kept_by_attribute
    items = {}
    for path, change in changed_by_both(context).items():
        result = context.result.get(path)
        if change.base and result and path not in skipped and context.natures[path] == "text":
            items[path, result] = (*change.versions, result)

    def as_file(item: tuple[str, Entry]) -> ResultFile:
        return ResultFile(context.changes[item[0]], *item, "text", "rule")

    found = once_each(context, "removed lines", lambda item: _has_a_removed_line(context.blobs, as_file(item)), items)
    return [as_file(item) for item, has_one in found.items() if has_one]


def _has_a_removed_line(blobs: Blobs, file: ResultFile) -> bool:
    if not _is_text(blobs, file):
        return False
    texts = file_versions(blobs, file.change.versions, file.result).contents()
    base, fork, upstream, result = (set(text.split(b"\n")) for text in texts)
    # A side that lacks a line in its bare form also lacks it as it is written, so only those need to be made bare.
    suspects = set()
    for side in (fork, upstream):
        suspects |= bare_lines(b"\n".join(base - side)) & bare_lines(b"\n".join(result - side))
    if not any(map(word_set, suspects)):
        return False
    return any(map(word_set, suspects & (bare_lines(texts[1]) ^ bare_lines(texts[2]))))


def _fallen_versions(file: ResultFile, versions: Sequence[bytes]) -> list[Change]:
    """No tool makes a version go back, as that of a database's schema. That is a slip, even in a generated file."""
    if file.nature == "lock" or not file.change.conflicted or file.made_by == "rule":
        return []
    # Such a version stands at the top.
    heads = [b"\n".join(version.split(b"\n", _HEAD_LINES)[:_HEAD_LINES]) for version in versions]
    changes = take_account(file.path, heads, by_lines=True)
    return [replace(change, status="lost") for change in changes if change.detail == "lower"]


def _with_revived(changes: Sequence[Change], from_git_base: Sequence[Change]) -> list[Change]:
    """After a squashed sync, what looks like new text may be old text, which only git's own base shows."""
    revived = {change.line: change for change in from_git_base if change.status == "lost" and change.standing}
    found = []
    for change in changes:
        old = revived.get(change.line) if change.status in ("new", "reworded") else None
        found.append(replace(change, side="upstream", status="lost", detail="revived") if old else change)
    return found


def _is_comparable(text: bytes) -> bool:
    return not is_binary(text) and (len(text) <= MAX_LINES or text.count(b"\n") <= MAX_LINES)
