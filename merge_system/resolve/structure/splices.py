"""Changes to different parts of one node that may not add up, and so are only recommended."""

from collections.abc import Sequence
from typing import NamedTuple

from merge_system.resolve.structure.items import Item
from merge_system.syntax.tree import Node

Versions = Sequence[Sequence[Item]]
"""A node's items in the base, the fork and upstream."""


class _Call(NamedTuple):
    """A call or an opening tag: its last name, and how many arguments or attributes it has."""

    name: bytes
    size: int


def splice_rule(versions: Versions) -> str | None:
    if _empty_it_together(versions) or _both_fill_positions(versions) or changes_operator(versions):
        return "spliced"
    return "other-callee" if _arguments_meet_another_callee(versions) else None


def _both_fill_positions(versions: Versions) -> bool:
    def fills(own: Sequence[Item], others: Sequence[Item]) -> bool:
        known = {item.id for item in others}
        new = (item for item in own if not (item.id in known or isinstance(item.id, int)))
        ordered = (item for item in new if not (item.commutes or item.node.is_comment))
        return any(item.separator == b"," or (item.before and item.before.separator == b",") for item in ordered)

    _, fork, upstream = versions
    return fills(fork, upstream) and fills(upstream, fork)


def _empty_it_together(versions: Versions) -> bool:
    """Each side kept something, and nothing is left. An empty list or block may mean something else altogether."""
    in_both = {item.id for item in versions[1]} & {item.id for item in versions[2]}
    # In YAML the key stands among its list's items, so only the kind of item that went is counted.
    kinds = {item.node.kind for item in versions[0] if item.node.named and item.id not in in_both}
    base, fork, upstream = ({item.id for item in items if item.node.kind in kinds} for items in versions)
    return len(kinds) == 1 and bool(fork and upstream) and fork | upstream <= base and fork.isdisjoint(upstream)


def changes_operator(versions: Versions) -> bool:
    """Whether the node is `a OP b`, and a side has another operator, which gives the operands another meaning."""
    infix = (items for items in versions if [item.node.named for item in items] == [True, False, True])
    operators = [items[1].squeezed for items in infix]
    return len(operators) == 3 and operators[1] != operators[2]


def _arguments_meet_another_callee(versions: Versions) -> bool:
    """The other side's new or dropped argument was meant for the old callee, which need not be a former name."""
    base, fork, upstream = map(_as_call, versions)
    if not (base and fork and upstream):
        return False
    return any(
        one.name != base.name == other.name and other.size not in (base.size, one.size)
        for one, other in ((fork, upstream), (upstream, fork))
    )


def _as_call(items: Sequence[Item]) -> _Call | None:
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
