"""Completion, by pressing Tab in real shells."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pexpect
import pytest
from support import conflicted, lines, require, require_posix

ODD = "odd name: a,b $(x) it's.txt"
SHELLS = {
    "bash": (["--norc"], 'eval "$(merge completion bash)"'),
    "zsh": (["-f"], 'autoload compinit; compinit -uD; eval "$(merge completion zsh)"'),
    "fish": (["--no-config"], "set fish_autosuggestion_enabled 0; merge completion fish | source"),
}


@pytest.fixture
def stopped(fork):
    conflicted(
        fork,
        {ODD: "base\n", "lib/gone.py": lines("gone"), "lib/kept.py": "", "broken.py": "def old():\n    pass\n"},
        {ODD: "fork\n", "lib/gone.py": lines("gone", l1="x = 1"), "caller.py": "from broken import old\nold()\n"},
        {ODD: "upstream\n", "lib/gone.py": None, "broken.py": "def new():\n    return 1\n"},
    )
    fork.veto = fork.json("upstream").vetoes[0]["id"]
    return fork


def complete(folder, line, *flags):
    command = [sys.executable, *flags, "-m", "merge_system", "completion", "fish", f"--line={line}"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)


def offered(folder, line):
    done = complete(folder, line)
    assert not done.stderr
    return {row.partition("\t")[0] for row in done.stdout.splitlines()[1:]}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_in_a_real_shell(stopped, shell):
    require_posix()
    flags, setup = SHELLS[shell]
    # In place of the program, a script that shows the arguments which Enter gives it.
    real = Path(sysconfig.get_path("scripts"), "merge")
    stub = stopped.path.parent / "bin" / "merge"
    stub.parent.mkdir()
    stub.write_text(f'#!/bin/sh\n[ "$1" = completion ] && exec "{real}" "$@"\nIFS="|"; printf "got<%s>\\n" "$*"\n')
    stub.chmod(0o755)
    env = os.environ | {"PATH": f"{stub.parent}{os.pathsep}{os.environ['PATH']}", "TERM": "dumb"}
    cases = {
        "stat\t": "status",
        "upst\t--dry\t": "upstream|--dry-run",
        "--dry-run --fork=mai\t": "--dry-run|--fork=main",
        "verify main..upst\t": "verify|main..upstream",
        "answer odd\tfork-\t": f"answer|{ODD}|fork-file",
        "answer odd\\ name:\t": f"answer|{ODD}",
        "answer 'odd n\t": f"answer|{ODD}",
        'answer "odd n\t': f"answer|{ODD}",
        "-C lib answer go\tke\t": "-C|lib|answer|gone.py|keep",
        "answer app.py fork,up\t": "answer|app.py|fork,upstream",
        "waive \t": f"waive|{stopped.veto}",
        "status --config cal\t": "status|--config|caller.py",
        "status --config=cal\t": "status|--config=caller.py",
        "-C li\tkept": "-C|lib/kept",
    }
    with pexpect.spawn(require(shell), flags, cwd=stopped.path, env=env, encoding="utf-8", timeout=60) as terminal:
        terminal.sendline(f"{setup}; merge ready")
        terminal.expect_exact("got<ready>")
        got = {}
        for typed in cases:
            terminal.sendline(f"merge {typed}")
            terminal.expect(r"got<(.*?)>\r")
            got[typed] = terminal.match[1]
    assert got == cases


def test_only_what_is_open_is_offered(stopped):
    assert offered(stopped.path, "merge answer ") == {"app.py", ODD, "lib/gone.py"}
    assert offered(stopped.path, "merge answer lib/gone.py ") == {"keep", "delete", "edited"}
    stopped.run("answer", "app.py", "fork")
    assert offered(stopped.path, "merge answer ") == {ODD, "lib/gone.py"}
    assert offered(stopped.path, f"merge waive {stopped.veto} ") == set()


def test_the_first_word_is_a_command_or_a_ref(stopped):
    assert {"status", "upstream", "main"} <= offered(stopped.path, "merge ")
    assert offered(stopped.path, "merge upstream ") == set()


def test_completion_loads_no_planner(stopped):
    imports = complete(stopped.path, "merge answer app.py ", "-X", "importtime").stderr
    assert "merge_system.plan" not in imports
    assert "tree_sitter" not in imports


def test_it_is_silent_without_a_repository_or_a_sound_sheet(stopped, tmp_path):
    assert offered(tmp_path, "merge stat") == {"status"}
    stopped.sheet.write_text("questions: [")
    assert offered(stopped.path, "merge answer ") == set()


@pytest.mark.parametrize(
    ("line", "kind"),
    [("merge adopt ", "dir"), ("merge verify --output ", "dir"), ("merge why ", "file"), ("merge delta main ", "file")],
)
def test_paths_are_left_to_the_shell(tmp_path, line, kind):
    assert complete(tmp_path, line).stdout.split() == [kind]


def test_the_repository_may_be_named_before_the_command(stopped, tmp_path):
    assert offered(tmp_path, f"merge -C {stopped.path} verify --fork up") == {"upstream"}
    assert offered(tmp_path, f"merge -C {stopped.path} delta up") == {"upstream"}
    assert offered(tmp_path, f"merge -C {stopped.path} u") == {"ui", "undo", "upstream"}
