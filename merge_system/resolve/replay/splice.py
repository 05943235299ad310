"""Making both sides' edits to a passage, token by token, in the layout of the side that changed it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from merge_system.analysis.tokens import JOINERS
from merge_system.resolve.replay.alignment import Alignment
from merge_system.resolve.replay.gaps import merge_gap, remarks, shift_gap
from merge_system.resolve.replay.lexer import CLOSERS, Token, enclosing_bracket, keys_of, line_around, print_tokens
from merge_system.syntax.comment_styles import CommentStyle
from merge_system.text.diff import Hunk
from merge_system.text.regexes import lazy_regex

_SPECIAL_IN_STRING = lazy_regex(rb"""[\\$#{%"'`]""")


class Edit(NamedTuple):
    """One hunk of one side. `other` is what the other side did to the same passage."""

    own: Alignment
    other: Alignment
    hunk: Hunk

    @property
    def removed(self) -> Sequence[Token]:
        return self.own.removed(self.hunk)

    @property
    def added(self) -> Sequence[Token]:
        return self.own.added(self.hunk)

    @property
    def is_whole_lines(self) -> bool:
        sides = (self.own.base, *self.hunk[:2]), (self.own.side, *self.hunk[2:])
        return all(tokens[start].starts_line and tokens[end].starts_line for tokens, start, end in sides)

    @property
    def is_only_brackets(self) -> bool:
        """Whether it adds or drops round brackets with no name before them, as a formatter does."""
        is_bare = all(token.key in (b"(", b")") for token in (*self.removed, *self.added))
        return is_bare and not self.own.changes_words

    @property
    def is_detached_at_start(self) -> bool:
        """Whether it is apart from the token before it, whatever that becomes."""
        tokens = self.added or self.removed
        return tokens[0].starts_line or tokens[0].key in JOINERS or self._key_before() in JOINERS

    @property
    def is_detached_at_end(self) -> bool:
        tokens = self.added or self.removed
        following = self.own.side[self.hunk.new_end]
        return following.starts_line or tokens[-1].key in JOINERS or following.key in JOINERS

    def _key_before(self) -> bytes:
        return self.own.base[self.hunk.old_start - 1].key


def distinct_edits(fork: Alignment, upstream: Alignment) -> tuple[list[Edit], list[Edit], list[Edit]]:
    """The fork's own edits, upstream's own, and those that both made."""
    ours = {_outcome(fork, hunk): Edit(fork, upstream, hunk) for hunk in fork.hunks}
    theirs = {_outcome(upstream, hunk): Edit(upstream, fork, hunk) for hunk in upstream.hunks}
    shared = [theirs.pop(outcome) for outcome in list(ours) if outcome in theirs]
    made_by_both = {edit.hunk[:2] for edit in shared}
    return [edit for edit in ours.values() if edit.hunk[:2] not in made_by_both], list(theirs.values()), shared


def _outcome(side: Alignment, hunk: Hunk) -> tuple[int | bytes, ...]:
    return hunk.old_start, hunk.old_end, *(token.key for token in side.added(hunk))


def splice(style: CommentStyle, fork: Alignment, upstream: Alignment) -> bytes | None:
    """None if two edits overlap, or touch in a way that leaves open which comes first."""
    ours, theirs, shared = distinct_edits(fork, upstream)
    if any(_collide(one, other) for one, other in product(ours, theirs)):
        return None
    if any(map(_is_requoted, (*ours, *theirs))):
        return None
    starting = defaultdict(list)
    for edit in (*theirs, *shared, *ours):
        starting[edit.hunk.old_start].append(edit)

    tokens: list[Token | None] = []
    # The places that follow an edit which its side has set off with a space.
    spaced = set()
    index = 0
    while index < len(fork.base):
        here = sorted(starting.pop(index, ()), key=_order_at_one_place)
        for edit in here:
            tokens += _written(style, edit)
            if edit.added and edit.own.side[edit.hunk.new_end].lead == b" ":
                spaced.add(len(tokens))
        if here and here[-1].removed:
            index = here[-1].hunk.old_end
            continue
        tokens.append(_kept(style, index, fork, upstream))
        index += 1
    if None in tokens:
        return None
    written = [token for token in tokens if token]
    for place in spaced:
        written[place] = _set_off(written[place])
    return print_tokens(written)


def _set_off(token: Token) -> Token:
    """The other side may have put the token right after a bracket, where an `a and` now stands between them."""
    if token.lead or not token.key or token.key in (*CLOSERS.values(), b",", b";", b".", b":"):
        return token
    return token._replace(lead=b" ")


def _is_requoted(edit: Edit) -> bool:
    """Whether it puts signs such as `$` or `\\` in a string to which the other side gave other quotes."""
    if not any(token.is_in_string and _SPECIAL_IN_STRING.search(token.text) for token in edit.added):
        return False
    opener = enclosing_bracket(edit.own.base, edit.hunk.old_start)
    if opener is None or opener not in edit.other.place:
        return False
    return edit.other.side[edit.other.place[opener]].text != edit.own.base[opener].text


def _order_at_one_place(edit: Edit) -> tuple[bool, bool, bool]:
    """What continues the token before comes first, and what replaces the token after comes last."""
    closes = edit.is_only_brackets and keys_of(edit.added)[:1] == [b")"]
    opens = edit.is_only_brackets and not closes
    return bool(edit.removed), closes, edit.is_detached_at_start and not opens


def _collide(one: Edit, other: Edit) -> bool:
    first, second = sorted((one, other), key=lambda edit: (edit.hunk.old_start, *_order_at_one_place(edit)))
    if first.hunk.old_end != second.hunk.old_start:
        return first.hunk.old_end > second.hunk.old_start
    if first.is_only_brackets or second.is_only_brackets:
        return False
    if not first.removed and not second.removed:
        # Two further items could stand in either order, and may be the same one.
        return first.is_detached_at_start or not second.is_detached_at_start
    return not (first.is_detached_at_end or second.is_detached_at_start)


def _kept(style: CommentStyle, index: int, fork: Alignment, upstream: Alignment) -> Token | None:
    old, ours, theirs = fork.base[index], fork.side[fork.place[index]], upstream.side[upstream.place[index]]
    lead = merge_gap(style, old.lead, ours.lead, theirs.lead)
    tail = merge_gap(style, old.tail, ours.tail, theirs.tail)
    if lead is None or tail is None:
        return None
    text = ours.text if theirs.text == old.text else theirs.text
    after_comma = ours.after_comma if theirs.after_comma == old.after_comma else theirs.after_comma
    return Token(old.key, text, lead, tail, after_comma)


def _written(style: CommentStyle, edit: Edit) -> Iterator[Token | None]:
    """The edit's new tokens, laid out for the other side's text, and with that side's comments on the old ones."""
    old, new = _shift_at(edit)
    tokens = [token._replace(lead=shift_gap(token.lead, old, new)) for token in edit.added]
    if not tokens:
        return
    first, last = edit.hunk.old_start, edit.hunk.old_end - 1
    base, other = edit.own.base, edit.other
    lead: bytes | None = tokens[0].lead
    tail: bytes | None = tokens[-1].tail
    if not edit.removed:
        tokens = _one_item_to_a_line(edit, tokens)
        lead = tokens[0].lead
    if edit.removed and first in other.place:
        lead = merge_gap(style, base[first].lead, edit.added[0].lead, other.side[other.place[first]].lead)
    if edit.removed and last in other.place:
        tail = merge_gap(style, base[last].tail, tokens[-1].tail, other.side[other.place[last]].tail)
    if lead is None or tail is None:
        yield None
        return
    tokens[0] = tokens[0]._replace(lead=lead)
    tokens[-1] = tokens[-1]._replace(tail=tail)
    yield from tokens


def _shift_at(edit: Edit) -> tuple[bytes, bytes]:
    """The indentation of the edit's line in the base, and in the other side's text."""
    base, other = edit.own.base, edit.other
    index = edit.hunk.old_start
    is_above = not edit.removed and edit.added[0].starts_line and edit.added[0].indentation == base[index].indentation
    if not edit.removed and (not is_above or not base[index].key):
        index = max(index - 1, 0)
    line = line_around(base, index)
    place = next((other.place[index] for index in line if index in other.place), None)
    if place is None:
        return b"", b""
    return base[line.start].indentation, other.side[line_around(other.side, place).start].indentation


def _one_item_to_a_line(edit: Edit, tokens: list[Token]) -> list[Token]:
    """A further item or element gets a line of its own where the other side has given one to each."""
    place = edit.other.place.get(edit.hunk.old_start)
    following = edit.other.side[place] if place else None
    if following and following.starts_line and not tokens[0].lead and tokens[0].key == following.key == b"<":
        return [tokens[0]._replace(lead=b"\n" + following.indentation), *tokens[1:]]
    opener = enclosing_bracket(edit.own.base, edit.hunk.old_start)
    if opener is None or opener not in edit.other.place or edit.own.base[opener + 1].starts_line:
        return tokens
    first_item = edit.other.side[edit.other.place[opener] + 1]
    if not first_item.starts_line or first_item.key in CLOSERS.values():
        return tokens
    index = 1 if tokens[0].key == b"," else 0
    if b"," not in (tokens[0].key, tokens[-1].key) or index == len(tokens) or remarks(tokens[index].lead):
        return tokens
    tokens[index] = tokens[index]._replace(lead=b"\n" + first_item.indentation)
    return tokens
