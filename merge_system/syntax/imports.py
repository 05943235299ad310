"""Imports, in one form for every language. `import_reader.py` finds them."""

from typing import NamedTuple

ALL = b"*"


class Import(NamedTuple):
    """`local` stands for `name` in `module`, or with no `name` for the module itself.

    `ALL` as the name brings every name. An empty `module` is the file itself, which exports `name` as `local`.
    `local` is empty where a file is loaded and nothing is bound. The lines are the statement's, counted from 1.
    """

    local: bytes
    module: bytes
    name: bytes | None
    first_line: int
    last_line: int
    shared: bool = False
    """Importers of this file get the name too."""
    inherited: bool = False
    """The file's child modules get it, even if it is not shared."""
    optional: bool = False
    """The file may work though the project lacks the module, as with an import within `try`."""
    repeats: bool = False
    """Another import may lawfully have the same `local`."""

    @property
    def meaning(self) -> tuple[bytes, bytes, bytes | None]:
        """The import apart from its place in the file."""
        return self.local, self.module, self.name

    @property
    def lines(self) -> range:
        return range(self.first_line, self.last_line + 1)
