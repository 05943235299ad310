import json
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor

import pytest
from model_server import ModelServer, fenced
from prov.model import ProvActivity, ProvAgent, ProvDerivation, ProvDocument
from support import ROOT, Executable, Fork, clean, configured, conflicted, require_posix, resolved

from merge_system.git.repo import open_repo
from merge_system.history.ledger.entries import Operation, RunId
from merge_system.history.ledger.store import LEDGER_REF, append, read_ledger


def operations(fork):
    [run] = fork.json("log", fork.json("log").report["runs"][0]["id"]).report["runs"]
    return [(record, operation) for record in run["records"] for operation in record["operations"]]


def eventful(fork):
    imports = ("import a\n", "import a\nimport fork\n", "import a\nimport up\n")
    rule = configured(config_retention=[{"path": "keep.txt", "lines": ["stay"]}])
    base = {"mod.py": imports[0], "keep.txt": "stay\n"}
    conflicted(fork, base, {"mod.py": imports[1]} | rule, {"mod.py": imports[2], "keep.txt": "go\n"}).run("upstream")
    fork.run("answer", "app.py", "fork", "--reason", "first thought")
    fork.run("answer", "app.py", "upstream", "--reason", "agreed \x1b[31m")
    fork.run("waive", "keep.txt", "--reason", "no longer needed")
    assert fork.run("resume").status == 0
    return fork


def test_each_operation_is_recorded_once_with_snapshots_that_outlive_gc(fork):
    eventful(fork).run("undo", "--reason", "too early")
    assert fork.git("status", "--porcelain", "--ignored") == ""
    fork.git("reflog", "expire", "--expire=now", "--all")
    fork.git("gc", "--quiet", "--prune=now")
    found = operations(fork)
    assert [(item["kind"], item["actor"], item.get("path")) for _, item in found] == [
        ("resolve", "rule", "mod.py"),
        ("veto", "scanner", "keep.txt"),
        ("answer", "person", "app.py"),
        ("answer", "person", "app.py"),
        ("waive", "person", "keep.txt"),
        ("apply", "person", None),
        ("undo", "person", None),
    ]
    record, second = found[3]
    assert record["user"] == "Tester <tester@example.com>"
    assert ["app_6 = 'fork'" in fork.git("cat-file", "blob", second[when][1]) for when in ("before", "after")] == [
        True,
        False,
    ]
    assert "import up" in fork.git("show", f"{found[-1][0]['oid']}:before/mod.py")
    assert not fork.git("fsck", "--no-dangling")
    listed = fork.run("log").out
    assert all(
        said in listed for said in ("undone", "1 file settled by rules, 1 answered by a person, 1 veto, 1 waived")
    )
    assert "agreed \\x1b[31m" in fork.run("log", listed.split()[0]).out


def test_an_abort_and_a_plain_git_commit_are_recorded(fork):
    conflicted(fork).run("upstream")
    fork.run("answer", "app.py", "fork")
    fork.run("abort")
    fork.run("upstream")
    fork.run("answer", "app.py", "fork")
    fork.git("commit", "--no-edit")
    fork.run("upstream")
    assert [(run["state"], run["commit"]) for run in fork.json("log").report["runs"]] == [
        ("committed", fork.head),
        ("aborted", None),
    ]


def test_it_records_the_model_and_what_it_saw(fork):
    with ModelServer("openai") as server:
        server.executor = fenced("nonsense(\n")
        conflicted(fork, ours=configured(model=server.settings())).run("upstream")
        server.shutdown()
    [(record, proposal)] = operations(fork)
    assert (proposal["kind"], proposal["name"], proposal["choice"]) == ("propose", "small", "refused")
    seen = json.loads(fork.git("show", f"{record['oid']}:{proposal['saw'][0]}"))
    assert seen["prompt"].endswith(server.prompts("executor")[0])


def test_the_prov_library_reads_the_export(fork):
    document = ProvDocument.deserialize(content=eventful(fork).run("log", "--prov").out, format="json")
    assert len(list(document.get_records(ProvActivity))) == 7
    assert "Tester <tester@example.com>" in {str(agent.label) for agent in document.get_records(ProvAgent)}
    assert len(list(document.get_records(ProvDerivation))) == 4
    assert "wasAssociatedWith(" in document.get_provn()


def write_some(path, name, times=1):
    repo = open_repo(path)
    for number in range(times):
        run = RunId(f"{name}{number}", "upstream", repo.commit("HEAD"), repo.commit("HEAD"))
        append(repo, run, [Operation("apply", "person")], ("HEAD", "HEAD"))


