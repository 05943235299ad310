"""Ways to define a name that the index does not read. Where one may be at work, a name is not known to be missing."""

import re

from merge_system.analysis.symbols.declarations import declared_by
from merge_system.analysis.symbols.definitions import Definition
from merge_system.analysis.symbols.source import Source

# `module.exports` is another object, or takes in the members of one.
_UNLISTED_EXPORTS = re.compile(rb"module\.exports *= *(?:require\(|[\w$]++;?\r?$|\{[^;]{0,5000}?\.\.\.)", re.MULTILINE)


def may_make_member(owner: Definition, name: bytes) -> bool:
    """Whether the class may get the member from a hook, from its name as data, or as every object does."""
    classes = owner.source.classes
    if name in classes.universal_members or "open" in owner.flags:
        return True
    # Where the grammar gave up, as it does over some macros, a declaration may be hidden.
    body = owner.source.content[owner.node.start_byte : owner.node.end_byte]
    if owner.node.has_error and name in body:
        return True
    if not classes.member_hooks:
        return False
    if any(hook in body for hook in classes.member_hooks):
        return True
    # As in `__slots__ = ("name",)`, `attr_reader :name` and `%i[name]`.
    return bool(re.search(rb"(?:[\"']|(?<!:):|%%[iw][\[(][\w\s]*)\b%b\b" % re.escape(name), body))


def may_make_name(source: Source, name: bytes) -> bool:
    """Whether the file may define the name by a hook, an assignment to `exports`, a macro or a destructuring."""
    if re.search(rb"(?m)^def __getattr__|^\s*export\s*=|globals\(\)", source.live):
        return True
    if _UNLISTED_EXPORTS.search(source.live):
        return True
    if name == b"default":
        return b"default" in source.live or b"module.exports" in source.live or source.modules.implicit_default
    if re.search(rb"exports\b[^;]*?\b%b\b" % re.escape(name), source.live):
        return True
    for node in source.occurrences(name):
        if source.function_around(node):
            continue
        if source.is_in_macro(node) or (declared_by(source.forms, node) and not source.definitions(name)):
            return True
    return False
