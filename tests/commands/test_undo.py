"""Partial undo, the worktree, and the check after a merge."""

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from support import Fork, clean, configured, conflicted, gated, lines, resolved

from merge_system.apply.transplant import transplanted
from merge_system.errors import MergeError
from merge_system.git.objects import Blobs

THEIRS = {"l10": "ten = 'up'", "l11": "eleven = 'up'", "l20": "twenty = 'up'"}


@pytest.fixture
def synced(fork):
    theirs = {"big.py": lines("big", 30, **THEIRS), "new.txt": "new\n", "old.txt": None}
    clean(fork, {"big.py": lines("big", 30), "old.txt": "old\n"}, theirs=theirs).run("upstream", "--accept-recommended")
    fork.commit({"big.py": None, "moved.py": "import later\n" + theirs["big.py"]}, "Later work")
    return fork


@pytest.mark.parametrize(
    ("flags", "left"),
    [([], []), (["--lines", "21"], ["l10", "l11"]), (["--lines", "12-25"], ["l10"])],
    ids=["file", "line", "range"],
)
def test_a_part_is_taken_back_and_later_work_stays(synced, flags, left):
    start = synced.git("rev-parse", "HEAD~2")
    assert synced.run("undo", "--path", "moved.py", *flags, "--reason", "slow").status == 0
    assert synced.read("moved.py") == "import later\n" + lines("big", 30, **{name: THEIRS[name] for name in left})
    assert (synced.git("status", "--porcelain"), synced.has("new.txt")) == ("", True)
    assert "1 file partly undone" in synced.run("log").out
    assert synced.run("verify", f"{start}..HEAD").status == 0


def test_an_added_file_goes_and_a_deleted_one_returns(synced):
    assert [synced.run("undo", "--path", name).status for name in ("new.txt", "old.txt")] == [0, 0]
    assert (synced.has("new.txt"), synced.read("old.txt")) == (False, "old\n")


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--path", "moved.py"], "later work overlaps that change, at line 21"),
        (["--path", "new.txt"], "later work has changed"),
        (["--path", "moved.py", "--lines", "2-5"], "changed nothing at moved.py:2-5"),
        (["--path", "moved.py", "--lines", "99"], "has only 31 lines"),
        (["--path", "moved.py", "--lines", "5-2"], "no range"),
        (["--path", "nothing.py"], "no run of merge on this branch changed"),
        (["--path", "app.py"], "uncommitted changes"),
        (["--path", ""], "a path is empty"),
        (["--path", "moved.py", "--lines", ""], "no range"),
    ],
    ids=range(9),
)
def test_it_refuses_and_changes_nothing(synced, flags, said):
    synced.commit(
        {"moved.py": synced.read("moved.py").replace("twenty = 'up'", "twenty = 'mine'"), "new.txt": "mine\n"}
    )
    synced.write({"app.py": "work in progress\n"})
    before = synced.head, synced.contents()
    result = synced.run("undo", *flags)
    assert (result.status, said in result.err) == (2, True), result.err
    assert (synced.head, synced.contents()) == before


def test_it_says_what_the_undo_breaks(fork):
    theirs = {
        "lib.py": "def old():\n    pass\n\n\ndef fresh():\n    pass\n",
        "user.py": "from lib import fresh\n\nfresh()\n",
    }
    clean(fork, {"lib.py": "def old():\n    pass\n"}, theirs=theirs).run("upstream")
    result = fork.run("undo", "--path", "lib.py")
    assert (result.status, "may have broken user.py" in result.out) == (1, True)


EDITS = st.dictionaries(st.integers(0, 14), st.sampled_from(["add", "drop", "change"]), max_size=4)


@given(EDITS, EDITS)
def test_a_transplant_makes_both_changes_or_refuses(wanted, later):
    def text(*edits):
        found = []
        for number in range(15):
            own = {kind: b"%d by %d\n" % (number, who) for who, made in edits if (kind := made.get(number))}
            found += [own.get("add", b""), b"" if "drop" in own else own.get("change", b"%d\n" % number)]
        return b"".join(found)

    blobs = Blobs(None)
    entries = [blobs.add(text(*edits)) for edits in ([], [(1, wanted)], [(2, later)])]
    try:
        result = transplanted(blobs, "a", *entries)
    except MergeError:
        assert any(abs(one - other) <= 1 for one in wanted for other in later)
    else:
        assume(not wanted.keys() & later.keys())
        assert sorted(blobs.read(result).splitlines()) == sorted(text((1, wanted), (2, later)).splitlines())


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
    command = f"test -f {tmp_path}/once && exit 1; touch {tmp_path}/once; kill -9 $PPID"
    start = clean(fork, ours=configured(after_merge={"command": command})).head
    assert fork.spawn("upstream").status == -9
    assert (fork.json("resume").report["stage"], fork.head) == ("rolled_back", start)


def test_a_file_does_not_return_over_one_that_has_its_folders_name(fork):
    clean(fork, {"d/old": "old\n"}, theirs={"d/old": None}).run("upstream", "--accept-recommended")
    head = fork.commit({"d": "later work\n"})
    fork.write({"d": "uncommitted\n"})
    assert "would remove d," in fork.run("undo", "--path", "d/old").err
    assert (fork.head, fork.read("d")) == (head, "uncommitted\n")


def test_what_is_edited_while_a_hook_refuses_a_partial_undo_is_saved(synced):
    synced.hook("pre-commit", "echo mine > app.py; exit 1")
    before = synced.contents()
    result = synced.run("undo", "--path", "app.py")
    assert (result.status, synced.contents(), synced.run("status").status) == (2, before, 0)
    assert synced.git("show", f"{result.err.split()[-1]}:app.py") == "mine"


def test_what_is_edited_in_a_worktree_that_fails_to_start_stays(fork, box):
    clean(fork, ours=gated({"name": "g", "command": f"echo mine > {box.path}/app.py"}))
    assert "changed meanwhile" in fork.run("upstream", "--worktree", box.path).err
    assert box.read("app.py") == "mine\n"


def test_a_worktree_with_a_submodules_repository_needs_force(fork, box):
    clean(fork).run("upstream", "--worktree", box.path)
    Fork(box.path / "sub").build({"a": "only here"}, {}, {})
    box.commit({})
    assert "sub/.git" in fork.run("discard", box.path).err
