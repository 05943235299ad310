"""The lines that one commit took out of a file and put in, in the form in which losses are told."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from merge_system.git.history import Touch
from merge_system.git.objects import Blobs, Entry
from merge_system.scan.account.lines import plain_lines
from merge_system.system.parallel import spread
from merge_system.text.diff import differing_lines

_Pair = tuple[Entry | None, Entry | None]

_BATCH = 60


class CommitDiff(NamedTuple):
    """`vanished` are those of `gone` of which no copy is left."""

    came: set[bytes]
    gone: set[bytes]
    vanished: set[bytes]


class CommitDiffs:
    def __init__(self, blobs: Blobs) -> None:
        self._blobs = blobs
        self._known: dict[_Pair, CommitDiff] = {}

    def between(self, old: Entry | None, new: Entry | None) -> CommitDiff:
        if (old, new) not in self._known:
            self._known |= self._compare_all([(old, new)])
        return self._known[old, new]

    def prepare(self, touches: Iterable[Touch]) -> None:
        """In bulk. A long history outgrows the cache of blobs, so only the deltas are kept."""
        pairs = [pair for pair in dict.fromkeys((old, new) for _, old, new in touches) if pair not in self._known]
        self._blobs.fetch(entry for pair in pairs for entry in pair)
        batches = [pairs[start : start + _BATCH] for start in range(0, len(pairs), _BATCH)]
        for found in spread(self._compare_all, batches):
            self._known |= found

    def _compare_all(self, pairs: Sequence[_Pair]) -> dict[_Pair, CommitDiff]:
        contents = dict(self._blobs.stream(entry for pair in pairs for entry in pair if entry))
        return {
            (old, new): _compare(*((entry and contents.get(entry.oid)) or b"" for entry in (old, new)))
            for old, new in pairs
        }


def _compare(old: bytes, new: bytes) -> CommitDiff:
    before, after = map(Counter, differing_lines(old, new))
    changed = {line for line, _ in before.items() ^ after.items()}
    came = plain_lines(line for line in changed if after.get(line, 0) > before.get(line, 0))
    gone = plain_lines(line for line in changed if after.get(line, 0) < before.get(line, 0))
    absent = changed - after.keys()
    return CommitDiff(came - gone, gone - came, plain_lines(absent and absent.difference(new.split(b"\n"))) - came)
