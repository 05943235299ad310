"""The lines with which the written reports open, and the commands that they print."""

import json
import re
import shlex

import pytest
from support import clean, configured, conflicted, gated, lines


@pytest.fixture
def report(fork, tmp_path):
    """Runs a command, and gives the Markdown that it wrote."""

    def run(*words):
        fork.run(*words, "--output", tmp_path / "out")
        return (tmp_path / "out" / "report.md").read_text(encoding="utf-8")

    return run


def story(body):
    return dict(re.findall(r"(?m)^- \*\*([\w ]+):\*\* (.*)", body.partition("###")[0]))


def command(body, step):
    """The arguments of the first command that is printed for `step`."""
    return shlex.split(re.search(rf"{step}: `merge (.*?)`", body)[1])


def imports(added):
    return f"import os\n{added}\n{lines('a')}"


def test_the_numbers_follow_a_sync_from_plan_to_commit(fork, report, tmp_path):
    base = {"a.py": imports(""), "old.py": lines("old")} | configured(risk={"thresholds": {"auto_risky": 0.01}})
    theirs = {"a.py": imports("import sys\n"), "old.py": None, "new.py": lines("old")}
    conflicted(fork, base, {"a.py": imports("import re\n")}, theirs).commit_upstream({"more.py": "more = 1\n"})
    body = report("upstream", "--dry-run")
    assert story(body) == {
        "Size": "Upstream changed 4 files in 2 commits, and the fork 2 files in 1 commit.",
        "Conflicts": "git had conflicts in 2 files: 1 settled by rules, 1 open.",
        "Needs a person": "1 question about 1 file.",
        "Vetoed": "Nothing. 1 file could not be checked in full.",
        "Builds and tests": "None ran: no gate is configured.",
    }
    totals = json.loads((tmp_path / "out" / "report.json").read_text())["totals"]
    assert (totals["conflicts"], totals["settled_by"], totals["open_conflicts"]) == (2, {"rules": 1}, 1)
    assert 'chip good" title="Risk"' not in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")

    assert story(report(*command(body, "Begin the merge"))) == story(body)
    assert fork.run(*command(body, "such as")).status == 0
    assert fork.run("resume").status == 0
    verified = story(report("verify"))
    assert verified["Size"] == story(body)["Size"] and verified["Needs a person"] == "Nothing."
    assert verified["Conflicts"] == "git had conflicts in 2 files, with a veto in none of them."


def test_a_rebase_counts_patches_and_a_stop_counts_its_own_files(fork, report):
    conflicted(fork).commit({"own.py": "own = 1\n"})
    assert story(report("upstream", "--rebase", "--dry-run"))["Conflicts"] == (
        "2 patches: 1 applied by git alone, 1 will ask."
    )
    stop = story(report("upstream", "--rebase"))
    assert stop["Size"] == "This patch changes 1 file."
    assert stop["Conflicts"] == "git had conflicts in 1 file: none settled, 1 open."


def test_a_gate_that_did_not_run_or_was_waived_has_not_passed(fork, report):
    clean(fork, gated({"name": "tests", "command": "! grep upstream_clean app.py"}))
    assert story(report("upstream", "--dry-run"))["Builds and tests"].startswith("None ran. `tests`: not run")
    body = report("upstream")
    assert story(body)["Builds and tests"] == "`tests`: failed."
    fork.run(*command(body, "waive it"))
    body = report("verify")
    assert story(body)["Builds and tests"] == "`tests`: failed, which was waived."
    assert not re.search(r"`gates`.*passed", body)
