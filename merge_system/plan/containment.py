"""Whether one side has a change that the other made.

A rule then takes that side's text whole. So the change's lines must be there to the letter and in their order,
comments included, and the account must find the change kept, which tells whether they mean the same there.
"""

import re
from collections import Counter
from functools import cache, lru_cache
from typing import NamedTuple

from merge_system.analysis.queries import lacking_in
from merge_system.syntax.bounds import why_unparsed
from merge_system.syntax.keywords import KEYWORDS
from merge_system.syntax.languages import language_of
from merge_system.syntax.scopes import nodes_at, twins_at
from merge_system.syntax.surroundings import surroundings
from merge_system.syntax.tree import Node, parse
from merge_system.text.diff import matches, tokens, word_set
from merge_system.text.limits import BeyondLimits
from merge_system.text.regexes import lazy_regex

# Past these sizes, only comparisons that take linear time are made.
MAX_LINES = 400
MAX_BYTES = 40_000

# A line about the item below it: a decorator, an attribute or a comment.
_NOTE = lazy_regex(rb"\s*(?:[@#\[;*]|//|/\*|--|<!--)")
_CASE = lazy_regex(rb"\s*(?:case\b.*|default\s*):$")
_HEADING = lazy_regex(rb"\s*(?:#|[=-]+$)")


class TextInFile(NamedTuple):
    """A version of a file, and its `text` at one place."""

    file: bytes
    text: bytes


def nonblank_lines(text: bytes) -> list[bytes]:
    return [line for line in map(bytes.rstrip, text.split(b"\n")) if line]


class Containment:
    """For the versions of one file. It keeps their accounts."""

    def __init__(self, path: str) -> None:
        self._path, self._language = path, language_of(path)
        self._lacking_in = cache(lacking_in)
        # One version is asked about each of its places in turn.
        self._parse = lru_cache(maxsize=2)(parse)

    def holds(self, base: TextInFile, changed: TextInFile, other: TextInFile) -> bool:
        """Whether `other` has all that `changed` did to `base`, under the same owners, and something was added."""
        if base.text in (changed.text, other.text):
            return False
        before, after, theirs = (plain_lines(passage.text) for passage in (base, changed, other))
        if not _has_lines_of_change(before, after, theirs):
            return False
        if after == theirs:
            return True
        if not self._keeps_headings(after, theirs, (base.file, changed.file, other.file)):
            return False
        if not _keeps_subjects(before, after, theirs) or _has_removed_words(before, after, theirs):
            return False
        return self._keeps_meaning(base, changed, other) and self._keeps_records(before, changed, other)

    def _keeps_meaning(self, base: TextInFile, changed: TextInFile, other: TextInFile) -> bool:
        """Whether the account finds the change kept."""
        before, after, theirs = (plain_lines(passage.text) for passage in (base, changed, other))
        removes_nothing = Counter(before) <= Counter(after)
        if removes_nothing and _only_appends(after, theirs):
            return True
        # With the rest of the file alike in all three, the account has only this place to look at.
        start = other.file.find(other.text)
        if start < 0:
            return False
        above, below = surroundings(self._path, other.file, start, start + len(other.text))
        old, new, held = (above + passage.text + below for passage in (base, changed, other))
        return not self._lacking_in(held, self._path, old, new)

    def _keeps_records(self, before: list[bytes], changed: TextInFile, other: TextInFile) -> bool:
        """Whether each new line is still in one record with the text around the passage.

        The other side may end the record and give the same line to the next one. The account can pair such twins
        either way round, so it does not tell.
        """
        if self._language is None:
            return True
        above, _, below = other.file.partition(other.text)
        try:
            own_root = self._parse(self._language, above + changed.text + below)
            other_root = self._parse(self._language, other.file)
        except BeyondLimits:
            return True  # `_keeps_headings` has judged such a file.
        after, theirs = plain_lines(changed.text), plain_lines(other.text)
        inherited = set(matches(before, after).values())
        start = len(above)
        own_offsets, other_offsets = _line_offsets(changed.text, start), _line_offsets(other.text, start)
        for index, place in matches(after, theirs).items():
            if index in inherited:
                continue
            own_nodes = nodes_at(own_root, own_offsets[index])
            other_nodes = nodes_at(other_root, other_offsets[place])
            for twin in twins_at(other_root, other_offsets[place]):
                depth = other_nodes.index(twin)
                own_node = own_nodes[min(depth, len(own_nodes) - 1)]
                if _words_below(own_node, start, len(changed.text)) != _words_below(twin, start, len(other.text)):
                    return False
            if not _starts_before(own_nodes, start) <= _starts_before(other_nodes, start):
                return False
        return True

    def _keeps_headings(self, after: list[bytes], theirs: list[bytes], files: tuple[bytes, ...]) -> bool:
        """For the texts in which the account cannot tell what a line belongs to."""
        language = self._language
        if language is None or any(why_unparsed(language, file) for file in files):
            # Any line of the other's could be a heading, so only lines that follow the change leave it as it was.
            return _only_appends(after, theirs)
        if language.traits.prose:
            return _under_headings(after) <= _under_headings(theirs)
        return True


