"""What a person saves while a command scans is never overwritten."""

import pytest
from support import clean, conflicted

from merge_system.scan import cache


def while_scanning(monkeypatch, act):
    run_scanners = cache.run_scanners

    def act_first(*args):
        monkeypatch.setattr(cache, "run_scanners", run_scanners)
        act()
        return run_scanners(*args)

    monkeypatch.setattr(cache, "run_scanners", act_first)


def test_an_edit_during_the_first_scan_stops_the_sync(fork, monkeypatch):
    typed = clean(fork).read("app.py") + "typed = 1\n"
    while_scanning(monkeypatch, lambda: fork.write({"app.py": typed}))
    assert "changed meanwhile" in fork.run("upstream").err
    assert fork.read("app.py") == typed


@pytest.mark.parametrize("name", ["app.py", ".git/merge-system/decisions.yaml"])
def test_an_edit_during_an_answers_scan_stops_the_answer(fork, monkeypatch, name):
    conflicted(fork).run("upstream")
    typed = fork.read(name) + "# typed\n"
    while_scanning(monkeypatch, lambda: fork.write({name: typed}))
    assert "changed meanwhile" in fork.run("answer", "app.py", "fork").err
    assert fork.read(name) == typed


def test_a_file_that_is_staged_during_a_scan_stops_the_answer(fork, monkeypatch):
    conflicted(fork).run("upstream")
    fork.write({"new.py": "added = 1\n"})
    while_scanning(monkeypatch, lambda: fork.git("add", "new.py"))
    assert "changed meanwhile" in fork.run("answer", "app.py", "fork").err
    assert fork.git("show", ":new.py") == "added = 1"
