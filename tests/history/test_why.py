import pytest
from support import Fork, clean, configured, conflicted, lines, resolved

from merge_system.history.ledger.store import LEDGER_REF


def why(fork, place, *args, **options):
    assert fork.run("why", place, *args, **options).status == 0
    return fork.json("why", place, *args, **options).report


def drift(story):
    return [item["kind"] for item in story["drift"]]


def decisions(passage):
    return [(item["kind"], item["choice"], item["reason"], item["source"]) for item in passage["decisions"]]


def answered(fork, choice, *options):
    conflicted(fork).run("upstream", *options)
    fork.run("answer", "app.py", choice, "--reason", "agreed")
    assert fork.run("resume").status == 0
    return fork.head


@pytest.mark.parametrize("options", [(), ("--squash",)])
def test_each_side_is_named_and_an_answer_is_claimed_only_for_its_conflict(fork, options):
    merge = answered(fork, "upstream", *options)
    stories = {line: why(fork, f"app.py:{line}") for line in (1, 3, 6, 12)}
    assert [story["side"] for story in stories.values()] == ["fork", "base", "upstream", "upstream"]
    assert [line for line, story in stories.items() if story["settled"]] == [6]
    assert stories[6]["written"]["commit"] == fork.git("rev-parse", "upstream")
    assert decisions(stories[6]["settled"]) == [("answer", "upstream", "agreed", "ledger")]
    assert stories[6]["holds"]
    arrived = stories[12]["arrived"]
    assert (arrived["merge"]["commit"], arrived["git"], arrived["decisions"]) == (merge, "clean", [])
    fork.git("update-ref", "-d", LEDGER_REF)
    assert decisions(why(fork, "app.py:6")["settled"]) == [("answer", "upstream", "agreed", "trailers")]


@pytest.mark.parametrize(
    ("line", "side", "taken"),
    [("app_6 = 'fork'", "fork", "fork"), ("app_6 = 'upstream'", "upstream", "upstream"), ("x = 0", "merge", "new")],
)
def test_git_alone_tells_of_a_merge_by_hand_in_a_pull_request(fork, line, side, taken):
    conflicted(fork).git("checkout", "-qb", "sync")
    merge = fork.merge_by_hand({"app.py": resolved(line)})
    fork.git("checkout", "-q", "main")
    fork.git("merge", "--no-ff", "-m", "Pull request", "sync")
    story = why(fork, "app.py:6")
    settled = story["settled"]
    assert (story["side"], settled["git"], settled["taken"]) == (side, "conflict", taken)
    assert (settled["merge"]["commit"], settled["landed"]["commit"]) == (merge, fork.head)


def test_a_whole_file_answer_explains_the_old_line_that_it_kept(fork):
    answered(fork, "fork-file")
    story = why(fork, "app.py:12")
    assert (story["side"], story["settled"]["git"]) == ("base", "overridden")
    assert decisions(story["settled"]) == [("answer", "fork-file", "agreed", "ledger")]


def test_a_rule_and_a_waiver_belong_to_their_own_lines(fork):
    rule = configured(config_retention=[{"path": "keep.txt", "lines": ["stay"]}])
    fork.build(
        {"mod.py": "import a\n", "keep.txt": lines("k", l1="stay")},
        {"mod.py": "import a\nimport fork\n"} | rule,
        {"mod.py": "import a\nimport up\n", "keep.txt": lines("k", l1="go", l9="other")},
    ).run("upstream")
    fork.run("waive", "keep.txt", "--reason", "not needed")
    assert fork.run("resume").status == 0
    assert [item[0] for item in decisions(why(fork, "mod.py:2")["settled"])] == ["resolve"]
    assert why(fork, "mod.py:1")["settled"] is None
    assert decisions(why(fork, "keep.txt:1")["arrived"]) == [("waive", "config_retention", "not needed", "ledger")]
    assert "not needed" not in fork.run("why", "keep.txt:9").out


def test_drift_of_the_neighbours_of_upstream_and_of_the_line(fork):
    answered(fork, "upstream")
    fork.commit({"app.py": fork.read("app.py").replace("app_7 = 7", "app_7 = 0")})
    fork.commit_upstream({"app.py": lines("app", 11, l6="app_6 = 'upstream 2'")})
    assert drift(why(fork, "app.py:6")) == ["neighbours", "upstream_changed"]
    assert drift(why(fork, "app.py:12")) == ["upstream_removed"]
    fork.commit({"app.py": resolved("app_6 = 'upstream!'")})
    story = why(fork, "app.py:6")
    assert (story["side"], drift(story)[0], story["settled"]["taken"]) == ("fork", "line", "upstream")


