import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import Executable, Fork, Link, clean, require_posix

from merge_system.config.settings import CONFIG_PATH, ConfigSource, Gate, Retention
from merge_system.errors import InvalidDocument
from merge_system.onboard.render import render_config
from merge_system.onboard.suggestions import SuggestedGate, Suggestions
from merge_system.text.patterns import matcher

TOOL = Executable("#!/bin/sh\ntouch ran\n")
IGNORE = {".gitignore": ".venv\nnode_modules\n"}
VENV = {".venv/pyvenv.cfg": "", ".venv/bin/python": TOOL, ".venv/lib/python3.12/site-packages/pytest/__init__.py": ""}
PYTHON = {"pyproject.toml": "[tool.mypy]\n[tool.ruff]\n", "shop/__init__.py": "", "tests/test_shop.py": ""}
NODE = '{"devDependencies": {"typescript": "5", "vitest": "3"}, "scripts": {"build": "vite build"}}'


@pytest.fixture(autouse=True)
def few_programs(tmp_path, monkeypatch):
    """What init switches on must not depend on this machine's tools."""
    require_posix()
    programs = tmp_path / "programs"
    programs.mkdir()
    for name in ("git", "sh"):
        (programs / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(programs))
    return Fork(programs)


def parse(text):
    return ConfigSource("config", text.encode()).parse()


def suggested(fork):
    return {item["gate"]["name"]: item["gate"] | item for item in fork.json("init", "--stdout").report["gates"]}


def checks(fork, *args):
    return {check["name"]: check for check in fork.json("doctor", *args).report["checks"]}


def test_init_switches_on_only_the_gates_that_can_work(fork):
    clean(fork, base=PYTHON | IGNORE).write(VENV | {".venv/bin/mypy": TOOL})
    result = fork.run("init", folder="shop")
    assert result.out.endswith(f"Next: merge -C {fork.path}/shop upstream --dry-run\n")
    gates = parse(fork.read(CONFIG_PATH)).gates
    assert [(gate.command, gate.link) for gate in gates] == [
        ("mypy shop", (".venv",)),
        ("python -m pytest {tests}", (".venv",)),
    ]
    assert "Off: `ruff` is not on PATH" in fork.read(CONFIG_PATH)
    assert not fork.has("ran")


def test_tests_stay_off_until_the_projects_dependencies_are_installed(fork):
    manifest = "[project]\ndependencies = ['Some-Lib>=2', 'colorama; os_name == \"nt\"']\n"
    clean(fork, base=PYTHON | IGNORE | {"pyproject.toml": manifest}).write(VENV)
    assert "Some-Lib is not installed" in suggested(fork)["pytest"]["off"]
    fork.write({".venv/lib/python3.12/site-packages/some_lib-2.0.dist-info/METADATA": ""})
    assert not suggested(fork)["pytest"]["off"]


def test_a_test_runner_with_no_tests_stays_off(fork):
    clean(fork, {"package.json": '{"devDependencies": {"vitest": "*"}}'})
    fork.write({"node_modules/.bin/vitest": Executable("")})
    assert "Off: no file is named like a test" in fork.run("init", "--stdout").out


def test_a_src_layout_is_tested_from_the_checkout(fork):
    clean(fork, base=PYTHON | {"src/shop/__init__.py": ""})
    gates = suggested(fork)
    assert (gates["mypy"]["command"], "-o pythonpath=src" in gates["pytest"]["command"]) == ("mypy src", True)


def test_projects_in_subfolders_are_found_and_examples_are_not(fork):
    base = {"web/package.json": NODE, "web/tsconfig.json": "{}", "examples/a/go.mod": "", "examples/a/a.go": ""}
    clean(fork, base=base | IGNORE | {"core/Cargo.toml": "[workspace]", "core/part/Cargo.toml": ""})
    gates = suggested(fork)
    assert set(gates) == {"tsc-web", "vitest-web", "build-script-web", "cargo-check-core", "cargo-test-core"}
    assert "web/node_modules is missing" in gates["tsc-web"]["off"]
    fork.write({"web/node_modules/.bin/tsc": TOOL})
    assert (suggested(fork)["tsc-web"]["off"], gates["tsc-web"]["folder"]) == ("", "web")


def test_every_entry_that_is_off_loads_once_uncommented(fork):
    names = "go.mod go.sum a.go a_test.go Cargo.toml pom.xml build.gradle CMakeLists.txt uv.lock yarn.lock"
    clean(fork, base=PYTHON | dict.fromkeys(names.split(), "x") | {"package.json": NODE})
    report = fork.json("init", "--stdout").report
    config = parse(report["config"].replace("\n  # ", "\n  "))
    assert len(config.gates) == len(report["gates"]) == 14
    assert {rule.match for rule in config.lock_files} == {"go.sum", "uv.lock", "/yarn.lock"}
    assert not fork.has(".merge")


