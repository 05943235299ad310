"""A language is one record, so one that a plug-in adds gets the whole product."""

import ast
import json
import re

import pytest
from support import ROOT, Fork, configured, in_shell

from merge_system.syntax.languages import BUILT_IN

SEND = "def send(to):\n    pass\n"
SEND_MORE = "def send(to, body):\n    pass\n"
BUILD = 'load("//mail:rules.bzl", post = "send")\n\n# post()\npost("me")\n'


def guide_block(heading, language):
    section = (ROOT / "docs/plugins.md").read_text().partition(heading)[2]
    return re.search(rf"```{language}\n(.*?)```", section, re.DOTALL)[1]


def findings_with(fork, module, *options):
    """The findings of a dry run, with a plug-in whose `module` defines the language `starlark`."""
    site = Fork(fork.path.parent / "site")
    site.write(
        {
            "extra/__init__.py": module,
            "extra/items.scm": guide_block("## Adding a language", "scheme"),
            "extra/loads.scm": guide_block("### Following names between files", "scheme"),
            "extra/symbols.scm": guide_block("#### Declarations and references", "scheme"),
            "extra-1.dist-info/METADATA": "Name: extra\nVersion: 1\n",
            "extra-1.dist-info/entry_points.txt": "[merge_system.languages]\nstarlark = extra:starlark\n",
        }
    )
    result = fork.spawn("upstream", "--dry-run", "--json", *options, PYTHONPATH=str(site.path))
    findings = json.loads(result.out)["findings"]
    return {(finding["scanner"], finding["severity"], finding["path"], finding["line"]) for finding in findings}


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        (SEND_MORE, {("reverse_impact", "veto", "app/BUILD", 4), ("policy", "veto", "mail/rules.bzl", 1)}),
        (SEND.replace("to", "to, body = None"), {("policy", "warning", "mail/rules.bzl", 1)}),
    ],
    ids=["a required parameter", "an optional one"],
)
def test_names_are_followed_in_a_plug_in_language(fork, changed, expected):
    own = {"app/BUILD": BUILD, **configured(policy={"public_api": ["*.bzl"]})}
    fork.build({"mail/rules.bzl": SEND}, own, {"mail/rules.bzl": changed})
    assert findings_with(fork, guide_block("### Following names between files", "py")) == expected


def test_a_gate_runs_the_tests_that_import_a_changed_file(fork, tmp_path):
    log = tmp_path / "tests.log"
    gate = {"name": "tests", "command": f"echo {{tests}} >> {in_shell(log)}", "tests": ["*_test.bzl"]}
    own = {"app/user_test.bzl": BUILD, "app/other_test.bzl": "x = 1\n", **configured(gates=[gate])}
    fork.build({"mail/rules.bzl": SEND}, own, {"mail/rules.bzl": SEND.replace("pass", "return 1")})
    findings_with(fork, guide_block("### Following names between files", "py"), "--gates")
    assert log.read_text().split() == ["./app/user_test.bzl"]


def test_a_language_without_symbols_is_not_followed(fork):
    fork.build({"mail/rules.bzl": SEND}, {"app/BUILD": BUILD}, {"mail/rules.bzl": SEND_MORE})
    assert findings_with(fork, guide_block("## Adding a language", "py")) == set()


def test_a_plug_in_that_replaces_a_built_in_language_keeps_its_checks(fork):
    module = guide_block("## Adding a language", "py").replace('"starlark", ["*.bzl", "BUILD"]', '"python", ["*.py"]')
    assert '"*.py"' in module
    fork.build({"lib.py": SEND}, {"own.py": "from lib import send\nsend(1)\n"}, {"lib.py": SEND_MORE})
    assert findings_with(fork, module) == {("reverse_impact", "veto", "own.py", 2)}


def branches_on_language(path):
    """The lines that compare a language's name or family with a constant, or with a table."""
    about_a_language = re.compile(r"language\.name|\.language$|\bfamily$|family_of\(.*\)$")
    names = {language.name for language in BUILT_IN}
    for node in ast.walk(ast.parse(path.read_bytes())):
        if not isinstance(node, ast.Compare) or not about_a_language.search(ast.unparse(node.left)):
            continue
        for part in ast.walk(node.comparators[0]):
            is_name = isinstance(part, ast.Constant) and part.value in names
            is_table = isinstance(part, ast.Name) and part.id.isupper()
            if is_name or is_table:
                yield f"{path.relative_to(ROOT)}:{node.lineno}"


def test_no_code_branches_on_the_name_of_a_language():
    paths = [*(ROOT / "merge_system").rglob("*.py"), *(ROOT / "scanners").rglob("*.py")]
    assert [line for path in paths for line in branches_on_language(path)] == []
