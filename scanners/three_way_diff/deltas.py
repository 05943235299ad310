"""The lines that one commit took out of a file and put in, in the form in which losses are told."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Postfix, Prefix

from merge_system.plugin import Blobs, Entry, Touch, spread

from .accounting import significant_lines

_Pair = tuple[Entry | None, Entry | None]

_BATCH = 300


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
    # Most commits touch one part of a file, and the equal lines around it need no counting.
    start = old.rfind(b"\n", 0, Prefix.similarity(old, new)) + 1
    same_end = min(Postfix.similarity(old, new), len(old) - start, len(new) - start)
    tail = len(old) - old.find(b"\n", len(old) - same_end) % (len(old) + 1)
    before, after = (Counter(text[start : len(text) - tail].split(b"\n")) for text in (old, new))
    changed = {line for line, _ in before.items() ^ after.items()}
    came = _plain(line for line in changed if after[line] > before[line])
    gone = _plain(line for line in changed if after[line] < before[line])
    if absent := changed.difference(after):
        absent.difference_update(new[:start].split(b"\n"), new[len(new) - tail :].split(b"\n"))
    return Delta(came - gone, gone - came, _plain(absent) - came)


def _plain(lines: Iterable[bytes]) -> set[bytes]:
    """History is too long to parse each version, so a comment at a line's end is cut by its sign."""
    return {line.text for line in significant_lines(re.sub(rb"[ \t](?://|#) .*", b"", b"\n".join(lines)))}