@pytest.mark.parametrize("manifest", ["{", "[]", '{"scripts": 3, "dependencies": [1]}', '{"scripts": {"test": 1}}'])
def test_a_broken_manifest_is_no_obstacle(fork, manifest):
    clean(fork, base={"package.json": manifest, "pyproject.toml": b"\xff["})
    assert fork.run("init").status == 0


@pytest.mark.parametrize("name", ["a b: #c", "[x]*", 'it\'s "so"', "new\nline", "\x1b[31m", "\udcff", "!\\", "é\u2028"])
def test_any_folder_name_gives_a_config_that_loads_and_matches(fork, name):
    clean(fork, base={f"{name}/billing/a.py": "", f"{name}/Cargo.toml": "", f"{name}/yarn.lock": ""})
    result = fork.run("init")
    assert (result.status, "\x1b" in result.out) == (0, False)
    sensitive = matcher(parse(fork.read(CONFIG_PATH).replace("\n  # ", "\n  ")).sensitive.paths)
    assert sensitive(f"{name}/billing/a.py")
    assert not sensitive("xx/billing/a.py")


@given(st.text(min_size=1).filter(lambda text: "\b" not in text))
def test_the_renderer_keeps_any_text(text):
    gate, kept = Gate(text, text, env=(text,), timeout=2.5), Retention("a", (text,))
    gates = (SuggestedGate(gate), SuggestedGate(gate, text))
    config = parse(render_config(Suggestions(text, gates, retention=(kept,))))
    assert (config.gates, config.config_retention) == ((gate,), (kept,))


def test_the_renderer_refuses_what_would_not_load():
    with pytest.raises(InvalidDocument, match="two gates"):
        render_config(Suggestions(gates=(SuggestedGate(Gate("a", "true")),) * 2))


def test_init_replaces_a_config_only_by_force(fork):
    clean(fork, base={CONFIG_PATH: "broken: ["})
    refused = fork.run("init")
    assert (refused.status, fork.read(CONFIG_PATH)) == (2, "broken: [")
    assert "--force" in refused.err
    assert fork.run("init", "--force").status == 0
    assert fork.read(CONFIG_PATH) == fork.run("init", "--stdout").out
    assert "--config" in fork.json("init", "--config", "ci/other.yaml").report["next"]
    assert fork.read("ci/other.yaml") == fork.read(CONFIG_PATH)


@pytest.mark.parametrize("name", [CONFIG_PATH, "ci/other.yaml"])
def test_init_keeps_each_config_that_it_replaces(fork, name):
    clean(fork)
    versions = ["# caf\xe9\r\nbroken: [".encode("latin-1"), b"# second\n"]
    fork.write({name: versions[0]})
    said = fork.run("init", "--force", "--config", name).out
    first = Path(said.partition("old config is in ")[2].splitlines()[0])
    fork.write({name: versions[1]})
    second = Path(fork.json("init", "--force", "--config", name).report["backup"])
    assert fork.json("init", "--force", "--config", name).report["backup"] is None
    assert fork.git("status", "--porcelain", "--untracked-files=all") == f"?? {name}"
    fork.git("clean", "-fdx")
    assert [first.read_bytes(), second.read_bytes()] == versions


def test_a_config_stays_if_no_copy_can_be_kept(fork):
    clean(fork).write({CONFIG_PATH: "# mine\n", ".git/merge-system/config-backups": "in the way"})
    result = fork.run("init", "--force")
    assert (result.status, fork.read(CONFIG_PATH)) == (2, "# mine\n")
    assert "cannot keep a copy" in result.err


def test_init_writes_through_no_link(fork, tmp_path):
    clean(fork, base={CONFIG_PATH: Link("../app.py")})
    before = fork.read("app.py")
    assert (fork.run("init", "--force").status, fork.read("app.py")) == (0, before)
    fork.write({CONFIG_PATH: None})
    fork.write({".merge": Link(str(tmp_path / "home"))})
    assert "link out of the repository" in fork.run("init").err


def test_the_upstream_remote_must_be_fetched_and_its_branch_is_named(fork):
    clean(fork).git("remote", "add", "upstream", "../elsewhere")
    assert "git fetch upstream" in checks(fork)["upstream"]["remedy"]
    for branch in ("alpha", "master"):
        fork.git("update-ref", f"refs/remotes/upstream/{branch}", "upstream")
    assert checks(fork)["upstream"]["message"].startswith("upstream/master, with 1 commit")
    fork.git("symbolic-ref", "refs/remotes/upstream/HEAD", "refs/remotes/upstream/alpha")
    assert fork.json("init", "--stdout").report["next"] == "merge upstream/alpha --dry-run"


