import re

import pytest
from support import ROOT, Fork, clean

from merge_system import plugin

HEADER = "from merge_system.plugin import Finding, hookimpl\n@hookimpl\ndef scan(context):\n"


def run_with_scanner(fork, source, *args):
    site = Fork(fork.path.parent / "site")
    site.write(
        {
            "extra.py": source,
            "extra-1.dist-info/METADATA": "Name: extra\nVersion: 1\n",
            "extra-1.dist-info/entry_points.txt": "[merge_system.scanners]\nextra = extra\n",
        }
    )
    return fork.spawn("upstream", "--json", *args, PYTHONPATH=str(site.path))


def test_the_guide_has_every_public_name_and_field():
    guide = (ROOT / "docs/plugins.md").read_text()
    code = " ".join(re.findall(r"`+([^`]+)`+", guide))
    names = {*plugin.__all__, *plugin.Finding.__struct_fields__, *plugin.Language.__struct_fields__}
    assert names - set(re.findall(r"\w+", code)) == set()
    assert f"`API_VERSION` is {plugin.API_VERSION}" in guide


def test_the_guides_scanner_vetoes(fork):
    source = re.search(r"```python\n(.*?)```", (ROOT / "docs/plugins.md").read_text(), re.DOTALL)[1]
    clean(fork, theirs={"stats.py": "import telemetry\n"})
    assert [(veto["scanner"], veto["path"]) for veto in run_with_scanner(fork, source).vetoes] == [
        ("extra", "stats.py")
    ]
    assert fork.unmerged == {"stats.py"}


@pytest.mark.parametrize(
    ("source", "said"),
    [
        (HEADER + "    raise KeyError('boom')", "crashed: KeyError('boom')"),
        (HEADER + "    raise SystemExit(0)", "crashed"),
        (HEADER + "    yield 'fine'", "not a Finding"),
        ("import nothing_of_the_kind", "failed to load"),
        ("def scan(context): pass", "@hookimpl"),
        (HEADER + "    return ()\n@hookimpl\ndef exercize(context): pass", "exercize"),
    ],
    ids=range(6),
)
def test_a_broken_scanner_blocks_and_says_so(fork, source, said):
    result = run_with_scanner(clean(fork), source)
    assert result.status == 1
    assert said in result.vetoes[0]["message"]
    assert result.report["unchecked"][0]["scanner"] == "extra"
    assert "three_way_diff" in result.report["scanners"]
    assert fork.git("commit", "--no-edit", check=False).returncode


TWO_HOOKS = (
    HEADER
    + """\
    yield Finding("app.py", "from scan", "warning")
@hookimpl
def exercise(context):
    yield Finding("app.py", f"from exercise, may_run={context.may_run}")
"""
)


def test_every_hook_of_a_scanner_is_called_even_without_gates(fork):
    result = run_with_scanner(clean(fork), TWO_HOOKS)
    assert [finding["message"] for finding in result.warnings] == ["from scan"]
    assert [finding["message"] for finding in result.vetoes] == ["from exercise, may_run=True"]
    assert "gates" not in result.report["scanners"]
    assert "may_run=False" in fork.spawn("status", PYTHONPATH=str(fork.path.parent / "site")).out


@pytest.mark.parametrize("option", ["--dry-run", "--no-gates"])
def test_exercise_is_listed_as_unchecked_where_gates_may_not_run(fork, option):
    result = run_with_scanner(clean(fork), TWO_HOOKS, option)
    assert not result.vetoes
    assert [item["scanner"] for item in result.report["unchecked"]] == ["extra"]
