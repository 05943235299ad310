"""What earlier syncs answer for, and what they do not."""

import pytest
from support import lines

KEPT_LINES = {
    "Dockerfile": ("FROM corp/base\n", "FROM python:3.%d\n", "USER app\n"),
    "site.yaml": ("title: Ours\n", "title: Theirs%d\n", "csrf: true\n"),
}


def keep_one_line(fork, name, syncs):
    ours, theirs, _ = KEPT_LINES[name]
    rest = lines("k").replace(" =", ":")
    fork.one_file(name, theirs % 0 + rest, ours + rest, theirs % 1 + rest)
    for number in range(2, syncs + 2):
        fork.merge_by_hand({name: ours + rest})
        fork.commit_upstream({name: theirs % number + rest})
    return theirs % 9, rest


@pytest.mark.parametrize("name", KEPT_LINES)
def test_a_line_that_the_fork_always_keeps_is_kept(fork, name):
    keep_one_line(fork, name, 2)
    assert fork.plan().files[name]["resolver"] == "precedent"


@pytest.mark.parametrize("syncs", [1, 2, 4])
@pytest.mark.parametrize("name", KEPT_LINES)
def test_a_new_line_beside_a_kept_one_is_not_dropped(fork, name, syncs):
    first, rest = keep_one_line(fork, name, syncs)
    fork.commit_upstream({name: first + KEPT_LINES[name][2] + rest})
    result = fork.json("upstream", "--accept-recommended")
    assert result.questions == {name} or fork.read(name) == KEPT_LINES[name][0] + KEPT_LINES[name][2] + rest


@pytest.mark.parametrize("name", KEPT_LINES)
def test_keeping_one_line_is_not_keeping_the_file(fork, name):
    first, rest = keep_one_line(fork, name, 4)
    fork.commit_upstream({name: first + rest + KEPT_LINES[name][2]})
    assert fork.run("upstream").status == 0
    assert fork.read(name) == KEPT_LINES[name][0] + rest + KEPT_LINES[name][2]


def test_more_words_on_a_kept_line_are_asked_about(fork):
    _, rest = keep_one_line(fork, "Dockerfile", 2)
    fork.commit_upstream({"Dockerfile": "FROM python:3.9 AS build\n" + rest})
    assert fork.plan().questions == {"Dockerfile"}


@pytest.mark.parametrize("name", ["sign.go", "notes.md"])
def test_a_change_that_both_sides_had_was_not_declined(fork, name):
    shared = {"l6": "shared(1)"}
    fork.one_file(name, lines("a"), lines("a", l1="ours(1)", **shared), lines("a", **shared)).merge_by_hand({})
    fork.commit_upstream({name: lines("a", l1="theirs = [2]", l12="sign(tx)", **shared)})
    assert fork.plan().files[name]["recommended"] != "fork-file"


@pytest.mark.parametrize(
    ("name", "ours", "theirs"),
    [("a.js", 'greet("you");', "greet('you')"), ("a.yaml", "hosts: [a, b]", "hosts: [ a,b ]")],
)
def test_a_change_that_the_fork_had_in_its_own_layout_was_not_declined(fork, name, ours, theirs):
    own = lines("a", l1="ours(1)", l6=ours)
    fork.one_file(name, lines("a"), own, lines("a", l6=theirs)).merge_by_hand({name: own})
    fork.commit_upstream({name: lines("a", l1="theirs = [2]", l6=theirs, l12="sign(tx)")})
    assert fork.plan().files[name]["recommended"] != "fork-file"
