"""Kills, a full disk and Ctrl-C. MERGE_TEST_WIDE=1 tries more commands, and both ways out of every state."""

import os
import shutil
import signal
import subprocess
import sys
import time

import pytest
from support import WIDE, Executable, Fork, Link, clean, configured, conflicted, gated, lines, require_posix

from merge_system.git import worktree

require_posix()


# Runs merge, and acts before each process that it starts and each file that it writes, renames or removes.
# With a folder, it copies there each new state of the disk: what a kill at that step would leave.
# With a number, it presses Ctrl-C at that step.
DRIVER = """
import os, shutil, signal, sys
from merge_system.cli import main

world, goal = sys.argv.pop(1), sys.argv.pop(1)
steps, last, busy = 0, None, False

def state():
    for folder, inner, names in os.walk(world):
        inner[:] = [name for name in inner if name != "objects"]
        for path in (os.path.join(folder, name) for name in names if not name.endswith((".partial", "lock"))):
            yield path, os.readlink(path) if os.path.islink(path) else open(path, "rb").read()

def step(event, args):
    global steps, last, busy
    writes = event in ("open", "os.rename", "os.remove") and str(args[0]).startswith(world)
    if busy or not (event == "subprocess.Popen" or writes and (event != "open" or args[2] & (os.O_WRONLY | os.O_RDWR))):
        return
    busy, steps = True, steps + 1
    if goal == str(steps):
        os.killpg(0, signal.SIGINT)
    elif not goal.isdigit() and last != (last := dict(state())):
        shutil.copytree(world, f"{goal}/{steps:04}", symlinks=True)
    busy = False

sys.addaudithook(step)
main()
"""
BASE = {"notes": "old\n", "swap": lines("swap"), "tool": "x\n"}
THEIRS = {"new/file": "new\n", "swap": None, "swap/in": lines("swap"), "tool": Executable("y\n"), "link": Link("tool")}


def scene(name, fork):
    """Sets the repository up, and returns the command to interrupt."""
    if "rebase" in name:
        return rebase_scene(name, fork)
    box = fork.path.parent / "box"
    is_open = name in ("stop", "answer", "resume", "abort")
    check = configured(after_merge={"command": "false"}) if "rollback" in name else {}
    (conflicted if is_open else clean)(fork, BASE, check, THEIRS)
    if "adopt" in name:
        fork.run("upstream", "--worktree", box)
    elif name not in ("merge", "squash", "stop", "rollback"):
        fork.run("upstream")
    if "revert" in name:
        fork.commit({"new/file": "overlaps\n"} if "open" in name else {"later": "work\n"})
    if name in ("resume", "abort"):
        fork.write(
            {"app.py": lines("app", l1="fork_clean = 1", l6="app_6 = 'fork' + 'upstream'", l12="upstream_clean = 1")}
        )
    fork.write({"notes": "mine\n", "untracked": "mine\n"})
    return {
        "squash": ["upstream", "--squash"],
        "answer": ["answer", "app.py", "fork"],
        "resume": ["resume"],
        "abort": ["abort"],
        "undo": ["undo"],
        "revert": ["undo"],
        "open revert": ["undo"],
        "partial undo": ["undo", "--path", "app.py"],
        "adopt": ["adopt", str(box)],
        "adopt rollback": ["adopt", str(box)],
        "adopt files": ["adopt", str(box), "new", "swap"],
    }.get(name, ["upstream"])


def rebase_scene(name, fork):
    """The queue has two patches. Where it stops, the first one does."""
    is_open = name in ("rebase resume", "rebase abort")
    check = configured(after_merge={"command": "false"}) if "rollback" in name else {}
    (conflicted if is_open or name == "rebase stop" else clean)(fork, BASE, check, THEIRS)
    fork.commit({"own": "own\n"}, "Second")
    if is_open or name == "rebase undo":
        fork.run("upstream", "--rebase")
    if is_open:
        fork.run("answer", "app.py", "fork")
    fork.write({"notes": "mine\n", "untracked": "mine\n"})
    return [name.split()[1]] if is_open or name == "rebase undo" else ["upstream", "--rebase"]


SCENES = ["merge", "answer", "resume", "abort", "undo", "revert", "adopt", "rebase resume"]
SCENES += ["rebase", "rebase stop", "rebase abort", "rebase undo", "rebase rollback"] * WIDE
SCENES += ["partial undo", "adopt files", "squash", "stop", "open revert", "rollback", "adopt rollback"] * WIDE


