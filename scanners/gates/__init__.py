"""Judging a result by the fork's own compilers and tests: only what is new counts."""

from collections.abc import Iterator

from merge_system.plugin import Finding, GateContext, Note, NotRun, ScanItem, Unchecked, hookimpl
from merge_system.text.display import count


@hookimpl
def exercise(context: GateContext) -> Iterator[ScanItem]:
    """The cheapest gate first, and none after one that fails."""
    # Every run loads this module, and few have gates.
    from .causes import Causes
    from .graph import ImportGraph
    from .verdict import GateVerdict

    graph = ImportGraph(context)
    causes = Causes(context, graph)
    stopped = ""
    passed = []
    found: list[Finding] = []
    for gate in context.runs.gates:
        try:
            if stopped:
                raise NotRun(stopped)
            for _ in range(2):
                verdict = GateVerdict(context, gate, graph, causes)
                items = verdict.items()
                own = [item for item in items if isinstance(item, Finding)]
                if not (blocked := context.blocks([*found, *own])) or not context.runs.forget_failure(gate):
                    break
        except NotRun as reason:
            yield Unchecked("", f"gate {gate.name}: {reason}")
            continue
        yield from items
        found += own
        if blocked:
            stopped = f"waits for the gate {gate.name}"
        else:
            passed.append(gate.name + f" ({count(verdict.old, 'old problem')})" * bool(verdict.old))
    if passed:
        yield Note(f"nothing new in {', '.join(passed)}")
