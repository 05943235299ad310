"""Using every core for work that is one call per file.

Where it is safe, workers are forked: they share all that is loaded, and only results are copied. Elsewhere they are
spawned, and the function and its items are pickled too. Either way, what a worker changes stays in the worker.
"""

import mmap
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from time import monotonic
from typing import TypeVar

from merge_system.errors import MergeError

Item = TypeVar("Item")
Result = TypeVar("Result")
OnDone = Callable[[int], object]
"""Is told how many more items are done."""

_MAX_CORES = 8
_METHODS = ("spawn", "spawn-all", "none")
# How long this process works alone, to learn how long the rest will take.
_TRIAL_SECONDS = 0.015
# How much must be left to repay a fork.
_FORK_SECONDS = 0.12
# The system's libraries on macOS do not survive a fork, and Windows has none.
_may_fork = sys.platform == "linux"
_is_worker = False


class _Load:
    """How many cores are in use. The command and its look-ahead each write one byte of memory that they share."""

    def __init__(self) -> None:
        self._in_use = mmap.mmap(-1, 2)
        self._own = 0
        self._in_use[self._own] = 1

    def become_look_ahead(self) -> None:
        self._own = 1

    @property
    def idle_cores(self) -> int:
        return _usable_cores() - sum(self._in_use[:])

    @contextmanager
    def using(self, cores: int) -> Iterator[None]:
        before = self._in_use[self._own]
        self._in_use[self._own] = cores
        try:
            yield
        finally:
            self._in_use[self._own] = before

    def forget_look_ahead(self) -> None:
        """It may have been ended in the middle of its work."""
        self._in_use[1] = 0


load = _Load()


class _Pace:
    """The slowest item is left out, since it has usually loaded a grammar."""

    def __init__(self, size: int) -> None:
        self._left = size
        self._size, self._seconds = 0, 0.0
        self._slowest = (0.0, 0)

    def add(self, size: int, seconds: float) -> None:
        self._left -= size
        self._size += size
        self._seconds += seconds
        self._slowest = max(self._slowest, (seconds, size))

    @property
    def seconds_left(self) -> float:
        """Zero until that is known."""
        seconds, size = self._seconds - self._slowest[0], self._size - self._slowest[1]
        return seconds / size * self._left if seconds > _TRIAL_SECONDS else 0


def spread(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    *,
    size: Callable[[Item], int] = lambda _: 0,
    on_done: OnDone = lambda _: None,
) -> list[Result]:
    """As `map`. This process starts on the smallest items, and workers join once enough is seen to be left.

    `size` is in proportion to an item's work. Within a worker, the worker does it all.
    """
    method = worker_method()
    sizes = [size(item) + 1 for item in items]
    left = sorted(range(len(items)), key=sizes.__getitem__, reverse=True)
    results: dict[int, Result] = {}
    pace = _Pace(sum(sizes))
    while left and not _is_time_to_share(method, pace.seconds_left, len(results), len(left)):
        index, start = left.pop(), monotonic()
        results[index] = function(items[index])
        pace.add(sizes[index], monotonic() - start)
        on_done(1)
    if left:
        results.update(zip(left, _share(method, function, [items[index] for index in left], on_done), strict=True))
    return [results[index] for index in range(len(items))]


def _is_time_to_share(method: str, seconds_left: float, done: int, left: int) -> bool:
    if method == "spawn-all":
        # As in a real run, the function's caches are filled before it is pickled.
        return done > 0 or left == 1
    if method == "none" or left < 2 or seconds_left < _FORK_SECONDS:
        return False
    if method == "fork":
        return load.idle_cores > 0
    from merge_system.system.spawned import repays  # slow to import, and a small merge needs no worker

    return repays(seconds_left)


def _share(method: str, function: Callable[[Item], Result], items: Sequence[Item], on_done: OnDone) -> list[Result]:
    if method == "fork":
        from merge_system.system.forked import map_in_forks

        cores = min(max(load.idle_cores, 0) + 1, len(items))
        with load.using(cores):
            return map_in_forks(function, items, cores, on_done)
    from merge_system.system.spawned import map_always_shared, map_with_help

    if method == "spawn-all":
        return map_always_shared(function, items, on_done)
    return map_with_help(function, items, min(_usable_cores(), len(items)), on_done)


def worker_method() -> str:
    """One of `_METHODS`, or "fork"."""
    chosen = os.environ.get("MERGE_WORKERS")
    if chosen and chosen not in _METHODS:
        raise MergeError(f"MERGE_WORKERS is '{chosen}'. Unset it, or use one of: {', '.join(_METHODS)}.")
    if _is_worker or (_usable_cores() == 1 and chosen != "spawn-all"):
        return "none"
    if chosen:
        return chosen
    # A fork would copy a lock that a pool's thread holds.
    is_alone = all(thread.daemon or thread is threading.current_thread() for thread in threading.enumerate())
    return "fork" if _may_fork and is_alone else "spawn"


def _usable_cores() -> int:
    if sys.platform == "linux":
        return min(len(os.sched_getaffinity(0)), _MAX_CORES)
    return min(os.cpu_count() or 1, _MAX_CORES)


def stop_forking() -> None:
    """For a process that serves from threads: a fork would copy their locks while they are held."""
    global _may_fork
    _may_fork = False


def become_worker() -> None:
    global _is_worker
    _is_worker = True


def end_quietly_at_signals() -> None:
    """For a forked process, which has its parent's handlers."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)


def chunks(count: int, cores: int) -> list[range]:
    """The indices of `count` items, in enough parts that the cores finish at about the same time. At most 256."""
    size = max(1, count // (cores * 16))
    return [range(start, min(start + size, count)) for start in range(0, count, size)]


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
