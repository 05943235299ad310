"""Ways to define a name that the index does not read. Where one may be at work, a name is not known to be missing."""

import re

from merge_system.analysis.symbols.nodes import binds, is_in_function, is_in_macro
from merge_system.analysis.symbols.source import Definition, Source

_MEMBER_HOOKS = (b"__getattr__", b"method_missing", b"__call(")


def may_make_member(owner: Definition, name: bytes) -> bool:
    """Whether the class may get the member by an assignment, from a hook, or as every object does."""
    source = owner.source
    if name in source.classes.universal_members:
        return True
    start, end = owner.node.byte_range
    as_data = re.compile(rb"\b%b\b(?!\s*[(\w])" % re.escape(name))
    if source.classes.fixed_members:
        # No method can add a member, so its variables and comments say nothing. A Java record's header can.
        inside = (node for node in source.occurrences(name) if start <= node.start_byte < end)
        return any(as_data.match(source.content, node.start_byte) and not is_in_function(node) for node in inside)
    body = source.content[start:end]
    if any(hook in body for hook in _MEMBER_HOOKS):
        return True
    return name in body and bool(as_data.search(body))


def may_make_name(source: Source, name: bytes) -> bool:
    """Whether the file may define the name by a hook, an assignment to `exports`, a macro or a destructuring."""
    if re.search(rb"(?m)^def __getattr__|^\s*export\s*=|globals\(\)", source.live):
        return True
    if name == b"default":
        return b"default" in source.live or b"module.exports" in source.live or source.modules.implicit_default
    if re.search(rb"exports\b[^;]*?\b%b\b" % re.escape(name), source.live):
        return True
    at_top_level = (node for node in source.occurrences(name) if not is_in_function(node))
    return any(is_in_macro(node) or (binds(node) and not source.definitions(name)) for node in at_top_level)
