"""A conflict that a person has settled is not asked again."""

import pytest
from support import Fork, clean, configured, conflicted, gated, lines, resolved


def app(**changed):
    return lines("app", 30, **changed)


FORK = {"l6": "app_6 = 'fork'", "l16": "app_16 = 'fork'"}
UPSTREAM = {"l6": "app_6 = 'upstream'", "l16": "app_16 = 'upstream'"}


def two_conflicts(fork):
    return fork.one_file("app.py", app(), app(**FORK), app(**UPSTREAM))


def finish(fork, *answers, **edits):
    """Sync, and then go back to the fork as it was. Returns the merge."""
    start = fork.head
    assert fork.run("upstream").status == 1
    fork.write({f"{name}.py": text for name, text in edits.items()})
    for answer in answers:
        assert fork.run(*answer).status == 0
    done = fork.run("resume")
    assert done.status == 0, done.out
    merge = fork.head
    fork.git("reset", "-q", "--hard", start)
    return merge


def test_a_sync_redone_on_a_moved_branch_asks_nothing_and_verifies(fork):
    base = {"lib.py": lines("lib"), "gone.py": lines("gone"), "logo.png": b"\0base"}
    ours = {"lib.py": lines("lib", l3="lib_3 = 'fork'"), "gone.py": lines("gone", l1="x = 1"), "logo.png": b"\0fork"}
    theirs = {"lib.py": lines("lib", l3="lib_3 = 'upstream'"), "gone.py": None, "logo.png": b"\0upstream"}
    conflicted(fork, base, ours, theirs)
    answers = [("answer", "app.py", "upstream", "--reason", "agreed"), ("answer", "gone.py", "delete")]
    answers += [("answer", "logo.png", "fork"), ("waive", "lib.py", "--reason", "neither value")]
    merge = finish(fork, *answers, lib=lines("lib", l3="# none"))
    fork.commit({"README": "hello\n"})

    planned = fork.plan()
    assert (planned.status, planned.questions) == (0, set())
    assert planned.files["app.py"]["resolver"] == "remembered"
    done = fork.run("upstream")
    assert done.status == 0 and "Settled as in an earlier run: 4 files" in done.out
    assert fork.git("diff", "--name-only", merge, "HEAD") == "README"
    assert "agreed" in fork.git("log", "-1") and fork.run("verify").status == 0


def test_changes_elsewhere_in_the_file_are_merged_and_only_a_new_conflict_is_asked(fork):
    two_conflicts(fork)
    finish(fork, ("answer", "app.py", "upstream,fork"))
    fork.commit({"app.py": app(**FORK, l1="app_1 = 'later'", l26="app_26 = 'fork'")})
    fork.commit_upstream({"app.py": app(**UPSTREAM, l30="app_30 = 'later'")})
    assert fork.plan().status == 0

    fork.commit_upstream({"app.py": app(**UPSTREAM, l30="app_30 = 'later'", l26="app_26 = 'upstream'")})
    assert fork.json("upstream").questions == {"app.py"}
    assert fork.read("app.py").count("<<<<<<<") == 1
    fork.run("answer", "app.py", "fork")
    assert fork.run("resume").status == 0
    later = {"l1": "app_1 = 'later'", "l26": "app_26 = 'fork'", "l30": "app_30 = 'later'"}
    assert fork.read("app.py") == app(l6=UPSTREAM["l6"], l16=FORK["l16"], **later)
    assert fork.run("verify").status == 0


@pytest.mark.parametrize(
    ("choice", "later"),
    [("fork", {"l6": "app_6 = 'fixed'"}), ("fork-file", {"l30": "app_30 = 'fixed'"})],
    ids=["the conflict changed", "the whole file would drop more"],
)
def test_an_answer_does_not_reach_a_change_that_it_never_saw(fork, choice, later):
    two_conflicts(fork)
    finish(fork, ("answer", "app.py", choice))
    fork.commit_upstream({"app.py": app(**UPSTREAM | later)})
    assert fork.plan().questions == {"app.py"}


@pytest.mark.parametrize("ending", [["abort"], ["resume", "undo"]])
def test_an_aborted_or_undone_run_only_recommends(fork, ending):
    conflicted(fork).run("upstream")
    fork.write({"app.py": resolved("app_6 = 'fork' + 'upstream'")})
    for command in ending:
        assert fork.run(command).status == 0
    assert fork.plan().files["app.py"]["recommended"] == "proposal"
    assert fork.run("upstream").status == 1
    assert fork.run("resume", "--accept-recommended").status == 0
    assert fork.read("app.py") == resolved("app_6 = 'fork' + 'upstream'")


def test_a_slip_in_an_aborted_edit_is_not_recommended(fork):
    conflicted(fork).run("upstream")
    fork.write({"app.py": resolved("app_6 = 'fork'").replace("fork_clean = 1", "app_1 = 1")})
    fork.run("abort")
    asked = fork.plan("--accept-recommended").files["app.py"]
    assert (asked["status"], asked["recommended"]) == ("question", None)
    assert "as in an earlier run, would be vetoed" in asked["reason"]


def test_a_remembered_result_that_now_breaks_the_fork_is_asked_again(fork):
    helper = "def helper():\n    return {}\n"
    fork.build({"util.py": helper.format(1), "a.txt": "a\n"}, {"util.py": helper.format(2)}, {"util.py": None})
    finish(fork, ("answer", "util.py", "delete"))
    fork.commit({"user.py": "from util import helper\n\nhelper()\n"})
    assert fork.plan().questions == {"util.py"}


