"""Handing an open run to another clone."""

import json

import pytest
from support import Fork, configured, conflicted, lines, resolved

REF = "refs/merge-system/runs/main"
BY_HAND = lines("lib", l3="lib_3 = 'fork' + 'upstream'")


def lib(value):
    return {"lib.py": lines("lib", l3=f"lib_3 = {value!r}")}


def clones(fork, tmp_path):
    """A remote with only the fork's branch, and a second clone of it."""
    origin = Fork(tmp_path / "origin")
    fork.git("clone", "-q", "--bare", "--no-local", "--single-branch", ".", origin.path)
    fork.git("remote", "add", "origin", origin.path)
    fork.git("clone", "-q", "--no-local", origin.path, tmp_path / "other")
    return origin, Fork(tmp_path / "other")


@pytest.fixture
def pair(fork, tmp_path):
    conflicted(fork, lib(0) | {"local.cfg": "a\n"}, lib("fork"), lib("upstream"))
    found = clones(fork, tmp_path)
    fork.run("upstream")
    return found


def test_two_people_answer_different_files_and_no_other_file_is_sent(fork, pair):
    origin, other = pair
    assert other.run("resume", "--from", "origin").status == 2
    fork.write({"local.cfg": "password\n", "untracked.txt": "password\n"})
    assert fork.json("share").report["files"] == []
    assert other.json("resume", "--from", "origin").questions == {"app.py", "lib.py"}

    fork.run("answer", "app.py", "upstream", "--reason", "agreed")
    other.write({"lib.py": BY_HAND})
    assert fork.run("share").status == 0
    assert other.json("share").report["files"] == ["app.py", "lib.py"]
    assert fork.run("resume", "--from", "origin").status == 0
    assert (fork.read("app.py"), fork.read("lib.py")) == (resolved("app_6 = 'upstream'"), BY_HAND)
    assert "agreed" in fork.git("log", "-1") and fork.run("verify").status == 0
    assert "password" not in origin.git("cat-file", "--batch-all-objects", "--batch")

    assert "already has" in fork.run("resume", "--from", "origin").err
    assert fork.run("share", "--withdraw").status == 0
    assert origin.git("for-each-ref", "refs/merge-system") == ""


def test_a_disagreement_is_asked_and_a_later_answer_is_taken(fork, pair):
    origin, other = pair
    fork.run("share")
    other.run("resume", "--from", "origin")
    fork.run("answer", ".", "fork")
    fork.run("share")
    published = origin.git("rev-parse", REF)
    other.run("answer", "app.py", "upstream")
    refused = other.json("share")
    assert (refused.status, refused.questions) == (1, {"app.py"}) and origin.git("rev-parse", REF) == published

    assert other.run("share").status == 1
    other.run("answer", "app.py", "upstream")
    other.run("answer", "lib.py", "reset")
    assert other.run("share").status == 0
    assert fork.json("resume", "--from", "origin").questions == {"lib.py"}
    assert fork.read("app.py") == resolved("app_6 = 'upstream'")


def test_a_shared_edit_is_scanned_and_a_clone_on_another_commit_takes_it(fork, pair):
    _, other = pair
    fork.write({"lib.py": BY_HAND, "app.py": lines("app", l6="app_6 = 'fork'", l12="upstream_clean = 1")})
    fork.run("share")
    other.git("switch", "-qc", "sync")
    other.commit({"lib.py": lines("lib", l3="lib_3 = 'fork'", l12="lib_12 = 0")})
    taken = other.json("resume", "--from", "origin")
    assert taken.questions == set() and [veto["path"] for veto in taken.vetoes] == ["app.py"]
    assert other.read("lib.py") == BY_HAND.replace("= 12", "= 0")


def test_a_change_to_the_config_is_accepted_in_each_clone(fork, tmp_path):
    conflicted(fork, theirs=configured(after_merge="true"))
    _, other = clones(fork, tmp_path)
    fork.run("upstream")
    fork.run("answer", ".", "upstream")
    fork.run("share")
    assert other.json("resume", "--from", "origin").questions == {".merge/config.yaml"}


def test_a_damaged_share_is_refused(fork, pair):
    origin, other = pair
    fork.run("answer", "app.py", "fork")
    fork.run("share")
    run = json.loads(origin.git("show", f"{REF}:run.json"))
    run["decisions"]["files"][0]["path"] = ".git/hooks/pre-commit"
    other.commit({"run.json": json.dumps(run)})
    other.git("push", "-qf", "origin", f"HEAD:{REF}")
    refused = other.run("resume", "--from", "origin")
    assert refused.status == 2 and "is damaged" in refused.err


def test_a_share_from_a_new_run_keeps_others_work_and_a_reset_leaves_the_remote(fork, pair):
    origin, other = pair
    fork.write({"lib.py": BY_HAND + "password = 1\n"})
    fork.run("share")
    other.run("resume", "--from", "origin")
    other.run("abort")
    other.run(fork.git("rev-parse", "upstream"))
    assert other.json("share").report["files"] == ["lib.py"]

    fork.run("answer", "lib.py", "reset")
    assert fork.json("share").report["files"] == []
    assert origin.git("ls-tree", "--name-only", REF) == "run.json"


def test_a_branch_whose_quoted_name_is_too_long_for_a_ref_is_shared(fork, tmp_path):
    conflicted(fork)
    fork.git("branch", "-m", "分支" * 20)
    _, other = clones(fork, tmp_path)
    fork.run("upstream")
    assert fork.run("share").status == 0
    assert other.json("resume", "--from", "origin").questions == {"app.py"}
