"""Sharing a call of `spread` with spawned workers. Once started, they serve the whole command.

A new Python is slow to start, so this process never waits for one: it works through the items itself, and each worker
joins in when it is ready. What a worker fails at is done again here, so an error is raised as it would be without them.
"""

import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from merge_system.system.parallel import Item, OnDone, Result, chunks
from merge_system.system.worker import Worker, WorkerFailed, pickled

# How long this process works alone, to learn how long the rest will take.
_TRIAL_SECONDS = 0.1
# How much must be left to repay starting workers, or sending the job to those that run.
_START_SECONDS = 1.0
_SEND_SECONDS = 0.3

_inboxes: list[queue.SimpleQueue["_Job"]] = []


class _Job:
    """Chunks of items, which this process and each worker's thread take in turn."""

    def __init__(self, function: Callable[[Any], Any], items: Sequence[Any], cores: int) -> None:
        self._function, self._items = function, items
        self._finished: queue.SimpleQueue[tuple[range, list[Any] | WorkerFailed]] = queue.SimpleQueue()
        self._waiting = deque(chunks(len(items), cores))
        self._results: dict[int, Any] = {}
        self._pickled = b""
        self.failure: Exception | None = None

    def share(self, workers: int) -> None:
        try:
            self._pickled = pickled((self._function, self._items))
        except Exception as error:
            self.failure = error
            return
        while len(_inboxes) < workers:
            inbox: queue.SimpleQueue[_Job] = queue.SimpleQueue()
            threading.Thread(target=_feed_worker, args=(inbox,), daemon=True).start()
            _inboxes.append(inbox)
        for inbox in _inboxes[:workers]:
            inbox.put(self)

    def _take_chunks(self) -> Iterator[range]:
        with suppress(IndexError):
            while True:
                yield self._waiting.popleft()

    def _do_here(self, chunk: range) -> list[Any]:
        return [self._function(self._items[index]) for index in chunk]

    def work_in(self, worker: Worker) -> None:
        """On the worker's thread. A chunk is taken only when the worker can start on it."""
        if not self._waiting:
            return
        try:
            worker.load(self._pickled)
        except WorkerFailed as failure:
            self._finished.put((range(0), failure))
            return
        for chunk in self._take_chunks():
            try:
                self._finished.put((chunk, worker.run(chunk)))
            except WorkerFailed as failure:
                self._finished.put((chunk, failure))
                return
        worker.unload()

    def work_here(self, on_done: OnDone) -> None:
        for chunk in self._take_chunks():
            self._finished.put((chunk, self._do_here(chunk)))
            while not self._finished.empty():
                self._collect(on_done)

    def _collect(self, on_done: OnDone) -> None:
        # On Windows, Ctrl-C cannot interrupt a wait that has no end.
        try:
            chunk, results = self._finished.get(timeout=0.2)
        except queue.Empty:
            return
        if isinstance(results, WorkerFailed):
            self.failure = results
            results = self._do_here(chunk)
        self._results.update(zip(chunk, results, strict=True))
        on_done(len(chunk))

    def results(self, on_done: OnDone) -> list[Any]:
        """Waits for the workers. If one has failed, what none has taken is done here."""
        while len(self._results) < len(self._items):
            self._collect(on_done)
            if self.failure:
                self.work_here(on_done)
        return [self._results[index] for index in range(len(self._items))]

    def cancel(self) -> None:
        self._waiting.clear()


def _feed_worker(inbox: queue.SimpleQueue[_Job]) -> None:
    worker = Worker()
    while True:
        inbox.get().work_in(worker)


def map_with_help(
    function: Callable[[Item], Result], items: Sequence[Item], cores: int, on_done: OnDone
) -> list[Result]:
    # The trial starts from the end, since callers put the largest items first, and no worker runs beside it.
    left = list(items)
    last: deque[Result] = deque()
    start = time.monotonic()
    while left and not _repays(time.monotonic() - start, len(last), len(left)):
        last.appendleft(function(left.pop()))
        on_done(1)
    if not left:
        return list(last)
    job = _Job(function, left, cores)
    try:
        job.share(min(cores, len(left)) - 1)
        job.work_here(on_done)
        return [*job.results(on_done), *last]
    finally:
        job.cancel()


def _repays(seconds: float, done: int, left: int) -> bool:
    if seconds < _TRIAL_SECONDS or not done or left < 2:
        return False
    return seconds / done * left > (_SEND_SECONDS if _inboxes else _START_SECONDS)


def map_always_shared(function: Callable[[Item], Result], items: Sequence[Item], on_done: OnDone) -> list[Result]:
    """For tests: however little the work is, and it is an error if it can be done only in this process."""
    if not items:
        return []
    last = []
    if len(items) > 1:
        # As the trial does, this fills the function's caches before it is pickled.
        last.append(function(items[-1]))
        on_done(1)
        items = items[:-1]
    job = _Job(function, items, 2)
    try:
        job.share(2)
        results = job.results(on_done)
    finally:
        job.cancel()
    if job.failure:
        raise job.failure
    return [*results, *last]
