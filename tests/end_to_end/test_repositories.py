"""Odd names, odd conflicts and odd set-ups, each carried to a commit."""

import os
from pathlib import Path

import pytest
from support import Fork, Link, clean, conflicted, lines, resolved

from merge_system.errors import MergeError
from merge_system.git import objects
from merge_system.git.reader import ObjectReader
from merge_system.git.repo import open_repo
from merge_system.plan.sides import find_sides


def finish(fork, path, answer):
    assert fork.json("upstream").questions
    assert fork.run("answer", "--", path, answer).status == 0
    assert fork.run("resume").status == 0
    assert fork.git("status", "--porcelain", "--ignore-submodules") == ""
    assert fork.json("verify").vetoes == []
    return set(fork.git("ls-files", "-z").split("\0")) - {""}


@pytest.mark.parametrize("name", ["a b", "q\"u'ote", "new\nline", "-dash", "[gl]*b", ":colon", os.fsdecode(b"caf\xe9")])
def test_odd_names(fork, name):
    fork.one_file(name, "base\n", "fork\n", "upstream\n").run("upstream")
    assert fork.unmerged == {name}
    fork.sheet.write_text(fork.sheet.read_text().replace("answer:  ", "answer: upstream "))
    assert fork.run("resume").status == 0
    assert fork.read(name) == "upstream\n"
    assert fork.run("verify").status == 0


@pytest.mark.parametrize(
    "shape",
    ["\ufeffhead\r\n\r\nx = {}\r\n", "x = {}", "a\r\nx = {}", "Title\n=======\n{}\n=======\n", "<<<<<<< a\n{}\n"],
)
@pytest.mark.parametrize("side", ["fork", "upstream"])
def test_every_byte_is_kept(fork, shape, side):
    finish(fork.one_file("a", *(shape.format(name) for name in ("base", "fork", "upstream"))), "a", side)
    assert fork.read("a") == shape.format(side)


A = lines("a")
PLACEMENTS = {
    "two new names": ({"a": A}, {"a": None, "f": A}, {"a": None, "u": A}, "f", {"f"}, {"u"}),
    "file and folder": ({"k": ""}, {"x": "file"}, {"x/y": "inner"}, "x", {"k", "x"}, {"k", "x/y"}),
    "folder and file": ({"x": A}, {"x": None, "x/y": "inner"}, {"x": A + "b\n"}, "x", {"x/y"}, {"x"}),
    "file and link": ({"a": A}, {"a": A + "b\n"}, {"a": Link("t")}, "a", {"a"}, {"a"}),
    "two links": ({"a": Link("b")}, {"a": Link("f")}, {"a": Link("u")}, "a", {"a"}, {"a"}),
    "deleted and renamed": ({"a": A, "k": ""}, {"a": None}, {"a": None, "u": A}, "u", {"k"}, {"k", "u"}),
    "renamed and deleted": ({"a": A, "k": ""}, {"a": None, "f": A}, {"a": None}, "f", {"k", "f"}, {"k"}),
    "added to a removed folder": ({"d/a": A, "k": ""}, {"d/a": None}, {"d/n": "n"}, "d", {"k"}, {"k", "d/n"}),
}


@pytest.mark.parametrize("side", ["fork", "upstream"])
@pytest.mark.parametrize("case", PLACEMENTS)
def test_conflicts_over_where_a_file_is(fork, case, side):
    *sides, path, ours, theirs = PLACEMENTS[case]
    assert finish(fork.build(*sides), path, side) == (ours if side == "fork" else theirs)


@pytest.mark.parametrize("case", PLACEMENTS)
def test_such_conflicts_abort_cleanly(fork, case):
    before = fork.build(*PLACEMENTS[case][:3]).contents()
    fork.run("upstream")
    fork.run("abort")
    assert (fork.contents(), fork.git("status", "--porcelain")) == (before, "")


def test_files_added_to_a_renamed_folder_are_one_question(fork):
    fork.build({"d/a": A}, {"d/a": None, "e/a": A}, {"d/one": "1", "d/two": "2"})
    assert finish(fork, "moved-to:e", "proposal") == {"e/a", "e/one", "e/two"}


def test_a_submodule_conflict(fork):
    clean(fork)
    for branch, digit in (("upstream", "1"), ("main", "2")):
        fork.git("checkout", "-q", branch)
        fork.git("update-index", "--add", "--cacheinfo", f"160000,{digit * len(fork.head)},sub")
        fork.git("commit", "-qm", "Pin")
    (fork.path / "sub").mkdir(exist_ok=True)
    finish(fork, "sub", "upstream")
    assert fork.git("rev-parse", "HEAD:sub") == "1" * len(fork.head)


def test_lfs_pointers_are_never_merged_as_text(fork):
    pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 3\n"
    fork.one_file("model", *map(pointer.format, "abc"))
    assert fork.json("upstream").files["model"]["lane"] == "binary"
    assert fork.read("model") == pointer.format("b")


