"""The ledger as a memory of resolutions: reading it for a new merge, and forgetting."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from merge_system.decide.memory.recall import EarlierRun
from merge_system.decide.memory.resolved import Resolved
from merge_system.git.repo import Repo
from merge_system.git.trailers import Waiver
from merge_system.history.ledger.entries import Operation, RunHistory, RunId
from merge_system.history.ledger.store import append, read_ledger
from merge_system.text.names import is_under


def earlier_runs(repo: Repo) -> list[EarlierRun]:
    """Those that have ended and left something to remember, the last to end first."""
    ended = [run for run in read_ledger(repo).runs if run.state != "open"]
    forgotten = _Forgotten(ended)
    runs = []
    for run in sorted(ended, key=_end_time, reverse=True):
        files, waivers = forgotten.files_left(run), forgotten.waivers_left(run)
        if not files and not waivers:
            continue
        first, sides = run.records[0], (run.run.fork, run.run.upstream)
        label = f"run {run.run.id} ({first.user.partition(' <')[0]}, {first.time[:10]})"
        undone = frozenset(item.path for item in run.operations if item.kind == "undo")
        runs.append(EarlierRun(label, *sides, run.state, files, waivers, undone, first.shared, run.commit))
    return runs


def _end_time(run: RunHistory) -> str:
    kinds = ("apply", "abort", "undo")
    ends = [record for record in run.records if any(item.kind in kinds for item in record.operations)]
    return (ends or run.records)[-1].time


class _Forgotten:
    """Forgetting goes by the conflict, because a run that used a resolution has a copy, perhaps in another clone."""

    def __init__(self, runs: Iterable[RunHistory]) -> None:
        # For a waiver's id or a conflict, when it was last forgotten.
        self._times: dict[object, str] = defaultdict(str)
        for run in runs:
            for record in run.records:
                for item in record.operations:
                    if item.kind == "forget":
                        self._note(item.choice or _conflict(run.files.get(item.path)), record.time)

    def _note(self, key: object, time: str) -> None:
        self._times[key] = max(self._times[key], time)

    def files_left(self, run: RunHistory) -> dict[str, Resolved]:
        given = {file.path: record.time for record in run.records for file in record.files}
        files = {}
        for path, file in run.files.items():
            time = self._times[_conflict(file)]
            is_forgotten = time > given[path] or (time and file.source == "remembered")
            if file.choice and not is_forgotten:
                files[path] = file
        return files

    def waivers_left(self, run: RunHistory) -> list[Waiver]:
        given: dict[str, str] = {}
        for record in run.records:
            given |= {item.choice: record.time for item in record.operations if item.kind == "waive"}
        return [waiver for waiver in run.waivers.values() if given[waiver.id] > self._times[waiver.id]]


def _conflict(file: Resolved | None) -> object:
    return (file.path, file.versions) if file else None


def to_forget(repo: Repo, readings: Collection[str]) -> dict[RunId, list[Operation]]:
    """What one of `readings` names: a run, a waiver's id, or all that concerns a file or a folder."""
    runs = [run for run in read_ledger(repo).runs if run.state != "open"]
    forgotten = _Forgotten(runs)

    def forgetting(run: RunHistory) -> Iterator[Operation]:
        is_named = run.run.id in readings
        for path in forgotten.files_left(run):
            if is_named or is_under(path, readings):
                yield Operation("forget", "person", path=path)
        for waiver in forgotten.waivers_left(run):
            if is_named or is_under(waiver.path, readings) or waiver.id in readings:
                yield Operation("forget", "person", path=waiver.path, choice=waiver.id)

    return {run.run: operations for run in runs if (operations := list(forgetting(run)))}


def forget(repo: Repo, forgotten: Mapping[RunId, Sequence[Operation]]) -> None:
    for run, operations in forgotten.items():
        append(repo, run, operations, ("HEAD", "HEAD"))
