"""Running the slowest scanner in a second process, while this one resolves conflicts and runs the others.

That process hands over no findings, only the work that the scanner keeps in its memo. The scanner then runs here too,
and finds nearly all of it done, as in an open run. So a worker that fails costs time, and cannot change a result.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from msgspec.structs import replace

from merge_system.git.objects import Edits, difference, edited
from merge_system.plan.survey import Survey
from merge_system.plugin import ResultFile, ScanContext
from merge_system.scan.runner import run_scanners
from merge_system.system.memo import Memo, kept, kept_tables
from merge_system.system.parallel import load, worker_method

AHEAD_SCANNER = "reverse_impact"
# By the way in which workers start, in how many files the sides must differ to repay it.
_MIN_FILES = {"fork": 40, "spawn": 200, "spawn-all": 0}

_Tables = dict[str, dict[Any, Any]]


class _Request(NamedTuple):
    """A result, by how it differs from the worker's first. `contents` are those that git lacks, and are new to it."""

    edits: Edits
    contents: Sequence[bytes]
    reworked: Sequence[ResultFile]
    undecided: frozenset[str]
    wants_tables: bool


class LookAhead:
    """For the scans of one merge. Its worker ends at `end_look_ahead`, or else with this object or this process."""

    def __init__(self, method: str) -> None:
        from merge_system.system.worker import Worker  # a small merge needs none

        self._method = method
        self._worker = Worker()
        self._first: ScanContext | None = None
        self._sent: set[str] = set()
        self._unanswered = 0
        self._has_ended = False

    def prepare(self, context: ScanContext) -> None:
        """Scan a result that is much like the one to come."""
        self._attempt(partial(self._send, context, wants_tables=False))

    def begin(self, context: ScanContext) -> None:
        self._attempt(partial(self._send, context, wants_tables=True))

    def finish(self, memo: Memo) -> None:
        """Wait for the scan that has begun, and put its work in `memo`."""
        with load.using(0):
            self._attempt(partial(self._receive, memo))

    def end(self) -> None:
        self._has_ended = True
        if self._method != "fork" and self._first and not self._unanswered:
            self._worker.unload()
        self._worker.stop()
        load.forget_look_ahead()

    def _attempt(self, step: Callable[[], None]) -> None:
        from merge_system.system.worker import WorkerFailed

        try:
            if not self._has_ended:
                step()
        except WorkerFailed:
            self._has_ended = True
            self._worker.stop()
            if self._method == "spawn-all":
                raise

    def _send(self, context: ScanContext, *, wants_tables: bool) -> None:
        first = self._first or self._start(context)
        made = context.blobs.made
        contents = [made[oid] for oid in made.keys() - self._sent]
        self._sent.update(made)
        edits = difference(first.result, context.result)
        self._worker.send(_Request(edits, contents, context.reworked, context.undecided, wants_tables))
        self._unanswered += 1

    def _start(self, context: ScanContext) -> ScanContext:
        from merge_system.system.worker import pickled

        first = replace(context, shared={}, memo={})
        if self._method == "fork":
            self._worker.fork(partial(_scan, first))
        else:
            self._worker.load(pickled(partial(_scan, first)))
            self._unanswered += 1
        self._first = first
        self._sent.update(context.blobs.made)
        return first

    def _receive(self, memo: Memo) -> None:
        while self._unanswered:
            tables: _Tables | None = self._worker.receive()
            self._unanswered -= 1
            for name, entries in (tables or {}).items():
                kept(memo, name).update(entries)


def _scan(first: ScanContext, request: _Request) -> _Tables | None:
    """In the worker. A large answer would keep it waiting until that is read, so there is none unless it is wanted."""
    for content in request.contents:
        first.blobs.add(content)
    result = edited(first.result, request.edits)
    context = replace(first, result=result, reworked=request.reworked, undecided=request.undecided, shared={})
    load.become_look_ahead()
    with load.using(1):
        run_scanners(context, (AHEAD_SCANNER,))
    return kept_tables(first.memo).take_new() if request.wants_tables else None


def offer_look_ahead(survey: Survey) -> LookAhead | None:
    """For the merge's scans from now on, unless it is small."""
    method = worker_method()
    if method == "none" or len(survey.files) < _MIN_FILES[method]:
        return None
    ahead = survey.scan_memo[LookAhead] = LookAhead(method)
    return ahead


def end_look_ahead(memo: Memo) -> None:
    if ahead := memo.pop(LookAhead, None):
        ahead.end()
