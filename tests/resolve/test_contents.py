"""One file at a time: the cases in fixtures/cases, the merge driver, and invariants of the engine."""

import json
import re
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, Fork, sampled
from tree_sitter import QueryCursor

from merge_system.commands.file import merge_single_file
from merge_system.resolve.contents import ContentMerge
from merge_system.resolve.structure import merge_trees
from merge_system.syntax.grammar import grammar_of
from merge_system.syntax.languages import BUILT_IN, language_of
from merge_system.syntax.tree import parse
from merge_system.text.diff import tokens
from merge_system.text.draft import merge_lines

CASE = re.compile(
    rb"### (\S+): ([^\n]*)\n--- base\n(.*?)--- fork\n(.*?)--- upstream\n(.*?)--- (\w+)\n(.*?)(?=^### |\Z)", re.S | re.M
)
CASES = {
    f"{name.decode()}: {title.decode()}": (name.decode(), (base, fork, upstream), kind.decode(), expected)
    for path in sorted((ROOT / "fixtures/cases").glob("*.txt"))
    for name, title, base, fork, upstream, kind, expected in CASE.findall(path.read_bytes())
}
WITH_GRAMMAR = [language for language in BUILT_IN if language.grammar]
SETTLED = [title for title, case in CASES.items() if case[2] == "merged"]


@pytest.mark.parametrize("title", CASES)
def test_case(title):
    name, inputs, kind, expected = CASES[title]
    draft = merge_single_file(name, *inputs)
    if kind == "merged":
        assert draft.render().decode() == expected.decode()
    else:
        assert draft.regions
    if kind == "recommended":
        assert ContentMerge(name, inputs).resolve(merge_lines(*inputs)).proposal == expected


@pytest.mark.parametrize("title", sampled(SETTLED, 3))
def test_line_ends_and_a_missing_last_one_are_kept(title):
    name, inputs, _, expected = CASES[title]
    for saved in (lambda text: text.replace(b"\n", b"\r\n"), lambda text: text.removesuffix(b"\n")):
        assert merge_single_file(name, *map(saved, inputs)).render() == saved(expected)


@pytest.mark.parametrize("title", sampled(CASES, 3))
def test_swapping_the_sides_settles_the_same_words(title):
    name, (base, fork, upstream), kind, expected = CASES[title]
    draft = merge_single_file(name, base, upstream, fork)
    assert sorted(tokens(draft.render())) == sorted(tokens(expected)) if kind == "merged" else draft.regions


def test_every_language_has_a_case():
    assert {language_of(CASES[title][0]) for title in SETTLED} >= set(BUILT_IN)


def test_a_list_with_too_many_edits_to_look_for_swaps_is_asked(monkeypatch):
    roots = [parse(language_of("a.js"), text) for text in (b"f(1);\n", b"f(2);\n", b"f(1, x);\n")]
    assert not merge_trees("a.js", *roots).draft.regions
    monkeypatch.setattr("merge_system.resolve.structure.reordering._MAX_COMPARED", 1)
    assert merge_trees("a.js", *roots).draft.regions


def test_the_driver_asks_about_an_alias_whose_anchor_the_other_side_removed():
    base = b"a: &shared 1\nb: 2\nc: 3\n"
    fork = base + b"d: *shared\n"
    assert merge_single_file("a.yml", base, fork, base.replace(b"&shared ", b"")).regions
    assert not merge_single_file("a.yml", base, fork, base.replace(b"1", b"4")).regions


def test_the_driver_asks_about_a_translation_whose_text_the_other_side_rewrote():
    base = b'msgid ""\n"Allowed"\n" for"\n" all"\nmsgstr ""\n'
    fork = base.replace(b'msgstr ""', b'msgstr "Permis"')
    assert merge_single_file("fr.po", base, fork, base.replace(b"Allowed", b"Refused")).regions
    assert not merge_single_file("fr.po", base, fork, b"# French\n" + base).regions


def test_a_byte_order_mark_and_latin_1_are_kept():
    head = b"\xef\xbb\xbf// caf\xe9\n"
    inputs = (head + line for line in (b"f(1);\n", b"f(2);\n", b"f(1, x);\n"))
    assert merge_single_file("a.js", *inputs).render() == head + b"f(2, x);\n"


def test_an_edit_follows_a_change_of_line_ends():
    assert merge_single_file("a", b"a\nb\n", b"a\r\nb\r\n", b"a\nc\n").render() == b"a\r\nc\r\n"


def test_only_the_hard_region_keeps_its_markers():
    inputs = (
        b"import a\n%bx = 0\n\n\n\ny = %d\n" % pair for pair in ((b"", 1), (b"import b\n", 2), (b"import c\n", 3))
    )
    merged = merge_single_file("a.py", *inputs).render()
    assert merged.startswith(b"import a\nimport b\nimport c\n")
    assert merged.count(b"<<<<<<<") == 1


