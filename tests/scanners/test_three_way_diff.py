import json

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
TWICE = edit("const app", "flush();\nconst app", "  return", "  flush();\n  return")
SWAPPED = edit("app.use(json());\napp.use(debugPanel());", "app.use(debugPanel());\napp.use(json());")

LOST = {
    "replaced by upstream's": (ADDS, FIX, FIX, "sso"),
    "replaced by the fork's": (ADDS, FIX, ADDS, "checkPort"),
    "one call of several": (ADDS, FIX, edit("app.use(sso());\n", "", text=BOTH), "sso"),
    "a call over several lines": (ADDS, FIX, edit(AUDIT, "", text=BOTH), "audit"),
    "left as a comment": (ADDS, FIX, edit("app.use(sso", "// app.use(sso", text=BOTH), "sso"),
    "left in a block comment": (ADDS, FIX, edit(AUDIT, f"/*\n{AUDIT}*/\n", text=BOTH), "audit"),
    "one of two equal lines": (TWICE, BASE + "x();\n", edit("  flush();\n", "", text=TWICE) + "x();\n", "flush"),
    "a deletion undone": (edit("app.use(debugPanel());\n", ""), FIX, FIX + "\n", "debugPanel"),
    "a deleted line back, edited": (
        edit("app.use(debugPanel());\n", ""), *[edit("Panel()", "Panel(true)")] * 2, "debugPanel"
    ),
    "a removed argument back": (edit("port, host", "port"), edit("listen", "serve"), edit("listen", "serve"), "host"),
    "an operator": (edit("limit = 10", "limit = -10"), FIX, FIX, "-10"),
    "a version back to the base's": (edit("1.0.0", "1.1.0"), edit("1.0.0", "1.2.0"), BASE, "1.1.0"),
    "a pin overridden": (edit("1.0.0", "0.9.0"), edit("1.0.0", "1.2.0"), edit("1.0.0", "1.2.0"), "0.9.0"),
    "a call moved to the end": (ADDS, FIX, edit("app.use(sso());\n", "", text=BOTH) + "app.use(sso());\n", "order"),
    "an order": (SWAPPED, FIX, FIX, "moved"),
    "a marker": (ADDS, FIX, BOTH + ">>>>>>> upstream\n", "marker"),
}  # fmt: skip

KEPT = {
    "reformatted": (ADDS, FIX, edit(AUDIT, 'app.use(audit({ level: "all" }));\n', text=BOTH)),
    "other line ends": (ADDS, FIX, BOTH.replace("\n", "\r\n")),
    "combined": (edit("host)", "host, tls)"), edit("listen", "serve"), edit("listen", "serve", "st)", "st, tls)")),
    "adapted to a rename": (ADDS, BASE.replace("app", "server"), ADDS.replace("app", "server")),
    "absorbed": (edit("host)", "host, tls)"), edit("host)", "host, tls, ready)"), edit("host)", "host, tls, ready)")),
    "added by both in two places": ("tidy();\n" + BASE, BASE + "tidy();\n", BASE + "tidy();\n"),
    "the higher version": (edit("1.0.0", "1.1.0"), edit("1.0.0", "1.2.0"), edit("1.0.0", "1.2.0")),
}  # fmt: skip


def verify(fork, ours, theirs, result, name="app.js"):
    fork.one_file(name, BASE, ours, theirs).merge_by_hand({name: result})
    return fork.json("verify")


@pytest.mark.parametrize("case", LOST)
def test_a_loss_is_a_veto_that_names_it(fork, case):
    *texts, named = LOST[case]
    result = verify(fork, *texts)
    assert result.status == 1
    assert any(named in veto["message"] and veto["path"] == "app.js" for veto in result.vetoes)


@pytest.mark.parametrize("case", KEPT)
def test_a_change_that_lives_on_is_no_finding(fork, case):
    assert verify(fork, *KEPT[case]).report["findings"] == []


def test_any_text_file_is_read_and_the_commit_is_named(fork):
    [veto] = verify(fork, ADDS, FIX, FIX, "notes.unknown").vetoes
    assert "Fork work" in veto["message"]


PANEL = "app.use(debugPanel());\n"
NO_PANEL = edit(PANEL, "")
PANEL_MOVED = NO_PANEL + PANEL


