"""Whether upstream has made the fork's change too. In doubt it has not: a false yes costs a customisation."""

from collections import Counter
from functools import cached_property
from typing import Literal, NamedTuple

from merge_system.git.objects import Entry
from merge_system.plan.survey import FileChange, Survey
from merge_system.text.diff import Hunk, hunks, is_binary, split_lines
from merge_system.text.diff3 import align_hunks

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


class Comparison:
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
            lines, is_all = self._shared(edit, theirs) if edit and theirs is not None else (0, False)
            taken.append(is_all or fork.oid == upstream.oid)
        # git must agree: its merge is clean, and leaves upstream's file.
        if taken and all(taken) and not change.conflicted and change.merged == upstream:
            return Uptake("wholly", edit.added + edit.removed if edit else 0)
        return Uptake("partly", lines) if lines or any(taken) else Uptake()

    def _shared(self, edit: TextEdit, upstream: list[bytes]) -> tuple[int, bool]:
        """How many of the fork's changed lines upstream changed alike at the same place, and whether that is all."""
        shared, is_all = 0, True
        in_fork, in_upstream = _telling(edit.fork), _telling(upstream)
        for part in align_hunks(len(edit.base), edit.hunks, hunks(edit.base, upstream)):
            old, ours, theirs = edit.base[part.base], edit.fork[part.fork], upstream[part.upstream]
            if ours == old:
                continue
            if theirs == old:
                is_all = False
                continue
            before, own, their = _telling(old), _telling(ours), _telling(theirs)
            came, gone = own - before, before - own
            also_came = (came & (their - before)).total()
            # Lines that the fork removed and upstream only moved would come back.
            also_gone = sum(
                times
                for line, times in (gone & (before - their)).items()
                if in_upstream[line] <= in_fork[line] and (came or not self._moved(line))
            )
            if ours == theirs and also_gone == gone.total():
                shared += also_came + also_gone
                continue
            is_all = False
            # Two rewrites of one line both remove it, which is no sign that they agree.
            if also_came * 2 > came.total() or not (came or their - before):
                shared += also_came + also_gone
        return shared, is_all

    def _moved(self, line: bytes) -> bool:
        return len(line) >= _MIN_MOVED and line in self._new_in_upstream

    @cached_property
    def _new_in_upstream(self) -> set[bytes]:
        changes = [c for c in self._survey.files.values() if c.upstream and c.upstream != c.base]
        blobs = self._survey.blobs
        blobs.prefetch(entry for change in changes for entry in (change.base, change.upstream))
        versions = ([set((blobs.read(entry) or b"").split(b"\n")) for entry in (c.base, c.upstream)] for c in changes)
        return {line.strip() for old, new in versions for line in new - old}


def _telling(lines: list[bytes]) -> Counter[bytes]:
    """Without blank lines and lone brackets, which any two edits share."""
    return Counter(line for line in map(bytes.strip, lines) if line.strip(b" (){}[],;"))
