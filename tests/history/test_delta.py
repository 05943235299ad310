import json

import pytest
from support import Executable, clean, configured, conflicted, lines

from merge_system.config.settings import Feature
from merge_system.history.delta.groups import group_paths

FIX = "check_the_limit(order)"


def delta(fork, *args):
    return fork.json("delta", "upstream", *args)


def test_each_kind_with_its_size_and_commits(fork):
    fork.build(
        {name: lines(name) for name in ("a", "b", "c", "theirs")},
        {"a": lines("a", l1=FIX), "b": None, "c": None, "d": lines("c"), "new": "one\n", "logo": b"\0\1"},
        {"theirs": lines("theirs", l1=FIX), "c": lines("c", l1=FIX)},
    )
    files = delta(fork).files
    assert {path: (file["kind"], file["added"], file["removed"]) for path, file in files.items()} == {
        "a": ("changed", 1, 1),
        "b": ("deleted", 0, 12),
        "d": ("renamed", 0, 0),
        "new": ("added", 1, 0),
        "logo": ("added", None, None),
    }
    assert all(file["commits"] == [fork.head] and file["authors"] == {"Tester": 1} for file in files.values())


def without(text, number):
    return text.replace(f"long_name_{number} = {number}\n", "")


BASE = lines("long_name")
OURS = lines("long_name", l3=FIX)
MORE = lines("long_name", l3=FIX, l10="more()")


@pytest.mark.parametrize(
    ("ours", "theirs", "absorbed"),
    [
        ({"a": OURS}, {"a": MORE}, "wholly"),
        ({"a": OURS}, {"a": None, "b": MORE}, "wholly"),
        ({"a": without(BASE, 3)}, {"a": without(BASE, 3) + "more()\n"}, "wholly"),
        ({"a": MORE}, {"a": OURS}, "partly"),
        ({"a": Executable(OURS)}, {"a": MORE}, "partly"),
        ({"a": None, "b": OURS}, {"a": MORE}, "partly"),
        ({"a": OURS}, {"a": lines("long_name", l3=f"    {FIX}")}, "partly"),
        ({"a": OURS}, {"a": lines("long_name", l10=FIX)}, "no"),
        ({"a": OURS}, {"a": lines("long_name", l3="another()")}, "no"),
        ({"a": OURS}, {"a": None}, "no"),
        ({"a": without(BASE, 3)}, {"a": without(BASE, 3) + "long_name_3 = 3\n"}, "no"),
        ({"a": without(BASE, 3)}, {"a": without(BASE, 3) + "more()\n", "b": "long_name_3 = 3\n"}, "no"),
        ({"a": b"\0ours"}, {"a": b"\0theirs"}, "no"),
    ],
)
def test_absorbed(fork, ours, theirs, absorbed):
    [file] = delta(fork.build({"a": BASE}, ours, theirs)).files.values()
    assert file["absorbed"] == absorbed


def test_a_driver_that_takes_upstreams_file_absorbs_nothing(fork):
    clean(fork, base={".gitattributes": "app.py merge=theirs\n"}).git("config", "merge.theirs.driver", "cp %B %A")
    assert delta(fork).files["app.py"]["absorbed"] == "no"


def test_a_rewrite_absorbs_nothing(fork):
    config = configured(rewrites=[{"old": "Acme", "new": "Ours"}])
    fork.build({"a": lines("a"), **config}, {"a": lines("a", l1="Ours")}, {"a": lines("a", l1="Acme", l9="more()")})
    assert delta(fork).files["a"]["absorbed"] == "no"


def test_files_that_now_agree(fork):
    report = delta(conflicted(fork, {"a": BASE}, {"a": OURS}, {"a": OURS})).report
    assert (report["agreed"], [file["path"] for file in report["files"]]) == (["a"], ["app.py"])
    shown = fork.run("delta", "upstream").out
    assert "now agrees with the fork on 1 file" in shown and "absorbed none" not in shown


def test_the_page_is_searched_and_sorted_with_keys_and_clicks(fork, browser, tmp_path):
    added = {f"own/f{number}.txt": "line\n" * number for number in range(1, 121)}
    conflicted(fork, {"a": BASE}, {"a": OURS} | added, {"a": OURS}).run("delta", "upstream", "--output", tmp_path)
    with browser.new_page(viewport={"width": 800, "height": 600}) as page:
        page.goto((tmp_path / "delta.html").as_uri())
        shown = page.locator("#files tbody .path").all_inner_texts
        assert "now agrees with the fork on 1 file" in page.inner_text("header")
        assert page.evaluate("document.documentElement.scrollWidth") == 800
        assert len(shown()) == 100
        page.click("text=Show 21 more")
        assert len(shown()) == 121

        page.click("#files th:has-text('Lines')")
        assert shown()[:2] == ["own/f120.txt", "own/f119.txt"]
        page.keyboard.press("Enter")
        assert shown()[0] == "own/f1.txt"
        page.keyboard.type("/F11 own/")
        page.click("#files th:has-text('File')")
        assert shown()[:2] == ["own/f11.txt", "own/f110.txt"]
        assert "11 of 121" in page.inner_text("nav") and "Nothing matches" in page.inner_text("#agreed")

        page.keyboard.press("/")
        page.keyboard.press("Backspace")
        page.select_option("#show", label="conflicts now")
        assert shown() == ["app.py"]


