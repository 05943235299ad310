"""The lines that one commit took out of a file and put in, in the form in which losses are told."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from merge_system.plugin import Blobs, Entry

from .accounting import significant_lines


class Delta(NamedTuple):
    """`vanished` are those of `gone` of which no copy is left."""

    came: set[bytes]
    gone: set[bytes]
    vanished: set[bytes]


def _plain(lines: Iterable[bytes]) -> set[bytes]:
    """History is too long to parse each version, so a comment at a line's end is cut by its sign."""
    return {line.text for line in significant_lines(re.sub(rb"[ \t](?://|#) .*", b"", b"\n".join(lines)))}


class Deltas:
    def __init__(self, blobs: Blobs) -> None:
        # One commit's new version is the next one's old version.
        self._counts = lru_cache(maxsize=4)(lambda entry: Counter((blobs.read(entry) or b"").split(b"\n")))
        self.between = cache(self._compare)

    def _compare(self, old: Entry | None, new: Entry | None) -> Delta:
        before, after = self._counts(old), self._counts(new)
        changed = {line for line, _ in before.items() ^ after.items()}
        came = _plain(line for line in changed if after[line] > before[line])
        gone = _plain(line for line in changed if after[line] < before[line])
        return Delta(came - gone, gone - came, _plain(line for line in changed if not after[line]) - came)
