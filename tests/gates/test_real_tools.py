"""Real merges through real tools: git is clean, and only the tool can tell."""

import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from support import ROOT, clean, gated, lines, require, sampled

REAL_HOME = Path.home()
# Loading the plug-ins that are installed here, such as Hypothesis, would take most of each run's time.
PYTEST = {
    "name": "tests",
    "command": "python -m pytest",
    "parser": "pytest",
    "env": ["PYTEST_DISABLE_PLUGIN_AUTOLOAD=1"],
}


@pytest.fixture(autouse=True)
def tools(monkeypatch):
    """The tests have a HOME of their own, but toolchains stay where they are."""
    folders = (sysconfig.get_path("scripts"), str(ROOT / "build/tools/node_modules/.bin"), os.environ["PATH"])
    monkeypatch.setenv("PATH", os.pathsep.join(folders))
    for name, default in {"RUSTUP_HOME": ".rustup", "CARGO_HOME": ".cargo", "GOCACHE": ".cache/go-build"}.items():
        monkeypatch.setenv(name, os.environ.get(name, str(REAL_HOME / default)))


def gate_findings(result):
    return [finding for finding in result.report["findings"] if finding["scanner"] == "gates"]


def case(name, body):
    return f"def test_{name}():\n    {body}\n\n\n"


# By default tsc would check the declarations of the whole DOM in each run.
TSCONFIG = '{"compilerOptions": {"types": [], "lib": ["es5"], "skipLibCheck": true}}'
# Upstream changes what `price` returns. The fork has a caller, and the project one old fault.
PROJECTS = {
    "mypy": (
        {"command": "mypy .", "parser": "mypy"},
        {"old.py": "x: int = 'old'\n"},
        ("shop.py", "def price() -> int:\n    return 1\n", "def price() -> str:\n    return '1'\n"),
        ("corp.py", "from shop import price\n\ntotal: int = price()\n"),
    ),
    "pytest": (
        PYTEST,
        {"test_old.py": case("old", "assert False")},
        ("shop.py", "def price():\n    return 1\n", "def price():\n    return 100\n"),
        ("test_corp.py", "from shop import price\n\n\n" + case("price", "assert price() == 1")),
    ),
    "tsc": (
        {"command": "tsc --noEmit", "parser": "tsc"},
        {"old.ts": "export const x: number = 'old';\n", "tsconfig.json": TSCONFIG},
        ("shop.ts", "export function price() { return 1; }\n", "export function price() { return '1'; }\n"),
        ("corp.ts", "import { price } from './shop';\n\nexport const total: number = price();\n"),
    ),
    "go": (
        {"command": "go test ./...", "parser": "go_test"},
        {
            "go.mod": "module shop\n\ngo 1.18\n",
            "old_test.go": 'package shop\n\nimport "testing"\n\nfunc TestOld(t *testing.T) { t.Fatal("old") }\n',
        },
        ("shop.go", *(f"package shop\n\nfunc Price() int {{ return {price} }}\n" for price in (1, 100))),
        (
            "corp_test.go",
            'package shop\n\nimport "testing"\n\nfunc TestPrice(t *testing.T) {\n'
            '\tif Price() != 1 {\n\t\tt.Fatal("Price is wrong")\n\t}\n}\n',
        ),
    ),
    "cargo": (
        {"command": "cargo test", "parser": "cargo_test", "link": ["target"]},
        {
            "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n',
            "tests/aged.rs": "#[test]\nfn old() { panic!() }\n",
        },
        ("src/lib.rs", "pub fn price() -> u32 { 1 }\n", "pub fn price() -> u32 { 100 }\n"),
        ("tests/corp.rs", "#[test]\nfn price() {\n    assert_eq!(shop::price(), 1);\n}\n"),
    ),
}


@pytest.mark.parametrize("tool", PROJECTS)
def test_a_real_tool_passes_a_good_merge_and_vetoes_a_break(fork, tool):
    require(tool)
    gate, base, (name, before, after), (caller, text) = PROJECTS[tool]
    fork.build(base | {name: before}, {caller: text} | gated({**gate, "name": tool}), {name: "\n\n" + before})
    good = fork.json("upstream")
    assert (good.status, gate_findings(good)) == (0, [])
    fork.commit_upstream({name: after}, "Change the price")
    fork.commit_upstream({"notes.md": "price\n"}, "Unrelated")
    broken = fork.json("upstream")
    [veto] = gate_findings(broken)
    assert (veto["severity"], veto["path"]) == ("veto", caller)
    assert "only in the merge" in veto["message"]
    # Where a scanner found the same break, the two share their cause, and the scanner names the file.
    related = [finding for finding in broken.report["findings"] if finding["cause"] == veto["cause"]]
    assert any(name in finding["message"] for finding in related)
    assert "Change the price" in veto["cause"]


