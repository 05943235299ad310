"""Files and patterns beyond the limits of docs/limits.md end clearly, and never pass for checked."""

import json
import subprocess
import sys

import pytest
from support import clean, configured, conflicted, lines, resolved

from merge_system.gates.output import Output
from merge_system.gates.parsers import load_parser
from merge_system.syntax import grammar, validity
from merge_system.syntax.languages import language_of
from merge_system.syntax.tree import Document, parse
from merge_system.text import patterns
from merge_system.text.limits import BeyondLimits

RUNAWAY, BAIT = r"(a|aa)+$", "a" * 80 + "!"
PADDING = "".join(f"# {'padding ' * 20}{n}\n" for n in range(60))
# Each has a place for the fork's value and, on the next line, for upstream's.
BEYOND = {
    "deep.json": '{"a":\n' * 10_000 + '{"x": %d,\n"y": %d}' + "}\n" * 10_000,
    "deep.toml": "a = " + "[\n" * 10_000 + "%d,\n%d" + "\n]" * 10_000,
    "deep.js": "function f() {\n" * 2_000 + "x(%d);\ny(%d);\n" + "}\n" * 2_000,
    "deep.yaml": "a:\n" + "- " * 300 + "%d\nb: %d\n",
    "wide.json": "[" + "0,0,0,0,0,0,0,0,0,0,\n" * 3_000 + "%d,\n%d]\n",
    "dense.py": ("a = [" + "0," * 500 + "]\n") * 410 + "x = %d\ny = %d\n",
    "pipes.sh": PADDING + "a|" * 10_000 + "a\nx=%d\ny=%d\n",
    "heredoc.rb": f"a = <<{'A' * 1019}\n{'A' * 1019}\nx = %d\ny = %d\n",
}
BOMBS = {
    "aliases.yaml": "l0: &l0 [a]\n"
    + "".join(f"l{n + 1}: &l{n + 1} [*l{n}, *l{n}, *l{n}]\n" for n in range(40))
    + "x: %d\ny: %d\n",
    "entities.xml": '<!DOCTYPE r [\n<!ENTITY l0 "a">\n'
    + "".join(f'<!ENTITY l{n + 1} "{f"&l{n};" * 10}">\n' for n in range(12))
    + "]>\n<r>\n<d>&l12;</d>\n<x>%d</x>\n<y>%d</y>\n</r>\n",
}


def neighbours(fork, name, text):
    return fork.one_file(name, text % (0, 0), text % (1, 0), text % (0, 2))


def reasons(result, scanner):
    return " ".join(item["reason"] for item in result.report["unchecked"] if item["scanner"] == scanner)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(patterns, "_SECONDS", 0.05)


@pytest.mark.parametrize("name", BEYOND)
def test_a_file_that_cannot_be_parsed_is_asked_about_and_listed(fork, name):
    result = neighbours(fork, name, BEYOND[name]).spawn("upstream", "--dry-run", "--json")
    assert (result.status, result.questions) == (1, {name})
    assert "to parse" in reasons(result, "three_way_diff")


def test_a_loss_is_found_in_a_file_that_cannot_be_parsed(fork):
    text = BEYOND["deep.yaml"]
    neighbours(fork, "deep.yaml", text).merge_by_hand({"deep.yaml": text % (1, 0)})
    assert "`b: 2`" in fork.json("verify").vetoes[0]["message"]


@pytest.mark.parametrize("name", BOMBS)
def test_aliases_and_entities_are_not_expanded(fork, name, tmp_path):
    assert not neighbours(fork, name, BOMBS[name]).plan("--output", tmp_path / "out").vetoes
    assert (tmp_path / "out/files" / name).read_text() == BOMBS[name] % (1, 2)


def test_a_parse_that_runs_out_of_time_gives_no_tree(monkeypatch):
    monkeypatch.setattr(grammar, "PARSE_SECONDS", -10)
    with pytest.raises(BeyondLimits, match="takes too long"):
        parse(language_of("a.py"), b"never_parsed = 1\n" * 1000)


def test_a_new_signature_in_a_file_that_is_slow_to_parse_is_listed_and_does_not_block(fork, monkeypatch):
    monkeypatch.setattr(grammar, "PARSE_SECONDS", -10)
    text = "def send(%s):\n    return 1\n" + "slow_to_parse = 1\n" * 1000
    caller = {"use.py": "from mail import send\nsend()\n"}
    result = fork.build({"mail.py": text % ""}, caller, {"mail.py": text % "to"}).plan()
    assert result.vetoes == []
    assert "to parse" in reasons(result, "reverse_impact")


