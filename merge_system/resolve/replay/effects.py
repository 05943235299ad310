"""What an edit to code reads and what it may change, as far as its tokens show.

Only the smallest argument, operand or statement that holds a change counts. The rest of its line is code that both
sides had before them.
"""

from itertools import pairwise
from typing import NamedTuple

from merge_system.analysis.tokens import JOINERS, is_word
from merge_system.resolve.replay.alignment import Alignment
from merge_system.resolve.replay.lexer import (
    CLOSERS,
    OPENING_QUOTE,
    Tokens,
    bracket_partners,
    code_of,
    enclosing_brackets,
    line_around,
)
from merge_system.syntax.keywords import KEYWORDS
from merge_system.syntax.usage import Variable, usage_of
from merge_system.text.diff import Hunk
from merge_system.text.regexes import lazy_regex

_ASSIGNMENTS = frozenset(b"= := += -= *= /= |= &=".split())
_MUTATIONS = frozenset(b"& ++ -- << del delete mut".split())
_BOUNDARIES = JOINERS | _ASSIGNMENTS | {b";", b""}
_RECEIVERS = (b"self", b"this")
_TRUTH = frozenset(b"true false True False".split())
_QUERY = lazy_regex(rb"(?i:get|has|is|can|len|size|to|as|contains|includes|exists|equals)(?:[A-Z_]\w*)?|[A-Z]{2,}\w*\Z")


class Effects(NamedTuple):
    """It `reads` and may have `changed` these variables. It `drops` and `brings` these names."""

    reads: set[Variable]
    changes: set[Variable]
    drops: set[bytes]
    brings: set[bytes]


def interfere(one: Effects, other: Effects) -> bool:
    return revives_a_name(one, other) or _changes_what_is_read(one, other) or _changes_what_is_read(other, one)


def revives_a_name(one: Effects, other: Effects) -> bool:
    """Whether one edit uses anew a name that the other has replaced."""
    return bool(one.drops & other.brings or other.drops & one.brings)


def _changes_what_is_read(writer: Effects, reader: Effects) -> bool:
    return any(_overlap(changed, read) for changed in writer.changes for read in reader.reads)


def _overlap(one: Variable, other: Variable) -> bool:
    """Whether they are one variable, or one is a field of the other."""
    length = min(len(one), len(other))
    return one[:length] == other[:length]


def effects_of(side: Alignment, hunks: list[Hunk], *, may_change_all: bool = False) -> Effects:
    """With `may_change_all`, merely to name a variable may change it, as where that declares or moves it."""
    reads: set[Variable] = set()
    changes: set[Variable] = set()
    old_names: set[bytes] = set()
    new_names: set[bytes] = set()
    versions = (_Version(side.base), _Version(side.side))
    for hunk in hunks:
        spans = range(hunk.old_start, hunk.old_end), range(hunk.new_start, hunk.new_end)
        is_passed_on = not spans[0] and only_passes_names(side.added(hunk))
        for version, span, names in zip(versions, spans, (old_names, new_names), strict=True):
            if not span:
                continue
            usage = usage_of(code_of(version.operands(span)))
            reads |= usage.variables | usage.callees
            changes |= usage.variables if may_change_all else version.changed_by(span)
            if not is_passed_on:
                changes |= version.target(span.start)
            # A statement that is removed whole says nothing of how its names are to be used.
            if spans[1] or not version.is_whole_lines(span):
                names.update(version.names(span))
    # Only a method that no longer takes `self` has given it up.
    dropped = {name for name in old_names - new_names if name not in _RECEIVERS or _drops_parameter(side, name)}
    return Effects(reads, changes, dropped, new_names - old_names)


def _drops_parameter(side: Alignment, name: bytes) -> bool:
    def is_parameter(tokens: Tokens) -> bool:
        return any(one.key == name and other.key in (b",", b")") for one, other in pairwise(tokens))

    return is_parameter(side.base) and not is_parameter(side.side)


def only_passes_names(added: Tokens) -> bool:
    """A further argument that is no literal, such as a context, leaves the meaning of a call's result as it was."""
    if b"," not in (added[0].key, added[-1].key):
        return False
    return not any(
        token.key[:1].isdigit() or token.key in _TRUTH or token.key in (OPENING_QUOTE, b"=", b":") for token in added
    )


