"""A merge commit holds what the run asked about and what was staged. Other edits stay in the working files."""

import json

import pytest
from support import Executable, Fork, clean, configured, conflicted, gated, lines, resolved

BASE = {"env.yaml": "key: none\n", "tool.sh": "true\n", "old.txt": "old\n", "lib.toml": lines("lib")}
THEIRS = {"lib.toml": lines("lib", l1="lib_1 = 100")}
UNRELATED = {"env.yaml": "key: mine\n", "tool.sh": Executable("true\n"), "old.txt": None, "new.go": "package mine\n"}
UNRELATED_STATUS = ["M", "env.yaml", "D", "old.txt", "M", "tool.sh", "??", "new.go"]
FLAGS = ["--skip-worktree", "--assume-unchanged"]


def opened(fork, ours=()):
    assert conflicted(fork, BASE, ours, THEIRS).run("upstream").status == 1
    return fork


def finish(fork):
    assert fork.run("answer", "app.py", "fork").status == 0
    return fork.json("resume")


def committed(fork, name):
    return fork.git("show", f"HEAD:{name}") + "\n"


def test_unrelated_edits_are_left_out_named_and_outlive_an_undo(fork):
    opened(fork).write(UNRELATED)
    assert "env.yaml, old.txt, tool.sh" in finish(fork).report["remarks"][0]
    assert fork.git("diff", "--name-only", "HEAD^", "HEAD").split() == ["app.py", "lib.toml"]
    assert fork.git("status", "--porcelain").split() == UNRELATED_STATUS
    assert "key: mine" not in fork.git("log", "-p", "--all")
    for flags in (["--path", "lib.toml"], []):
        assert fork.run("undo", *flags).status == 0
        assert fork.git("status", "--porcelain").split() == UNRELATED_STATUS


@pytest.mark.parametrize("command", [["status"], ["answer", "app.py", "fork"]])
def test_an_open_run_names_what_it_leaves_out(fork, command):
    opened(fork).write(UNRELATED)
    assert "unstaged changes to env.yaml, old.txt, tool.sh" in fork.run(*command).out
    fork.git("add", "env.yaml")
    assert "unstaged changes to old.txt, tool.sh" in fork.run(*command).out


def test_abort_keeps_them_and_takes_only_the_merge_out_of_an_edited_file(fork):
    opened(fork).write(UNRELATED | {"lib.toml": lines("lib", l1="lib_1 = 100", l9="mine = 1")})
    fork.run("answer", "app.py", "fork")
    assert fork.run("abort").status == 0
    assert (fork.read("lib.toml"), fork.git("diff", "--cached")) == (lines("lib", l9="mine = 1"), "")
    fork.git("checkout", "lib.toml")
    assert fork.git("status", "--porcelain").split() == UNRELATED_STATUS


def test_abort_saves_an_edit_that_cannot_be_parted_from_the_merge(fork):
    opened(fork).write({"lib.toml": lines("lib", l1="lib_1 = 101")})
    [saved] = fork.json("abort").report["saved"]
    assert "lib_1 = 101" in fork.git("show", f"{saved}:lib.toml")
    assert fork.git("status", "--porcelain") == ""


def test_an_edit_to_a_cleanly_merged_file_is_left_out_and_never_overwritten(fork):
    mine = lines("lib", l1="lib_1 = 100", l9="mine = 1")
    opened(fork).write({"lib.toml": mine})
    assert "unstaged changes to lib.toml" in fork.run("answer", "lib.toml", "fork-file").err
    assert finish(fork).status == 0
    assert committed(fork, "lib.toml") == THEIRS["lib.toml"]
    assert (fork.run("undo").status, fork.read("lib.toml")) == (2, mine)


def test_the_answer_edited_takes_the_working_file(fork):
    mine = lines("lib", l1="lib_1 = 100") + "mine = 1\n"
    opened(fork).write({"lib.toml": mine})
    assert fork.run("answer", "lib.toml", "edited").status == 0
    assert finish(fork).status == 0
    assert (committed(fork, "lib.toml"), fork.git("status", "--porcelain")) == (mine, "")


@pytest.mark.parametrize(("ending", "in_head"), [("resume", "key: staged\n"), ("abort", "key: none\n")])
def test_only_the_staged_part_of_a_file_counts(fork, ending, in_head):
    opened(fork).write({"env.yaml": "key: staged\n"})
    fork.git("add", "env.yaml")
    fork.run("answer", "app.py", "upstream")
    fork.write({"env.yaml": "key: unstaged\n"})
    fork.run("answer", "app.py", "fork")
    assert fork.run(ending).status == 0
    assert (committed(fork, "env.yaml"), fork.read("env.yaml")) == (in_head, "key: unstaged\n")


def test_a_file_that_was_only_removed_from_the_index_does_not_block_an_abort(fork):
    opened(fork).git("rm", "-q", "--cached", "old.txt")
    fork.run("answer", "app.py", "fork")
    assert (fork.run("abort").status, fork.git("status", "--porcelain")) == (0, "")


def test_a_gate_does_not_see_a_repair_until_it_is_staged(fork):
    gate = {"name": "g", "command": "! grep -q 100 lib.toml || grep -q fixed env.yaml"}
    opened(fork, gated(gate)).write({"env.yaml": "key: fixed\n"})
    held = finish(fork)
    assert (len(held.vetoes), "git add" in held.report["remarks"][0]) == (1, True)
    fork.git("add", "env.yaml")
    assert fork.run("resume").status == 0
    assert committed(fork, "env.yaml") == "key: fixed\n"


