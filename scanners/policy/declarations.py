"""A file's public declarations, as `reverse_impact` reads them, by each language's idea of public."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from merge_system.analysis.symbols.nodes import ancestors, is_class
from merge_system.analysis.symbols.signatures import Parameter, text_of
from merge_system.analysis.symbols.source import Definition, Source

_CALLS_BY_NAME = ("python", "ruby", "kotlin", "swift", "c_sharp", "php")
_OPEN_BODIES = re.compile(r"^(?:interface|trait|protocol|enum)_")


class Shape(NamedTuple):
    """What a user of a declaration depends on."""

    is_class: bool
    is_async: bool
    parameters: tuple[Parameter, ...] | None
    type: bytes

    def extends(self, old: "Shape") -> bool:
        """Whether the only news is optional parameters, so that every call still fits."""
        if self.parameters is None or old.parameters is None or self._replace(parameters=old.parameters) != old:
            return False
        added = [parameter for parameter in self.parameters if parameter not in old.parameters]
        kept = tuple(parameter for parameter in self.parameters if parameter in old.parameters)
        before, after = ([p for p in shape.parameters or () if p.kind == "plain"] for shape in (old, self))
        return kept == old.parameters and after[: len(before)] == before and not any(p.required for p in added)


Declarations = dict[str, dict[Shape, Definition]]


def public_declarations(source: Source, names: Iterable[bytes]) -> Declarations:
    """Those with one of `names`, by full name. Overloads share a name."""
    found: Declarations = defaultdict(dict)
    for name in sorted(names):
        for definition in filter(_is_public, source.definitions(name)):
            full_name = b".".join(filter(None, (definition.owner, name))).decode(errors="replace")
            found[full_name].setdefault(_shape(definition), definition)
    return dict(found)


def _shape(definition: Definition) -> Shape:
    node, parameters = definition.node, definition.parameters
    if parameters and definition.source.language not in _CALLS_BY_NAME:
        parameters = tuple(parameter._replace(name=b"") for parameter in parameters)
    stated = definition.returns
    if parameters is None and not definition.is_class:
        holder = node.parent if node.type == "variable_declarator" and node.parent else node
        stated = text_of(node.child_by_field_name("type") or holder.child_by_field_name("type"))
    return Shape(definition.is_class, definition.is_async, parameters, b"".join(stated.split()).replace(b",)", b")"))


def _is_public(definition: Definition) -> bool:
    owners = definition.source.definitions(definition.owner) if definition.owner else []
    classes = [owner for owner in owners if owner.is_class]
    return _is_visible(definition) and (not classes or any(map(_is_visible, classes)))


def _is_visible(definition: Definition) -> bool:
    name, node, source = definition.name, definition.node, definition.source
    # A field's modifiers stand before its declarator.
    holder = node.parent if node.type == "variable_declarator" and node.parent else node
    holder = holder.parent if holder.type == "variable_declaration" and holder.parent else holder
    words = set(re.split(rb"\b%b\b" % re.escape(name), text_of(holder)[:2000], maxsplit=1)[0].split())
    around = next(filter(is_class, ancestors(node)), None)
    inherits = around is not None and bool(_OPEN_BODIES.match(around.type)) and b"private" not in words
    match source.language:
        case "python" | "bash":
            return not name.startswith(b"_") or (name.endswith(b"__") and definition.owner is not None)
        case "go":
            return all(part[:1].isupper() for part in (name, definition.owner) if part)
        case "rust":
            return b"pub" in words or inherits
        case "java" | "c_sharp":
            return bool(words & {b"public", b"protected"}) or inherits
        case "swift":
            return bool(words & {b"public", b"open"}) or inherits
        case "c" | "cpp" | "ruby":
            return not _is_in_private_section(definition) and (around is not None or b"static" not in words)
    return source.exports(definition) and not words & {b"private", b"internal"}


def _is_in_private_section(definition: Definition) -> bool:
    node = definition.node
    while earlier := node.prev_named_sibling:
        node = earlier
        if node.type in ("access_specifier", "identifier") and text_of(node) in (b"public", b"protected", b"private"):
            return text_of(node) == b"private"
    body = node.parent
    return bool(body and body.parent and body.parent.type == "class_specifier")
