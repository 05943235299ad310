"""A sync in a worktree, adopting and discarding it, and the check after a merge."""

import pytest
from support import Fork, clean, configured, conflicted, gated, lines, require_posix, resolved


@pytest.fixture
def box(tmp_path):
    return Fork(tmp_path / "box")


def test_a_worktree_leaves_the_checkout_alone_until_it_is_adopted(fork, box):
    gate = {"name": "g", "command": "test -f node_modules/dep", "link": ["node_modules"]}
    start = conflicted(fork, {".gitignore": "node_modules\n"}, gated(gate), {"new.txt": "new\n"}).head
    fork.write({"node_modules/dep": "", "notes.txt": "mine\n"})
    before = fork.contents()
    assert fork.run("upstream", "--worktree", box.path).status == 1
    assert "not committed" in fork.run("adopt", box.path).err
    box.run("answer", "app.py", "fork")
    assert box.run("resume").status == 0
    assert (fork.head, fork.contents()) == (start, before)
    assert fork.run("adopt", box.path).status == 0
    assert (fork.head, fork.read("app.py")) == (box.head, resolved("app_6 = 'fork'"))
    assert fork.git("log", "-1", "--format=%s") == "Merge upstream into main"
    assert fork.run("discard", box.path).status == 0
    assert (box.path.exists(), len(fork.git("worktree", "list").splitlines())) == (False, 1)


def test_it_is_adopted_though_the_branch_has_moved_on(fork, box):
    clean(fork).run("upstream", "--worktree", box.path)
    fork.commit({"later.txt": "later\n"})
    assert fork.run("adopt", box.path).status == 0
    assert (fork.has("later.txt"), "upstream_clean" in fork.read("app.py")) == (True, True)


def test_a_loss_that_was_committed_in_the_worktree_is_not_adopted(fork, box):
    start = conflicted(fork).head
    fork.run("upstream", "--worktree", box.path)
    box.commit({"app.py": lines("app")})
    assert (fork.run("adopt", box.path).status, fork.head) == (1, start)


def test_files_are_adopted_one_by_one_and_the_rest_is_saved_when_thrown_away(fork, box):
    conflicted(
        fork, {"old.txt": lines("old")}, theirs={"docs/a.txt": "a\n", "old.txt": None, "docs/b.txt": lines("old")}
    )
    fork.run("upstream", "--worktree", box.path)
    assert "still has a question" in fork.run("adopt", box.path, "app.py").err
    assert fork.run("adopt", box.path, "docs").status == 0
    assert (fork.read("docs/a.txt"), fork.has("old.txt"), len(fork.parents)) == ("a\n", False, 1)
    box.write({"app.py": "half done\n", "stray.txt": ""})
    assert "stray.txt" in fork.run("discard", box.path).err
    [saved] = fork.json("discard", box.path, "--force").report["saved"]
    assert fork.git("show", f"{saved}:app.py") == "half done"
    assert fork.json("upstream").questions == {"app.py"}


def test_only_a_worktree_is_discarded(fork, box):
    clean(fork).git("worktree", "add", "--detach", str(box.path))
    assert [fork.run("discard", folder).status for folder in (box.path, ".", "nothing")] == [2, 2, 2]
    assert box.has("app.py")


@pytest.mark.parametrize("through_worktree", [False, True])
def test_a_failed_check_rolls_the_merge_back_and_keeps_it(fork, box, through_worktree):
    start = clean(fork, ours=configured(after_merge={"command": "! grep upstream_clean app.py"})).head
    if through_worktree:
        assert fork.run("upstream", "--worktree", box.path).status == 0
    result = fork.json("adopt", box.path) if through_worktree else fork.json("upstream")
    assert (result.status, result.report["stage"], fork.head) == (1, "rolled_back", start)
    assert (fork.git("status", "--porcelain"), fork.json("status").report["stage"]) == ("", None)
    assert "upstream_clean" in fork.git("show", f"{result.report['remarks'][-1].split()[-1]}:app.py")
    assert fork.json("log").report["runs"][0]["state"] == "undone"


def test_a_check_that_was_killed_runs_again_on_resume(fork, tmp_path):
    require_posix()
    command = f"test -f {tmp_path}/once && exit 1; touch {tmp_path}/once; kill -9 $PPID"
    start = clean(fork, ours=configured(after_merge={"command": command})).head
    assert fork.spawn("upstream").status == -9
    assert (fork.json("resume").report["stage"], fork.head) == ("rolled_back", start)


def test_what_is_edited_in_a_worktree_that_fails_to_start_stays(fork, box):
    clean(fork, ours=gated({"name": "g", "command": f"echo mine > {box.path}/app.py"}))
    assert "changed meanwhile" in fork.run("upstream", "--worktree", box.path).err
    assert box.read("app.py") == "mine\n"


def test_a_worktree_with_a_submodules_repository_needs_force(fork, box):
    clean(fork).run("upstream", "--worktree", box.path)
    Fork(box.path / "sub").build({"a": "only here"}, {}, {})
    box.commit({})
    assert "sub/.git" in fork.run("discard", box.path).err
