"""Finding programs by name, and never in the current folder, which holds upstream's files.

Windows looks there before PATH, and so does `shutil.which` on Windows. Any system does if PATH has a dot in it.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path


def find_program(name: str, search_path: str | None = None) -> str | None:
    """As `sh` would find it in the absolute folders of `search_path`, which is PATH unless it is given."""
    if search_path is None:
        search_path = os.environ.get("PATH", os.defpath)
    if Path(name).is_absolute():
        places = [Path(name)]
    else:
        places = [Path(folder, name) for folder in search_path.split(os.pathsep) if Path(folder).is_absolute()]
    for place in places:
        for program in (f"{place}.exe", str(place)) if sys.platform == "win32" else (str(place),):
            # Unlike `Path.is_file`, this takes a folder that cannot be read, or a name that is too long, for a no.
            if os.path.isfile(program) and os.access(program, os.X_OK):  # noqa: PTH113
                return program
    return None


def windows_program(name: str) -> str:
    """One that comes with Windows."""
    return str(Path(os.environ["SYSTEMROOT"], "System32", name))


@contextmanager
def away_from_checkout() -> Iterator[None]:
    """For a library that starts an editor or a pager by its bare name."""
    if sys.platform != "win32":
        yield
        return
    with chdir(os.environ["SYSTEMROOT"]):
        yield
