"""Whether what a person wrote in a change's place is that change in another form.

Each of the change's words must be accounted for: it is in the new text, or the other side has given it up.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property

from merge_system.analysis.changes import Change
from merge_system.analysis.tokens import is_word, line_tokens
from merge_system.plan.sides import SIDES, other
from merge_system.plugin import ScanContext
from merge_system.scan.account.adaptations import Adaptations
from merge_system.scan.account.lines import Line
from merge_system.scan.account.live_text import LiveVersions
from merge_system.syntax.keywords import KEYWORDS
from merge_system.text.regexes import lazy_regex

# How many lines around a change's place are taken to stand in it, beyond its own length.
_BESIDE = 3
# A long passage that is written anew always sheds some words. One in this many may go.
_WORDS_PER_LOSS = 5
_TELLING_WORDS = 3
# Each costs a search of the other side's changes, and a migration takes few names at a time.
_MAX_GIVEN_UP = 8
_CONDITIONS = frozenset(b"== != === !== <= >= ! not".split())
# These come and go with the form that a statement is given.
_FORM_WORDS = frozenset(b"auto const def elif else fn fun func function let typeof val var".split())
_PARTS = lazy_regex(rb"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])|\d+(?:\.\d+)*|[\x80-\xff]+")
_NAME = rb"[\w\x80-\xff]+"
_BINDING = lazy_regex(rb"\b(?:auto|const|for|let|val|var) (?=(%b))|\b(%b)(?: :=|\)? =>)" % (_NAME, _NAME))


class RewrittenChange:
    def __init__(self, context: ScanContext, versions: LiveVersions, change: Change) -> None:
        self._context, self._versions, self._change = context, versions, change
        self._old = versions.lines_of(change)
        reach = _BESIDE + len(self._old)
        place = change.standing_lines or range(change.line, change.line + 1)
        self._around = versions.result.within(range(place.start - reach, place.stop + reach))
        own = versions.source_of(change).counts
        self._new = [line for line in self._around if line.text not in own]

    def is_by_hand(self) -> bool:
        """The person wrote lines here, and they say what the change said."""
        novel = {line.number for line in self._versions.novel}
        if not any(line.number in novel for line in self._new):
            return False
        wanted = self._wanted()
        allowed = 0 if self._change.standing else len(wanted) // _WORDS_PER_LOSS
        if not wanted or not (self._change.standing or self._keeps_conditions()):
            return False
        missing = self._missing(wanted)
        if len(missing) > allowed + _MAX_GIVEN_UP:
            return False
        return sum(not self._is_given_up(word) for word in missing) <= allowed

    def is_by_other_side(self) -> bool:
        """The other side's new lines here have the words of each of the change's: both did one thing, in two ways."""
        if self._change.side is None or self._change.kind != "insertion":
            return False
        base, others = self._versions.base.counts, self._versions.of(other(self._change.side)).counts
        theirs = [_words([line]) for line in self._new if line.text in others and line.text not in base]
        wanted = [{word for word in _words([line]) if not self._is_bound(word)} - _FORM_WORDS for line in self._old]
        if len(set().union(*wanted) - KEYWORDS) < _TELLING_WORDS or not self._keeps_conditions():
            return False
        return all(any(words <= line.keys() for line in theirs) for words in wanted)

    def is_beside_a_copy(self) -> bool:
        """The side's own line is there to the letter, and the unit was paired with an edited copy of it."""
        change, versions = self._change, self._versions
        if change.side is None or change.detail != "replaced":
            return False
        own = versions.of(change.side)
        written = [line.text for line in own.within(change.lines) if line.text not in versions.base.counts]
        nearby = {line.text for line in self._around}
        return bool(written) and all(text in nearby and own.counts[text] == 1 for text in written)

    def follows_a_migration(self) -> bool:
        """The unit is there, and lacks only names that the other side has replaced in the same way in its own code."""
        words = self._wanted()
        return bool(words) and all(map(self._is_given_up, words))

    def fits_new_names(self, evidence: Adaptations) -> bool:
        """The unit uses names that the other side brought, in place of names that it has replaced too."""
        if not evidence.brought(self._change.novel):
            return False
        if self._change.status == "reworded":
            return True
        return all(evidence.replaced(word, self._successors, times=1) for word in self._wanted() - KEYWORDS)

    def _wanted(self) -> set[bytes]:
        if self._change.standing:
            return {word.lstrip(b"\0") for word in self._change.words}
        return set(_words(self._old))

    def _missing(self, wanted: set[bytes]) -> list[bytes]:
        old, new = _words(self._replaced or self._old), _words(self._new)
        fresh = new - old
        missing = []
        for word in wanted - _FORM_WORDS:
            # A word that the unit still has in another place is no sign of the lost one.
            is_there = new[word] >= max(1, old[word]) if self._change.standing else word in new
            if not (is_there or _is_respelt(word, fresh) or self._is_local(word)):
                missing.append(word)
        return missing

    def _keeps_conditions(self) -> bool:
        return _conditions(_tokens(self._old)) <= _conditions(_tokens(self._new))

    def _is_local(self, word: bytes) -> bool:
        """A variable that the change itself binds may get another name, or be inlined."""
        return self._is_bound(word) and (len(self._new) < len(self._replaced) or bool(_bound_in(self._new)))

    def _is_bound(self, word: bytes) -> bool:
        return word in self._bound_words and (bool(self._change.owners) or word != self._change.name)

    @cached_property
    def _bound_words(self) -> set[bytes]:
        return _bound_in(self._replaced)

    @cached_property
    def _replaced(self) -> list[Line]:
        """The side's lines around the change that the result does not have."""
        lines = self._change.lines
        around = self._versions.source_of(self._change).within(range(lines.start - _BESIDE, lines.stop + _BESIDE))
        return [line for line in around if line.text not in self._versions.result.counts]

    @cached_property
    def _successors(self) -> set[bytes]:
        return _words(self._new).keys() - _words(self._old).keys()

    def _is_given_up(self, word: bytes) -> bool:
        side, successors = self._change.side, self._successors
        changers = (other(side),) if side else SIDES
        for changer in changers:
            evidence = Adaptations.of(self._context, changer)
            # A getter or a private twin is renamed along with its field.
            if evidence.replaced(word, successors) or evidence.replaced(_twin(word), list(map(_twin, successors))):
                return True
        return False


def _bound_in(lines: Sequence[Line]) -> set[bytes]:
    return {declared or assigned for line in lines for declared, assigned in _BINDING.findall(line.text)}


def _conditions(tokens: Sequence[bytes]) -> Counter[bytes]:
    return Counter(token for token in tokens if token in _CONDITIONS)


def _twin(name: bytes) -> bytes:
    return name[:1].swapcase() + name[1:]


def _tokens(lines: Sequence[Line]) -> list[bytes]:
    return [token.lstrip(b"\0") for line in lines for token in line_tokens(line.text)]


def _words(lines: Sequence[Line]) -> Counter[bytes]:
    return Counter(filter(is_word, _tokens(lines)))


def _is_respelt(word: bytes, fresh: Collection[bytes]) -> bool:
    """As `vibrateSystem` is in `vibrate.on.system`, and `800` in `800px`. But `lock` is not in `tryLock`."""
    if word in KEYWORDS:
        return False
    if any(word.lower() == new.lower() for new in fresh):
        return True
    parts = _parts(word)
    return (len(parts) > 1 or word.isdigit()) and parts <= {part for new in fresh for part in _parts(new)}


def _parts(word: bytes) -> set[bytes]:
    return {part.lower() for part in _PARTS.findall(word)}