def test_a_vetoed_file_and_an_answered_one_need_no_staging(fork):
    opened(fork, configured(config_retention=[{"path": "lib.toml", "lines": ["lib_1 = 1"]}]))
    fork.run("answer", "app.py", "fork")
    repairs = {"lib.toml": THEIRS["lib.toml"] + "[old]\nlib_1 = 1\n", "app.py": resolved("app_6 = 'fork'") + "x = 1\n"}
    fork.write(repairs)
    assert fork.run("resume").status == 0
    assert {name: committed(fork, name) for name in repairs} == repairs


def test_a_later_veto_does_not_bring_in_an_earlier_edit(fork):
    opened(fork).write({"env.yaml": "<<<<<<< a\nx\n=======\ny\n>>>>>>> b\n"})
    fork.git("add", "env.yaml")
    fork.write({"env.yaml": "key: mine\n"})
    assert "env.yaml" in [veto["path"] for veto in finish(fork).vetoes]
    assert (fork.run("resume").status, fork.read("env.yaml")) == (1, "key: mine\n")


def test_a_run_that_an_earlier_release_began_takes_its_edited_conflict(fork):
    path = opened(fork).sheet.with_name("run.json")
    state = json.loads(path.read_text())
    del state["asked"]
    path.write_text(json.dumps(state))
    fork.write({"app.py": resolved("app_6 = 'fork' + 'upstream'"), "env.yaml": "key: mine\n"})
    assert fork.run("resume").status == 0
    assert fork.git("status", "--porcelain") == "M env.yaml"


@pytest.mark.parametrize("ending", ["resume", "abort"])
@pytest.mark.parametrize("flag", FLAGS)
def test_files_that_git_overlooks_keep_their_edits_and_flags(fork, flag, ending):
    conflicted(fork, BASE, theirs=THEIRS).git("update-index", flag, "env.yaml", "lib.toml")
    tags = fork.git("ls-files", "-v", "env.yaml", "lib.toml")
    assert fork.run("upstream").status == 1
    fork.write({"env.yaml": "key: mine\n", "lib.toml": THEIRS["lib.toml"] + "mine = 1\n"})
    assert fork.run("answer", "app.py", "fork").status == 0
    assert fork.run(ending).status == 0
    assert (fork.read("env.yaml"), fork.read("lib.toml").endswith("mine = 1\n")) == ("key: mine\n", True)
    assert "mine" not in committed(fork, "env.yaml") + committed(fork, "lib.toml")
    assert fork.git("ls-files", "-v", "env.yaml", "lib.toml") == tags


@pytest.mark.parametrize("flag", FLAGS)
def test_an_overlooked_file_that_was_asked_about_can_be_answered_again(fork, flag):
    opened(fork).run("answer", "app.py", "upstream")
    fork.git("update-index", flag, "app.py")
    fork.write({"app.py": "mine = 1\n"})
    assert "has hand edits" in fork.run("answer", "app.py", "fork-file").err
    saved = fork.json("answer", "app.py", "reset").report["remarks"][-1].split()[-1]
    assert fork.git("show", f"{saved}:app.py") == "mine = 1"
    assert fork.run("answer", "app.py", "fork-file").status == 0
    assert fork.run("resume").status == 0


def test_a_rollback_keeps_them(fork):
    start = opened(fork, configured(after_merge={"command": "false"})).head
    fork.write({"env.yaml": "key: mine\n", "lib.toml": THEIRS["lib.toml"] + "mine = 1\n"})
    assert (finish(fork).report["stage"], fork.head, fork.git("diff", "--cached")) == ("rolled_back", start, "")
    assert (fork.read("env.yaml"), fork.read("lib.toml")) == ("key: mine\n", lines("lib") + "mine = 1\n")


def test_work_may_go_on_elsewhere_while_a_gate_runs(fork):
    clean(fork, BASE, gated({"name": "g", "command": f"echo mine > {fork.path}/env.yaml"}))
    assert fork.run("upstream").status == 0
    assert (committed(fork, "env.yaml"), fork.read("env.yaml")) == ("key: none\n", "mine\n")


def test_they_stay_in_a_worktree_that_is_adopted(fork, tmp_path):
    box = Fork(tmp_path / "box")
    conflicted(fork, BASE, theirs=THEIRS).run("upstream", "--worktree", box.path)
    box.write({"env.yaml": "key: box\n", "lib.toml": "box = 1\n"})
    assert "unstaged changes" in fork.run("adopt", box.path, "lib.toml").err
    assert finish(box).status == 0
    assert "env.yaml" in fork.json("adopt", box.path).report["remarks"][0]
    assert (fork.head, fork.read("env.yaml"), box.read("env.yaml")) == (box.head, "key: none\n", "key: box\n")
    [saved] = fork.json("discard", box.path).report["saved"]
    assert fork.git("show", f"{saved}:env.yaml") == "key: box"


def test_abort_in_a_sparse_checkout_hides_again_what_comes_back(fork):
    conflicted(
        fork, BASE | {"far/gone.txt": lines("gone")}, theirs={"far/gone.txt": None, "far/moved.txt": lines("gone")}
    )
    fork.git("sparse-checkout", "set", "near")
    fork.run("upstream")
    fork.write({"env.yaml": "key: mine\n"})
    assert fork.run("abort").status == 0
    assert (fork.git("status", "--porcelain"), fork.has("far")) == ("M env.yaml", False)
