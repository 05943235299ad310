"""Keeping what the resolvers made of a run's conflicts, so that its later commands need not work it out again."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import msgspec

from merge_system.git.worktree import write_atomically
from merge_system.resolve.resolution import Resolution


class ResolutionCache:
    """Whatever cannot be written or read, or was made from other `inputs`, is worked out again."""

    def __init__(self, path: Path, *inputs: object) -> None:
        # Another installation may have other rules. If it has other fields, decoding would skip those in silence,
        # and a result that needs review could be read as settled.
        installation = (Path(__file__).stat().st_mtime_ns, Resolution.__struct_fields__)
        self._path = path
        self._key = hashlib.sha256(ascii((installation, inputs)).encode()).digest()

    def load(self) -> dict[str, Resolution] | None:
        with suppress(OSError, msgspec.MsgspecError):
            stored = self._path.read_bytes()
            if stored.startswith(self._key):
                return msgspec.msgpack.decode(stored.removeprefix(self._key), type=dict[str, Resolution])
        return None

    def save(self, resolutions: Mapping[str, Resolution]) -> None:
        with suppress(OSError, UnicodeEncodeError):
            write_atomically(self._path, self._key + msgspec.msgpack.encode(resolutions))
