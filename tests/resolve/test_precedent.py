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


def after_syncs(fork, name, text, results, last):
    """`text` has `@` for the value. Upstream changes it once for each of the `results`, and then writes `last`."""
    fork.one_file(name, text.replace("@", "v0"), text.replace("@", "ours"), text.replace("@", "v1"))
    for number, value in enumerate(results, 2):
        fork.merge_by_hand({name: text.replace("@", value)})
        fork.commit({name: text.replace("@", "ours")} if value != "ours" else {"own": str(number)})
        fork.commit_upstream({name: text.replace("@", f"v{number}")})
    fork.commit_upstream({name: last})
    return fork.json("upstream")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("package.json", '{\n  "name": "@",\n  "main": "a"\n}\n'),
        ("version.go", 'package a\n\nconst (\n\tMeta = "@"\n\tPort = "a"\n)\n'),
    ],
)
def test_a_kept_key_is_kept_and_its_neighbour_is_merged(fork, name, text):
    new = text.replace('"a"', '"b"')
    result = after_syncs(fork, name, text, ["ours", "ours"], new.replace("@", "v9"))
    assert (result.status, fork.read(name)) == (0, new.replace("@", "ours"))
    assert [(choice["side"], choice["by"]) for choice in result.report["choices"]] == [("upstream", "precedent")]


@pytest.mark.parametrize(
    ("name", "text", "results", "value"),
    [
        ("a.yaml", "name: @\n", ["ours", "v2"], "v9"),
        ("a.yaml", "hosts: '@'\n", ["ours", "ours"], "v3|v9"),
        ("auth.yaml", "name: @\n", ["ours", "ours"], "v9"),
        ("a.py", 'def main():\n    name = "@"\n', ["ours", "ours"], "v9"),
        ("a.yaml", "tls_version: @\n", ["ours", "ours"], "v9"),
        ("a.yaml", "allowed_host_name: @\n", ["ours", "ours"], "v3 v9"),
    ],
    ids=["taken once", "one more value", "sensitive", "in a function", "sensitive key", "no name of the product"],
)
def test_what_only_looks_like_a_kept_key_is_asked_about(fork, name, text, results, value):
    assert after_syncs(fork, name, text, results, text.replace("@", value)).questions == {name}


def test_a_kept_key_is_filled_in_beside_an_open_conflict(fork):
    text = "name: @\nport: 1\n"
    fork.one_file("a.yaml", text.replace("@", "v0"), "name: ours\nport: 2\n", text.replace("@", "v1"))
    for new in ("name: v2\nport: 1\n", "name: v3\nport: 3\n"):
        fork.merge_by_hand({"a.yaml": "name: ours\nport: 2\n"})
        fork.commit_upstream({"a.yaml": new})
    assert fork.json("upstream").questions == {"a.yaml"}
    assert fork.read("a.yaml").startswith("name: ours\n<<<<<<< fork\nport: 2\n")


def test_a_block_that_the_fork_keeps_out_stays_out(fork):
    text, own = "lint:\n  run: {}\ndeploy:\n  run: {}\n", "lint:\n  run: {}\n"
    fork.one_file("ci.yaml", text.format("a", 0), own.format("a"), text.format("a", 1))
    for new in (text.format("a", 2), text.format("b", "3\n  env: prod")):
        fork.merge_by_hand({"ci.yaml": own.format("a")})
        fork.commit_upstream({"ci.yaml": new})
    result = fork.json("upstream", "--accept-recommended")
    assert (result.status, fork.read("ci.yaml")) == (0, own.format("b"))


def test_a_value_that_earlier_syncs_copied_to_another_key_is_not_dropped(fork):
    own = "version: ours\nbased_on: v{}\n"
    fork.one_file("a.yaml", "version: v0\n", own.format(0), "version: v1\n")
    for number in (1, 2):
        fork.merge_by_hand({"a.yaml": own.format(number)})
        fork.commit_upstream({"a.yaml": f"version: v{number + 1}\n"})
    assert fork.json("upstream").questions or fork.read("a.yaml") == own.format(3)


def test_kept_keys_say_nothing_of_the_rest_of_the_file(fork):
    text = "title: {}\n" + lines("k").replace(" =", ":") + "port: {}\n"
    fork.one_file("a.yaml", text.format("A", 1), text.format("Ours", 2), text.format("A B", 1))
    for title, port in (("A B C", 1), ("A B C D", 1), ("E", 3)):
        fork.merge_by_hand({"a.yaml": text.format("Ours", 2)})
        fork.commit_upstream({"a.yaml": text.format(title, port)})
    assert fork.plan().questions == {"a.yaml"}


@pytest.mark.parametrize(("side", "expected"), [("fork", ("precedent", None)), ("upstream", (None, "upstream"))])
def test_only_the_forks_image_is_kept_without_asking(fork, side, expected):
    fork.one_file("logo.png", "\0base", "\0ours", "\0one")
    for old, new in (("\0one", "\0two"), ("\0two", "\0three")):
        fork.merge_by_hand({"logo.png": "\0ours" if side == "fork" else old})
        fork.commit({"logo.png": "\0ours", "own": new})
        fork.commit_upstream({"logo.png": new})
    file = fork.plan().files["logo.png"]
    assert (file["resolver"], file["recommended"]) == expected


def test_upstreams_build_of_a_bundle_stays_out_as_before(fork):
    base, ours, first, second = (f"app.{digit}abcdef0.js" for digit in "1234")
    text = lines("built")
    fork.build({base: text}, {base: None, ours: text + "ours\n"}, {base: None, first: text + "first\n"})
    assert ours in fork.plan().questions
    fork.merge_by_hand({base: None, first: None, ours: text + "ours\n"})
    fork.commit_upstream({first: None, second: text + "second\n"})
    assert fork.run("upstream").status == 0
    assert (fork.read(ours), fork.has(second)) == (text + "ours\n", False)


@pytest.mark.parametrize("is_counted", [False, True])
def test_a_generated_file_is_merged_if_it_always_came_out_as_both_sides_lines(fork, is_counted):
    def made(*names):
        count = f"COUNT = {len(names)}\n" if is_counted else ""
        return {"gen.py": f"# Generated by gen\n{count}\n\n" + "".join(f"import {name}\n" for name in sorted(names))}

    fork.build(made("a", "z"), made("a", "f1", "z"), made("a", "u1", "z"))
    assert fork.plan().questions == {"gen.py"}
    own, theirs = ["f1"], ["a", "u1", "z"]
    for number in (2, 3):
        fork.merge_by_hand(made(*own, *theirs))
        theirs.append(f"b{number}")
        fork.commit_upstream(made(*theirs))
    fork.commit(made(*own, *theirs[:-1], "c"))
    assert fork.json("upstream").questions == ({"gen.py"} if is_counted else set())
    assert is_counted or fork.read("gen.py") == made(*own, *theirs, "c")["gen.py"]


def test_a_block_that_the_fork_replaced_is_not_one_that_it_keeps_out(fork):
    text, own = "FROM node:{}\nRUN make\n", "FROM corp/base\nRUN build --corp\n"
    fork.one_file("Dockerfile", text.format(1), own, text.format(2))
    for new in (text.format(3), text.format(4) + "USER app\n"):
        fork.merge_by_hand({"Dockerfile": own})
        fork.commit_upstream({"Dockerfile": new})
    assert fork.plan().questions == {"Dockerfile"}
