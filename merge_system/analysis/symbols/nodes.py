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
    r"assignment|declar|definition|^let|^for|range_clause|named_expression|catch|_spec$|_item$|match_arm|^when"
    r"|receive|arrow_f|^as_pattern$|^rescue|enumerator|type_switch"
)
_LABEL_HOLDER = re.compile(r"argument|attribute|keyed_|initializer|label|pair")
_BINDING_FIELDS = ("name", "left", "pattern", "declarator", "alias", "parameter", "bound_identifier")
_USING_FIELDS = ("type", "value", "right", "default_value", "body", "return_type", "result")
_FUNCTION_VALUES = ("arrow_function", "function_expression", "function_type", "primary_constructor")


def ancestors(node: Node) -> Iterator[Node]:
    while parent := node.parent:
        yield parent
        node = parent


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


def class_around(node: Node) -> Node | None:
    """The innermost."""
    return next(filter(is_class, ancestors(node)), None)


def is_in_function(node: Node) -> bool:
    return any(map(is_function, ancestors(node)))


def is_in_macro(node: Node) -> bool:
    """Whether it is one of the unparsed tokens that a Rust macro is given."""
    return node.parent is not None and node.parent.type == "token_tree"


def last_word(text: bytes) -> bytes:
    found = re.search(rb"(\w+)\W*\Z", text[-200:])
    return found[1] if found else b""


def class_name(node: Node) -> bytes:
    named = node.child_by_field_name("type" if node.type == "impl_item" else "name")
    return last_word(text_of(named).partition(b"<")[0])


def is_label(node: Node) -> bool:
    """The name of a keyword argument, an attribute or a field in a literal."""
    after = node.next_sibling
    if after is None and node.parent and node.parent.child_count == 1:
        after = node.parent.next_sibling
    if after is None or after.parent is None:
        return False
    return after.type in ("=", ":") and bool(_LABEL_HOLDER.search(after.parent.type))


def declared_by(name: Node) -> tuple[Node | None, bytes | None]:
    """The declaration that `name` is the name of, and the class in a C++ `Class::name`."""
    node = name
    owner = None
    if name.parent and name.parent.type == "qualified_identifier" and field_of(name) == "name":
        node = name.parent
        owner = text_of(node.child_by_field_name("scope"))
    parent = node.parent
    if parent is None:
        return None, None
    field = field_of(node)
    if field == "declarator":
        return _around_declarators(node), owner
    return _named_declaration(node, parent, field), None


def _around_declarators(name: Node) -> Node | None:
    """C nests a name in a declarator for each `*`, `[]` and `()`. A parameter does not count as a declaration."""
    for outer in ancestors(name):
        if not outer.type.endswith("declarator"):
            return None if "parameter" in outer.type else outer
    return None


def _named_declaration(name: Node, parent: Node, field: str | None) -> Node | None:
    if parent.type == "assignment" and field == "left":
        return parent
    if parent.type in ("variable_declaration", "pattern", "const_element") and parent.children[0] == name:
        outer = parent.parent
        return outer if outer and outer.type.endswith(("property_declaration", "const_declaration")) else None
    if field not in ("name", "property"):
        return None
    # `struct mail *p` only mentions the struct.
    if parent.type.endswith("specifier") and not parent.child_by_field_name("body"):
        return None
    return parent if any(kind.match(parent.type) for kind in (_CLASS, _FUNCTION, _VALUE)) else None


def field_parameters(declaration: Node) -> tuple[Parameter, ...] | None:
    """The constructor that a dataclass or a named tuple gets from its fields, where it inherits none."""
    body = declaration.child_by_field_name("body")
    if declaration.type != "class_definition" or body is None:
        return None
    if not _is_made_of_fields(declaration) or b"def __init__" in text_of(body):
        return None
    parameters = []
    for item in body.named_children:
        if item.type != "expression_statement":
            continue
        if field := re.match(rb"(\w+)\s*:(?!\s*ClassVar)[^=]*(=?)", text_of(item)):
            name, default = field.groups()
            parameters.append(Parameter(name, not default, "plain", b""))
    return tuple(parameters)


def _is_made_of_fields(declaration: Node) -> bool:
    if bases := text_of(declaration.child_by_field_name("superclasses")):
        return bases.endswith(b"NamedTuple)")
    outer = declaration.parent
    if outer is None or outer.type != "decorated_definition":
        return False
    return bool(re.match(rb"@(?:dataclasses\.)?dataclass\b", text_of(outer)))


def callable_part(declaration: Node) -> Node | None:
    """The node that holds the parameters."""
    if declarator := _function_declarator(declaration):
        return declarator
    if declaration.type == "record_declaration" and declaration.child_by_field_name("parameters"):
        return declaration
    if _FUNCTION.match(declaration.type):
        is_accessor = any(part.type in ("get", "set") for part in declaration.children)
        is_property = text_of(declaration.prev_named_sibling).endswith((b"property", b".setter"))
        return None if is_accessor or is_property else declaration
    return _function_value(declaration)


def _function_declarator(node: Node) -> Node | None:
    while True:
        inner = node.child_by_field_name("declarator")
        if inner is None and node.type == "reference_declarator":
            inner = node.named_children[-1]
        if inner is None or inner.type == "function_declarator":
            return inner
        node = inner


def _function_value(declaration: Node) -> Node | None:
    """The function that a variable is set to, the function type of a property, or the constructor in a class's head."""
    own_type = declaration.child_by_field_name("type")
    parts = [declaration.child_by_field_name("value")]
    if own_type and declaration.type == "property_signature":
        parts += own_type.named_children
    parts += declaration.named_children
    for part in parts:
        if part and part.type in _FUNCTION_VALUES and part != own_type:
            return part
    return None


def binds(name: Node) -> bool:
    """Generous on purpose: a binding that is missed would make a name look undefined."""
    node = name
    while parent := node.parent:
        field = field_of(node)
        if field in _USING_FIELDS and parent.type != "pair_pattern":
            return False
        if "parameter" in parent.type:
            return node.type != "type_identifier" or "type_param" in parent.type
        if field in _BINDING_FIELDS and (_BINDER.search(parent.type) or declared_by(name)[0]):
            return "augmented" not in parent.type and "compound" not in parent.type
        is_variable = parent.type in ("variable_declaration", "as_pattern_target", "exception_variable")
        if is_variable and node == parent.children[0]:
            return True
        if not _WRAPPER.search(parent.type) or parent.type == "argument_list":
            return False
        node = parent
    return False