class _Version:
    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens
        self._partners = bracket_partners(tokens)
        self._openers = enclosing_brackets(tokens)
        self._assigned_by_line: dict[int, set[Variable]] = {}

    def is_whole_lines(self, span: range) -> bool:
        return self._tokens[span.start].starts_line and self._tokens[span.stop].starts_line

    def names(self, span: range) -> set[bytes]:
        found = set()
        for index in span:
            token = self._tokens[index]
            following = self._tokens[index + 1].key
            if token.is_in_string:
                if token.text.startswith(b"$") or self._tokens[index - 1].text == b"{":
                    found.add(token.text.lstrip(b"$"))
            elif is_word(token.key) and (following == b"." or token.key not in KEYWORDS or token.key == b"self"):
                found.add(token.key)
        return {name for name in found if name and not name[:1].isdigit()}

    def operands(self, span: range) -> Tokens:
        """The tokens in `span`, and those that belong to the same argument, condition or side of an assignment."""
        tokens = self._tokens
        start, end = span.start, span.stop
        while tokens[start].is_in_string:
            start -= 1
        while start and tokens[start].key not in JOINERS and not self._is_boundary(start - 1, start):
            start = min(start - 1, self._partners.get(start - 1, start))
        while tokens[end].is_in_string or tokens[end].key == CLOSERS[OPENING_QUOTE]:
            end += 1
        while tokens[end - 1].key not in JOINERS and not self._is_boundary(end, end):
            end = max(end, self._partners.get(end, end)) + 1
        return tokens[start:end]

    def _is_boundary(self, index: int, gap: int) -> bool:
        """Whether the token at `index`, or the gap before the one at `gap`, ends an operand."""
        key, after_gap = self._tokens[index].key, self._tokens[gap]
        if key in _BOUNDARIES or key in (b"{", b"}") or (after_gap.starts_line and after_gap.key != b"."):
            return True
        return key in (CLOSERS if index < gap else CLOSERS.values())

    def changed_by(self, span: range) -> set[Variable]:
        """What the tokens assign, and what they hand to a call that is no mere query."""
        changed: set[Variable] = set()
        for index in span:
            token = self._tokens[index]
            if token.key in _ASSIGNMENTS:
                changed |= self.target(index) | self._assigned_at(index)
            elif token.key in _MUTATIONS or (self._is_called(index) and not _QUERY.match(token.key)):
                changed |= usage_of(code_of(self.operands(range(index, index + 1)))).variables
        return changed

    def _assigned_at(self, sign: int) -> set[Variable]:
        return usage_of(code_of(self.operands(range(max(sign - 1, 0), sign))) + b" =").variables

    def _is_called(self, index: int) -> bool:
        token, following = self._tokens[index], self._tokens[min(index + 1, len(self._tokens) - 1)]
        if not is_word(token.key) or token.is_in_string or token.key in KEYWORDS:
            return False
        # Ruby, Kotlin and Groovy need no brackets: `a.save`, `render x`.
        is_bare = following.starts_line or is_word(following.key) or following.key in (OPENING_QUOTE, b":", b"{")
        is_statement = token.starts_line or self._tokens[index - 1].key == b"."
        return following.key in (b"(", b"!", b"<") or (is_bare and is_statement and not self._is_key(index))

    def _is_key(self, index: int) -> bool:
        following = self._tokens[index + 1]
        return following.key == b":" and not following.lead

    def target(self, index: int) -> set[Variable]:
        """What the statements around the token assign to."""
        targets: set[Variable] = set()
        place: int | None = index
        while place is not None:
            line = line_around(self._tokens, place)
            if line.start not in self._assigned_by_line:
                self._assigned_by_line[line.start] = self._assigned_in(line)
            targets |= self._assigned_by_line[line.start]
            place = line.start - 1 if self._continues(line.start) else self._openers[line.start]
        return targets

    def _assigned_in(self, line: range) -> set[Variable]:
        sign = self._assignment_in(line)
        if sign is None:
            return set()
        return usage_of(code_of(self._tokens[line.start : sign]) + b" =").variables

    def _assignment_in(self, line: range) -> int | None:
        """The sign, unless it is within brackets, as that of a named argument is."""
        index = line.start
        while index < line.stop and self._tokens[index].key not in _ASSIGNMENTS:
            is_open = self._tokens[index].key == b"(" and index not in self._partners
            index = line.stop if is_open else max(index, self._partners.get(index, index)) + 1
        return index if index < line.stop else None

    def _continues(self, start: int) -> bool:
        """Whether the line at `start` goes on with the statement above it."""
        if not start:
            return False
        before, first = self._tokens[start - 1].key, self._tokens[start].key
        return before in _BOUNDARIES - {b",", b";"} or before in (b"+", b"\\") or first in (b".", b"?", b":", b"+")
