"""Whether upstream has made the fork's change too. In doubt it has not: a false yes costs a customisation."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import Literal, NamedTuple

from merge_system.analysis.queries import lacking_in
from merge_system.git.objects import Entry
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
            theirs = self._lines(upstream)
            lines, is_all = self._shared(change.path, edit, theirs) if edit and theirs is not None else (0, False)
            taken.append(is_all or fork.oid == upstream.oid)
        # git must agree: its merge is clean, and leaves upstream's file.
        if taken and all(taken) and not change.conflicted and change.merged == upstream:
            return Uptake("wholly", edit.added + edit.removed if edit else 0)
        return Uptake("partly", lines) if lines or any(taken) else Uptake()

    def _shared(self, path: str, edit: TextEdit, upstream: list[bytes]) -> tuple[int, bool]:
        """How many of the fork's changed lines upstream changed alike at the same place, and whether that is all."""
        came, gone = _changed_alike(edit, upstream)
        changed = sum(len(old) + len(new) for old, new in (_telling_in(hunk, edit) for hunk in edit.hunks))
        if changed and not came and not gone:
            return 0, False
        base, fork, theirs = map(b"".join, (edit.base, edit.fork, upstream))
        is_contained = merge_lines(base, fork, theirs).render() == theirs
        if not is_contained and self._count(edit, came, gone):
            for change in lacking_in(theirs, path, base, fork):
                if change.detail == "owner":
                    continue  # Upstream has the line at this place, inside a block of its own.
                lines = gone if change.kind == "deletion" else came
                lines.difference_update(number - 1 for number in change.lines)
        shared = self._count(edit, came, gone)
        return shared, is_contained and shared == changed

    def _count(self, edit: TextEdit, came: set[int], gone: set[int]) -> int:
        return sum(self._taken_of(hunk, edit, came, gone) for hunk in edit.hunks)

    def _taken_of(self, hunk: Hunk, edit: TextEdit, came: set[int], gone: set[int]) -> int:
        old, new = _telling_in(hunk, edit)
        if not new:
            # A line that the fork removed, and upstream moved to another file, would come back.
            return len([index for index in old & gone if not self._moved(edit.base[index].strip())])
        if new <= came:
            return len(new) + len(old & gone)
        # Two rewrites of one line both remove it, which is no sign that they agree.
        return len(new & came)

    def _moved(self, line: bytes) -> bool:
        return len(line) >= _MIN_MOVED and line in self._new_in_upstream

    @cached_property
    def _new_in_upstream(self) -> set[bytes]:
        changes = [c for c in self._survey.files.values() if c.upstream and c.upstream != c.base]
        blobs = self._survey.blobs
        blobs.prefetch(entry for change in changes for entry in (change.base, change.upstream))
        versions = ([set((blobs.read(entry) or b"").split(b"\n")) for entry in (c.base, c.upstream)] for c in changes)
        return {line.strip() for old, new in versions for line in new - old}


def _changed_alike(edit: TextEdit, upstream: list[bytes]) -> tuple[set[int], set[int]]:
    """By index, the fork's lines that upstream wrote at the same place, and the base's that both took out."""
    came: set[int] = set()
    gone: set[int] = set()
    in_fork, in_upstream = (Counter(map(bytes.strip, lines)) for lines in (edit.fork, upstream))
    for part in align_hunks(len(edit.base), edit.hunks, hunks(edit.base, upstream)):
        old, ours, theirs = edit.base[part.base], edit.fork[part.fork], upstream[part.upstream]
        if old in (ours, theirs):
            continue
        standing = set(map(bytes.strip, theirs))
        for index, line in enumerate(map(bytes.strip, ours), part.fork.start):
            if line in standing:
                came.add(index)
        for index, line in enumerate(map(bytes.strip, old), part.base.start):
            if in_upstream[line] <= in_fork[line]:
                gone.add(index)
    written = {index for hunk in edit.hunks for index in range(hunk.new_start, hunk.new_end)}
    removed = {index for hunk in edit.hunks for index in range(hunk.old_start, hunk.old_end)}
    return _telling(edit.fork, came & written), _telling(edit.base, gone & removed)


def _telling_in(hunk: Hunk, edit: TextEdit) -> tuple[set[int], set[int]]:
    old, new = range(hunk.old_start, hunk.old_end), range(hunk.new_start, hunk.new_end)
    return _telling(edit.base, old), _telling(edit.fork, new)


def _telling(lines: list[bytes], indexes: Iterable[int]) -> set[int]:
    """Without blank lines and lone brackets, which any two edits share."""
    return {index for index in indexes if lines[index].strip(b" \t\r\n(){}[],;")}
