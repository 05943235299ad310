"""Whether the order of two sides' new items has a meaning, and which order to give them."""

import heapq
import re
from enum import IntEnum, auto
from itertools import product

from merge_system.resolve.structure.items import Item, Items
from merge_system.resolve.structure.styles import may_override
from merge_system.syntax.bindings import bound_names
from merge_system.syntax.usage import has_call, usage_of
from merge_system.text.regexes import lazy_regex

# These have no end of their own, so whatever follows one is inside it.
_SECTIONS = ("section", "table", "table_array_element")
# Attributes that make a type's layout, comparison or encoding follow the order of its fields.
_FIXED_LAYOUT = lazy_regex(rb"#\[repr\(|#\[derive\([^)]*(?:Ord|Encod|Borsh)")
_DECORATOR = lazy_regex(rb"""^\s*@([\w$]+)[\w$.]*(?:\(\s*r?["'`]([^"'`\n]*))?""", re.MULTILINE)
# Python's own decorators and those of its test tools, which register nothing in a shared table.
_PLAIN_DECORATORS = frozenset(
    b"abc abstractmethod asynccontextmanager cache cached_property classmethod contextlib contextmanager dataclass "
    b"dataclasses functools lru_cache mock overload override patch property pytest staticmethod typing unittest "
    b"wraps".split()
)
# A route as an attribute in brackets, as C#, PHP and Rust write it.
_ROUTE_ATTRIBUTE = lazy_regex(rb"""\[(Http\w+|[Rr]oute|get|post|put|patch|delete)\(\s*["']([^"'\n]*)""")
_FIELD_TAG = lazy_regex(rb'\b(?:json|yaml|toml):"\w[^",]*')
# Node takes the first of these keys that applies, under `exports` and `imports`.
_CONDITIONS = frozenset((b"default", b"import", b"node", b"require"))
_WILDCARD = lazy_regex(rb"\*|\\[dwsbDWS]|\[[^\]]+\][+*?]|\.\+|(?:^|/)[:{<]\w|\(\?")
_GLOB = lazy_regex(rb"[*?\[\\]")
_REQUIRE = lazy_regex(rb"= require\([^()]*\);?$")
_QUOTED = lazy_regex(rb"""r?(["'/])(\S+)\1""")
_SIGN = lazy_regex(rb"[^\w.@\x80-\xff-]")


class _Rank(IntEnum):
    """Runs of new items go in this order."""

    SETUP_FOR_IMPORTS = auto()
    IMPORTS = auto()
    DECLARATIONS = auto()
    OTHER_CODE = auto()
    SECTIONS = auto()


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
    for one, other in product(_samples(ours), _samples(theirs)):
        if _precedence_matters(one, other) or _precedence_matters(other, one):
            return False
    return True


def in_order(fork: Items, upstream: Items) -> Items:
    """Two runs of new items as one. The fork's come first, unless their ranks or a sorted list say otherwise."""
    if not fork or not upstream:
        return [*fork, *upstream]
    our_rank, their_rank = _rank(fork), _rank(upstream)
    if our_rank == their_rank and _in_sorted_run(fork) and _in_sorted_run(upstream):
        return list(heapq.merge(fork, upstream, key=_sort_key))
    if their_rank < our_rank:
        return [*upstream, *fork]
    return [*fork, *upstream]


def is_sorted(items: Items) -> bool:
    keys = [_sort_key(item) for item in items]
    exact = [item.squeezed for item in items]
    return keys == sorted(keys) or exact == sorted(exact)


def _only_declare(items: Items) -> bool:
    return bool(items) and all(item.kind in ("import", "definition") for item in items)


def _share_a_number(ours: Items, theirs: Items) -> bool:
    """Whether both sides took the same next number in a numbered list, such as an enum."""
    follows_a_number = any(item.before and item.before.role and item.before.role.number is not None for item in ours)
    return follows_a_number and not _numbers(ours).isdisjoint(_numbers(theirs))


def _numbers(items: Items) -> set[int]:
    numbers = set()
    for item in items:
        # The fields of a protobuf `oneof` are numbered with those of its message.
        nodes = item.node.children if item.node.kind in item.node.language.unscoped else [item.node]
        for node in nodes:
            if node.role and node.role.number is not None:
                numbers.add(node.role.number)
    return numbers


def _share_a_name(ours: Items, theirs: Items) -> bool:
    """Whether one side imports a name that the other defines, or two fields are encoded under one name."""
    if _defines_imported_name(ours, theirs) or _defines_imported_name(theirs, ours):
        return True
    return not _field_tags(ours).isdisjoint(_field_tags(theirs)) or not _keys(ours).isdisjoint(_keys(theirs))


def _keys(items: Items) -> set[bytes]:
    """Matching pairs two new items with one key, unless their list already had that key."""
    return {item.role.key for item in items if item.role and item.node.language.outline}


def _defines_imported_name(items: Items, others: Items) -> bool:
    imported = {name for item in others if item.kind == "import" for name in bound_names(item.node)}
    return any(item.role and item.kind != "import" and item.role.name in imported for item in items)


def _field_tags(items: Items) -> set[bytes]:
    fields = [item.node.text for item in items if item.node.kind == "field_declaration"]
    return set(_FIELD_TAG.findall(b"\n".join(fields)))


def _are_conditions(ours: Items, theirs: Items) -> bool:
    if not ours[0].node.language.traits.condition_keys:
        return False
    return any(map(_is_condition, ours)) and any(map(_is_condition, theirs))


