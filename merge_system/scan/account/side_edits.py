"""An index of the lines that one side edited, anywhere in the tree. Files are read on first need."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple, TypeVar

from merge_system.plan.sides import Side
from merge_system.plan.survey import FileChange
from merge_system.plugin import ScanContext
from merge_system.scan.account.calls import TOKEN, Tokens, is_name
from merge_system.scan.account.memo import once, once_each
from merge_system.syntax.comments import split_comments
from merge_system.system.memo import kept
from merge_system.text.diff import hunks, similarity, word_set
from merge_system.text.search import WordSearch

Found = TypeVar("Found")

MAX_FILES = 60
# No one adapts a longer line by hand, and comparing it word by word is slow.
LONGEST_LINE = 4000
_MAX_COMPARED = 40
_MAX_PASSAGE = 8
# Listing the words of all files pays only over several searches. It gives the same answers.
_SEARCHES_BEFORE_LISTING = 12


class LineEdit(NamedTuple):
    """A line before and after. `retired` has those of its words that its file no longer has."""

    old: Tokens
    new: Tokens
    retired: frozenset[bytes]


class _Rewrites(NamedTuple):
    """What a side rewrote in a file: each run of statements before and after, and the words that the file has lost."""

    statements: Sequence[tuple[Sequence[bytes], Sequence[bytes]]]
    retired: frozenset[bytes]


class SideEdits:
    """What is read of a file is kept for later scans."""

    def __init__(self, context: ScanContext, side: Side) -> None:
        self._context, self._blobs, self._side = context, context.blobs, side
        self._changes = [
            change
            for path, change in context.changes.items()
            if change.changed_by(side) and context.natures.get(path) == "text"
        ]
        self.of_name = cache(self._find_edits)
        self.successors = cache(self._find_successors)
        self.code = cache(self._read_code)
        self._tokens = cache(TOKEN.findall)

    def texts(self, change: FileChange) -> tuple[bytes, bytes]:
        """The file in the base, and on the side."""
        return self._blobs.content(change.base), self._blobs.content(change.entry(self._side))

    def _read_code(self, change: FileChange) -> tuple[bytes, bytes]:
        """The same without comments."""
        old, new = self.texts(change)
        return split_comments(change.path, old)[0], split_comments(change.path, new)[0]

    @cached_property
    def in_new_lines(self) -> WordSearch[FileChange]:
        return WordSearch(self._new_lines())

    def _new_lines(self) -> Iterator[tuple[FileChange, bytes]]:
        self._blobs.prefetch(entry for change in self._changes for entry in (change.base, change.entry(self._side)))
        for change in self._changes:
            old, new = self.texts(change)
            yield change, b"\n".join(set(new.split(b"\n")).difference(old.split(b"\n")))

    def has_new_use(self, name: bytes) -> bool:
        def list_words() -> bytes:
            return _vocabulary(b"\n".join(lines for _, lines in self._new_lines()))

        return b" %b " % name in once(self._context, f"new words by {self._side}", list_words)

    def files_with(self, text: bytes) -> list[FileChange]:
        """Those that have it in the base. A plain word must be there as a whole."""
        known: dict[bytes, list[str]] = kept(self._context.memo, f"searches of {self._side}")
        if text not in known:
            known[text] = self._search(text, is_frequent=len(known) >= _SEARCHES_BEFORE_LISTING)
        return [self._context.changes[path] for path in known[text]]

    def _search(self, text: bytes, *, is_frequent: bool) -> list[str]:
        if word_set(text) != {text}:
            return [path for path, content in self._bases() if text in content]
        if not is_frequent:
            whole = re.compile(rb"%b(?<![\w\x80-\xff]%b)(?![\w\x80-\xff])" % (text, text))
            return [path for path, content in self._bases() if text in content and whole.search(content)]
        spaced = b" %b " % text
        vocabularies = once(self._context, f"old words of {self._side}", self._list_words)
        return [path for path, words in vocabularies.items() if spaced in words]

    def _list_words(self) -> dict[str, bytes]:
        return {path: _vocabulary(content) for path, content in self._bases()}

    def _bases(self) -> Iterator[tuple[str, bytes]]:
        self._blobs.prefetch(change.base for change in self._changes)
        return ((change.path, self._blobs.content(change.base)) for change in self._changes if change.base)

    @cached_property
    def in_paths(self) -> WordSearch[FileChange]:
        return WordSearch((change, path_bytes(change.name(self._side))) for change in self._changes)

    def _each(self, job: str, read: Callable[[FileChange], Found], changes: Sequence[FileChange]) -> Iterable[Found]:
        items = {change.path: (change.base, change.entry(self._side)) for change in changes}
        context = self._context
        return once_each(context, f"{job} by {self._side}", lambda path: read(context.changes[path]), items).values()

    def _find_edits(self, name: bytes) -> list[LineEdit]:
        """Those of lines that had the name."""
        edits: list[LineEdit] = []
        for statements, retired in self._each("rewrites", self._read_rewrites, self.files_with(name)):
            for gone, came in statements:
                edits += (LineEdit(old, new, retired) for old, new in self._edited_lines(name, gone, came))
        return edits

    def _edited_lines(
        self, name: bytes, gone: Sequence[bytes], came: Sequence[bytes]
    ) -> Iterator[tuple[Tokens, Tokens]]:
        for line in gone:
            if name not in line or name not in self._tokens(line):
                continue
            old = self._tokens(line)
            likeness, nearest = max((similarity(old, new), new) for new in map(self._tokens, came))
            if 0.5 <= likeness < 1:
                yield old, nearest

    def _read_rewrites(self, change: FileChange) -> _Rewrites:
        old, new = self.code(change)
        before, after = _statements(old), _statements(new)
        statements = []
        for hunk in hunks(before, after):
            gone, came = before[hunk.old_start : hunk.old_end], after[hunk.new_start : hunk.new_end]
            if gone and came:
                statements.append((gone[:_MAX_COMPARED], came[:_MAX_COMPARED]))
        edited = word_set(b" ".join(line for gone, _ in statements for line in gone))
        return _Rewrites(statements, frozenset(edited - word_set(new) if edited else ()))

    def _find_successors(self, name: bytes) -> Counter[bytes]:
        """For each other name, in how many passages it came as this one went."""
        found: Counter[bytes] = Counter()
        for passages in self._each("passages", self._read_passages, self.files_with(name)[:MAX_FILES]):
            for old, new in passages:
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


def _vocabulary(text: bytes) -> bytes:
    """Each word once, between spaces. This is quick to search, and much quicker to load than a set."""
    return b" %b " % b" ".join(word_set(text))
