"""What became of one side's edit to one unit, told from the unit's tokens in the four versions."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from merge_system.analysis.tokens import BRACKETS, IN_STRING, INTERPOLATED, PUNCTUATION, Tokens, is_word
from merge_system.text.diff import Hunk, hunks, matches, similarity

Status = Literal["kept", "reworded", "new", "overruled", "lost", "damaged"]
Detail = Literal[
    "",
    "operator",
    "sign",
    "order",
    "owner",
    "disabled",
    "overwritten",
    "removal",
    "replaced",
    "lower",
    "moved",
    "elsewhere",
    "carried",
    "left behind",
    "revived",
]
"""More on a status.

sign: a `*`, `&` or `?` is gone, which a new type may explain.
removal: what is not kept is a removal. replaced: other words stand in place of the side's.
lower: a version below the side's stands.
moved: a removed unit is back because the other side moved it. elsewhere: and may well need it there.
carried: it is back in another file.
left behind: the other side has the edited code in another file. revived: a squashed sync had taken it out.
"""

_OPERATORS = frozenset(b"== != === !== < > <= >= && || and or ! not + - * / % += -= ++ -- ??".split())
# Alone, these come and go with a type: a pointer, or a generic's brackets.
_TYPE_SIGNS = frozenset((b"*", b"<", b">"))
_TRUTH = frozenset(b"true false True False".split())
_SENSE = _TRUTH | frozenset(b"== != === !== <= >= && || and or ! not ? await return".split())
_OPPOSITES = ((b"<", b">"), (b">", b"<"), (b"+", b"-"), (b"-", b"+"), (b"*", b"/"), (b"/", b"*"))
_STRICTER = {b"==": b"===", b"!=": b"!=="}
_JOINERS = frozenset((b",", b"&&", b"||", b"and", b"or"))
_VERSION = re.compile(rb"\0?(v?)(\d{1,20}(?:[._-]\d{1,20})*)")
_VERSION_NAME = re.compile(
    rb"(?i)version(?:_?(?:code|name|number|info|str|string|major|minor|micro|patch|build))?_*\b|copyright|sdk\b|year"
)
# A string of more tokens is a document, whose parts can be changed apart.
_LONGEST_PHRASE = 60
_STAGES = (b"dev", b"alpha", b"beta", b"rc")
_VERSION_PART = re.compile(rb"\0?(?:v?\d[\w.-]*|[.-]|%b)" % b"|".join(_STAGES))
_NEARLY_THE_SAME = 0.6
_ADDRESS = re.compile(rb"(?:\d{1,3}\.){3}\d{1,3}")
_FLAG = re.compile(rb"(?:--|\0- \0-) \0?\w")
_DATE = re.compile(rb"(?:19|20)\d\d[_-]?[01]\d[_-]?[0-3]\d")


class Verdict(NamedTuple):
    """`is_shared` means that the fault is in text that the side only inherited.

    `words` are those that the result lacks, and `novel` those that it should not have.
    """

    status: Status
    detail: Detail = ""
    is_shared: bool = False
    words: Tokens = ()
    novel: Tokens = ()


KEPT = Verdict("kept")


def due(base: int, own: int, other: int) -> tuple[int, int]:
    """The fewest and the most that a merge has of something: what both sides did may be one change, or two."""
    total = max(0, own + other - base)
    if own > base < other:
        return max(own, other), total
    if own < base > other:
        return total, min(own, other)
    return total, total


class Comparison:
    """`base` is empty for a unit that the side added, and `other` too unless the other side added one like it.

    `one_value` means that the unit sets a single thing, so that any two changes to it contradict each other.
    """

    def __init__(
        self,
        base: Tokens,
        own: Tokens,
        other: Tokens,
        result: Tokens,
        *,
        one_value: bool,
        has_versions: bool,
        is_prose: bool,
        is_translation: bool,
    ) -> None:
        self._base, self._own, self._other, self._result = base, own, other, result
        self._one_value, self._has_versions, self._is_prose = one_value, has_versions, is_prose
        self._is_translation = is_translation
        old, ours, theirs, merged = map(Counter, (base, own, other, result))
        self._added, self._removed = ours - old, old - ours
        short: Counter[bytes] = Counter()
        over: Counter[bytes] = Counter()
        for token in dict.fromkeys((*own, *other, *result)):
            fewest, most = due(old[token], ours[token], theirs[token])
            short[token], over[token] = fewest - merged[token], merged[token] - most
        short, over = +short, +over
        self._missing = short & self._added
        self._back = over & self._removed
        self._novel = over - self._back - (old - theirs)
        self._lacks_others = bool(base and _solid((short & (theirs - old)) + (over & (old - theirs))))
        self._omitted = short - self._missing - (theirs - old)

    def verdict(self, *, is_ordered: bool) -> Verdict:
        gone, came = _words(self._missing + self._omitted), _words(self._novel + self._back)
        return self._judge(is_ordered=is_ordered)._replace(words=tuple(gone), novel=tuple(came))

    def _judge(self, *, is_ordered: bool) -> Verdict:
        if _solid(self._missing) or _solid(self._back):
            return self._judge_own_edit()
        if self._lacks_others and not _solid(self._omitted) and not self._is_out_of_order():
            return KEPT  # What is new here stands in place of the other side's edit, which is judged by itself.
        if _solid(self._novel) or _solid(self._omitted):
            return self._judge_the_rest()
        if self._brackets_differ():
            if not BRACKETS.isdisjoint({*self._missing, *self._back}):
                return Verdict("lost")
            return Verdict("damaged", "operator")
        if not (is_ordered and self._is_out_of_order()):
            return KEPT
        # Where both sides changed a list of arguments, and the other side dropped some, it has no one right order.
        is_new_list = self._own != self._base and self._other.count(b",") < self._base.count(b",")
        return Verdict("reworded") if is_new_list else Verdict("damaged", "order")

    def _judge_own_edit(self) -> Verdict:
        missing, back, novel = map(_words, (self._missing, self._back, self._novel))
        is_contested = self._is_contradicted()
        if is_contested and (order := self._version_order()):
            return KEPT if order > 0 else Verdict("overruled", "lower")
        if is_contested and not _solid(self._novel):
            if self._lacks_others:
                return Verdict("lost")  # Neither side's version stands.
            return Verdict("overruled", "" if _solid(self._added) else "removal")
        if self._is_raised_further() or self._is_only_stricter():
            return Verdict("reworded")
        if self._has_another_operator() and self._result != self._other:
            return Verdict("damaged", "operator")
        if self._result == self._other or (back and not is_contested):
            return Verdict("lost", "" if missing else "removal")
        if self._loses_sense() and (novel or missing):
            return Verdict("damaged", "operator") if novel else Verdict("lost")
        if not missing:
            if novel:
                return Verdict("reworded")
            return Verdict("damaged", "sign") if self._only_type_signs() else Verdict("lost")
        if novel and self._is_retouched(missing):
            return Verdict("reworded")
        if novel and is_contested and len(missing) * 2 <= len(_words(self._added)):
            return Verdict("reworded")
        if novel and is_contested:
            # A third value is the resolver's own. A word added to the other side's value is none.
            return Verdict("reworded" if self._lacks_others else "overruled")
        if novel and self._has_swapped_words():
            return Verdict("damaged", "order")
        return Verdict("lost", "replaced" if novel and self._is_replaced(self._missing) else "")

    def _loses_sense(self) -> bool:
        """Whether a part of the side's edit is gone that no new name can stand for, as a `!` or an `await`."""
        if not _SENSE.isdisjoint(self._missing):
            return True
        # A `<` or a `-` also comes and goes with a type or a name, so only its opposite tells.
        return any(one in self._missing and two in self._novel and two not in self._missing for one, two in _OPPOSITES)

    def _has_swapped_words(self) -> bool:
        """Whether words or negations of a unit that the other side left alone have changed places."""
        if self._other != self._base:
            return False
        own, result = (
            [token for token in tokens if is_word(token) or token in _SENSE] for tokens in (self._own, self._result)
        )
        in_own, in_result = Counter(own), Counter(result)
        single = {word for word in own if in_own[word] == in_result[word] == 1}
        return [word for word in own if word in single] != [word for word in result if word in single]

    def _is_retouched(self, missing: Sequence[bytes]) -> bool:
        """Whether a few words of a text that the side wrote are put another way."""
        is_quoted = all(word.startswith(IN_STRING) or not word.isascii() for word in missing)
        if not (self._is_prose or (self._is_translation and is_quoted)):
            return False
        if len(missing) * 4 < len(_words(self._added)):
            return True
        # In many scripts, a word is a whole phrase, and a new ending makes it another one.
        if any(word.isascii() for word in missing):
            return False
        return similarity(b" ".join(self._own), b" ".join(self._result)) >= _NEARLY_THE_SAME

    def _is_only_stricter(self) -> bool:
        """A linter turns `==` into `===`."""
        stricter = Counter(_STRICTER.get(token) for token in self._missing.elements())
        return not (self._back or self._omitted) and stricter == self._novel

    def _is_raised_further(self) -> bool:
        """Whether the side set or raised a version, and the result differs only by a higher one."""
        differing = (*_solid(self._missing), *_solid(self._novel))
        if self._back or self._omitted or not all(map(_VERSION_PART.fullmatch, differing)):
            return False
        if b"<" in b"".join(self._own):
            return False  # An upper bound is there to keep higher versions out.
        base, own, result = map(self._release, (self._base, self._own, self._result))
        return bool(own) and base < own < result

    def _release(self, tokens: Tokens) -> tuple[int, ...]:
        """The numbers of the unit's first version, and of what follows it, as in `2.0.0-beta.3`."""
        for index, token in enumerate(tokens):
            if numbers := self._as_version(token):
                rest = b" ".join(tokens[index + 1 :]).lower()
                stage = next((rank for rank, name in enumerate(_STAGES) if name in rest), len(_STAGES))
                return (*(*numbers, 0, 0, 0)[:4], stage, *map(int, re.findall(rb"\d{1,20}", rest)))
        return ()

    def _judge_the_rest(self) -> Verdict:
        """The side's own edit is there, and the unit still differs from what the two sides add up to."""
        is_joined = (
            self._other != self._base and not _solid(self._omitted) and {*self._novel} <= {*_JOINERS, *BRACKETS, b"+"}
        )
        if self._has_another_operator() and not is_joined:
            return Verdict("damaged", "operator")
        omitted = _words(self._omitted)
        if omitted and not _words(self._novel):
            return Verdict("lost", is_shared=True)
        return Verdict("reworded")

    def _has_another_operator(self) -> bool:
        """Whether operators or truth values are all that is off: one flipped, dropped or put in."""
        gone, came = _solid(self._missing + self._omitted), _solid(self._novel + self._back)
        if not {*gone, *came} <= _OPERATORS | _TRUTH:
            return False
        if not (gone and came) and {*gone, *came} <= _TRUTH:
            return False  # A flag that comes or goes is an argument.
        return bool(gone and came) or not {*gone, *came} <= _TYPE_SIGNS

    def _only_type_signs(self) -> bool:
        """Whether the side's new unit has merely gained or lost signs such as `&`, `?` or `.`."""
        return (
            not self._base
            and _OPERATORS.difference(_TYPE_SIGNS).isdisjoint(self._missing)
            and not any(token.startswith(IN_STRING) for token in self._missing)
        )

    def _is_replaced(self, missing: Counter[bytes]) -> bool:
        """Whether new words stand in the place of the missing ones, and not just a stub of them."""
        unreplaced = Counter(_words(missing))
        for hunk in hunks(self._own, self._result):
            gone = Counter(_words(self._own[hunk.old_start : hunk.old_end])) & unreplaced
            came = _words(self._result[hunk.new_start : hunk.new_end])
            if gone.total() <= 5 * len(came):
                unreplaced -= gone
        return not unreplaced

    def _is_contradicted(self) -> bool:
        """Whether the other side changed the very tokens of each edit that is not kept."""
        if not self._base:
            return self._one_value and bool(self._other) and not _is_subsequence(self._other, self._own)
        theirs = [self._widened(hunk, self._other) for hunk in hunks(self._base, self._other)]
        affected = {*_solid(self._missing), *_solid(self._back)}
        for hunk in hunks(self._base, self._own):
            old, new = self._base[hunk.old_start : hunk.old_end], self._own[hunk.new_start : hunk.new_end]
            if affected.isdisjoint((*old, *new)):
                continue
            if not old and self._is_code_in_text(new):
                return False
            if self._one_value and theirs:
                continue
            mine = self._widened(hunk, self._own)
            if any(other.start < mine.start and mine.stop < other.stop for other in theirs):
                continue  # It is inside what the other side replaced.
            # A further argument or condition contradicts nothing.
            is_addition = sum(token in _JOINERS for token in new) > sum(token in _JOINERS for token in old)
            if is_addition or not any(max(mine.start, other.start) < min(mine.stop, other.stop) for other in theirs):
                return False
        return bool(theirs)

    def _is_code_in_text(self, inserted: Tokens) -> bool:
        """A new flag of a command, or a new call in a template, goes with any edit to the rest of the text."""
        is_call = INTERPOLATED in self._own and IN_STRING + b"(" in inserted
        return is_call or bool(_FLAG.search(b" ".join(inserted)))

    def _widened(self, hunk: Hunk, edited: Tokens) -> range:
        """An edit to a string is an edit to the whole of it. In other text, new words go with the word before them."""
        start, stop, base = hunk.old_start, hunk.old_end, self._base
        inserted = edited[hunk.new_start : hunk.new_end] if start == stop else ()
        if not all(token.startswith(IN_STRING) for token in inserted or base[start:stop]):
            is_text = self._is_prose or base[:1] == (b"<",)
            is_phrase = is_text and inserted and start and all(map(is_word, (base[start - 1], *inserted)))
            return range(start - 1 if is_phrase else start, stop)
        while start and base[start - 1].startswith(IN_STRING):
            start -= 1
        while stop < len(base) and base[stop].startswith(IN_STRING):
            stop += 1
        return range(start, stop) if stop - start <= _LONGEST_PHRASE else range(hunk.old_start, hunk.old_end)

    def _version_order(self) -> int:
        """Above 0 if the side only raised versions or dates and the result's are higher, below 0 if they are lower."""
        places = [index for index, token in enumerate(self._own) if token in self._missing and is_word(token)]
        standing = _aligned(self._own, self._result)
        earlier = _aligned(self._own, self._base)
        order = 0
        for index in places:
            own, result, base = (
                self._as_version(token) for token in (self._own[index], standing.get(index), earlier.get(index))
            )
            if own is None or result is None or (base is not None and base > own):
                return 0
            if result < own:
                return -1
            order = 1
        return order if len(_solid(self._missing)) <= len(places) else 0

    def _as_version(self, token: bytes | None) -> tuple[int, ...] | None:
        """A ratio such as 0.2 is no version, unless its name or its file says so."""
        found = _VERSION.fullmatch(token or b"")
        if found is None:
            return None
        numbers = tuple(map(int, re.split(rb"[._-]", found[2])))
        is_named = self._has_versions or _VERSION_NAME.search(b" ".join(self._own))
        if _ADDRESS.fullmatch(found[2]) and not is_named:
            return None
        return numbers if found[1] or found[2].count(b".") > 1 or _DATE.match(found[2]) or is_named else None

    def _brackets_differ(self) -> bool:
        if self._other == self._base:
            return _solid(self._own) == _solid(self._result) and _without_commas(self._own) != _without_commas(
                self._result
            )
        return not BRACKETS.isdisjoint({*self._missing, *self._back}) and not _solid(self._added + self._removed)

    def _is_out_of_order(self) -> bool:
        """Whether the result has the side's tokens in another order, apart from those that the other side took."""
        base, own, other, result = map(_solid, (self._base, self._own, self._other, self._result))
        taken = sum(hunk.old_end - hunk.old_start for hunk in hunks(base, other))
        return len(matches(own, result)) < len(own) - taken and not _is_subsequence(own, result)


def _solid(tokens: Iterable[bytes]) -> list[bytes]:
    elements = tokens.elements() if isinstance(tokens, Counter) else tokens
    return [token for token in elements if token not in PUNCTUATION]


def _words(tokens: Iterable[bytes]) -> list[bytes]:
    return list(filter(is_word, _solid(tokens)))


def _without_commas(tokens: Tokens) -> list[bytes]:
    return [token for token in tokens if token != b","]


def _is_subsequence(part: Sequence[bytes], whole: Sequence[bytes]) -> bool:
    rest = iter(whole)
    return all(token in rest for token in part)


def _aligned(tokens: Tokens, others: Tokens) -> dict[int, bytes]:
    """For each token that was replaced one for one, what stands in its place."""
    found: dict[int, bytes] = {}
    for hunk in hunks(tokens, others):
        if hunk.old_end - hunk.old_start == hunk.new_end - hunk.new_start:
            found |= dict(enumerate(others[hunk.new_start : hunk.new_end], hunk.old_start))
    return found