def _is_condition(item: Item) -> bool:
    return item.role is not None and item.role.name in _CONDITIONS


def _samples(items: Items) -> Items:
    """Every item, except that one stands for all the plain keys of a table."""
    plain = [item for item in items if _is_plain_key(item)]
    others = [item for item in items if not _is_plain_key(item)]
    return others + plain[:1]


def _is_plain_key(item: Item) -> bool:
    if item.role is None or item.role.ordered or item.kind in ("import", "definition"):
        return False
    if item.node.language.traits.path_patterns:
        return False
    return not item.is_statement and not any(map(_SIGN.search, _patterns(item)))


def _precedence_matters(item: Item, other: Item) -> bool:
    """Whether `other` may behave differently above `item` than below it."""
    if item.node.language.traits.style_sheet and may_override(item.node, other.node):
        return True
    if _sets_variable_of(item, other) or _patterns_may_overlap(item, other):
        return True
    if _is_positional(item) and other.node.kind == item.node.kind:
        return True
    if _sets_up(item) and (other.kind == "import" or _sets_up(other)):
        return True
    if item.kind == "member" and item.is_statement and other.role and not item.node.language.outline:
        return other.kind != "import" and other.role.name in usage_of(item.node.text).names
    return _registers_with(item, other) or _may_shadow(item, other)


def _sets_variable_of(item: Item, other: Item) -> bool:
    """Whether `item` sets a variable that `other` reads or sets. Two additions to a set of files do not meet."""
    uses = item.node.language.traits.variable_uses
    if uses is None or item.role is None or not item.is_statement:
        return False
    if item.node.kind == other.node.kind == "append_statement":
        return False
    if other.node.kind == "target_statement" and item.node.kind != other.node.kind:
        return True  # CMake's targets and folders read variables that they do not name.
    if other.role and other.role.name == item.role.name and not item.node.language.traits.style_sheet:
        return True
    return item.role.name in re.findall(uses, other.node.text)


def _patterns_may_overlap(item: Item, other: Item) -> bool:
    """Whether one path may match both. A pattern with no slash before its end matches in every folder."""
    if not item.node.language.traits.path_patterns or not item.node.children:
        return False
    if item.role is None or other.role is None:
        return True
    patterns = item.role.name, other.role.name
    if any(b"/" not in pattern.rstrip(b"/") for pattern in patterns):
        return True
    ours, theirs = (pattern.strip(b"/").split(b"/") for pattern in patterns)
    for own, others in zip(ours, theirs, strict=False):
        if _GLOB.search(own + others):
            return True
        if own != others:
            return False
    return True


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
    if item.kind == "definition" or not item.is_statement or item.node.language.traits.style_sheet:
        return False
    # A call with a role, such as Ruby's `has_many`, is a declaration. So is CommonJS's `require`.
    if "call" in item.node.kind or _REQUIRE.search(item.node.text):
        return False
    return has_call(item.node)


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
    if item.kind != "definition" or item.role is None or item.node.language.outline:
        return []
    header = item.text[: item.text.find(b" " + item.role.name)]
    decorators = [found for found in _DECORATOR.findall(header) if found[0] not in _PLAIN_DECORATORS]
    return decorators + _ROUTE_ATTRIBUTE.findall(header)


def _may_shadow(item: Item, other: Item) -> bool:
    """In a table that is searched from the top, whether `item` may match what is meant for `other`."""
    for ours, theirs in zip(_patterns(item), _patterns(other), strict=False):
        if _WILDCARD.search(ours):
            return True
        is_prefix = theirs.startswith(ours) and theirs != ours
        if is_prefix and _SIGN.search(ours):
            return True
    return False


def _patterns(item: Item) -> list[bytes]:
    """An entry's key and, in code, its value: each is empty unless it is a string that could be a pattern."""
    language = item.node.language
    if item.role is None or item.kind == "import" or item.is_statement:
        return []
    if language.traits.literal_keys:
        return []
    key = item.role.name.strip(b"[]")
    if b" " in key or key.startswith(b"@"):
        key = b""
    if language.data or not item.node.children:
        return [key, b""]
    quoted = _QUOTED.fullmatch(item.node.children[-1].text)
    return [key, quoted[2] if quoted else b""]


def _rank(items: Items) -> _Rank:
    if _is_among_imports(items) and any(_sets_up(item) and not _is_variable(item) for item in items):
        return _Rank.SETUP_FOR_IMPORTS
    if all(item.kind == "import" for item in items):
        return _Rank.IMPORTS
    if any(item.node.kind in _SECTIONS for item in items):
        return _Rank.SECTIONS
    # What only declares must not come under the other side's `private:`, nor after code that may need it.
    is_inert = not any(map(_sets_up, items)) and all(item.commutes for item in items if not item.node.is_comment)
    return _Rank.DECLARATIONS if is_inert else _Rank.OTHER_CODE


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
        first, last = run[0], run[-1]
        if first.before and _are_in_one_group(first.before, first):
            run.insert(0, first.before)
        if last.after and _are_in_one_group(last, last.after):
            run.append(last.after)
    are_imports = items[0].node.kind.startswith(("import", "use", "dotted_name")) or _rank(items) == _Rank.IMPORTS
    neighbours_needed = 1 if are_imports else 2
    return len(run) - len(items) >= neighbours_needed and is_sorted(run)


def _are_in_one_group(before: Item, after: Item) -> bool:
    """Whether two neighbours are of one kind, with no blank line between them."""
    return before.node.kind == after.node.kind and after.gap.count(b"\n") < 2
