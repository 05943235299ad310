import os
import signal
import subprocess
import sys
import threading
import time
from functools import cache

import pytest
from support import require_posix

from merge_system.errors import MergeError
from merge_system.system import spawned
from merge_system.system.parallel import spread


@pytest.fixture
def in_workers(monkeypatch):
    monkeypatch.setenv("MERGE_WORKERS", "spawn-all")


def test_spawned_workers_take_closures_and_serve_several_calls(in_workers):
    double = cache(lambda number: 2 * number)
    counts, workers = [], set()
    for _ in range(3):
        found = spread(lambda n: (print(n), double(n), os.getpid()), range(99), worthwhile=True, on_done=counts.append)
        assert [doubled for _, doubled, _ in found] == list(range(0, 198, 2))
        workers |= {pid for _, _, pid in found}
    assert os.getpid() not in workers and len(workers) <= 2
    assert sum(counts) == 3 * 99


def test_an_error_in_a_worker_is_raised_as_it_is(in_workers):
    with pytest.raises(ZeroDivisionError):
        spread(lambda number: 1 / number, [2, 1, 0], worthwhile=True)


def test_work_that_no_worker_can_take_is_an_error_only_when_they_are_forced(monkeypatch, in_workers):
    lock = threading.Lock()
    with pytest.raises(TypeError, match="pickle"):
        spread(lambda _: lock.locked(), [1, 2], worthwhile=True)
    monkeypatch.setattr(spawned, "_repays", lambda *_: True)
    assert spawned.map_with_help(lambda _: lock.locked(), [1, 2], 2, lambda _: None) == [False, False]


def test_the_items_of_a_worker_that_dies_are_done_again(monkeypatch, tmp_path):
    parent, died = os.getpid(), tmp_path / "died"

    def work(number):
        if os.getpid() != parent:
            died.touch()
            os._exit(1)
        while not died.exists():
            time.sleep(0.01)
        return -number

    monkeypatch.setattr(spawned, "_repays", lambda *_: True)
    assert spawned.map_with_help(work, range(5), 2, lambda _: None) == [0, -1, -2, -3, -4]


def test_a_misspelt_method_is_refused(monkeypatch):
    monkeypatch.setenv("MERGE_WORKERS", "spwan")
    with pytest.raises(MergeError, match="spawn, spawn-all, none"):
        spread(str, [1], worthwhile=False)


# Its worker holds a pipe open for as long as it lives.
_BUSY = """
import os, sys, threading
from merge_system.system.parallel import spread

def work(_):
    with open("pipe", "w") as pipe:
        print("working", file=pipe, flush=True)
        threading.Event().wait()

sys.path.insert(0, os.getcwd())
import cloudpickle, merge_system.system.spawned
for name in ("pickle", "queue", "traceback"):
    with open(f"{name}.py", "w") as module:
        module.write("raise SystemExit")
try:
    spread(work, [1], worthwhile=True)
except KeyboardInterrupt:
    sys.exit(130)
"""


@pytest.mark.parametrize("is_killed", [True, False])
def test_a_worker_imports_nothing_from_the_folder_and_ends_quietly_with_its_parent(tmp_path, in_workers, is_killed):
    require_posix()
    os.mkfifo(tmp_path / "pipe")
    command = [sys.executable, "-c", _BUSY]
    with (
        subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, start_new_session=True) as parent,
        (tmp_path / "pipe").open() as pipe,
    ):
        assert pipe.readline() == "working\n"
        os.killpg(parent.pid, signal.SIGKILL if is_killed else signal.SIGINT)
        assert pipe.read() == ""
        assert parent.stderr.read() == b""
    assert parent.returncode == (-signal.SIGKILL if is_killed else 130)
