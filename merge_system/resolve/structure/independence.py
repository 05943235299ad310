"""Whether two sides' edits to neighbouring items can be shown not to bear on each other.

Only then does a rule make both without asking. Where it cannot be shown, the answer is no.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product

from merge_system.plan.file_kinds import is_manifest
from merge_system.resolve.replay.effects import interfere, revives_a_name
from merge_system.resolve.structure import settings
from merge_system.resolve.structure.cases import are_separate_cases
from merge_system.resolve.structure.edits import Edit, neighbourhoods
from merge_system.resolve.structure.items import BASE, FORK, UPSTREAM, Item
from merge_system.resolve.structure.scoping import governs, is_guard
from merge_system.resolve.structure.styles import enables, may_interact
from merge_system.resolve.structure.wrapping import is_part_of, is_wrapped
from merge_system.syntax.tree import Node
from merge_system.syntax.usage import has_call, jumps_in
from merge_system.text.diff import word_set
from merge_system.text.regexes import lazy_regex

# Up to this many keys are taken for one record, whose parts belong together. More are a table.
_SMALL_RECORD = 8
_MAX_PAIRS = 250_000
_LAST_ITEM = lazy_regex(rb"\.\.\.|\A\*|\A\w+\?:|\A[^({]*?[^=!<>]=(?![=>])|\A(?:params|vararg) ")
_SENTENCE = lazy_regex(rb"\A[^<]*?(?:[A-Za-z]{2}[,.]? [A-Za-z]|[\x80-\xff])")
_MARKUP = ("element", "start_tag", "end_tag", "self_closing_tag", "text")


def related_stretches(
    path: str, parents: Sequence[Node], fork: Sequence[Edit], upstream: Sequence[Edit]
) -> Iterator[range]:
    """The stretches of a list in which the sides' edits may bear on each other. `parents` are its three versions."""
    base = parents[BASE].source
    check = _IndependenceCheck(path, parents)
    # To tell a cosmetic edit takes long, so that is asked only of those that are near one of the other side's.
    for ours, theirs in neighbourhoods(base, _own_edits(fork, upstream), _own_edits(upstream, fork)):
        if len(ours) == len(theirs) == 1 and ours[0].item.id == theirs[0].item.id:
            continue  # The item's own parts are compared when it is merged.
        for near_ours, near_theirs in neighbourhoods(base, _without_cosmetic(ours), _without_cosmetic(theirs)):
            related = check.related_stretches(near_ours, near_theirs)
            if related:
                yield range(min(related), max(related) + 1)


def _own_edits(own: Sequence[Edit], others: Sequence[Edit]) -> list[Edit]:
    """Without those that the other side made too."""
    shared = {_outcome(edit) for edit in others}
    return [edit for edit in own if _outcome(edit) not in shared]


def _without_cosmetic(edits: Sequence[Edit]) -> list[Edit]:
    return [edit for edit in edits if not edit.is_cosmetic]


def _outcome(edit: Edit) -> tuple[object, bytes | None]:
    return edit.item.id, edit.new.squeezed if edit.new else None


