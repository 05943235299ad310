"""Reading one use of a name: what stands before it, and with what it is called."""

import re
from itertools import islice
from typing import NamedTuple

from tree_sitter import Node

from merge_system.analysis.symbols.captures import Form, Forms, text_of
from merge_system.analysis.symbols.signatures import Arguments, read_arguments

_ACCESS_TOKENS = (".", "?.", "::")


class Use(NamedTuple):
    """`expression` is the name with all that stands before it, as `a.b.name`, and `receiver` is then `a.b`.

    A member may have no known `receiver`. The key of a literal is a member of that `literal`.
    """

    node: Node
    expression: Node
    is_member: bool = False
    receiver: Node | None = None
    literal: Form | None = None
    call: Form | None = None
    arguments: Arguments | None = None

    @property
    def name(self) -> bytes:
        return text_of(self.node)

    @property
    def line(self) -> int:
        return self.node.start_point.row + 1


def read_use(forms: Forms, name: Node) -> Use:
    """The name as a reference, without its call."""
    if access := forms.holder(name, "name", "access") or forms.holder(forms.wrapped(name), "name", "access"):
        # Kotlin has all the names of `a.b.C` in one node.
        before = [part for part in access.parts("object") if part.end_byte <= name.start_byte]
        return _with_outer_scope(forms, Use(name, access.node, is_member=True, receiver=before[-1] if before else None))
    if match := forms.holder(name, "name", "match"):
        return Use(name, name, is_member=True, receiver=match.part("object"))
    token = name.prev_sibling
    if token and token.type in _ACCESS_TOKENS:
        # The grammar gives no tree here: it is in a macro's tokens, or among the parts of an import.
        return Use(name, name, is_member=True, receiver=token.prev_sibling)
    return Use(name, name)


def _with_outer_scope(forms: Forms, use: Use) -> Use:
    """C++ nests `a::b::c` to the right, so the expression is the outermost access that ends in the name."""
    expression = use.expression
    while (outer := forms.holder(expression, "name", "access")) and outer.node != expression:
        expression = outer.node
    return use._replace(expression=expression)


def with_call(forms: Forms, use: Use, *, trailing_lambda: bool, content: bytes) -> Use:
    for outer in islice(forms.ancestors(use.node), 5):
        call = forms.of(outer, "call")
        if call and forms.last_name(call.part("callee")) == use.node:
            has_block = trailing_lambda and content.startswith(b" {", call.node.end_byte)
            return use._replace(call=call, arguments=read_arguments(call.part("arguments"), block=has_block))
    return use


def key_use(forms: Forms, key: Form) -> Use | None:
    """None for a key outside a literal, such as the name of a keyword argument."""
    name = key.part("name")
    literal = literal_around(forms, key.node)
    if name is None or literal is None:
        return None
    return Use(name, key.node, is_member=True, literal=literal)


def literal_around(forms: Forms, item: Node) -> Form | None:
    """The literal that has this key or item."""
    for outer in islice(forms.ancestors(item), 2):
        if literal := forms.of(outer, "literal"):
            return literal
    return None


def given_keys(forms: Forms, literal: Form) -> set[bytes] | None:
    """None where a spread may give more, and for a pattern, which may take less."""
    if "pattern" in literal.flags:
        return None
    keys = {b"children"} if "children" in literal.flags else set()
    for child in (literal.part("body") or literal.node).named_children:
        if forms.of(child, "spread"):
            return None
        if key := forms.of(child, "key"):
            keys.add(text_of(key.part("name")).strip(b"\"'"))
    return keys


def qualifier(forms: Forms, use: Use) -> tuple[bytes, ...] | None:
    """The names before it, as in `a.b.name`. None where anything else stands there."""
    names: list[bytes] = []
    while use.is_member:
        name = forms.last_name(use.receiver)
        if name is None or forms.of(use.receiver, "call") or not re.fullmatch(rb"[\w$]+", text_of(name)):
            return None
        names.append(text_of(name))
        use = read_use(forms, name)
    return tuple(reversed(names))


def name_parts(forms: Forms, node: Node) -> tuple[bytes, ...] | None:
    """All the names of an expression or a type such as `a.b.C`."""
    name = forms.last_name(node)
    before = qualifier(forms, read_use(forms, name)) if name else None
    return None if before is None else (*before, text_of(name))
