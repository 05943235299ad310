"""From an edited form to the suggestions to write, with a remark on each of its rows."""

import os
from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Literal, TypeVar
from urllib.parse import urlsplit

from msgspec import Struct
from msgspec.structs import asdict, replace

from merge_system.ai.model.endpoint import Endpoint
from merge_system.config.settings import Gate, LockFile, Model, Retention
from merge_system.onboard.detect import off_if_lacking
from merge_system.onboard.form import Form, GateRow, LineRow, LockRow, ModelRow, PathRow
from merge_system.onboard.missing_tools import describe_lacks, gate_lacks, lock_lacks, parser_lacks
from merge_system.onboard.project import Project
from merge_system.onboard.suggestions import SensitivePath, SuggestedGate, SuggestedLock, Suggestions
from merge_system.text.display import count
from merge_system.text.patterns import matcher

Row = TypeVar("Row")
Item = TypeVar("Item")
Tone = Literal["plain", "good", "warn", "bad"]

_SWITCHED_OFF = "switched off during set-up."
_MAX_FILES_SEARCHED = 200


class Remark(Struct, frozen=True):
    """A `bad` row is left out of the draft, and must be fixed before saving."""

    tone: Tone = "plain"
    text: str = ""


_READY = Remark("good", "Tools found")


class ConfigDraft(Struct, frozen=True):
    suggestions: Suggestions
    remarks: dict[str, list[Remark]]

    @property
    def faults(self) -> list[str]:
        return [remark.text for group in self.remarks.values() for remark in group if remark.tone == "bad"]


