"""A type in one spelling, whichever file names it and by whatever alias, so that two can be compared."""

from dataclasses import dataclass, field, replace

from tree_sitter import Node

from merge_system.analysis.symbols.captures import text_of
from merge_system.analysis.symbols.definitions import Definition
from merge_system.analysis.symbols.inference import Inference, Type
from merge_system.analysis.symbols.lookup import definitions_in
from merge_system.analysis.symbols.source import Source
from merge_system.analysis.symbols.uses import name_parts

_MAX_ALIASES = 8
# The length of an array and the key of a map are not compared.
_LIST, _MAP = "[]", "map[…]"


@dataclass(frozen=True)
class TypeName:
    """`prefix` has the pointers and collections, as in `[]*`. `definition` is None outside the repository."""

    prefix: str
    name: str
    definition: Definition | None = field(default=None, compare=False)
    is_basic: bool = False

    def __str__(self) -> str:
        return self.prefix + self.name

    @property
    def is_collection(self) -> bool:
        return self.prefix.startswith((_LIST, _MAP))

    @property
    def is_concrete(self) -> bool:
        """Whether it is known to be no interface."""
        if self.prefix or self.is_basic:
            return True
        return self.definition is not None and "interface" not in self.definition.flags

    def may_stand_for(self, other: "TypeName") -> bool:
        """Whether it may be a name for the collection `other`."""
        if self.prefix or self.is_basic or not other.is_collection:
            return False
        return self.definition is None or bool(self.definition.form.part("type") or self.definition.bases)


def type_name(inference: Inference, stated: Type | None, aliases: int = 0) -> TypeName | None:
    """None for a type that is not followed, such as a function's or a type parameter."""
    if stated is None or aliases > _MAX_ALIASES:
        return None
    forms = stated.source.forms
    node, pointers = stated.node, stated.pointers
    while wrapper := forms.of(node, "wrapper"):
        # In a conversion such as `(*T)(x)`, the grammar takes the star for a dereference.
        if wrapper.flags & {"pointer", "dereference"}:
            pointers += 1
        node = wrapper.parts("inner")[0]
    if collection := forms.of(node, "collection"):
        element = type_name(inference, Type(stated.source, collection.parts("element")[0]), aliases)
        kind = _MAP if "keyed" in collection.flags else _LIST
        found = replace(element, prefix=kind + element.prefix) if element else None
    else:
        found = _named(inference, stated.source, node, aliases)
    if found is None or pointers < 0:
        return None
    return replace(found, prefix="*" * pointers + found.prefix)


def _named(inference: Inference, source: Source, node: Node, aliases: int) -> TypeName | None:
    if builtin := source.forms.of(node, "builtin"):
        return TypeName("", text_of(node).decode().replace("uint8", "byte"), is_basic="interface" not in builtin.flags)
    for definition in definitions_in(inference.class_of(Type(source, node))):
        if "alias" in definition.flags:
            return type_name(inference, Type(definition.source, definition.bases[0]), aliases + 1)
        package = definition.source.path.split("/")[-2:-1]
        return TypeName("", ".".join([*package, definition.name.decode(errors="replace")]), definition)
    parts = name_parts(source.forms, node) or ()
    for item in inference.index.imports(source) if len(parts) == 2 else ():
        if item.local == parts[0]:
            return TypeName("", (b"%b.%b" % (item.module.rpartition(b"/")[2], parts[1])).decode(errors="replace"))
    return None