def test_an_undo_is_looked_through(fork):
    merge = answered(fork, "upstream")
    assert fork.run("undo", "--path", "app.py", "--lines", "6", "--reason", "broke us").status == 0
    story = why(fork, "app.py:6")
    assert (story["side"], story["written"]["subject"]) == ("fork", "Fork work")
    assert [story["restored"][key] for key in ("merge", "partial", "reason")] == [merge, True, "broke us"]
    assert why(fork, "app.py:12")["restored"] is None


def test_a_sync_that_was_undone_is_said_to_be(fork):
    answered(fork, "fork")
    fork.commit({"later": "work\n"})
    assert fork.run("undo", "--reason", "too early").status == 0
    assert "undone" in drift(why(fork, "app.py:6"))


def test_renames_colons_subfolders_and_uncommitted_edits(fork):
    answered(fork, "fork")
    fork.commit({"app.py": None, "between.py": fork.read("app.py")})
    fork.commit({"between.py": None, "sub/a:é.py": fork.read("between.py")})
    fork.git("mv", "sub/a:é.py", "sub/b:1.py")
    fork.write({"sub/b:1.py": "new\r\n" + fork.read("sub/b:1.py").replace("\n", "\r\n")})
    assert why(fork, "b:1.py:1", folder="sub")["side"] == "uncommitted"
    for story in (why(fork, "b:1.py:7", folder="sub"), why(fork, "sub/a:é.py:6", "--rev", "HEAD")):
        assert (story["written_path"], decisions(story["settled"])[0][1]) == ("app.py", "fork")


def test_a_bare_clone_with_odd_settings_is_only_read(fork, tmp_path):
    answered(fork, "fork")
    fork.git("clone", "-q", "--bare", ".", str(tmp_path / "bare"))
    bare = Fork(tmp_path / "bare")
    bare.write({"info/attributes": "* diff=odd\n", "map": "Other <tester@example.com>\n"})
    settings = {"blame.ignoreRevsFile": "absent", "diff.odd.textconv": "false", "color.ui": "always"}
    for name, value in (settings | {"mailmap.file": "map", "blame.showEmail": "true"}).items():
        bare.git("config", name, value)
    before = bare.contents(with_git=True)
    story = why(bare, "app.py:6")
    assert (story["written"]["author"], story["settled"]["taken"]) == ("Tester", "fork")
    assert bare.contents(with_git=True) == before


def test_repository_text_stays_text(fork, monkeypatch):
    clean(fork).commit({"odd": "\x1b[2J ##[error]\n"}, "Odd \x1b[2J ##[error]")
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    for out in (fork.run("why", "odd:1").out, fork.json("why", "odd:1").out):
        assert "[2J" in out and "\x1b" not in out and "##[" not in out


def test_bad_input_is_named(fork):
    clean(fork, {"bin": b"\0", "sub/file": "x\n"})
    cases = {"app.py": "PATH:LINE", "app.py:0": "PATH:LINE", "app.py:13": "12 lines", "none:1": "there is no"}
    cases |= {"bin:1": "binary", "sub:1": "folder", "../x:1": "outside", "app.py:1 --rev no": "not a commit"}
    cases |= {"app.py:1 --upstream no": "not a commit", "sub:1 --rev HEAD": "folder"}
    for typed, said in cases.items():
        result = fork.run("why", *typed.split())
        assert (result.status, said in result.err) == (2, True), typed


def test_a_line_that_was_undone_and_offered_again_arrived_the_second_time(fork):
    clean(fork).run("upstream")
    fork.commit({"later": "work\n"})
    fork.run("undo")
    fork.commit_upstream({"more": "work\n"})
    assert fork.run("upstream").status == 0
    story = why(fork, "app.py:12")
    assert (story["arrived"]["merge"]["commit"], story["arrived"]["git"], story["holds"]) == (fork.head, "clean", True)


def test_a_branch_cut_from_upstream_brings_its_lines(fork):
    clean(fork).git("checkout", "-qb", "topic", "upstream")
    fork.commit({"topic": "work\n"})
    fork.git("checkout", "-q", "main")
    fork.git("merge", "--no-edit", "topic")
    story = why(fork, "app.py:12")
    assert (story["side"], story["arrived"]["merge"]["commit"]) == ("upstream", fork.head)