@pytest.fixture
def fork(tmp_path, monkeypatch):
    monkeypatch.setattr(worktree, "_LOCK_SECONDS", 0)
    for name in ("world", "temp"):
        (tmp_path / name).mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temp"))
    return Fork(tmp_path / "world" / "fork")


def drive(fork, goal, command):
    arguments = [sys.executable, "-c", DRIVER, fork.path.parent, str(goal), *command]
    return subprocess.run(arguments, cwd=fork.path, capture_output=True, text=True, start_new_session=True)


def restore(fork, copy):
    shutil.rmtree(fork.path.parent)
    shutil.copytree(copy, fork.path.parent, symlinks=True)


def picture(fork):
    """All that a user can see of the checkout."""
    marks = [name for name in ("MERGE_HEAD", "SQUASH_MSG") if fork.has(f".git/{name}")]
    marks += fork.git("rev-list", "--no-walk", "--ignore-missing", "REVERT_HEAD", "--").split()
    # The ledger's next writer breaks its lock.
    locks = [path for path in (fork.path / ".git").rglob("*.lock") if path.name != "ledger.lock"]
    history = fork.git("log", "--format=%T %s"), fork.git("branch", "--show-current")
    return history, fork.git("ls-files", "--stage"), fork.contents(), marks, locks


def tear(fork, later):
    """As if git were killed on its way to the state `later`: locks are held, and files are half written."""
    new, torn = later / "fork", False
    for path in sorted(path for path in new.rglob("*") if path.is_file() and not path.is_symlink()):
        name, own = path.relative_to(new).as_posix(), fork.path / path.relative_to(new)
        if own.is_file() and own.read_bytes() == path.read_bytes():
            continue
        is_ref = name == ".git/ORIG_HEAD" or name.startswith(".git/refs/")
        if name == ".git/reftable/tables.list":
            # Edits are saved before any intent is recorded, so a lock from then is only named, and not broken.
            saved = ("for-each-ref", "refs/merge-system/saved")
            is_ref = Fork(new).git(*saved) == fork.git(*saved)
        if name == ".git/index" or (is_ref and "saved" not in name):
            fork.write({f"{name}.lock": ""})
            torn = True
        elif not name.startswith(".git/") and not own.is_dir() and not own.parent.is_file():
            fork.write({name: path.read_bytes()[:2]})
    return torn


class Trial:
    """A command run to its end once, and the ways out that must hold wherever it is stopped."""

    def __init__(self, name, fork, copies):
        self.name, self.fork, self.command = name, fork, scene(name, fork)
        self.start = picture(fork)
        assert drive(fork, copies, self.command).returncode in (0, 1)
        self.end, self.states = picture(fork), sorted(copies.iterdir())
        self.aborted = self.start
        if name in ("answer", "resume", "abort", "rebase resume", "rebase abort"):
            restore(fork, self.states[0])
            fork.run("abort")
            self.aborted = picture(fork)

    def recover(self, way):
        fork = self.fork
        result = (
            fork.run("abort")
            if way == "abort"
            else fork.run("resume", *["--no-commit"] * (self.name in ("answer", "abort", "rebase abort")))
        )
        if way == "abort" and "already" in result.err:
            way, result = "resume", fork.run("resume")
        assert result.status < 2 or "no run of merge" in result.err or "needs you" in result.err, result.err
        if self.name == "abort" and result.status < 2:
            assert "refs/merge-system/saved/" in result.out or picture(fork)[2] == self.start[2]
            fork.run("abort")
        if self.name == "rebase abort" and way == "resume":
            fork.run("abort")
        if way == "abort" and result.status == 0:
            assert picture(fork) == self.aborted
        elif picture(fork) != self.end:
            # It was stopped before it had begun.
            assert picture(fork) == self.start
            fork.run(*self.command)
            assert picture(fork) == self.end
        assert not fork.has(".git/merge-system/move.json")


@pytest.mark.parametrize("name", SCENES)
def test_a_kill_at_any_step_is_recovered_from(fork, tmp_path, name):
    trial = Trial(name, fork, tmp_path / "states")
    for index, (state, later) in enumerate(zip(trial.states, [*trial.states[1:], None], strict=True)):
        if name.startswith("rebase") and index % 7 and not WIDE:
            continue  # A rebase has many more states.
        ways = [(way, is_torn) for way in ("resume", "abort") for is_torn in (False, True)]
        for way, is_torn in ways if WIDE else [ways[1 + index % 2 * 2]]:
            restore(fork, state)
            if not (is_torn and later and tear(fork, later)) and is_torn and WIDE:
                continue
            trial.recover(way)


