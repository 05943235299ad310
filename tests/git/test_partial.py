"""Partial clones: few fetches, whose objects are kept, and no verdict without them."""

import pytest
from support import Fork, gated, lines

from merge_system.git.objects import look_up
from merge_system.git.repo import open_repo

FILES = [f"m{number}.py" for number in range(6)]


def version(**changed):
    return {name: lines(name[:-3], **changed) for name in FILES}


class Clone(Fork):
    def __init__(self, source, path, monkeypatch, *options):
        super().__init__(path)
        source.git("config", "uploadpack.allowFilter", "true")
        source.git("clone", "-q", *options, f"file://{source.path}", path)
        self.trace = path.with_name("trace")
        monkeypatch.setenv("GIT_TRACE", str(self.trace))

    def fetches(self, *args, status=0):
        self.trace.write_text("")
        result = self.run(*args)
        assert result.status == status, result.out + result.err
        return self.trace.read_text().count("built-in: git fetch")

    @property
    def objects(self):
        return set(self.git("cat-file", "--batch-all-objects", "--batch-check=%(objectname)").split())


@pytest.fixture
def source(fork):
    """Each side changes every file, several times. Nothing needs the first `old.txt`."""
    fork.build(version() | {"old.txt": "first"}, {}, {"old.txt": "second"})
    fork.git("reset", "-q", "--hard", "upstream")
    for step in range(4):
        fork.commit(version(l1=f"fork = {step}", l6=f"both = 'fork {step}'"))
    fork.git("checkout", "-q", "upstream")
    for step in range(4):
        fork.commit(version(l6=f"both = 'upstream {step}'", l12=f"upstream = {step}"))
    fork.git("checkout", "-q", "main")
    return fork


@pytest.mark.parametrize(("kind", "most"), [("blob:none", 3), ("tree:0", 7)])
def test_a_dry_run_fetches_in_bulk_and_keeps_it(source, tmp_path, monkeypatch, kind, most):
    expected, unneeded = source.plan().files, source.git("rev-parse", "upstream~5:old.txt")
    clone = Clone(source, tmp_path / "clone", monkeypatch, f"--filter={kind}")
    assert 0 < clone.fetches("origin/upstream", "--dry-run", status=1) <= most
    assert unneeded not in clone.objects
    source.path.rename(tmp_path / "away")
    assert clone.json("origin/upstream", "--dry-run").files == expected
    clone.git("fsck")


@pytest.mark.parametrize(
    ("command", "status"),
    [("verify", 1), ("delta origin/upstream", 0), ("audit --upstream origin/upstream", 0), ("why m0.py:1", 0)],
)
def test_history_is_fetched_in_bulk_and_never_passed_over(source, tmp_path, monkeypatch, command, status):
    source.merge_by_hand(version(l1="fork = 3", l6="both = 'fork 3'"))
    clone = Clone(source, tmp_path / "clone", monkeypatch, "--filter=blob:none")
    source.path.rename(tmp_path / "away")
    offline = clone.run(*command.split())
    assert offline.status and "could not fetch them from origin" in offline.out + offline.err
    (tmp_path / "away").rename(source.path)
    assert clone.fetches(*command.split(), status=status) <= 3


def test_a_sparse_sync_with_a_gate(fork, tmp_path, monkeypatch):
    far = {f"far/{name}": text for name, text in version().items()}
    fork.build(far | {"a": "a"}, gated({"name": "reads", "command": "cat far/m5.py"}), {"a": "new"})
    clone = Clone(fork, tmp_path / "clone", monkeypatch, "--filter=blob:none", "--sparse")
    assert clone.fetches("origin/upstream") <= 5
    assert len(clone.parents) == 2


def test_paths_are_looked_up_without_a_fetch(fork, tmp_path, monkeypatch):
    fork.build({"a": "a", "d/b": "b", "d/e/c": "c"}, {}, {})
    clone = Clone(fork, tmp_path / "clone", monkeypatch, "--filter=blob:none", "--no-checkout")
    places = [("HEAD", path) for path in ("", "a", "a/x", "d", "d/b", "d/e/c", "d/none", "none/b")]
    expected = look_up(open_repo(fork.path), places)
    fork.path.rename(tmp_path / "away")
    assert look_up(open_repo(clone.path), places) == expected


def test_each_remote_gives_what_it_has(fork, tmp_path, monkeypatch):
    fork.build({"a": "a\n", "b": "b\n"}, {"a": "fork\n"}, {"b": "upstream\n"})
    for branch in ("main", "upstream"):
        fork.git("clone", "-q", "--no-local", "--single-branch", "-b", branch, ".", tmp_path / branch)
    clone = Clone(Fork(tmp_path / "main"), tmp_path / "clone", monkeypatch, "--filter=blob:none", "--no-checkout")
    Fork(tmp_path / "upstream").git("config", "uploadpack.allowFilter", "true")
    clone.git("remote", "add", "theirs", f"file://{tmp_path / 'upstream'}")
    clone.git("fetch", "-q", "--filter=blob:none", "theirs")
    result = clone.json("theirs/upstream", "--dry-run")
    assert (result.status, result.report["unchecked"]) == (0, [])


def test_a_rebase_fetches_its_patches_at_once(fork, tmp_path, monkeypatch):
    fork.build(version(), {}, version(l12="upstream = 1"))
    for step in range(8):
        fork.commit({"m0.py": lines("m0", l1=f"fork = {step}")})
    clone = Clone(fork, tmp_path / "clone", monkeypatch, "--filter=blob:none")
    assert clone.fetches("origin/upstream", "--rebase") <= 3
