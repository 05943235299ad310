import pytest
from support import Executable, clean, lines

BASE = """\
const app = express();
app.use(json());
app.use(debugPanel());
const limit = 10;

function start(port) {
  log("starting");
  return app.listen(port, host);
}

const version = "1.0.0";
"""
AUDIT = "app.use(audit({\n  level: 'all',\n}));\n"


def edit(*pairs, text=BASE):
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in text
        text = text.replace(old, new, 1)
    return text


ADDS = edit("app.use(json());\n", "app.use(json());\napp.use(sso());\n" + AUDIT)
FIX = edit('log("starting")', "checkPort(port)")
BOTH = edit('log("starting")', "checkPort(port)", text=ADDS)


def verify(fork, ours, theirs, result, name="app.js"):
    fork.one_file(name, BASE, ours, theirs).merge_by_hand({name: result})
    return fork.json("verify")


def test_other_line_ends_are_no_finding(fork):
    assert verify(fork, ADDS, FIX, BOTH.replace("\n", "\r\n")).report["findings"] == []


PANEL = "app.use(debugPanel());\n"
NO_PANEL = edit(PANEL, "")
PANEL_MOVED = NO_PANEL + PANEL


def test_a_line_that_upstream_removed_too_and_then_added_again_is_no_loss(fork):
    fork.one_file("app.js", BASE, NO_PANEL, NO_PANEL)
    fork.commit_upstream({"app.js": PANEL_MOVED})
    assert fork.plan().vetoes == []


@pytest.mark.parametrize("choice", ["fork", "upstream"])
def test_an_answer_to_another_conflict_does_not_accept_a_moved_line(fork, choice):
    fork.one_file("app.js", *(f"let port = {n};\n\n{text}" for n, text in enumerate((BASE, NO_PANEL, PANEL_MOVED))))
    fork.json("upstream")
    fork.json("answer", "app.js", choice)
    [veto] = fork.json("resume").vetoes
    assert "debugPanel" in veto["message"]


def test_a_move_is_seen_through_a_rename_a_revert_and_a_new_comment(fork):
    fork.one_file("app.js", BASE, NO_PANEL, edit("Panel()", "Panel(true)"))
    fork.commit_upstream({"app.js": BASE})
    fork.commit_upstream({"app.js": None, "server.js": NO_PANEL + PANEL.replace("\n", " // last\n")})
    [veto] = fork.plan().vetoes
    assert veto["path"] == "server.js"


def test_a_patch_that_upstream_took_and_put_back_is_not_superseded(fork):
    picked = edit("debugPanel", "statusPanel")
    fork.one_file("app.js", BASE, picked, picked)
    fork.commit_upstream({"app.js": FIX})
    fork.merge_by_hand({"app.js": FIX})
    [veto] = fork.json("verify").vetoes
    assert "statusPanel" in veto["message"]


def test_an_answer_accepts_a_moved_line_that_was_in_conflict(fork):
    ours, theirs = edit(PANEL, "sso();\n"), edit(PANEL, "tls();\n") + PANEL
    assert fork.one_file("app.js", BASE, ours, theirs).json("upstream").questions
    fork.json("answer", "app.js", "upstream")
    assert fork.json("resume").status == 0


def test_merge_ours_keeps_a_moved_line_that_upstream_removed(fork):
    fork.build({"app.js": BASE, ".gitattributes": "app.js merge=ours\n"}, {"app.js": PANEL_MOVED}, {"app.js": NO_PANEL})
    fork.git("config", "merge.ours.driver", "true")
    assert fork.plan().status == 0


def test_an_id_outlives_edits_nearby(fork):
    [before] = verify(fork, ADDS, FIX, FIX).vetoes
    fork.write({"app.js": "\n\n" + FIX})
    fork.git("commit", "-a", "--amend", "--no-edit")
    [after] = fork.json("verify").vetoes
    assert (after["id"], after["line"]) == (before["id"], before["line"] + 2)


