"""The action and the example workflows: linted, and their shell steps run against local repositories."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from github_runner import ACTION, BRANCH, FILES, JOBS, PLACEHOLDER, WORKFLOWS, Host
from support import ROOT, WIDE, clean, configured, conflicted, gated, lines, require, require_posix, resolved, sampled

KEEPS_LINE = configured(config_retention=[{"path": "app.py", "lines": ["app_12 = 12"]}])


@pytest.fixture
def host(tmp_path, fork):
    require_posix()
    require("bash")
    require("jq")
    return Host(tmp_path / "host", fork)


@pytest.fixture
def tools(monkeypatch):
    monkeypatch.setenv("PATH", str(ROOT / "build" / "tools" / "bin"), prepend=os.pathsep)


def test_actionlint_accepts_the_workflows_and_their_use_of_the_action(fork, tools):
    command = [require("actionlint"), "-shellcheck", require("shellcheck")]
    files = {f".github/workflows/{path.name}": path.read_text().replace(PLACEHOLDER, "./merge") for path in FILES}
    own = {".github/workflows/test.yml": (ROOT / ".github/workflows/test.yml").read_text()}
    fork.build(files | own | {"merge/action.yml": (ROOT / "action.yml").read_text()}, {}, {})
    done = subprocess.run(command, cwd=fork.path, capture_output=True, text=True)
    assert not done.returncode, done.stdout + done.stderr

    fork.write({name: text.replace("command:", "commnad:") for name, text in files.items()})
    assert '"commnad" is not defined' in subprocess.run(command, cwd=fork.path, capture_output=True, text=True).stdout


def test_shellcheck_accepts_the_actions_steps(tools):
    command = [require("shellcheck"), "--shell=bash", "-"]
    for script in (step["run"] for step in ACTION["runs"]["steps"] if "run" in step):
        done = subprocess.run(command, input=script, capture_output=True, text=True)
        assert not done.returncode, done.stdout


def test_no_expression_is_pasted_into_a_script():
    assert not [step for job in (*JOBS, ACTION["runs"]) for step in job["steps"] if "${{" in step.get("run", "")]


def test_a_job_that_runs_gates_has_no_secret_and_cannot_write():
    running = [job for job in JOBS if PLACEHOLDER in str(job)]
    assert len(running) == len(WORKFLOWS)
    for job in running:
        assert job["permissions"] == {"contents": "read"}
        assert job["steps"][0]["with"]["persist-credentials"] is False
        assert not re.search(r"secrets\.|github\.token", str(job))
    for workflow in WORKFLOWS.values():
        assert workflow["permissions"] == {} and "${{" not in str(workflow.get("env"))


def test_the_docs_name_every_input_and_output():
    page = (ROOT / "docs" / "ci.md").read_text()
    assert not [name for name in (*ACTION["inputs"], *ACTION["outputs"]) if f"| `{name}` |" not in page]


@pytest.mark.skipif(not WIDE, reason="installs from the package index")
def test_the_action_installs_itself_away_from_the_project(host, fork):
    unwanted = shutil.ignore_patterns(".*", "build", "fixtures", "*.egg-info", "__pycache__")
    shutil.copytree(ROOT, host.folder / "action", ignore=unwanted)
    clean(fork, base=dict.fromkeys(["venv.py", "pip.py", "merge_system.py", "json.py"], "raise SystemExit(9)\n"))
    host.installs, host.inputs = True, {"plugins": f"\n{host.folder}/action/examples/parser-plugin\n"}
    assert host.sync() and host.outputs["stage"] == "committed"
    assert list(host.folder.glob("*/temp/merge-venv.*/lib/*/site-packages/merge_flake8.py"))


def test_a_clear_merge_becomes_a_pull_request_that_verifies(host, fork):
    clean(fork)
    host.set(pr=[{"number": 99, "isCrossRepository": True}])
    assert host.sync() and host.writes == ["pr create"]
    merge = host.branches[BRANCH]
    assert host.branches["main"] == fork.head
    assert host.origin.git("show", "-s", "--format=%P", merge).split() == [fork.head, fork.git("rev-parse", "upstream")]
    assert (host.outputs["verdict"], host.outputs["commit"]) == ("clear", merge)
    report, pull = Path(host.outputs["report"], "report.md").read_text(), host.get("pr")[-1]
    assert pull["args"][:4] == ["--head", BRANCH, "--base", "main"]
    assert "Create a merge commit" in pull["body"] and report in pull["body"]
    assert host.summary.read_text() == report

    fork.git("fetch", "-q", host.origin.path, BRANCH)
    assert host.verify(merge) and host.outputs["upstream"] == fork.git("rev-parse", "upstream")


def test_nothing_is_done_when_up_to_date(host, fork):
    clean(fork).git("merge", "upstream")
    assert host.sync() and host.outputs["stage"] == "up_to_date"
    assert not host.writes and list(host.branches) == ["main"]


def test_markers_that_an_earlier_sync_committed_become_an_issue_until_they_are_fixed(host, fork):
    conflicted(fork).run("upstream")
    fork.git("commit", "-qam", "Half done")
    assert host.sync() and (host.outputs["stage"], host.outputs["verdict"]) == ("up_to_date", "vetoed")
    [issue] = host.get("issue")
    assert "conflict marker" in issue["body"] and list(host.branches) == ["main"]
    fork.commit({"app.py": resolved("app_6 = 'fork'")})
    assert host.sync() and host.writes == ["issue close"]


def test_a_conflict_becomes_one_issue_whose_steps_finish_the_merge(host, fork):
    conflicted(fork)
    assert host.sync() and host.outputs["verdict"] == "needs_decision"
    assert host.writes == ["label create", "issue create"] and list(host.branches) == ["main"]
    assert host.sync() and host.writes == ["issue edit"]
    [issue] = host.get("issue")
    assert "app.py" in issue["body"]

    fork.git("remote", "add", "origin", host.origin.path)
    steps = (
        f'merge() {{ "{sys.executable}" -m merge_system "$@"; }}\n'
        + re.search(r"(?s)```sh\n(.*?)```", issue["body"])[1]
    )
    assert "merge resume --from origin" in steps
    assert subprocess.run(["bash", "-ec", steps], cwd=fork.path).returncode == 1
    fork.run("answer", "app.py", "fork")
    shared = fork.json("share").report
    assert host.workflow("sync", fork.head, "main", {"UPSTREAM_URL": str(host.upstream.path)})
    assert host.origin.git("rev-parse", "refs/merge-system/runs/main") == shared["commit"]
    assert fork.run("resume").status == 0 and fork.read("app.py") == resolved("app_6 = 'fork'")
    finished = fork.head
    assert host.verify(finished)

    fork.git("checkout", "-qB", "main", finished)
    assert host.sync() and host.writes == ["issue close"]


def test_a_resolution_in_the_shared_ledger_is_not_asked_again(host, fork):
    conflicted(fork).git("switch", "-qc", "release")
    fork.run("upstream")
    fork.run("answer", "app.py", "fork")
    fork.run("resume")
    host.push("release")
    assert fork.run("ledger", "push", host.origin.path).status == 0
    assert host.sync() and host.writes == ["pr create"]
    assert "1 settled by an earlier run" in host.get("pr")[0]["body"]


@pytest.mark.parametrize(
    "config", [KEEPS_LINE, gated({"name": "old", "command": "grep -q app_12 app.py", "parser": "exit_code"})]
)
def test_a_vetoed_merge_is_reported_and_never_pushed(host, fork, config):
    clean(fork, ours=config)
    assert host.sync() and host.outputs["verdict"] == "vetoed" and not host.outputs["commit"]
    assert list(host.branches) == ["main"] and not host.get("pr")
    assert Path(host.outputs["report"], "report.md").read_text() in host.get("issue")[0]["body"]
    assert not (host.folder / "merge-report" / "merge.bundle").exists()


def test_gates_can_be_switched_off(host, fork):
    clean(fork, ours=gated({"name": "fails", "command": "false", "parser": "exit_code"}))
    host.inputs = {"gates": "false"}
    assert host.sync() and host.writes == ["pr create"]


def test_with_issues_turned_off_a_failed_run_asks_for_the_person(host, fork):
    clean(fork)
    host.set(repo={"hasIssuesEnabled": False})
    assert host.sync()
    fork.commit({"app.py": lines("app", l12="fork_too = 1")})
    assert not host.sync() and not host.writes
    assert "merge resume" in host.summary.read_text()


def test_a_rerun_pushes_only_a_different_merge(host, fork, monkeypatch):
    clean(fork)
    assert host.sync()
    first = host.branches[BRANCH]
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2040-01-01T00:00:00Z")
    assert host.sync() and host.outputs["commit"] != first
    assert not host.writes and host.branches[BRANCH] == first

    newer = fork.commit_upstream({"new.py": lines("new")})
    assert host.sync() and host.writes == ["pr edit"]
    assert host.origin.git("rev-parse", f"{BRANCH}^2") == newer


@pytest.mark.parametrize("options", sampled([("--amend",), ()], 2))
def test_a_rerun_leaves_a_persons_commits_alone_until_they_land(host, fork, options):
    clean(fork)
    assert host.sync()
    fixed = host.work_on_sync_branch(*options)
    fork.commit_upstream({"new.py": lines("new")})
    assert host.sync() and not host.writes and "::warning::" in host.log
    host.set(pr=[])
    assert host.sync() and "issue create" in host.writes
    assert host.branches[BRANCH] == fixed

    fork.git("merge", "--no-ff", fixed)
    assert host.sync() and host.writes == ["pr create", "issue close"]


def test_an_undone_sync_is_offered_again(host, fork):
    clean(fork).run("upstream")
    fork.commit({"later.py": lines("later")})
    assert fork.run("undo").status == 0
    assert host.sync() and host.writes == ["pr create"]
    assert "upstream_clean" in host.origin.git("show", f"{BRANCH}:app.py")


def test_a_push_during_the_run_is_not_overwritten(host, fork):
    clean(fork)
    assert host.sync()
    fork.commit_upstream({"new.py": lines("new")})
    pushed = []
    host.before_download = lambda: pushed.append(host.work_on_sync_branch())
    assert not host.sync() and [host.branches[BRANCH]] == pushed
    assert "push was refused" in host.get("issue")[0]["body"]


def test_changed_workflows_are_left_for_a_person_to_push(host, fork):
    clean(fork, theirs={".github/workflows/ci.yml": "on: push\n"})
    assert host.sync() and list(host.branches) == ["main"]
    assert "`.github/workflows`" in host.get("issue")[0]["body"]


def test_a_bundle_of_something_else_is_refused(host, fork):
    clean(fork)
    host.before_download = lambda: fork.git("bundle", "create", host.folder / "merge-report" / "merge.bundle", "HEAD")
    assert not host.sync() and "does not hold a merge" in host.log
    assert not host.writes and list(host.branches) == ["main"]


@pytest.mark.parametrize(
    ("inputs", "said"),
    [
        ({"ref": "nowhere"}, "merge could not run"),
        ({"ref": "--help"}, "merge could not run"),
        ({"ref": ""}, "'ref' is empty"),
        ({"command": "undo"}, "sync or verify"),
        ({"gates": "no"}, "true or false"),
        ({"upstream": "main"}, "goes with verify"),
        ({}, "fetch-depth: 0"),
    ],
)
def test_a_run_that_cannot_start_fails_the_job(host, fork, inputs, said):
    clean(fork)
    host.inputs, host.shallow = inputs, not inputs
    assert not host.sync() and said in host.log
    assert not host.get("calls") and list(host.branches) == ["main"]


@pytest.mark.parametrize("queued", [False, True])
def test_verify_fails_a_merge_that_loses_the_forks_work_and_keeps_the_report(host, fork, queued):
    clean(fork).git("checkout", "-qb", "topic")
    head = fork.merge_by_hand({"app.py": lines("app", l12="upstream_clean = 1")})
    assert not host.verify(head, queued) and host.outputs["verdict"] == "vetoed"
    assert "app.py" in host.summary.read_text() and re.search(r"(?m)^::error .*file=app\.py", host.log)
    assert (host.folder / "merge-report" / "report.html").exists()


def test_verify_fails_a_squashed_sync_that_loses_the_forks_work(host, fork):
    theirs = {"new.py": lines("new"), "lib.go": lines("lib", l1="fixed = 1")}
    clean(fork, {"lib.go": lines("lib")}, theirs=theirs).git("checkout", "-qb", "topic")
    head = fork.commit({"app.py": lines("app", l12="upstream_clean = 1"), **theirs})
    assert not host.verify(head) and "fork_clean" in host.summary.read_text()


def test_verify_passes_an_ordinary_pull_request_whose_base_has_moved(host, fork):
    clean(fork).git("checkout", "-qb", "topic")
    head = fork.commit({"app.py": lines("app")})
    fork.git("checkout", "-q", "main")
    fork.commit({"other.py": lines("other")})
    assert host.verify(head)


@pytest.mark.parametrize("build", [clean, conflicted])
def test_hostile_subjects_and_names_stay_text(host, fork, build):
    mark = host.folder / "ran"
    name = f"x$(touch${{IFS}}{mark})`touch${{IFS}}{mark}`'\";y"
    subject = f"::add-mask::{name} ##[add-mask]x <script>\x1b[2J ${{{{ github.token }}}}"
    odd = "::add-mask::x ##[add-mask]x.txt"
    build(fork, base={odd: lines("odd")}, ours={odd: lines("odd", l1="fork")})
    changes = {odd: lines("odd", l1="upstream")} if build is conflicted else {}
    fork.commit_upstream(
        changes | {"app.py": fork.git("show", "upstream:app.py") + "\nmore = 1\n"}, f"{subject}\n\nTEXT\nstage=x"
    )
    assert host.sync(branch=name, theirs=name)
    [item] = host.get("pr" if build is clean else "issue")
    if steps := re.search(r"(?s)```sh\n(git fetch origin.*?)merge ", item["body"]):
        fork.git("remote", "add", "origin", host.origin.path)
        subprocess.run(["bash", "-ec", steps[1]], cwd=fork.path, check=True)
    assert not mark.exists() and "\x1b" not in item["body"]
    obeyed = re.sub(r"(?m)^::(error|warning|notice)\b.*", "", host.log)
    assert not re.search(r"(?m)^\s*::|##\[", obeyed)
