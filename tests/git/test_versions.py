from merge_system.git.objects import FILE, SUBMODULE, Blobs, Entry, list_tree
from merge_system.git.repo import open_repo
from merge_system.git.versions import Version, file_versions


def test_absent_empty_and_unreadable_versions_are_told_apart(fork):
    fork.build({"empty": ""}, {}, {})
    repo = open_repo(fork.path)
    entries = [None, list_tree(repo, "HEAD")["empty"], Entry(SUBMODULE, fork.head), Entry(FILE, "1" * len(fork.head))]
    versions = [Version(Blobs(repo), entry) for entry in entries]
    assert [version.absent for version in versions] == [True, False, False, False]
    assert [version.unreadable for version in versions] == [False, False, True, True]
    assert {version.content for version in versions} == {b""}


def test_versions_come_in_the_order_base_fork_upstream_result(fork):
    fork.one_file("a", "base", "fork", "upstream")
    repo = open_repo(fork.path)
    blobs = Blobs(repo)
    inputs = [list_tree(repo, commit)["a"] for commit in ("main~", "main", "upstream")]
    versions = file_versions(blobs, inputs, blobs.add(b"result"))
    assert versions.contents() == (b"base", b"fork", b"upstream", b"result")
    assert versions.side("upstream").content == b"upstream"
    assert not versions.unreadable
    assert file_versions(blobs, inputs, Entry(SUBMODULE, fork.head)).unreadable
