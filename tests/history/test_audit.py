import pytest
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


def lose(fork, name, base, ours):
    clean(fork, {name: base}, {name: ours}).merge_by_hand({name: base})


@pytest.mark.parametrize(
    ("name", "text", "own", "restyled"),
    [
        (
            "a.py",
            "def run():\n    start()\n%s",
            "    notify('ops', level)\n",
            '    notify(\n        "ops",\n        level,\n    )\n',
        ),
        ("a.js", "function run() {\n  start();\n%s}\n", "  notify('ops', level);\n", '  notify("ops", level)\n'),
    ],
)
def test_what_came_back_in_another_layout_is_not_missing(fork, name, text, own, restyled):
    lose(fork, name, text % "", text % own)
    assert fork.run("audit").status == 1
    fork.commit({name: text % restyled})
    assert fork.run("audit").status == 0


def test_the_rest_of_a_loss_that_is_partly_back_is_listed_and_restored_alone(fork, tmp_path):
    check = "a_20 = 20\ncheck_licence(user)"
    lose(fork, "a.py", lines("a", 30), lines("a", 30, l20=check) + HOOK)
    fork.commit({"hooks.py": HOOK})
    assert len(fork.json("audit", "--output", tmp_path / "out").vetoes) == 1
    fork.git("apply", *(tmp_path / "out/patches").iterdir())
    assert fork.read("a.py") == lines("a", 30, l20=check)


def test_a_loss_that_is_partly_a_scar_is_told_once_and_first(fork):
    marked = "# @fork-only\ncheck_licence(user)\ncount_visit(user)\n"
    base = {"a.py": lines("a"), "z.py": lines("z")}
    clean(fork, base, {"a.py": lines("a") + HOOK, "z.py": lines("z") + marked}).merge_by_hand(base)
    assert [finding["path"] for finding in fork.json("audit").vetoes] == ["z.py", "a.py"]
