"""What became of one side's edit to one unit, told from the unit's tokens in the four versions."""

from collections import Counter
from collections.abc import Iterable, Sequence

from merge_system.analysis.contradictions import is_contradicted
from merge_system.analysis.tokens import BRACKETS, IN_STRING, JOINERS, PUNCTUATION, Tokens, is_subsequence, is_word
from merge_system.analysis.verdicts import KEPT, Verdict, due
from merge_system.analysis.version_numbers import VersionNumbers
from merge_system.text.diff import hunks, matches, similarity

_OPERATORS = frozenset(b"== != === !== < > <= >= && || and or ! not + - * / % += -= ++ -- ??".split())
# Alone, these come and go with a type: a pointer, or a generic's brackets.
_TYPE_SIGNS = frozenset((b"*", b"<", b">"))
_TRUTH = frozenset(b"true false True False".split())
_SENSE = _TRUTH | frozenset(b"== != === !== <= >= && || and or ! not ? await return".split())
_OPPOSITES = ((b"<", b">"), (b">", b"<"), (b"+", b"-"), (b"-", b"+"), (b"*", b"/"), (b"/", b"*"))
_STRICTER = {b"==": b"===", b"!=": b"!=="}
_NEARLY_THE_SAME = 0.6


class Comparison:
    """`base` is empty for a unit that the side added, and `other` too unless the other side added one like it.

    `one_value` means that the unit sets a single thing, so that any two changes to it contradict each other.

    The result's tokens are sorted by what is wrong with them. The side added those that are `missing`, and removed
    those that are `back`. `novel` ones come from neither side, and `omitted` ones are gone though both sides have them.
    """

    def __init__(
        self,
        base: Tokens,
        own: Tokens,
        other: Tokens,
        result: Tokens,
        *,
        one_value: bool,
        is_manifest: bool,
        is_prose: bool,
        is_translation: bool,
    ) -> None:
        self._base, self._own, self._other, self._result = base, own, other, result
        self._one_value, self._is_prose, self._is_translation = one_value, is_prose, is_translation
        self._version_numbers = VersionNumbers(own, is_manifest=is_manifest)
        old, ours, theirs, merged = map(Counter, (base, own, other, result))
        self._added, self._removed = ours - old, old - ours
        short: Counter[bytes] = Counter()
        over: Counter[bytes] = Counter()
        for token in dict.fromkeys((*own, *other, *result)):
            fewest, most = due(old[token], ours[token], theirs[token])
            short[token], over[token] = fewest - merged[token], merged[token] - most
        # How many of each token the result has too few of, and too many.
        short, over = +short, +over
        self._missing = short & self._added
        self._back = over & self._removed
        self._novel = over - self._back - (old - theirs)
        self._lacks_others = bool(base and _solid((short & (theirs - old)) + (over & (old - theirs))))
        self._omitted = short - self._missing - (theirs - old)

    def verdict(self, *, is_ordered: bool) -> Verdict:
        gone, came = _words(self._missing + self._omitted), _words(self._novel + self._back)
        return self._judge(is_ordered=is_ordered)._replace(
            words=tuple(gone),
            novel=tuple(came),
            lost_signs=_operators(self._missing + self._omitted),
            new_signs=_operators(self._novel),
        )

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
            # An empty list as a further argument has no token but its brackets.
            has_new_argument = b"," in self._novel and is_subsequence(self._own, self._result)
            return Verdict("reworded") if has_new_argument else Verdict("damaged", "operator")
        if not (is_ordered and self._is_out_of_order()):
            return KEPT
        # Where both sides changed a list of arguments, and the other side dropped some, it has no one right order.
        is_new_list = self._own != self._base and self._other.count(b",") < self._base.count(b",")
        return Verdict("reworded") if is_new_list else Verdict("damaged", "order")

    def _judge_own_edit(self) -> Verdict:
        """Some of what the side added is missing, or some of what it removed is back."""
        is_contested = self._is_contradicted()
        if is_contested and (verdict := self._judge_contradiction()):
            return verdict
        if self._is_raised_further() or self._is_only_stricter():
            return Verdict("reworded")
        if self._has_another_operator() and self._result != self._other:
            return Verdict("damaged", "operator")
        missing = _words(self._missing)
        if self._result == self._other or (_words(self._back) and not is_contested):
            return Verdict("lost", "" if missing else "removal")
        if _words(self._novel):
            return self._judge_new_words(missing, is_contested=is_contested)
        if not missing and self._only_type_signs():
            return Verdict("damaged", "sign")
        return Verdict("lost")

    def _judge_contradiction(self) -> Verdict | None:
        """None if the result has text of its own, which is judged like any other."""
        order = self._version_numbers.order(self._base, self._result, _solid(self._missing))
        if order > 0:
            return KEPT
        if order < 0:
            return Verdict("overruled", "lower")
        if _solid(self._novel):
            return None
        if self._lacks_others:
            return Verdict("lost")  # Neither side's version stands.
        return Verdict("overruled", "" if _solid(self._added) else "removal")

    def _judge_new_words(self, missing: Sequence[bytes], *, is_contested: bool) -> Verdict:
        """The unit has words from neither side, and lacks the `missing` ones."""
        if self._loses_sense():
            return Verdict("damaged", "operator")
        if not missing or self._is_retouched(missing):
            return Verdict("reworded")
        if is_contested:
            # A third value is the resolver's own. A word added to the other side's value is none.
            keeps_half = len(missing) * 2 <= len(_words(self._added))
            return Verdict("reworded" if keeps_half or self._lacks_others else "overruled")
        if self._has_swapped_words():
            return Verdict("damaged", "order")
        return Verdict("lost", "replaced" if self._is_replaced(self._missing) else "")

    def _is_contradicted(self) -> bool:
        affected = {*_solid(self._missing), *_solid(self._back)}
        return is_contradicted(
            self._base, self._own, self._other, affected, one_value=self._one_value, is_prose=self._is_prose
        )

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
        own, result = _telling(self._own), _telling(self._result)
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
        if self._back or self._omitted:
            return False
        differing = (*_solid(self._missing), *_solid(self._novel))
        return self._version_numbers.is_raised_further(self._base, self._result, differing)

    def _judge_the_rest(self) -> Verdict:
        """The side's own edit is there, and the unit still differs from what the two sides add up to."""
        is_joined = (
            self._other != self._base and not _solid(self._omitted) and {*self._novel} <= {*JOINERS, *BRACKETS, b"+"}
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

    def _brackets_differ(self) -> bool:
        if self._other == self._base:
            has_same_words = _solid(self._own) == _solid(self._result)
            return has_same_words and _without_commas(self._own) != _without_commas(self._result)
        return not BRACKETS.isdisjoint({*self._missing, *self._back}) and not _solid(self._added + self._removed)

    def _is_out_of_order(self) -> bool:
        """Whether the result has the side's tokens in another order, apart from those that the other side took."""
        base, own, other, result = map(_solid, (self._base, self._own, self._other, self._result))
        taken = sum(hunk.old_end - hunk.old_start for hunk in hunks(base, other))
        return len(matches(own, result)) < len(own) - taken and not is_subsequence(own, result)


def _solid(tokens: Iterable[bytes]) -> list[bytes]:
    elements = tokens.elements() if isinstance(tokens, Counter) else tokens
    return [token for token in elements if token not in PUNCTUATION]


def _words(tokens: Iterable[bytes]) -> list[bytes]:
    return list(filter(is_word, _solid(tokens)))


def _operators(tokens: Counter[bytes]) -> Tokens:
    return tuple(token for token in tokens if token in _OPERATORS)


def _telling(tokens: Tokens) -> list[bytes]:
    return [token for token in tokens if is_word(token) or token in _SENSE]


def _without_commas(tokens: Tokens) -> list[bytes]:
    return [token for token in tokens if token != b","]