@pytest.mark.parametrize("name", SCENES if WIDE else ["merge"])
def test_ctrl_c_between_steps(fork, tmp_path, name):
    trial = Trial(name, fork, tmp_path / "states")
    for index, state in enumerate(trial.states[1 :: 2 if WIDE else 6]):
        restore(fork, trial.states[0])
        done = drive(fork, int(state.name), trial.command)
        assert (done.returncode, "Traceback" in done.stderr, list((tmp_path / "temp").iterdir())) == (130, False, [])
        trial.recover(("resume", "abort")[index % 2])


@pytest.mark.skipif(sys.platform == "win32", reason="needs ulimit")
@pytest.mark.parametrize("way", ["resume", "abort"])
@pytest.mark.parametrize("command", ["upstream", "undo"])
def test_a_disk_that_fills_while_files_are_written(fork, command, way):
    clean(fork, {"notes": "old", "big": "a" * 200_000}, {}, {"big": "b" * 200_000, "new/file": "n"})
    if command == "undo":
        fork.run("upstream")
    fork.write({"notes": "mine"})
    start, wanted = picture(fork), ("a" if command == "undo" else "b") * 200_000
    limited = ["sh", "-c", 'ulimit -f 100; exec "$@"', "-", sys.executable, "-m", "merge_system", command]
    done = subprocess.run(limited, cwd=fork.path, capture_output=True, text=True)
    assert (done.returncode, "`merge abort` recovers" in done.stderr) == (2, True), done.stderr
    assert fork.run(way).status == 0
    assert picture(fork) == start if way == "abort" else fork.read("big") == wanted
    assert (fork.git("status", "--porcelain"), fork.read("notes")) == ("M notes", "mine")


def is_running(pid):
    status = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    return status.strip()[:1] not in ("", "Z")


def wait_for(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    raise AssertionError("it never happened")


@pytest.mark.parametrize(
    ("waiting", "ending", "flags"),
    [
        ("gate", signal.SIGINT, ["--worktree", "../box"]),
        ("gate", signal.SIGKILL, ["--dry-run", "--gates"]),
        ("pre-commit", signal.SIGINT, []),
        ("post-checkout", signal.SIGINT, ["--worktree", "../box"]),
    ],
)
def test_a_signal_leaves_no_process_and_no_folder(fork, tmp_path, waiting, ending, flags):
    pid = tmp_path / "pid"
    script = f"test -e {pid} && exit; echo $$ > {pid}.new; mv {pid}.new {pid}; exec sleep 100"
    clean(fork, ours=gated({"name": "slow", "command": script}) if waiting == "gate" else {}).hook(waiting, script)
    command = [sys.executable, "-m", "merge_system", "upstream", *flags]
    with subprocess.Popen(command, cwd=fork.path, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        wait_for(pid.exists)
        if ending == signal.SIGKILL:
            held = set((tmp_path / "temp").iterdir())
            fork.spawn("status")
            assert set((tmp_path / "temp").iterdir()) == held != set()
        os.killpg(process.pid, ending)
        assert "Traceback" not in process.stderr.read()
    wait_for(lambda: not is_running(pid.read_text().strip()))
    if ending == signal.SIGKILL:
        fork.spawn("status")
    assert (list((tmp_path / "temp").iterdir()), list(fork.path.parent.iterdir())) == ([], [fork.path])
    assert len(fork.git("worktree", "list").splitlines()) == 1
    assert waiting != "pre-commit" or fork.run("resume").status == 0


def test_a_blob_that_the_clone_lacks_is_named(fork):
    clean(fork, {"d/large": "large"}, {}, {"d/other": "o"})
    oid = fork.git("rev-parse", "HEAD:d/large")
    fork.hook(
        "pre-commit", f"rm -f .git/objects/{oid[:2]}/{oid[2:]}; git update-index --cacheinfo 100644,{oid},d/large"
    )
    result = fork.run("upstream")
    assert (result.status, "lacks the content of d/large" in result.err) == (2, True), result
    fork.git("hash-object", "-w", "d/large")
    fork.hook("pre-commit", "true")
    assert fork.run("resume").status == 0
