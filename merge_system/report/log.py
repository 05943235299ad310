"""The ledger's runs, for a terminal and as JSON."""

from collections import Counter
from collections.abc import Iterator, Sequence

import msgspec
from click import style

from merge_system.history.ledger.entries import Operation, Record, RunHistory
from merge_system.report.terminal_layout import ACTORS, dim
from merge_system.text.display import count, one_line

_COLOURS = {"committed": "green", "open": "yellow", "undone": "red", "aborted": None}
_SHOWN = 30


def summary(history: RunHistory) -> str:
    """Files are counted once, by the last word on each."""
    operations = history.operations
    paths = {
        kind: {item.path for item in operations if item.kind == kind and item.path}
        for kind in ("resolve", "edit", "undo")
    }
    answerers = Counter({item.path: item.actor for item in operations if item.kind == "answer"}.values())
    vetoes, waived = ({item.choice for item in operations if item.kind == kind} for kind in ("veto", "waive"))
    parts = [
        f"{count(len(paths['resolve']), 'file')} settled by rules" * bool(paths["resolve"]),
        *(f"{number:,} answered by {ACTORS.get(actor, actor)}" for actor, number in answerers.most_common()),
        f"{len(paths['edit']):,} edited" * bool(paths["edit"]),
        count(len(vetoes), "veto", "vetoes") * bool(vetoes),
        f"{len(waived):,} waived" * bool(waived),
        f"{count(len(paths['undo']), 'file')} partly undone" * bool(paths["undo"]),
    ]
    return ", ".join(filter(None, parts)) or "nothing to settle"


def run_fields(history: RunHistory, *, detailed: bool) -> dict[str, object]:
    first = history.records[0]
    fields: dict[str, object] = msgspec.to_builtins(history.run)
    fields |= {"time": first.time, "user": first.user, "state": history.state, "commit": history.commit or None}
    return (
        fields | {"summary": summary(history)} | ({"records": msgspec.to_builtins(history.records)} if detailed else {})
    )


def render_runs(runs: Sequence[RunHistory]) -> Iterator[str]:
    for history in runs:
        first, state = history.records[0], style(history.state, fg=_COLOURS[history.state])
        commit = f" ({one_line(history.commit[:10])})" * bool(history.commit)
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
    place = item.path + (":{}-{}".format(*item.lines) if item.kind == "undo" and len(item.lines) == 2 else "")
    actor = "" if item.actor == "person" else f"by {item.actor} {item.name}".strip()
    what = ", ".join(filter(None, (item.choice[:10] if item.kind == "undo" else item.choice, actor)))
    return "  ".join(filter(None, (place, what + f": {item.reason}" * bool(item.reason) if what else item.reason)))
