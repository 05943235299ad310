"""Temporary folders that a later run removes if this one is killed."""

import functools
import os
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from merge_system.system.files import remove_folder

_NAME = re.compile(r"merge-(attributes|blobs|checkout|file|index|markers|objects)-[a-z0-9_]{8}")
_MARK = ".held-by-merge"
_UNMARKED_SECONDS = 24 * 3600


@contextmanager
def temporary_folder(kind: str) -> Iterator[str]:
    sweep()
    with ExitStack() as stack:
        folder = tempfile.mkdtemp(prefix=f"merge-{kind}-")
        stack.callback(remove_folder, Path(folder))
        if _try_lock(folder, stack):
            (Path(folder) / _MARK).touch()
        yield folder


def _try_lock(folder: str, stack: ExitStack) -> bool:
    """Lock the folder until `stack` closes, or the process ends in any way.

    A file with a process id would not do: the id could be another container's.
    """
    if sys.platform == "win32":
        return False
    import fcntl

    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        stack.callback(os.close, handle)
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


@functools.cache
def sweep() -> None:
    """Remove the folders that killed runs have left. It runs once in a process."""
    with suppress(OSError), os.scandir(tempfile.gettempdir()) as entries:
        for entry in entries:
            if _NAME.fullmatch(entry.name):
                with suppress(OSError):
                    _remove_if_abandoned(entry)


def _remove_if_abandoned(entry: os.DirEntry[str]) -> None:
    status = entry.stat(follow_symlinks=False)
    if sys.platform != "win32" and (status.st_uid != os.getuid() or status.st_mode & 0o077):
        # Ours belong to this user, and nobody else can read them.
        return
    with ExitStack() as stack:
        if Path(entry.path, _MARK).exists():
            is_abandoned = _try_lock(entry.path, stack)
        else:
            # It was never locked, so only its age can tell.
            is_abandoned = time.time() - status.st_mtime > _UNMARKED_SECONDS
        if is_abandoned:
            remove_folder(Path(entry.path))
