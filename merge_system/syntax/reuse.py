"""Trees that were parsed lately. The versions of a file differ little, so one's tree saves most of the next parse."""

from collections import Counter, OrderedDict
from collections.abc import Sequence
from functools import lru_cache
from heapq import nsmallest
from itertools import accumulate
from threading import Lock

from tree_sitter import Tree

from merge_system.text.diff import file_lines, line_hunks

# Of source text. A tree takes some thirty times as much, less what it shares with other versions.
_KEPT_BYTES = 6 * 2**20
_SAMPLES = 8
# A smaller text is parsed sooner than it is compared.
MIN_REUSED_BYTES = 2000


class RecentTrees:
    """Those of one grammar. A server's threads share them."""

    def __init__(self) -> None:
        self._trees: OrderedDict[bytes, Tree] = OrderedDict()
        self._newest_with: dict[int, bytes] = {}
        """For each sample, the newest text that has it and whose tree can be reused."""
        self._size = 0
        self._lock = Lock()

    def get(self, content: bytes) -> Tree | None:
        with self._lock:
            if content in self._trees:
                self._trees.move_to_end(content)
            return self._trees.get(content)

    def add(self, content: bytes, tree: Tree) -> None:
        with self._lock:
            if content not in self._trees:
                self._size += len(content)
            self._trees[content] = tree
            if not tree.root_node.has_error:
                self._newest_with.update(dict.fromkeys(_samples(content), content))
            while self._size > _KEPT_BYTES:
                self._drop_oldest()

    def _drop_oldest(self) -> None:
        oldest, _ = self._trees.popitem(last=False)
        self._size -= len(oldest)
        for sample in _samples(oldest):
            if self._newest_with.get(sample) == oldest:
                del self._newest_with[sample]

    def edited_to(self, content: bytes) -> Tree | None:
        """A copy of the tree of a like text, in which the lines that differ from `content` are marked as edited."""
        samples = _samples(content)
        with self._lock:
            shared = Counter(self._newest_with[sample] for sample in samples if sample in self._newest_with)
            if not shared:
                return None
            [(like, count)] = shared.most_common(1)
            tree = self._trees[like]
        return _edited(like, tree, content) if count * 2 >= _SAMPLES else None


@lru_cache(maxsize=2)
def _samples(content: bytes) -> Sequence[int]:
    """The lowest hashes of its lines. Two texts share about as many of these as of all their lines."""
    if len(content) < MIN_REUSED_BYTES:
        return ()
    return nsmallest(_SAMPLES, set(map(hash, file_lines(content))))


def _edited(old: bytes, tree: Tree, new: bytes) -> Tree:
    old_lines, new_lines = file_lines(old), file_lines(new)
    offsets = [0, *accumulate(map(len, new_lines))]
    edited = tree.copy()
    # From the top down, so all that lies above an edit is already as in `new`.
    for hunk in line_hunks(old, new):
        removed = b"".join(old_lines[hunk.old_start : hunk.old_end])
        added = b"".join(new_lines[hunk.new_start : hunk.new_end])
        start, row = offsets[hunk.new_start], hunk.new_start
        edited.edit(start, start + len(removed), start + len(added), (row, 0), _end(row, removed), _end(row, added))
    return edited


def _end(row: int, text: bytes) -> tuple[int, int]:
    """The row and column after a `text` that starts at the beginning of `row`."""
    return row + text.count(b"\n"), len(text.rpartition(b"\n")[2])
