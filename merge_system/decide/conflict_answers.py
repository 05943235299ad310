"""Answers that choose for each conflict in a file, written as `fork,upstream,both`."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from merge_system.text.diff import matches, split_lines
from merge_system.text.draft import Chunk, Draft, Region
from merge_system.text.splice import newline_of

BY_HAND = "edited"


def _joined(first: bytes, second: bytes) -> bytes:
    if second.startswith(BOM_UTF8):
        # The mark belongs at the start of the file, once.
        return BOM_UTF8 + _joined(first.removeprefix(BOM_UTF8), second.removeprefix(BOM_UTF8))
    if not first or not second or first.endswith(b"\n"):
        return first + second
    newline = b"\r\n" if b"\r\n" in first + second else b"\n"
    return first + newline + second


PICKS: Mapping[str, Callable[[Region], bytes | None]] = {
    "fork": lambda region: region.fork,
    "upstream": lambda region: region.upstream,
    "both": lambda region: _joined(region.fork, region.upstream),
    "both-reversed": lambda region: _joined(region.upstream, region.fork),
    "proposal": lambda region: region.guess,
}


def text_of(region: Region, pick: str, newline: bytes = b"\n") -> bytes | None:
    """None where there is no such pick. `newline` goes between two last lines that have no line end to go by."""
    text = PICKS[pick](region) if pick in PICKS else None
    if text and pick.startswith("both") and b"\n" not in region.fork + region.upstream:
        return text.replace(b"\n", newline)
    return text


def words_of(draft: Draft, choice: str) -> list[str]:
    """A single word holds for every conflict."""
    words = choice.split(",")
    return words * len(draft.regions) if len(words) == 1 else words


def picked(draft: Draft, choice: str) -> bytes | None:
    """None where `choice` does not fit."""
    words = words_of(draft, choice)
    if len(words) != len(draft.regions) or choice == BY_HAND:
        return None
    newline = newline_of(draft)
    texts = []
    for word, region in zip(words, draft.regions, strict=True):
        # For a conflict that was resolved by hand this is only a stand-in. The working file has the person's text.
        text = text_of(region, "both" if word == BY_HAND else word, newline)
        if text is None:
            return None
        texts.append(text)
    return draft.filled(texts)


class OpenConflicts(NamedTuple):
    """A file with its untouched conflicts. `numbers` says which of the question's `total` they are."""

    draft: Draft
    numbers: Sequence[int]
    total: int

    def choice(self, words: Sequence[str]) -> str:
        """The answer for the whole question, from one word for each of these conflicts."""
        given = dict(zip(self.numbers, words, strict=True))
        return ",".join(given.get(number, BY_HAND) for number in range(self.total))


def find_conflicts(draft: Draft, content: bytes) -> OpenConflicts:
    """Which of `draft`'s conflicts still stand in `content`, exactly as they were written."""
    blocks = [region.marked() for region in draft.regions]
    before, after = _lines_and_blocks(draft.render(), blocks), _lines_and_blocks(content, blocks)
    # Two conflicts may have the same text, so the lines around them tell which one is left.
    moved_to = matches(before, after)
    known = set(blocks)
    places = [place for place, item in enumerate(before) if item in known]
    chunks: list[Chunk] = list(after)
    numbers = []
    for number, (place, region) in enumerate(zip(places, draft.regions, strict=False)):
        if place in moved_to:
            chunks[moved_to[place]] = region
            numbers.append(number)
    return OpenConflicts(Draft(tuple(chunks)), numbers, len(blocks))


def _lines_and_blocks(content: bytes, blocks: Sequence[bytes]) -> list[bytes]:
    """The lines of `content`, with each of `blocks` as one item."""
    items: list[bytes] = []
    for index, part in enumerate(re.split(b"(%b)" % b"|".join(map(re.escape, blocks)), content)):
        is_block = index % 2 == 1
        items += [part] if is_block else split_lines(part)
    return items
