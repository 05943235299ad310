"""Changes to different parts of one node that may not add up, and so are only recommended."""

from collections.abc import Sequence
from typing import NamedTuple

from merge_system.resolve.structure.items import BASE, FORK, UPSTREAM, Item, Items, ids_of
from merge_system.syntax.tree import Node
from merge_system.text.regexes import lazy_regex

ItemVersions = Sequence[Items]
"""A node's items in the base, the fork and upstream."""
_CONTEXT = lazy_regex(rb"(?i)(?:\w+\.)*(?:ctx|context)\b")


class _Call(NamedTuple):
    """A call or an opening tag: its last name, and how many arguments or attributes it has."""

    name: bytes
    size: int


def splice_rule(versions: ItemVersions) -> str | None:
    if _empty_it_together(versions) or _both_fill_positions(versions) or changes_operator(versions):
        return "spliced"
    return "other-callee" if _arguments_meet_another_callee(versions) else None


def _both_fill_positions(versions: ItemVersions) -> bool:
    """Two new positional arguments, say, cannot both have the position that they were written for."""
    _, fork, upstream = versions
    if not (_fills_position(fork, upstream) and _fills_position(upstream, fork)):
        return False
    # A context that goes in front shifts every argument alike, in the callee and in all its callers.
    return not any(_only_adds_name_in_front(items) for items in (fork, upstream))


def _only_adds_name_in_front(items: Items) -> bool:
    added = [item for item in items if item.is_new and item.node.named]
    return added == list(items[1:2]) and bool(_CONTEXT.match(added[0].node.text))


def _fills_position(own: Items, others: Items) -> bool:
    known = set(ids_of(others))
    added = [item for item in own if item.is_new and item.id not in known]
    return any(item.is_ordered_code and _is_beside_comma(item) for item in added)


def _is_beside_comma(item: Item) -> bool:
    return item.separator == b"," or (item.before is not None and item.before.separator == b",")


def _empty_it_together(versions: ItemVersions) -> bool:
    """Each side kept something, and nothing is left. An empty list or block may mean something else altogether."""
    in_both = set(ids_of(versions[FORK])) & set(ids_of(versions[UPSTREAM]))
    # In YAML the key stands among its list's items, so only the kind of item that went is counted.
    kinds = {item.node.kind for item in versions[BASE] if item.node.named and item.id not in in_both}
    if len(kinds) != 1:
        return False
    base, fork, upstream = ({item.id for item in items if item.node.kind in kinds} for items in versions)
    if not fork or not upstream:
        return False
    nothing_is_new = fork | upstream <= base
    return nothing_is_new and fork.isdisjoint(upstream)


def changes_operator(versions: ItemVersions) -> bool:
    """Whether the node is `a OP b`, and a side has another operator, which gives the operands another meaning."""
    if not all(map(_is_infix, versions)):
        return False
    return versions[FORK][1].squeezed != versions[UPSTREAM][1].squeezed


def _is_infix(items: Items) -> bool:
    return [item.node.named for item in items] == [True, False, True]


def _arguments_meet_another_callee(versions: ItemVersions) -> bool:
    """Whether one side calls something else, while the other added or dropped an argument for the old callee."""
    base, fork, upstream = map(_as_call, versions)
    if not (base and fork and upstream):
        return False
    for renamed, other in ((fork, upstream), (upstream, fork)):
        only_one_renamed = renamed.name != base.name and other.name == base.name
        if only_one_renamed and other.size not in (base.size, renamed.size):
            return True
    return False


def _as_call(items: Items) -> _Call | None:
    if len(items) > 1 and _is_argument_list(items[-1].node):
        arguments = items[-1].node.children
        # Swift wraps the list once more.
        if arguments and _is_argument_list(arguments[0]):
            arguments = arguments[0].children
        name = b"".join(items[-2].words[-1:])
        return _Call(name, sum(node.named and not node.is_comment for node in arguments))
    is_tag = len(items) > 2 and items[0].squeezed == b"<" and items[-1].squeezed in (b">", b"/>")
    if is_tag and not items[1].separator:
        return _Call(items[1].squeezed, len(items))
    return None


def _is_argument_list(node: Node) -> bool:
    return node.kind.endswith(node.language.argument_lists)
