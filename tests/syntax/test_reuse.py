"""A text gives the same tree, whatever was parsed before it."""

import pytest

from merge_system.syntax.grammar import Grammar
from merge_system.syntax.languages import language_of
from merge_system.syntax.tree import parse

PYTHON = b"".join(b"def step%d(order):\n    return order.weight * %d\n\n\n" % (n, n) for n in range(300))
C = b"".join(b"int step%d(int weight) {\r\n    return weight * %d;\r\n}\r\n" % (n, n) for n in range(300))


def layout(node):
    children = [layout(child) for child in node.children]
    return node.type, node.byte_range, node.start_point, node.end_point, node.text, children


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.py", PYTHON, b"import os\n" + PYTHON.replace(b"* 7\n", b"* 7\n    # \xc3\xa9\n    pass\n")),
        ("a.py", PYTHON, PYTHON.replace(b"def step20(order):\n", b"")),
        ("a.py", PYTHON, PYTHON.replace(b"def step20(", b"'''\n(").replace(b"def step40(", b"'''\ndef step40(")),
        ("a.py", PYTHON, PYTHON + b"last = 1"),
        ("a.py", PYTHON + b"last = 1", PYTHON + b"last = 1 + 2\n"),
        ("a.c", C, C.replace(b"* 100;\r\n}", b"* 100;")),
        ("a.c", C.replace(b"* 100;\r\n}", b"* 100;"), C),
    ],
    ids=["added", "joined", "quoted", "no-line-end", "line-end", "broken", "repaired"],
)
def test_an_earlier_version_leaves_no_trace_in_the_tree(path, before, after):
    grammar = Grammar(language_of(path))
    earlier = grammar.parse(before)
    assert layout(grammar.parse(after)) == layout(Grammar(language_of(path)).parse(after))
    assert layout(earlier) == layout(Grammar(language_of(path)).parse(before))


def test_a_long_script_keeps_its_place_in_each_version_of_a_component():
    script = b"".join(b"const step%d = order.weight * %d;\n" % (n, n) for n in range(100))
    for template in (b"<p>a</p>", b"<p>\n\xc3\xa9\n</p>"):
        source = b"<template>%b</template>\n<script>%b</script>\n" % (template, script)
        statements = [node for node in parse(language_of("a.vue"), source).descendants() if node.role]
        last = statements[-1]
        assert last.raw.text == last.text == b"const step99 = order.weight * 99;"
        assert last.raw.start_point.row + 1 == last.line
