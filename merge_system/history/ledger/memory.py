"""The ledger as a memory of resolutions: reading it for a new merge, and forgetting."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from merge_system.decide.memory.recall import EarlierRun
from merge_system.decide.memory.resolved import Resolved
from merge_system.git.repo import Repo
from merge_system.git.trailers import Waiver
from merge_system.history.ledger.entries import Operation, RunHistory, RunId
from merge_system.history.ledger.store import append, read_ledger
from merge_system.text.names import is_under


def earlier_runs(repo: Repo) -> list[EarlierRun]:
    """Those that have ended and left something to remember, the last to end first."""
    runs = []
    for run in sorted(read_ledger(repo).runs, key=_end_time, reverse=True):
        files, waivers = remembered_files(run), remembered_waivers(run)
        if run.state == "open" or not (files or waivers):
            continue
        first = run.records[0]
        label = f"run {run.run.id} ({first.user.partition(' <')[0]}, {first.time[:10]})"
        undone = frozenset(item.path for item in run.operations if item.kind == "undo")
        runs.append(EarlierRun(label, run.run.fork, run.run.upstream, run.state, files, waivers, undone, first.shared))
    return runs


def _end_time(run: RunHistory) -> str:
    ends = [record for record in run.records if any(item.kind in ("apply", "abort") for item in record.operations)]
    return (ends or run.records)[-1].time


def remembered_files(run: RunHistory) -> dict[str, Resolved]:
    forgotten = {item.path for item in run.operations if item.kind == "forget" and not item.choice}
    return {path: file for path, file in run.files.items() if file.choice and path not in forgotten}


def remembered_waivers(run: RunHistory) -> list[Waiver]:
    forgotten = {item.choice for item in run.operations if item.kind == "forget"}
    return [waiver for waiver in run.waivers.values() if waiver.id not in forgotten]


def to_forget(repo: Repo, readings: Collection[str]) -> dict[RunId, list[Operation]]:
    """What one of `readings` names: a run, a waiver's id, or all that concerns a file or a folder."""
    runs = [run for run in read_ledger(repo).runs if run.state != "open"]
    named = [run for run in runs if run.run.id in readings]
    # A later run that used a resolution has a copy of it.
    conflicts = {(file.path, file.versions) for run in named for file in run.files.values()}
    ids = {*readings, *(name for run in named for name in run.waivers)}

    def forgetting(run: RunHistory) -> Iterator[Operation]:
        for path, file in remembered_files(run).items():
            if is_under(path, readings) or (path, file.versions) in conflicts:
                yield Operation("forget", "person", path=path)
        for waiver in remembered_waivers(run):
            if is_under(waiver.path, readings) or waiver.id in ids:
                yield Operation("forget", "person", path=waiver.path, choice=waiver.id)

    return {run.run: operations for run in runs if (operations := list(forgetting(run)))}


def forget(repo: Repo, forgotten: Mapping[RunId, Sequence[Operation]]) -> None:
    for run, operations in forgotten.items():
        append(repo, run, operations, ("HEAD", "HEAD"))