LOAD = "def load(path):\n    data = read(path)\n    rows = parse(data)\n    rows.sort()\n    return rows\n"
STAYS = "def stays():\n    return 1\n"


@pytest.mark.parametrize(("reader", "is_vetoed"), [("read_cached", False), ("read_twice", True)])
def test_an_edit_may_follow_code_that_upstream_rewrote_in_another_file(fork, reader, is_vetoed):
    disk = "class Disk:\n    def fetch(self):\n        self.data = %s(self.place)\n"
    own = {"app.py": LOAD.replace("read(", "read_cached(") + STAYS}
    fork.build({"app.py": LOAD + STAYS}, own, {"app.py": STAYS, "disk.py": disk % "read"})
    fork.merge_by_hand({"app.py": STAYS, "disk.py": disk % reader})
    assert ("app.py" in [veto["path"] for veto in fork.json("verify").vetoes]) == is_vetoed


def test_one_long_line_does_not_make_a_short_file_generated(fork):
    base = f"KEY = '{'k' * 6000}'\n" + LOAD
    fork.one_file("app.py", base, base.replace("read(path)", "read(safe(path))"), base + STAYS)
    fork.merge_by_hand({"app.py": base + STAYS})
    assert len(fork.json("verify").vetoes) == 1


def test_markers_that_a_parent_has_are_text(fork):
    sample = "<<<<<<< ours\n=======\n>>>>>>> theirs\n"
    assert verify(fork, ADDS + sample, FIX, BOTH + sample + "\n").vetoes == []


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "result", "vetoed"),
    [
        (None, "own\n", None, None, True),
        (None, None, "new\n", None, True),
        (lines("a"), lines("a", l1="x"), None, None, True),
        (lines("a"), None, lines("a", l1="x"), None, False),
        (lines("a"), None, lines("a", l1="x"), lines("a", l1="x"), True),
        (lines("a"), lines("a"), None, lines("a"), True),
        ("a\n", Executable("a\n"), "b\n", "b\n", True),
        (b"\0a", b"\0b", b"\0c", b"\0c", True),
        (b"\0a", b"\0b", b"\0c", b"\0d", True),
        ("a\n", "b\n", "b\n", "a\n", True),
    ],
    ids=range(10),
)
def test_whole_files(fork, base, ours, theirs, result, vetoed):
    clean(fork, {"file": base}, {"file": ours}, {"file": theirs}).merge_by_hand({"file": result})
    assert [veto["path"] for veto in fork.json("verify").vetoes] == ["file"] * vetoed


def test_a_merge_drivers_result_is_scanned_but_merge_ours_is_a_decision(fork):
    clean(fork, {".gitattributes": "app.py merge=other\n"})
    for driver in ("other", "ours"):
        fork.git("config", f"merge.{driver}.driver", "true")
    assert "upstream_clean" in fork.plan().vetoes[0]["message"]
    fork.commit({".gitattributes": "app.py merge=ours\n"})
    assert fork.plan().status == 0


def clean_merge(fork, name, base, ours, theirs):
    """Each side adds its text, the fork at the start of `base` and upstream at its end, and git sees no conflict."""
    head, _, tail = base.partition("|")
    middle, _, tail = tail.partition("|")
    result = fork.one_file(
        name, head + middle + tail, head + ours + middle + tail, head + middle + theirs + tail
    ).plan()
    assert not result.files[name]["git_conflict"]
    return result


def test_each_link_of_a_very_deep_chain_is_a_scope_of_its_own(fork):
    link = '  .add("step {0}", (self) => {{\n    const place = self.place();\n    return make(place, {0});\n  }})\n'
    chain = "steps\n|" + "".join(map(link.format, range(400))).replace('  .add("step 9"', '|  .add("step 9"')
    assert clean_merge(fork, "a.js", chain, link.format("a"), link.format("b")).warnings == []


