"""From an edited form to the entries to write, with a remark on each row and an error on each wrong field."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Generic, Literal, TypeVar
from urllib.parse import urlsplit

from msgspec import Struct
from msgspec.structs import replace

from merge_system.ai.model.endpoint import Endpoint
from merge_system.config.settings import Model, Retention
from merge_system.onboard.detect import off_if_lacking
from merge_system.onboard.form import Form, GateRow, LineRow, LockRow, ModelRow, PathRow, Row, prefill
from merge_system.onboard.missing_tools import describe_lacks, gate_lacks, lock_lacks, parser_lacks
from merge_system.onboard.project import Project
from merge_system.onboard.rows import WrongFields, read_gate, read_line, read_lock, read_model, read_pattern
from merge_system.onboard.suggestions import SensitivePath, SuggestedGate, SuggestedLock, Suggestions
from merge_system.text.display import count
from merge_system.text.patterns import matcher

AnyRow = TypeVar("AnyRow", bound=Row)
Item = TypeVar("Item")

_SWITCHED_OFF = "switched off during set-up."
_MAX_FILES_SEARCHED = 200


class Remark(Struct, frozen=True):
    """`errors` has what is wrong with each field, by its name. Those must be fixed before saving."""

    tone: Literal["plain", "good", "warn"] = "plain"
    text: str = ""
    errors: dict[str, str] = {}


_READY = Remark("good", "Tools found")


class Entry(Struct, Generic[Item], frozen=True):
    """`origin` is that of the row that it was read from."""

    origin: int | None
    item: Item


class ConfigDraft(Struct, frozen=True):
    """A row with an error is as it was when the page opened, or is left out if it is new."""

    upstream: str | None
    gates: list[Entry[SuggestedGate]]
    locks: list[Entry[SuggestedLock]]
    sensitive: list[Entry[SensitivePath]]
    lines: list[Entry[LineRow]]
    model: Model | None
    remarks: dict[str, list[Remark]]

    @property
    def errors(self) -> list[str]:
        errors: list[str] = []
        for group in self.remarks.values():
            for remark in group:
                errors += remark.errors.values()
        return errors


def suggestions_of(draft: ConfigDraft, found: Suggestions) -> Suggestions:
    """For a new config. What the form has no rows for stays as it was `found`."""
    lines: dict[str, list[str]] = {}
    for entry in draft.lines:
        lines.setdefault(entry.item.path, []).append(entry.item.line)
    return replace(
        found,
        upstream=draft.upstream,
        upstream_section=found.upstream_section if draft.upstream == found.upstream else None,
        gates=tuple(entry.item for entry in draft.gates),
        lock_files=tuple(entry.item for entry in draft.locks),
        sensitive=tuple(entry.item for entry in draft.sensitive),
        retention=tuple(Retention(path, tuple(dict.fromkeys(wanted))) for path, wanted in lines.items()),
        model=draft.model,
    )


class Drafter:
    """Each row's method gives None for a blank row, and raises WrongFields for one that no config may hold."""

    def __init__(self, project: Project, found: Suggestions) -> None:
        self._project, self._found = project, found
        self._lines = prefill(found).lines
        self._matches = lru_cache(256)(lambda pattern: list(filter(matcher((pattern,)), project.files)))

    def draft(self, form: Form) -> ConfigDraft:
        found = self._found
        names = Counter(row.name.strip() for row in form.gates if row.on)
        remarks: dict[str, list[Remark]] = {}
        gates, remarks["gates"] = _read_rows(form.gates, found.gates, lambda row, old: self._gate(row, old, names))
        locks, remarks["locks"] = _read_rows(form.locks, found.lock_files, self._lock)
        sensitive, remarks["sensitive"] = _read_rows(form.sensitive, found.sensitive, self._sensitive)
        lines, remarks["lines"] = _read_rows(form.lines, self._lines, self._line)
        model, remark = _model(form.model, found.model)
        remarks["model"] = [remark]
        return ConfigDraft(form.upstream, gates, locks, sensitive, lines, model, remarks)

    def _gate(
        self, row: GateRow, old: SuggestedGate | None, names: Counter[str]
    ) -> tuple[SuggestedGate, Remark] | None:
        gate = read_gate(row, old.gate if old else None, is_name_taken=row.on and names[row.name.strip()] > 1)
        if gate is None:
            return None
        caution = old.caution if old and old.gate.command == gate.command else ""
        if not row.on:
            reason = off_if_lacking(self._project, gate, caution).off
            return SuggestedGate(gate, reason or _SWITCHED_OFF), Remark("plain", reason and f"Off: {reason}")
        if lacking := describe_lacks([*gate_lacks(self._project, gate), *parser_lacks(gate)]):
            return SuggestedGate(gate), Remark("warn", f"{lacking} A gate that cannot run vetoes the merge.")
        return SuggestedGate(gate), Remark("warn", f"Suggested off: {caution}") if caution else _READY

    def _lock(self, row: LockRow, old: SuggestedLock | None) -> tuple[SuggestedLock, Remark] | None:
        rule = read_lock(row, old.rule if old else None)
        if rule is None:
            return None
        note = old.note if old and old.rule == rule else ""
        lacking = describe_lacks(lock_lacks(self._project, rule))
        if not row.on:
            return SuggestedLock(rule, lacking or _SWITCHED_OFF, note), Remark("plain", lacking and f"Off: {lacking}")
        lock = SuggestedLock(rule, "", note)
        if lacking:
            return lock, Remark("warn", lacking)
        return lock, Remark("plain", note) if note else _READY

    def _sensitive(self, row: PathRow, old: SensitivePath | None) -> tuple[SensitivePath, Remark] | None:
        pattern = read_pattern(row, old.pattern if old else "")
        if not pattern:
            return None
        path = old if old and old.pattern == pattern else SensitivePath(pattern)
        if not (files := self._matches(pattern.removeprefix("!"))):
            return path, Remark("warn", "Matches no tracked file today.")
        text = count(len(files), "file")
        if pattern.startswith("!"):
            text += " taken out"
        return path, Remark("plain", f"{text}: {path.note}" if path.note else text)

    def _line(self, row: LineRow, old: LineRow | None) -> tuple[LineRow, Remark] | None:
        line = read_line(row, old or LineRow())
        return (line, self._find_line(line)) if line else None

    def _find_line(self, row: LineRow) -> Remark:
        paths = [row.path] if self._project.has(row.path) else self._matches(row.path)
        if not paths:
            return Remark("warn", f"git tracks no file {row.path}, so this protects nothing.")
        # As the scanner does, ignore spacing and accept part of a line.
        wanted = " ".join(row.line.split())
        for path in paths[:_MAX_FILES_SEARCHED]:
            for number, line in enumerate(self._project.text(path).split("\n"), 1):
                if wanted in (squeezed := " ".join(line.split())):
                    return Remark("good", f"{'Line' if wanted == squeezed else 'Part of line'} {number} of {path}")
        if len(paths) > _MAX_FILES_SEARCHED:
            return Remark("warn", f"Not in the first {_MAX_FILES_SEARCHED} of {len(paths):,} matching files.")
        return Remark("warn", f"This line is not in {row.path} today, so it is not protected until you commit it.")


def _read_rows(
    rows: Sequence[AnyRow], before: Sequence[Item], read: Callable[[AnyRow, Item | None], tuple[Item, Remark] | None]
) -> tuple[list[Entry[Item]], list[Remark]]:
    entries, remarks = [], []
    by_origin: dict[int | None, Item] = dict(enumerate(before))
    for row in rows:
        old = by_origin.get(row.origin)
        try:
            item, remark = read(row, old) or (None, Remark())
        except WrongFields as wrong:
            item, remark = old, Remark(errors=wrong.errors)
        if item is not None:
            entries.append(Entry(row.origin, item))
        remarks.append(remark)
    return entries, remarks


def _model(row: ModelRow, old: Model | None) -> tuple[Model | None, Remark]:
    try:
        model = read_model(row, old)
    except WrongFields as wrong:
        return old, Remark(errors=wrong.errors)
    if model is None:
        return None, Remark()
    endpoint = Endpoint(model)
    text = f"Code excerpts will be sent to {urlsplit(endpoint.url).hostname}. "
    if key := endpoint.key_variable:
        text += f"The key comes from {key}, which is {'set' if key in os.environ else 'not set'} in this terminal."
    else:
        text += "It gets no key, unless you add key_env to the config."
    return model, Remark("warn", text)
