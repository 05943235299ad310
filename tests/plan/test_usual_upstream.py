"""`upstream:` in the config."""

import pytest
from support import Fork, clean, configured, lines

from merge_system.config.settings import ConfigSource
from merge_system.errors import InvalidDocument


@pytest.fixture
def clone(fork, tmp_path):
    """It has only the fork's branch. Upstream is the branch `upstream` of its origin."""
    clean(fork).git("clone", "-q", "--no-local", "--single-branch", ".", tmp_path / "clone")
    return Fork(tmp_path / "clone")


def upstream_check(clone):
    return next(check for check in clone.json("doctor").report["checks"] if check["name"] == "upstream")


def test_plain_sync_fetches_and_a_dry_run_writes_nothing(fork, clone):
    assert "upstream: upstream/main" in clone.run("sync").err
    clone.commit(configured(upstream="source/upstream"))
    assert f"git -C {clone.path} remote add source" in clone.run("sync").err
    clone.git("remote", "add", "source", fork.path)
    assert upstream_check(clone)["status"] == "warning"
    before = clone.contents(with_git=True)
    assert clone.json("sync", "--dry-run").report["upstream"] == fork.git("rev-parse", "upstream")
    assert clone.contents(with_git=True) == before
    assert clone.run("sync").status == 0
    assert clone.git("log", "-1", "--format=%s") == "Merge source/upstream into main"
    assert upstream_check(clone)["status"] == "ok"
    assert "a guess" not in clone.run("delta").out
    assert "\nupstream: source/upstream\n" in clone.run("init", "--stdout").out

    fork.git("branch", "-m", "upstream", "renamed")
    for options in ((), ("--dry-run",)):
        failed = clone.run("sync", *options)
        assert failed.status == 2 and "cannot fetch source/upstream" in failed.err


def test_a_url_needs_no_remote(fork, clone):
    clone.commit(configured(upstream={"url": str(fork.path), "branch": "upstream"}))
    assert clone.run("sync").status == 0
    tip = fork.commit_upstream({"new.py": lines("new")})
    assert clone.run("sync").status == 0
    assert clone.parents[1] == tip


@pytest.mark.parametrize(
    "value",
    [
        "--upload-pack=x/main",
        "upstream/main:refs/heads/main",
        "https://example.org/lib.git",
        "{remote: -v, branch: main}",
        "{url: 'ext::true', branch: main}",
        "{url: 'helper://x', branch: main}",
        "{url: --upload-pack=true, branch: main}",
        "{branch: upstream/main, prefix: ../x}",
    ],
)
def test_no_text_becomes_an_option_or_a_command(value):
    with pytest.raises(InvalidDocument, match="line 1"):
        ConfigSource(content=f"upstream: {value}\n".encode()).parse()
