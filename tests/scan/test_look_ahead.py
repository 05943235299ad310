import os
import signal

import pytest
from merge_system.scanners.reverse_impact import file_check
from support import lines, require_forks

from merge_system.scan import look_ahead
from merge_system.system import parallel


@pytest.fixture
def stale(fork):
    """One stale call is in a file that git merges, and one in a file whose result only a rule has, in memory."""
    base = {"lib.py": "def send(to):\n    return to\n", "both.py": "import lib\n" + lines("both")}
    ours = {
        "own.py": "import lib\n\nlib.send(1)\n",
        "both.py": "import lib\nimport a\n" + lines("both", l9="lib.send(2)"),
    }
    theirs = {"lib.py": "def send(to, body):\n    return to\n", "both.py": "import lib\nimport b\n" + lines("both")}
    return fork.build(base, ours, theirs)


def use_workers(monkeypatch, method):
    if method == "fork":
        require_forks()
    monkeypatch.setattr(look_ahead, "worker_method", lambda: method)
    monkeypatch.setitem(look_ahead._MIN_FILES, method, 0)


@pytest.fixture
def checked_here(monkeypatch):
    """A worker's calls stay in the worker."""
    paths = []
    check_file = file_check.check_file
    monkeypatch.setattr(file_check, "check_file", lambda *given: paths.append(given[2]) or check_file(*given))
    return paths


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_the_worker_does_the_checks_and_the_report_is_the_same(stale, monkeypatch, checked_here, method):
    before = stale.head
    # With the empty line, git still lacks the text that the rule makes.
    stale.merge_by_hand({"both.py": "import lib\nimport a\nimport b\n\n" + lines("both", l9="lib.send(2)")})

    def reports():
        return stale.plan("--fork", before).report, stale.json("verify").report

    alone = reports()
    for report in alone:
        [finding] = report["findings"]
        assert finding["path"] == "both.py" and "own.py" in str(finding["other_places"])
    assert {"own.py", "both.py"} <= set(checked_here)
    checked_here.clear()
    use_workers(monkeypatch, method)
    assert reports() == alone
    assert not checked_here


@pytest.mark.parametrize("fail", [lambda: 1 / 0, lambda: os.kill(os.getpid(), signal.SIGKILL)], ids=["error", "killed"])
def test_a_worker_that_fails_changes_nothing(stale, monkeypatch, fail):
    alone = stale.plan().report
    use_workers(monkeypatch, "fork")
    monkeypatch.setattr(look_ahead, "run_scanners", lambda *_: fail())
    idle = parallel.load.idle_cores
    assert stale.plan().report == alone
    assert parallel.load.idle_cores == idle


def test_the_worker_ends_with_the_review_and_its_work_serves_the_open_run(stale, monkeypatch, checked_here, tmp_path):
    use_workers(monkeypatch, "fork")
    scan = look_ahead.run_scanners
    pid_file = tmp_path / "pid"
    monkeypatch.setattr(
        look_ahead, "run_scanners", lambda *given: (pid_file.write_text(str(os.getpid())), scan(*given))
    )
    assert stale.json("upstream").vetoes
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid_file.read_text()), 0)
    stale.write({"notes.txt": "Unrelated.\n"})
    stale.git("add", "notes.txt")
    assert stale.json("status").vetoes
    assert not checked_here
