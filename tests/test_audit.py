from hypothesis import given
from hypothesis import strategies as st
from support import Fork, clean, lines

from merge_system.text.patch import make_patch

HOOK = "def our_hook(event):\n    notify(event)\n"


def lossy_history(fork):
    """The first of two syncs drops a function, a setting and a line of prose."""
    own = {"a.py": lines("a") + HOOK, "c.yaml": "a: 1\nproxy: corp\n", "notes.md": "Hi\n\nOur own words\n"}
    base = {"a.py": lines("a"), "c.yaml": "a: 1\n", "notes.md": "Hi\n"}
    clean(fork, base, own).merge_by_hand(base)
    fork.commit_upstream({"a.py": lines("a", l1="later()")})
    fork.merge_by_hand({})
    fork.git("branch", "-D", "upstream")


def test_it_needs_no_arguments_ranks_what_is_missing_and_its_patches_restore_it(fork, tmp_path):
    lossy_history(fork)
    before = fork.contents(with_git=True)
    result = fork.json("audit", "--output", tmp_path / "out")
    assert fork.contents(with_git=True) == before
    assert (result.status, result.report["syncs"]) == (1, 2)
    assert [finding["path"] for finding in result.vetoes] == ["a.py", "c.yaml", "notes.md"]
    assert "function `our_hook`" in fork.run("audit").out
    fork.git("apply", *(tmp_path / "out/patches").iterdir())
    assert fork.read("a.py") == lines("a", l1="later()") + HOOK
    fork.commit({})
    assert fork.run("audit").status == 0


def test_what_came_back_in_another_file_is_not_missing_and_a_rename_is_followed(fork):
    lossy_history(fork)
    fork.commit({"hooks.py": HOOK, "c.yaml": None, "conf/c.yaml": "a: 1\n"})
    assert [finding["path"] for finding in fork.json("audit").vetoes] == ["conf/c.yaml", "notes.md"]


def test_what_a_person_chose_to_drop_is_not_listed(fork):
    fork.one_file("a.py", "x = 1\n", "x = ours()\n", "x = 3\n").run("upstream")
    fork.run("answer", "a.py", "upstream")
    fork.run("resume")
    assert fork.run("audit").status == 0


def test_a_history_without_syncs_says_that_nothing_was_checked(fork):
    assert "nothing was checked" in clean(fork).run("audit").out


def test_git_applies_the_patches(tmp_path):
    folder = Fork(tmp_path)
    texts = st.lists(st.sampled_from([b"a\n", b"b\r\n", b"c\n", b"\n", b"d"]), max_size=25).map(b"".join)

    @given(st.sampled_from(["a", "a b", 'é"']), texts, texts)
    def check(name, old, new):
        folder.write({"patch": make_patch(name, old, new), name: old, "keep": ""})
        if old != new:
            folder.git("apply", "--whitespace=nowarn", "patch")
        assert (tmp_path / name).read_bytes() == new

    check()
