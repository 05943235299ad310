"""Whether what a person wrote in a change's place is that change in another form.

Each of the change's words must be accounted for: it is in the new text, or the other side has given it up.
"""

import re
from collections import Counter
from collections.abc import Sequence

from merge_system.plugin import KEYWORDS, SIDES, Change, ScanContext, is_word, line_tokens, other

from .adaptations import Adaptations
from .lines import Line
from .versions import Versions

# How many lines around a change's place are taken to stand in it, beyond its own length.
_BESIDE = 3
# A long passage that is written anew always sheds some words. One in this many may go.
_WORDS_PER_LOSS = 5
_TELLING_WORDS = 3
_CONDITIONS = frozenset(b"== != === !== <= >= ! not".split())
_DECLARING = frozenset(b"auto const def fn fun func function let typeof val var".split())
_PARTS = re.compile(rb"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])|\d+(?:\.\d+)*|[\x80-\xff]+")
_BINDING = rb"\b(?:auto|const|for|let|val|var) %(name)b\b|\b%(name)b(?: :=|\)? =>)"


class Rewrite:
    def __init__(self, context: ScanContext, versions: Versions, change: Change) -> None:
        self._context, self._versions, self._change = context, versions, change
        self._old = versions.lines_of(change)
        reach = _BESIDE + len(self._old)
        place = change.standing_lines or range(change.line, change.line + 1)
        around = versions.result.within(range(place.start - reach, place.stop + reach))
        own = versions.source_of(change).counts
        self._new = [line for line in around if line.text not in own]

    def is_by_hand(self) -> bool:
        """The person wrote lines here, and they say what the change said."""
        novel = {line.number for line in self._versions.novel}
        if not any(line.number in novel for line in self._new):
            return False
        wanted = self._wanted()
        allowed = 0 if self._change.standing else len(wanted) // _WORDS_PER_LOSS
        return bool(wanted) and self._keeps_conditions() and len(self._unexplained(wanted)) <= allowed

    def is_by_other_side(self) -> bool:
        """The other side's new lines here have every word of the change: both did one thing, in two ways."""
        if self._change.side is None or self._change.kind != "insertion":
            return False
        base = self._versions.base.counts
        theirs = _words([line for line in self._new if line.text not in base])
        wanted = {word for word in _words(self._old) if not self._is_local(word)} - _DECLARING
        return len(wanted - KEYWORDS) >= _TELLING_WORDS and wanted <= theirs.keys() and self._keeps_conditions()

    def follows_a_migration(self) -> bool:
        """The unit is there, and lacks only names that the other side has replaced in the same way in its own code."""
        words = {word.lstrip(b"\0") for word in self._change.words}
        return bool(words) and self._keeps_conditions() and all(map(self._is_given_up, words))

    def _wanted(self) -> set[bytes]:
        if self._change.standing:
            return {word.lstrip(b"\0") for word in self._change.words}
        return set(_words(self._old))

    def _unexplained(self, wanted: set[bytes]) -> list[bytes]:
        old, new = _words(self._old), _words(self._new)
        fresh = new - old
        fresh_parts = {part for word in fresh for part in (word.lower(), *_parts(word))}
        unexplained = []
        for word in wanted - _DECLARING:
            # A word that the unit still has in another place is no sign of the lost one.
            is_there = new[word] >= max(1, old[word]) if self._change.standing else word in new
            is_respelt = word not in KEYWORDS and bool(_parts(word)) and _parts(word) <= fresh_parts
            if not (is_there or is_respelt or self._is_local(word) or self._is_given_up(word)):
                unexplained.append(word)
        return unexplained

    def _keeps_conditions(self) -> bool:
        old, new = (_CONDITIONS.intersection(_tokens(lines)) for lines in (self._old, self._new))
        return old <= new

    def _is_local(self, word: bytes) -> bool:
        """A variable that the change itself binds may have any name."""
        binding = re.compile(_BINDING % {b"name": re.escape(word)})
        is_inside = bool(self._change.owners) or word != self._change.name
        return is_inside and any(binding.search(line.text) for line in self._old)

    def _is_given_up(self, word: bytes) -> bool:
        side = self._change.side
        successors = _words(self._new).keys() - _words(self._old).keys()
        changers = (other(side),) if side else SIDES
        return any(Adaptations.of(self._context, changer).replaced(word, successors) for changer in changers)


def _tokens(lines: Sequence[Line]) -> list[bytes]:
    return [token.lstrip(b"\0") for line in lines for token in line_tokens(line.text)]


def _words(lines: Sequence[Line]) -> Counter[bytes]:
    return Counter(filter(is_word, _tokens(lines)))


def _parts(word: bytes) -> set[bytes]:
    """`vibrateSystem` has the parts of `vibrate.on.system`, and `800` is one of `800px`."""
    return {part.lower() for part in _PARTS.findall(word)}