def plain_lines(text: bytes) -> list[bytes]:
    """Without a final comma, which a line gains when an item is added below it."""
    return [line.rstrip(b",") for line in nonblank_lines(text)]


def _line_offsets(text: bytes, start: int) -> list[int]:
    """Where each non-blank line's first character is, in a file that has `text` at `start`."""
    return [start + found.start() for found in re.finditer(rb"\S[^\n]*", text)]


def _starts_before(nodes: list[Node], offset: int) -> set[int]:
    """The root is left out: it would stand in for a record at the top of the file."""
    return {node.start for node in nodes[1:] if node.start < offset}


def _words_below(node: Node, start: int, length: int) -> set[bytes]:
    """Those that the node has after the passage of `length` bytes at `start`."""
    return word_set(node.text[max(0, start + length - node.start) :])


def _has_lines_of_change(before: list[bytes], after: list[bytes], theirs: list[bytes]) -> bool:
    """Whether `theirs` has the added lines and lacks the removed ones, and all that the two share is in one order."""
    if not set(after).difference(before).issubset(theirs):
        return False
    old, own, other = map(Counter, (before, after, theirs))
    added, removed = own - old, old - own
    # A lone bracket or keyword is in the other's text by chance.
    if not any(len(tokens(line.lstrip()[:MAX_BYTES])) > 1 for line in added):
        return False
    if any(other[line] < own[line] for line in added) or any(other[line] > own[line] for line in removed):
        return False
    in_order = matches(after, theirs)
    inherited = set(matches(before, after).values())
    if any(index not in in_order and index not in inherited for index in range(len(after))):
        return False
    return len(in_order) == (own & other).total()


def _only_appends(after: list[bytes], theirs: list[bytes]) -> bool:
    """Whether `theirs` starts with the lines `after`, and their last is no comment or label for what follows."""
    return theirs[: len(after)] == after and not _NOTE.match(after[-1]) and not after[-1].endswith(b":")


def _has_removed_words(before: list[bytes], after: list[bytes], theirs: list[bytes]) -> bool:
    """Whether a removed line or comment may live on in one of the other's own, edited beyond the account's notice."""
    removed = word_set(b" ".join(before)) - word_set(b" ".join(after)) - KEYWORDS
    own = set(theirs).difference(before, after)
    return not removed.isdisjoint(word_set(b" ".join(own)))


def _under_headings(lines: list[bytes]) -> Counter[tuple[bytes, bytes]]:
    """Each line of prose, with the last heading above it."""
    found: Counter[tuple[bytes, bytes]] = Counter()
    heading = b""
    for line in lines:
        found[heading, line] += 1
        if _HEADING.match(line):
            heading = line
    return found


def _keeps_subjects(before: list[bytes], after: list[bytes], theirs: list[bytes]) -> bool:
    """Whether each new comment is about the same line, and each new bare `case` shares the same body."""
    inherited = set(before)
    for index, place in matches(after, theirs).items():
        line = after[index]
        is_prefix = _NOTE.match(line) or _CASE.match(line)
        if is_prefix and line not in inherited and _subject(after, index) != _subject(theirs, place):
            return False
    return True


def _subject(lines: list[bytes], index: int) -> bytes | None:
    following = (lines[below] for below in range(index + 1, len(lines)))
    return next((line for line in following if not _NOTE.match(line)), None)
