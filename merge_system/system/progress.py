"""How a long computation says which stage it has reached."""

import os
import threading
from collections.abc import Callable, Sequence

from merge_system.system.parallel import Item, Result, spread

Progress = Callable[[str], object]

_ONE_DONE = b"+"
_ALL_DONE = b"."


def quiet(_stage: str) -> None:
    """Progress that nobody watches."""


def spread_counting(
    function: Callable[[Item], Result], items: Sequence[Item], progress: Progress, stage: str
) -> list[Result]:
    """As `spread`, and says how many items are done. Workers tell that through a pipe, since they own no terminal."""
    if not items:
        return []
    reading, writing = os.pipe()

    def show_counts() -> None:
        done = 0
        while os.read(reading, 1) == _ONE_DONE:
            done += 1
            progress(f"{stage}: {done:,} of {len(items):,}")

    def work(item: Item) -> Result:
        result = function(item)
        os.write(writing, _ONE_DONE)
        return result

    progress(f"{stage}: 0 of {len(items):,}")
    counter = threading.Thread(target=show_counts, daemon=True)
    counter.start()
    try:
        return spread(work, items, worthwhile=True)
    finally:
        os.write(writing, _ALL_DONE)
        counter.join()
        os.close(reading)
        os.close(writing)
