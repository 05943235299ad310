"""A patch is offered only if the file parses, the finding goes and no new one comes."""

import pytest
from support import clean, lines

SETTINGS = [
    ("settings.py", "DEBUG = False\n%sNAME = 'app'\n", "TIMEOUT = %s\n"),
    ("app.yaml", "server:\n%s  name: app\nclient:\n  timeout: 5\n", "  timeout: %s\n"),
    ("app.json", '{\n%s  "name": "app"\n}\n', '  "timeout": %s,\n'),
    ("conf.go", "package conf\n\nconst (\n%s\tName = `app`\n)\n", "\tTimeout = %s\n"),
    ("run.lua", "function run()\n%s  start()\nend\n", "  local timeout = %s\n"),
    ("env.sh", "set -e\r\n%sstart\r\n", "export TIMEOUT=%s\r\n"),
]


def offered(fork, tmp_path, *command):
    out = tmp_path / "out"
    result = fork.json(*command, "--output", out)
    assert result.report["findings"]
    patches = sorted(out.glob("patches/*"))
    assert (".patch" in (out / "report.html").read_text()) == bool(patches)
    return patches


@pytest.mark.parametrize("old", [30, None])
@pytest.mark.parametrize(("name", "text", "line"), SETTINGS)
def test_an_audit_puts_a_lost_value_in_place_of_its_rival(fork, tmp_path, name, text, line, old):
    base, ours, theirs = (text % (line % value if value else "") for value in (old, 60, 15))
    fork.one_file(name, base, ours, theirs).merge_by_hand({name: theirs})
    fork.git("apply", *offered(fork, tmp_path, "audit"))
    assert fork.read(name) == ours


@pytest.mark.parametrize(("name", "text", "line"), SETTINGS)
def test_no_patch_trades_one_sides_loss_for_the_others(fork, tmp_path, name, text, line):
    base, ours, theirs = (text % (line % value) for value in (30, 60, 15))
    fork.one_file(name, base, ours, theirs).merge_by_hand({name: theirs})
    assert offered(fork, tmp_path, "verify") == []


def test_two_edits_of_a_line_are_combined(fork, tmp_path):
    call = "function run() {\n  connect(%shost, port%s);\n}\n"
    fork.one_file("a.js", call % ("", ""), call % ("", ", proxy"), call % ("context, ", ""))
    fork.merge_by_hand({"a.js": call % ("context, ", "")})
    fork.git("apply", *offered(fork, tmp_path, "verify"))
    assert fork.read("a.js") == call % ("context, ", ", proxy")
    fork.git("commit", "-a", "--amend", "--no-edit")
    assert fork.json("verify").report["findings"] == []


def test_each_loss_of_a_file_has_its_own_patch(fork, tmp_path):
    ours = lines("a", 30, l3="a_3 = 3\nfirst_hook()", l20="a_20 = 20\nsecond_hook()")
    theirs = lines("a", 30, l30="last()")
    fork.one_file("a.py", lines("a", 30), ours, theirs).merge_by_hand({"a.py": theirs})
    fork.git("apply", *offered(fork, tmp_path, "verify"))
    assert fork.read("a.py") == ours.replace("a_30 = 30", "last()")


@pytest.mark.parametrize("command", ["verify", "audit"])
@pytest.mark.parametrize(
    ("name", "start", "function", "own"),
    [
        ("a.go", "package a\n\n", "func old() {\n\tprepare()\n%s\tfinish()\n}\n", "\tcheckLicence()\n"),
        ("a.py", "import os\n\n", "def old():\n    prepare()\n%s    finish()\n", "    check_licence()\n"),
    ],
)
def test_a_line_whose_function_is_gone_gets_no_patch(fork, tmp_path, command, name, start, function, own):
    fork.one_file(name, start + function % "", start + function % own, start).merge_by_hand({name: start})
    assert offered(fork, tmp_path, command) == []


def test_a_block_comes_back_with_its_brackets_where_later_work_changed_the_place(fork, tmp_path):
    text = "package a\n\nfunc run() {\n\t%s()\n%s\tfinish()\n}\n"
    block = "\tif licence.Expired() {\n\t\tpanic(licence)\n\t}\n"
    clean(fork, {"a.go": text % ("prepare", "")}, {"a.go": text % ("prepare", block)})
    fork.merge_by_hand({"a.go": text % ("prepare", "")})
    fork.commit({"a.go": text % ("setUp", "")})
    fork.git("apply", *offered(fork, tmp_path, "audit"))
    assert block in fork.read("a.go")


def test_no_patch_restores_a_call_that_no_longer_fits(fork, tmp_path):
    app = "from mail import send\n" + lines("app")
    base = {"mail.py": "def send(to):\n    pass\n", "app.py": app, "b.py": lines("b")}
    ours = {"app.py": app + "send(admin)\n", "b.py": lines("b") + "our_hook()\n"}
    fork.build(base, ours, {"mail.py": "def send(to, body):\n    pass\n"})
    fork.merge_by_hand({"app.py": app, "b.py": lines("b")})
    [patch] = offered(fork, tmp_path, "verify")
    assert "+our_hook()" in patch.read_text()


def test_a_copy_that_went_its_own_way_gets_no_patch_with_markers(fork):
    copy = lines("original", l3="ours = 3")
    clean(fork, {"a.txt": lines("original")}, {"our/a.txt": copy}, {"a.txt": lines("original", l3="fixed = 3")})
    assert [warning["patch"] for warning in fork.plan().warnings] == [None]


def test_a_copy_may_take_upstreams_change_and_lose_nothing_else(fork):
    fixed = lines("original", l3="validate(everything)")
    clean(fork, {"a.rb": lines("original")}, {"our/a.rb": lines("original") + "our_hook()\n"}, {"a.rb": fixed})
    assert "+validate(everything)" in fork.plan().warnings[0]["patch"]
    fork.merge_by_hand({"our/a.rb": fixed})
    [finding] = fork.json("verify").report["findings"]
    assert "our_hook" in finding["message"]


def test_lost_lines_get_a_patch_though_their_finding_also_tells_of_a_removal(fork, tmp_path):
    ours = lines("a", 30, l3="a_3 = 3\nour_hook()").replace("a_20 = 20\n", "")
    theirs = lines("a", 30, l30="last()")
    fork.one_file("a.py", lines("a", 30), ours, theirs).merge_by_hand({"a.py": theirs})
    fork.git("apply", *offered(fork, tmp_path, "verify"))
    assert "a_3 = 3\nour_hook()\n" in fork.read("a.py")
