import pytest
from support import clean, conflicted, lines

from merge_system.config import CONFIG_PATH

OURS = "audit(user, action)"


def scars(result):
    return [veto["message"] for veto in result.vetoes if veto["scanner"] == "scar_list"]


def lose_and_restore(fork, subject="Tidy up"):
    fork.one_file("a.py", lines("a"), lines("a", l6=OURS), lines("a", l6="first()"))
    fork.merge_by_hand({"a.py": lines("a", l6="first()")})
    fork.commit({"a.py": lines("a", l6=OURS)}, subject)
    fork.commit_upstream({"a.py": lines("a", l6="second()")})


def test_code_that_was_put_back_tells_its_story_and_no_answer_covers_it(fork):
    lose_and_restore(fork)
    fork.write({CONFIG_PATH: "paths: [{match: a.py, answer: upstream}]"})
    [story] = scars(fork.plan())
    assert all(part in story for part in (OURS, "Sync by hand", "Tidy up"))


def test_a_scar_that_stays_is_no_finding(fork):
    lose_and_restore(fork)
    fork.run("upstream")
    assert fork.json("answer", "a.py", "fork").report["findings"] == []


def test_a_scar_follows_a_rename_and_an_edit(fork):
    lose_and_restore(fork)
    fork.commit({"a.py": None, "b.py": lines("a", l6=OURS)})
    fork.commit({"b.py": lines("a", l6="audit(user, action, now)")})
    fork.run("upstream")
    [story] = scars(fork.json("answer", "b.py", "upstream"))
    assert "Tidy up" in story


@pytest.mark.parametrize(
    ("subject", "is_scar"), [("Restore our hook", True), ("恢复审计", True), ("Add a hook", False)]
)
def test_a_repair_commit_makes_a_scar(fork, subject, is_scar):
    clean(fork).commit({"app.py": lines("app", l1="fork_clean = 1", l6=OURS)}, subject)
    fork.merge_by_hand({"app.py": lines("app", l1="fork_clean = 1", l12="upstream_clean = 1")})
    assert len(scars(fork.json("verify"))) == is_scar


FUNCTION = "def check(user):\n    first(user)\n    second(user)\n    third(user)\n    verify_licence(user, strict)\n"


@pytest.mark.parametrize(("change", "lost"), [("    pass\n", True), ("    verify_licence(user, strict, now)\n", False)])
def test_marked_code_may_be_edited_but_not_removed(fork, change, lost):
    theirs = FUNCTION.replace("    verify_licence(user, strict)\n", change)
    fork.one_file("a.py", FUNCTION, "# @fork-only\n" + FUNCTION, theirs)
    assert len(scars(fork.plan())) == lost


@pytest.mark.parametrize(
    "ours", [f"{OURS}  # @fork-only", f"# @fork-only\n{OURS}", f"# @fork-only-begin\nx()\n\n{OURS}\n# @fork-only-end"]
)
def test_the_forks_own_marked_lines(fork, ours):
    fork.one_file("a.py", lines("a"), lines("a", l6=ours), lines("a", l6="theirs()")).run("upstream")
    [story] = scars(fork.json("answer", "a.py", "upstream"))
    assert OURS in story


@pytest.mark.parametrize(("name", "count"), [("", 1), ("app_6", 1), ("other", 0)])
def test_a_declared_customisation(fork, name, count):
    conflicted(fork, ours={CONFIG_PATH: f"scars: {{declared: [{{path: app.py, name: '{name}', reason: billing}}]}}"})
    fork.run("upstream")
    assert ["billing" in story for story in scars(fork.json("answer", "app.py", "upstream"))] == [True] * count
