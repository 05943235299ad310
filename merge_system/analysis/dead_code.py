"""Code that the result has, but that can have no effect there."""

from collections.abc import Iterator
from itertools import pairwise

from merge_system.analysis.matching import Matching
from merge_system.analysis.tokens import is_word
from merge_system.analysis.units import Unit
from merge_system.analysis.verdicts import Verdict
from merge_system.text.regexes import lazy_regex

_LEAVES = frozenset(b"return raise throw break continue".split())
_LABEL = lazy_regex(rb"case\b|default\b|#|\w+:")
_GUARDS = frozenset((b"if", b"unless"))
_NEVER = frozenset((b"false", b"False", b"0"))


def disabled_units(own: Unit, result: Unit, kept: Matching) -> Iterator[tuple[Unit, Unit, Verdict]]:
    """The side's children that the result has to no effect: after a `return`, or overwritten by the next line."""
    neighbours = set(pairwise(own.children))
    for first, second in pairwise(result.children):
        earlier, later = kept.old(first, moves=False), kept.old(second, moves=False)
        if (earlier, later) in neighbours or first.kind == "line" or not _in_one_block(first, second):
            continue
        if later and _leaves(first) and second.is_ordered and not _LABEL.match(second.text):
            yield later, second, Verdict("lost", "disabled")
        elif earlier and not later and "ttribute" not in first.kind and _overwrites(second, first):
            yield earlier, first, Verdict("lost", "overwritten")


def never_runs(unit: Unit) -> bool:
    words = [token for token in unit.tokens if is_word(token)]
    return len(words) in (2, 3) and words[0] in (b"if", b"while") and words[1] in _NEVER


def _in_one_block(first: Unit, second: Unit) -> bool:
    """A `catch` or an `else` is a sibling of the statements above it, and does not run after them."""
    between = first.file.source[first.end : second.start]
    return b"}" not in between and not second.kind.endswith(
        ("clause", "else", "elsif", "rescue", "ensure", "when", "block")
    )


def _leaves(unit: Unit) -> bool:
    """`return if done`, in Ruby, does not always."""
    return unit.text.split(b" ")[0].rstrip(b";") in _LEAVES and _GUARDS.isdisjoint(unit.tokens)


def _overwrites(second: Unit, first: Unit) -> bool:
    """Whether both assign to one variable, and the second does not read it."""
    if not first.name or first.name.endswith((b"]", b"_", b"err")) or b"=" not in first.tokens or first.is_like(second):
        return False
    target = first.tokens[: first.tokens.index(b"=") + 1]
    return second.tokens[: len(target)] == target and second.words.count(first.name.rpartition(b".")[2]) == 1
