"""Edits that change the terms on which the code beside or below them runs, though they share no variable with it."""

from collections import Counter

from merge_system.resolve.structure.edits import Edit
from merge_system.resolve.structure.items import Item
from merge_system.resolve.structure.settings import name_words
from merge_system.syntax.usage import jumps_in
from merge_system.text.diff import tokens, word_set

_VISIBILITY = (b"private", b"protected", b"public", b"module_function")
_HEAD_CLAUSES = ("condition_clause", "for_clause", "range_clause", "with_clause")
# Adding one of these to a condition lets other cases through.
_WIDENING = frozenset((b"or", b"not", b"|", b"!", b"=", b"+", b"-"))
_JOINING = frozenset((b"and", b"&"))
# With one of these a function's body may do less, and with one of the others it may do more.
_RESTRICTING = frozenset(b"const constexpr noexcept static".split())
_PERMITTING = frozenset(b"mutating suspend synchronized throws unsafe".split())
# Words in the names of calls that are made for the sake of the statements around them.
_GUARDS = frozenset(
    b"acquire auth authenticate authorize begin chdir check chroot ensure lock release require setuid umask unlock "
    b"validate verify".split()
)


def governs(edit: Edit, other: Edit) -> bool:
    """Whether `other` was written for a condition, a modifier, a guard or a label that `edit` changes."""
    if other.new is None:
        return False
    if edit.old and edit.old.squeezed in _VISIBILITY and edit.old.on_own_line:
        return True
    if edit.old and is_guard(edit.old):
        return other.new.is_statement and other.new.kind not in ("definition", "import")
    if other.new.node.language.traits.template and b" v-else" in _opening_tag(other.new):
        return _changes_template_condition(edit)
    if not _is_head(edit.item) or _is_head(other.item):
        return False
    role = edit.item.parent.role
    if edit.item.node.language.data:
        return role is not None and role.kind == "definition"  # The name of a table.
    if not other.item.is_statement:
        return False
    if role and role.kind == "definition":
        return _changes_contract(edit, other)
    return not _only_narrows(edit)


def _is_head(item: Item) -> bool:
    """Whether it is part of the header of a block, such as a condition or a signature."""
    return item.role is None and (not item.is_statement or item.node.kind in _HEAD_CLAUSES)


def is_guard(item: Item) -> bool:
    is_call = item.is_statement and item.role is None and not item.node.is_multiline
    return is_call and not _GUARDS.isdisjoint(name_words(item))


def _opening_tag(item: Item) -> bytes:
    return (item.node.children or [item.node])[0].text


def _changes_template_condition(edit: Edit) -> bool:
    before, after = edit.code
    return _template_condition(before) != _template_condition(after)


def _template_condition(code: bytes) -> bytes:
    """The value of a Vue tag's `v-if` or `v-else-if`."""
    rest = code.partition(b"-if=")[2]
    return rest.partition(b'" ')[0].partition(b'">')[0]


def _changes_contract(head: Edit, body: Edit) -> bool:
    """Whether a function gets another modifier, or another result type while its body gains a `return`."""
    if "parameter" in head.item.node.kind:
        return False
    old, new = map(word_set, head.code)
    if not _RESTRICTING.isdisjoint(old ^ new) or not (_PERMITTING | {b"async"}).isdisjoint(old - new):
        return True
    is_result_type = b"async" in new - old or (head.is_update and "type" in head.item.node.kind)
    before, after = (set(map(bytes.strip, code.split(b"\n"))) for code in body.code)
    return is_result_type and any(b"return" in jumps_in(line) for line in after - before)


def _only_narrows(head: Edit) -> bool:
    """Whether it keeps all that it had, and gains at most an argument or a further condition."""
    old, new = (Counter(tokens(code)) for code in head.code)
    if old - new:
        return False
    gained = set(new - old)
    if not _JOINING.isdisjoint(gained):
        return gained.isdisjoint((b"or", b"|"))
    # A literal argument, as in `open(name, "rb")`, may change what the block gets.
    has_literal = any(token[:1].isdigit() or token in (b'"', b"'") for token in gained)
    return _WIDENING.isdisjoint(gained) and not has_literal
