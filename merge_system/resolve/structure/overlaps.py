"""Which rule applies where both sides added or removed items at one place of a list."""

from itertools import product
from typing import NamedTuple

from merge_system.resolve.structure.cases import are_separate_cases
from merge_system.resolve.structure.items import Item, Items, ids_of
from merge_system.resolve.structure.order import commute
from merge_system.text.diff import hunks, similarity
from merge_system.text.regexes import lazy_regex

# Stands in for a rule where none can even recommend something.
NO_RULE = "none"
# Shorter texts are too often alike by chance.
_MIN_WORDS = 9
_MIN_LONG_LIST = 5
_NAME_PART = lazy_regex(rb"[A-Z]?[a-z]{3,}")
# Values with one of these words run one after the other, and each may need those before it.
_STAGES = frozenset(b"filter handler hook interceptor loader middleware pass plugin processor step".split())
_OPTION = lazy_regex(rb"""(?:- )?+["']?[-!]""")
_PLAIN_VALUE = lazy_regex(rb"""(?:- )?["':]?[A-Za-z_@][^\s()]*""")


class ListChange(NamedTuple):
    """One side has the `new` items in place of the base's from `start` to `end`. Either may be none."""

    start: int
    end: int
    new: Items

    @property
    def is_insertion(self) -> bool:
        return self.start == self.end

    def touches(self, other: "ListChange") -> bool:
        return self.start <= other.end and other.start <= self.end


def list_changes(base: Items, side: Items) -> list[ListChange]:
    found = []
    for hunk in hunks(ids_of(base), ids_of(side)):
        found.append(ListChange(hunk.old_start, hunk.old_end, side[hunk.new_start : hunk.new_end]))
    return found


def overlap_rule(base: Items, ours: ListChange, theirs: ListChange) -> str:
    """The rule for a change of the fork's and one of upstream's that touch or overlap."""
    if not ours.new and not theirs.new:
        return "deletions"
    shared = set(ids_of(ours.new)) & set(ids_of(theirs.new))
    only_ours = [item for item in ours.new if item.id not in shared]
    only_theirs = [item for item in theirs.new if item.id not in shared]
    our_code, their_code = _without_comments(only_ours), _without_comments(only_theirs)
    if _same_addition(our_code, their_code):
        return "same-addition"

    added_code = [*our_code, *their_code]
    both_added = bool(only_ours and only_theirs)
    both_removed = base[max(ours.start, theirs.start) : min(ours.end, theirs.end)]
    if both_removed and (only_ours or only_theirs):
        if not both_added and _is_unrelated_addition(both_removed, added_code):
            return "additions"
        return "both-replaced" if shared or _are_imports(added_code) else NO_RULE

    # Two comments at one place may say the same thing in other words, or contradict each other.
    are_rival_comments = both_added and not added_code
    if commute(our_code, their_code) and not are_rival_comments:
        return "additions"
    if ours.is_insertion and theirs.is_insertion and are_separate_cases(our_code, their_code):
        return "additions"
    if _adds_beside_unrelated_value(base, ours, theirs) or _adds_beside_unrelated_value(base, theirs, ours):
        return "additions"
    return _rule_where_order_matters(ours, theirs)


def _without_comments(items: Items) -> list[Item]:
    return [item for item in items if not item.node.is_comment]


def _are_imports(items: Items) -> bool:
    return all(item.kind == "import" for item in items)


def _is_unrelated_addition(removed: Items, added: Items) -> bool:
    """What stands in the place of an item that both sides removed may be that item under a new name."""
    if not all(item.commutes for item in (*added, *removed)):
        return False
    if _are_imports(added):
        return True
    return all(similarity(old.words, new.words) < 0.4 for old, new in product(removed[:50], added[:50]))


def _adds_beside_unrelated_value(base: Items, addition: ListChange, removal: ListChange) -> bool:
    """In a long list of plain values, one to a line. An option may own the value after it, so none may be one."""
    if not addition.is_insertion or removal.new or _inserts_inside(addition, removal):
        return False
    removed = base[removal.start : removal.end]
    values = [node.text for node in removed[0].parent.children if node.kind == removed[0].node.kind]
    if len(values) < _MIN_LONG_LIST or not all(map(_is_plain_value, (*addition.new, *removed))):
        return False
    if any(map(_OPTION.match, values)):
        return False
    # `auth.Session` and `auth.Login` may need each other. A word that all the values have says nothing.
    old, new = (_name_parts(b" ".join(item.node.text for item in items)) for items in (removed, addition.new))
    return old & new <= set.intersection(*map(_name_parts, values)) - _STAGES


def _name_parts(text: bytes) -> set[bytes]:
    return {part.lower() for part in _NAME_PART.findall(text)}


def _is_plain_value(item: Item) -> bool:
    is_in_list = not item.is_statement and not item.parent.kind.endswith(item.node.language.argument_lists)
    return is_in_list and item.on_own_line and bool(_PLAIN_VALUE.fullmatch(item.node.text))


def _rule_where_order_matters(ours: ListChange, theirs: ListChange) -> str:
    if ours.is_insertion and theirs.is_insertion:
        return "both-in-order"
    if _inserts_inside(ours, theirs) or _inserts_inside(theirs, ours):
        return NO_RULE
    if not all(item.on_own_line for item in (*ours.new, *theirs.new)):
        return "both-in-order"
    if ours.new and theirs.new:
        return "beside-replacement"
    return "beside-deletion"


def _inserts_inside(one: ListChange, other: ListChange) -> bool:
    """Whether `one` adds items in the midst of those that `other` removes."""
    return one.is_insertion and other.start < one.start < other.end


def _same_addition(ours: Items, theirs: Items) -> bool:
    """Whether both added nearly the same block, as when upstream took the fork's patch and renamed something."""
    if all(item.commutes for item in (*ours, *theirs)):
        return any(_one_word_apart(one, other) for one, other in product(ours[:20], theirs[:20]))
    our_words, their_words = _words_of(ours), _words_of(theirs)
    if len(our_words) < _MIN_WORDS or similarity(our_words, their_words) < 0.85:
        return False
    # A single line that is nearly the other's, such as one more call with another argument, is no copy.
    return any(item.on_own_line and (item.node.is_multiline or len(ours) > 1) for item in ours)


def _words_of(items: Items) -> list[bytes]:
    return [word for item in items for word in item.words]


def _one_word_apart(one: Item, other: Item) -> bool:
    """Whether one block of code is the other with a word replaced throughout."""
    if one.node.language.data or not one.node.is_multiline:
        return False
    if len(one.words) < _MIN_WORDS or len(one.words) != len(other.words):
        return False
    differences = {(own, theirs) for own, theirs in zip(one.words, other.words, strict=True) if own != theirs}
    return len(differences) <= 1