def test_a_file_past_the_size_limit_is_never_passed_unread(fork, monkeypatch):
    monkeypatch.setattr(objects, "MAX_BLOB_BYTES", 50)
    conflicted(fork).merge_by_hand({"app.py": resolved("anything")})
    result = fork.json("verify")
    assert (result.status, result.report["unchecked"][0]["path"]) == (1, "app.py")


def test_criss_cross(fork):
    first = clean(fork).head
    fork.merge_by_hand({})
    fork.git("checkout", "-q", "upstream")
    fork.merge_by_hand({}, first)
    fork.commit({"app.py": resolved("app_6 = 6").replace("fork_clean = 1", "rewritten()")})
    fork.git("checkout", "-q", "main")
    result = fork.json("upstream")
    assert (result.status, result.files["app.py"]["category"], result.report["findings"]) == (0, "B", [])


def test_sha256(fork):
    fork.build({"a": "b\n"}, {"a": "f\n"}, {"a": "u\n"}, init=["--object-format=sha256"])
    assert finish(fork, "a", "fork") == {"a"}


def test_a_linked_worktree_with_a_detached_head(fork, tmp_path):
    conflicted(fork).git("worktree", "add", "-q", "--detach", tmp_path / "linked")
    finish(Fork(tmp_path / "linked"), "app.py", "fork")
    assert len(fork.parents) == 1


def test_a_sparse_checkout(fork):
    fork.build({"in/a": "a", "out/b": "b\n", "far/c": "c"}, {"out/b": "f\n"}, {"out/b": "u\n", "far/c": "new"})
    fork.git("sparse-checkout", "set", "in")
    assert finish(fork, "out/b", "upstream") == {"in/a", "out/b", "far/c"}
    assert (fork.git("show", "HEAD:far/c"), fork.git("show", "HEAD:out/b"), fork.has("far")) == ("new", "u", False)


def test_settings_that_change_gits_output(fork):
    conflicted(fork)
    settings = {"diff.noprefix": "true", "color.ui": "always", "merge.conflictStyle": "zdiff3", "merge.ff": "only"}
    for name, value in (settings | {"core.autocrlf": "true", "log.showSignature": "true"}).items():
        fork.git("config", name, value)
    finish(fork, "app.py", "fork")
    assert fork.git("show", "HEAD:app.py") + "\n" == resolved("app_6 = 'fork'")
    assert "\r\n" in fork.read("app.py")


def test_a_working_tree_encoding_holds(fork):
    texts = ({"a": f"{side}\n".encode("utf-16-le")} for side in ("base", "fork", "upstream"))
    fork.build(next(texts) | {".gitattributes": "a working-tree-encoding=UTF-16LE\n"}, *texts).run("upstream")
    fork.write({"a": "fork upstream\n".encode("utf-16-le")})
    assert fork.run("resume").status == 0
    assert fork.git("show", "HEAD:a") == "fork upstream"


def test_what_cannot_run_says_why(fork, tmp_path):
    conflicted(fork)
    assert "not a commit" in fork.run("nowhere/main").err
    assert "inside a git repository" in Fork(tmp_path / "home").run("upstream").err
    fork.git("clone", "-q", "--depth=1", "--no-single-branch", f"file://{fork.path}", tmp_path / "shallow")
    assert "fetch --unshallow" in Fork(tmp_path / "shallow").run("origin/upstream").err
    fork.git("rebase", "upstream", check=False)
    assert "rebase is in progress" in fork.run("upstream").err


@pytest.mark.parametrize("ending", ["resume", "abort"])
def test_a_rename_that_changes_only_case(fork, ending):
    before = fork.build({"readme": A}, {"readme": lines("a", l1="mine")}, {"readme": None, "README": A}).contents()
    fork.git("config", "core.ignoreCase", "true")
    assert fork.run("upstream", "--no-commit").status == 0
    assert fork.run(ending).status == 0
    assert fork.contents() == before if ending == "abort" else fork.read("README") == lines("a", l1="mine")
    assert fork.git("ls-files") == ("readme" if ending == "abort" else "README")


COMPOSED, DECOMPOSED = "caf\u00e9", "cafe\u0301"


def test_two_new_names_that_differ_only_by_unicode_normalisation(fork):
    [veto] = fork.build({"k": ""}, {COMPOSED: "fork\n"}, {DECOMPOSED: "upstream\n"}).json("upstream").vetoes
    assert (veto["scanner"], veto["path"], len(fork.parents)) == ("shadow_conflict", COMPOSED, 1)


def test_a_rename_that_changes_only_unicode_normalisation(fork):
    ours, theirs = lines("a", l1="fork"), lines("a", l1="upstream")
    fork.build({DECOMPOSED: A}, {DECOMPOSED: ours}, {DECOMPOSED: None, COMPOSED: theirs})
    assert finish(fork, DECOMPOSED, "fork") == {COMPOSED}
    assert fork.read(COMPOSED) == ours


def test_a_name_may_be_typed_in_another_unicode_normalisation(fork):
    fork.one_file(DECOMPOSED, "base\n", "fork\n", "upstream\n").run("upstream")
    assert fork.run("answer", COMPOSED, "fork").status == 0


