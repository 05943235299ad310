"""A person may make upstream's change to a file in the fork's copy of that file too."""

from pathlib import PurePosixPath
from typing import NamedTuple

from merge_system.plugin import Entry, ResultFile, ScanContext

from .deltas import plain_lines

_MIN_LINES = 5
_MIN_SHARE = 0.6


class Carried(NamedTuple):
    came: set[bytes]
    gone: set[bytes]


def carried_lines(context: ScanContext, file: ResultFile) -> Carried:
    """What upstream changed in the files of which this one is a copy. Empty for any other file."""
    carried = Carried(set(), set())
    if file.made_by != "person" or file.change.sub_kind != "added_by_fork":
        return carried
    copy = _lines(context, file.change.fork)
    suffix = PurePosixPath(file.path).suffix
    originals = [
        path
        for path, entry in context.base.items()
        if path.endswith(suffix) and context.upstream.get(path) not in (None, entry)
    ]
    context.blobs.prefetch(context.base[path] for path in originals)
    for path in originals:
        old = _lines(context, context.base[path])
        if len(old & copy) >= max(_MIN_LINES, _MIN_SHARE * len(old)):
            new = _lines(context, context.upstream[path])
            carried.came.update(plain_lines(new - old))
            carried.gone.update(plain_lines(old - new))
    return carried


def _lines(context: ScanContext, entry: Entry | None) -> set[bytes]:
    return set(map(bytes.strip, (context.blobs.read(entry) or b"").split(b"\n"))) - {b""}
