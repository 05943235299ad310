"""Following which lines a file has through many versions, without splitting each version into lines."""

from collections import Counter
from collections.abc import Iterator

from merge_system.text.diff import split_lines

_BLOCK_BYTES = 1000
_SEARCHED_BYTES = 10_000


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
        removed: list[bytes] = []
        added: list[bytes] = []
        for old, new in _differing_passages(old_text, text):
            removed += split_lines(old)
            added += split_lines(new)
        counts = self._counts
        came = {line for line in added if line not in counts}
        counts.update(added)
        went = set()
        for line in removed:
            counts[line] -= 1
            if not counts[line]:
                went.add(line)
                counts.pop(line)
        return went, came


def _differing_passages(old: bytes, new: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Pairs of whole lines, outside which the texts are equal. A block that is missed only costs time."""
    reach = abs(len(new) - len(old)) + _SEARCHED_BYTES
    old_at = new_at = start = 0
    while end := old.find(b"\n", start + _BLOCK_BYTES) + 1:
        block = old[start:end]
        found = new_at
        if not new.startswith(block, new_at):
            found = new.find(block, new_at, new_at + end - old_at + reach)
        if found == new_at or (found > 0 and new.startswith(b"\n", found - 1)):
            if start > old_at or found > new_at:
                yield old[old_at:start], new[new_at:found]
            old_at, new_at = end, found + len(block)
        start = end
    yield old[old_at:], new[new_at:]
