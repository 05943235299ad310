"""A file's four versions: in the base, the fork, upstream and the result of the merge."""

from functools import cached_property
from typing import Literal, NamedTuple

from merge_system.git.objects import Blobs, Entry

Inputs = tuple[Entry | None, Entry | None, Entry | None]
"""A file's entries in the base, the fork and upstream. None where the file is absent."""


class Version:
    """One version of a file. It is read on first use."""

    def __init__(self, blobs: Blobs, entry: Entry | None) -> None:
        self._blobs = blobs
        self.entry = entry

    @cached_property
    def _content(self) -> bytes | None:
        return self._blobs.read(self.entry)

    @property
    def absent(self) -> bool:
        return self.entry is None

    @property
    def unreadable(self) -> bool:
        """It exists, but is a submodule, is too large, or is missing from a partial clone."""
        return self._content is None

    @property
    def content(self) -> bytes:
        """Empty if it is absent or unreadable. Ask `unreadable` before concluding that something is gone."""
        return self._content or b""


class Versions(NamedTuple):
    base: Version
    fork: Version
    upstream: Version
    result: Version

    def side(self, side: Literal["fork", "upstream"]) -> Version:
        return self.fork if side == "fork" else self.upstream

    @property
    def unreadable(self) -> bool:
        """Whether any of the four is."""
        return any(version.unreadable for version in self)

    def inputs(self) -> tuple[bytes, bytes, bytes]:
        """The contents of the base, the fork and upstream."""
        return self.base.content, self.fork.content, self.upstream.content

    def contents(self) -> tuple[bytes, bytes, bytes, bytes]:
        """The contents of the base, the fork, upstream and the result."""
        return (*self.inputs(), self.result.content)


def file_versions(blobs: Blobs, inputs: Inputs, result: Entry | None = None) -> Versions:
    """Nothing is read until it is asked for. In a loop over files, call `blobs.prefetch` first."""
    base, fork, upstream = inputs
    return Versions(Version(blobs, base), Version(blobs, fork), Version(blobs, upstream), Version(blobs, result))
