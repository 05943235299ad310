"""Suggestions as a person edits them: plain text that may be unfinished or wrong."""

from typing import Literal

from msgspec import Struct

from merge_system.onboard.suggestions import SuggestedGate, Suggestions


class GateRow(Struct, frozen=True):
    """`origin` is the place of the suggestion that it began as, which keeps the settings that have no field."""

    on: bool = True
    name: str = ""
    command: str = ""
    parser: str = "exit_code"
    folder: str = ""
    link: str = ""
    setup: str = ""
    pattern: str = ""
    origin: int | None = None


class LockRow(Struct, frozen=True):
    on: bool = True
    match: str = ""
    command: str = ""


class PathRow(Struct, frozen=True):
    pattern: str = ""


class LineRow(Struct, frozen=True):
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


def prefill(found: Suggestions) -> Form:
    gates = (_gate_row(item, index) for index, item in enumerate(found.gates))
    locks = (LockRow(not lock.off, lock.rule.match, lock.rule.command) for lock in found.lock_files)
    return Form(found.upstream, tuple(gates), tuple(locks), tuple(PathRow(path.pattern) for path in found.sensitive))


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
