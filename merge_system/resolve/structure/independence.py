"""Whether two sides' edits to neighbouring items can be shown not to bear on each other.

Only then does a rule make both without asking. In doubt the answer is no.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import product

from merge_system.plan.file_kinds import is_manifest
from merge_system.resolve.structure import settings
from merge_system.resolve.structure.edits import Edit, neighbourhoods
from merge_system.resolve.structure.items import Item
from merge_system.resolve.structure.scoping import governs
from merge_system.resolve.structure.styles import enables, may_interact
from merge_system.syntax.tree import Node
from merge_system.syntax.usage import has_call, jumps_in
from merge_system.text.diff import word_set

# Up to this many keys are taken for one record, whose parts belong together. More are a table.
_SMALL_RECORD = 8
_MAX_PAIRS = 250_000
_MARKUP = ("element", "start_tag", "end_tag", "self_closing_tag", "text")


def related_stretches(
    path: str, parents: Sequence[Node], fork: Sequence[Edit], upstream: Sequence[Edit]
) -> Iterator[range]:
    """The stretches of a list in which the sides' edits may bear on each other. `parents` are its three versions."""
    ours, theirs = _real_edits(fork, upstream), _real_edits(upstream, fork)
    judge = _IndependenceCheck(path, parents)
    for near_ours, near_theirs in neighbourhoods(parents[0].source, ours, theirs):
        related = {edit.stretch for edit in (*near_ours, *near_theirs)}
        if len(near_ours) * len(near_theirs) <= _MAX_PAIRS:
            pairs = (pair for pair in product(near_ours, near_theirs) if not judge.are_independent(*pair))
            related = {edit.stretch for pair in pairs for edit in pair}
        if related:
            yield range(min(related), max(related) + 1)


def _real_edits(own: Sequence[Edit], others: Sequence[Edit]) -> list[Edit]:
    """Without those that the other side made too, and those that change no meaning."""
    shared = {_outcome(edit) for edit in others}
    return [edit for edit in own if _outcome(edit) not in shared and not edit.is_cosmetic]


def _outcome(edit: Edit) -> tuple[object, bytes | None]:
    return edit.item.id, edit.new.squeezed if edit.new else None


class _IndependenceCheck:
    def __init__(self, path: str, parents: Sequence[Node]) -> None:
        self._parents = parents
        self._language = parents[0].language
        self._in_manifest = is_manifest(path)
        self._is_small = sum(node.named and not node.is_comment for node in parents[0].children) <= _SMALL_RECORD

    def are_independent(self, fork: Edit, upstream: Edit) -> bool:
        if fork.item.id == upstream.item.id:
            return True  # The item's own parts are compared when it is merged.
        pair = (fork, upstream)
        kinds = {edit.item.kind for edit in pair}
        if self._language.name in ("markdown", "changelog"):
            return not _are_rows_of_two_widths(fork, upstream)
        if governs(fork, upstream) or governs(upstream, fork):
            return False
        if all(map(self._is_markup, pair)):
            return True
        if self._language.name == "css" and all(edit.item.role for edit in pair):
            return _styles_are_independent(fork, upstream)
        if "definition" in kinds:
            if fork.is_update and upstream.is_update:
                return not _one_names_the_other(fork, upstream)
            return not (_redeclares(fork, upstream) or _redeclares(upstream, fork))
        if any(map(_is_import, pair)) and all(edit.item.role or edit.item.is_statement for edit in pair):
            # An import may need the statement beside it, such as one that extends the search path.
            return all(edit.new or edit.item.role for edit in pair)
        if all(map(self._is_keyed, pair)):
            return self._keys_are_independent(fork, upstream)
        if any(edit.item.is_statement for edit in pair):
            return self._statements_are_independent(fork, upstream)
        return _parts_are_independent(fork, upstream)

    def _is_markup(self, edit: Edit) -> bool:
        node = edit.item.node
        is_tag = node.kind.startswith("jsx_") or (self._language.name == "vue" and node.kind in _MARKUP)
        return is_tag and edit.item.role is None

    def _is_keyed(self, edit: Edit) -> bool:
        item = edit.item
        return item.commutes or (item.kind == "entry" and not item.is_statement) or item.node.kind == "element"

    def _statements_are_independent(self, fork: Edit, upstream: Edit) -> bool:
        pair = (fork, upstream)
        # All commands of a script share the folder and the environment, whatever they name.
        if self._language.name == "bash":
            return False
        # What a removed statement did for its neighbours, such as a check or a lock, does not show in their text.
        if any(edit.new is None and edit.item.role is None for edit in pair):
            return False
        if any(edit.is_update and jumps_in(edit.code[0]) != jumps_in(edit.code[1]) for edit in pair):
            return False
        if _share_a_variable(fork, upstream):
            return False
        if all(edit.is_update and edit.item.is_statement and not edit.item.node.is_multiline for edit in pair):
            return not _are_related_settings(fork, upstream)
        return True

    def _keys_are_independent(self, fork: Edit, upstream: Edit) -> bool:
        pair = (fork, upstream)
        if fork.old is None and upstream.old is None:
            # Whether their order matters is asked apart.
            return fork.item.is_statement or not settings.are_alternatives(fork.item, upstream.item)
        if any(edit.item.is_statement for edit in pair):
            if _one_names_the_other(fork, upstream):
                return False
            if any(has_call(edit.item.node) for edit in pair) and _share_a_variable(fork, upstream):
                return False
        if fork.new is None or upstream.new is None:
            return self._deletion_is_independent(fork, upstream)
        if self._in_manifest and all(settings.versions_in(edit.item) for edit in pair):
            return not _are_related_dependencies(fork, upstream)
        both_updated = fork.is_update and upstream.is_update
        if both_updated and self._is_small and not any(edit.item.is_statement for edit in pair):
            return False
        if not fork.item.is_statement and all(settings.is_prose(edit.item) for edit in pair):
            return True
        if both_updated:
            return not _are_related_settings(fork, upstream)
        return not settings.qualify_each_other(fork.item, upstream.item)

    def _deletion_is_independent(self, fork: Edit, upstream: Edit) -> bool:
        if fork.new is None and upstream.new is None:
            # Each side may have kept one of two that do the same job.
            return not self._is_small and not _are_related_settings(fork, upstream)
        deleted, other, parent = (fork, upstream, self._parents[1])
        if upstream.new is None:
            deleted, other, parent = (upstream, fork, self._parents[2])
        text = deleted.item.node.text
        if parent.source.count(text) >= self._parents[0].source.count(text):
            return False  # It has moved, perhaps to where its neighbours now belong.
        if _one_names_the_other(deleted, other):
            return False
        if settings.is_prose(deleted.item) and settings.is_prose(other.item) and not other.item.is_statement:
            return True
        return not _are_related_settings(deleted, other)


