"""What a node is, by the names that the grammars share: a class, a function, a declaration, a binding."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from merge_system.analysis.symbols.signatures import Parameter, text_of

_CLASS = re.compile(
    r"^(?:(?:abstract_)?class|struct|interface|trait|impl|protocol|object|enum|record|union)_"
    r"(?:definition|declaration|item|specifier)$|^(?:class|module|type_spec)$"
)
_FUNCTION = re.compile(
    r"^(?:(?:generator_|protocol_|abstract_)?(?:function|method)|constructor|init)_(?:definition|declaration|item|signature|elem)"
    r"|^(?:singleton_)?method$|^preproc_function_def$"
)
_VALUE = re.compile(
    r"^(?:variable_declarator|(?:const|var)_spec|(?:const|static|type|mod)_item|type_alias(?:_declaration)?|preproc_def"
    r"|property_(?:signature|declaration)|(?:public_)?field_de(?:finition|claration)|enum_(?:variant|entry|constant)"
    r"|enumerator|macro_definition|alias_declaration)$"
)
_LAMBDA = re.compile(r"arrow_function|function_expression|func_literal|lambda|closure|function_type")
_WRAPPER = re.compile(r"pattern|_list$|^tuple$|declarator$|^list$|^variable_declaration$|^as_pattern_target$")
_BINDER = re.compile(
    r"assignment|declar|definition|^let|^for|range_clause|named_expression|catch|_spec$|_item$|match_arm|^when|receive|arrow_f|^as_pattern$|^rescue|enumerator|type_switch"
)


def ancestors(node: Node) -> Iterator[Node]:
    while parent := node.parent:
        yield (node := parent)


def field_of(node: Node) -> str | None:
    parent = node.parent
    if parent is None:
        return None
    # A list of the children would make an object for each, and a class may have thousands.
    cursor = parent.walk()
    cursor.goto_first_child_for_byte(node.start_byte)
    if cursor.node == node:
        return cursor.field_name
    # No byte leads to an empty node, such as a bracket that the parser made up.
    return parent.field_name_for_child(parent.children.index(node))


def is_function(node: Node) -> bool:
    return bool(_FUNCTION.match(node.type) or (_LAMBDA.search(node.type) and node.is_named))


def is_class(node: Node) -> bool:
    """Python calls its root `module`, as Ruby calls a kind of class."""
    return bool(_CLASS.match(node.type)) and node.parent is not None


def last_word(text: bytes) -> bytes:
    found = re.search(rb"(\w+)\W*\Z", text[-200:])
    return found[1] if found else b""


def class_name(node: Node) -> bytes:
    named = node.child_by_field_name("type" if node.type == "impl_item" else "name")
    return last_word(text_of(named).partition(b"<")[0])


def is_label(node: Node) -> bool:
    """The name of a keyword argument, an attribute or a field in a literal."""
    after = node.next_sibling or (node.parent.next_sibling if node.parent and node.parent.child_count == 1 else None)
    owner = after.parent.type if after and after.parent else ""
    return (
        after is not None
        and after.type in ("=", ":")
        and bool(re.search(r"argument|attribute|keyed_|initializer|label|pair", owner))
    )


def declared_by(name: Node) -> tuple[Node | None, bytes | None]:
    """The declaration that `name` is the name of, and the class in a C++ `Class::name`."""
    node, parent, owner = name, name.parent, None
    if parent and parent.type == "qualified_identifier" and field_of(name) == "name":
        owner, node, parent = text_of(parent.child_by_field_name("scope")), parent, parent.parent
    if parent is None:
        return None, None
    field = field_of(node)
    if field == "declarator":
        outer = next((n for n in (parent, *ancestors(parent)) if not n.type.endswith("declarator")), None)
        return (outer if outer and "parameter" not in outer.type else None), owner
    if parent.type == "assignment" and field == "left":
        return parent, None
    if parent.type in ("variable_declaration", "pattern", "const_element") and parent.children[0] == node:
        outer = parent.parent
        return outer if outer and outer.type.endswith(("property_declaration", "const_declaration")) else None, None
    if field not in ("name", "property"):
        return None, None
    is_mention = parent.type.endswith("specifier") and not parent.child_by_field_name("body")
    declares = any(kind.match(parent.type) for kind in (_CLASS, _FUNCTION, _VALUE))
    return parent if declares and not is_mention else None, None


def field_parameters(declaration: Node) -> tuple[Parameter, ...] | None:
    """The constructor that a dataclass or a named tuple gets from its fields, where it inherits none."""
    bases = text_of(declaration.child_by_field_name("superclasses"))
    decorated = (
        declaration.parent
        and declaration.parent.type == "decorated_definition"
        and re.match(rb"@(?:dataclasses\.)?dataclass\b", text_of(declaration.parent))
    )
    body = declaration.child_by_field_name("body")
    if (
        declaration.type != "class_definition"
        or not body
        or not ((decorated and not bases) or bases.endswith(b"NamedTuple)"))
        or b"def __init__" in text_of(body)
    ):
        return None
    fields = (
        re.match(rb"(\w+)\s*:(?!\s*ClassVar)[^=]*(=?)", text_of(item))
        for item in body.named_children
        if item.type == "expression_statement"
    )
    return tuple(Parameter(field[1], not field[2], "plain", b"") for field in fields if field)


def callable_part(declaration: Node) -> Node | None:
    """The node that holds the parameters."""
    node: Node | None = declaration
    while node and (
        inner := node.child_by_field_name("declarator")
        or (node.named_children[-1] if node.type == "reference_declarator" else None)
    ):
        node = inner
        if node.type == "function_declarator":
            return node
    if declaration.type == "record_declaration" and declaration.child_by_field_name("parameters"):
        return declaration
    if _FUNCTION.match(declaration.type):
        is_accessor = any(part.type in ("get", "set") for part in declaration.children)
        is_property = text_of(declaration.prev_named_sibling).endswith((b"property", b".setter"))
        return None if is_accessor or is_property else declaration
    value = declaration.child_by_field_name("value")
    annotation = declaration.child_by_field_name("type") if declaration.type == "property_signature" else None
    parts = [value, *(annotation.named_children if annotation else ()), *declaration.named_children]
    kinds = ("arrow_function", "function_expression", "function_type", "primary_constructor")
    own_type = declaration.child_by_field_name("type")
    return next((part for part in parts if part and part.type in kinds and part != own_type), None)


def binds(name: Node) -> bool:
    """Generous on purpose: a binding that is missed would make a name look undefined."""
    node = name
    while parent := node.parent:
        field = field_of(node)
        if (
            field in ("type", "value", "right", "default_value", "body", "return_type", "result")
            and parent.type != "pair_pattern"
        ):
            return False
        if "parameter" in parent.type:
            return node.type != "type_identifier" or "type_param" in parent.type
        if field in ("name", "left", "pattern", "declarator", "alias", "parameter", "bound_identifier") and (
            _BINDER.search(parent.type) or declared_by(name)[0]
        ):
            return "augmented" not in parent.type and "compound" not in parent.type
        if (
            parent.type in ("variable_declaration", "as_pattern_target", "exception_variable")
            and node == parent.children[0]
        ):
            return True
        if not _WRAPPER.search(parent.type) or parent.type == "argument_list":
            return False
        node = parent
    return False
