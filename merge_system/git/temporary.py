"""Temporary folders that a later run removes if this one is killed."""

import functools
import os
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_NAME = re.compile(r"merge-(attributes|blobs|checkout|file|index|markers|objects)-[a-z0-9_]{8}")
_MARK = ".held-by-merge"
_UNMARKED_SECONDS = 24 * 3600


@contextmanager
def temporary_folder(kind: str) -> Iterator[str]:
    sweep()
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix=f"merge-{kind}-", ignore_cleanup_errors=True))
        if _hold(folder, stack):
            (Path(folder) / _MARK).touch()
        yield folder


def _hold(folder: str, stack: ExitStack) -> bool:
    """The system frees this lock however the process ends. A process id could be another container's."""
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
    """Once in a process. Only its age shows that a folder which was never locked is abandoned."""
    with suppress(OSError), os.scandir(tempfile.gettempdir()) as entries:
        for entry in (entry for entry in entries if _NAME.fullmatch(entry.name)):
            with suppress(OSError), ExitStack() as stack:
                status = entry.stat(follow_symlinks=False)
                if sys.platform != "win32" and (status.st_uid != os.getuid() or status.st_mode & 0o077):
                    continue
                is_old = time.time() - status.st_mtime > _UNMARKED_SECONDS
                if _hold(entry.path, stack) if Path(entry.path, _MARK).exists() else is_old:
                    shutil.rmtree(entry.path, ignore_errors=True)
