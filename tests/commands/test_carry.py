"""An open run is carried over when its branch or upstream moves."""

import pytest
from support import conflicted, lines, resolved

from merge_system.apply.state import load_state
from merge_system.apply.unsaved import Unsaved, UnsavedTexts
from merge_system.git.repo import open_repo

BY_HAND = lines("lib", l3="lib_3 = 'fork' + 'upstream'")


@pytest.fixture
def later(fork):
    """A run with an answer, a hand edit, an added file and an open question. Returns a maker of later commits."""

    def files(value):
        return {f"{name}.py": lines(name, l3=f"{name}_3 = {value!r}") for name in ("lib", "open")}

    conflicted(fork, files(0), files("fork"), files("upstream"))
    fork.git("worktree", "add", "-q", "--detach", "../spare")
    spare = type(fork)(fork.path.parent / "spare")
    fork.run("upstream")
    fork.run("answer", "app.py", "upstream", "--reason", "agreed")
    fork.write({"lib.py": BY_HAND, "notes.txt": "new\n"})
    fork.git("add", "notes.txt")

    def commit_on(branch, changes):
        spare.git("checkout", "-q", "--detach", branch)
        return spare.commit(changes)

    return commit_on


def finish(fork):
    assert fork.json("status").questions == {"open.py"}
    fork.run("answer", "open.py", "fork")
    assert fork.run("resume").status == 0
    assert (fork.read("app.py"), fork.read("notes.txt")) == (resolved("app_6 = 'upstream'"), "new\n")
    assert "agreed" in fork.git("log", "-1") and fork.git("status", "--short", "--branch") == "## main"
    assert fork.run("verify").status == 0


def test_upstream_moves(fork, later):
    moved = later("upstream", {"lib.py": lines("lib", l3="lib_3 = 'upstream'", l12="lib_12 = 0")})
    assert fork.run("upstream").status == 2
    fork.git("branch", "-f", "upstream", moved)
    assert "upstream has newer commits" in fork.run("status").out
    assert "Carried over from the earlier run: 3 files" in fork.run("upstream").out
    finish(fork)
    assert fork.parents[1] == moved and fork.read("lib.py") == BY_HAND.replace("= 12", "= 0")


@pytest.mark.parametrize("how", ["under the run", "--onto"])
def test_the_branch_moves(fork, later, how):
    moved = later("main", {"README": "hello\n"})
    if how == "--onto":
        assert fork.run("resume", "--onto", "upstream").status == 2
        assert fork.run("resume", "--onto", moved).status == 1
    else:
        fork.git("update-ref", "refs/heads/main", moved)
        assert fork.json("status").report["stage"] == "paused"
        assert fork.run("resume").status == 1
    finish(fork)
    assert (fork.parents[0], fork.read("lib.py"), fork.read("README")) == (moved, BY_HAND, "hello\n")


def test_git_ends_the_merge_to_make_room_for_a_commit(fork, later):
    fork.run("answer", "open.py", "fork")
    fork.git("merge", "--abort")
    start = fork.commit({"README": "hello\n"})
    assert fork.json("upstream").report["stage"] == "staged" and fork.head == start
    assert fork.read("lib.py") == BY_HAND and fork.run("resume").status == 0


def test_a_conflict_that_changed_is_asked_again_and_the_edit_is_saved(fork, later):
    fork.git("branch", "-f", "upstream", later("upstream", {"lib.py": lines("lib", l3="lib_3 = 'fixed'")}))
    carried = fork.json("upstream")
    assert carried.questions == {"lib.py", "open.py"}
    saved = carried.report["remarks"][-1].rpartition(" ")[2]
    assert fork.git("show", f"{saved}:lib.py") == BY_HAND.strip()


@pytest.mark.parametrize("command", ["resume", "abort"])
def test_the_decisions_wait_where_the_new_run_cannot_begin(fork, later, command):
    fork.git("branch", "-f", "upstream", later("upstream", {"scratch.txt": "upstream's\n"}))
    fork.write({"scratch.txt": "mine\n"})
    refused = fork.run("upstream")
    assert refused.status == 2 and "scratch.txt" in refused.err and fork.read("scratch.txt") == "mine\n"
    fork.write({"scratch.txt": None})
    fork.run(command)
    if command == "resume":
        finish(fork)
    assert fork.json("status").report["stage"] is None


def test_an_edit_that_is_not_carried_over_holds_the_commit_back(fork, later):
    fork.run("answer", "open.py", "fork")
    fork.git("branch", "-f", "upstream", later("upstream", {"lib.py": lines("lib", l3="lib_3 = 'fork'")}))
    carried = fork.run("upstream")
    assert carried.status == 1 and "does not fit lib.py" in carried.out and len(fork.parents) == 1


def test_unsaved_text_is_saved_where_git_ended_the_run(fork):
    conflicted(fork).run("upstream")
    repo = open_repo(fork.path)
    UnsavedTexts(repo, load_state(repo).sides).replace("", Unsaved("app.py", "", "", "", "typed = 1\n"))
    fork.git("merge", "--abort")
    fork.commit({"later": ""})
    ref = next(remark for remark in fork.json("upstream").report["remarks"] if "saved" in remark).split()[-1]
    assert fork.git("show", f"{ref}:app.py") == "typed = 1"
