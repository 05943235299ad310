"""Sharing a call of `spread` with spawned workers. Once started, they serve the whole command.

A new Python is slow to start, so this process never waits for one: it works through the items itself, and each worker
joins in when it is ready. What a worker fails at is done again here, so an error is raised as it would be without them.
"""

import queue
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from merge_system.system.parallel import Item, OnDone, Result, become_worker, chunks
from merge_system.system.worker import Worker, WorkerFailed, pickled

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
            self._pickled = pickled(partial(_run_chunk, self._function, self._items))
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
            worker.receive()
        except WorkerFailed as failure:
            self._finished.put((range(0), failure))
            return
        for chunk in self._take_chunks():
            try:
                worker.send(chunk)
                self._finished.put((chunk, worker.receive()))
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


def _run_chunk(function: Callable[[Item], Result], items: Sequence[Item], chunk: range) -> list[Result]:
    """In a worker."""
    become_worker()
    return [function(items[index]) for index in chunk]


def _feed_worker(inbox: queue.SimpleQueue[_Job]) -> None:
    worker = Worker()
    while True:
        inbox.get().work_in(worker)


def repays(seconds_left: float) -> bool:
    return seconds_left > (_SEND_SECONDS if _inboxes else _START_SECONDS)


def map_with_help(
    function: Callable[[Item], Result], items: Sequence[Item], cores: int, on_done: OnDone
) -> list[Result]:
    job = _Job(function, items, cores)
    try:
        job.share(cores - 1)
        job.work_here(on_done)
        return job.results(on_done)
    finally:
        job.cancel()


def map_always_shared(function: Callable[[Item], Result], items: Sequence[Item], on_done: OnDone) -> list[Result]:
    """For tests: the workers do it all, and it is an error if it can be done only in this process."""
    job = _Job(function, items, 2)
    try:
        job.share(2)
        results = job.results(on_done)
    finally:
        job.cancel()
    if job.failure:
        raise job.failure
    return results
