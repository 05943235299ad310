"""Whether a unit stands in the result under the owner that its side gave it."""

from merge_system.analysis.changes import all_tokens
from merge_system.analysis.dead_code import never_runs
from merge_system.analysis.pairings import Pairings
from merge_system.analysis.tokens import is_word
from merge_system.analysis.units import Unit
from merge_system.analysis.verdicts import Verdict
from merge_system.syntax.keywords import KEYWORDS
from merge_system.text.regexes import lazy_regex

_HIDES = lazy_regex(rb"\b(?:v-(?:if|else|show|for)|ng(?:If|For)|hidden|display: ?none)\b|^<template\Z")
_USES_A_VALUE = frozenset((b"=", b":=", b"if", b"return", b"?"))


def judge_owner(pairs: Pairings, own: Unit, result: Unit) -> Verdict | None:
    """None if it has its owner, or has another one for a good reason."""
    if own.parent is None or own.file.is_prose:
        return None
    home = pairs.kept.new(own.parent)
    if home is result.parent:
        return None
    if any(never_runs(owner) and not pairs.kept.old(owner) for owner in result.owners()):
        return Verdict("lost", "disabled")
    base = pairs.made.old(own)
    if home and _is_extracted(pairs, result, home):
        return None
    if own.is_markup and _is_in_reworked_markup(pairs, own, base, result):
        return None if pairs.other_kept.old(result.parent) else Verdict("reworded")
    if base and not pairs.is_moved(own, base) and _is_placed_by_other(pairs, own, base, result):
        return None
    other = pairs.other_kept.old(result)
    if base and other and pairs.other_made.old(other) is base:
        return _judge_inherited(pairs, own, base, other, result) if home else None
    return _judge_added(pairs, own, result) if home and not own.is_import else None


def _judge_added(pairs: Pairings, own: Unit, result: Unit) -> Verdict | None:
    """The side added the unit, or the other side no longer has it."""
    if pairs.has_lost_its_place(own) or _follows_its_siblings(pairs, own, result):
        return None
    if pairs.other_kept.old(result) and not pairs.made.old(own):
        return Verdict("lost")  # The result's unit is the other side's own.
    return Verdict("damaged", "owner")


def _judge_inherited(pairs: Pairings, own: Unit, base: Unit, other: Unit, result: Unit) -> Verdict | None:
    """Both sides have the unit from the base, and either may have moved it."""
    is_moved_by_other = pairs.is_moved_by_other(base, other)
    if pairs.is_moved(own, base):
        return Verdict("overruled" if is_moved_by_other else "lost", "owner")
    if is_moved_by_other or pairs.other_kept.new(other.parent) is result.parent:
        return None
    # Code that neither side touched is the resolver's own edit, wherever it now stands.
    return Verdict("reworded" if own.is_like(base) else "damaged", "owner")


def _is_extracted(pairs: Pairings, result: Unit, home: Unit) -> bool:
    """Whether it now stands in a new definition, which its old owner names in its place."""
    owner = result.parent
    if owner is None or not owner.is_definition or pairs.kept.old(owner) or pairs.other_kept.old(owner):
        return False
    # The words of an owner that holds the definition have its name anyway.
    if home in owner.owners() or owner.name not in home.words:
        return False
    # A `return` now leaves only the helper, so the caller must look at what it gives.
    calls = [child for child in home.descendants() if owner.name in child.tokens]
    return b"return" not in result.words or not all(_USES_A_VALUE.isdisjoint(call.tokens) for call in calls)


def _is_in_reworked_markup(pairs: Pairings, own: Unit, base: Unit | None, result: Unit) -> bool:
    """An element is shown in a new container too, and which of many like containers is which is a guess."""
    assert own.parent is not None
    if _is_only_wrapped(result, pairs.kept.new(own.parent)):
        # A container that the other side added is for its own content, such as a dialog's.
        return base is not None or pairs.other_kept.old(result.parent) is None
    container = own.parent.text.partition(b"\n")[0].strip()
    is_edited = container in own.file.line_counts and container not in result.file.line_counts
    if own.parent.is_markup and is_edited and own.parent.lines.start < own.lines.start:
        return pairs.kept.old(result.parent) is None
    return base is not None and own.tokens == base.tokens and not pairs.is_moved(own, base)


def _is_placed_by_other(pairs: Pairings, own: Unit, base: Unit, result: Unit) -> bool:
    """Whether the side left an inherited unit where it was, and the other side has edited or wrapped it."""
    if own.tokens == base.tokens != result.tokens:
        return True
    if own.text == base.text and own.file.line_counts[own.text.partition(b"\n")[0]] > 1 and own.children:
        return True  # Which of several like blocks is which cannot be told.
    theirs = pairs.other_kept.old(result.parent)
    if theirs is None or pairs.other_made.old(theirs):
        return False
    return any(child.tokens == base.tokens for child in theirs.children)


def _follows_its_siblings(pairs: Pairings, own: Unit, result: Unit) -> bool:
    """Whether the other side has made the owner in which it now stands out of the one that it had."""
    theirs = pairs.other_kept.old(result.parent)
    base = pairs.made.old(own.parent)
    if theirs is None or base is None:
        return False
    return pairs.other_made.new(base) is theirs


def _is_only_wrapped(unit: Unit, home: Unit | None) -> bool:
    """Whether it is still inside `home`, with nothing between them but elements that are always shown."""
    for owner in unit.owners():
        if owner is home:
            return True
        if not owner.is_markup or _HIDES.search(owner.text.partition(b">")[0]):
            return False
    return False


def judge_moved_deletion(pairs: Pairings, old: Unit, other: Unit) -> Verdict | None:
    """The side removed a unit, and it is back because the other side moved it."""
    if old.is_definition and old.name == other.name:
        return Verdict("lost", "moved") if old.is_like(other) else Verdict("overruled", "removal")
    is_same_owner = pairs.other_made.new(old.parent) is other.parent
    if not old.is_like(other):
        return Verdict("overruled", "removal") if is_same_owner else None
    # A common line, such as `return nil`, in the other side's new code did not move there.
    # A record in a list has no tokens of its own.
    names = [token for token in old.tokens or all_tokens(old) if is_word(token) and token not in KEYWORDS]
    if not names or old.file.source.count(old.text) > 1 or other.file.source.count(other.text) > 1:
        return None
    is_elsewhere = old.is_import or not (is_same_owner or old.is_ordered)
    return Verdict("lost", "elsewhere" if is_elsewhere else "moved")