class _IndependenceCheck:
    def __init__(self, path: str, parents: Sequence[Node]) -> None:
        self._parents = parents
        self._language = parents[BASE].language
        self._in_manifest = is_manifest(path)

    @cached_property
    def _is_small(self) -> bool:
        entries = [node for node in self._parents[BASE].children if node.named and not node.is_comment]
        return len(entries) <= _SMALL_RECORD

    def related_stretches(self, fork: Sequence[Edit], upstream: Sequence[Edit]) -> set[int]:
        if len(fork) * len(upstream) > _MAX_PAIRS:
            return {edit.stretch for edit in (*fork, *upstream)}
        related: set[int] = set()
        for ours, theirs in product(fork, upstream):
            if not self._are_independent(ours, theirs):
                related.update((ours.stretch, theirs.stretch))
        for edit in (*_around_wrappers(fork, upstream), *_around_wrappers(upstream, fork)):
            related.add(edit.stretch)
        return related

    def _are_independent(self, fork: Edit, upstream: Edit) -> bool:
        if fork.item.id == upstream.item.id:
            return True  # The item's own parts are compared when it is merged.
        if _follows_last_item(fork, upstream) or _follows_last_item(upstream, fork):
            return False
        if self._language.traits.prose:
            return not _are_rows_of_two_widths(fork, upstream)
        if _only_renames(fork, upstream) or _only_renames(upstream, fork):
            return True
        if fork.new and upstream.new and are_separate_cases([fork.new], [upstream.new]):
            return not revives_a_name(fork.effects, upstream.effects)
        if governs(fork, upstream) or governs(upstream, fork):
            return False
        if self._is_markup(fork) and self._is_markup(upstream):
            return True
        if self._language.traits.style_sheet and fork.item.role and upstream.item.role:
            return _styles_are_independent(fork, upstream)
        return self._items_are_independent(fork, upstream)

    def _items_are_independent(self, fork: Edit, upstream: Edit) -> bool:
        """For code and data, by the kinds of the two items."""
        pair = (fork, upstream)
        if "definition" in (fork.item.kind, upstream.item.kind):
            return _definition_is_independent(fork, upstream)
        if any(map(_is_import, pair)) and all(edit.item.role or edit.item.is_statement for edit in pair):
            # An import may need the statement beside it, such as one that extends the search path.
            return not any(map(_deletes_plain_item, pair))
        if all(map(_is_keyed, pair)):
            return self._keys_are_independent(fork, upstream)
        if _either_is_statement(fork, upstream):
            return self._statements_are_independent(fork, upstream)
        return _parts_are_independent(fork, upstream)

    def _is_markup(self, edit: Edit) -> bool:
        node = edit.item.node
        is_tag = node.kind.startswith("jsx_") or (self._language.traits.template and node.kind in _MARKUP)
        return is_tag and edit.item.role is None

    def _statements_are_independent(self, fork: Edit, upstream: Edit) -> bool:
        pair = (fork, upstream)
        # All commands of a script share the folder and the environment, whatever they name.
        if self._language.traits.script:
            return False
        if _may_need_deleted(fork, upstream) or _may_need_deleted(upstream, fork):
            return False
        if _are_other_branches(fork, upstream):
            return not revives_a_name(fork.effects, upstream.effects)
        # As where one side adds a call at the end of a block, and the other just after it: it would run twice.
        if not _new_calls(fork).isdisjoint(_new_calls(upstream)):
            return False
        if any(map(_changes_jumps, pair)) or _share_a_variable(fork, upstream):
            return False
        if all(map(_updates_one_line_statement, pair)):
            return not _are_related_settings(fork, upstream)
        return True

    def _keys_are_independent(self, fork: Edit, upstream: Edit) -> bool:
        if fork.old is None and upstream.old is None:
            # Whether the order of two new items matters is for `order.commute` to say.
            return fork.item.is_statement or not settings.are_alternatives(fork.item, upstream.item)
        if _either_is_statement(fork, upstream) and _declarations_interact(fork, upstream):
            return False
        if fork.new is None or upstream.new is None:
            return self._deletion_is_independent(fork, upstream)
        return self._values_are_independent(fork, upstream)

    def _values_are_independent(self, fork: Edit, upstream: Edit) -> bool:
        """One side changed a key's value, and the other changed or added another key."""
        if self._in_manifest and settings.versions_in(fork.item) and settings.versions_in(upstream.item):
            return not _are_related_dependencies(fork, upstream)
        if not fork.item.is_statement and _both_are_prose(fork, upstream):
            return True
        both_updated = fork.is_update and upstream.is_update
        if both_updated and self._is_small and not _either_is_statement(fork, upstream):
            return False
        if both_updated:
            return not _are_related_settings(fork, upstream)
        return not settings.qualify_each_other(fork.item, upstream.item)

    def _deletion_is_independent(self, fork: Edit, upstream: Edit) -> bool:
        if fork.new is None and upstream.new is None:
            # Each side may have kept one of two that do the same job.
            return not self._is_small and not _are_related_settings(fork, upstream)
        if fork.new is None:
            deleted, other, parent = fork, upstream, self._parents[FORK]
        else:
            deleted, other, parent = upstream, fork, self._parents[UPSTREAM]
        text = deleted.item.node.text
        if parent.source.count(text) >= self._parents[BASE].source.count(text):
            return False  # It has moved, perhaps to where its neighbours now belong.
        if _one_names_the_other(deleted, other):
            return False
        if not other.item.is_statement and _both_are_prose(deleted, other):
            return True
        return not _are_related_settings(deleted, other)


