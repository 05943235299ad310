"""Reading the declaration of one name: what it declares, in which class, and where it is seen."""

from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from merge_system.analysis.symbols.captures import Form, Forms, text_of


class Declared(NamedTuple):
    """`forms` lead from the name out to the declaration, through any patterns or C declarators between them."""

    name: Node
    forms: tuple[Form, ...]

    @property
    def form(self) -> Form:
        return self.forms[-1]

    def part(self, name: str) -> Node | None:
        """The innermost form decides."""
        for form in self.forms:
            if found := form.part(name):
                return found
        return None

    @property
    def is_destructured(self) -> bool:
        """The declaration's type and value are those of a whole, of which the name gets a part."""
        return any("part" in form.flags for form in self.forms)

    @property
    def type(self) -> Node | None:
        return None if self.is_destructured else self.part("type")

    @property
    def position(self) -> int:
        """Its place among the names of the declaration, as in `a, b := f()`."""
        own = self.forms[-2].node if len(self.forms) > 1 else self.name
        return self.form.parts("name").index(own)


def declared_by(forms: Forms, name: Node) -> Declared | None:
    chain: list[Form] = []
    node = name
    while form := forms.holder(node, "name", "class", "function", "field", "variable", "pattern"):
        chain.append(form)
        if form.kind != "pattern":
            return Declared(name, tuple(chain))
        node = form.node
    return None


def names_declared(forms: Forms, form: Form) -> Iterator[Node]:
    """The reverse of `declared_by`."""
    for node in form.parts("name"):
        if pattern := forms.of(node, "pattern"):
            yield from names_declared(forms, pattern)
        else:
            yield node


def flags_of(forms: Forms, declared: Declared) -> set[str]:
    """Its own, and those of the decorators or attributes right above it."""
    flags = set(declared.form.flags)
    above = declared.form.node.prev_named_sibling
    while above:
        if note := forms.of(above, "note"):
            flags |= note.flags
        elif above.type not in forms.notes and not above.is_extra:
            break
        above = above.prev_named_sibling
    return flags


def class_name(forms: Forms, form: Form) -> bytes:
    """Empty for a class without a name."""
    return text_of(forms.last_name(next(names_declared(forms, form), None)))


class Placement(NamedTuple):
    """`owner` is the name of the class of which it is a member."""

    owner: bytes | None


def placement(forms: Forms, declared: Declared) -> Placement | None:
    """None for a name that no other file can mean: a local one, or one within a value or an unnamed type."""
    if stated := declared.part("owner"):
        return Placement(text_of(forms.last_name(stated)))
    kind = declared.form.kind
    is_in_open_enum = False
    for outer in forms.around(declared.form.node, "class", "function", "variable", "literal", "locals"):
        if outer.kind != "class":
            if _hides(outer, kind) and not (is_in_open_enum and outer.kind == "variable"):
                return None
        elif "transparent" in outer.flags or (is_in_open_enum and "alias" in outer.flags):
            # The members of a C enum belong to the scope around it, also where a `typedef` names it.
            is_in_open_enum = True
        elif name := class_name(forms, outer):
            return Placement(name)
    return None if kind == "field" else Placement(None)


def _hides(outer: Form, kind: str) -> bool:
    """Whether a declaration of this kind stays within `outer`."""
    if kind == "field":
        return outer.kind == "literal"
    if outer.kind == "locals":
        return kind == "variable"
    return "namespace" not in outer.flags


def scope_of(forms: Forms, declared: Declared) -> Node | None:
    """The node within which a local name is seen. None if it is not local."""
    form = declared.form
    # A TypeScript parameter may declare a field too, but `self.a = 1` makes no variable.
    variable = forms.of(form.node, "variable")
    if form.kind == "field" and not (variable and variable.has_part("name", declared.name)):
        return None
    # A method of an object is reached only through that object.
    if form.kind == "function" and forms.of(form.node, "key"):
        return None
    # A lambda with one bare parameter declares it itself.
    if form.kind == "variable" and forms.of(form.node, "function"):
        return form.node
    block = outside_functions = None
    for outer in forms.around(form.node, "function", "locals", "scope", "class"):
        if outer.kind == "class":
            break
        if outer.kind == "function":
            return block if block and "block" in form.flags else outer.node
        if outer.kind == "scope":
            block = block or outer.node
        else:
            outside_functions = outer.node
    return outside_functions
