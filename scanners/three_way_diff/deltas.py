"""The lines that one commit took out of a file and put in, in the form in which losses are told."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from merge_system.plugin import Blobs, Entry, Touch, spread

from .accounting import significant_lines

_Pair = tuple[Entry | None, Entry | None]

_BATCH = 300
_BLOCK_BYTES = 1000
_MAX_DRIFT = 30_000


class Delta(NamedTuple):
    """`vanished` are those of `gone` of which no copy is left."""

    came: set[bytes]
    gone: set[bytes]
    vanished: set[bytes]


class Deltas:
    def __init__(self, blobs: Blobs) -> None:
        self._blobs = blobs
        self._known: dict[_Pair, Delta] = {}

    def between(self, old: Entry | None, new: Entry | None) -> Delta:
        if (old, new) not in self._known:
            self._known[old, new] = _compare(self._blobs.read(old) or b"", self._blobs.read(new) or b"")
        return self._known[old, new]

    def prepare(self, touches: Iterable[Touch]) -> None:
        """In bulk. A long history outgrows the cache of blobs, so only the deltas are kept."""
        pairs = [pair for pair in dict.fromkeys((old, new) for _, old, new in touches) if pair not in self._known]
        batches = [pairs[start : start + _BATCH] for start in range(0, len(pairs), _BATCH)]
        for found in spread(self._compare_all, batches, worthwhile=True):
            self._known |= found

    def _compare_all(self, pairs: Sequence[_Pair]) -> dict[_Pair, Delta]:
        contents = dict(self._blobs.stream(entry for pair in pairs for entry in pair if entry))
        return {pair: _compare(*((entry and contents.get(entry.oid)) or b"" for entry in pair)) for pair in pairs}


def _compare(old: bytes, new: bytes) -> Delta:
    old, new = b"\n%b\n" % old, b"\n%b\n" % new
    before, after = (Counter(text.split(b"\n")) for text in _without_shared_blocks(old, new))
    changed = {line for line, _ in before.items() ^ after.items()}
    came = _plain(line for line in changed if after[line] > before[line])
    gone = _plain(line for line in changed if after[line] < before[line])
    absent = changed.difference(after)
    if len(absent) > 20:
        absent.difference_update(new.split(b"\n"))
    else:
        absent = {line for line in absent if b"\n%b\n" % line not in new}
    return Delta(came - gone, gone - came, _plain(absent) - came)


def _without_shared_blocks(old: bytes, new: bytes) -> tuple[bytes, bytes]:
    """A commit leaves most of a file alone, and whole lines that both texts have cancel out without being counted."""
    old_rest, new_rest = [], []
    start = position = drift = 0
    while (end := old.find(b"\n", start + _BLOCK_BYTES)) >= 0:
        near = max(position, start + drift - _MAX_DRIFT), end + drift + _MAX_DRIFT
        if (found := new.find(old[start : end + 1], *near)) < 0:
            old_rest.append(old[start:end])
        else:
            new_rest.append(new[position:found])
            drift = found - start
            position = end + drift
        start = end
    return b"".join([*old_rest, old[start:]]), b"".join([*new_rest, new[position:]])


def _plain(lines: Iterable[bytes]) -> set[bytes]:
    """History is too long to parse each version, so a comment at a line's end is cut by its sign."""
    return {line.text for line in significant_lines(re.sub(rb"[ \t](?://|#) .*", b"", b"\n".join(lines)))}
