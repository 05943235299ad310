"""Telling one installation of merge from another, for the keys of caches."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from merge_system.system.entry_points import LANGUAGES, SCANNERS, plugged_in

_SOURCES = (".py", ".scm")


@cache
def installation() -> tuple[object, ...]:
    """What changes when merge, a plug-in or a grammar does. A checkout's version number stays the same for long."""
    found: list[object] = [sys.version]
    for folder in sys.path:
        with suppress(OSError), os.scandir(folder or ".") as entries:
            # Each of these names a package and its version.
            found += sorted(entry.name for entry in entries if entry.name.endswith(".dist-info"))
    for path in sorted(set(_source_files())):
        status = os.stat(path)  # noqa: PTH116 (making a Path for each file takes longer than this)
        found.append((path, status.st_size, status.st_mtime_ns))
    return tuple(found)


def _source_files() -> Iterator[str]:
    yield from _sources_in(str(Path(__file__).parent.parent))
    for point in (*plugged_in(SCANNERS), *plugged_in(LANGUAGES)):
        with suppress(ImportError):
            spec = find_spec(point.module)
            if spec and spec.origin and spec.origin.endswith(_SOURCES):
                yield spec.origin
                for folder in spec.submodule_search_locations or ():
                    yield from _sources_in(folder)


def _sources_in(folder: str) -> Iterator[str]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.endswith(_SOURCES):
                yield entry.path
            elif entry.name != "__pycache__" and entry.is_dir(follow_symlinks=False):
                yield from _sources_in(entry.path)
