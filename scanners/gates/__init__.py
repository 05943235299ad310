"""Judging a result by the fork's own compilers and tests: only what is new counts."""

from collections.abc import Iterator

from merge_system.analysis.symbols.graph import ImportGraph
from merge_system.analysis.symbols.library import Library
from merge_system.plugin import Finding, GateContext, Note, NotRun, Reach, ScanItem, Unchecked, hookimpl
from merge_system.text.display import count


@hookimpl
def exercise(context: GateContext) -> Iterator[ScanItem]:
    """The cheapest gate first, and none after one that fails."""
    # Every run loads this module, and few have gates.
    from .causes import Causes
    from .verdict import GateJudge

    graph = _import_graph(context)
    causes = Causes(context, graph)
    stopped = ""
    passed = []
    found: list[Finding] = []
    for gate in context.runs.gates:
        if stopped:
            yield Unchecked("", f"gate {gate.name}: {stopped}")
            continue
        try:
            # If a stored run fails, it is forgotten and the gate is run once more: the cause may have passed.
            for _ in range(2):
                verdict = GateJudge(context, gate, graph, causes).verdict()
                blocked = context.blocks([*found, *verdict.findings])
                if not blocked or not context.runs.forget_failure(gate):
                    break
        except NotRun as reason:
            yield Unchecked("", f"gate {gate.name}: {reason}")
            continue
        yield from verdict.findings
        yield from verdict.remarks
        found += verdict.findings
        if blocked:
            stopped = f"waits for the gate {gate.name}"
        elif verdict.old_problems:
            passed.append(f"{gate.name} ({count(verdict.old_problems, 'old problem')})")
        else:
            passed.append(gate.name)
    if passed:
        yield Note(f"nothing new in {', '.join(passed)}")


def _import_graph(context: GateContext) -> ImportGraph:
    """Of the result, with the fork's files that it lacks: a test that imports a deleted file is related to it."""
    scan = context.scan
    library = scan.memo.setdefault(Library, Library(scan.blobs))
    uses = [(user, item.path) for item in context.found if isinstance(item, Reach) for user in item.users]
    return ImportGraph({**scan.fork, **scan.result}, library, uses=uses)
