"""The runner and the verdict, with a small checker that reports each line that holds BAD."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from merge_system.scanners.gates.baseline import Baseline
from support import Executable, Link, clean, conflicted, gated, in_shell, lines, require, require_posix

from merge_system.config.settings import Config
from merge_system.git.objects import Blobs
from merge_system.plugin import Problem, ScanContext

CHECK = {"name": "check", "command": "! grep -rnH BAD $PWD --include='*.py'", "parser": "regex"}
CHECK["pattern"] = r"^(?P<path>[^:\n]+):(?P<line>\d+):.*?(?P<message>BAD\w*)"


def gate_vetoes(result):
    return [veto for veto in result.vetoes if veto["scanner"] == "gates"]


def counting(name, log, then="true", **more):
    return {"name": name, "command": f"echo {name} >> {shlex.quote(str(log))}; {then}", **more}


def function(name, body):
    return f"def {name}():\n    {body}\n\n\n"


@pytest.mark.parametrize(("parser", "name"), [("jest", "json/output.json"), ("junit_xml", "junit/output.xml")])
def test_a_report_that_vitest_5_only_names_is_read(fork, parser, name):
    test = {"ancestorTitles": [], "title": "adds", "status": "passed"}
    file = {"name": "a.test.js", "status": "passed", "assertionResults": [test]}
    reports = {
        "jest": json.dumps({"success": True, "numFailedTests": 0, "testResults": [file]}),
        "junit_xml": '<testsuite><testcase name="adds"/></testsuite>',
    }
    kind = name.partition("/")[0]
    script = f"mkdir -p .vitest/{kind}; cp recorded .vitest/{name}\n"
    script += f"echo {kind.upper()} report written to $PWD/.vitest/{name}"
    gate = {"name": "vitest", "command": "sh vitest.sh", "parser": parser}
    result = clean(fork, {"recorded": reports[parser], "vitest.sh": script}, gated(gate)).plan("--gates")
    assert (result.status, result.report["findings"], result.report["unchecked"]) == (0, [], [])


def test_old_errors_pass_though_their_lines_move_and_their_file_is_renamed(fork):
    old = lines("old", 30, l20="x = BAD")
    clean(fork, {"old.py": old}, gated(CHECK), {"old.py": None, "new/name.py": "import os\n\n" + old})
    result = fork.json("upstream")
    assert (result.status, len(fork.parents)) == (0, 2)
    assert result.report["scanners"]["gates"] == "nothing new in check (1 old problem)"


@pytest.mark.parametrize(
    ("after", "line"),
    [
        (function("f", "return BAD") + function("g", "return BAD"), 6),
        (function("g", "return BAD") + function("f", "return BAD"), 2),
        (function("f", "return 1") + function("g", "return BAD"), 6),
        (function("f", "return BAD_OTHER"), 2),
    ],
    ids=["second instance", "second instance above", "one fixed and its twin added", "one for another"],
)
def test_one_more_error_is_a_veto(fork, after, line):
    clean(fork, {"m.py": function("f", "return BAD")}, gated(CHECK), {"m.py": after})
    [veto] = gate_vetoes(fork.plan("--gates"))
    assert (veto["path"], veto["line"]) == ("m.py", line)
    assert "upstream has by itself" in veto["message"]
    assert "Upstream work" in veto["cause"]


@pytest.mark.parametrize(
    "theirs",
    [
        {"m.py": function("renamed", "return BAD") + function("g", "pass")},
        {"m.py": function("f", "return  BAD  # noted") + function("g", "pass")},
        {"m.py": function("g", "pass") + function("f", "return BAD")},
        {"m.py": function("g", "pass"), "other.py": "import m\n" + function("f", "return BAD")},
    ],
    ids=["function renamed", "line edited", "moved in the file", "moved to another file"],
)
def test_an_error_that_only_moved_is_not_new(fork, theirs):
    clean(fork, {"m.py": function("f", "return BAD") + function("g", "pass")}, gated(CHECK), theirs)
    assert not gate_vetoes(fork.plan("--gates"))


@given(st.lists(st.integers(0, 20), max_size=8), st.sets(st.integers(0, 19), max_size=6), st.integers(0, 2))
def test_inserted_lines_make_no_error_new_and_each_added_one_counts(places, bad, added):
    before = [b"BAD" if number in bad else b"line%d" % number for number in range(20)]
    after = [*before, *[b"BAD"] * added]
    for place in places:
        after.insert(place, b"inserted")
    blobs = Blobs(None)
    old, new = ({"a": blobs.add(b"\n".join(text))} for text in (before, after))
    context = ScanContext(Config(), old, old, new, new, {}, [], frozenset(), {}, blobs, {})
    errors = ([Problem("bad", "a", n) for n, line in enumerate(text, 1) if line == b"BAD"] for text in (before, after))
    assert len(Baseline(context, "fork", ".").new_among(*errors)) == added


@pytest.mark.parametrize(
    ("gate", "said"),
    [
        ({"command": "no-such-program --check"}, "was not found"),
        ({"command": "sleep 30", "timeout": 0.2}, "timed out after 0.2 s"),
        ({"command": "kill -SEGV $$"}, "crashed, with SIGSEGV"),
        ({"command": "echo gibberish; exit 3", "parser": "mypy"}, "does not pass"),
        ({"command": "exit 1"}, "The fork alone fares no better"),
        ({"command": "true", "setup": "exit 4"}, "set-up failed with status 4"),
        ({"command": "true", "link": ["node_modules"]}, "node_modules, which it links, is not in your checkout"),
        ({"command": "true", "folder": "web"}, "no folder web"),
        ({"command": "true", "report": ["app.py"]}, "wrote no app.py"),
    ],
    ids=range(9),
)
def test_a_gate_that_cannot_judge_is_a_veto(fork, gate, said):
    before = clean(fork, ours=gated({"name": "g", **gate})).head
    [veto] = gate_vetoes(fork.json("upstream"))
    assert said in veto["message"]
    assert fork.git("commit", "--no-edit", check=False).returncode
    assert fork.head == before


def test_an_unknown_parser_is_an_error_and_changes_nothing(fork):
    clean(fork, ours=gated({"name": "g", "command": "true", "parser": "mypie"}))
    result = fork.run("upstream")
    assert (result.status, fork.git("status", "--porcelain")) == (2, "")
    assert "Did you mean 'mypy'" in result.err


def test_a_gate_is_named_first_sees_no_secret_and_leaves_the_repository_alone(fork, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "secret")
    monkeypatch.setenv("WANTED", "yes")
    command = "env; git describe --tags; git status --short; rm app.py; git branch made; touch litter"
    clean(fork, ours=gated({"name": "g", "command": command, "env": ["WANTED", "SET=here"]})).git("tag", "v1")
    before = fork.contents(with_git=True)
    result = fork.plan("--gates")
    assert fork.contents(with_git=True) == before
    assert f"Gate g, on the result: `{command}`" in result.err
    log = Path(result.report["logs"][0]["path"]).read_text()
    assert {"WANTED=yes", "SET=here"} <= set(log.splitlines())
    assert "secret" not in log.replace(str(fork.path.parent.name), "")
    assert log.splitlines()[-1].startswith("v1-")


def test_only_the_forks_config_names_commands(fork, tmp_path):
    clean(fork, theirs=gated(counting("theirs", tmp_path / "ran")))
    fork.run("upstream")
    fork.run("answer", ".merge/config.yaml", "upstream-file")
    assert fork.run("resume").status == 0
    assert fork.run("verify").status == 0
    assert not (tmp_path / "ran").exists()


def test_no_gates_and_audit_run_none(fork, tmp_path):
    conflicted(fork, ours=gated(counting("g", tmp_path / "ran", "false")))
    fork.run("upstream", "--no-gates")
    fork.run("answer", "app.py", "fork")
    result = fork.json("resume")
    assert result.status == 0
    assert result.report["unchecked"] == [
        {"path": "", "scanner": "gates", "reason": "gate g: skipped, with --no-gates"}
    ]
    assert fork.json("audit", "--upstream", "upstream").report["syncs"] == 1
    assert not (tmp_path / "ran").exists()
    assert gate_vetoes(fork.json("verify"))


def test_gates_wait_for_answers_and_then_hold_the_commit(fork):
    conflicted(fork, ours=gated(CHECK), theirs={"new.py": "total = price(BAD)\n"})
    assert "waits for the answers" in fork.run("upstream").out
    assert gate_vetoes(fork.json("answer", "app.py", "fork"))
    assert fork.unmerged == {"new.py"}
    assert gate_vetoes(fork.json("status"))
    fork.write({"new.py": "total = price(B_AD)\n"})
    assert "has not run on this result" in fork.run("status").out
    # The gate now passes, but the edit has replaced a word of upstream's.
    [veto] = fork.json("resume").vetoes
    assert (veto["scanner"], veto["path"]) == ("three_way_diff", "new.py")
    fork.run("waive", veto["id"], "--reason", "Our check forbids that name")
    assert fork.run("resume").status == 0


def test_cheap_gates_go_first_and_resume_goes_on_from_the_one_that_failed(fork, tmp_path):
    log, fixed = tmp_path / "ran", tmp_path / "fixed"
    gates = [
        counting("smoke", log, "test -f built", stage="smoke"),
        counting("build", log, "touch built", stage="build"),
        counting("tests", log, f"test -f {fixed} || ! grep -q upstream_clean app.py", stage="test"),
        counting("lint", log),
    ]
    result = clean(fork, ours=gated(*gates)).json("upstream")
    assert log.read_text().split() == ["lint", "tests", "tests"]
    assert [item["reason"] for item in result.report["unchecked"]] == [
        "gate build: waits for the gate tests",
        "gate smoke: waits for the gate tests",
    ]
    log.unlink()
    fixed.touch()
    assert fork.run("resume").status == 0
    assert log.read_text().split() == ["tests", "build", "smoke"]


def test_a_smoke_test_has_its_build_though_that_passed_earlier(fork, tmp_path):
    smoke = {"name": "smoke", "command": f"test -f built -a -f {in_shell(tmp_path)}/fixed", "stage": "smoke"}
    clean(fork, ours=gated(smoke, {"name": "build", "command": "touch built", "stage": "build"}))
    assert fork.run("upstream").status == 1
    (tmp_path / "fixed").touch()
    assert fork.run("resume").status == 0


def test_a_baseline_runs_once(fork):
    clean(fork, {"old.py": "BAD\n"}, gated(CHECK))
    assert "on the fork" in fork.plan("--gates").err
    fork.commit_upstream({"more.py": "x = 1\n"})
    assert [line.partition(":")[0] for line in fork.plan("--gates").err.splitlines()] == ["Gate check, on the result"]


def test_a_waiver_lets_the_next_gate_run_and_travels_with_the_commit(fork, tmp_path, monkeypatch):
    clean(fork, ours=gated(CHECK, counting("next", tmp_path / "ran")), theirs={"a.py": "BAD\n", "b.py": "BAD\n"})
    assert len(gate_vetoes(fork.json("upstream"))) == 2
    assert fork.json("waive", "gate:check:upstream", "--reason", "theirs").report["verdict"] == "clear"
    assert (tmp_path / "ran").exists()
    assert fork.run("resume").status == 0
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "elsewhere"))
    assert fork.run("verify").status == 0


def test_a_gate_that_rewrites_files_does_not_fix_them_for_the_next(fork):
    clean(fork, ours=gated({"name": "fix", "command": "echo good > a.py"}, CHECK), theirs={"a.py": "BAD\n"})
    assert gate_vetoes(fork.plan("--gates"))


def test_an_edit_made_while_gates_run_is_not_overwritten(fork):
    clean(fork, ours=gated({"name": "g", "command": f"echo mine > {fork.path}/app.py"}))
    result = fork.run("upstream")
    assert (result.status, fork.read("app.py")) == (2, "mine\n")


def test_set_up_never_goes_through_a_link_and_workspace_links_lead_to_the_checkout(fork):
    gate = {"name": "g", "link": ["node_modules", "tools/node_modules"]}
    gate["setup"] = "mkdir -p tools/node_modules; touch tools/node_modules/installed"
    gate["command"] = "tool && grep -q new node_modules/@shop/lib/index.js && touch node_modules/litter"
    ignore = {".gitignore": "node_modules\n", "lib/index.js": "old\n"}
    clean(fork, ignore, gated(gate), {"lib/index.js": "new\n"})
    fork.write(
        {
            "node_modules/tool/run": Executable("#!/bin/sh\n"),
            "node_modules/.bin/tool": Link("../tool/run"),
            "node_modules/@shop/lib": Link("../../lib"),
            "tools/node_modules/own": "",
        }
    )
    before = fork.contents()
    assert fork.plan("--gates").status == 0
    assert fork.contents() == before


def test_a_link_in_the_tree_does_not_lead_a_gate_out_of_its_checkout(fork, tmp_path):
    (tmp_path / "outside").mkdir()
    gate = {"name": "g", "command": "touch made", "folder": "web"}
    clean(fork, ours=gated(gate), theirs={"web": Link(str(tmp_path / "outside"))})
    assert "leads out of the checkout" in gate_vetoes(fork.plan("--gates"))[0]["message"]
    assert not any((tmp_path / "outside").iterdir())


def test_a_submodule_is_there(fork, tmp_path):
    inner = clean(type(fork)(tmp_path / "inner"))
    clean(fork, ours=gated({"name": "g", "command": "test -f lib/app.py"}))
    fork.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(inner.path), "lib")
    fork.commit({})
    assert fork.plan("--gates").status == 0


def is_running(pid):
    state = subprocess.run([require("ps"), "-o", "state=", "-p", pid], capture_output=True, text=True).stdout.strip()
    return state not in ("", "Z")


@pytest.mark.parametrize("ending", [None, signal.SIGINT, signal.SIGTERM])
def test_no_child_or_checkout_outlives_a_time_out_or_an_interrupt(fork, tmp_path, ending):
    require_posix()
    note, temporary = tmp_path / "pid", tmp_path / "tmp"
    temporary.mkdir()
    command = f"sleep 300 & echo $! > {note}.new; mv {note}.new {note}; wait"
    clean(fork, ours=gated({"name": "g", "command": command, "timeout": 300 if ending else 1}))
    process = subprocess.Popen(
        [sys.executable, "-m", "merge_system", "upstream", "--dry-run", "--gates"],
        cwd=fork.path,
        env=os.environ | {"TMPDIR": str(temporary)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not note.exists() and process.poll() is None:
        time.sleep(0.02)
    if ending:
        process.send_signal(ending)
    assert process.wait() == (130 if ending else 1)
    assert not is_running(note.read_text().strip())
    assert not any(temporary.iterdir())


def test_the_output_folder_has_the_logs(fork, tmp_path):
    clean(fork, ours=gated(CHECK), theirs={"a.py": "BAD\n"}).plan("--gates", "--output", tmp_path / "out")
    log = Path(json.loads((tmp_path / "out/report.json").read_text())["logs"][0]["path"])
    assert log.parent == tmp_path / "out/logs"
    assert "a.py:1:BAD" in log.read_text()


def branch(name, body):
    return f"def {name}(x):\n    if x:\n        {body}\n"


@pytest.mark.parametrize(
    ("before", "after", "new"),
    [
        ({"a": "import BAD\nx = 1\n", "b": "y = 2\n"}, {"a": "x = 1\n", "b": "import BAD\ny = 2\n"}, 1),
        ({"a": branch("f", "BAD")}, {"a": branch("f", "pass") + branch("g", "BAD")}, 1),
        ({"a": "def f():\n    BAD\n"}, {"a": "def f():\n    try:\n        BAD\n    finally:\n        pass\n"}, 0),
        ({"a": "def f():\n    g('one', BAD)\n"}, {"a": 'def f():\n    g(\n        "one",\n        BAD,\n    )\n'}, 0),
        ({"a": "def f():\n    g(\n        one,\n        BAD,\n    )\n"}, {"a": "def f():\n    g(one, BAD)\n"}, 0),
        ({"a": "x = 1\ndef f(BAD):\n    body\n"}, {"a": "x = 1\n", "b": "y = 2\ndef f(BAD):\n    body\n"}, 0),
        ({"a": "import BAD\nx = 1\n"}, {"b": "import BAD\ny = 2\n"}, 0),
    ],
    ids=["twin import", "twin branch", "wrapped in try", "split", "joined", "function moved", "file rewritten"],
)
def test_a_twin_is_new_and_a_reformatted_error_is_not(before, after, new):
    blobs = Blobs(None)
    old, result = ({path: blobs.add(text.encode()) for path, text in files.items()} for files in (before, after))
    context = ScanContext(Config(), old, old, result, result, {}, [], frozenset(), {}, blobs, {})
    errors = (
        [
            Problem("bad", p, n)
            for p, text in files.items()
            for n, line in enumerate(text.split("\n"), 1)
            if "BAD" in line
        ]
        for files in (before, after)
    )
    assert len(Baseline(context, "fork", ".").new_among(*errors)) == new


def suite(script):
    """A stand-in for pytest, in which `script` prints the results and `sides` tells which tree it is."""
    sides = "sides=$(ls | grep -x 'ours\\|theirs' | tr -d '\\n')"
    ours = gated({"name": "t", "command": "sh suite", "parser": "pytest"}) | {"ours": ""}
    return {"suite": f"{sides}\necho '= short test summary info ='\n{script}\n"}, ours, {"theirs": "x"}


def passing(*names):
    return "".join(f"echo PASSED t.py::{name}; " for name in names) + f"echo {len(names)} passed in 1s"


FAILING = "echo FAILED t.py::a; echo 1 failed in 1s; exit 1"


@pytest.mark.parametrize(
    ("script", "said"),
    [
        (f"if [ $sides = ours ] || [ -f made ]; then {passing('a')}; else touch made; {FAILING}; fi", "a fails"),
        (f"case $sides in theirs) exit 2;; ourstheirs) {passing('a')};; *) {passing('a', 'b')};; esac", "b passed on"),
        ("case $sides in theirs) echo 5 passed in 1s;; *) echo 3 passed in 1s;; esac", "2 tests no longer ran"),
        ("case $sides in '') echo 3 passed in 1s;; *) echo 5 passed in 1s;; esac", None),
        (
            f"case $sides in ours) {passing('Old::a', 'Old::own')};; theirs) {passing('New::a')};; "
            f"'') {passing('Old::a')};; *) {passing('New::a', 'New::own')};; esac",
            None,
        ),
    ],
    ids=["passes only on its own litter", "upstream is broken", "new tests hide lost", "both add", "class renamed"],
)
def test_flaky_and_lost_tests_are_told_from_their_look_alikes(fork, script, said):
    vetoes = gate_vetoes(clean(fork, *suite(script)).plan("--gates"))
    assert [said in veto["message"] for veto in vetoes] == [True] * bool(said)


def test_a_broken_baseline_leaves_lost_tests_unchecked(fork):
    result = clean(fork, *suite(f"[ $sides = ours ] && exit 2; {passing('a')}")).plan("--gates")
    assert "lost tests may go unseen" in result.report["unchecked"][0]["reason"]


def test_a_run_is_not_recalled_once_a_package_is_installed_beside_its_tool(fork, tmp_path, monkeypatch):
    require_posix()
    for name in ("bin", "lib/python3/site-packages"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "bin/tool").symlink_to(require("true"))
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    clean(fork, ours=gated({"name": "g", "command": "tool"})).plan("--gates")
    (tmp_path / "lib/python3/site-packages/stubs").mkdir()
    assert "on the result" in fork.plan("--gates").err


def test_a_kept_failure_whose_cause_has_passed_excuses_nothing(fork, tmp_path):
    down, wrong = (FAILING.replace("::a", f"::a - {why}") for why in ("no database", "wrong sum"))
    script = f"[ -f {in_shell(tmp_path)}/up ] || {{ {down}; }}; [ -f bug ] && {{ {wrong}; }}; {passing('a')}"
    assert clean(fork, *suite(script)).plan("--gates").status == 0
    (tmp_path / "up").touch()
    fork.commit_upstream({"bug": "x"})
    assert "wrong sum" in gate_vetoes(fork.plan("--gates"))[0]["message"]


def test_a_dependency_folder_that_is_not_linked_is_named(fork):
    clean(fork, {".gitignore": "node_modules\n"}, gated({"name": "g", "command": "node_modules/.bin/tool"}))
    fork.write({"node_modules/.bin/tool": Executable("#!/bin/sh\n")})
    assert "link: [node_modules]" in fork.plan("--gates").report["unchecked"][0]["reason"]


def test_a_dry_run_runs_gates_only_when_asked(fork, tmp_path):
    gate = {"name": "check", "command": "sh check.sh", "setup": "sh check.sh"}
    clean(fork, {"check.sh": "true\n"}, gated(gate), {"check.sh": f"touch {in_shell(tmp_path)}/ran\n"})
    result = fork.plan()
    assert result.status == 0
    assert [item["reason"] for item in result.report["unchecked"]] == [
        "gate check: not run in a dry run without --gates"
    ]
    assert "contradict" in fork.plan("--gates", "--no-gates").err
    assert not (tmp_path / "ran").exists()
    assert not fork.plan("--gates").report["unchecked"]
    assert (tmp_path / "ran").exists()
