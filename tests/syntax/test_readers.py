"""What the outlines must do besides the merges in fixtures/cases."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from merge_system.analysis.account import take_account
from merge_system.resolve.contents import ContentMerge
from merge_system.syntax.languages import language_of
from merge_system.syntax.tree import accepts, parse
from merge_system.text.draft import merge_lines

NAMES = "a.scss a.haml a.po a.json5 a.ipynb a.pbxproj a.cmake Makefile Dockerfile a.gradle CODEOWNERS".split()
PIECES = [
    *(bytes([byte]) for byte in b"{}()[];:,=\\\"'#/*@ \t\n\r"),
    *b'a @use @mixin if endif else ENV RUN FROM include .PHONY: #: #~ "cells": "outputs": "execution_count":'.split(),
    *(b'msgid ""', b"apk add ", b"{}", b"()", b"[]", b"\\\n"),
]


def resolved(name, *inputs, nature="text"):
    return ContentMerge(name, inputs, nature).resolve(merge_lines(*inputs))


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map(b"".join))
def test_any_text_can_be_read(content):
    for name in NAMES:
        assert all(node.start < node.end for node in parse(language_of(name), content).descendants())
        assert not take_account(name, (b"", content, b"", content))


@pytest.mark.parametrize(
    ("content", "is_valid"),
    [
        (b"a { top: 0\n left: 0 }", False),
        (b"a { top: 0;", False),
        (b"a { content: '}'; // }\n b:hover, c:focus { top: 0 } }", True),
        (b"a { $m: (b: 1, c: 2); background: url(data:a;b:c) }", True),
    ],
)
def test_a_style_sheet_is_checked(content, is_valid):
    assert accepts(language_of("a.scss"), content) == is_valid


def test_the_forks_own_references_join_upstreams():
    entry = b'#: %b\nmsgid "a"\nmsgstr "b"\n'
    resolution = resolved("a.po", entry % b"a.py:1", entry % b"a.py:2 fork.py:1", entry % b"a.py:3")
    assert resolution.draft.render() == entry % b"a.py:3\n#: fork.py:1"


def test_a_translation_does_not_slide_under_another_text():
    base = b'#: a:1\nmsgid "Open"\nmsgstr ""\n"One"\n"Two"\n'
    fork = base.replace(b"a:1", b"a:2").replace(b"Two", b"Three")
    upstream = base.replace(b"a:1", b"a:3").replace(b'msgstr ""\n', b'msgstr ""\n"Zero"\n')
    assert not resolved("a.po", base, fork, upstream).is_settled


def test_a_schema_is_merged_though_a_tool_wrote_it():
    schema = b"ActiveRecord::Schema.define(version: %d) do\nend\n"
    resolution = resolved("db/schema.rb", schema % 1, schema % 3, schema % 2, nature="generated")
    assert resolution.is_settled
    assert resolution.draft.render() == schema % 3


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("Dockerfile", [b"FROM a\nUSER root\n", b"RUN make install\n", b"USER app\n"]),
        ("Makefile", [b"all:\n\tcc a.c\n", b"\tsign a.out\n", b"\tstrip a.out\n"]),
    ],
)
def test_the_account_sees_a_command_in_the_wrong_place(name, lines):
    first, new, last = lines
    versions = (first + last, first + new + last, first + last, first + last + new)
    assert "damaged" in {change.status for change in take_account(name, versions)}
