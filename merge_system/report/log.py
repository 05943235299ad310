"""The ledger's runs, for a terminal and as JSON."""

from collections import Counter
from collections.abc import Iterator, Sequence

import msgspec
from click import style

from merge_system.history.ledger.entries import FIX_UNDONE, WAIVER_UNDONE, Operation, Record, RunHistory
from merge_system.report.actors import describe_actor
from merge_system.report.terminal_layout import dim
from merge_system.text.display import count, one_line

_COLOURS = {"committed": "green", "open": "yellow", "undone": "red", "aborted": None}
_SHOWN = 30


def summary(history: RunHistory) -> str:
    """Each file counts once. Where it was answered several times, the last answer counts."""
    operations = history.operations
    parts = []
    if settled := _paths(operations, "resolve"):
        parts.append(f"{count(len(settled), 'file')} settled by rules")
    answered_by = {item.path: item.actor for item in operations if item.kind == "answer"}
    for actor, number in Counter(answered_by.values()).most_common():
        parts.append(f"{number:,} answered by {describe_actor(actor)}")
    if edited := _paths(operations, "edit"):
        parts.append(f"{len(edited):,} edited")
    last_fixes = {item.choice: item.name for item in operations if item.kind == "fix"}
    if fixes := [name for name in last_fixes.values() if name != FIX_UNDONE]:
        parts.append(count(len(fixes), "repair"))
    if vetoes := {item.choice for item in operations if item.kind == "veto"}:
        parts.append(count(len(vetoes), "veto", "vetoes"))
    if waived := {item.choice for item in operations if item.kind == "waive"}:
        parts.append(f"{len(waived):,} waived")
    if undone := _paths(operations, "undo"):
        parts.append(f"{count(len(undone), 'file')} partly undone")
    return ", ".join(parts) or "nothing to settle"


def _paths(operations: Sequence[Operation], kind: str) -> set[str]:
    return {item.path for item in operations if item.kind == kind and item.path}


def run_fields(history: RunHistory, *, detailed: bool) -> dict[str, object]:
    first = history.records[0]
    fields: dict[str, object] = msgspec.to_builtins(history.run)
    fields |= {"time": first.time, "user": first.user, "state": history.state, "commit": history.commit or None}
    fields["summary"] = summary(history)
    if detailed:
        fields["records"] = msgspec.to_builtins(history.records)
    return fields


def render_runs(runs: Sequence[RunHistory]) -> Iterator[str]:
    for history in runs:
        first, state = history.records[0], style(history.state, fg=_COLOURS[history.state])
        commit = f" ({one_line(history.commit[:10])})" if history.commit else ""
        who = one_line(first.user.partition(" <")[0])
        name, ref = style(one_line(history.run.id), bold=True), one_line(history.run.ref)
        yield f"{name}  {_when(first)}  {ref}, by {who}: {state}{commit}"
        yield f"  {summary(history)}"


def render_run(history: RunHistory, *, everything: bool) -> Iterator[str]:
    yield from render_runs([history])
    for record in history.records:
        yield dim(f"\n{_when(record)}  {one_line(record.user)}  record {record.oid[:10]}")
        # What people did comes before the hundreds of files that rules settled.
        operations = sorted(record.operations, key=lambda item: item.actor in ("rule", "precedent"))
        shown = operations if everything else operations[:_SHOWN]
        yield from (f"  {item.kind:<8}{one_line(_describe(item))}" for item in shown)
        if len(shown) < len(operations):
            yield dim(f"  … and {len(operations) - len(shown):,} more (--all lists them)")


def _when(record: Record) -> str:
    return one_line(record.time[:16].replace("T", " ")) + " UTC"


def _describe(item: Operation) -> str:
    place, choice = item.path, item.choice
    if item.kind == "undo":
        choice = choice[:10]  # the id of the merge
        if len(item.lines) == 2:
            place += f":{item.lines[0]}-{item.lines[1]}"
    actor = "" if item.actor == "person" else f"by {item.actor} {item.name}".strip()
    if item.kind == "fix":
        actor = "undone" if item.name == FIX_UNDONE else ""
    if item.kind == "waive" and item.name == WAIVER_UNDONE:
        actor = "taken back"
    what = _join(", ", choice, actor)
    return _join("  ", place, _join(": ", what, item.reason))


def _join(separator: str, *parts: str) -> str:
    return separator.join(part for part in parts if part)
