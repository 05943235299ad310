"""Suggestions as a person edits them: plain text that may be unfinished or wrong."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from merge_system.config.settings import Config
from merge_system.config.upstream import Upstream
from merge_system.onboard.suggestions import SensitivePath, SuggestedGate, SuggestedLock, Suggestions

_NOT_CONFIGURED = "not in the config."


class Row(Struct, frozen=True, kw_only=True):
    """`origin` is the row's place when the page opened. It leads to the settings and comments that have no field."""

    origin: int | None = None


class GateRow(Row, frozen=True):
    on: bool = True
    name: str = ""
    command: str = ""
    parser: str = "exit_code"
    folder: str = ""
    link: str = ""
    setup: str = ""
    pattern: str = ""


class LockRow(Row, frozen=True):
    on: bool = True
    match: str = ""
    command: str = ""


class PathRow(Row, frozen=True):
    pattern: str = ""


class LineRow(Row, frozen=True):
    path: str = ""
    line: str = ""


class ModelRow(Struct, frozen=True):
    provider: Literal["", "anthropic", "openai"] = ""
    name: str = ""
    base_url: str = ""


class Form(Struct, frozen=True):
    upstream: str | None = None
    gates: tuple[GateRow, ...] = ()
    locks: tuple[LockRow, ...] = ()
    sensitive: tuple[PathRow, ...] = ()
    lines: tuple[LineRow, ...] = ()
    model: ModelRow = ModelRow()


def beside_config(found: Suggestions, config: Config) -> Suggestions:
    """The config's own entries, and after them, switched off, the suggested commands that it lacks."""
    gates = [SuggestedGate(gate) for gate in config.gates]
    for suggested in found.gates:
        if not any(gate.name == suggested.gate.name or gate.command == suggested.gate.command for gate in config.gates):
            gates.append(replace(suggested, off=_NOT_CONFIGURED))
    locks = [SuggestedLock(rule) for rule in config.lock_files]
    configured = {rule.match.lstrip("/") for rule in config.lock_files}
    for lock in found.lock_files:
        if lock.rule.match.lstrip("/") not in configured:
            locks.append(replace(lock, off=_NOT_CONFIGURED))
    sensitive = tuple(map(SensitivePath, config.sensitive.paths))
    upstream = upstream_name(config.usual_upstream)
    return Suggestions(upstream, tuple(gates), tuple(locks), sensitive, config.config_retention, config.model)


def upstream_name(upstream: Upstream | None) -> str | None:
    if upstream is None:
        return None
    if upstream.url:
        return f"{upstream.branch} of {upstream.url}"
    return f"{upstream.remote}/{upstream.branch}" if upstream.remote else upstream.branch


def prefill(found: Suggestions) -> Form:
    gates = [_gate_row(gate, origin) for origin, gate in enumerate(found.gates)]
    paths = [PathRow(path.pattern, origin=origin) for origin, path in enumerate(found.sensitive)]
    locks = []
    for origin, lock in enumerate(found.lock_files):
        locks.append(LockRow(not lock.off, lock.rule.match, lock.rule.command, origin=origin))
    lines: list[LineRow] = []
    for rule in found.retention:
        for line in rule.lines:
            lines.append(LineRow(rule.path, line, origin=len(lines)))
    model = ModelRow()
    if found.model:
        model = ModelRow(found.model.provider, found.model.name, found.model.base_url)
    return Form(found.upstream, tuple(gates), tuple(locks), tuple(paths), tuple(lines), model)


def _gate_row(suggested: SuggestedGate, origin: int) -> GateRow:
    gate = suggested.gate
    return GateRow(
        on=not suggested.off,
        name=gate.name,
        command=gate.command,
        parser=gate.parser,
        folder=gate.folder,
        link=", ".join(gate.link),
        setup=gate.setup,
        pattern=gate.pattern,
        origin=origin,
    )
