"""What looking up a name can give."""

from collections.abc import Iterable, Sequence
from enum import Enum
from typing import NamedTuple

from merge_system.analysis.symbols.definitions import Definition
from merge_system.analysis.symbols.source import Source


class Absent(Enum):
    MISSING = "it is known to be absent"
    UNKNOWN = "it may come from outside the repository, or from a place that is not followed"


class Module(NamedTuple):
    """`name` is as `importer` wrote it."""

    files: Sequence[str]
    name: bytes
    importer: Source

    @property
    def holds_importer(self) -> bool:
        """In Rust, a module's descendants see all that it imports, even privately."""
        child_folder = self.importer.modules.child_folder
        if child_folder is None:
            return False
        return any(self.importer.path.startswith(f"{child_folder(path)}/".lstrip("/")) for path in self.files)


Found = Sequence[Definition] | Module | Absent


def definitions_in(found: Found) -> Sequence[Definition]:
    return () if isinstance(found, Absent | Module) else found


def first_found(attempts: Iterable[Found]) -> Found:
    """The first that finds something. Missing only if every place is known to lack it."""
    outcome = Absent.MISSING
    for found in attempts:
        if found is Absent.UNKNOWN:
            outcome = Absent.UNKNOWN
        elif found and found is not Absent.MISSING:
            return found
    return outcome