def _around_wrappers(own: Sequence[Edit], others: Sequence[Edit]) -> list[Edit]:
    """The edits that wrap an item, and the other side's additions of like ones, which may belong inside the wrapper."""
    additions = [edit for edit in others if edit.old is None and not edit.item.commutes]
    kinds = {edit.item.node.kind for edit in additions}
    inserted = [edit.item.node for edit in own if edit.old is None]
    wrapping = [edit for edit in own if edit.item.node.kind in kinds and _wraps(edit, inserted)]
    wrapped_kinds = {edit.item.node.kind for edit in wrapping}
    return wrapping + [edit for edit in additions if edit.item.node.kind in wrapped_kinds]


def _wraps(edit: Edit, inserted: Sequence[Node]) -> bool:
    """A wrapper is either matched with the item that it holds, or counts as `inserted` and the item as deleted."""
    if edit.old is None:
        return False
    if edit.new is None:
        return is_part_of(edit.old.node, inserted)
    return is_wrapped(edit.old.node, edit.new.node, is_root=False)


def _is_keyed(edit: Edit) -> bool:
    item = edit.item
    if item.commutes or item.node.kind == "element":
        return True
    return item.kind == "entry" and not item.is_statement


def _either_is_statement(one: Edit, other: Edit) -> bool:
    return one.item.is_statement or other.item.is_statement


def _both_are_prose(one: Edit, other: Edit) -> bool:
    return _is_prose(one.item) and _is_prose(other.item)


def _is_prose(item: Item) -> bool:
    if item.node.kind == "element":
        return bool(_SENTENCE.search(item.node.text.partition(b">")[2]))
    return settings.is_prose(item)


def _deletes_plain_item(edit: Edit) -> bool:
    """Whether it removes an item that declares nothing, such as a call."""
    return edit.new is None and edit.item.role is None


def _may_need_deleted(edit: Edit, deletion: Edit) -> bool:
    """What a removed statement did for its neighbours, such as a check or a lock, need not show in their text."""
    if not _deletes_plain_item(deletion):
        return False
    if is_guard(deletion.item) or jumps_in(deletion.code[0]):
        return True
    return has_call(deletion.item.node) and not edit.only_replaces_literals


def _new_calls(edit: Edit) -> set[bytes]:
    """The lines with a call that it adds, without their indentation."""
    before, after = ({line.strip() for line in text.splitlines()} for text in edit.code)
    return {line for line in after - before if re.search(rb"\w\(", line)}


def _are_other_branches(one: Edit, other: Edit) -> bool:
    """Whether one is an `else` and the other the block before it, so that the two never both run."""
    for branch, block in ((one.item, other.item), (other.item, one.item)):
        if branch.node.kind.startswith(("else", "elif", "elsif")) and block.node.kind.endswith(("block", "then")):
            return True
    return False


def _only_renames(edit: Edit, other: Edit) -> bool:
    """A rename bears only on code that uses either name anew, and on the value that it names."""
    if not edit.is_rename or is_guard(edit.item):
        return False
    names = edit.effects.drops | edit.effects.brings
    return not _is_assigned(edit.item) and names.isdisjoint(other.effects.brings)


def _is_assigned(item: Item) -> bool:
    return item.after is not None and item.after.squeezed in (b"=", b":", b":=")


def _is_declared_type(item: Item) -> bool:
    return "type" in item.node.kind and item.parent.kind.endswith("declaration")


def _changes_jumps(edit: Edit) -> bool:
    """Whether a statement gains or loses a `return`, a `break` or the like."""
    if not edit.is_update:
        return False
    before, after = edit.code
    return jumps_in(before) != jumps_in(after)


def _updates_one_line_statement(edit: Edit) -> bool:
    return edit.is_update and edit.item.is_statement and not edit.item.node.is_multiline


def _declarations_interact(one: Edit, other: Edit) -> bool:
    if _one_names_the_other(one, other):
        return True
    runs_code = has_call(one.item.node) or has_call(other.item.node)
    return runs_code and _share_a_variable(one, other)


def _definition_is_independent(fork: Edit, upstream: Edit) -> bool:
    if fork.is_update and upstream.is_update:
        return not _one_names_the_other(fork, upstream)
    return not _redeclares(fork, upstream) and not _redeclares(upstream, fork)


