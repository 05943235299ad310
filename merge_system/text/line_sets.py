"""Following which lines a file has through many versions, without splitting each version into lines."""

from collections import Counter
from collections.abc import Iterator

from merge_system.text.diff import common_ends, split_lines

# A shorter passage is split into lines sooner than it is searched for shared text.
_MIN_HALVED_BYTES = 2000
_ANCHOR_BYTES = 120


class LineSet:
    """The lines of one version at a time. It starts with none."""

    def __init__(self) -> None:
        self._text = b""
        self._counts: Counter[bytes] = Counter()

    def move_to(self, text: bytes) -> tuple[set[bytes], set[bytes]]:
        """The lines that `text` no longer has, and those that are new in it."""
        old_text, self._text = self._text, text
        if not old_text:
            self._counts = Counter(split_lines(text))
            return set(), set(self._counts)
        before: Counter[bytes] = Counter()
        after: Counter[bytes] = Counter()
        for old, new in _differing_passages(old_text, text):
            before.update(split_lines(old))
            after.update(split_lines(new))
        went, came = set(), set()
        for line in {line for line, _ in before.items() ^ after.items()}:
            if not self._counts[line]:
                came.add(line)
            self._counts[line] += after[line] - before[line]
            if not self._counts[line]:
                went.add(line)
        return went, came


def _differing_passages(old: bytes, new: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Pairs of whole lines, outside which the texts are equal."""
    pending = [(old, new)]
    while pending:
        old, new = _without_common_lines(*pending.pop())
        old_cut = old.find(b"\n", len(old) // 2)
        new_cut = -1
        if len(old) >= _MIN_HALVED_BYTES and 0 <= old_cut < len(old) - 1:
            new_cut = new.find(old[old_cut : old_cut + _ANCHOR_BYTES])
        if new_cut < 0:
            yield old, new
            continue
        pending.append((old[: old_cut + 1], new[: new_cut + 1]))
        pending.append((old[old_cut + 1 :], new[new_cut + 1 :]))


def _without_common_lines(old: bytes, new: bytes) -> tuple[bytes, bytes]:
    """Those at the start and at the end."""
    head, tail = common_ends(old, new)
    start = old.rfind(b"\n", 0, head.size) + 1
    end = old.find(b"\n", tail.old)
    kept = len(old) - end - 1 if end >= 0 else 0
    return old[start : len(old) - kept], new[start : len(new) - kept]
