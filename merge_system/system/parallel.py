"""Using every core for work that is one call per file.

Where it is safe, workers are forked: they share all that is loaded, and only results are copied. Elsewhere they are
spawned, and the function and its items are pickled too. Either way, what a worker changes stays in the worker.
"""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from merge_system.errors import MergeError

Item = TypeVar("Item")
Result = TypeVar("Result")
OnDone = Callable[[int], object]
"""Is told how many more items are done."""

_MAX_CORES = 8
_METHODS = ("spawn", "spawn-all", "none")
# The system's libraries on macOS do not survive a fork, and Windows has none.
_may_fork = sys.platform == "linux"
_is_worker = False


def spread(
    function: Callable[[Item], Result], items: Sequence[Item], *, worthwhile: bool, on_done: OnDone = lambda _: None
) -> list[Result]:
    """As `map`, on all cores if that is `worthwhile`. Within a worker, the worker does it all."""
    method = _method()
    cores = min(_usable_cores(), _MAX_CORES, len(items))
    # These modules are slow to import, and a small merge needs no worker.
    if method == "spawn-all":
        from merge_system.system.spawned import map_always_shared

        return map_always_shared(function, items, on_done)
    if worthwhile and cores > 1 and method == "spawn":
        from merge_system.system.spawned import map_with_help

        return map_with_help(function, items, cores, on_done)
    if worthwhile and cores > 1 and method == "fork":
        from merge_system.system.forked import map_in_forks

        return map_in_forks(function, items, cores, on_done)
    results = []
    for item in items:
        results.append(function(item))
        on_done(1)
    return results


def _method() -> str:
    if _is_worker:
        return "none"
    chosen = os.environ.get("MERGE_WORKERS")
    if not chosen:
        return "fork" if _may_fork else "spawn"
    if chosen not in _METHODS:
        raise MergeError(f"MERGE_WORKERS is '{chosen}'. Unset it, or use one of: {', '.join(_METHODS)}.")
    return chosen


def _usable_cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def stop_forking() -> None:
    """For a process that serves from threads: a fork would copy their locks while they are held."""
    global _may_fork
    _may_fork = False


def become_worker() -> None:
    global _is_worker
    _is_worker = True


def chunks(count: int, cores: int) -> list[range]:
    """The indices of `count` items, in enough parts that the cores finish at about the same time."""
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
