"""A side's new step of a sequence, such as a migration, that was put after the other side's."""

from collections.abc import Sequence
from functools import cached_property

from merge_system.git.repo import encode
from merge_system.plan.sides import SIDES, other
from merge_system.plugin import FileChange, ResultFile, ScanContext
from merge_system.scan.account.live_text import LiveText
from merge_system.syntax.project_files import folder_of, name_of
from merge_system.text.diff import tokens, word_set
from merge_system.text.regexes import lazy_regex

_NUMBER = lazy_regex(r"\d+")
_HAS_DIGIT = lazy_regex(rb"\d")


class Renumbered:
    def __init__(self, context: ScanContext) -> None:
        self._context = context

    @cached_property
    def _originals(self) -> dict[str, FileChange]:
        """By its path in the result, each added file that has only another number in its name."""
        gone = {}
        for file in self._context.reworked:
            if file.result is None and file.change.base is None and _NUMBER.search(file.path):
                gone[_NUMBER.sub("0", file.path)] = file.change
        found = {}
        for file in self._context.reworked if gone else ():
            if not any(file.change.versions) and (original := gone.get(_NUMBER.sub("0", file.path))):
                found[file.path] = original
        return found

    @property
    def renames(self) -> list[tuple[str, str]]:
        """All that the answers here learn of the result."""
        return [(original.path, path) for path, original in self._originals.items()]

    @cached_property
    def _new_words(self) -> set[tuple[bytes, bytes]]:
        """The words of those paths that have changed, before and after."""
        pairs: set[tuple[bytes, bytes]] = set()
        for old, new in self.renames:
            pairs.update(zip(tokens(encode(old)), tokens(encode(new)), strict=True))
        return pairs

    def has_lines(self, file: ResultFile, lines: Sequence[bytes]) -> bool:
        """Whether `file` is a renumbered one, whose original has these lines."""
        original = self._originals.get(file.path)
        if original is None or not lines:
            return False
        known = LiveText(original.path, self._context.blobs.content(original.fork or original.upstream)).counts
        return all(line in known or any(self.explains(original, old, line) for old in known) for line in lines)

    def explains(self, change: FileChange, old: bytes, new: bytes) -> bool:
        """Whether two texts of the file differ only in the steps that they name."""
        before, after = tokens(old), tokens(new)
        if len(before) != len(after):
            return False
        pairs = [pair for pair in zip(before, after, strict=True) if pair[0] != pair[1]]
        if not pairs or not all(_HAS_DIGIT.search(word) for pair in pairs for word in pair):
            return False
        return all(pair in self._new_words or self._is_new_parent(change, *pair) for pair in pairs)

    def _is_new_parent(self, change: FileChange, old: bytes, new: bytes) -> bool:
        """One side's new file named an old one beside it, and now names one that the other side added there."""
        context = self._context
        adders = [side for side in SIDES if change.entry(side)]
        if change.base or len(adders) != 1 or old.isdigit() or new.isdigit():
            return False
        theirs = getattr(context, other(adders[0]))
        siblings = [path for path in theirs if folder_of(path) == folder_of(change.path)]
        had_old = any(_is_named(path, old) for path in siblings if path in context.base)
        return had_old and any(_is_named(path, new) for path in siblings if path not in context.base)


def _is_named(path: str, word: bytes) -> bool:
    """Alembic puts a revision's id somewhere in the file's name."""
    return any(b"_%b_" % word in b"_%b_" % own for own in word_set(encode(name_of(path))))
