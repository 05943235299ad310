"""What the terminal says after a decision, and how a report ends."""

import shlex
from pathlib import Path

import pytest
import yaml
from support import conflicted, gated, lines

from merge_system.text.suggestions import in_folder


def test_an_answer_for_many_files_applies_where_it_fits_and_says_what_is_next(fork):
    conflicted(fork, {"old.txt": "old\n"}, {}, {"old.txt": None}).run("upstream")
    assert "no file was answered" in fork.run("answer", ".", "sideways").err

    answered, *_, skipped, still_open, next_step, _ = fork.run("answer", ".", "delete").out.splitlines()
    assert answered == "Answered delete for old.txt."
    assert skipped.startswith("`delete` does not fit 1 file") and skipped.endswith(": app.py")
    assert still_open == "Still open: 1 question about 1 file."
    assert shlex.split(next_step) == ["Next:", "merge", "-C", str(fork.path), "answer", "app.py", "ANSWER"]
    assert (fork.has("old.txt"), fork.unmerged) == (False, {"app.py"})


def test_a_groups_answer_in_the_sheet_names_the_file_that_it_does_not_fit(fork):
    fork.build(*({name: lines("x", l6=f"x = {side}") for name in ("a.py", "b.py")} for side in range(3)))
    fork.run("upstream")
    fork.write({"b.py": fork.read("b.py").replace("x = 1", "x = 100")})
    sheet = yaml.safe_load(fork.sheet.read_text())
    sheet["questions"][0]["answer"] = "upstream"
    fork.sheet.write_text(yaml.safe_dump(sheet))
    assert "`upstream` does not fit 1 file (it would replace hand edits): b.py" in fork.run("resume").out
    assert (fork.unmerged, "x = 100" in fork.read("b.py")) == ({"b.py"}, True)


def test_no_gates_holds_for_one_decision_and_the_commit_still_needs_them(fork):
    conflicted(fork, gated({"name": "check", "command": "! grep -q upstream_clean app.py"})).run("upstream")
    said = fork.run("answer", "app.py", "fork", "--no-gates").out
    assert "Unchecked: gate check: skipped, with --no-gates" in said
    assert (fork.run("resume").status, len(fork.parents)) == (1, 1)

    assert fork.run("waive", "gate:check", "--reason", "known", "--no-gates").out.startswith("Waived ")
    said = fork.run("resume").out
    assert "All clear. 1 finding is waived." in said
    assert len(fork.parents) == 2


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Next: merge v2 --rebase (or: merge abort)", "Next: merge {C} v2 --rebase (or: merge {C} abort)"),
        ("`merge undo` takes it back. Saved: git show x", "`merge {C} undo` takes it back. Saved: git {C} show x"),
        ("Next: merge -C other resume", "Next: merge -C other resume"),
        ("the merge status is open: git merged it", "the merge status is open: git merged it"),
    ],
)
def test_suggested_commands_name_the_folder_where_the_shell_is_elsewhere(message, expected):
    assert in_folder(message, Path("my fork")) == expected.format(C="-C 'my fork'")
    assert in_folder(message, Path.cwd()) == message


def test_no_gates_does_not_lift_a_veto_that_a_gate_has_given(fork):
    conflicted(fork, gated({"name": "check", "command": "! grep -q upstream_clean app.py"})).run("upstream")
    fork.run("answer", "app.py", "fork")
    assert "printed nothing" in fork.json("answer", "app.py", "fork", "--no-gates").vetoes[0]["message"]
    assert fork.unmerged


def test_the_next_file_is_named_from_the_current_folder(fork):
    base, ours, theirs = ({"a.py": f"x = {value}\n", "sub/a.py": f"y = {value}\n"} for value in (1, 2, 3))
    fork.build(base, ours, theirs).run("upstream")
    assert " answer ../a.py ANSWER" in fork.run("answer", "a.py", "fork", folder="sub").out