def _are_rows_of_two_widths(one: Edit, other: Edit) -> bool:
    """One side gave a Markdown table another column, which the other's row lacks."""
    rows = [edit.new.node.text for edit in (one, other) if edit.new and edit.new.node.text.startswith(b"|")]
    return len({row.count(b"|") - row.count(b"\\|") for row in rows}) > 1


def _styles_are_independent(fork: Edit, upstream: Edit) -> bool:
    if fork.old and upstream.old:
        return not may_interact(fork.item.node, upstream.item.node)
    # Whether an added declaration overrides another is a matter of order, and for `order.commute` to say.
    if fork.old:
        return not enables(fork.item.node, upstream.item.node)
    if upstream.old:
        return not enables(upstream.item.node, fork.item.node)
    return True


def _redeclares(edit: Edit, user: Edit) -> bool:
    """Whether `edit` removes or declares anew a name that the lines of `user` have."""
    if edit.old is None or edit.old.role is None or edit.old.kind == "import" or edit.item.node.language.data:
        return False
    if edit.new and _declaration(edit.old) == _declaration(edit.new):
        return False
    return edit.old.role.name in word_set(user.code[1]) and user.new is not None


def _declaration(item: Item) -> bytes:
    """Its first line, up to its value or its body."""
    return re.split(rb" = |[{\n]", item.node.text, maxsplit=1)[0]


def _is_import(edit: Edit) -> bool:
    """An import, or one of the names in an import's list."""
    in_list = edit.item.commutes and any(word in edit.item.parent.kind for word in ("import", "use_", "export"))
    return edit.item.kind == "import" or in_list


def _share_a_variable(one: Edit, other: Edit) -> bool:
    return interfere(one.effects, other.effects)


def _one_names_the_other(one: Edit, other: Edit) -> bool:
    for named, user in ((one, other), (other, one)):
        names = {item.role.name for item in named.items if item.role}
        if not names.isdisjoint(word_set(user.code[1])):
            return True
    return False


def _are_related_settings(one: Edit, other: Edit) -> bool:
    for ours, theirs in product(one.items, other.items):
        if settings.qualify_each_other(ours, theirs) or settings.share_a_word(ours, theirs):
            return True
    return False


def _are_related_dependencies(one: Edit, other: Edit) -> bool:
    """Packages of one family, or with one version so far, are released in step."""
    ours, theirs = (settings.versions_in(edit.old or edit.item) for edit in (one, other))
    if one.old and other.old and ours == theirs:
        return True
    if not (one.old and other.old) and ours and theirs and ours[0][:1] != theirs[0][:1]:
        return False  # A new package goes in step with another only if it has that one's version.
    return _are_related_settings(one, other)


def _parts_are_independent(fork: Edit, upstream: Edit) -> bool:
    """Parts of one expression, header or list qualify each other, unless one is only a further item of the list."""
    for added, other in ((fork, upstream), (upstream, fork)):
        if added.old is None and _is_list_item(added) and _is_list_item(other):
            return not _share_a_variable(added, other) or added.item.node.language.data
    for passer, other in ((fork, upstream), (upstream, fork)):
        is_target = _is_assigned(other.item) or _is_declared_type(other.item)
        if other.is_update and is_target and passer.only_passes_names:
            return not _share_a_variable(passer, other)
    parent = fork.item.parent
    in_signature = parent.role is not None and parent.role.kind == "definition"
    return in_signature and not _share_a_variable(fork, upstream)


def _follows_last_item(added: Edit, other: Edit) -> bool:
    """Whether `other` makes an argument or parameter variadic or optional, so that no plain one may follow."""
    kind = added.item.parent.kind
    if added.old or other.new is None or not ("parameter" in kind or "argument" in kind) or other.span > added.span:
        return False
    before, after = (bool(item and _LAST_ITEM.search(item.node.text)) for item in (other.old, other.new))
    return after and not before and not _LAST_ITEM.search(added.item.node.text)


def _is_list_item(edit: Edit) -> bool:
    item = edit.item
    in_brackets = item.parent.text[:1] in b"([{"
    return item.node.named and (in_brackets or item.role is not None or item.node.kind == "block_sequence_item")