@pytest.mark.parametrize(
    ("sides", "who"), [((NO_PANEL, PANEL_MOVED), "the fork"), ((PANEL_MOVED, NO_PANEL), "upstream")]
)
def test_a_clean_merge_that_brings_back_a_removed_line_by_a_move_is_vetoed(fork, sides, who):
    [veto] = fork.one_file("app.js", BASE, *sides).plan().vetoes
    assert veto["message"].startswith(f"{who} removed `app.use(debugPanel());`, and it is back because")


def test_a_line_removed_from_a_function_that_the_other_side_moved_must_stay_out(fork):
    function = BASE[BASE.index("function") : BASE.index("const version")]
    filler = lines("step", 12).replace("\n", ";\n")
    base, moved = BASE + filler, edit(function, "") + filler + function
    fork.one_file("app.js", base, edit('  log("starting");\n', "", text=base), moved).merge_by_hand({"app.js": moved})
    [veto] = fork.json("verify").vetoes
    assert "starting" in veto["message"]


def test_a_moved_line_that_the_mover_has_a_new_use_for_is_a_warning(fork):
    limit = "const limit = 10;\n"
    result = fork.one_file("app.js", BASE, edit(limit, ""), edit(limit, "") + limit + "throttle(limit);\n").plan()
    assert (result.status, len(result.warnings)) == (0, 1)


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


def test_a_dependency_that_sorting_brings_back_is_vetoed(fork):
    names = ("zod a b c d", "a b c d", "a b c d zod")
    fork.one_file("package.json", *(json.dumps(dict.fromkeys(text.split(), "1"), indent=2) for text in names))
    [veto] = fork.plan().vetoes
    assert "zod" in veto["message"]


def test_a_common_line_in_code_that_both_removed_did_not_move(fork):
    old, new = (f"def {name}():\n    raise NotImplementedError\n" for name in ("legacy", "export"))
    fork.one_file("a.py", old + lines("x"), lines("x"), lines("x") + new)
    assert fork.plan().report["findings"] == []


def test_a_setting_that_is_now_under_another_key_is_a_warning(fork):
    text = "web:\n  image: web\n{}  port: 80\ndb:\n  image: pg\n  user: pg\n{}"
    always = "  restart: always\n"
    result = fork.one_file("a.yaml", text.format(always, ""), text.format("", ""), text.format("", always)).plan()
    assert (result.status, len(result.warnings)) == (0, 1)


def test_an_import_that_sorting_brings_back_is_a_warning(fork):
    names = ("zod a b c d", "a b c d", "a b c d zod")
    result = fork.one_file("a.py", *("".join(f"import {name}\n" for name in text.split()) for text in names)).plan()
    assert (result.status, len(result.warnings)) == (0, 1)


def test_a_moved_line_that_the_other_side_only_laid_out_anew_is_no_finding(fork):
    assert verify(fork, edit("(debugPanel())", "(\n  debugPanel(),\n)"), PANEL_MOVED, PANEL_MOVED).vetoes == []


def test_a_moved_line_is_vetoed_though_the_mover_has_new_uses_of_its_common_names(fork):
    [veto] = fork.one_file("app.js", BASE, NO_PANEL, PANEL_MOVED + "app.use(cors());\n").plan().vetoes
    assert "debugPanel" in veto["message"]


def test_a_patch_that_upstream_took_and_put_back_is_not_superseded(fork):
    picked = edit("debugPanel", "statusPanel")
    fork.one_file("app.js", BASE, picked, picked)
    fork.commit_upstream({"app.js": FIX})
    fork.merge_by_hand({"app.js": FIX})
    [veto] = fork.json("verify").vetoes
    assert "statusPanel" in veto["message"]


def test_a_lost_edit_to_a_moved_line_is_told_once(fork):
    [veto] = verify(fork, edit("debugPanel", "statusPanel"), PANEL_MOVED, PANEL_MOVED).vetoes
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


def test_a_line_that_both_sides_moved_is_a_warning(fork):
    [warning] = fork.one_file("app.js", BASE, PANEL + NO_PANEL, PANEL_MOVED).plan().warnings
    assert "twice, on lines 1 and 12" in warning["message"]


def test_a_lost_comment_is_a_warning(fork):
    result = verify(fork, "// see the runbook\n" + BASE, FIX, FIX)
    assert (result.status, len(result.warnings)) == (0, 1)


def test_a_third_value_is_a_warning(fork):
    result = verify(fork, edit("= 10", "= 20"), edit("= 10", "= 30"), edit("= 10", "= 25"))
    assert result.status == 0
    assert result.warnings


