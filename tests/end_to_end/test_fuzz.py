"""Mutated input for everything that the project reads with code of its own."""

import json
import re
from collections import Counter
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from resolve.test_contents import CASES
from support import ROOT

from merge_system.ai.model import replies, roles
from merge_system.ai.model.client import Reply
from merge_system.config.settings import Config
from merge_system.config.strict_yaml import load
from merge_system.decide.sheet import Sheet
from merge_system.errors import InvalidDocument
from merge_system.gates.broken_runs import read_output
from merge_system.gates.output import Output, plain_text
from merge_system.gates.parsers import load_parser
from merge_system.git import trailers
from merge_system.resolve.contents import ContentMerge
from merge_system.resolve.structure import merge_trees
from merge_system.syntax.comments import split_comments
from merge_system.syntax.languages import BUILT_IN, language_of
from merge_system.syntax.tree import Document, parse
from merge_system.syntax.validity import parses_as_well
from merge_system.text import diff
from merge_system.text.draft import Draft, Region, merge_lines, parse_marked
from merge_system.text.markers import new_marker_line
from merge_system.text.patterns import Expression
from merge_system.text.versions import higher_version, split_versions

RECORDINGS = ROOT / "fixtures" / "parsers"
PARSERS = sorted(folder.name for folder in RECORDINGS.iterdir() if folder.is_dir())
PIECES = [
    *(piece.encode() for piece in "( ) [ ] { } , : ; = # // /* */ <!-- --> \" ' ` \\ - ! & * ``` 0 1.2.3 x é".split()),
    *(b" ", b"\t", b"\n", b"\r\n", b"\r", b"\xff", b"\xef\xbb\xbf", b"9" * 30),
]
SHEET = b"""version: 1
fork: abc
upstream: def
questions:
- {path: a.py, answer: fork, reason: ours}
- group: deleted
  answer: keep
  files:
  - path: b.py
vetoes:
- {id: 12ab, waive: agreed}
"""
soup = st.lists(st.sampled_from(PIECES), max_size=30).map(b"".join)
quick = settings(max_examples=30)


@st.composite
def mutated(draw, text, edits=4):
    """With some words or lines dropped, repeated, swapped or garbled."""
    for _ in range(draw(st.integers(1, edits))):
        parts = text.splitlines(keepends=True) if draw(st.booleans()) else re.findall(rb"\w+|\W", text)
        start, other = (draw(st.integers(0, len(parts))) for _ in range(2))
        new = draw(st.sampled_from([[], parts[other : other + 1], parts[other : other + 3], None]))
        parts[start : start + draw(st.integers(0, 2))] = [draw(st.sampled_from(PIECES))] if new is None else new
        text = b"".join(parts)
    return text


def read(path, raw, status):
    output = Output(plain_text(raw), status) if path.suffix == ".txt" else Output("", status, [raw])
    return read_output(load_parser(path.parent.name), output)


@pytest.mark.parametrize("name", PARSERS)
@settings(max_examples=20)
@given(st.data())
def test_a_garbled_failure_is_no_pass(name, data):
    path = data.draw(st.sampled_from(sorted((RECORDINGS / name).iterdir())))
    raw = data.draw(mutated(path.read_bytes()))
    reading = read(path, raw[: data.draw(st.none() | st.integers(0, len(raw)))], 1)
    assert reading.broken or any(not problem.is_warning for problem in reading.problems)


@pytest.mark.parametrize("name", ["cargo_check", "eslint", "gcc", "go_build", "go_test", "mypy", "pyright", "ruff"])
def test_json_that_is_cut_off_is_no_pass_even_with_status_zero(name):
    path = RECORDINGS / name / "json.txt"
    raw = path.read_bytes()
    assert read(path, raw[: raw.rindex(b'":')], 0).broken


def test_javac_output_that_is_cut_off_is_not_taken_for_all_errors():
    path = RECORDINGS / "javac" / "plain.txt"
    assert read(path, re.split(rb"\d+ errors?\n", path.read_bytes())[0], 1).broken


@given(st.lists(st.dictionaries(st.text(max_size=3), st.lists(st.integers(), max_size=3), max_size=3), max_size=4))
def test_json_is_found_between_other_lines(values):
    text = "".join(f'{{"not json\n{json.dumps(value, indent=index or None)}\n' for index, value in enumerate(values))
    assert list(Output(text).json()) == values


@given(st.lists(st.tuples(soup, soup, soup, soup), max_size=3))
def test_conflict_markers_are_read_back(parts):
    chunks = [chunk for a, b, c, d in parts for chunk in (a + b"\n", Region(b + b"b\n", c + b"f\n", d + b"u\n"))]
    draft = Draft((*chunks, b""))
    text = draft.render(lambda region: region.marked(20))
    assert parse_marked(text, 20, (b"\n",) * 3) == draft
    assert (new_marker_line(text, ()) is not None) == bool(parts)


@given(st.text(), st.text(), st.data())
def test_trailers_are_read_back_or_refused(path, reason, data):
    answers = {path: trailers.Answer("fork", "deleted", reason)}
    waivers = {"1": trailers.Waiver("1", f"a{reason}", path)}
    message = trailers.write(answers, waivers.values(), ())
    assert trailers.read(message) == (answers, waivers)
    with suppress(InvalidDocument):
        trailers.read(data.draw(mutated(message.encode())).decode(errors="replace"))


