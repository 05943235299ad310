"""Where file systems differ: links, files that are open or read-only, and folders that have several names."""

import os
import shutil
import stat
import sys
import time
from contextlib import suppress
from pathlib import Path

_BUSY_PAUSES = (0.01, 0.05, 0.2, 0.5, 1.0)


def is_link(path: Path) -> bool:
    """Also a junction, which is what npm and pnpm make on Windows."""
    if sys.platform == "win32":
        with suppress(OSError):
            if path.lstat().st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT:
                return True
    return path.is_symlink()


def make_link(link: Path, target: Path) -> None:
    """On Windows few users may make symbolic links. So there a folder gets a junction, and a file is copied."""
    if sys.platform != "win32":
        link.symlink_to(target)
    elif target.is_dir():
        import _winapi

        _winapi.CreateJunction(str(target), str(link))
    elif target.is_file():
        shutil.copyfile(target, link)


def move_over(source: Path, target: Path) -> None:
    """Windows refuses while another program has either open, as a virus scanner or the review page may for a moment."""
    if sys.platform == "win32":
        for pause in _BUSY_PAUSES:
            with suppress(PermissionError):
                source.replace(target)
                return
            time.sleep(pause)
    source.replace(target)


def remove_folder(folder: Path) -> None:
    """With all that can be removed. Windows protects read-only files, such as git's objects, and POSIX folders."""
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():
        _make_writable(folder)
        shutil.rmtree(folder, ignore_errors=True)


def _make_writable(path: Path) -> None:
    """What a link leads to is not ours."""
    with suppress(OSError):
        if is_link(path):
            return
        if path.is_dir():
            path.chmod(stat.S_IRWXU)
            for child in path.iterdir():
                _make_writable(child)
        elif sys.platform == "win32":
            path.chmod(stat.S_IWRITE)


def name_within(folder: Path, path: Path) -> str | None:
    """The absolute `path` as git would name it from `folder`, if it lies there. Links within `folder` are kept.

    `path` may spell the folder otherwise: on macOS, /tmp is /private/tmp, and capitals make no difference.
    """
    path = Path(os.path.normpath(path))
    if path.is_relative_to(folder):
        return path.relative_to(folder).as_posix()
    for above in (*reversed(path.parents), path):
        with suppress(OSError, ValueError):
            if above.samefile(folder):
                return path.relative_to(above).as_posix()
    return None
