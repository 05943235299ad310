"""Conflicted lock files, made again by the configured command."""

import sys

import pytest

from merge_system.config import CONFIG_PATH

LOCKER = """\
import json, os
pins = dict(line.split() for line in open("app.lock"))
wanted = json.load(open("package.json"))
open("app.lock", "w").writelines(f"{name} {pins.get(name, os.environ.get('TOKEN', 'new'))}\\n" for name in wanted)
"""


def with_lock_file(fork, command, ours='{"a": 1, "b": 1}', timeout=60):
    config = f"lock_files: [{{match: '*.lock', command: '{command}', timeout: {timeout}}}]"
    return fork.build(
        {"package.json": '{"a": 1}', "app.lock": "a 1\n", "lock.py": LOCKER},
        {"package.json": ours, "app.lock": "a 1\nb pinned\n", CONFIG_PATH: config},
        {"package.json": '{"a": 2, "c": 1}', "app.lock": "a 1\nc 1\n"},
    )


def test_a_lock_file_is_made_again_with_its_pins_and_no_secrets(fork, monkeypatch):
    monkeypatch.setenv("TOKEN", "secret")
    assert with_lock_file(fork, f"{sys.executable} lock.py").run("upstream").status == 0
    assert fork.read("app.lock") == "a 1\nb pinned\nc new\n"
    assert fork.run("verify").status == 0


def test_a_lock_file_waits_for_its_manifest_and_follows_it(fork):
    with_lock_file(fork, f"{sys.executable} lock.py", ours='{"a": 3, "b": 1}')
    assert fork.json("upstream").questions == {"package.json", "app.lock"}
    assert fork.json("answer", "package.json", "fork-file").questions == set()
    assert fork.read("app.lock") == "a 1\nb pinned\n"
    fork.run("answer", "package.json", "upstream-file")
    assert fork.read("app.lock") == "a 1\nc new\n"


@pytest.mark.parametrize(("command", "said"), [("echo broken; exit 3", "broken"), ("sleep 60", "took more than")])
def test_a_failed_command_leaves_a_question(fork, command, said):
    result = with_lock_file(fork, command, timeout=1).plan()
    assert result.questions == {"app.lock"}
    assert said in result.report["remarks"][0]
