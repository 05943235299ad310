"""Replies that were good, kept so that a dry run and the merge after it pay once and propose the same."""

import hashlib
from contextlib import suppress
from pathlib import Path

from merge_system.config.settings import Model
from merge_system.git.worktree import write_atomically
from merge_system.system.cache import cache_folder

FOLDER = "replies"


class ReplyCache:
    """Nothing enters it by itself: only the caller knows whether a reply could be read, and passed its checks."""

    def __init__(self, settings: Model) -> None:
        self._settings = settings

    def _file(self, role: str, asked: str) -> Path:
        settings = self._settings
        key = ascii((settings.provider, settings.base_url, settings.name_for(role), role, asked))
        return cache_folder(FOLDER) / f"{hashlib.sha256(key.encode()).hexdigest()}.txt"

    def get(self, role: str, asked: str) -> str | None:
        with suppress(OSError, ValueError):
            return self._file(role, asked).read_bytes().decode()
        return None

    def put(self, role: str, asked: str, reply: str) -> None:
        with suppress(OSError):
            write_atomically(self._file(role, asked), reply.encode(errors="replace"))

    def forget(self, role: str, asked: str) -> None:
        with suppress(OSError):
            self._file(role, asked).unlink()
