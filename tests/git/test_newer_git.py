"""Settings and conflicts on which versions of git differ. CI runs these on the newest git too."""

import pytest
from support import Fork, clean, conflicted, gated, lines


@pytest.mark.parametrize("operation", ["cherry-pick", "revert"])
def test_an_open_operation_is_seen(fork, operation):
    conflicted(fork).commit({"app.py": lines("app", l6="again()")})
    fork.git(operation, "upstream" if operation == "cherry-pick" else "HEAD^", check=False)
    fork.git("checkout", "HEAD", "--", "app.py")
    assert f"a git {operation} is in progress" in fork.run("upstream").err


def test_a_reftables_lock_is_named(fork):
    clean(fork).write({".git/reftable/tables.list.lock": ""})
    assert "tables.list.lock. Wait for it" in fork.run("upstream").err


def test_a_tag_is_no_open_operation(fork):
    clean(fork).git("tag", "REVERT_HEAD", "upstream")
    assert fork.run("upstream").status == 0


def test_a_gates_checkout_has_its_commit_and_the_tags(fork):
    command = 'test "$(git describe --tags --abbrev=0)" = v1 && git rev-parse HEAD^2 && git diff --quiet HEAD'
    clean(fork, ours=gated({"name": "asks-git", "command": command})).git("tag", "-am", "One", "v1", "upstream")
    result = fork.plan("--gates")
    assert (result.status, result.report["findings"], result.report["unchecked"]) == (0, [], [])


def test_a_binary_conflict_under_our_own_driver(fork):
    fork.build({"logo": b"\0a", ".gitattributes": "* merge=merge-system\n"}, {"logo": b"\0b"}, {"logo": b"\0c"})
    assert fork.plan().questions == {"logo"}


@pytest.mark.parametrize("way", ["config", "environment"])
def test_attributes_come_from_the_fork_whatever_tree_git_is_told_to_use(fork, monkeypatch, way):
    conflicted(fork, theirs={".gitattributes": "app.py merge=union\n"})
    if way == "config":
        fork.git("config", "attr.tree", "upstream")
    else:
        monkeypatch.setenv("GIT_ATTR_SOURCE", "upstream")
    assert fork.plan().files["app.py"]["git_conflict"]


def test_a_bare_repository_that_must_be_named(fork, tmp_path, monkeypatch):
    clean(fork, ours=gated({"name": "asks-git", "command": "git ls-files --error-unmatch app.py"}))
    fork.git("config", "--global", "safe.bareRepository", "explicit")
    for place in (tmp_path / "bare", fork.path / "inner"):
        fork.git("clone", "-q", "--bare", ".", place)
    result = Fork(tmp_path / "bare").plan("--fork", "main", "--gates")
    assert (result.status, result.report["findings"], result.report["unchecked"]) == (0, [], [])
    # One among a project's files is what the setting guards against.
    inner = Fork(fork.path / "inner")
    assert "safe.bareRepository" in inner.plan("--fork", "main").err
    monkeypatch.setenv("GIT_DIR", str(inner.path))
    assert inner.plan("--fork", "main").status == 0


A, B = lines("a"), lines("b")
# The base, the side that moves a folder, and the side that adds files to it.
STRANDED = {
    "split": ({"d/a": A, "d/b": B}, {"d/a": None, "d/b": None, "x/a": A, "y/b": B}, {"d/new": "1"}),
    "collision": ({"d/a": A, "e/b": B}, {"d/a": None, "e/b": None, "x/a": A, "x/b": B}, {"d/new": "1", "e/new": "2"}),
    "in the way": ({"d/a": A, "x/new": B}, {"d/a": None, "x/a": A}, {"d/new": "1"}),
}


@pytest.mark.parametrize(("case", "mover"), [("split", "upstream"), ("collision", "fork"), ("in the way", "upstream")])
def test_a_file_that_cannot_follow_its_folder_is_a_question(fork, case, mover):
    base, moved, added = STRANDED[case]
    fork.build(base, *((moved, added) if mover == "fork" else (added, moved)))
    result = fork.json("upstream")
    assert (result.status, result.questions, fork.unmerged) == (1, set(added), set(added))
    assert all(result.files[path]["git_conflict"] for path in added)
    answer = "keep" if mover == "upstream" else "delete"
    for path in added:
        assert fork.run("answer", path, answer).status != 2
    assert (fork.run("resume").status, fork.has("d/new")) == (0, answer == "keep")


def test_a_rebase_stops_at_such_a_file(fork):
    base, moved, added = STRANDED["split"]
    assert fork.build(base, added, moved).json("upstream", "--rebase").questions == {"d/new"}