def test_deep_nesting_is_a_question_not_a_crash():
    inputs = (b"[" * 10_000 + b"%d,\n%d" % pair + b"]" * 10_000 for pair in ((1, 1), (2, 1), (1, 2)))
    assert merge_single_file("a.json", *inputs).regions


def test_the_command_has_a_drivers_exit_codes(tmp_path):
    folder = Fork(tmp_path)
    folder.write({"O": "f(1)\n", "A": "f(2)\n", "B": "f(1, x)\n", "C": "f(3)\n", "bin": b"\0"})
    assert folder.run("file", "O", "A", "B", "--path", "a.py", "--stdout")[:2] == (0, "f(2, x)\n")
    assert folder.run("file", "O", "A", "bin", "--stdout")[:2] == (1, "f(2)\n")
    assert folder.run("file", "O", "A", "missing").status == 2
    assert folder.run("file", "O", "A", "C", "a.py", "9").status == 1
    assert folder.read("A").startswith("<<<<<<<<< ours\nf(2)\n")


def test_the_installed_driver_serves_a_rebase_and_stays_out_of_a_plan(fork):
    fork.one_file("-a b.py", "f(1)\n", "f(2)\n", "f(1, x)\n").run("driver", "install")
    assert fork.plan().files["-a b.py"]["git_conflict"]
    fork.git("rebase", "upstream")
    assert fork.read("-a b.py") == "f(2, x)\n"
    fork.run("driver", "remove")
    assert "merge-system" not in fork.read(".git/config")


keys = st.text("abcdefgh", min_size=1, max_size=2)
documents = st.dictionaries(
    keys,
    st.recursive(st.integers(0, 3), lambda inner: st.dictionaries(keys, inner, max_size=3), max_leaves=4),
    max_size=6,
)
WRITERS = {
    "a.json": lambda value: json.dumps(value, indent=2) + "\n",
    "b.json": json.dumps,
    "a.py": lambda value: f"x = {json.dumps(value, indent=4)}\n",
}


def by_syntax(name, *values):
    return merge_trees(name, *(parse(language_of(name), WRITERS[name](value).encode()) for value in values)).draft


@given(st.sampled_from(list(WRITERS)), documents, documents)
def test_an_unchanged_or_equal_side_is_the_identity(name, base, side):
    for sides in ((side, base), (base, side), (side, side)):
        assert by_syntax(name, base, *sides).render().decode() == WRITERS[name](side)


@given(st.sampled_from(list(WRITERS)), documents, documents, documents)
def test_edits_to_different_keys_both_survive(name, base, ours, theirs):
    ours, theirs = ({k: v for k, v in side.items() if k[0] in own} for side, own in ((ours, "abcd"), (theirs, "efgh")))
    merged = by_syntax(name, base, base | ours, base | theirs).render()
    assert json.loads(merged.removeprefix(b"x = ")) == base | ours | theirs


def merged_value(base, fork, upstream):
    """The meaning of a three-way merge, with None for an absent key. Raises where the sides disagree."""
    if fork in (base, upstream) or upstream == base:
        return fork if upstream == base else upstream
    assert isinstance(fork, dict) and isinstance(upstream, dict) and isinstance(base or {}, dict)
    values = {key: merged_value((base or {}).get(key), fork.get(key), upstream.get(key)) for key in fork | upstream}
    return {key: value for key, value in values.items() if value is not None}


@given(st.sampled_from(["a.json", "b.json"]), documents, documents, documents)
def test_nothing_is_invented_or_lost(name, base, fork, upstream):
    draft = merge_single_file(name, *(WRITERS[name](value).encode() for value in (base, fork, upstream)))
    assert draft.regions or json.loads(draft.render()) == merged_value(base, fork, upstream)


@cache
def whole_query(language):
    return grammar_of(language).compile(language.queries)


@pytest.mark.parametrize(
    "title", [title for title in sampled(CASES, 2) if language_of(CASES[title][0]) in WITH_GRAMMAR]
)
def test_queries_find_node_by_node_what_they_find_in_a_whole_tree(title):
    """Under a depth limit, tree-sitter can skip `(x ...)` when the query also has `(_ (x ...))`."""
    name, (_, text, _), *_ = CASES[title]
    grammar = grammar_of(language_of(name))
    nodes = [grammar.parse(text)]
    for node in nodes:
        nodes += node.children

    def hits_in(matches):
        return {(pattern, hit.id) for pattern, captures in matches for hits in captures.values() for hit in hits}

    by_node = [match for node in nodes for match in grammar.matches(node)]
    assert hits_in(by_node) == hits_in(QueryCursor(whole_query(language_of(name))).matches(nodes[0]))


def test_a_comment_on_a_contested_line_stays_with_its_side():
    inputs = (b"limit = 10\n", b"limit = 60  # slow proxy\n", b"limit = 15\n")
    [region] = merge_single_file("settings.py", *inputs).regions
    assert (region.base, region.fork, region.upstream) == inputs
