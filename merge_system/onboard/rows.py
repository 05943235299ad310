"""From a row of the form to its setting. Every field is checked on its own, so that all errors show at once.

Each reader takes the setting that the row began as, and gives None for a blank row.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from msgspec.structs import asdict, replace

from merge_system.config.settings import Gate, LockFile, Model
from merge_system.onboard.form import GateRow, LineRow, LockRow, ModelRow, PathRow
from merge_system.onboard.shell import syntax_error
from merge_system.text.patterns import matcher


class WrongFields(Exception):
    def __init__(self, errors: dict[str, str]) -> None:
        self.errors = errors


class _Checks:
    """Collects the first error of each field of a row."""

    def __init__(self, row: GateRow | LockRow | PathRow | LineRow | ModelRow) -> None:
        self._errors: dict[str, str] = {}
        for name, typed in asdict(row).items():
            if isinstance(typed, str) and re.search("[\0\b\ud800-\udfff]", typed):
                self.refuse(name, "This holds a character that a config cannot hold. Type it again.")

    def refuse(self, name: str, error: str) -> None:
        self._errors.setdefault(name, error[0].upper() + error[1:])

    def require(self, name: str, value: str, what: str) -> None:
        if not value:
            self.refuse(name, f"Enter {what}.")

    def ask_shell(self, name: str, command: str) -> None:
        with self.field(name):
            if command and (error := syntax_error(command)):
                self.refuse(name, f"The shell cannot read this command: {error}")

    @contextmanager
    def field(self, name: str) -> Iterator[None]:
        """For the config's own checks, which raise ValueError."""
        try:
            yield
        except ValueError as error:
            self.refuse(name, str(error))

    def finish(self) -> None:
        if self._errors:
            raise WrongFields(self._errors)


def _tidy(typed: str, old: str) -> str:
    """A field that was not edited keeps its exact value, and a block of text keeps its last line end."""
    if typed == old:
        return old
    text = typed.strip()
    return f"{text}\n" if text and old.endswith("\n") else text


def read_gate(row: GateRow, old: Gate | None, *, is_name_taken: bool) -> Gate | None:
    old = old or Gate("", "")
    name, command, setup = _tidy(row.name, old.name), _tidy(row.command, old.command), _tidy(row.setup, old.setup)
    folder = _tidy(row.folder, old.folder) or "."
    link = old.link
    if row.link != ", ".join(old.link):
        link = tuple(filter(None, map(str.strip, row.link.split(","))))
    if not (name or command or setup or link):
        return None
    # The page hides the pattern once another parser is chosen.
    pattern = row.pattern if row.parser in ("regex", old.parser) else ""

    checks = _Checks(row)
    checks.require("name", name, "a name")
    if is_name_taken:
        checks.refuse("name", "Another gate has this name.")
    checks.require("command", command, "a command")
    if row.on:
        checks.ask_shell("command", command)
        checks.ask_shell("setup", setup)
    with checks.field("folder"):
        Gate(name, command, folder=folder)
    with checks.field("link"):
        Gate(name, command, link=link)
    with checks.field("pattern"):
        Gate(name, command, row.parser, pattern=pattern)
    checks.finish()
    gate = replace(old, name=name, command=command, setup=setup, folder=folder, link=link)
    return replace(gate, parser=row.parser, pattern=pattern)


def read_lock(row: LockRow, old: LockFile | None) -> LockFile | None:
    match = _tidy(row.match, old.match if old else "")
    command = _tidy(row.command, old.command if old else "")
    if not (match or command):
        return None
    checks = _Checks(row)
    checks.require("match", match, "the lock file's name")
    with checks.field("match"):
        matcher((match,))
    checks.require("command", command, "a command")
    if row.on:
        checks.ask_shell("command", command)
    checks.finish()
    return replace(old, match=match, command=command) if old else LockFile(match, command)


def read_pattern(row: PathRow, old: str) -> str:
    pattern = row.pattern if row.pattern.endswith("\\ ") else _tidy(row.pattern, old)
    checks = _Checks(row)
    with checks.field("pattern"):
        matcher((pattern,))
        matcher((pattern.removeprefix("!"),))
    checks.finish()
    return pattern


def read_line(row: LineRow, old: LineRow) -> LineRow | None:
    path = old.path if row.path == old.path else row.path.strip().removeprefix("./")
    line = _tidy(row.line, old.line)
    if not (path or line):
        return None
    checks = _Checks(row)
    checks.require("path", path, "a file")
    with checks.field("path"):
        matcher((path,))
    checks.require("line", line, "the line")
    checks.finish()
    return LineRow(path, line)


def read_model(row: ModelRow, old: Model | None) -> Model | None:
    if not row.provider:
        return None
    old = old or Model(row.provider, "")
    name, base_url = _tidy(row.name, old.name), _tidy(row.base_url, old.base_url)
    checks = _Checks(row)
    checks.require("name", name, "the model's name")
    if base_url and base_url != old.base_url:
        with checks.field("base_url"):
            _check_address(base_url)
    checks.finish()
    return replace(old, provider=row.provider, name=name, base_url=base_url)


def _check_address(url: str) -> None:
    address = urlsplit(url)
    if not url.startswith(("http://", "https://")) or not address.hostname or re.search(r"\s", url):
        raise ValueError("The address must start with http:// or https://, and name a host.")
    if "@" in address.netloc or address.query:
        raise ValueError("Leave passwords and parameters out of the address: the config is committed.")
