"""Using every core for work that is one call per file."""

import os
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_MAX_WORKERS = 8
_may_fork = True
_jobs: list[Callable[[int], object]] = []


def spread(function: Callable[[Item], Result], items: Sequence[Item], *, worthwhile: bool) -> list[Result]:
    """As `map`. Workers are forked, so they share all that is loaded, and only results are copied.

    Forking is safe on Linux alone; elsewhere, and within a worker, this process does the work.
    """
    workers = 1
    if sys.platform == "linux":
        workers = min(len(os.sched_getaffinity(0)), _MAX_WORKERS, len(items))
    if workers < 2 or not (worthwhile and _may_fork):
        return list(map(function, items))
    import multiprocessing  # slow to import, and a small merge needs no worker
    from concurrent.futures import ProcessPoolExecutor

    if multiprocessing.parent_process():
        return list(map(function, items))
    _jobs.append(lambda index: function(items[index]))
    try:
        with ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _follow_parent) as pool:
            chunk = max(1, len(items) // (workers * 16))
            return list(pool.map(_run, range(len(items)), chunksize=chunk))  # type: ignore[arg-type]
    finally:
        _jobs.pop()


def stop_forking() -> None:
    """For a process that serves from threads: a fork would copy their locks while they are held."""
    global _may_fork
    _may_fork = False


def batches(sizes: Mapping[Item, int], count: int) -> list[list[Item]]:
    """At most `count` groups of like size, for work that reads its input in bulk. The largest items start first."""
    found: list[list[Item]] = []
    limit = sum(sizes.values()) // count + 1
    room = 0
    for item in sorted(sizes, key=sizes.__getitem__, reverse=True):
        if room <= 0:
            found.append([])
            room = limit
        found[-1].append(item)
        room -= sizes[item]
    return found


def _follow_parent() -> None:
    """A worker ends without a word at Ctrl-C, and does not outlive a parent that is killed."""
    import multiprocessing
    import signal
    import threading

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)

    def watch(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if (parent := multiprocessing.parent_process()) and parent.pid:
        threading.Thread(target=watch, args=(parent.pid,), daemon=True).start()


def _run(index: int) -> object:
    return _jobs[-1](index)