class Drafter:
    """Each row's method gives None for a blank row, and raises ValueError for one that no config can hold."""

    def __init__(self, project: Project, found: Suggestions) -> None:
        self._project, self._found = project, found
        self._matches = lru_cache(256)(lambda pattern: list(filter(matcher((pattern,)), project.files)))

    def draft(self, form: Form) -> ConfigDraft:
        remarks: dict[str, list[Remark]] = {}

        def read(name: str, rows: Iterable[Row], judge: Callable[[Row], tuple[Item, Remark] | None]) -> list[Item]:
            items, remarks[name] = [], []
            for row in rows:
                remark = Remark()
                try:
                    if judged := judge(row):
                        items.append(judged[0])
                        remark = judged[1]
                except ValueError as error:
                    remark = Remark("bad", str(error))
                remarks[name].append(remark)
            return items

        names = Counter(row.name.strip() for row in form.gates)
        gates = read("gates", form.gates, lambda row: self._gate(row, names))
        locks = read("locks", form.locks, self._lock)
        sensitive = read("sensitive", form.sensitive, self._sensitive)
        lines: dict[str, list[str]] = {}
        for row in read("lines", form.lines, self._line):
            lines.setdefault(row.path, []).append(row.line)
        retention = tuple(Retention(path, tuple(dict.fromkeys(wanted))) for path, wanted in lines.items())
        model = next(iter(read("model", [form.model], _model)), None)
        edited = Suggestions(form.upstream, tuple(gates), tuple(locks), tuple(sensitive), retention, model)
        if form.upstream == self._found.upstream:
            edited = replace(edited, upstream_section=self._found.upstream_section)
        # The form has no rows for these, so they are written as they were suggested.
        return ConfigDraft(replace(edited, regenerate=self._found.regenerate, answers=self._found.answers), remarks)

    def _gate(self, row: GateRow, names: Counter[str]) -> tuple[SuggestedGate, Remark] | None:
        name, command = row.name.strip(), row.command.strip()
        if not _is_filled({"a name": name, "a command": command}):
            return None
        if names[name] > 1:
            raise ValueError("Another gate has this name.")
        origin = None
        if row.origin is not None and 0 <= row.origin < len(self._found.gates):
            origin = self._found.gates[row.origin]
        edits = {"name": name, "command": command, "parser": row.parser, "folder": row.folder.strip() or "."}
        edits |= {"setup": row.setup.strip(), "pattern": row.pattern if row.parser == "regex" else ""}
        link = tuple(filter(None, map(str.strip, row.link.split(","))))
        gate = Gate(**{**(asdict(origin.gate) if origin else {}), **edits, "link": link})
        caution = origin.caution if origin and origin.gate.command == command else ""
        if not row.on:
            reason = off_if_lacking(self._project, gate, caution).off
            return SuggestedGate(gate, reason or _SWITCHED_OFF), Remark("plain", reason and f"Off: {reason}")
        if lacking := describe_lacks([*gate_lacks(self._project, gate), *parser_lacks(gate)]):
            return SuggestedGate(gate), Remark("warn", f"{lacking} A gate that cannot run vetoes the merge.")
        return SuggestedGate(gate), Remark("warn", f"Suggested off: {caution}") if caution else _READY

    def _lock(self, row: LockRow) -> tuple[SuggestedLock, Remark] | None:
        match, command = row.match.strip(), row.command.strip()
        if not _is_filled({"the lock file's name": match, "a command": command}):
            return None
        rule = LockFile(match, command)
        note = next((lock.note for lock in self._found.lock_files if lock.rule == rule), "")
        lacking = describe_lacks(lock_lacks(self._project, rule))
        if not row.on:
            return SuggestedLock(rule, lacking or _SWITCHED_OFF, note), Remark("plain", lacking and f"Off: {lacking}")
        lock = SuggestedLock(rule, "", note)
        if lacking:
            return lock, Remark("warn", lacking)
        return lock, Remark("plain", note) if note else _READY

    def _sensitive(self, row: PathRow) -> tuple[SensitivePath, Remark] | None:
        if not row.pattern.strip():
            return None
        pattern = row.pattern if row.pattern.endswith("\\ ") else row.pattern.strip()
        path = next((path for path in self._found.sensitive if path.pattern == pattern), SensitivePath(pattern))
        if not (files := self._matches(pattern.removeprefix("!"))):
            return path, Remark("warn", "Matches no tracked file today.")
        text = count(len(files), "file")
        if pattern.startswith("!"):
            text += " taken out"
        return path, Remark("plain", f"{text}: {path.note}" if path.note else text)

    def _line(self, row: LineRow) -> tuple[LineRow, Remark] | None:
        row = LineRow(row.path.strip().removeprefix("./"), row.line.strip())
        if not _is_filled({"a file": row.path, "the line": row.line}):
            return None
        matches = self._matches(row.path)
        paths = [row.path] if self._project.has(row.path) else matches
        if not paths:
            return row, Remark("warn", f"git tracks no file {row.path}, so this protects nothing.")
        # As the scanner does, ignore spacing and accept part of a line.
        wanted = " ".join(row.line.split())
        for path in paths[:_MAX_FILES_SEARCHED]:
            for number, line in enumerate(self._project.text(path).split("\n"), 1):
                if wanted in (squeezed := " ".join(line.split())):
                    return row, Remark("good", f"{'Line' if wanted == squeezed else 'Part of line'} {number} of {path}")
        if len(paths) > _MAX_FILES_SEARCHED:
            return row, Remark("warn", f"Not in the first {_MAX_FILES_SEARCHED} of {len(paths):,} matching files.")
        return row, Remark("warn", f"This line is not in {row.path} today, so it is not protected until you commit it.")


def _model(row: ModelRow) -> tuple[Model, Remark] | None:
    if not row.provider:
        return None
    if not row.name.strip():
        raise ValueError("Enter the model's name.")
    address = urlsplit(base_url := row.base_url.strip())
    if base_url and (address.scheme not in ("http", "https") or not address.hostname):
        raise ValueError("The address must start with http:// or https://, and name a host.")
    if "@" in address.netloc or address.query:
        raise ValueError("Leave passwords and parameters out of the address: the config is committed.")
    model = Model(row.provider, row.name.strip(), base_url)
    endpoint = Endpoint(model)
    text = f"Code excerpts will be sent to {urlsplit(endpoint.url).hostname}. "
    if key := endpoint.key_variable:
        text += f"The key comes from {key}, which is {'set' if key in os.environ else 'not set'} in this terminal."
    else:
        text += "It gets no key, unless you add key_env to the config."
    return model, Remark("warn", text)


def _is_filled(fields: dict[str, str]) -> bool:
    if not any(fields.values()):
        return False
    if missing := [label for label, value in fields.items() if not value]:
        raise ValueError(f"Enter {missing[0]}.")
    return True
