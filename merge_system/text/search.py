"""Finding the texts that hold a word, in time that does not grow with the words times the texts."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Generic, TypeVar

from merge_system.text.diff import word_set

Item = TypeVar("Item")

# Listing every word costs about as much as this many searches, and most callers need only a few.
_SEARCHES_BEFORE_INDEX = 60


class WordSearch(Generic[Item]):
    def __init__(self, texts: Iterable[tuple[Item, bytes]]) -> None:
        self._texts = list(texts)
        self._searches = 0

    def holding(self, word: bytes) -> list[Item]:
        """In their given order. It may include items that have `word` only inside a longer one."""
        self._searches += 1
        if self._searches > _SEARCHES_BEFORE_INDEX and word_set(word) == {word}:
            return self._index.get(word, [])
        return [item for item, text in self._texts if word in text]

    @cached_property
    def _index(self) -> dict[bytes, list[Item]]:
        index = defaultdict(list)
        for item, text in self._texts:
            for word in word_set(text):
                index[word].append(item)
        return index