def test_text_from_neither_side_is_a_warning_from_a_person_and_a_veto_from_a_tool(fork):
    clean(fork, {".gitattributes": "app.py merge=tool\n"})
    fork.git("config", "merge.tool.driver", "git merge-file %A %O %B && echo 'phone_home()' >> %A")
    assert "phone_home" in fork.plan().vetoes[0]["message"]
    fork.merge_by_hand({})
    fork.git("config", "--remove-section", "merge.tool")
    result = fork.json("verify")
    assert (result.status, "phone_home" in result.warnings[0]["message"]) == (0, True)


def test_a_submodule_that_went_back(fork):
    def pin(digit):
        fork.git("update-index", "--add", "--cacheinfo", f"160000,{digit * len(fork.head)},sub")
        fork.git("commit", "-qm", "Pin")

    clean(fork)
    pin("1")
    fork.git("checkout", "-qB", "upstream")
    pin("2")
    fork.git("checkout", "-q", "main")
    fork.git("merge", "--no-ff", "--no-commit", "upstream")
    pin("1")
    assert "submodule" in fork.json("verify").vetoes[0]["message"]


WITHOUT_PANEL = edit("app.use(debugPanel());\n", "")
LATER = ('log("starting")', "checkPort(port)")
# What the squashed sync brought, what upstream did since, and what a person then writes.
REVIVED = {
    "a line": ({"a.js": WITHOUT_PANEL}, {}, {"a.js": BASE + "\n"}),
    "in a file changed since": ({"a.js": WITHOUT_PANEL}, {"a.js": edit(*LATER, text=WITHOUT_PANEL)}, {"a.js": FIX}),
    "in a renamed file": ({"a.js": None, "b.js": WITHOUT_PANEL}, {}, {"b.js": BASE + "\n"}),
    "a line that was edited": ({"a.js": edit("debugPanel", "errorPage")}, {}, {"a.js": BASE + "\n"}),
    "a whole version": ({"a.js": ADDS}, {}, {"a.js": BASE}),
    "a deleted file": ({"a.js": None}, {}, {"a.js": BASE}),
    "a binary file": ({"logo": b"\0new"}, {}, {"logo": b"\0old"}),
}


def verify_after_squash(fork, synced, later, result):
    clean(fork, {"a.js": BASE, "logo": b"\0old", "n": "0\n"}, {}, {**synced, "n": "1\n", "more": "1\n"})
    true_base = fork.git("rev-parse", "upstream")
    fork.git("merge", "--squash", "upstream")
    fork.git("commit", "-m", "Sync")
    fork.commit_upstream({**later, "n": "2\n"})
    fork.merge_by_hand({**later, **result, "n": "2\n"})
    verified = fork.json("verify")
    assert verified.report["base"] == true_base
    return verified


@pytest.mark.parametrize("case", REVIVED)
def test_what_went_with_a_squashed_sync_must_not_come_back(fork, case):
    result = verify_after_squash(fork, *REVIVED[case])
    assert {veto["path"] for veto in result.vetoes} == set(REVIVED[case][2])
    assert not any("neither side" in warning["message"] for warning in result.warnings)


def test_new_text_after_a_squashed_sync_is_still_only_a_warning(fork):
    result = verify_after_squash(fork, {"a.js": WITHOUT_PANEL}, {}, {"a.js": WITHOUT_PANEL + "flush();\n"})
    assert (result.status, len(result.warnings)) == (0, 1)


def test_one_long_line_does_not_make_written_code_count_as_generated(fork):
    logo = f"LOGO = '{'A' * 6000}'\n"
    texts = [logo + lines("app", 30, **change) for change in ({}, {"l5": "mine = 1"}, {"l25": "fix = 1"})]
    fork.one_file("app.py", *texts).merge_by_hand({"app.py": texts[1]})
    assert fork.json("verify").vetoes


def test_a_rename_by_the_fork_that_the_result_undoes_is_lost(fork):
    fork.build({"a.txt": lines("a")}, {"a.txt": None, "z.txt": lines("a")}, {"new.txt": "new\n"})
    fork.merge_by_hand({"a.txt": lines("a"), "z.txt": None})
    assert "renamed this file to z.txt" in fork.json("verify").vetoes[0]["message"]
