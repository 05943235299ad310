"""Whether one side has a change that the other made."""

import re
from collections import Counter
from typing import NamedTuple

from merge_system.syntax.bounds import why_unparsed
from merge_system.syntax.languages import language_of
from merge_system.syntax.scopes import owners_of
from merge_system.syntax.tree import Document
from merge_system.text.diff import matches, similarity, tokens, word_set

# Past these sizes, only comparisons that take linear time are made.
MAX_LINES = 400
MAX_BYTES = 40_000

# A line that qualifies the next: a decorator, an attribute, a comment or a label.
_PREFIX_LINE = re.compile(rb"\s*(?:[@#\[;]|//|/\*|--)|.*:\s*$")


class Passage(NamedTuple):
    """A version of a file, and its `text` at one place."""

    file: bytes
    text: bytes


def solid_lines(text: bytes) -> list[bytes]:
    return [line for line in map(bytes.rstrip, text.split(b"\n")) if line]


class Containment:
    """For the versions of one file. It keeps their syntax trees."""

    def __init__(self, path: str) -> None:
        self._language = language_of(path)
        self._documents: dict[bytes, Document] = {}

    def holds(self, base: Passage, changed: Passage, other: Passage) -> bool:
        """Whether `other` has all that `changed` did to `base`, under the same owners, and something was added."""
        if not _has_lines_of_change(base.text, changed.text, other.text):
            return False
        before, after, theirs = (_plain_lines(passage.text) for passage in (base, changed, other))
        if after == theirs:
            return True
        language = self._language
        if language is None or any(why_unparsed(language, passage.file) for passage in (base, changed, other)):
            # Any line of the other's could be a heading, so only lines that follow the change leave it as it was.
            return theirs[: len(after)] == after and not _PREFIX_LINE.match(after[-1])
        added = {line.strip() for line in Counter(after) - Counter(before) if word_set(line)}
        for passage in (base, changed, other):
            self._documents.setdefault(passage.file, Document(language, passage.file))
        old, own, others = (owners_of(self._documents[passage.file].root, added) for passage in (base, changed, other))
        return own - old <= others - old


def _plain_lines(text: bytes) -> list[bytes]:
    return [line.rstrip(b",") for line in solid_lines(text)]


def _has_lines_of_change(base: bytes, changed: bytes, other: bytes) -> bool:
    if base in (changed, other):
        return False
    before, after, theirs = map(_plain_lines, (base, changed, other))
    added, removed = Counter(after) - Counter(before), Counter(before) - Counter(after)
    if not any(len(tokens(line.lstrip()[:MAX_BYTES])) > 1 for line in added):
        return False
    in_order = matches(after, theirs)
    own = set(matches(before, after).values())
    if any(index not in in_order for index in range(len(after)) if index not in own):
        return False
    if Counter(after) & added - Counter(theirs) or (Counter(theirs) - Counter(after)) & removed:
        return False
    if not removed:
        return True
    if len(theirs) > MAX_LINES or len(base) + len(other) > 2 * MAX_BYTES:
        return False
    # A line that `changed` removed must not live on in `other` under an edit.
    extra = [tokens(line) for line in Counter(theirs) - Counter(after) - Counter(before)]
    kept = [tokens(line) for line in added]
    gone = (line for line in map(tokens, removed) if not any(similarity(line, new) >= 0.6 for new in kept))
    return not any(similarity(line, new) >= 0.6 for line in gone for new in extra)
