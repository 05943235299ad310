"""Whether upstream has made the fork's change too. If unsure, no: a false yes costs a customisation."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import Literal, NamedTuple

from merge_system.analysis.queries import lacking_in
from merge_system.git.objects import Entry
from merge_system.git.versions import file_versions
from merge_system.plan.survey import FileChange, Survey
from merge_system.text.diff import Hunk, hunks, is_binary, split_lines
from merge_system.text.diff3 import align_hunks
from merge_system.text.draft import merge_lines

Absorbed = Literal["no", "partly", "wholly"]

# A shorter line, such as `return`, is in another file by chance.
_MIN_MOVED = 12


class Uptake(NamedTuple):
    """`lines` counts those that the fork added or removed, and upstream likewise."""

    absorbed: Absorbed = "no"
    lines: int = 0


class TextEdit(NamedTuple):
    base: list[bytes]
    fork: list[bytes]
    hunks: list[Hunk]

    @property
    def added(self) -> int:
        return sum(hunk.new_end - hunk.new_start for hunk in self.hunks)

    @property
    def removed(self) -> int:
        return sum(hunk.old_end - hunk.old_start for hunk in self.hunks)


class UptakeCheck:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey

    def _lines(self, entry: Entry | None) -> list[bytes] | None:
        content = self._survey.blobs.read(entry)
        return None if content is None or is_binary(content) else split_lines(content)

    def edit(self, change: FileChange) -> TextEdit | None:
        """What the fork did to the text. None for a binary file, a submodule, or a blob that cannot be read."""
        base, fork = self._lines(change.base), self._lines(change.fork)
        if base is None or fork is None:
            return None
        return TextEdit(base, fork, hunks(base, fork) if base or fork else [])

    def uptake(self, change: FileChange, edit: TextEdit | None) -> Uptake:
        base, fork, upstream = change.versions
        if not fork or not upstream or not change.changed_by("upstream"):
            return Uptake()
        # For each thing that the fork changed (name, mode, content), whether upstream has it too.
        taken = []
        if base and change.fork_path != change.base_path:
            taken.append(change.fork_path == change.upstream_path)
        if base and fork.mode != base.mode:
            taken.append(fork.mode == upstream.mode)
        lines = 0
        if not base or fork.oid != base.oid:
            lines, is_all = self._shared(change, edit)
            taken.append(is_all or fork.oid == upstream.oid)
        git_agrees = not change.conflicted and change.merged == upstream
        if taken and all(taken) and git_agrees:
            return Uptake("wholly", edit.added + edit.removed if edit else 0)
        if lines or any(taken):
            return Uptake("partly", lines)
        return Uptake()

    def _shared(self, change: FileChange, edit: TextEdit | None) -> tuple[int, bool]:
        """How many of the fork's changed lines upstream changed alike at the same place, and whether that is all."""
        upstream = self._lines(change.upstream)
        if edit is None or upstream is None:
            return 0, False
        both_added, both_removed = _changed_alike(edit, upstream)
        changed = 0
        for hunk in edit.hunks:
            old, new = _significant_in(hunk, edit)
            changed += len(old) + len(new)
        if changed and not both_added and not both_removed:
            return 0, False
        base, fork, theirs = map(b"".join, (edit.base, edit.fork, upstream))
        is_contained = merge_lines(base, fork, theirs).render() == theirs
        if not is_contained and self._count(edit, both_added, both_removed):
            for lacking in lacking_in(theirs, change.path, base, fork):
                if lacking.detail == "owner":
                    continue  # Upstream has the line at this place, inside a block of its own.
                lines = both_removed if lacking.kind == "deletion" else both_added
                lines.difference_update(number - 1 for number in lacking.lines)
        shared = self._count(edit, both_added, both_removed)
        return shared, is_contained and shared == changed

    def _count(self, edit: TextEdit, both_added: set[int], both_removed: set[int]) -> int:
        return sum(self._taken_of(hunk, edit, both_added, both_removed) for hunk in edit.hunks)

    def _taken_of(self, hunk: Hunk, edit: TextEdit, both_added: set[int], both_removed: set[int]) -> int:
        old, new = _significant_in(hunk, edit)
        if not new:
            # A line that the fork removed, and upstream moved to another file, would come back.
            return len([index for index in old & both_removed if not self._moved(edit.base[index].strip())])
        if new <= both_added:
            return len(new) + len(old & both_removed)
        # Two rewrites of one line both remove it, which is no sign that they agree.
        return len(new & both_added)

    def _moved(self, line: bytes) -> bool:
        return len(line) >= _MIN_MOVED and line in self._new_in_upstream

    @cached_property
    def _new_in_upstream(self) -> set[bytes]:
        changes = [c for c in self._survey.files.values() if c.upstream and c.upstream != c.base]
        blobs = self._survey.blobs
        blobs.prefetch(entry for change in changes for entry in (change.base, change.upstream))
        found: set[bytes] = set()
        for change in changes:
            versions = file_versions(blobs, change.versions)
            added = set(versions.upstream.content.split(b"\n")).difference(versions.base.content.split(b"\n"))
            found.update(map(bytes.strip, added))
        return found


def _changed_alike(edit: TextEdit, upstream: list[bytes]) -> tuple[set[int], set[int]]:
    """By index, the fork's lines that upstream wrote at the same place, and the base's that both took out."""
    both_added: set[int] = set()
    both_removed: set[int] = set()
    in_fork, in_upstream = (Counter(map(bytes.strip, lines)) for lines in (edit.fork, upstream))
    for part in align_hunks(len(edit.base), edit.hunks, hunks(edit.base, upstream)):
        old, ours, theirs = edit.base[part.base], edit.fork[part.fork], upstream[part.upstream]
        if old in (ours, theirs):
            continue
        upstream_lines = set(map(bytes.strip, theirs))
        for index, line in enumerate(map(bytes.strip, ours), part.fork.start):
            if line in upstream_lines:
                both_added.add(index)
        for index, line in enumerate(map(bytes.strip, old), part.base.start):
            if in_upstream[line] <= in_fork[line]:
                both_removed.add(index)
    written = {index for hunk in edit.hunks for index in range(hunk.new_start, hunk.new_end)}
    removed = {index for hunk in edit.hunks for index in range(hunk.old_start, hunk.old_end)}
    return _significant(edit.fork, both_added & written), _significant(edit.base, both_removed & removed)


def _significant_in(hunk: Hunk, edit: TextEdit) -> tuple[set[int], set[int]]:
    old, new = range(hunk.old_start, hunk.old_end), range(hunk.new_start, hunk.new_end)
    return _significant(edit.base, old), _significant(edit.fork, new)


def _significant(lines: list[bytes], indexes: Iterable[int]) -> set[int]:
    """Without blank lines and lone brackets, which any two edits share."""
    return {index for index in indexes if lines[index].strip(b" \t\r\n(){}[],;")}
