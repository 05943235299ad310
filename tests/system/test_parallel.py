import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import pytest
from support import lines, require_forks, require_posix

from merge_system.errors import MergeError
from merge_system.system import forked, parallel, spawned
from merge_system.system.cache import cache_folder
from merge_system.system.parallel import spread


@pytest.fixture
def in_workers(monkeypatch):
    monkeypatch.setenv("MERGE_WORKERS", "spawn-all")


def test_spawned_workers_take_closures_and_serve_several_calls(in_workers):
    double = cache(lambda number: 2 * number)
    counts, workers = [], set()
    for _ in range(3):
        found = spread(lambda n: (print(n), double(n), os.getpid()), range(99), on_done=counts.append)
        assert [doubled for _, doubled, _ in found] == list(range(0, 198, 2))
        workers |= {pid for _, _, pid in found[:-1]}
    assert os.getpid() not in workers and len(workers) <= 2
    assert sum(counts) == 3 * 99


def test_an_error_in_a_worker_is_raised_as_it_is(in_workers):
    with pytest.raises(ZeroDivisionError):
        spread(lambda number: 1 / number, [2, 0, 1])


def test_work_that_no_worker_can_take_is_an_error_only_when_they_are_forced(monkeypatch, in_workers):
    lock = threading.Lock()
    with pytest.raises(TypeError, match="pickle"):
        spread(lambda _: lock.locked(), [1, 2])
    assert spawned.map_with_help(lambda _: lock.locked(), [1, 2], 2, lambda _: None) == [False, False]


@pytest.mark.parametrize("share", [spawned.map_with_help, forked.map_in_forks])
def test_the_items_of_a_worker_that_dies_are_done_again(share, tmp_path):
    if share is forked.map_in_forks:
        require_forks()
    parent, died = os.getpid(), tmp_path / "died"

    def work(number):
        if os.getpid() != parent:
            died.touch()
            os._exit(1)
        while not died.exists():
            time.sleep(0.01)
        return -number

    assert share(work, range(5), 2, lambda _: None) == [0, -1, -2, -3, -4]


@pytest.mark.parametrize(("count", "cores"), [(2, 2), (255, 8), (5000, 8)])
def test_forked_workers_give_every_result_in_order(count, cores):
    require_forks()
    counts = []
    assert forked.map_in_forks(lambda number: -number, range(count), cores, counts.append) == [*range(0, -count, -1)]
    assert sum(counts) == count
    with pytest.raises(ZeroDivisionError):
        forked.map_in_forks(lambda number: 1 / number, range(count), cores, counts.append)


@pytest.mark.parametrize(
    ("seconds", "cores_in_use", "shared"),
    [
        ([0.5, 0.02, 1, 1, 1], 1, [4, 3, 2]),
        ([0.5, 0.02, 1, 1, 1], 2, None),
        ([9, 0.001, 0.001, 0.001, 0.001], 1, None),
        ([0.02] * 5, 1, None),
    ],
    ids=["much is left", "no core is idle", "only the first is slow", "little is left"],
)
def test_work_is_shared_once_enough_is_seen_to_be_left(monkeypatch, seconds, cores_in_use, shared):
    """The smallest item comes first, and the workers get the largest first."""
    done, calls = [], []
    sizes = [10, 10, 100, 101, 102] if 1 in seconds else [10, 11, 12, 13, 14]
    monkeypatch.setattr(parallel, "monotonic", lambda: sum(seconds[index] for index in done))
    monkeypatch.setattr(parallel, "_usable_cores", lambda: 2)
    monkeypatch.setattr(parallel, "worker_method", lambda: "fork")
    monkeypatch.setattr(forked, "map_in_forks", lambda work, items, *_: calls.append(items) or list(map(work, items)))
    with parallel.load.using(cores_in_use):
        found = spread(lambda index: done.append(index) or index, range(5), size=sizes.__getitem__)
    assert found == [0, 1, 2, 3, 4]
    assert calls == ([shared] if shared else [])


def test_nothing_is_forked_while_another_thread_is_at_work(monkeypatch):
    monkeypatch.setattr(parallel, "_usable_cores", lambda: 2)
    monkeypatch.setattr(parallel, "_may_fork", True)
    with ThreadPoolExecutor() as pool:
        assert pool.submit(parallel.worker_method).result() == "spawn"


def test_a_misspelt_method_is_refused(monkeypatch):
    monkeypatch.setenv("MERGE_WORKERS", "spwan")
    with pytest.raises(MergeError, match="spawn, spawn-all, none"):
        spread(str, [1])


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
    spread(work, [1])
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


def test_spawned_workers_give_the_reports_of_one_process(fork, monkeypatch):
    """Each stage that uses workers has something to do: the resolvers, the account, the impact and the audit."""
    base = {"imports.py": "import a\n", "lib.py": "def send(to):\n    return to\n"}
    ours = {"imports.py": "import a\nimport b\n", "use.py": "import lib\n\nlib.send(1)\n"}
    theirs = {"imports.py": "import a\nimport c\n", "lib.py": "def send(to, body):\n    return to\n"}
    for number in range(3):
        name = f"file{number}"
        base[f"{name}.py"] = lines(name)
        ours[f"{name}.py"] = lines(name, l1="fork = 1", l6="both = 'fork'")
        theirs[f"{name}.py"] = lines(name, l12="upstream = 1", l6="both = 'upstream'")
    before = fork.build(base, ours, theirs).head
    fork.merge_by_hand({path: text for path, text in theirs.items() if path != "lib.py"})

    def reports(method):
        monkeypatch.setenv("MERGE_WORKERS", method)
        found = [fork.plan("--fork", before).report, fork.json("verify").report, fork.json("audit").report]
        shutil.rmtree(cache_folder(""))
        return found

    spawned_reports = reports("spawn-all")
    assert {finding["scanner"] for finding in spawned_reports[1]["findings"]} >= {"reverse_impact", "three_way_diff"}
    assert spawned_reports == reports("none")
