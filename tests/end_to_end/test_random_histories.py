"""Random histories, held against git. MERGE_TEST_HISTORIES sets how many."""

import os
import tempfile
from pathlib import Path

from hypothesis import HealthCheck, Phase, event, given, settings
from hypothesis import strategies as st
from support import Executable, Fork, Link, lines

NAMES = ["a.py", "b.txt", "d", "d/c.py", "d/e", "d/e/f.txt", "g/h.txt", "g/i j", "m/n.txt"]
KINDS = ["edit", "edit", "edit", "insert", "add", "delete", "rename", "move folder", "mode", "link", "binary"]
CHANGES = st.lists(
    st.tuples(st.sampled_from(KINDS), st.integers(0, 8), st.sampled_from(NAMES), st.integers(0, 11)),
    min_size=1,
    max_size=4,
)
ROUNDS = st.lists(st.tuples(CHANGES, CHANGES), min_size=1, max_size=2)


def read_files(fork):
    found = {}
    for name in filter(None, fork.git("ls-files", "-z").split("\0")):
        path = fork.path / name
        if path.is_symlink():
            found[name] = Link(str(path.readlink()))
        else:
            found[name] = Executable(fork.read(name)) if path.stat().st_mode & 0o100 else fork.read(name)
    return found


def put(files, name, content):
    for other in [other for other in files if f"{other}/".startswith(f"{name}/") or name.startswith(f"{other}/")]:
        del files[other]
    files[name] = content


def change(fork, changes, label):
    old = read_files(fork)
    files = dict(old)
    for number, (kind, pick, name, line) in enumerate(changes):
        word = f"{label}{number}"
        chosen = sorted(files)[pick % len(files)] if files else None
        content = files.get(chosen)
        text = content if isinstance(content, str) else getattr(content, "content", lines(word))
        if kind == "add" or chosen is None:
            put(files, name, lines(word))
        elif kind in ("edit", "insert"):
            rows = text.splitlines(keepends=True)
            rows[line : line + (kind == "edit")] = [f"{word} = {line}\n"]
            files[chosen] = Executable("".join(rows)) if isinstance(content, Executable) else "".join(rows)
        elif kind == "delete":
            del files[chosen]
        elif kind == "rename":
            put(files, name, files.pop(chosen))
        elif kind == "move folder":
            inside = {path: files.pop(path) for path in list(files) if path.startswith(f"{chosen.split('/')[0]}/")}
            for path, moved in inside.items():
                put(files, f"{name.split('/')[0]}/{path.partition('/')[2]}", moved)
        elif kind == "mode":
            files[chosen] = text if isinstance(content, Executable) else Executable(text)
        else:
            files[chosen] = Link(name if line % 2 else word) if kind == "link" else f"\0{word}"
    fork.write(dict.fromkeys(old.keys() - files.keys()))
    fork.commit({name: content for name, content in files.items() if old.get(name) != content}, label)


def picture(fork):
    links = {path: path.readlink() for path in fork.contents() if path.is_symlink()}
    return fork.head, fork.git("ls-files", "--stage"), fork.contents(), links, fork.has(".git/MERGE_HEAD")


def settle(fork, result, side):
    """Answers and waives until the merge is committed."""
    for _ in range(12):
        if result.status == 0:
            return
        if result.questions:
            answered = fork.run("answer", min(result.questions), side)
        else:
            event("waived")
            answered = fork.run("waive", *(veto["id"] for veto in result.vetoes), "--reason", "meant")
        assert answered.status == 0, answered.err
        result = fork.json("resume")
    raise AssertionError(result.out)


def check_sync(fork, side, other_process):
    before = picture(fork)
    by_git = fork.git("merge-tree", "--write-tree", "HEAD", "upstream", check=False)
    if other_process:
        first, second = (fork.spawn("upstream", "--dry-run", "--json", PYTHONHASHSEED=seed) for seed in "12")
        assert first == second
    result = fork.json("upstream")
    if result.status:
        event("stopped")
        stopped = picture(fork), fork.sheet.read_bytes()
        assert fork.json("abort").report["saved"] == []
        assert picture(fork) == before
        assert fork.json("upstream") == result
        assert (picture(fork), fork.sheet.read_bytes()) == stopped
        settle(fork, result, side)
    elif by_git.returncode == 0:
        event("clean")
        assert fork.git("rev-parse", "HEAD^{tree}") == by_git.stdout.decode().strip()
    assert fork.git("status", "--porcelain").split() == ["M", "notes", "??", "untracked"]
    assert not any("~" in name for name in fork.git("ls-files").split())
    verified = fork.json("verify")
    assert verified.status == 0, verified.vetoes
    merge = fork.head
    assert fork.run("undo").status == 0
    assert picture(fork) == before
    fork.git("reset", "-q", "--hard", merge)


@settings(
    max_examples=int(os.environ.get("MERGE_TEST_HISTORIES", 6)),
    suppress_health_check=list(HealthCheck),
    phases=[Phase.generate],  # Shrinking would take many minutes, and the cases are small.
)
@given(ROUNDS, st.sampled_from(["fork", "upstream"]), st.integers(0, 7))
def test_a_random_history(rounds, side, lot):
    with tempfile.TemporaryDirectory() as folder:
        check_history(Fork(Path(folder) / "fork"), rounds, side, lot == 1)


def check_history(fork, rounds, side, other_process):
    names = ["a.py", "b.txt", "d/c.py", "d/e", "g/h.txt"]
    fork.build({name: lines(f"base{number}") for number, name in enumerate(names)}, {}, {})
    for number, (ours, theirs) in enumerate(rounds):
        fork.git("checkout", "-q", "upstream")
        change(fork, theirs, f"up{number}")
        fork.git("checkout", "-q", "main")
        change(fork, ours, f"fork{number}")
        fork.commit({"notes": "old\n"})
        fork.write({"notes": "mine\n", "untracked": "mine\n"})
        check_sync(fork, side, other_process)
        fork.commit({"notes": None, "untracked": None})
