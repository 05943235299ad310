"""What an answer drops, and whether one side contains the other's change."""

import pytest
import yaml

from merge_system.plan.containment import Containment, TextInFile


def drops(fork):
    fork.run("upstream")
    [question] = yaml.safe_load(fork.sheet.read_text())["questions"]
    return question["drops"]


@pytest.mark.parametrize(
    ("name", "text", "old", "edited"),
    [
        ("a.py", "def run():\n    start()\n%s    stop()\n", "    report(usage)\n", "    report(usage, host)\n"),
        ("a.yaml", "app:\n  name: shop\n%s  port: 80\n", "  report: weekly\n", "  report: daily\n"),
    ],
)
def test_taking_an_edit_of_a_removed_line_drops_the_removal(fork, name, text, old, edited):
    fork.one_file(name, text % old, text % "", text % edited)
    assert drops(fork)["upstream"] == f"the fork's removal of 1 line: `{old.strip()}`"


def test_an_answer_does_not_drop_a_change_that_it_has_in_another_layout(fork):
    text = "function run() {\n  %s\n  wait(%d);\n}\n"
    fork.one_file("a.js", text % ("log();", 1), text % ("log('on');", 2), text % ('log("on")', 3))
    assert drops(fork)["upstream"] == "the fork's 1 line: `wait(2);`"


def test_an_answer_drops_a_comment(fork):
    fork.one_file("a.py", "x = 1\n", "# Ask legal first.\nx = 2\n", "x = 3\n")
    assert drops(fork)["upstream-file"].startswith("the fork's 2 lines: `# Ask legal first.")


def holds(path, frame, *texts):
    return Containment(path).holds(*(TextInFile((frame % text).encode(), text.encode()) for text in texts))


PYTHON = "def run():\n    start()\n%s"
GO = "package a\n\nfunc run() {\n%s}\n"


@pytest.mark.parametrize(
    ("path", "frame", "base", "changed", "other"),
    [
        ("a.py", PYTHON, "", "    audit(x)\n", "    log(x)\n    audit(x)\n"),
        ("a.go", GO, "\told()\n", "\t// Why.\n\taudit(x)\n", "\tlog(x)\n\t// Why.\n\taudit(x)\n"),
        ("a.md", "# News\n\n%s", "", "- Our fix\n", "- Their fix\n- Our fix\n"),
    ],
)
def test_a_change_among_more_lines_is_contained(path, frame, base, changed, other):
    assert holds(path, frame, base, changed, other)


@pytest.mark.parametrize(
    ("path", "frame", "base", "changed", "other"),
    [
        ("a.py", PYTHON, "", "    audit(x)\n", "def other():\n    audit(x)\n"),
        ("a.toml", "[server]\nport = 1\n%s", "", "debug = true\n", "[client]\ndebug = true\n"),
        ("a.md", "# News\n\n%s", "", "- Our fix\n", "# Plans\n- Our fix\n"),
        ("a.py", PYTHON, "    pay(x)\n", "    check(x)\n    pay(x)\n", "    pay(x)\n    check(x)\n    log(x)\n"),
        ("a.go", GO, "\tpay(x)\n", "\tpay(x)\n\tcheck(x)\n", "\tcheck(x)\n\tpay(x)\n\tlog(x)\n"),
        ("a.go", GO, "", "\t// Why.\n\taudit(x)\n", "\t// Why.\n\tlog(x)\n\taudit(x)\n"),
        ("a.go", GO, "", "\t// Why.\n\taudit(x)\n", "\tlog(x)\n\taudit(x)\n"),
        ("a.go", GO, "\ttrack(x)\n", "\taudit(x)\n", "\taudit(x)\n\tgo track(x, host, port, time.Now())\n"),
    ],
)
def test_a_change_under_another_owner_or_in_another_order_or_in_part_is_not(path, frame, base, changed, other):
    assert not holds(path, frame, base, changed, other)


TOML = '[[bin]]\nname = "a"\n%spath = "x"\n'
JSON = '[\n  {\n    "name": "a",\n%s    "port": 1\n  }\n]\n'
ADMIN = '    "admin": true,\n'
NEXT_OBJECT = '    "port": 1\n  },\n  {\n    "name": "b",\n'


@pytest.mark.parametrize(
    ("path", "frame", "changed", "other"),
    [
        ("a.toml", TOML, "test = false\n", '\n[[bin]]\nname = "b"\ntest = false\n'),
        ("a.toml", '[[bin]]\n%sname = "a"\n', "test = false\n", 'test = false\nname = "b"\n\n[[bin]]\n'),
        ("a.json", JSON, ADMIN, NEXT_OBJECT + ADMIN),
        ("a.json", '[\n  {\n%s    "name": "a"\n  }\n]\n', ADMIN, ADMIN + '    "name": "b"\n  },\n  {\n'),
        ("a.js", "users = " + JSON, ADMIN, NEXT_OBJECT + ADMIN),
        ("a.yaml", "users:\n  - name: a\n%s", "    admin: true\n", "  - name: b\n    admin: true\n"),
    ],
)
def test_a_like_change_to_another_record_of_a_list_is_not_contained(path, frame, changed, other):
    assert not holds(path, frame, "", changed, other)


@pytest.mark.parametrize(
    ("path", "frame", "changed", "other"),
    [
        ("a.toml", TOML + '\n[[bin]]\nname = "b"\n', "test = false\n", "doc = false\ntest = false\n"),
        ("a.toml", '[[bin]]\nname = "a"\n%s', "test = false\n", 'test = false\n\n[[bin]]\nname = "b"\n'),
        ("a.json", JSON, ADMIN, '    "guest": false,\n' + ADMIN),
    ],
)
def test_a_change_to_the_same_record_is_contained(path, frame, changed, other):
    assert holds(path, frame, "", changed, other)