def test_an_edit_that_misses_the_other_sides_copy_is_a_warning(fork):
    copied = edit("app.listen(port, host)", "app.listen(port, host, 5)") + "return app.listen(port, host);\n"
    ours = edit("app.listen", "this.listen")
    [warning] = verify(fork, ours, copied, edit("app.listen", "this.listen", text=copied)).warnings
    assert warning["line"] == 12


def test_an_id_outlives_edits_nearby(fork):
    [before] = verify(fork, ADDS, FIX, FIX).vetoes
    fork.write({"app.js": "\n\n" + FIX})
    fork.git("commit", "-a", "--amend", "--no-edit")
    [after] = fork.json("verify").vetoes
    assert (after["id"], after["line"]) == (before["id"], before["line"] + 2)


def test_code_moved_to_another_file_is_kept(fork):
    fork.one_file("app.js", BASE, ADDS, FIX).merge_by_hand({"app.js": FIX, "own.js": "app.use(sso());\n" + AUDIT})
    assert fork.json("verify").vetoes == []


LOAD = "def load(path):\n    data = read(path)\n    rows = parse(data)\n    rows.sort()\n    return rows\n"
STAYS = "def stays():\n    return 1\n"


def move_and_edit(fork, mover, edited):
    moved, changed = {"app.py": STAYS, "disk.py": LOAD}, {"app.py": edited + STAYS}
    fork.build({"app.py": LOAD + STAYS}, *((moved, changed) if mover == "fork" else (changed, moved)))


@pytest.mark.parametrize("mover", ["fork", "upstream"])
@pytest.mark.parametrize(
    ("old", "new", "named"),
    [("read(path)", "read(safe(path))", "safe(path)"), ("    rows.sort()\n", "", "back in disk.py")],
)
@pytest.mark.parametrize("follows", [False, True])
def test_a_change_must_follow_its_code_to_another_file(fork, mover, old, new, named, follows):
    edited = LOAD.replace(old, new)
    move_and_edit(fork, mover, edited)
    fork.merge_by_hand({"app.py": STAYS, "disk.py": edited if follows else LOAD})
    assert [named in veto["message"] for veto in fork.json("verify").vetoes] == ([] if follows else [True])


@pytest.mark.parametrize(
    "result",
    [
        {"NOTES.md": "    check(rows, schema, strict=True)\n"},
        {"disk.py": LOAD.replace("    rows.sort", "    check(rows, schema, strict=False)\n    rows.sort")},
    ],
)
def test_a_line_in_a_document_or_with_another_flag_is_no_port(fork, result):
    move_and_edit(
        fork, "upstream", LOAD.replace("    rows.sort", "    check(rows, schema, strict=True)\n    rows.sort")
    )
    fork.merge_by_hand({"app.py": STAYS} | result)
    assert [veto["path"] for veto in fork.json("verify").vetoes] == ["app.py"]


def test_an_edit_to_a_like_line_in_another_file_is_no_port(fork):
    checked = LOAD.replace("    rows.sort", "    check(rows, schema, limit)\n    rows.sort")
    fork.build({"app.py": LOAD, "disk.py": LOAD}, {"app.py": checked, "disk.py": checked}, {"new.py": STAYS})
    fork.merge_by_hand({"app.py": LOAD, "disk.py": checked.replace("schema, limit", "limit, schema")})
    assert {veto["path"] for veto in fork.json("verify").vetoes} == {"app.py", "disk.py"}


def migrate(fork, own):
    """Upstream moves two files from `store.state` in one module to `prefs.now` in another."""
    old = "import { store } from './store/main.js';\nshow(store.state.%s);\n"
    new = "import { prefs } from './prefs.js';\nshow(prefs.now.%s);\n"
    base = {"a.js": old % "theme", "b.js": old % "size", "c.js": "import { log } from './util/log.js';\nlog(1);\n"}
    upstream = {"a.js": new % "theme", "b.js": new % "size", "c.js": "import { log } from './util.js';\nlog(1);\n"}
    return fork.build(base, {"own.js": own}, upstream)


