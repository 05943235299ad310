"""A fork that keeps upstream in a folder."""

import pytest
from support import lines


@pytest.fixture
def host(fork):
    library = {"README.md": lines("library"), "src/lib.c": lines("lib"), "old.c": lines("old")}
    fork.build(library, {}, {})
    fork.git("checkout", "-q", "--orphan", "host")
    fork.git("rm", "-qrf", ".")
    fork.commit({"README.md": "The host.\n", "src/main.c": lines("main")})
    fork.git("branch", "-M", "main")
    fork.git("merge", "-s", "ours", "--no-commit", "--allow-unrelated-histories", "upstream")
    fork.git("read-tree", "--prefix=libs/parse/", "-u", "upstream")
    fork.git("commit", "-m", "Add the library")
    return fork


def test_upstreams_changes_land_in_the_folder(host):
    host.commit({"libs/parse/src/lib.c": lines("lib", l1="ours")})
    changes = {"README.md": lines("library", l2="new"), "extra.c": "x\n", "doc/a.md": "a\n", "src/b.c": "b\n"}
    host.commit_upstream(changes | {"src/lib.c": lines("lib", l12="theirs")})
    before = host.head
    assert host.run("upstream").status == host.run("verify").status == 0
    assert set(host.git("diff", "--name-only", before).split()) == {f"libs/parse/{n}" for n in (*changes, "src/lib.c")}
    assert host.read("libs/parse/src/lib.c") == lines("lib", l1="ours", l12="theirs")
    host.commit_upstream({"later.c": "y\n"})
    assert host.run("upstream").status == 0
    assert host.has("libs/parse/later.c") and not host.has("later.c")


def test_a_conflict_is_asked_under_the_forks_path(host):
    host.commit({"libs/parse/old.c": lines("old", l1="ours")})
    host.commit_upstream({"old.c": lines("old", l1="theirs")})
    assert host.json("upstream").questions == {"libs/parse/old.c"}
    host.run("answer", "libs/parse/old.c", "fork")
    assert host.run("resume").status == 0


def test_files_that_the_fork_left_at_the_root_stay_there(fork):
    code = {f"{name}.py": lines(name) for name in "abc"}
    moved = dict.fromkeys(code) | {f"app/{name}": text for name, text in code.items()}
    fork.build(code | {"ci/test.yml": lines("ci")}, moved, {"d.py": "d = 1\n", "ci/lint.yml": "on: push\n"})
    assert fork.run("upstream").status == 0
    assert fork.has("app/d.py") and fork.has("ci/lint.yml")


def test_a_copy_in_a_folder_is_no_subtree(fork):
    code = {f"{name}.py": lines(name) for name in "abc"}
    fork.build(code, {f"pristine/{name}": text for name, text in code.items()}, {"d.py": "d = 1\n"})
    assert fork.run("upstream").status == 0
    assert fork.has("d.py")


def test_a_fork_that_moved_only_the_code_gets_other_new_files_at_the_root(fork):
    code = {f"{name}.py": lines(name) for name in "abc"}
    moved = dict.fromkeys(code) | {f"app/{name}": text for name, text in code.items()}
    added = {".github/workflows/test.yml": "on: push\n", "NOTES.md": "Notes.\n"}
    fork.build(code | {"README.md": lines("readme")}, moved, added | {"tools/d.py": "d = 1\n"})
    fork.run("upstream", "--accept-recommended")
    assert all(map(fork.has, [*added, "app/tools/d.py"]))


def test_a_host_may_keep_a_small_part_of_the_library(host):
    host.commit({"libs/parse/README.md": None, "libs/parse/old.c": None})
    host.commit_upstream({"extra.c": "x\n"})
    assert host.run("upstream").status == 0
    assert host.has("libs/parse/extra.c") and not host.has("extra.c")


def test_a_file_of_the_hosts_that_looks_like_upstreams_is_left_alone(host):
    own = lines("library", l12="host")
    host.commit({"libs/parse/README.md": None, "README.md": own})
    host.commit_upstream({"README.md": lines("library", l1="new")})
    assert host.json("upstream").questions == {"libs/parse/README.md"}
    host.run("answer", "libs/parse/README.md", "fork")
    assert host.run("resume").status == host.run("verify").status == 0
    assert host.read("README.md") == own


@pytest.mark.parametrize("copy", ["backup", "saved"])
def test_a_later_copy_of_the_folder_is_left_alone(host, copy):
    host.commit({f"{copy}/{name}": host.read(f"libs/parse/{name}") for name in ("README.md", "src/lib.c", "old.c")})
    host.commit_upstream({"extra.c": "x\n"})
    assert host.run("upstream").status == 0
    assert host.has("libs/parse/extra.c")


@pytest.mark.parametrize("folders", [["backup"], ["trial/one", "trial/two"]])
def test_a_fork_that_keeps_upstream_in_place_has_not_moved_it_to_its_copies(fork, folders):
    base = {f"{name}.py": lines(name) for name in "abcd"}
    copies = {f"{folder}/{path}": text for folder in folders for path, text in base.items()}
    fork.build(base, copies | {"d.py": None}, {"a.py": lines("a", l1="fixed = 1")})
    assert fork.run("upstream").status == 0
    assert fork.read("a.py") == lines("a", l1="fixed = 1")
    assert fork.read(f"{folders[0]}/a.py") == base["a.py"]


def test_files_that_are_rewritten_in_place_have_not_moved_to_their_backup(fork):
    base = {f"{name}.py": lines(name) for name in "abcd"}
    backup = {f"orig/{path}": text for path, text in base.items()}
    fork.build(
        base, backup | {f"{name}.py": lines(f"new_{name}") for name in "abc"}, {"d.py": lines("d", l1="fix = 1")}
    )
    fork.run("upstream")
    assert fork.read("d.py") == lines("d", l1="fix = 1")


def test_boilerplate_in_both_places_does_not_hide_a_move(fork):
    code = {f"{name}.c": lines(name) for name in "abc"}
    base = code | {name: lines(name.strip(".")) for name in ("LICENSE", ".gitignore", ".editorconfig")}
    fork.build(base, dict.fromkeys(code) | {f"lib/{path}": text for path, text in base.items()}, {"d.c": "int d;\n"})
    assert fork.run("upstream").status == 0
    assert fork.has("lib/d.c")
