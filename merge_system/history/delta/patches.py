"""A fork that has never merged upstream is a queue of patches. This is what `delta` says of each."""

from collections.abc import Sequence

from msgspec import Struct

from merge_system.git.diff_stats import FileStat
from merge_system.git.history import Commit
from merge_system.history.delta.absorbed import Absorbed


class PatchItem(Struct, frozen=True):
    """`conflicts` are the files at which git stops, if it rebases the queue on upstream."""

    commit: Commit
    files: Sequence[FileStat]
    absorbed: Absorbed = "no"
    conflicts: Sequence[str] = ()

    @property
    def added(self) -> int:
        return sum(file.added or 0 for file in self.files)

    @property
    def removed(self) -> int:
        return sum(file.removed or 0 for file in self.files)
