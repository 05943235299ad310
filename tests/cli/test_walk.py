"""The walk through the questions, on a real terminal."""

import io
import os
import sys

import click
import pexpect
import pytest
from support import configured, conflicted, lines, require_posix, resolved

from merge_system.cli import keyboard
from merge_system.cli.interactive import CI_VARIABLES


def on_terminal(fork, *args):
    require_posix()
    env = {name: value for name, value in os.environ.items() if name not in CI_VARIABLES}
    command = ["-m", "merge_system", *args]
    return pexpect.spawn(sys.executable, command, cwd=fork.path, env=env, timeout=120, encoding="utf-8")


def press(child, *steps):
    for prompt, key in steps:
        child.expect_exact(prompt)
        child.waitnoecho()
        child.send(key)
    said = child.read()
    child.close()
    return said


def test_a_repair_is_shown_and_taken_with_one_key(fork):
    lib = "def %s(to):\n    return deliver(to)\n"
    base = {"lib.py": lib % "send", **configured()}
    fork.build(base, {"own.py": "import lib\nlib.send(1)\n"}, {"lib.py": lib % "post"})
    child = on_terminal(fork, "upstream")
    press(child, ("1 repair here", "y"), ("Make this repair? [Y/n]", "\r"), ("Commit the merge?", "y"))
    assert (child.exitstatus, len(fork.parents), fork.read("own.py")) == (0, 2, "import lib\nlib.post(1)\n")


def test_one_key_each_leads_to_the_commit(fork):
    old = {"a.txt": "a\n", "b.txt": "b\n"}
    two = [lines("two", 30, l5=f"two_5 = {side!r}", l25=f"two_25 = {side!r}") for side in ("fork", "up")]
    base = {"two.py": lines("two", 30), **old, **configured()}
    conflicted(fork, base, {"two.py": two[0]}, {"two.py": two[1], **dict.fromkeys(old)})
    child = on_terminal(fork, "upstream")
    press(
        child,
        ("3 questions here", "y"),
        ("c one conflict at a time", "c"),
        ("B both-reversed >", "u"),
        ("B both-reversed >", "f"),
        ("q quit", "u"),
        ("1 more file like it", "\r"),
        ("Commit the merge?", "y"),
    )
    assert (child.exitstatus, len(fork.parents), fork.has("b.txt")) == (0, 2, False)
    assert fork.read("app.py") == resolved("app_6 = 'upstream'")
    assert fork.read("two.py") == lines("two", 30, l5="two_5 = 'up'", l25="two_25 = 'fork'")


def test_an_edit_made_while_the_question_waits_is_shown_and_kept(fork):
    conflicted(fork, configured())
    child = on_terminal(fork, "upstream")
    child.expect_exact("question here")
    child.waitnoecho()
    child.send("y")
    child.expect_exact("q quit")
    fork.write({"app.py": "# note\n" + fork.read("app.py")})
    child.waitnoecho()
    child.send("f")
    child.expect_exact("has changed since")
    child.expect_exact("has hand edits")
    press(child, ("q quit", "u"), ("Commit the merge?", "n"))
    assert fork.read("app.py") == "# note\n" + resolved("app_6 = 'upstream'")


def test_a_groups_answer_first_shows_what_its_other_files_lose(fork):
    base = {name: lines(name[0]) for name in ("a.go", "b.rb")}
    theirs = {name: lines(name[0], l1=f"fix in {name}") for name in base}
    fork.build(base | configured(), dict.fromkeys(base), theirs)
    child = on_terminal(fork, "upstream")
    child.logfile_read = log = io.StringIO()
    press(child, ("question here", "y"), ("q quit", "d"), ("for all 2 files?", "\r"), ("q quit", "q"))
    assert "fix in b.rb" in log.getvalue()
    assert fork.unmerged == set(base)


def test_escapes_stay_text_and_a_failed_editor_or_quitting_leaves_the_run_open(fork, monkeypatch):
    monkeypatch.setenv("VISUAL", "false")
    title = "\x1b]0;title\x07"
    fork.build({title: "a\n", **configured()}, {title: f"{title}\n"}, {})
    fork.commit_upstream({title: "b\n"}, title)
    child = on_terminal(fork, "upstream")
    child.logfile_read = log = io.StringIO()
    press(child, ("question here", "y"), ("q quit", "e"), ("q quit", "q"))
    assert "Editing failed" in log.getvalue()
    assert (child.exitstatus, fork.unmerged) == (1, {title})
    assert title not in log.getvalue()
    assert log.getvalue().count("\\x1b]0;title") >= 3


def test_set_up_is_offered_once_and_no_input_asks_nothing(fork):
    conflicted(fork)
    assert "[" not in press(on_terminal(fork, "upstream", "--dry-run", "--no-input")).replace("\x1b[", "")
    first = on_terminal(fork, "upstream", "--dry-run")
    first.expect_exact("[y/N]")
    first.sendline("")
    assert "Nothing was changed" in press(first)
    assert "[y/N]" not in press(on_terminal(fork, "upstream", "--dry-run"))
    assert not fork.has(".merge")


@pytest.mark.parametrize("key", ["\r", "u"])
def test_a_held_key_answers_one_prompt(monkeypatch, key):
    held = [(0, key), *((0.5 + repeat / 30, key) for repeat in range(90)), (3.5, key * 3), (3.7, key)]
    presses, now = iter([*held, (5, key), (5.1, "f")]), 0

    def getchar():
        nonlocal now
        now, pressed = next(presses)
        return pressed

    monkeypatch.setattr(click, "getchar", getchar)
    monkeypatch.setattr(keyboard, "monotonic", lambda: now)
    keys = keyboard.Keyboard()
    assert [(keys.read([key, "f"]), now) for _ in range(3)] == [(key, 0), (key, 5), ("f", 5.1)]


def test_the_walk_goes_from_patch_to_patch(fork):
    conflicted(fork, {"two.py": lines("two"), **configured()}, {}, {"two.py": lines("two", l3="two_3 = 'upstream'")})
    fork.commit({"two.py": lines("two", l3="two_3 = 'fork'")}, "Second")
    child = on_terminal(fork, "upstream", "--rebase")
    one_patch = (("q quit", "f"), ("Go on?", "y"))
    said = press(child, ("1 question here", "y"), *one_patch, *one_patch)
    assert (child.exitstatus, "2 patches: 2 answered" in said) == (0, True)
    assert fork.git("log", "--format=%s", "upstream..main") == "Second\nFork work"
