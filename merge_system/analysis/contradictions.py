"""Whether two sides' edits to one unit contradict each other, so that no result can have both."""

from collections.abc import Set

from merge_system.analysis.tokens import IN_STRING, INTERPOLATED, JOINERS, Tokens, is_subsequence, is_word
from merge_system.text.diff import Hunk, hunks
from merge_system.text.regexes import lazy_regex

# A string of more tokens is a document, whose parts can be changed apart.
_LONGEST_PHRASE = 60
_FLAG = lazy_regex(rb"(?:--|\0- \0-) \0?\w")


def is_contradicted(
    base: Tokens, own: Tokens, other: Tokens, affected: Set[bytes], *, one_value: bool, is_prose: bool
) -> bool:
    """Whether the other side changed the very tokens of each edit that has an `affected` token."""
    if not base:
        return one_value and bool(other) and not is_subsequence(other, own)
    theirs = [_reach(base, other, hunk, is_prose) for hunk in hunks(base, other)]
    if not theirs:
        return False
    for hunk in hunks(base, own):
        old, new = base[hunk.old_start : hunk.old_end], own[hunk.new_start : hunk.new_end]
        if affected.isdisjoint((*old, *new)):
            continue
        if not old and _is_code_in_text(own, new):
            return False
        if not one_value and not _collides(_reach(base, own, hunk, is_prose), theirs, old, new):
            return False
    return True


def _collides(mine: range, theirs: list[range], old: Tokens, new: Tokens) -> bool:
    if any(other.start < mine.start and mine.stop < other.stop for other in theirs):
        return True  # It is inside what the other side replaced.
    if _count_joiners(new) > _count_joiners(old):
        return False  # A further argument or condition contradicts nothing.
    return any(max(mine.start, other.start) < min(mine.stop, other.stop) for other in theirs)


def _count_joiners(tokens: Tokens) -> int:
    return len([token for token in tokens if token in JOINERS])


def _is_code_in_text(own: Tokens, inserted: Tokens) -> bool:
    """A new flag of a command, or a new call in a template, goes with any edit to the rest of the text."""
    is_call = INTERPOLATED in own and IN_STRING + b"(" in inserted
    return is_call or bool(_FLAG.search(b" ".join(inserted)))


def _reach(base: Tokens, edited: Tokens, hunk: Hunk, is_prose: bool) -> range:
    """The tokens of the base that an edit counts as changing."""
    place = range(hunk.old_start, hunk.old_end)
    inserted = () if place else edited[hunk.new_start : hunk.new_end]
    if all(token.startswith(IN_STRING) for token in inserted or base[place.start : place.stop]):
        return _whole_string(base, place)
    # In a page's text, new words go with the word before them: `Acme` becomes `Acme Chat`.
    is_text = is_prose or base[:1] == (b"<",)
    if is_text and inserted and place.start and all(map(is_word, (base[place.start - 1], *inserted))):
        return range(place.start - 1, place.stop)
    return place


def _whole_string(base: Tokens, place: range) -> range:
    """An edit to a short string is an edit to the whole of it."""
    start, stop = place.start, place.stop
    while start and base[start - 1].startswith(IN_STRING):
        start -= 1
    while stop < len(base) and base[stop].startswith(IN_STRING):
        stop += 1
    if stop - start > _LONGEST_PHRASE:
        return place
    return range(start, stop)