def test_the_newest_answer_wins_and_forget_brings_the_question_back(fork):
    conflicted(fork)
    finish(fork, ("answer", "app.py", "fork"))
    start = fork.head
    fork.run("upstream", "--no-commit")
    fork.run("answer", "app.py", "upstream")
    fork.run("resume")
    fork.git("reset", "-q", "--hard", start)

    assert fork.run("upstream", "--no-commit").status == 0
    assert fork.read("app.py") == resolved("app_6 = 'upstream'")
    assert fork.run("forget", "other.py").status == 2
    assert fork.json("forget", "app.py").report["paths"] == ["app.py"]
    assert fork.json("status").questions == {"app.py"} and "<<<<<<<" in fork.read("app.py")
    fork.run("abort")
    assert fork.plan().files["app.py"]["recommended"] is None


def test_a_repair_outside_the_conflicts_and_a_commit_with_plain_git_are_remembered(fork):
    lib = "def {}():\n    return 1\n"
    user = "from lib import {0}\n\n{0}()\n"
    conflicted(fork, {"lib.py": lib.format("old")}, {"user.py": user.format("old")}, {"lib.py": lib.format("new")})
    start = fork.head
    fork.run("upstream")
    merge = fork.commit({"app.py": resolved("app_6 = 'fork'"), "user.py": user.format("new")})
    assert fork.run("resume").status == 0
    fork.git("reset", "-q", "--hard", start)
    assert fork.run("upstream").status == 0
    assert fork.git("diff", merge, "HEAD") == ""


def test_a_renamed_file_keeps_its_answer(fork):
    conflicted(fork)
    finish(fork, ("answer", "app.py", "upstream"))
    fork.git("mv", "app.py", "main.py")
    fork.commit({})
    assert fork.run("upstream").status == 0
    assert fork.read("main.py") == resolved("app_6 = 'upstream'")


def test_a_waiver_does_not_hold_for_what_upstream_does_later(fork):
    policy = configured(policy={"deny_paths": ["secret/**"]})
    fork.build({"secret/a.txt": "1\n", **policy}, {"b.txt": "b\n"}, {"secret/a.txt": "2\n"})
    finish(fork, ("waive", "secret/a.txt", "--reason", "read it"))
    assert fork.plan().status == 0
    fork.commit_upstream({"secret/a.txt": "3\n"})
    assert fork.plan().vetoes


def test_another_clone_remembers_once_it_has_fetched_the_ledger(fork, tmp_path):
    conflicted(fork)
    fork.git("clone", "-q", "--bare", "--no-local", ".", tmp_path / "origin")
    fork.git("clone", "-q", "--no-local", tmp_path / "origin", tmp_path / "other")
    merge = finish(fork, app=resolved("app_6 = 'fork' + 'upstream'"))
    fork.git("push", "-q", tmp_path / "origin", f"{merge}:refs/heads/sync")
    fork.run("ledger", "push", tmp_path / "origin")

    other = Fork(tmp_path / "other")
    assert other.run("origin/upstream", "--dry-run").status == 1
    other.run("ledger", "fetch")
    assert other.run("origin/upstream").status == 0
    assert other.read("app.py") == resolved("app_6 = 'fork' + 'upstream'")


def test_an_answer_that_drops_something_is_asked_again_if_the_port_beside_it_no_longer_fits(fork):
    conflicted(fork, {"lib.py": lines("lib")})
    start = fork.head
    fork.run("upstream")
    fork.write({"lib.py": lines("lib", l3="lib_3 = 'upstream'")})
    fork.git("add", "lib.py")
    fork.run("answer", "app.py", "fork")
    fork.run("resume")
    fork.git("reset", "-q", "--hard", start)
    fork.commit({"lib.py": lines("lib", l4="lib_4 = 0")})
    assert fork.plan().files["app.py"]["recommended"] == "fork"


def test_an_amended_merge_is_remembered_as_amended(fork):
    start = conflicted(fork).head
    fork.git("reset", "-q", "--hard", finish(fork, app=resolved("app_6 = 'fork' + 'upstream'")))
    fork.write({"app.py": resolved("app_6 = 'upstream' + 'fork'")})
    fork.git("commit", "-qa", "--amend", "--no-edit")
    fork.git("switch", "-qc", "release", start)
    fork.run("upstream")
    assert fork.read("app.py") == resolved("app_6 = 'upstream' + 'fork'")


def test_a_discarded_worktree_only_recommends(fork, tmp_path):
    conflicted(fork).run("upstream", "--worktree", tmp_path / "side")
    Fork(tmp_path / "side").run("answer", "app.py", "fork")
    assert Fork(tmp_path / "side").run("resume").status == 0
    fork.run("discard", tmp_path / "side")
    assert fork.plan().files["app.py"]["recommended"] == "fork"


def test_a_failed_gate_that_names_no_problem_is_waived_only_for_the_same_commits(fork):
    fork.build(gated({"name": "check", "command": "! test -e new.txt"}), {"a.txt": "a\n"}, {"new.txt": "b\n"})
    finish(fork, ("waive", "gate:check", "--reason", "known"))
    assert fork.plan("--gates").status == 0
    fork.commit({"test.txt": "new\n"})
    assert fork.plan("--gates").vetoes


def test_an_overruling_that_a_newer_run_took_back_does_not_return(fork):
    clean(fork).git("branch", "two")
    fork.git("branch", "three")
    fork.run("upstream", "--no-commit")
    fork.run("answer", "app.py", "fork-file")
    fork.run("resume")
    fork.git("checkout", "-q", "two")
    fork.commit({"two": ""})
    fork.run("upstream", "--no-commit")
    assert "upstream_clean" not in fork.read("app.py")
    fork.run("answer", "app.py", "reset")
    fork.run("resume")
    fork.git("checkout", "-q", "three")
    fork.commit({"three": ""})
    assert fork.run("upstream").status == 0
    assert "upstream_clean" in fork.read("app.py")
