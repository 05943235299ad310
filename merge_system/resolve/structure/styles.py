"""Which CSS declarations can override each other, or depend on each other."""

from merge_system.syntax.tree import Node
from merge_system.text.regexes import lazy_regex

_PREFIX = lazy_regex(rb"^-\w+-")
# Shorthands whose parts have other names, and properties that are aliases in some writing mode.
_FAMILIES = {
    b"line-height": b"font",
    b"inset": b"top right bottom left",
    b"place": b"align justify",
    b"row-gap": b"gap",
    b"column-gap": b"gap",
    b"grid": b"grid gap",
    b"columns": b"column",
    b"inline-size": b"width height",
    b"block-size": b"width height",
    b"white-space": b"text",
    b"word-wrap": b"overflow",
    b"page": b"break",
}
# Properties without which those of some families have no effect.
_ENABLERS = {
    b"position": {b"top", b"right", b"bottom", b"left", b"z"},
    b"display": {b"align", b"flex", b"gap", b"grid", b"justify"},
}


def may_interact(one: Node, other: Node) -> bool:
    """Whether new values for both may not go together, as a text's colour and its background may not."""
    if may_override(one, other) or enables(one, other) or enables(other, one):
        return True
    return _families(one) | _families(other) == {b"color", b"background"}


def enables(one: Node, other: Node) -> bool:
    """Whether the declaration `other` has an effect only for some values of `one`."""
    if one.kind != "declaration" or other.kind != "declaration":
        return False
    return any(not _families(other).isdisjoint(_ENABLERS.get(family, ())) for family in _families(one))


def may_override(one: Node, other: Node) -> bool:
    """For declarations or whole rules. Two selectors may always match one element."""
    ours, theirs = _families(one), _families(other)
    if not ours or not theirs:
        return False
    return b"all" in ours | theirs or not ours.isdisjoint(theirs)


def _families(node: Node) -> set[bytes]:
    """A property's family is the first word of its name: `margin-top` is of `margin`."""
    found: set[bytes] = set()
    if node.kind == "macro_definition":
        return found  # It sets nothing until it is used.
    for part in (node, *node.descendants()):
        if part.kind in ("mixin_statement", "import_statement"):
            found.add(b"all")
        if part.kind != "property_name":
            continue
        name = _PREFIX.sub(b"", part.text.lower())
        stem = name if name.startswith((b"--", b"$", b"@")) else name.partition(b"-")[0]
        families = _FAMILIES.get(name) or _FAMILIES.get(stem) or stem
        found.update(families.split())
    return found
