"""The cases in fixtures/results under each kind of author, and invariants of the account."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from support import ROOT

from merge_system.analysis.account import take_account
from merge_system.commands.session import Session
from merge_system.decide.review import context_for
from merge_system.git.objects import edited
from merge_system.git.repo import open_repo
from merge_system.scan.runner import run_scanners
from merge_system.system.progress import quiet

CASE = re.compile(
    r"### (\S+): ([^\n]*)\n--- base\n(.*?)--- fork\n(.*?)--- upstream\n(.*?)"
    r"--- result\n(.*?)--- (\w+)\n(.*?)(?=^### |\Z)",
    re.S | re.M,
)
CASES = {
    f"{name}: {title}": (name, versions, status, named.strip())
    for path in sorted((ROOT / "fixtures/results").glob("*.txt"))
    for name, title, *versions, status, named in CASE.findall(path.read_text())
}
# The worst that is said of a person's result, and of a rule's or a model's.
SEVERITIES = {
    "kept": (None, None),
    "choice": ("choice", "veto"),
    "overruled": ("veto", "veto"),
    "lost": ("veto", "veto"),
    "damaged": ("veto", "veto"),
    "reworded": ("warning", "veto"),
}


def worst(said):
    """Of pairs of a severity and a message: the worst severity, and its messages."""
    for severity in ("veto", "warning", "choice"):
        if messages := [message for own, message in said if own == severity]:
            return severity, "\n".join(messages)
    return None, ""


def judged_as_tools(fork, name, result):
    with open_repo(fork.path).scratch() as repo:
        plan = Session(repo, None, quiet).plan("upstream", None)
        tree = edited(plan.tree, {name: plan.survey.blobs.add(result.encode())})
        for made in (replace(plan, tree=tree), replace(plan, by_model=[name])):
            scan = run_scanners(context_for(made, tree, []), ["three_way_diff"])
            yield [(item.finding.severity, item.finding.message) for item in (*scan.findings, *scan.choices)]


@pytest.mark.parametrize("title", CASES)
def test_a_case_under_each_kind_of_author(fork, title):
    name, (*sides, result), status, named = CASES[title]
    by_person, by_tool = SEVERITIES[status]
    fork.one_file(name, *sides)
    assert [worst(said)[0] for said in judged_as_tools(fork, name, result)] == [by_tool, by_tool]
    fork.merge_by_hand({name: result})
    verified = fork.json("verify")
    said = [(finding["severity"], finding["message"]) for finding in verified.report["findings"]]
    severity, messages = worst(said + [("choice", choice["message"]) for choice in verified.report["choices"]])
    assert (severity, verified.status) == (by_person, int(by_person == "veto")), messages
    assert named in messages


@pytest.mark.parametrize("title", CASES)
def test_line_ends_make_no_difference(title):
    name, versions, _, _ = CASES[title]
    plain = [version.encode() for version in versions]
    saved = [*plain[:3], b"\xef\xbb\xbf" + plain[3].replace(b"\n", b"\r\n")]
    assert take_account(name, saved) == take_account(name, plain)


keys = st.text("abcdefgh", min_size=1, max_size=2)
documents = st.dictionaries(
    keys,
    st.recursive(st.integers(0, 3), lambda inner: st.dictionaries(keys, inner, max_size=3), max_leaves=4),
    max_size=6,
)
WRITERS = {
    "a.json": lambda value: json.dumps(value, indent=2),
    "a.py": lambda value: f"x = {json.dumps(value)}\n",
    "a.ts": lambda value: f"run({json.dumps(value, indent=4)});\n",
}


def account_of(name, *values):
    return take_account(name, [WRITERS[name](value).encode() for value in values])


@given(st.sampled_from(list(WRITERS)), documents, documents)
def test_taking_the_only_change_keeps_it(name, base, side):
    assert account_of(name, base, side, base, side) == account_of(name, base, base, side, side) == []


@given(st.sampled_from(list(WRITERS)), documents, documents)
def test_leaving_out_the_only_change_is_seen(name, base, side):
    statuses = {change.status for change in account_of(name, base, side, base, base)}
    assert bool(statuses & {"lost", "damaged"}) == (base != side)


@given(st.sampled_from(list(WRITERS)), documents, documents, documents)
def test_edits_to_different_keys_are_both_kept(name, base, ours, theirs):
    ours, theirs = ({k: v for k, v in side.items() if k[0] in own} for side, own in ((ours, "abcd"), (theirs, "efgh")))
    assert account_of(name, base, base | ours, base | theirs, base | ours | theirs) == []


def test_a_block_that_is_paired_with_its_reordered_neighbour_is_still_judged():
    base = b"if x:\n    one()\n    two()\n    three()\n"
    fork = base + b"if y:\n    one()\n    three()\n    two()\n"
    upstream = base.replace(b"if x", b"if y")
    changes = take_account("a.py", (base, fork, upstream, fork))
    assert {(change.status, change.side) for change in changes} == {("lost", "upstream")}
