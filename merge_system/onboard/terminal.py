"""What `init`, `doctor` and `plugins` print."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import click

from merge_system.config.settings import CONFIG_PATH, StandingAnswer
from merge_system.onboard.doctor import SetupCheck
from merge_system.onboard.plugins import Plugin
from merge_system.onboard.suggestions import Suggestions
from merge_system.text.display import count, one_line

_COLOURS = {"ok": "green", "on": "green", "warning": "yellow", "off": "yellow", "problem": "red"}
_MAX_COLUMN = 44


def _columns(rows: Sequence[tuple[str, ...]]) -> Iterator[str]:
    safe = [[one_line(cell) for cell in row] for row in rows]
    widths = [min(_MAX_COLUMN, max(map(len, column))) for column in zip(*safe, strict=True)]
    for row in safe:
        cells = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        if colour := _COLOURS.get(row[0]):
            cells[0] = click.style(cells[0], fg=colour)
        yield "  ".join(cells).rstrip()


def _section(title: str, rows: Sequence[tuple[str, ...]]) -> list[str]:
    return [click.style(title, bold=True), *(f"  {line}" for line in _columns(rows)), ""] if rows else []


def next_command(upstream: str | None, named: Path | None = None) -> str:
    config = ["--config", str(named)] if named else []
    return shlex.join(["merge", upstream or "upstream/main", "--dry-run", *config])


def describe_backup(backup: Path) -> str:
    return f"A copy of the old config is in {one_line(str(backup))}"


def describe_init(suggestions: Suggestions, named: Path | None, backup: Path | None) -> str:
    def row(name: str, command: str, off: str) -> tuple[str, ...]:
        return ("off", name, off) if off else ("on", name, command)

    lines = [f"Wrote {one_line(str(named or CONFIG_PATH))}. Read it, and commit it."]
    if backup:
        lines.append(describe_backup(backup))
    lines.append("")
    gates = [row(item.gate.name, item.gate.command, item.off) for item in suggestions.gates]
    lines += _section("Gates", gates) or ["Found no tool to suggest as a gate. The file shows how to add one.", ""]
    for title, commands in (("Lock files", suggestions.lock_files), ("Generated files", suggestions.regenerate)):
        lines += _section(title, [row(item.rule.match, item.rule.command, item.off) for item in commands])
    answers = [row(_subject(item.rule), item.rule.answer, item.off) for item in suggestions.answers]
    lines += _section("Standing answers", answers)
    lines += _section("Sensitive paths", [(path.pattern, path.note) for path in suggestions.sensitive])
    if not suggestions.upstream:
        lines.append("Found no upstream branch. Add the remote (`git remote add upstream URL`), and fetch it.")
    return "\n".join([*lines, f"Next: {one_line(next_command(suggestions.upstream, named))}"])


def _subject(rule: StandingAnswer) -> str:
    return f"{rule.match}: {', '.join(rule.keys)}" if rule.keys else rule.match


def describe_checks(checks: Sequence[SetupCheck]) -> str:
    rows = [
        (check.status, check.name, f"{check.message.rstrip('.')}. {check.remedy}" if check.remedy else check.message)
        for check in checks
    ]
    statuses = [check.status for check in checks]
    totals = [count(statuses.count(status), status) for status in ("problem", "warning") if status in statuses]
    return "\n".join([*_columns(rows), "", f"{', '.join(totals) or 'All is well'}."])


def describe_plugins(found: Mapping[str, Sequence[Plugin]]) -> str:
    lines = []
    for kind, group in found.items():
        rows = [(item.name, item.origin, f"failed to load: {item.error}" if item.error else "") for item in group]
        lines += _section(kind.capitalize(), rows)
    return "\n".join(lines).rstrip()
