"""How a long computation says which stage it has reached."""

from collections.abc import Callable, Sequence

from merge_system.system.parallel import Item, Result, spread

Progress = Callable[[str], object]


def quiet(_stage: str) -> None:
    """Progress that nobody watches."""


def spread_counting(
    function: Callable[[Item], Result], items: Sequence[Item], progress: Progress, stage: str
) -> list[Result]:
    """As `spread`, and says how many items are done."""
    if not items:
        return []
    done = 0

    def show_count(more: int) -> None:
        nonlocal done
        done += more
        progress(f"{stage}: {done:,} of {len(items):,}")

    show_count(0)
    return spread(function, items, on_done=show_count)