def test_a_run_from_a_subfolder(fork):
    fork.build({"d/a": "b\n", "top": "b\n"}, {"d/a": "f\n"}, {"d/a": "u\n", "top": "u\n"})
    fork.git("config", "diff.relative", "true")
    commands = [["upstream"], ["answer", "a", "upstream"], ["resume"], ["undo", "--path", "../top"]]
    assert [fork.run(*command, folder="d").status for command in commands] == [1, 0, 0, 0]
    assert (fork.read("d/a"), fork.read("top"), fork.git("status", "--porcelain")) == ("u\n", "b\n", "")


@pytest.mark.parametrize("quote", ["true", "false"])
def test_another_language_and_quoted_paths(fork, monkeypatch, quote):
    for name, value in {"LC_ALL": "C.UTF-8", "LANGUAGE": "de"}.items():
        monkeypatch.setenv(name, value)
    fork.build({"größe": A, "k": ""}, {"größe": None, "f": A}, {"größe": None, "ü": A})
    fork.git("config", "core.quotePath", quote)
    assert finish(fork, "f", "upstream") == {"k", "ü"}


def test_a_merge_that_git_began_is_left_alone(fork):
    conflicted(fork).git("merge", "upstream", check=False)
    before = fork.contents()
    assert "git merge is in progress" in fork.run("upstream").err
    assert [fork.run(command).status for command in ("resume", "abort", "undo")] == [2, 2, 2]
    assert (fork.contents(), fork.unmerged) == (before, {"app.py"})


def test_a_signer_that_fails_leaves_the_merge_to_resume(fork):
    clean(fork).git("config", "gpg.program", "false")
    fork.git("config", "commit.gpgSign", "true")
    assert fork.json("upstream").report["stage"] == "refused"
    fork.git("config", "commit.gpgSign", "false")
    assert (fork.run("resume").status, len(fork.parents)) == (0, 2)


def test_undo_with_a_detached_head_in_a_sparse_checkout(fork):
    start = fork.build({"in/a": "a", "far/c": "c"}, {"in/a": "f"}, {"far/c": "new", "far/d": "d"}).head
    fork.git("sparse-checkout", "set", "in")
    fork.git("checkout", "-q", "--detach")
    assert [fork.run(command).status for command in ("upstream", "undo")] == [0, 0]
    assert (fork.head, fork.has("far"), fork.git("status", "--porcelain")) == (start, False, "")


@pytest.mark.parametrize(("old", "new"), [("d/e", "d"), ("d", "d/e")])
@pytest.mark.parametrize("way_out", ["delete", "waive"])
def test_keeping_a_file_never_silently_drops_what_took_its_place(fork, old, new, way_out):
    fork.build({old: A, "k": ""}, {"k": "fork"}, {old: None, new: "new\n"}).run("upstream")
    fork.run("answer", old, "keep")
    assert [veto["path"] for veto in fork.json("resume").vetoes] == [new]
    fork.run("answer", old, "delete") if way_out == "delete" else fork.run("waive", new, "--reason", "meant")
    assert [fork.run(command).status for command in ("resume", "verify")] == [0, 0]
    assert fork.git("ls-files").split() == [new if way_out == "delete" else old, "k"]
    assert fork.git("status", "--porcelain") == ""


def test_a_corrupt_object_is_named_without_a_traceback(fork):
    clean(fork, base={"long.py": lines("long", 300)}, theirs={"long.py": lines("long", 301)})
    oid = fork.git("rev-parse", "upstream:long.py")
    name = f".git/objects/{oid[:2]}/{oid[2:]}"
    fork.write({name: (fork.path / name).read_bytes()[:-200]})
    result = fork.spawn("upstream", "--dry-run")
    assert result.status and oid in result.out + result.err
    assert "Traceback" not in result.err


@pytest.mark.skipif(not Path("/dev/fd").is_dir(), reason="counts open files")
def test_readers_that_linger_do_not_use_up_the_open_files(fork):
    repo, oid = open_repo(clean(fork).path), fork.git("rev-parse", "HEAD:app.py")
    readers, before = [ObjectReader(repo) for _ in range(30)], set(Path("/dev/fd").iterdir())
    for reader in (*readers, readers[0]):
        assert reader.contents([oid]) == [fork.read("app.py").encode()]
    assert len(set(Path("/dev/fd").iterdir()) - before) < 30


def test_a_clone_that_is_deepened_meanwhile_shows_its_undone_sync(fork, tmp_path):
    clean(fork).run("upstream")
    sync = fork.head
    fork.commit({})
    fork.run("undo")
    fork.commit({})
    fork.git("clone", "-q", "--depth=1", "--no-single-branch", f"file://{fork.path}", tmp_path / "shallow")
    repo, tips = open_repo(tmp_path / "shallow"), (fork.head, fork.git("rev-parse", "upstream"))
    with pytest.raises(MergeError, match="unshallow"):
        find_sides(repo, *tips)
    repo.run("fetch", "--unshallow")
    assert find_sides(repo, *tips).redoes == (sync,)
