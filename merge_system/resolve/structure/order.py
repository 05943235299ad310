"""Whether the order of two sides' new items has a meaning, and which order to give them."""

import heapq
import re
from collections.abc import Sequence
from itertools import product

from merge_system.resolve.structure.items import Item
from merge_system.resolve.structure.styles import may_override
from merge_system.syntax.bindings import bound_names
from merge_system.syntax.usage import has_call, usage_of

Items = Sequence[Item]

# These have no end of their own, so whatever follows one is inside it.
_SECTIONS = ("section", "table", "table_array_element")
# Attributes that make a type's layout, comparison or encoding follow the order of its fields.
_FIXED_LAYOUT = re.compile(rb"#\[repr\(|#\[derive\([^)]*(?:Ord|Encod|Borsh)")
_DECORATOR = re.compile(rb"""^\s*@([\w$]+)[\w$.]*(?:\(\s*r?["'`]([^"'`\n]*))?""", re.MULTILINE)
# Python's own decorators and those of its test tools, which register nothing in a shared table.
_PLAIN_DECORATORS = frozenset(
    b"abc abstractmethod asynccontextmanager cache cached_property classmethod contextlib contextmanager dataclass "
    b"dataclasses functools lru_cache mock overload override patch property pytest staticmethod typing unittest "
    b"wraps".split()
)
# A route as an attribute in brackets, as C#, PHP and Rust write it.
_ROUTE_ATTRIBUTE = re.compile(rb"""\[(Http\w+|[Rr]oute|get|post|put|patch|delete)\(\s*["']([^"'\n]*)""")
_FIELD_TAG = re.compile(rb'\b(?:json|yaml|toml):"\w[^",]*')
# Node takes the first of these keys that applies, under `exports` and `imports`.
_CONDITIONS = frozenset((b"default", b"import", b"node", b"require"))
_WILDCARD = re.compile(rb"\*|\\[dwsbDWS]|\[[^\]]+\][+*?]|\.\+|(?:^|/)[:{<]\w|\(\?")
_QUOTED = re.compile(rb"""r?(["'/])(\S+)\1""")
_SIGN = re.compile(rb"[^\w.@\x80-\xff-]")


def commute(ours: Items, theirs: Items) -> bool:
    """Whether two runs of new items mean the same in either order."""
    free = all(item.commutes for item in (*ours, *theirs))
    if not (free or _only_declare(ours) or _only_declare(theirs)):
        return False
    if not ours or not theirs:
        return True
    if _share_a_number(ours, theirs) or _share_a_name(ours, theirs) or _are_conditions(ours, theirs):
        return False
    # Items that are alike in all that matters here are compared once, so that long runs stay quick.
    samples = (_samples(ours), _samples(theirs))
    return not any(_precedence_matters(a, b) or _precedence_matters(b, a) for a, b in product(*samples))


def in_order(fork: Items, upstream: Items) -> Items:
    if not fork or not upstream:
        return [*fork, *upstream]
    if _rank(fork) == _rank(upstream) and _in_sorted_run(fork) and _in_sorted_run(upstream):
        return list(heapq.merge(fork, upstream, key=_sort_key))
    return [*upstream, *fork] if _rank(upstream) < _rank(fork) else [*fork, *upstream]


def is_sorted(items: Items) -> bool:
    keys = [_sort_key(item) for item in items]
    exact = [item.squeezed for item in items]
    return keys == sorted(keys) or exact == sorted(exact)


def _only_declare(items: Items) -> bool:
    return bool(items) and all(item.kind in ("import", "definition") for item in items)


def _share_a_number(ours: Items, theirs: Items) -> bool:
    numbers = [set().union(*map(_numbers, items)) for items in (ours, theirs)]
    among_numbers = any(item.before and item.before.role and item.before.role.number is not None for item in ours)
    return among_numbers and not numbers[0].isdisjoint(numbers[1])


def _numbers(item: Item) -> set[int]:
    # The fields of a protobuf `oneof` are numbered with those of its message.
    nodes = item.node.children if item.node.text.startswith(b"oneof ") else [item.node]
    return {node.role.number for node in nodes if node.role and node.role.number is not None}


def _share_a_name(ours: Items, theirs: Items) -> bool:
    """Whether one side imports a name that the other defines, or two fields are encoded under one name."""
    for one, other in ((ours, theirs), (theirs, ours)):
        imported = {name for item in one if item.kind == "import" for name in bound_names(item.node)}
        if any(item.role and item.kind != "import" and item.role.name in imported for item in other):
            return True
    fields = ([item.node.text for item in items if item.node.kind == "field_declaration"] for items in (ours, theirs))
    our_tags, their_tags = (set(_FIELD_TAG.findall(b"\n".join(texts))) for texts in fields)
    return not our_tags.isdisjoint(their_tags)


def _are_conditions(ours: Items, theirs: Items) -> bool:
    if ours[0].node.language.name != "json":
        return False
    return all(any(item.role and item.role.name in _CONDITIONS for item in items) for items in (ours, theirs))


def _samples(items: Items) -> Items:
    """Every item, except that one stands for all the plain keys of a table."""
    plain = [item for item in items if _is_plain_key(item)]
    return [*(item for item in items if not _is_plain_key(item)), *plain[:1]]


