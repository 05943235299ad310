"""Units from a tree-sitter syntax tree."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from merge_system.analysis.kinds import kind_of
from merge_system.analysis.line_units import OutlineUnit
from merge_system.analysis.tokens import (
    IN_STRING,
    Tokens,
    code_tokens,
    number_tokens,
    string_tokens,
    without_spare_commas,
)
from merge_system.analysis.units import MAX_DEPTH, Text, Unit
from merge_system.syntax.embedded import parse_embedded
from merge_system.syntax.language import Language, Part
from merge_system.syntax.languages import languages
from merge_system.text.regexes import lazy_regex

# These look like comments, and change what the file does.
_LIVE_COMMENTS = (b"//go:", b"#!")
# In YAML, quotes matter only around what would otherwise be no string.
_NO_STRING = lazy_regex(rb"""["'](?:[-+]?[\d.]+|true|false|null|yes|no|on|off|~)?["']""", re.IGNORECASE)
_ELEMENT = lazy_regex(rb"""<([\w:.-]+)[^<>]*?\s(?:\w+:)?(?:name|id|key|Include)=["']([^"'<>]+)""")
_REQUIRE = lazy_regex(rb"(?:(?:const|var|let) [^=]{1,200}= )?require(?:_relative)?[( ]")
_PLAIN_KEY = lazy_regex(rb"""["'][A-Za-z_]\w*["']""")
_NUMBERS = frozenset("number integer float number_literal float_literal float_value".split())
_ELEMENTS = ("element", "template_element", "jsx_element", "jsx_self_closing_element")
_YAML_LISTS = ("block_sequence_item", "flow_sequence")
_DIVIDER = lazy_regex(rb"\.\.\.\w|\*\*\w|_ *=>|case _:|(?:public|protected|private)\Z")


class SyntaxUnit(Unit):
    """`nodes` are its syntax nodes: one, or several for a branch after `else` or an item with attributes above it."""

    def __init__(
        self, file: Text, parent: Unit | None, language: Language, nodes: Sequence[Node], holder: str = ""
    ) -> None:
        """`holder` is the kind of the node that it stands in."""
        kind = "else" if nodes[0].type == "else" else nodes[-1].type
        super().__init__(file, parent, kind, nodes[0].start_byte, nodes[-1].end_byte)
        self._language, self._nodes, self._holder = language, nodes, holder

    @property
    def _core(self) -> Node:
        """The node itself, without an `export` or decorators around it."""
        node = self._nodes[-1]
        while kind_of(node.type).is_wrapper and node.named_child_count:
            node = node.named_children[-1]
        return node

    @property
    def is_definition(self) -> bool:
        return self.parent is not None and kind_of(self._core.type).is_definition and not self.is_list_item

    @property
    def is_import(self) -> bool:
        if self.parent and self.parent.is_import:
            return True
        return kind_of(self.kind).is_import or bool(self.parent and _REQUIRE.match(self.text))

    @property
    def is_markup(self) -> bool:
        if self.kind.endswith("attribute"):
            return self.parent is not None and self.parent.is_markup
        return self.kind in _ELEMENTS and not self._language.traits.data_elements

    @property
    def is_list_item(self) -> bool:
        return kind_of(self._holder).is_list

    @property
    def is_divider(self) -> bool:
        """A spread, a catch-all arm, or the start of an access section."""
        return bool(_DIVIDER.match(self.text))

    @property
    def is_ordered(self) -> bool:
        if self.kind == "const_spec":
            return b"=" not in self.tokens or b"iota" in self.tokens  # Its place is its value.
        if self.is_list_item:
            return not self.name or self.kind == "block_sequence_item"
        if kind_of(self.kind).is_unordered or kind_of(self._holder).is_collection or self.is_import:
            return False
        if self.is_definition or self._language.traits.unordered_keys:
            return False
        # The constants of a file or a class may stand anywhere. A function's variables may not.
        is_member = self.depth == 1 or "class" in self._holder or self._is_in_class
        return not (is_member and self.name and not self._language.traits.script)

    @property
    def _is_in_class(self) -> bool:
        return isinstance(self.parent, SyntaxUnit) and "class" in self.parent._core.type

    def _declared_name(self) -> bytes:
        if self.kind == "element" and (element := _ELEMENT.match(self.text, 0, 1000)):
            return b" ".join(element.groups())
        if not self.is_definition:
            return b""
        node: Node | None = self._core
        if self.kind in ("rule_set", "table", "impl_item"):
            return b"".join(self.tokens)
        while node and not (name := node.child_by_field_name("name")):
            inner = node.child_by_field_name("declarator")
            if inner is None and node != self._core:
                name = node
                break
            node = inner or (node.named_children[0] if node.type == "type_declaration" else None)
        return self.file.source[name.start_byte : name.end_byte] if node and name else b""

    def _read(self) -> tuple[Tokens, Sequence[Unit]]:
        if self.depth >= MAX_DEPTH:
            return tuple(code_tokens(self.text)), ()
        reader = _Reader(self)
        reader.read(self._nodes, self._language)
        return without_spare_commas(reader.tokens), reader.children


_Step = tuple[Node, str] | Unit | slice
"""A node to look into, with its parent's kind; a child unit; or bytes to leave out."""


class _Reader:
    """Goes through a unit's nodes in order. Text between the nodes that need special care is plain code."""

    def __init__(self, unit: SyntaxUnit) -> None:
        self._unit, self._source = unit, unit.file.source
        self._position = unit.start
        self.tokens: list[bytes] = []
        self.children: list[Unit] = []

    def read(self, nodes: Sequence[Node], language: Language) -> None:
        pending: list[_Step] = []
        for node in reversed(nodes):
            is_note = node.type in language.notes and len(nodes) > 1
            pending.append(self._child(language, [node], "") if is_note else (node, ""))
        while pending:
            entry = pending.pop()
            if isinstance(entry, slice):
                self._skip(entry.start, entry.stop)
            elif isinstance(entry, Unit):
                self._skip(entry.start, entry.end)
                self.children.append(entry)
            else:
                pending += reversed(self._open(language, *entry))
        self._skip(self._unit.end, self._unit.end)

    def _skip(self, start: int, end: int) -> None:
        if start > self._position:
            self.tokens += code_tokens(self._source[self._position : start])
        self._position = max(self._position, end)

    def _child(self, language: Language, nodes: Sequence[Node], holder: str) -> Unit:
        return SyntaxUnit(self._unit.file, self._unit, language, nodes, holder)

    def _open(self, language: Language, node: Node, above: str) -> Sequence[_Step]:
        name = node.type
        kind = kind_of(name)
        if kind.is_skipped:
            if not self._source.startswith(_LIVE_COMMENTS, node.start_byte):
                self._skip(node.start_byte, node.end_byte)
            return ()
        if kind.is_string or name.endswith("quote_scalar"):
            self._read_string(language, node, above)
            return ()
        if name == "concatenated_string" and all(kind_of(piece.type).is_string for piece in node.children):
            self._skip(node.start_byte, node.end_byte)
            self.tokens += string_tokens(*map(self._text, node.children))
            return ()
        if name in _NUMBERS and not language.data:
            self._skip(node.start_byte, node.end_byte)
            self.tokens += number_tokens(self._text(node))
            return ()
        if name == "raw_text" and above in language.embedded:
            return self._embedded(languages()[language.embedded[above]], node, above)
        if not node.child_count:
            return ()
        if kind.is_collection and not kind.is_list and above.startswith("argument"):
            # Its entries are units of their own, and this keeps its place among the arguments.
            self._skip(node.start_byte, node.start_byte)
            self.tokens.append(b"{}")
        parts = self._parts(language, node, name)
        if self._has_spare_brackets(node, name, above):
            return [slice(node.start_byte, node.start_byte + 1), *parts, slice(node.end_byte - 1, node.end_byte)]
        return parts

    def _embedded(self, language: Language, text: Node, above: str) -> Sequence[Unit]:
        root = parse_embedded(language, self._source, text)
        if isinstance(root, Part):
            return [OutlineUnit(self._unit.file, self._unit, language, root)] if root.children else ()
        return [self._child(language, [root], above)] if root and root.child_count else ()

    def _text(self, node: Node) -> bytes:
        return self._source[node.start_byte : node.end_byte]

    def _read_string(self, language: Language, node: Node, above: str) -> None:
        text = self._text(node)
        self._skip(node.start_byte, node.end_byte)
        is_key = above == "pair" and node.start_byte == self._unit.start
        is_plain_key = is_key and language.traits.optional_key_quotes and _PLAIN_KEY.fullmatch(text)
        if is_plain_key or (language.traits.optional_quotes and not _NO_STRING.fullmatch(text)):
            self.tokens += code_tokens(text[1:-1])
            return
        if language.traits.raw_single_quotes and text.startswith(b"'") and b"$" in text:
            self.tokens.append(IN_STRING + b"'")
        self.tokens += string_tokens(text)

    def _parts(self, language: Language, node: Node, name: str) -> list[_Step]:
        holder = kind_of(name)
        parts: list[_Step] = []
        notes: list[Node] = []
        # Most nodes need none of their marks and keywords, and each takes time to make.
        has_marks = holder.is_import or name in _YAML_LISTS or self._source.find(b"else", *node.byte_range) >= 0
        children = node.children if has_marks else node.named_children
        for index, child in enumerate(children):
            child_name = child.type
            if child_name == "else" and not child.is_named and self._starts_branch(child, name):
                parts.append(self._child(language, children[index:], name))
                break
            if not child.is_named:
                # A formatter adds and drops the brackets around a list of imports, and writes a YAML list either way.
                is_import_bracket = holder.is_import and child_name in "()"
                if is_import_bracket or (name in _YAML_LISTS and node.named_child_count):
                    parts.append(slice(child.start_byte, child.end_byte))
                continue
            kind = kind_of(child_name)
            if child_name in language.notes and holder.is_block:
                notes.append(child)
            elif kind.is_skipped or self._is_docstring(language, child, child_name):
                if notes:
                    notes.append(child)
                else:
                    parts.append(self._comment(language, child, name))
            elif self._is_unit(child_name, name):
                parts.append(self._child(language, [*notes, child], name))
                notes = []
            elif child.child_count or kind.is_string or _needs_reading(child_name):
                parts.append((child, name))
        return parts

    def _starts_branch(self, word: Node, holder: str) -> bool:
        """A branch is a unit, so that a statement cannot change branches unseen."""
        return word.start_byte != self._unit.start and not holder.startswith(("conditional", "ternary"))

    def _is_docstring(self, language: Language, node: Node, name: str) -> bool:
        if name != "expression_statement" or not language.traits.docstrings:
            return False
        return node.named_children[0].type == "string" and self._source[node.end_byte - 3] in b"\"'"

    def _comment(self, language: Language, node: Node, holder: str) -> _Step:
        if self._source.startswith(_LIVE_COMMENTS, node.start_byte):
            return self._child(language, [node], holder)
        return slice(node.start_byte, node.end_byte)

    def _is_unit(self, name: str, holder_name: str) -> bool:
        kind, holder = kind_of(name), kind_of(holder_name)
        if kind.is_block or name in ("CharData", "EntityRef", "CharRef"):
            return False
        if holder.is_block or holder.is_collection:
            return True
        if holder.is_wrapper:
            return name == "decorator"
        if name == "attribute":
            return holder_name.endswith("tag")
        return kind.is_unit or (name == "jsx_expression" and holder_name == "jsx_element")

    def _has_spare_brackets(self, node: Node, name: str, above: str) -> bool:
        """Whether its brackets are those that a formatter may add or drop."""
        if name == "formal_parameters":
            return above == "arrow_function"
        if name != "parenthesized_expression" or not node.named_child_count:
            return False
        inner = node.named_children[0]
        if not (kind_of(inner.type).is_operation and kind_of(above).takes_operand):
            return True
        return _binds_tighter(inner, node.parent)


def _needs_reading(leaf: str) -> bool:
    return leaf in _NUMBERS or leaf.endswith(("raw_text", "quote_scalar"))


_PRECEDENCE = {
    operator: level
    for level, operators in enumerate(("|| or", "&& and", "== != === !== < > <= >=", "+ -", "* / %"))
    for operator in operators.split()
}


def _binds_tighter(inner: Node, outer: Node | None) -> bool:
    """Whether `a || (b && c)` means the same without its brackets."""
    levels = [
        _PRECEDENCE.get(node.children[1].type) if node and node.child_count == 3 else None for node in (inner, outer)
    ]
    return levels[0] is not None and levels[1] is not None and levels[0] > levels[1]