LOST_TESTS = {
    "removed": ({"test_a.py": case("one", "pass")}, None),
    "skipped by upstream": (
        {"test_a.py": "import pytest\n" + case("one", "pass") + case("two", "pytest.skip()")},
        None,
    ),
    "renamed": ({"test_a.py": None, "test_b.py": case("one", "pass") + case("two", "pass")}, None),
    "ignored": ({"conftest.py": "collect_ignore = ['test_corp.py']\n"}, "neither side removed"),
    "skipped by the merge": ({"flags.py": "ON = False\n"}, "neither side removed"),
    "none": ({"pytest.ini": "[pytest]\npython_files = none.py\n"}, "does not pass"),
    "import error": ({"flags.py": "import gone\n"}, "does not pass"),
}


# With `-q`, pytest only counts the tests that pass.
@pytest.mark.parametrize(
    ("options", "change"),
    [*(("", change) for change in LOST_TESTS), *((" -q -rf", change) for change in sampled(LOST_TESTS, 4))],
)
def test_a_test_may_go_only_where_a_side_removed_it(fork, options, change):
    theirs, said = LOST_TESTS[change]
    corp = "import pytest, flags\n\n\n@pytest.mark.skipif(not flags.ON, reason='off')\n" + case("corp", "pass")
    base = {"test_a.py": case("one", "pass") + case("two", "pass"), "flags.py": "ON = True\n"}
    clean(fork, base, {"test_corp.py": corp} | gated(PYTEST | {"command": PYTEST["command"] + options}), theirs)
    vetoes = [finding["message"] for finding in gate_findings(fork.plan("--gates")) if finding["severity"] == "veto"]
    assert any(said in veto for veto in vetoes) if said else not vetoes


def test_a_test_that_passes_when_tried_again_is_flaky(fork, tmp_path):
    body = f"seen = os.path.exists(r'{tmp_path}/seen'); open(r'{tmp_path}/seen', 'w').close(); assert seen"
    clean(fork, {"test_a.py": case("a", "pass")}, gated(PYTEST), {"test_b.py": "import os\n" + case("b", body)})
    result = fork.json("upstream")
    assert result.status == 0
    assert "test_b.py::test_b is flaky" in result.warnings[0]["message"]


def test_only_related_tests_run_unless_no_import_shows_the_effect(fork):
    base = {
        "core.py": lines("core"),
        "middle.py": "import core\n",
        "test_near it.py": "import middle\n" + case("near", "pass"),
        "test_far.py": case("far", "pass"),
    }
    gate = PYTEST | {"command": "python -m pytest {tests}"}
    fork.build(base, gated(gate), {"core.py": lines("core", l1="changed = 1")})
    assert "`python -m pytest './test_near it.py'`" in fork.plan("--gates").err
    fork.commit_upstream({"data.json": "{}"})
    assert "`python -m pytest `" in fork.plan("--gates").err


FINDER = """\
import importlib.util, sys
class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, r"{}/shop/__init__.py") if name == "shop" else None
sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize("style", ["path", "finder"])
def test_an_editable_install_leads_to_the_checkout(fork, style):
    gate = {"name": "g", "command": "python -c 'import shop; assert shop.PRICE == 1'", "link": [".venv"]}
    base = {"src/shop/__init__.py": "PRICE = 1\n", ".gitignore": ".venv\n"}
    clean(fork, base, gated(gate), {"src/shop/__init__.py": "PRICE = 2\n"})
    venv.create(fork.path / ".venv", symlinks=True)
    site = fork.path / f".venv/lib/python3.{sys.version_info.minor}/site-packages"
    (site / "finder.py").write_text(FINDER.format(fork.path / "src"))
    (site / "shop.pth").write_text(f"{fork.path}/src\n" if style == "path" else "import finder\n")
    subprocess.run([fork.path / ".venv/bin/python", "-B", "-c", "import shop"], check=True)
    [veto] = gate_findings(fork.plan("--gates"))
    assert "AssertionError" in veto["message"]
    assert "no better" not in veto["message"]
