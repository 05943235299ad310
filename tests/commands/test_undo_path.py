"""Undoing one file of a merge, or some of its lines."""

import pytest
from support import clean, lines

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
