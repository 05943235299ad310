"""Ranges whose sync is squashed or rebased, and ranges that hold no sync."""

import pytest
from support import configured, lines, sampled

CONFLICT = "<<<<<<< HEAD\none\n=======\ntwo\n>>>>>>> other\n"
GUARD = "package app\n\nfunc run() {\n\tprepare()\n%s\tfinish()\n}\n"
MARKED = GUARD % "\tcheckLicence() // @fork-only\n"


@pytest.fixture
def repo(fork):
    """Upstream has three commits, and the second collides with the fork. The branch `pr` is checked out."""
    base = {"app.js": lines("app"), "lib.rb": lines("lib"), "run.go": GUARD % "", "guide.md": "Hello\n"}
    retention = configured(config_retention=[{"path": "lib.rb", "lines": ["lib_9 = 9"]}])
    own = {"app.js": lines("app", l6="app_6 = ours()"), "run.go": MARKED, **retention}
    fork.build(base, own, {"lib.rb": lines("lib", l1="first()")})
    fork.commit_upstream({"app.js": lines("app", l6="app_6 = theirs()", l12="second()")}, "Second")
    fork.commit_upstream({"lib.rb": lines("lib", l1="first()", l5="third()"), "tests/in.txt": CONFLICT}, "Third")
    fork.git("update-ref", "refs/remotes/upstream/develop", "upstream")
    fork.git("checkout", "-q", "-b", "pr")
    return fork


@pytest.fixture(params=["branch", "host's merge"])
def check(request, repo):
    def verify():
        if request.param == "branch":
            return repo.json("verify", "main..pr")
        repo.git("checkout", "-q", "--detach", "main")
        repo.git("merge", "--no-ff", "pr", "-m", f"Merge {repo.git('rev-parse', 'pr')} into {repo.head}")
        result = repo.json("verify", "main..HEAD")
        repo.git("checkout", "-q", "pr")
        return result

    return verify


def paths(result):
    return {veto["path"] for veto in result.vetoes}


@pytest.mark.parametrize("ref", ["upstream", "upstream^"])
def test_a_squashed_sync_is_judged_among_other_commits(repo, check, ref):
    repo.commit({"before": "work\n"})
    repo.git("merge", "--squash", "-X", "theirs", ref)
    repo.commit({}, "Update")
    repo.commit({"after": "work\n"})
    result = check()
    assert ["ours()" in veto["message"] for veto in result.vetoes] == [True]
    assert result.report["upstream"] == repo.git("rev-parse", ref)
    repo.commit({"app.js": lines("app", l6="app_6 = ours()", l12="second()")})
    assert not check().vetoes


def test_a_squash_that_git_lists_is_held_against_a_commit_that_it_lacks_whole(repo, check):
    repo.git("merge", "--squash", "-X", "theirs", "upstream^")
    repo.git("checkout", "main", "--", "app.js")
    repo.git("commit", "--no-edit")
    assert paths(check()) == {"app.js"}


def test_upstreams_commits_replayed_on_the_fork_are_a_sync(repo, check):
    repo.git("cherry-pick", "-X", "theirs", "main..upstream")
    assert paths(check()) == {"app.js"}


def test_the_fork_rebased_on_upstream_is_a_sync(repo):
    repo.git("rebase", "-X", "ours", "upstream^")
    assert paths(repo.json("verify", "main..pr")) == {"app.js"}


@pytest.mark.parametrize("picked", ["upstream~2", "upstream"])
def test_one_picked_commit_is_no_sync(repo, check, picked):
    repo.git("cherry-pick", picked)
    repo.commit({"app.js": lines("app", l6="app_6 = 'reworked'")})
    assert check().status == 0


def test_ordinary_work_passes(repo, check):
    edited = GUARD % "\taskTheServer(now) // @fork-only\n"
    guide = "Hello\n\nChanges\n=======\n\n```\n" + CONFLICT + "```\n"
    repo.commit({"app.js": lines("app", l12="second()", l2="a()", l3="b()", l4="c()"), "run.go": edited})
    repo.commit({"guide.md": guide, "tests/own.txt": CONFLICT})
    assert check().status == 0


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("x.sh", 'echo "usage: x\n=======\nrun it"\n'),
        ("x.sh", "echo 'usage: x\n=======\nrun it'\n"),
        ("x.sh", "cat <<END\nusage: $0\n=======\nEND\n"),
        ("x.py", 'BANNER = """usage: x\n=======\n"""\n'),
        ("x.js", "const banner = `usage: ${name}\n=======\n`;\n"),
        ("x.go", "package x\n\n/* usage: x\n=======\n*/\n"),
    ],
)
@pytest.mark.parametrize("check", sampled(["branch", "host's merge"], 2), indirect=True)
def test_a_rule_in_a_string_is_no_marker(repo, check, name, text):
    repo.commit({name: text})
    assert check().report["findings"] == []
    repo.commit({name: text.replace("=======\n", CONFLICT)})
    assert paths(check()) == {name}
    repo.commit({name: text + "one()\n=======\ntwo()\n"})
    assert paths(check()) == {name}


def test_marked_code_may_move_to_another_file(repo, check):
    repo.commit({"run.go": None, "cmd/start.go": MARKED})
    assert check().status == 0


@pytest.mark.parametrize(
    "files",
    [
        {"run.go": GUARD % ""},
        {"run.go": None},
        {"guide.md": "Hello\n" + CONFLICT},
        {"app.js": lines("app", l6="app_6 = ours()\n=======")},
        {"lib.rb": lines("lib", l9="")},
    ],
)
@pytest.mark.parametrize("check", sampled(["host's merge", "branch"], 2), indirect=True)
def test_no_range_may_leave_a_marker_or_drop_a_protected_line(repo, check, files):
    repo.git("update-ref", "-d", "refs/remotes/upstream/develop")
    repo.commit(files)
    [veto] = check().vetoes
    assert veto["path"] in files
    assert repo.run("waive", veto["id"], "--reason", "on purpose").status == 0
    assert check().status == 0


def test_a_commit_before_a_merge_is_checked_too(repo, check):
    repo.commit({"run.go": GUARD % ""})
    repo.git("merge", "upstream~2")
    assert paths(check()) == {"run.go"}


def test_a_waiver_that_a_rebase_copies_from_upstream_does_not_count(repo):
    repo.git("cherry-pick", "-X", "theirs", "main..upstream")
    [veto] = repo.json("verify", "main..pr").vetoes
    repo.commit_upstream({"x": "y\n"}, f'More\n\nMerge-Waiver: {{"id": "{veto["id"]}", "reason": "trust us"}}')
    repo.git("update-ref", "refs/remotes/upstream/develop", "upstream")
    repo.git("cherry-pick", "upstream")
    assert repo.json("verify", "main..pr").vetoes == [veto]
