"""The example parser package, installed and used as its reader would."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from support import ROOT, lines

EXAMPLE = ROOT / "examples" / "parser-plugin"
# Ruff is always here, and its concise lines are flake8's.
RUFF = f"'{sys.executable}' -m ruff check --isolated --no-cache --select F --output-format concise"
FLAKE8 = pytest.param("flake8", marks=pytest.mark.skipif(not shutil.which("flake8"), reason="flake8 is not installed"))


def python(*args, **options):
    done = subprocess.run([sys.executable, "-m", *map(str, args)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugin")
    # A build writes into its source folder.
    source = shutil.copytree(EXAMPLE, folder / "source")
    offline = ["--no-build-isolation", "--no-deps", "--no-index", "--no-cache-dir", "--disable-pip-version-check"]
    python("pip", "install", *offline, "--target", folder / "site", source)
    return folder


def test_its_own_tests_pass(installed):
    env = os.environ | {"PYTHONPATH": str(installed / "site")}
    assert "2 passed" in python("pytest", cwd=installed / "source" / "tests", env=env)


@pytest.mark.parametrize("command", [pytest.param(RUFF, id="ruff"), FLAKE8])
def test_it_vetoes_only_the_new_error_of_a_merge(fork, installed, command):
    config = json.dumps({"gates": [{"name": "lint", "command": command, "parser": "flake8"}]})
    old = "old = missing"
    fork.build(
        {"app.py": lines("app", l6=old)},
        {"app.py": lines("app", l6=old, l12="total = app_1"), ".merge/config.yaml": config},
        {"app.py": lines("app", l1="renamed = 1", l6=old)},
    )
    result = fork.spawn("upstream", "--dry-run", "--gates", "--json", PYTHONPATH=str(installed / "site"))
    [veto] = [finding for finding in result.vetoes if finding["scanner"] == "gates"]
    assert veto["path"] == "app.py"
    assert "app_1" in veto["message"]


def test_the_guide_shows_the_example_as_it_is():
    code = (EXAMPLE / "merge_flake8.py").read_text().partition("\n\n")[2]
    assert code in (ROOT / "docs" / "plugins.md").read_text()