def _is_plain_key(item: Item) -> bool:
    if item.role is None or item.role.ordered or item.kind in ("import", "definition"):
        return False
    return not item.is_statement and not any(map(_SIGN.search, _patterns(item)))


def _precedence_matters(item: Item, other: Item) -> bool:
    """Whether `item` does something that `other` would notice from one side of it only."""
    if item.node.language.name == "css" and may_override(item.node, other.node):
        return True
    if _is_positional(item) and other.node.kind == item.node.kind:
        return True
    if _sets_up(item) and (other.kind == "import" or _sets_up(other)):
        return True
    if item.kind == "member" and item.is_statement and other.role:
        return other.kind != "import" and other.role.name in usage_of(item.node.text).names
    return _registers_with(item, other) or _may_shadow(item, other)


def _is_positional(item: Item) -> bool:
    if item.role is None:
        return False
    if item.role.ordered:
        return True
    # An enum's next member may count on from this one's number.
    if item.role.unique_number and item.after and item.after.kind == "entry":
        return True
    start = item.parent.start
    header = item.node.source[max(0, start - 500) : start].rpartition(b"}")[2]
    return item.node.kind == "field_declaration" and bool(_FIXED_LAYOUT.search(header))


def _sets_up(item: Item) -> bool:
    """Whether it runs code, or changes what the imports below it do."""
    if item.node.is_comment or item.node.language.outline:
        return False
    if item.role is None:
        return item.is_statement
    if item.kind == "import" or item.node.kind.startswith("preproc"):
        return item.role.ordered
    if item.kind == "definition" or not item.is_statement or item.node.language.name == "css":
        return False
    # A call with a role, such as Ruby's `has_many`, is a declaration. So is CommonJS's `require`.
    return (
        "call" not in item.node.kind
        and not re.search(rb"= require\([^()]*\);?$", item.node.text)
        and has_call(item.node)
    )


def _registers_with(item: Item, other: Item) -> bool:
    """Whether a decorator enters `item` in a table, such as of routes or hooks, in which `other` competes with it."""
    for owner, route in _decorators(item):
        if other.role is None and not owner[:1].isupper():
            return True
        for other_owner, other_route in _decorators(other):
            if route and other_route:
                if route == other_route or _WILDCARD.search(route):
                    return True
            elif owner == other_owner and not owner[:1].isupper():
                return True
    return False


def _decorators(item: Item) -> list[tuple[bytes, bytes]]:
    """Each one's first name, and its first argument if that is a string."""
    if item.kind != "definition" or item.role is None:
        return []
    header = item.text[: item.text.find(b" " + item.role.name)]
    decorators = [found for found in _DECORATOR.findall(header) if found[0] not in _PLAIN_DECORATORS]
    return decorators + _ROUTE_ATTRIBUTE.findall(header)


def _may_shadow(item: Item, other: Item) -> bool:
    """In a table that is searched from the top, whether `item` may match what is meant for `other`."""
    for ours, theirs in zip(_patterns(item), _patterns(other), strict=False):
        if _WILDCARD.search(ours) or (_SIGN.search(ours) and theirs.startswith(ours) and theirs != ours):
            return True
    return False


def _patterns(item: Item) -> list[bytes]:
    """An entry's key and, in code, its value: each is empty unless it is a string that could be a pattern."""
    language = item.node.language
    if item.role is None or item.kind == "import" or item.is_statement:
        return []
    if language.name in ("css", "ignore", "markdown", "changelog", "requirements", "go.mod"):
        return []
    key = item.role.name.strip(b"[]")
    quoted = None if language.data or not item.node.children else _QUOTED.fullmatch(item.node.children[-1].text)
    return [b"" if b" " in key or key.startswith(b"@") else key, quoted[2] if quoted else b""]


def _rank(items: Items) -> int:
    """Runs of a lower rank go first."""
    if _is_among_imports(items) and any(_sets_up(item) and not _is_variable(item) for item in items):
        return -1
    if all(item.kind == "import" for item in items):
        return 0
    if any(item.node.kind in _SECTIONS for item in items):
        return 3
    # What only declares must not come under the other side's `private:`, nor after code that may need it.
    is_inert = not any(map(_sets_up, items)) and all(item.commutes for item in items if not item.node.is_comment)
    return 1 if is_inert else 2


def _is_variable(item: Item) -> bool:
    return item.role is not None and item.role.kind == "member" and not item.role.ordered


def _is_among_imports(items: Items) -> bool:
    above = items[0].before if items[0].gap.count(b"\n") < 2 else None
    return any(item and item.kind == "import" for item in (above, *items, items[-1].after))


def _sort_key(item: Item) -> bytes:
    return (item.role.key if item.role else item.squeezed).lower()


def _in_sorted_run(items: Items) -> bool:
    """Whether new items stand in order with their like neighbours. Imports are sorted by custom, so one will do."""
    if not all(item.commutes for item in items):
        return False
    run = list(items)
    for _ in range(2):
        if (before := run[0].before) and before.node.kind == run[0].node.kind and run[0].gap.count(b"\n") < 2:
            run.insert(0, before)
        if (after := run[-1].after) and after.node.kind == run[-1].node.kind and after.gap.count(b"\n") < 2:
            run.append(after)
    by_custom = items[0].node.kind.startswith(("import", "use", "dotted_name")) or _rank(items) == 0
    return len(run) >= len(items) + (1 if by_custom else 2) and is_sorted(run)
