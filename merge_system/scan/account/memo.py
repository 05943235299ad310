"""Work is done once, however many results of the merge are scanned. What it gives must be plain data."""

import hashlib
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import TypeVar

from merge_system.git.objects import Blobs, Entry
from merge_system.plugin import FileChange, ResultFile, ScanContext
from merge_system.system.memo import kept
from merge_system.system.parallel import spread

Item = TypeVar("Item")
Result = TypeVar("Result")

Entries = Sequence[Entry | None]


def once(context: ScanContext, job: str, make: Callable[[], Result], key: Hashable = None) -> Result:
    """`key` must name all that `make` learns of the result. The sides, their history and the config never change."""
    known: dict[Hashable, Result] = kept(context.memo, job)
    if key not in known:
        known[key] = make()
    return known[key]


def once_each(
    context: ScanContext,
    job: str,
    function: Callable[[Item], Result],
    items: Mapping[Item, Entries],
    *,
    is_slow: bool = False,
) -> dict[Item, Result]:
    """As `once`, with each item as a key. The new ones are done `in_bulk`."""
    known: dict[Item, Result] = kept(context.memo, job)
    new = {item: entries for item, entries in items.items() if item not in known}
    known.update(zip(new, in_bulk(context.blobs, function, new, is_slow=is_slow), strict=True))
    return {item: known[item] for item in items}


def in_bulk(
    blobs: Blobs, function: Callable[[Item], Result], items: Mapping[Item, Entries], *, is_slow: bool
) -> list[Result]:
    """Each item has the entries that `function` reads for it.

    Work that `is_slow` is shared among workers, if there is enough of it. An item's last entry tells how much it is.
    """
    if not items:
        return []
    blobs.prefetch(entry for entries in items.values() for entry in entries)
    if not is_slow:
        return list(map(function, items))
    return spread(function, list(items), size=lambda item: len(blobs.content(items[item][-1])))


def digest(value: object) -> bytes:
    """A short key for plain data. A set must be sorted first, or equal ones may get two keys."""
    return hashlib.blake2b(ascii(value).encode(), digest_size=16).digest()


def entries_of(file: ResultFile) -> Entries:
    return *file.change.versions, file.result


def changed_by_both(context: ScanContext) -> dict[str, FileChange]:
    """The files of category C."""
    changes = context.changes
    paths = once(context, "changed by both", lambda: [path for path in changes if changes[path].category == "C"])
    return {path: changes[path] for path in paths}
