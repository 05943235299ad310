"""Text in one language inside a file of another, such as a component's style or a directive's expression."""

import re

import tree_sitter

from merge_system.syntax.grammar import grammar_of
from merge_system.syntax.language import Language, Part


def parse_embedded(language: Language, source: bytes, text: tree_sitter.Node) -> tree_sitter.Node | Part | None:
    """The tree of `text`, with the offsets of the whole `source`. None if it takes too long to parse."""
    if language.outline is None:
        return grammar_of(language).parse(source, text.range)
    start, end = text.start_byte, text.end_byte
    return Part("file", start, end, None, language.outline(source[start:end].rjust(end)))


def parse_attribute(
    host: Language, source: bytes, value: tree_sitter.Node
) -> tuple[Language, tree_sitter.Node | Part] | None:
    """The language and the tree of an attribute's value. None for one that is plain text."""
    quoted = value.parent
    name = quoted.prev_named_sibling if quoted and quoted.type == "quoted_attribute_value" else None
    if quoted is None or name is None:
        return None
    for pattern, language in host.attributes.items():
        if re.fullmatch(pattern, source[name.start_byte : name.end_byte]):
            tree = (
                parse_embedded(language, source, value) if language.outline else _expression(language, source, quoted)
            )
            return (language, tree) if tree else None
    return None


def _expression(language: Language, source: bytes, quoted: tree_sitter.Node) -> tree_sitter.Node | None:
    """The quotes are read as brackets, so that `{ a: b }` is an object and not a block."""
    start, end = quoted.start_byte, quoted.end_byte
    bracketed = (b"(%b)" % source[start + 1 : end - 1]).rjust(end)
    root = grammar_of(language).parse(bracketed, quoted.range)
    if root is None or root.has_error or root.named_child_count != 1:
        return None
    brackets = root.named_children[0].named_children[0]
    if brackets.type != "parenthesized_expression" or brackets.named_child_count != 1:
        return None
    return brackets.named_children[0]
