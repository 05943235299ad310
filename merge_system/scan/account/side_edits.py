"""An index of the lines that one side edited, anywhere in the tree. Files are read on first need."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from merge_system.plan.sides import Side
from merge_system.plan.survey import FileChange
from merge_system.plugin import ScanContext
from merge_system.scan.account.calls import TOKEN, Tokens, is_name
from merge_system.syntax.comments import split_comments
from merge_system.text.diff import hunks, similarity, word_set
from merge_system.text.search import WordSearch

MAX_FILES = 60
# No one adapts a longer line by hand, and comparing it word by word is slow.
LONGEST_LINE = 4000
_MAX_COMPARED = 40
_MAX_PASSAGE = 8


class LineEdit(NamedTuple):
    """A line before and after. `retired` are the words that its file no longer has."""

    old: Tokens
    new: Tokens
    retired: frozenset[bytes]


class SideEdits:
    def __init__(self, context: ScanContext, side: Side) -> None:
        self._blobs, self._side = context.blobs, side
        self._changes = [
            change
            for path, change in context.changes.items()
            if change.changed_by(side) and context.natures.get(path) == "text"
        ]
        self.of_name = cache(self._find_edits)
        self.successors = cache(self._find_successors)
        self._edits_in = cache(self._read_edits)
        self._passages_in = cache(self._read_passages)

    def texts(self, change: FileChange) -> tuple[bytes, bytes]:
        """The file in the base, and on the side."""
        return self._blobs.content(change.base), self._blobs.content(change.entry(self._side))

    def code(self, change: FileChange) -> tuple[bytes, bytes]:
        """The same without comments."""
        old, new = self.texts(change)
        return split_comments(change.path, old)[0], split_comments(change.path, new)[0]

    @cached_property
    def in_base(self) -> WordSearch[FileChange]:
        self._blobs.prefetch(change.base for change in self._changes)
        return WordSearch((change, self._blobs.content(change.base)) for change in self._changes)

    @cached_property
    def in_new_lines(self) -> WordSearch[FileChange]:
        self._blobs.prefetch(entry for change in self._changes for entry in (change.base, change.entry(self._side)))
        added = []
        for change in self._changes:
            old, new = self.texts(change)
            added.append((change, b"\n".join(set(new.split(b"\n")) - set(old.split(b"\n")))))
        return WordSearch(added)

    @cached_property
    def in_paths(self) -> WordSearch[FileChange]:
        return WordSearch((change, path_bytes(change.name(self._side))) for change in self._changes)

    def _find_edits(self, name: bytes) -> list[LineEdit]:
        """Those of lines that had the name."""
        holders = self.in_base.holding(name)
        self._blobs.prefetch(change.entry(self._side) for change in holders)
        return [edit for change in holders for edit in self._edits_in(change) if name in edit.old]

    def _read_edits(self, change: FileChange) -> list[LineEdit]:
        old, new = self.code(change)
        retired = frozenset(word_set(old) - word_set(new))
        return [LineEdit(*pair, retired) for pair in _edited_lines(_statements(old), _statements(new))]

    def _find_successors(self, name: bytes) -> Counter[bytes]:
        """For each other name, in how many passages it came as this one went."""
        found: Counter[bytes] = Counter()
        holders = self.in_base.holding(name)[:MAX_FILES]
        self._blobs.prefetch(change.entry(self._side) for change in holders)
        for change in holders:
            for old, new in self._passages_in(change):
                if name in old and name not in new:
                    found.update(filter(is_name, new - old))
        return found

    def _read_passages(self, change: FileChange) -> list[tuple[set[bytes], set[bytes]]]:
        """For each short passage that the side rewrote, its words before and after."""
        old, new = (text.split(b"\n") for text in self.code(change))
        found = []
        for hunk in hunks(list(map(bytes.strip, old)), list(map(bytes.strip, new))):
            gone, came = old[hunk.old_start : hunk.old_end], new[hunk.new_start : hunk.new_end]
            if gone and came and max(len(gone), len(came)) <= _MAX_PASSAGE:
                found.append((word_set(b" ".join(gone)), word_set(b" ".join(came))))
        return found


def path_bytes(path: str | None) -> bytes:
    return (path or "").encode(errors="replace")


def _statements(text: bytes) -> list[bytes]:
    """Lines, with a signature or call that has a line for each argument joined into one."""
    # Each expression starts with a plain character, which is searched for many times faster than a choice.
    joined = re.sub(rb"\(\s*\n", b"( ", text)
    joined = re.sub(rb",\s*\n", b", ", joined)
    joined = re.sub(rb"\n(?=[ \t]*\))", b" ", joined)
    return [line for line in joined.split(b"\n") if len(line) <= LONGEST_LINE]


def _edited_lines(old: Sequence[bytes], new: Sequence[bytes]) -> Iterator[tuple[Tokens, Tokens]]:
    for hunk in hunks(old, new):
        came = [TOKEN.findall(line) for line in new[hunk.new_start : hunk.new_end][:_MAX_COMPARED]]
        for line in map(TOKEN.findall, old[hunk.old_start : hunk.old_end][:_MAX_COMPARED] if came else ()):
            likeness, nearest = max((similarity(line, candidate), candidate) for candidate in came)
            if 0.5 <= likeness < 1:
                yield line, nearest
