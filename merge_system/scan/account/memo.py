"""Work on one file is done once, however many results of the merge are scanned."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from merge_system.git.objects import Entry
from merge_system.plugin import ScanContext
from merge_system.system.memo import kept
from merge_system.system.parallel import spread

Item = TypeVar("Item")
Result = TypeVar("Result")

_PARALLEL_BYTES = 300_000


def once_each(
    context: ScanContext, job: str, function: Callable[[Item], Result], items: Mapping[Item, Entry | None]
) -> dict[Item, Result]:
    """An item must name all that `function` depends on. Its entry tells how much work it is."""
    known: dict[Item, Result] = kept(context.memo, job)
    new = [item for item in items if item not in known]
    size = sum(len(context.blobs.content(items[item])) for item in new)
    known.update(zip(new, spread(function, new, worthwhile=size > _PARALLEL_BYTES), strict=True))
    return {item: known[item] for item in items}
