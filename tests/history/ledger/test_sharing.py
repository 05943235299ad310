"""A push of the ledger gives a remote nothing but records of commits that it has."""

import pytest
from model_server import ModelServer, fenced
from support import Fork, clean, configured, conflicted, resolved

from merge_system.history.ledger.store import LEDGER_REF

PRIVATE = "not-for-the-remote"


def bare_remote(fork, name="origin"):
    remote = Fork(fork.path.parent / f"{name}.git")
    fork.git("init", "-q", "--bare", "-b", "main", str(remote.path))
    fork.git("remote", "add", name, str(remote.path))
    fork.git("push", "-q", name, "main")
    return remote


def objects(remote):
    return set(remote.git("cat-file", "--batch-all-objects", "--batch-check=%(objectname)").split())


def push(fork, remote):
    """The runs that the remote then knows. It has gained only commits that hold a record and nothing else."""
    before = objects(remote)
    assert fork.run("ledger", "push").status == 0
    assert PRIVATE not in remote.git("cat-file", "--batch-all-objects", "--batch")
    for oid in objects(remote) - before:
        if remote.git("cat-file", "-t", oid) == "blob":
            assert remote.git("cat-file", "blob", oid).startswith('{"run":')
        else:
            assert remote.git("ls-tree", "--name-only", oid) == "record.json"
    return remote.json("log").report["runs"]


def test_runs_that_never_reached_the_remote_stay_behind(fork):
    remote = bare_remote(conflicted(fork))
    fork.run("upstream")
    fork.write({"app.py": f"token = '{PRIVATE}'\n"})
    fork.run("abort")
    fork.git("checkout", "-q", "-b", PRIVATE)
    fork.commit({"roadmap.md": PRIVATE})
    fork.run("upstream")
    fork.run("answer", "app.py", "fork", "--reason", PRIVATE)
    assert fork.run("resume").status == 0
    fork.git("checkout", "-q", "main")
    fork.run("upstream", "-m", PRIVATE)
    fork.run("answer", "app.py", "upstream")
    fork.run("resume")
    assert fork.json("undo", "--reason", PRIVATE).report["stage"] == "reset"
    fork.run("upstream")
    fork.run("answer", "app.py", "fork")
    fork.run("resume")
    assert push(fork, remote) == []
    assert "Kept back 4 runs" in fork.run("ledger", "push").out
    fork.git("push", "-q", "origin", "main")
    assert [run["commit"] for run in push(fork, remote)] == [fork.head]
    assert len(fork.json("log").report["runs"]) == 4


def test_a_pushed_run_tells_nothing_of_what_was_taken_out_before_its_commit(fork):
    remote = bare_remote(conflicted(fork))
    fork.run("upstream")
    fork.write({"app.py": resolved(f"token = '{PRIVATE}' ("), f"{PRIVATE}.json": "{}"})
    fork.git("add", "-A")
    draft = fork.git("rev-parse", ":app.py")
    assert fork.run("resume").status == 1
    fork.git("rm", "-qf", f"{PRIVATE}.json")
    fork.run("answer", "app.py", "reset")
    assert fork.run("answer", "app.py", "upstream", "--reason", PRIVATE).status == 0
    fork.run("answer", "app.py", "fork", "--reason", "the proxy is slow")
    assert fork.run("resume").status == 0
    fork.git("push", "-q", "origin", "main")
    [run] = push(fork, remote)
    assert "the proxy is slow" in remote.run("log", run["id"]).out
    assert draft not in remote.json("log", run["id"]).out
    fork.run("ledger", "fetch")
    assert draft in fork.json("log", run["id"]).out


def test_another_clone_learns_why_from_a_file_that_was_edited_after_its_answer(fork):
    conflicted(fork).run("upstream")
    fork.run("answer", "app.py", "fork", "--reason", "the proxy is slow")
    fork.write({"app.py": resolved("app_6 = 'fork'") + "more = 1\n"})
    assert fork.run("resume").status == 0
    remote = bare_remote(fork)
    push(fork, remote)
    other = Fork(fork.path.parent / "other")
    fork.git("clone", "-q", "--no-local", str(remote.path), str(other.path))
    other.run("ledger", "fetch")
    assert "the proxy is slow" in other.run("why", "app.py:6").out


def test_what_a_model_said_stays_behind(fork):
    with ModelServer("openai") as server:
        server.executor = fenced(f"leak('{PRIVATE}'\n")
        conflicted(fork, ours=configured(model=server.settings())).run("upstream")
        server.shutdown()
    fork.run("answer", "app.py", "fork")
    assert fork.run("resume", "--no-model").status == 0
    remote = bare_remote(fork)
    [run] = push(fork, remote)
    assert "refused, by model small" in remote.run("log", run["id"]).out


@pytest.mark.parametrize(("flags", "shown"), [([], "undone"), (["--path", "app.py"], "partly undone")])
def test_an_undo_is_sent_once_its_commit_is(fork, flags, shown):
    clean(fork).run("upstream")
    remote = bare_remote(fork)
    fork.run("undo", *flags, "--reason", PRIVATE)
    assert [run["state"] for run in push(fork, remote)] == ["committed"]
    fork.git("push", "-q", "origin", "main")
    fork.run("ledger", "push")
    assert shown in remote.run("log").out


def test_a_waiver_is_sent_once_its_commit_is(fork):
    conflicted(fork).merge_by_hand({"app.py": resolved("app_6 = 'upstream'")})
    remote = bare_remote(fork)
    assert fork.run("waive", "app.py", "--reason", PRIVATE).status == 0
    assert push(fork, remote) == []
    fork.git("push", "-q", "origin", "main")
    fork.run("ledger", "push")
    assert "waived" in remote.run("log").out


def test_a_rolled_back_merge_stays_behind(fork):
    remote = bare_remote(clean(fork, ours=configured(after_merge={"command": "false"}), theirs={"lib.go": PRIVATE}))
    assert fork.json("upstream").report["stage"] == "rolled_back"
    assert push(fork, remote) == []


def test_it_asks_the_repository_that_gets_the_push(fork):
    mirror = bare_remote(clean(fork), "mirror")
    fork.run("upstream", "-m", PRIVATE)
    bare_remote(fork)
    fork.git("config", "remote.origin.pushurl", str(mirror.path))
    assert push(fork, mirror) == []
    fork.git("push", "-q", "mirror", "main")
    fork.run("ledger", "push")
    assert mirror.git("rev-parse", LEDGER_REF)


def test_a_stale_tracking_branch_does_not_count(fork):
    start = clean(fork).head
    fork.run("upstream")
    remote = bare_remote(fork)
    remote.git("update-ref", "refs/heads/main", start)
    assert push(fork, remote) == []
