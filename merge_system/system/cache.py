"""Where merge keeps what may be thrown away. It holds code and logs, so only its owner can read it."""

import time
from contextlib import suppress
from pathlib import Path

from merge_system.system.files import remove_folder

_KEPT_SECONDS = 14 * 24 * 3600


def cache_folder(name: str) -> Path:
    import platformdirs

    top = platformdirs.user_cache_path("merge-system")
    top.mkdir(0o700, parents=True, exist_ok=True)
    return top / name


def remove_old(name: str) -> None:
    for path in cache_folder(name).glob("*"):
        with suppress(OSError):
            if path.stat().st_mtime >= time.time() - _KEPT_SECONDS:
                continue
            if path.is_dir():
                remove_folder(path)
            else:
                path.unlink()