@pytest.mark.parametrize(
    ("own", "result", "is_vetoed"),
    [
        ("if (store.state.brand) paint();\n", "if (prefs.now.brand) paint();\n", False),
        ("if (store.state.brandColor) paint();\n", "if (prefs.now['brand.color']) paint();\n", False),
        ("if (store.state.brand) paint();\n", "if (prefs.now.theme) paint();\n", True),
        ("if (!store.state.brand) paint();\n", "if (prefs.now.brand) paint();\n", True),
        ("if (!store.state.brand && paid) paint();\n", "if (prefs.now.brand && !paid) paint();\n", True),
        ("paint(store.state.brand - 1);\n", "paint(prefs.now.brand + 1);\n", True),
        ("if (store.state.brand) paint();\n", "if (cache.last.brand) paint();\n", True),
        ("import { log } from './util/log.js';\nlog(2);\n", "import { log } from './util.js';\nlog(2);\n", False),
        ("import { log } from './util/log.js';\nlog(2);\n", "import { log } from './mock.js';\nlog(2);\n", True),
    ],
)
def test_the_forks_code_may_follow_upstreams_migration(fork, own, result, is_vetoed):
    migrate(fork, own).merge_by_hand({"own.js": result})
    assert any(veto["scanner"] == "three_way_diff" for veto in fork.json("verify").vetoes) == is_vetoed


@pytest.mark.parametrize(("own", "is_vetoed"), [("note.value.id", False), ("note.author.id", True)])
def test_a_member_may_go_where_upstream_dropped_it_too(fork, own, is_vetoed):
    base = "show(note.value.text, big);\nwait();\nsend(note.value.id, now);\n"
    fork.build({"a.js": base}, {"own.js": f"audit({own}, user);\n"}, {"a.js": base.replace(".value", "")})
    fork.merge_by_hand({"own.js": "audit(note.id, user);\n"})
    assert bool(fork.json("verify").vetoes) == is_vetoed


@pytest.mark.parametrize(("parameters", "is_vetoed"), [("body, to", False), ("to, body, cc=None", True)])
def test_arguments_may_change_places_with_upstreams_parameters(fork, parameters, is_vetoed):
    mail = "def send(%s):\n    post(to, body)\n"
    fork.build({"mail.py": mail % "to, body"}, {"own.py": "send(admin, report)\n"}, {"mail.py": mail % parameters})
    fork.merge_by_hand({"own.py": "send(report, admin)\n"})
    assert any(veto["scanner"] == "three_way_diff" for veto in fork.json("verify").vetoes) == is_vetoed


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


BLOCK = "    total = measure(start, end)\n    if total > limit:\n        report(total, limit)\n"
PROPERTY = "    @property\n    def size(self):\n        pass\n"
TWICE_OVER = {
    "a function": ("a.py", "|" + lines("a") + "|", "def f():\n    return 1\n", "def f(x):\n    return x\n", "`f`"),
    "a member": ("a.ts", "interface I {\n|  a: 1;\n  b: 1;\n|}\n", "  n: string;\n", "  n?: number;\n", "`n`"),
    "a key": ("a.yaml", "|a: 1\nb: 1\n|", "n: 1\n", "n: 2\n", "`n`"),
    "a number": ("a.proto", "enum E {\n|  A = 1;\n  B = 2;\n|}\n", "  X = 3;\n", "  Y = 3;\n", "number 3"),
    "a flag": ("a.py", "|F_A = 1\nF_B = 2\n|", "F_X = 4\n", "F_Y = 4\n", "number 4"),
    "a block": ("a.py", "def f():\n|    a()\n    b()\n|", BLOCK, BLOCK, "twice"),
    "an imported name": ("a.py", "|import m\nimport n\n|", "from a import C\n", "from b import C\n", "`C`"),
    "a signature": ("A.java", "class A {\n|  int a;\n  int b;\n|}\n", "void f(T x){}\n", "void f(T y){}\n", "`f`"),
    "broken syntax": ("a.py", "f(\n|    a=1,\n    b=2,\n|)\n", "    n=1,\n", "    n=2,\n", "valid python"),
}  # fmt: skip
LAWFUL = {
    "overloads": ("A.java", "class A {\n|  int a;\n  int b;\n|}\n", "  void f(int x) {}\n", "  void f(String x) {}\n"),
    "a setter": ("a.py", "class A:\n|    a = 1\n    b = 2\n|", PROPERTY, PROPERTY.replace("property", "size.setter")),
    "#ifdef twins": ("a.c", "|int a;\nint b;\n|", "#ifdef A\nvoid f() {}\n#endif\n", "#ifdef B\nvoid f() {}\n#endif\n"),
    "cfg twins": ("a.rs", "|fn a() {}\nfn b() {}\n|", "#[cfg(unix)]\nfn f() {}\n", "#[cfg(windows)]\nfn f() {}\n"),
    "another class": ("a.py", "class A:\n|    a = 1\nclass B:\n    b = 1\n|", "    n = 1\n", "    n = 2\n"),
    "one block in two functions": ("a.py", "def f():\n|    a()\ndef g():\n    b()\n|", BLOCK, BLOCK),
}  # fmt: skip


