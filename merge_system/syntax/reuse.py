"""Trees that were parsed lately. The versions of a file differ little, so one's tree saves most of the next parse."""

from collections import OrderedDict
from itertools import accumulate, islice
from threading import Lock

from tree_sitter import Tree

from merge_system.text.diff import file_lines, line_hunks

# Of source text. A tree takes some thirty times as much, less what it shares with other versions.
_KEPT_BYTES = 3 * 2**20
# The versions of a file are parsed one after another, so only the newest trees are searched for a like text.
_SEARCHED = 6
_SAMPLES = 8
_SAMPLE_BYTES = 48
# A smaller text is parsed sooner than it is compared.
MIN_REUSED_BYTES = 2000


class RecentTrees:
    """Those of one grammar. A server's threads share them."""

    def __init__(self) -> None:
        self._trees: OrderedDict[bytes, Tree] = OrderedDict()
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
            while self._size > _KEPT_BYTES:
                oldest, _ = self._trees.popitem(last=False)
                self._size -= len(oldest)

    def edited_to(self, content: bytes) -> Tree | None:
        """A copy of the tree of a like text, in which the lines that differ from `content` are marked as edited."""
        if len(content) < MIN_REUSED_BYTES:
            return None
        with self._lock:
            newest = list(islice(reversed(self._trees.items()), _SEARCHED))
        code = content.lstrip()
        starts = range(0, len(code) - _SAMPLE_BYTES, len(code) // _SAMPLES + 1)
        samples = [code[start : start + _SAMPLE_BYTES] for start in starts]
        best, most_shared = None, _SAMPLES // 2
        for text, tree in newest:
            if tree.root_node.has_error or not len(content) / 2 < len(text) < len(content) * 2:
                continue
            shared = len([sample for sample in samples if sample in text])
            if shared > most_shared:
                best, most_shared = (text, tree), shared
        if best is None:
            return None
        return _edited(*best, content)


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
