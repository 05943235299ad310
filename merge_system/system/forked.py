"""Workers that are forked for one call of `spread`."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from typing import Any

from merge_system.system.parallel import Item, OnDone, Result, become_worker, chunks

# The workers inherit this, so it is never pickled.
_jobs: list[Callable[[int], Any]] = []


def map_in_forks(
    function: Callable[[Item], Result], items: Sequence[Item], cores: int, on_done: OnDone
) -> list[Result]:
    _jobs.append(lambda index: function(items[index]))
    pool = ProcessPoolExecutor(cores, multiprocessing.get_context("fork"), _follow_parent, (os.getpid(),))
    try:
        futures = [pool.submit(_run, chunk) for chunk in chunks(len(items), cores)]
        for future in as_completed(futures):
            on_done(len(future.result()))
        return [result for future in futures for result in future.result()]
    finally:
        pool.shutdown(cancel_futures=True)
        _jobs.pop()


def _follow_parent(parent: int) -> None:
    """A worker ends without a word at Ctrl-C, and does not outlive a parent that is killed."""
    become_worker()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _run(chunk: range) -> list[Any]:
    return [_jobs[-1](index) for index in chunk]
