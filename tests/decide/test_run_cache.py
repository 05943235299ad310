"""An open run keeps its plan and its scans, and no command gives another result for that."""

import shutil

from support import conflicted

LIBRARY = "def old_name(a):\n    return a\n\n\ndef other():\n    return old_name(1)\n"


def open_run(fork):
    """One question, one conflict that a rule settles, and one veto with a repair."""
    base = {"mod.py": "import a\n", "lib.py": LIBRARY}
    ours = {"mod.py": "import a\nimport fork\n", "use.py": "import lib\n\nlib.old_name(2)\n"}
    theirs = {"mod.py": "import a\nimport up\n", "lib.py": LIBRARY.replace("old_name", "new_name")}
    conflicted(fork, base, ours, theirs).run("upstream")
    return fork.sheet.with_name("cache")


def test_each_step_gives_what_it_gives_without_the_cache(fork, tmp_path):
    cache = open_run(fork)
    [veto] = fork.json("status").vetoes
    steps = [("answer", "app.py", "fork"), ("waive", veto["id"], "--reason", "Later"), ("answer", "app.py", "reset")]
    for step in (*steps, ("fix", veto["id"])):
        assert fork.run(*step).status != 2
        cached = fork.json("status").report
        cache.rename(tmp_path / "aside")
        assert fork.json("status").report == cached
        (tmp_path / "aside").rename(cache)
    assert "lib.new_name(2)" in fork.read("use.py")


def test_status_neither_merges_nor_scans_nor_writes(fork, tmp_path):
    open_run(fork)
    before = fork.contents(with_git=True)
    done = fork.spawn("status", GIT_TRACE=str(tmp_path / "trace"), PYTHONPROFILEIMPORTTIME="1")
    assert "old_name" in done.out
    assert "merge-tree" not in (tmp_path / "trace").read_text()
    assert "merge_system.scanners." not in done.err
    assert fork.contents(with_git=True) == before


def test_a_damaged_cache_and_pruned_objects_are_made_again(fork):
    cache = open_run(fork)
    expected = fork.json("status").report
    whole = shutil.copytree(cache, cache.with_name("whole"))
    for name in ("scans", "plan"):
        (cache / name).write_bytes((cache / name).read_bytes()[:100])
        assert fork.json("status").report == expected
    shutil.copytree(whole, cache, dirs_exist_ok=True)
    fork.git("gc", "-q", "--prune=now")
    assert fork.json("status").report == expected
    assert fork.run("answer", "app.py", "fork").status == 0
    fork.run("abort")
    assert not cache.exists()


def test_a_commit_rests_on_no_stored_scan(fork, monkeypatch):
    conflicted(fork).run("upstream")
    fork.run("answer", "app.py", "fork")

    def crash(_context):
        raise RuntimeError("it ran")

    monkeypatch.setattr("merge_system.scanners.three_way_diff.check_releases", crash)
    assert not fork.json("status").vetoes
    assert "it ran" in fork.json("resume").vetoes[0]["message"]


def two_conflicts(fork):
    def app(first="", second="", middle=1):
        one = f"def one():\n    start_one()\n{first}    finish_one()\n\n\ndef middle():\n    return {middle}\n\n\n"
        return f"{one}def two():\n    start_two()\n{second}    finish_two()\n"

    ours = app('    audit("a")\n', '    metrics("b")\n', 100)
    fork.one_file("app.py", app(), ours, app("    first(1)\n", "    second(2)\n")).run("upstream")


def give_up_one_line_and_lose_another(fork):
    fork.run("answer", "app.py", "upstream,both")
    fork.write({"app.py": fork.read("app.py").replace('    metrics("b")\n', "")})


def test_the_repair_of_a_findings_part_follows_later_edits(fork):
    two_conflicts(fork)
    give_up_one_line_and_lose_another(fork)
    [veto] = fork.json("resume").vetoes
    fork.write({"app.py": fork.read("app.py") + "# later\n"})
    fork.run("fix", veto["id"])
    assert [word in fork.read("app.py") for word in ("audit", "metrics", "later")] == [False, True, True]


def test_a_stored_repair_puts_nothing_back_that_an_answer_has_since_given_up(fork):
    two_conflicts(fork)
    fork.write({"app.py": fork.git("show", "upstream:app.py").replace("return 1", "return 100") + "\n"})
    [veto] = fork.json("resume").vetoes
    fork.run("answer", "app.py", "reset")
    give_up_one_line_and_lose_another(fork)
    fork.run("fix", veto["id"])
    assert [word in fork.read("app.py") for word in ("audit", "metrics")] == [False, True]