@pytest.mark.parametrize("case", TWICE_OVER)
def test_what_git_cleanly_doubles_or_breaks_is_a_veto(fork, case):
    *sides, named = TWICE_OVER[case]
    [veto] = clean_merge(fork, *sides).vetoes
    assert (veto["scanner"], named in veto["message"]) == ("three_way_diff", True)


@pytest.mark.parametrize("case", LAWFUL)
def test_what_may_be_there_twice_is_no_finding(fork, case):
    assert clean_merge(fork, *LAWFUL[case]).report["findings"] == []


def test_each_link_of_a_very_deep_chain_is_a_scope_of_its_own(fork):
    link = '  .add("step {0}", (self) => {{\n    const place = self.place();\n    return make(place, {0});\n  }})\n'
    chain = "steps\n|" + "".join(map(link.format, range(400))).replace('  .add("step 9"', '|  .add("step 9"')
    assert clean_merge(fork, "a.js", chain, link.format("a"), link.format("b")).warnings == []


@pytest.mark.parametrize(
    ("name", "ours", "named"),
    [
        ("a.py", "class A:\n    x = 1\n    def save(self):\n        pass\n", "method `save` in `A`"),
        ("a.py", "@login_required\nclass A:\n    x = 1\n", "decorator"),
        ("a.py", 'class A:\n    x = 1\napi.add_resource(B, "/b")\n', "route `/b`"),
        ("a.yaml", "class A:\n    proxy: on\n    x: 1\n", "key `proxy: on` in `A`"),
    ],
)
def test_a_loss_is_named_in_the_users_terms(fork, name, ours, named):
    base = "class A:\n    x = 1\n" if name == "a.py" else "class A:\n    x: 1\n"
    clean(fork, {name: base}, {name: ours}).merge_by_hand({name: base})
    assert named in fork.json("verify").vetoes[0]["message"]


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
        fork.git("update-index", "--add", "--cacheinfo", f"160000,{digit * 40},sub")
        fork.git("commit", "-qm", "Pin")

    clean(fork)
    pin("1")
    fork.git("checkout", "-qB", "upstream")
    pin("2")
    fork.git("checkout", "-q", "main")
    fork.git("merge", "--no-ff", "--no-commit", "upstream")
    pin("1")
    assert "submodule" in fork.json("verify").vetoes[0]["message"]


def test_removing_what_both_sides_have_is_a_veto(fork):
    result = verify(fork, ADDS, FIX, edit("const limit = 10;\n", "", text=BOTH))
    assert (result.status, "limit" in result.vetoes[0]["message"]) == (1, True)


def test_a_line_that_a_side_only_restyled_must_not_vanish(fork):
    result = verify(fork, edit('"1.0.0"', "'1.0.0'"), FIX, edit('const version = "1.0.0";\n', "", text=FIX))
    assert "version" in result.vetoes[0]["message"]


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("a.c", "int x = a + b * c;", "int x = (a + b) * c;"),
        ("a.py", "if a:\n    x()\ny()", "if a:\n    x()\n    y()"),
        ("a.yaml", "v: 3.10", 'v: "3.10"'),
        ("a.js", "use(a);\nuse(auth);", "use(auth);\nuse(a);"),
    ],
)
def test_a_change_that_leaves_every_word_as_it_was_can_be_lost_too(fork, name, old, new):
    theirs = f"{old}\n\nend(2)\n"
    fork.one_file(name, f"{old}\n\nend(1)\n", f"{new}\n\nend(1)\n", theirs).merge_by_hand({name: theirs})
    assert len(fork.json("verify").vetoes) == 1


def test_one_name_in_two_files_of_a_go_package(fork):
    helper = "package a\n\nfunc Helper() {}\n"
    clean(fork, {}, {"own.go": helper, "own_linux.go": helper + "\n"}, {"new.go": helper + "// Theirs.\n"})
    [veto] = fork.plan().vetoes
    assert "`Helper`" in veto["message"]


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