@pytest.mark.parametrize("scanner", ["reverse_impact", "policy"])
def test_a_new_signature_in_a_file_that_cannot_be_parsed_does_not_pass_for_checked(fork, scanner):
    text = "def send(%s):\n    return (\n" + " " * 250 + "1)\n"
    base = {"mail.py": text % "to", **configured(policy={"public_api": ["mail.py"]})}
    fork.build(base, {"app.py": "from mail import send\nsend(1)\n"}, {"mail.py": text % "to, body"})
    said = reasons(fork.plan(), scanner)
    assert said
    assert "crashed" not in str(said)


@pytest.mark.parametrize(("values", "said"), [((1, 2), "could not be checked: a line"), ((1, 0), "upstream's `x = [")])
def test_an_overlong_line_is_compared_whole(fork, values, said):
    text = PADDING + "x = [%d, " + "0, " * 40_000 + "%d]\n"
    neighbours(fork, "app.py", text).merge_by_hand({"app.py": text % values})
    assert said in fork.json("verify").vetoes[0]["message"]


def test_an_overlong_line_that_one_side_changed_is_no_obstacle(fork):
    def text(value, last):
        return f"{PADDING}data = '{'word ' * 30_000}{value}'\n{lines('app', l12=last)}"

    fork.one_file("app.py", text(0, "x = 0"), text(0, "x = 0\na = 1"), text(1, "x = 0\nb = 2"))
    fork.merge_by_hand({"app.py": text(1, "x = 0\na = 1\nb = 2")})
    assert fork.json("verify").report["findings"] == []


@pytest.mark.parametrize(
    ("scanner", "settings"),
    [
        ("config_retention", {"config_retention": [{"path": "bait.txt", "patterns": [RUNAWAY]}]}),
        ("policy", {"policy": {"deny_content": [{"pattern": RUNAWAY}]}}),
    ],
)
def test_a_runaway_pattern_blocks(fork, impatient, scanner, settings):
    result = clean(fork, {"bait.txt": BAIT, **configured(**settings)}, theirs={"bait.txt": f"{BAIT}!"}).plan()
    assert result.status == 1
    assert "takes too long" in reasons(result, scanner)


def test_a_runaway_commit_pattern_blocks(fork, impatient):
    conflicted(fork, configured(scars={"commit_patterns": [RUNAWAY]})).git("commit", "--amend", "-m", BAIT)
    fork.merge_by_hand({"app.py": resolved("app_6 = 'upstream'")})
    assert "takes too long" in reasons(fork.json("verify"), "scar_list")


def test_a_runaway_rewrite_stops_the_run(fork, impatient):
    settings = configured(rewrites=[{"old": RUNAWAY, "new": "b", "regex": True}])
    result = clean(fork, settings, theirs={"bait.txt": BAIT}).run("upstream", "--dry-run")
    assert result.status == 2
    assert "takes too long" in result.err


def test_a_runaway_gate_pattern_is_no_pass(impatient):
    assert "takes too long" in load_parser("regex")(Output(BAIT, pattern=RUNAWAY)).broken


def test_a_run_without_patterns_does_not_import_their_library(fork):
    command = [sys.executable, "-X", "importtime", "-m", "merge_system", "upstream", "--dry-run", "--json"]
    done = subprocess.run(command, cwd=conflicted(fork).path, capture_output=True, text=True)
    assert json.loads(done.stdout)["files"]
    assert "regex._regex" not in done.stderr


def test_a_duplicate_is_found_after_the_budget_for_searching_is_spent(monkeypatch):
    monkeypatch.setattr(validity, "_SEARCH_BYTES", 0)
    one, two = b"    def one(self):\n        pass\n", b"    def two(self):\n        pass\n"
    result, *parents = (
        Document(language_of("a.py"), b"class A:\n" + body) for body in (one + two + one, one + two, two + one)
    )
    assert [duplicate.name for duplicate in validity.new_duplicates(result, parents)] == [b"one"]


def test_a_hand_merge_of_too_many_lines_blocks(fork):
    text = "a\n" * 400_000 + "x = %d\ny = %d\n"
    neighbours(fork, "long.txt", text).merge_by_hand({"long.txt": text % (1, 2)})
    assert "too large" in fork.json("verify").vetoes[0]["message"]
