"""Files that get in each other's way only now that both sides are together."""

from collections.abc import Iterator

from merge_system.plugin import ScanContext, ScanItem, hookimpl

from .copies import stale_copies
from .names import competing_names
from .sequences import check_sequences


@hookimpl
def scan(context: ScanContext) -> Iterator[ScanItem]:
    yield from competing_names(context)
    yield from check_sequences(context)
    yield from stale_copies(context)