@pytest.mark.parametrize("model", [Config, Sheet])
@given(st.data())
def test_a_document_is_read_or_refused(model, data):
    example = re.sub(rb"(?m)^ *#.*\n", b"", (ROOT / "config.example.yaml").read_bytes())
    with suppress(InvalidDocument):
        load(data.draw(mutated(example if model is Config else SHEET)), model, "it")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("excluded:\n  paths:\n  - !vendor/ours\n", "in quotes"),
        ("excluded:\n  paths:\n  - ! vendor/ours\n", "in quotes"),
        ("config_retention:\n- path: a\n  lines:\n  - #define FORK\n", "is empty"),
        ('scars: {commit_patterns: ["\\bundo\\b"]}', "single quotes"),
        ("scars: {commit_patterns: ['a{99999999999999999999}']}", "regular expression"),
        ("scars: {commit_patterns: ['(a{5000}){5000}']}", "too many repeats"),
        ("risk: {weights: {size: nan}}", "a number"),
    ],
)
def test_what_yaml_would_misread_is_refused(text, said):
    with pytest.raises(InvalidDocument, match=said):
        load(text.encode(), Config, "it")


@pytest.mark.filterwarnings("ignore::FutureWarning")
@given(st.lists(st.sampled_from(r"a e { } {e} {2} {,2} \{ \\ [ ] ( ) | + \b . $".split()), max_size=6).map("".join))
def test_a_pattern_means_what_it_does_in_re(pattern):
    text = "aa {e} a{e}e{2} \\{ []"
    with suppress(re.error):
        expected = [found.span() for found in re.finditer(pattern, text)]
        assert [found.span() for found in Expression(pattern).find_all(text)] == expected


@pytest.mark.parametrize("language", [one for one in BUILT_IN if one.outline], ids=lambda language: language.name)
@quick
@given(soup)
def test_an_outline_accounts_for_all_text(language, text):
    # With either of these at a line's start, the file is rightly left unopened.
    text = text.replace(b"\xef\xbb\xbf", b"").replace(b"\r", b"\r\n")
    # An outline with no parts says that the text cannot be read, as with a bracket that is never closed.
    if language.outline(text):
        parts = b"".join(node.text for node in parse(language, text).children)
        assert b"".join(parts.split()) == b"".join(text.split())


@given(st.sampled_from("c go js php vue css py sh tf sql xml other".split()), soup)
def test_splitting_comments_keeps_every_byte_and_line(ending, text):
    live, comments = split_comments(f"a.{ending}", text)
    assert live.count(b"\n") == text.count(b"\n")
    kept = b"".join((live, *comments)).replace(b"\n", b"")
    assert sorted(kept) == sorted(text.removeprefix(b"\xef\xbb\xbf").replace(b"\n", b""))


@given(soup, soup, soup)
def test_a_higher_version_is_one_of_the_sides(base, fork, upstream):
    shape, versions = split_versions(fork)
    assert shape.count(b"\0") == len(versions)
    assert higher_version(base, fork, upstream) in (None, fork, upstream)


@settings(max_examples=200)
@given(st.sampled_from(sorted(CASES)), st.data())
def test_the_engine_keeps_its_invariants(title, data):
    name, inputs, _, _ = CASES[title]
    base, fork, upstream = inputs[0], *(data.draw(st.just(text) | mutated(text, 2)) for text in inputs[1:])
    merged = ContentMerge(name, (base, fork, upstream)).resolve(merge_lines(base, fork, upstream))
    if language := language_of(name):
        old, new = parse(language, base), parse(language, fork)
        assert (
            merge_trees(name, old, old, new).draft.render() == merge_trees(name, old, new, old).draft.render() == fork
        )
        if merged.is_settled:
            parents = [Document(language, text) for text in (fork, upstream)]
            assert parses_as_well(Document(language, merged.draft.render()), parents)


@given(
    st.sampled_from([b"```py\nx = 1\n```", b'{"verdicts": [{"item": 1, "verdict": "block", "reason": "no"}]}']).flatmap(
        mutated
    )
)
def test_a_reply_is_read_or_refused(raw):
    reply = Reply(raw.decode(errors="surrogateescape"))
    with suppress(replies.Malformed, replies.Unsure):
        replies.read_resolution(reply, conflicts=1)
    with suppress(replies.Malformed):
        roles.read_analysis(reply)
    with suppress(replies.Malformed):
        assert roles.read_verdicts(reply, 1)


@given(st.lists(st.sampled_from([b"a", b"b"]), max_size=12), soup, soup)
def test_the_diff_for_huge_files_leads_from_old_to_new(ends, one, other):
    old, new = ([*ends, *middle.split(), *ends] for middle in (one, other))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(diff, "_MAX_TABLE", 0)
        for hunk in reversed(diff.hunks(old, new)):
            old[hunk.old_start : hunk.old_end] = new[hunk.new_start : hunk.new_end]
    assert old == new


@given(*[st.lists(st.sampled_from((b"a", b"b", b"\n")), max_size=12).map(b"".join)] * 2)
def test_the_differing_lines_hold_every_change(old, new):
    whole, part = (
        list(map(Counter, pair)) for pair in ((old.split(b"\n"), new.split(b"\n")), diff.differing_lines(old, new))
    )
    assert (part[0] - part[1], part[1] - part[0]) == (whole[0] - whole[1], whole[1] - whole[0])
