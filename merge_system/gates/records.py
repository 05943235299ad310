"""The runs of gates that are kept, with their full logs. They are in the user's cache, not in the repository."""

import hashlib
import json
import shlex
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from merge_system.config.settings import Gate
from merge_system.gates.links import is_build_folder, search_path
from merge_system.gates.workspace import linked_folders
from merge_system.git.repo import Repo
from merge_system.system.cache import cache_folder
from merge_system.system.files import remove_folder
from merge_system.system.processes import minimal_environment
from merge_system.system.programs import find_program

_FORMAT = 1


class Ending(Struct, frozen=True):
    """`failure` says why there is no status. The checkout was at `root`, and lacked the `absent` files."""

    root: str
    status: int = 0
    failure: str = ""
    absent: tuple[str, ...] = ()


class GateRecord(Struct, frozen=True):
    """The raw output is kept, not what a parser made of it, because parsers change."""

    folder: Path

    @property
    def log(self) -> Path:
        return self.folder / "output.log"

    @property
    def reports(self) -> list[Path]:
        return sorted(self.folder.glob("report-*"))

    def ending(self) -> Ending | None:
        with suppress(OSError, ValueError):
            return msgspec.convert(json.loads((self.folder / "ending.json").read_bytes()), Ending)
        return None

    def end(self, ending: Ending) -> None:
        (self.folder / "ending.json").write_text(json.dumps(msgspec.to_builtins(ending)), encoding="ascii")

    def remove(self) -> None:
        remove_folder(self.folder)

    @contextmanager
    def writing(self) -> Iterator["GateRecord"]:
        """A record appears whole or not at all."""
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        partial = GateRecord(Path(tempfile.mkdtemp(dir=self.folder.parent)))
        try:
            yield partial
            self.remove()
            partial.folder.rename(self.folder)
        finally:
            partial.remove()


def find_record(repo: Repo, gate: Gate, *what: object) -> GateRecord:
    """A run is the same while `what` is, and the gate, its environment and its installed tools are."""
    key = (_FORMAT, repo.cwd, gate, what, minimal_environment(gate.env), list(_tool_times(repo, gate)))
    return GateRecord(cache_folder("gates") / hashlib.sha256(ascii(key).encode()).hexdigest()[:16])


def _tool_times(repo: Repo, gate: Gate) -> Iterator[int]:
    places = [folder for folder in linked_folders(repo, gate).values() if not is_build_folder(folder)]
    with suppress(ValueError):
        found = (find_program(word, search_path(places, gate.env)) for word in shlex.split(gate.command)[:3])
        programs = [Path(program) for program in found if program]
        yield from (program.stat().st_mtime_ns for program in programs)
        # Not only a virtual environment: conda and a Python of the user's own keep their packages there too.
        # On Windows, such a python.exe is in the prefix itself.
        prefixes = (prefix for program in programs for prefix in program.parents[:2])
        yield from (time for prefix in prefixes for time in _package_times(prefix))
    for place in places:
        yield from (path.stat().st_mtime_ns for path in (place, place / ".package-lock.json") if path.exists())
        yield from _package_times(place)


def _package_times(prefix: Path) -> Iterator[int]:
    for folder in (*sorted(prefix.glob("[Ll]ib/*/*-packages")), prefix / "Lib" / "site-packages"):
        if folder.exists():
            yield folder.stat().st_mtime_ns
