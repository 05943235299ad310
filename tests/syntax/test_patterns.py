"""A pattern is compiled only for a node that could match it, and finds what it would in one whole query."""

import pytest
import tree_sitter_python
from tree_sitter import Language, Parser, Query

from merge_system.syntax.patterns import Patterns

GRAMMAR = Language(tree_sitter_python.language())


def read(source, compiled):
    def compile_query(text):
        compiled.append(text)
        return Query(GRAMMAR, text)

    return Patterns(GRAMMAR, source, compile_query)


def test_only_the_patterns_that_a_node_could_match_are_compiled():
    compiled = []
    patterns = read('(_ (class_definition) @a) ; no ( here\n(module (import_statement) @b (#set! key ")"))', compiled)
    root = Parser(GRAMMAR).parse(b"import a\n").root_node
    assert patterns.matches(root.children[0]) == compiled == []
    assert patterns.matches(root) == [(1, {"b": root.children})]
    assert patterns.pattern_settings(1) == {"key": ")"}
    assert len(compiled) == 1 and "class_definition" not in compiled[0]


@pytest.mark.parametrize(
    "source",
    [
        "(list (string)? @other (integer) @hit)",
        '(list "[" (string)* (integer) @hit)',
        "(list [(string) @other (_) @hit])",
        "(list (expression) @hit)",
        "(list (primary_expression/integer) @hit)",
        "(list . _ . (integer) @hit)",
        "[(set (integer) @hit) (list (integer) @hit)] @whole",
        '((list (integer) @hit) (#eq? @hit "1"))',
        "(_ (integer)+ @hit)",
    ],
)
def test_no_pattern_is_ruled_out_wrongly(source):
    root = Parser(GRAMMAR).parse(b"[1]\n").root_node
    node = root.named_descendant_for_byte_range(0, 3)
    [(number, captures)] = read(f"{source}\n(set) @never", []).matches(node)
    assert (number, captures["hit"][0].text) == (0, b"1")
