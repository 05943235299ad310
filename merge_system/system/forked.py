"""Sharing a call of `spread` with workers that are forked for it.

What a worker fails at is done again here, so an error is raised as it would be without them.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import chain

from merge_system.system.parallel import Item, OnDone, Result, become_worker, chunks
from merge_system.system.worker import Worker, WorkerFailed


def map_in_forks(
    function: Callable[[Item], Result], items: Sequence[Item], cores: int, on_done: OnDone
) -> list[Result]:
    parts = chunks(len(items), cores)

    def do(number: int) -> list[Result]:
        return [function(items[index]) for index in parts[number]]

    def help_out(queue: int) -> dict[int, list[Result]]:
        become_worker()
        return {number: do(number) for number in _take(queue)}

    with ExitStack() as stack:
        queue = _queue_of(len(parts))
        stack.callback(os.close, queue)
        workers = []
        with suppress(WorkerFailed):
            for _ in range(cores - 1):
                worker = Worker()
                stack.callback(worker.stop)
                worker.fork(help_out)
                worker.send(queue)
                workers.append(worker)
        done = {}
        counted = 0
        for number in _take(queue):
            done[number] = do(number)
            # The parts before it are done too, or soon will be.
            on_done(parts[number].stop - counted)
            counted = parts[number].stop
        for worker in workers:
            with suppress(WorkerFailed):
                done |= worker.receive()
    on_done(len(items) - counted)
    return list(chain.from_iterable(done[number] if number in done else do(number) for number in range(len(parts))))


def _queue_of(count: int) -> int:
    """A pipe with a byte for each part, so that only one process can take it."""
    reading, writing = os.pipe()
    os.write(writing, bytes(range(count)))
    os.close(writing)
    return reading


def _take(queue: int) -> Iterator[int]:
    while number := os.read(queue, 1):
        yield number[0]
