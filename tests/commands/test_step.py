"""`merge REF --step GLOB`."""

import pytest
from support import configured, lines

from merge_system.commands import step

STEP = ("upstream", "--step", "v*")


@pytest.fixture
def repo(fork):
    """The releases are v9, v10 and v2, in that order, and v10 collides with the fork. Upstream has gone on since."""
    fork.build({"app.py": lines("app")}, {"app.py": lines("app", l6="app_6 = ours()")}, {"nine.py": "nine = 9\n"})
    fork.git("tag", "v1", "upstream^")
    fork.git("tag", "v1-fork")
    fork.git("tag", "-a", "-m", "Nine", "v9", "upstream")
    fork.git("tag", "v9-rc1", "upstream")
    fork.git("tag", "v10", fork.commit_upstream({"app.py": lines("app", l6="app_6 = theirs()")}))
    fork.git("tag", "v2", fork.commit_upstream({"two.py": "two = 2\n"}))
    fork.commit_upstream({"last.py": "last = 1\n"})
    return fork


def subjects(repo):
    return repo.git("log", "--first-parent", "--reverse", "--format=%s", "v1-fork..").splitlines()


ALL = [f"Merge {name} into main" for name in ("v9", "v10", "v2", "upstream")]


@pytest.mark.parametrize("options", [(), ("--squash",)])
def test_each_release_is_merged_in_turn_up_to_where_the_ref_was(repo, options):
    stopped = repo.run(*STEP, *options)
    assert (stopped.status, "Step 2 of 4 (v10)" in stopped.out) == (1, True)
    states = [item["state"] for item in repo.json("status").report["steps"]]
    assert states == ["committed", "current", "waiting", "waiting"]
    assert "in progress" in repo.run("upstream").err
    moved = repo.git("commit-tree", "-p", "upstream", "-m", "Newer", "upstream^{tree}")
    repo.git("update-ref", "refs/heads/upstream", moved)
    repo.run("answer", "app.py", "fork")
    assert subjects(repo) == ALL[:1]
    done = repo.run("resume")
    assert (done.status, "upstream has moved" in done.out, subjects(repo)) == (0, True, ALL)
    assert len(repo.parents) == (1 if options else 2)
    assert repo.run("undo").status == 0
    assert subjects(repo) == ALL[:3]


def test_the_dry_run_compares_the_steps_with_the_jump_and_writes_nothing(repo):
    repo.commit_upstream({"app.py": lines("app", l6="app_6 = again()")})
    before = repo.contents(with_git=True)
    result = repo.json(*STEP, "--dry-run")
    assert repo.contents(with_git=True) == before
    figures = [(item["name"], item["conflicts"]) for item in result.report["steps"]]
    assert figures == [("v9", 0), ("v10", 1), ("v2", 0), ("upstream", 1)]
    assert (result.status, result.report["jump"]["questions"]) == (1, 1)
    assert "in a single jump: 1 conflict, 1 question, 0 vetoes" in repo.run(*STEP, "--dry-run").out


def test_abort_keeps_the_committed_steps_and_a_new_series_goes_on_from_them(repo):
    repo.run(*STEP)
    assert f"Still committed: v9 ({repo.head[:10]})" in repo.run("abort").out
    assert (repo.git("status", "--porcelain"), repo.json("status").report["stage"]) == ("", None)
    assert [item["name"] for item in repo.json("v2", "--step", "v*").report["steps"]] == ["v10", "v2"]


def test_a_step_that_plain_git_commits_is_judged_before_the_next(repo):
    repo.run(*STEP)
    repo.commit({"app.py": lines("app", l6="app_6 = theirs()")}, ALL[1])
    assert (repo.run("resume").status, subjects(repo)) == (1, ALL[:2])
    repo.run("waive", "app.py", "--reason", "Theirs is better")
    assert "Step 3 of 4 (v2) has not begun" in repo.run("status").out
    assert (repo.run("resume").status, subjects(repo)[-2:]) == (0, ALL[2:])


def test_a_release_that_is_merged_outside_any_run_is_judged_too(repo):
    repo.run(*STEP)
    repo.git("merge", "--abort")
    repo.git("merge", "-s", "ours", "-m", "By hand", "upstream")
    assert {veto["path"] for veto in repo.json("resume").vetoes} == {"two.py", "last.py"}
    repo.run("waive", "two.py", "last.py", "--reason", "Not for us")
    assert (repo.run("resume").status, repo.has(".git/merge-system/step.json")) == (0, False)


def test_the_options_outlast_an_interruption_between_steps(repo, monkeypatch):
    repo.commit(configured(gates=[{"name": "never", "command": "touch gate-ran; false"}]))

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(step, "_try_release", interrupt)
        assert repo.run(*STEP, "--no-gates").status == 130
    repo.git("checkout", "-q", "-b", "other")
    assert "merged into main" in repo.run("resume").err
    repo.git("checkout", "-q", "main")
    repo.write({"app.py": "unsaved\n"})
    assert "Step 2 of 4 (v10) could not begin" in repo.run("resume").out
    repo.git("checkout", "app.py")
    result = repo.json("resume")
    assert (result.questions, result.report["logs"]) == ({"app.py"}, [])


def test_releases_on_two_branches_are_both_merged(repo):
    repo.git("checkout", "-q", "-b", "side", "v1")
    repo.git("tag", "v1.1", repo.commit({"side.py": "side = 1\n"}))
    repo.git("checkout", "-q", "-b", "joined", "v9")
    repo.git("merge", "side")
    repo.git("checkout", "-q", "main")
    result = repo.json("joined", "--step", "v*")
    assert {item["name"] for item in result.report["steps"]} == {"v9", "v1.1", "joined"}
    assert (result.status, len(subjects(repo))) == (0, 3)
    assert "Already up to date" in repo.run("joined", "--step", "v*").out


def test_a_series_that_cannot_begin_leaves_nothing_behind(repo):
    assert "no tag matches 'r*'" in repo.run("upstream", "--step", "r*").err
    assert "It lacks v1-fork" in repo.run("upstream", "--step", "*-fork").err
    for option in (["--no-commit"], ["--message", "Sync"], ["--worktree", "../other"], ["--show-prompts"]):
        assert option[0] in repo.run(*STEP, *option).err
    repo.write({"nine.py": "untracked\n"})
    assert repo.run(*STEP).status == 2
    assert repo.json("status").report["stage"] is None


def test_an_open_step_keeps_its_answers_when_the_branch_moves(repo):
    repo.run(*STEP)
    repo.run("answer", "app.py", "fork")
    repo.git("merge", "--abort")
    repo.commit({"README": "Hello\n"}, "Readme")
    assert repo.json("status").report["step"] == 2
    assert (repo.run("resume").status, subjects(repo)) == (0, [ALL[0], "Readme", *ALL[1:]])
