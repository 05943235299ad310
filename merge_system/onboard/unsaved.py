"""What was typed on the set-up page and not saved, kept until the page is opened again."""

import hashlib
import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from merge_system.git.repo import Repo
from merge_system.git.worktree import write_atomically
from merge_system.onboard.form import Form, Row

AnyRow = TypeVar("AnyRow", bound=Row)
Fields = TypeVar("Fields", bound=Struct)


class Edits(Struct, frozen=True):
    """The form for the config at `path`, as it was `opened` and as it is now. `version` names the file's content."""

    path: str
    version: str
    opened: Form
    form: Form


class UnsavedEdits:
    """In git's folder. A failure to keep them does not stop the page, whose tab has a copy."""

    def __init__(self, repo: Repo, config: Path) -> None:
        name = hashlib.sha256(os.fsencode(config.absolute())).hexdigest()[:16]
        self._folder = repo.git_dir / "merge-system" / f"setup-{name}"
        self._file = self._folder / "edits.json"

    def place_for_address(self) -> Path | None:
        """Where the server records its address, so that the tab with the edits outlasts a restart."""
        try:
            # A command may hold a secret.
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError:
            return None
        return self._folder / "address.json"

    def load(self) -> Edits | None:
        try:
            return msgspec.convert(json.loads(self._file.read_bytes()), Edits)
        except (OSError, ValueError, msgspec.ValidationError):
            return None

    def keep(self, edits: Edits) -> None:
        with suppress(OSError):
            # The standard library's JSON takes text that is not UTF-8.
            write_atomically(self._file, json.dumps(msgspec.to_builtins(edits)).encode())

    def discard(self) -> None:
        with suppress(OSError):
            self._file.unlink(missing_ok=True)
            os.removedirs(self._folder)


def carry_over(edits: Edits, fresh: Form) -> Form:
    """Makes the same edits in `fresh`, which differs from the form that was opened if the config has changed."""
    opened, typed = edits.opened, edits.form
    if opened == fresh:
        return typed
    return Form(
        fresh.upstream if typed.upstream == opened.upstream else typed.upstream,
        _carry_rows(opened.gates, typed.gates, fresh.gates, lambda row: row.name),
        _carry_rows(opened.locks, typed.locks, fresh.locks, lambda row: row.match),
        _carry_rows(opened.sensitive, typed.sensitive, fresh.sensitive, lambda row: row.pattern),
        _carry_rows(opened.lines, typed.lines, fresh.lines, lambda row: (row.path, row.line)),
        _carry_fields(opened.model, typed.model, fresh.model),
    )


def _carry_rows(
    opened: Sequence[AnyRow], typed: Sequence[AnyRow], fresh: Sequence[AnyRow], identity: Callable[[AnyRow], object]
) -> tuple[AnyRow, ...]:
    edited = {row.origin: row for row in typed}
    unmatched = list(opened)
    rows = []
    for row in fresh:
        old = next((old for old in unmatched if identity(old) == identity(row)), None)
        if old is None:
            rows.append(row)
            continue
        unmatched.remove(old)
        if old.origin in edited:
            rows.append(_carry_fields(old, edited[old.origin], row))
    # An edited row that the config no longer has comes back as a new one.
    for old in unmatched:
        if edited.get(old.origin, old) != old:
            rows.append(replace(edited[old.origin], origin=None))
    return (*rows, *(row for row in typed if row.origin is None))


def _carry_fields(opened: Fields, typed: Fields, fresh: Fields) -> Fields:
    changed = {name: value for name, value in asdict(typed).items() if value != getattr(opened, name)}
    return replace(fresh, **changed)