def _are_rows_of_two_widths(one: Edit, other: Edit) -> bool:
    """One side gave a Markdown table another column, which the other's row lacks."""
    rows = [edit.new.node.text for edit in (one, other) if edit.new and edit.new.node.text.startswith(b"|")]
    return len({row.count(b"|") - row.count(b"\\|") for row in rows}) > 1


def _styles_are_independent(fork: Edit, upstream: Edit) -> bool:
    if fork.old and upstream.old:
        return not may_interact(fork.item.node, upstream.item.node)
    # Whether an added declaration overrides another is a matter of order, which is asked apart.
    return not any(
        one.old and enables(one.item.node, other.item.node) for one, other in ((fork, upstream), (upstream, fork))
    )


def _redeclares(edit: Edit, user: Edit) -> bool:
    """Whether `edit` removes or declares anew a name that the lines of `user` have."""
    if edit.old is None or edit.old.role is None or edit.old.kind == "import" or edit.item.node.language.data:
        return False
    if edit.new and _declaration(edit.old) == _declaration(edit.new):
        return False
    return edit.old.role.name in user.usage.names and user.new is not None


def _declaration(item: Item) -> bytes:
    """Its first line, up to its value or its body."""
    return re.split(rb" = |[{\n]", item.node.text, maxsplit=1)[0]


def _is_import(edit: Edit) -> bool:
    """An import, or one of the names in an import's list."""
    in_list = edit.item.commutes and any(word in edit.item.parent.kind for word in ("import", "use_", "export"))
    return edit.item.kind == "import" or in_list


def _share_a_variable(one: Edit, other: Edit) -> bool:
    return one.usage.may_affect(other.usage) or other.usage.may_affect(one.usage)


def _one_names_the_other(one: Edit, other: Edit) -> bool:
    for named, user in ((one, other), (other, one)):
        names = {item.role.name for item in (named.old, named.new) if item and item.role}
        if not names.isdisjoint(word_set(user.code[1])):
            return True
    return False


def _are_related_settings(one: Edit, other: Edit) -> bool:
    items = [[item for item in (edit.old, edit.new) if item] for edit in (one, other)]
    return any(settings.qualify_each_other(*pair) or settings.share_a_word(*pair) for pair in product(*items))


def _are_related_dependencies(one: Edit, other: Edit) -> bool:
    """Packages of one family, or with one version so far, are released in step."""
    if one.old and other.old and settings.versions_in(one.old) == settings.versions_in(other.old):
        return True
    return _are_related_settings(one, other)


def _parts_are_independent(fork: Edit, upstream: Edit) -> bool:
    """Parts of one expression, header or list qualify each other, unless one is only a further item of the list."""
    for added, other in ((fork, upstream), (upstream, fork)):
        if added.old is None and _is_list_item(added) and _is_list_item(other):
            return not _share_a_variable(added, other) or added.item.node.language.data
    parent = fork.item.parent
    in_signature = parent.role is not None and parent.role.kind == "definition"
    return in_signature and not _share_a_variable(fork, upstream)


def _is_list_item(edit: Edit) -> bool:
    item = edit.item
    in_brackets = item.parent.text[:1] in b"([{"
    return item.node.named and (in_brackets or item.role is not None or item.node.kind == "block_sequence_item")