def test_conflicts_and_scars_follow_a_rename(fork):
    fork.one_file("a.py", lines("a"), lines("a", l6=FIX), lines("a", l6="first()"))
    fork.merge_by_hand({"a.py": lines("a", l6="first()")})
    fork.commit({"a.py": lines("a", l6=FIX)}, "Tidy up")
    fork.commit_upstream({"other": "x\n"})
    fork.merge_by_hand({})
    fork.commit({"a.py": None, "b.py": lines("a", l6=FIX)})
    assert not delta(fork).files["b.py"]["scars_complete"]
    assert delta(fork, "--scars").files["b.py"]["scars"]
    fork.commit_upstream({"a.py": lines("a", l6="second()")})
    result = delta(fork)
    file = result.files["b.py"]
    assert (file["conflicts_now"], file["past_conflicts"], result.report["syncs"]["replayed"]) == (True, 1, 2)
    assert len(file["commits"]) == 3
    [scar] = file["scars"]
    assert scar["lines"] == [6] and "Tidy up" in scar["story"]


def test_marked_and_declared_scars(fork):
    config = configured(scars={"declared": [{"path": "app.py", "reason": "audit"}]})
    files = delta(clean(fork, base=config, ours={"b.py": "x = 1  # @fork-only\n"})).files
    assert "audit" in files["app.py"]["scars"][0]["story"]
    assert files["b.py"]["scars"][0]["lines"] == [1]


def test_a_squashed_sync_is_no_customisation(fork):
    clean(fork, theirs={"theirs": "one\n"}).run("upstream", "--squash")
    fork.commit_upstream({"theirs": "two\n"})
    [file] = delta(fork).files.values()
    assert (file["path"], file["added"], len(file["commits"])) == ("app.py", 1, 1)


def test_a_squash_that_nobody_recorded_gives_the_true_base(fork):
    clean(fork, theirs={"theirs": "one\n"}).git("merge", "--squash", "upstream")
    fork.commit({}, "Sync")
    taken = fork.git("rev-parse", "upstream")
    fork.commit_upstream({"theirs": "two\n"})
    result = delta(fork)
    assert (result.report["base"], set(result.files)) == (taken, {"app.py"})


def test_features_then_folders():
    paths = [f"src/main/{folder}/{n}" for folder in ("a", "b") for n in range(20)] + ["pay/x", "docs/en/x", "README"]
    groups = group_paths({path: [path] for path in paths}, [Feature("Billing", ("pay/",))])
    assert {heading.name: len(inside) for heading, inside in groups.items()} == {
        "Billing": 1,
        "src/main/a/": 20,
        "src/main/b/": 20,
        "docs/en/": 1,
        "(top level)": 1,
    }


def test_paths_narrow_it_and_the_ref_is_guessed(fork):
    clean(fork, ours={"src/a": "a\n", "src2/b": "b\n"})
    assert set(delta(fork, "src").files) == set(fork.json("delta", "a", folder="src").files) == {"src/a"}
    assert "upstream (a guess)" in fork.run("delta").out
    assert delta(fork, "misspelt").status == fork.run("delta", "misspelt").status == 2


def test_a_bare_repository_is_left_as_it_was(fork, tmp_path):
    conflicted(fork).git("clone", "-q", "--bare", ".", str(tmp_path / "bare"))
    fork.path = tmp_path / "bare"
    before = fork.contents()
    assert delta(fork, "--fork", "main").files["app.py"]["conflicts_now"]
    assert fork.contents() == before


def test_repository_text_stays_text(fork, tmp_path, monkeypatch):
    name = "<img src=x>\x1b[2J##[error]"
    clean(fork).commit({name: "x\n"}, "<script>\x1b[2J")
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    out = fork.run("delta", "upstream", "--output", tmp_path / "out").out
    page = (tmp_path / "out" / "delta.html").read_text()
    assert "\x1b" not in out + page and "##[" not in out + delta(fork).out
    assert "<img" not in page and page.count("<script") == 1
    assert name in [file["path"] for file in json.loads((tmp_path / "out" / "delta.json").read_text())["files"]]


def test_a_path_may_be_a_submodule_or_have_a_line_break_or_a_leading_dot(fork):
    fork.build({"d/k": ""}, {"new\nline": "n", "top": "t"}, {})
    fork.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * len(fork.head)},sub")
    fork.git("commit", "-qm", "Pin")
    assert set(fork.json("delta", "upstream", "sub", "new\nline", "./top", folder="d").files) == {
        "sub",
        "new\nline",
        "top",
    }


def test_a_queue_is_listed_by_patch_and_a_merging_fork_is_not(fork, tmp_path):
    base = {name: lines(name) for name in "abcd"}
    fork.build(base, {"logo": b"\0\1", "d": None, "e": lines("d")}, {"a": lines("a", l2="theirs()")})
    fork.commit({"a": lines("a", l2="ours()")}, "Collide")
    fork.commit({"a": lines("a", l2="ours(1)")}, "Build on it")
    fork.commit({"b": lines("b", l2=FIX)}, "Fix")
    fork.commit({"c": lines("c", l2=FIX, l9="own()")}, "Fix and more")
    fork.commit_upstream({"b": lines("b", l2=FIX), "c": lines("c", l2=FIX)})
    patches = delta(fork, "--output", tmp_path / "out").report["patches"]
    assert [(p["subject"], p["files"], p["added"], p["absorbed"], p["conflicts"]) for p in patches] == [
        ("Fork work", ["e", "logo"], 0, "no", []),
        ("Collide", ["a"], 1, "no", ["a"]),
        ("Build on it", ["a"], 1, "no", []),
        ("Fix", ["b"], 1, "wholly", []),
        ("Fix and more", ["c"], 2, "partly", []),
    ]
    assert "conflicts in a" in (tmp_path / "out" / "delta.html").read_text()
    shown = fork.run("delta", "upstream", "b").out
    assert ("Fix  [wholly absorbed]" in shown, "Collide" in shown) == (True, False)
    fork.git("merge", "-X", "ours", "upstream")
    assert delta(fork).report["patches"] is None