def run_ids(fork):
    return {history.run.id for history in read_ledger(open_repo(fork.path)).runs}


def test_two_writers_lose_nothing(fork, tmp_path):
    clean(fork).git("worktree", "add", "--detach", str(tmp_path / "other"))
    with ProcessPoolExecutor(2) as pool:
        list(pool.map(write_some, (fork.path, tmp_path / "other"), "ab", (15, 15)))
    assert len(run_ids(fork)) == 30


@pytest.mark.parametrize("step", ["hash-object", "mktree", "commit-tree", "update-ref"])
def test_a_kill_in_mid_write_leaves_it_whole(fork, tmp_path, monkeypatch, step):
    require_posix()
    write_some(clean(fork).path, "before")
    lock = f'test "$3" = update-ref && touch .git/{LEDGER_REF}.lock'
    script = f'#!/bin/sh\ntest "$3" = {step} || exec {shutil.which("git")} "$@"\n{lock}\nkill -9 $PPID\n'
    Fork(tmp_path / "bin").write({"git": Executable(script)})
    program = "import sys, pathlib, history.ledger.test_store as t; t.write_some(pathlib.Path(sys.argv[1]), 'killed')"
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
        patch.setenv("PYTHONPATH", str(ROOT / "tests"))
        assert subprocess.run([sys.executable, "-c", program, fork.path]).returncode == -9
    write_some(fork.path, "after")
    assert run_ids(fork) == {"before0", "after0"}
    assert not fork.git("fsck", "--no-dangling")


def test_two_clones_join_their_ledgers_through_a_remote(fork, tmp_path):
    eventful(fork).git("clone", "-q", "--bare", "--no-local", ".", str(tmp_path / "remote"))
    fork.git("remote", "add", "origin", str(tmp_path / "remote"))
    fork.git("clone", "-q", "--no-local", str(tmp_path / "remote"), str(tmp_path / "other"))
    other = Fork(tmp_path / "other")
    assert "has no ledger" in other.run("ledger", "fetch").out
    other.git("checkout", "-q", "upstream")
    other.commit({"more.txt": "more\n"})
    other.git("checkout", "-q", "main")
    other.run("upstream")
    other.git("push", "-q")
    for clone, action in ((fork, "push"), (other, "push"), (fork, "fetch"), (fork, "fetch")):
        assert clone.run("ledger", action).status == 0
    assert len(run_ids(fork)) == 2
    assert fork.run("log").out == other.run("log").out
    tip = fork.git("ls-remote", "origin", LEDGER_REF)
    for clone in (fork, other):
        assert clone.json("ledger", "push").report["pushed"] == []
    assert fork.git("ls-remote", "origin", LEDGER_REF) == tip
    assert fork.run("log").out == other.run("log").out
    assert other.run("log", "--prov").status == 0
    assert "agreed" in other.run("why", "app.py:6").out
    assert fork.git("for-each-ref", "--format=%(refname)", "refs/merge-system") == LEDGER_REF
    assert fork.run("ledger", "fetch", "nowhere").status == 2


@pytest.mark.parametrize(("record", "said"), [("{", "damaged"), ('{"version": 2}', "Upgrade merge")])
def test_a_record_that_cannot_be_read_hides_no_other(fork, record, said):
    write_some(clean(fork).path, "good")
    fork.git("checkout", "-q", "--detach", LEDGER_REF)
    fork.git("update-ref", LEDGER_REF, fork.commit({"record.json": record}))
    result = fork.run("log")
    assert "good0" in result.out
    assert said in result.err


@pytest.mark.parametrize("ending", ["given up", "committed"])
def test_a_revert_that_is_left_open_counts_only_once_it_is_committed(fork, ending):
    conflicted(fork).run("upstream")
    fork.commit({"app.py": resolved("app_6 = 'upstream'")}, "Around a veto")
    fork.commit({"app.py": fork.read("app.py").replace("upstream_clean = 1", "upstream_clean = 2")})
    assert fork.json("undo").report["stage"] == "open"
    if ending == "given up":
        fork.git("revert", "--abort")
    else:
        fork.git("checkout", "--theirs", "app.py")
        fork.git("commit", "--all", "--no-edit")
    assert fork.run("resume").status == (1 if ending == "given up" else 2)
    states = [run["state"] for run in fork.json("log").report["runs"]]
    assert states == ["committed" if ending == "given up" else "undone"]
