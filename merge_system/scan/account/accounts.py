"""The account of every reworked text file: the changes that are not kept, after a look at history and other files."""

from collections.abc import Mapping, Sequence
from functools import cache, cached_property, partial

from msgspec.structs import replace

from merge_system.analysis.account import take_account
from merge_system.analysis.changes import Change
from merge_system.git.objects import Entry
from merge_system.git.versions import file_versions
from merge_system.plugin import ResultFile, ScanContext
from merge_system.scan.account.carried_removals import carried_removals
from merge_system.scan.account.commit_diffs import CommitDiffs
from merge_system.scan.account.exemptions import Exemptions
from merge_system.scan.account.generated import is_machine_made
from merge_system.scan.account.history import History
from merge_system.scan.account.lines import bare_lines, overlong_lines, shortened
from merge_system.scan.account.live_text import LiveVersions
from merge_system.scan.account.memo import once_each
from merge_system.scan.account.moved_code import MovedCode
from merge_system.text.diff import is_binary, word_set
from merge_system.text.limits import MAX_LINES

_HEAD_LINES = 40


class Accounts:
    def __init__(self, context: ScanContext) -> None:
        self._context = context
        self.deltas: CommitDiffs = context.memo.setdefault(CommitDiffs, CommitDiffs(context.blobs))
        self.versions = cache(partial(LiveVersions, context.blobs))
        self.history = History(context, self.deltas)
        context.blobs.prefetch(
            entry
            for file in context.reworked
            for entry in (*file.change.versions, file.result, context.git_base.get(file.path))
        )

    @classmethod
    def of(cls, context: ScanContext) -> "Accounts":
        """Several scanners read these, and they are worked out once."""
        accounts: Accounts = context.shared.get(cls) or context.shared.setdefault(cls, cls(context))
        return accounts

    def is_text(self, file: ResultFile) -> bool:
        versions = file_versions(self._context.blobs, file.change.versions, file.result)
        if file.nature == "binary" or versions.unreadable:
            return False
        entries = (*file.change.versions, file.result)
        return all(entry.is_file for entry in entries if entry) and all(map(_is_comparable, versions.contents()))

    @cached_property
    def by_file(self) -> Mapping[ResultFile, Sequence[Change]]:
        """For each reworked text file, and each of git's clean merges in which a removed line may be back."""
        context = self._context
        reworked = [file for file in context.reworked if self.is_text(file)]
        files = {(file, context.git_base.get(file.path), False): file.result for file in reworked}
        files |= {(file, None, True): file.result for file in self._may_undo_a_removal()}
        taken = once_each(context, "account", lambda item: self._take(*item), files)
        found = {file: changes for (file, _, _), changes in taken.items()}
        written = [file for file in reworked if not is_machine_made(file)]
        moved_code = MovedCode(context, written, self.versions)
        for file in written:
            found[file] = [*found[file], *carried_removals(file, self.versions(file), moved_code)]
        suspects = [file for file, changes in found.items() if changes]
        self.history.prepare([file for file in suspects if any(change.side for change in found[file])])
        exemptions = Exemptions(context, self.history, moved_code, self.versions)
        return found | {file: exemptions.apply(file, found[file]) for file in suspects}

    def _take(self, file: ResultFile, older: Entry | None, is_clean: bool) -> list[Change]:
        base, fork, upstream, result = (self._read(entry) for entry in (*file.change.versions, file.result))
        if file.result and file.change.category == "D" and file.change.base:
            # Whether a file that one side deleted may stay is asked apart.
            fork, upstream = (self._read(entry or file.change.base) for entry in file.change.versions[1:])
        if is_machine_made(file):
            return _fallen_versions(file, (base, fork, upstream, result))
        changes = take_account(file.path, (base, fork, upstream, result))
        if any(overlong_lines(self._context.blobs.content(entry)) for entry in file.change.versions):
            # Such a line is compared as a whole, which cannot show that two edits to it contradict each other.
            changes = [replace(item, status="lost") if item.status == "overruled" else item for item in changes]
        if is_clean:
            return [change for change in changes if change.detail in ("moved", "elsewhere")]
        if older and any(change.side is None for change in changes):
            return _with_revived(changes, take_account(file.path, (self._read(older), fork, upstream, result)))
        return changes

    def _read(self, entry: Entry | None) -> bytes:
        return shortened(self._context.blobs.content(entry))

    def _may_undo_a_removal(self) -> list[ResultFile]:
        """git takes a move for an addition, and so brings back a line that the other side removed."""
        context = self._context
        skipped = {file.change.path for file in context.reworked} | context.undecided | context.kept_by_attribute
        files = [
            ResultFile(change, path, context.result[path], "text", "rule")
            for path, change in context.changes.items()
            if change.category == "C" and change.base and path in context.result
            if path not in skipped and context.natures[path] == "text"
        ]
        context.blobs.prefetch(entry for file in files for entry in (*file.change.versions, file.result))
        return [file for file in files if self.is_text(file) and self._has_a_removed_line(file)]

    def _has_a_removed_line(self, file: ResultFile) -> bool:
        versions = file_versions(self._context.blobs, file.change.versions, file.result)
        base, fork, upstream, result = map(bare_lines, versions.contents())
        return any(map(word_set, base & result & (fork ^ upstream)))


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