@pytest.mark.parametrize(
    ("settings", "status", "said"),
    [
        ({"command": "A=1 env B='x y' git status 2>&1 >out && echo done"}, "ok", ""),
        ({"command": "(cd sub && ./check) && sub/check"}, "ok", ""),
        ({"command": "./check", "folder": "sub/"}, "ok", ""),
        ({"command": "python -m pytest {tests}", "link": (".venv",)}, "ok", ""),
        ({"command": ".venv/bin/python -m unittest", "link": (".venv", "target")}, "ok", ""),
        ({"command": "npx --no-install tsc", "link": ("node_modules",)}, "ok", ""),
        ({"command": "build/check", "setup": "sub/check"}, "ok", ""),
        ({"command": "made-by-setup", "setup": "sub/check"}, "warning", "made-by-setup"),
        ({"command": ". ./env.sh; absent"}, "warning", "absent"),
        ({"command": "git $(absent)"}, "warning", "only a shell"),
        ({"command": "true\nabsent"}, "problem", "`absent` is not on PATH"),
        ({"command": "git status", "env": ("PATH=/nowhere",)}, "problem", "`git` is not on PATH"),
        ({"command": "python -m mypy", "link": (".venv",)}, "problem", "no module `mypy`"),
        ({"command": "npx tsc"}, "problem", "`tsc` is in no linked"),
        ({"command": ".venv/bin/python"}, "problem", "will not be in the checkout"),
        ({"command": "./app.py"}, "problem", "executable"),
        ({"command": "cd absent && git status"}, "problem", "no folder absent"),
        ({"command": "echo 'open", "link": ("venv",)}, "problem", "cannot read"),
        ({"command": "true", "setup": "tsc", "link": ("node_modules",)}, "problem", "`tsc` is not on PATH"),
        ({"command": "true", "folder": "absent"}, "problem", "no folder absent"),
        ({"command": "true", "link": ("venv",)}, "problem", "venv is missing"),
        ({"command": "true", "parser": "mypi"}, "problem", "Did you mean 'mypy'"),
    ],
)
def test_doctor_judges_a_gate_without_running_it(fork, few_programs, settings, status, said):
    few_programs.write({"npx": TOOL})
    config = render_config(Suggestions(gates=(SuggestedGate(Gate("it", **settings)),)))
    clean(fork, base=IGNORE | {CONFIG_PATH: config, "sub/check": TOOL}).write(VENV | {"node_modules/.bin/tsc": TOOL})
    before = fork.contents()
    check = checks(fork)["gate it"]
    assert (check["status"], said in check["message"]) == (status, True), check
    assert fork.contents() == before


def test_doctor_follows_the_config_from_broken_to_committed(fork):
    clean(fork).write({CONFIG_PATH: "gatez: []"})
    assert fork.run("doctor").status == 1
    assert "Did you mean 'gates'" in checks(fork)["config"]["message"]
    fork.write({CONFIG_PATH: "lock_files: [{match: app.py, command: absent}]"})
    assert "not committed" in checks(fork)["config"]["message"]
    assert checks(fork)["lock app.py"]["status"] == "problem"
    fork.commit({CONFIG_PATH: 'gates: [{name: "\\e[2J", command: "true"}]'})
    result = fork.run("doctor")
    assert (result.status, "\\x1b[2J" in result.out) == (0, True), result.out


def test_doctor_in_shallow_and_bare_clones_and_outside_any(fork, tmp_path, few_programs):
    clean(fork).git("clone", "-q", "--bare", "--depth=1", f"file://{fork.path}", tmp_path / "bare")
    assert "--unshallow" in checks(Fork(tmp_path / "bare"))["history"]["remedy"]
    assert "--stdout" in Fork(tmp_path / "bare").run("init").err
    outside = Fork(tmp_path / "home")
    assert checks(outside)["repository"]["status"] == "problem"
    few_programs.write({"git": Executable("#!/bin/sh\necho git version 2.9.5")})
    assert "too old" in checks(outside)["git"]["message"]
    (few_programs.path / "git").unlink()
    assert checks(outside)["git"]["message"] == "not on PATH"


def test_plugins_lists_origins_and_load_errors(tmp_path):
    site = Fork(tmp_path / "site")
    points = (
        "[merge_system.baseline_parsers]\ngood = extra:parse\nbad = absent:parse\n"
        "[merge_system.scanners]\nbad = extra\n[merge_system.languages]\nbad = extra:parse\nlua = extra:LUA\n"
    )
    source = "from merge_system.syntax.language import Language\nparse = print\nLUA = Language('lua', [], 'absent:f')"
    site.write(
        {
            "extra.py": source,
            "extra-1.dist-info/METADATA": "Name: extra\nVersion: 1.2\n",
            "extra-1.dist-info/entry_points.txt": points,
        }
    )
    assert site.run("plugins").status == 0
    result = site.spawn("plugins", "--json", PYTHONPATH=str(site.path))
    found = {
        (kind, item["name"]): item for kind in ("parsers", "scanners", "languages") for item in result.report[kind]
    }
    assert result.status == 1
    assert (found["parsers", "good"]["origin"], found["languages", "go"]["origin"]) == ("extra 1.2", "built in")
    broken = {key for key, item in found.items() if item["error"]}
    assert broken == {("parsers", "bad"), ("scanners", "bad"), ("languages", "bad"), ("languages", "lua")}


def test_help_imports_none_of_it():
    code = "import sys, merge_system.cli; sys.exit('merge_system.onboard' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], env=os.environ).returncode == 0
