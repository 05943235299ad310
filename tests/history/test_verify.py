import pytest
from support import Fork, clean, conflicted, lines, resolved

from merge_system.config.settings import CONFIG_PATH

LOSSY = {"app.py": lines("app", l12="upstream_clean = 1")}


def test_a_merge_in_progress_is_the_default(fork):
    conflicted(fork).git("merge", "upstream", check=False)
    assert "marker" in fork.json("verify").vetoes[0]["message"]
    fork.write({"app.py": resolved("app_6 = 'upstream'")})
    [veto] = fork.json("verify").vetoes
    assert fork.run("waive", veto["id"], "--reason", "theirs is right").status == 0
    fork.git("commit", "-a", "--no-edit")
    assert fork.run("verify").status == 0


def test_the_fork_may_be_the_second_parent(fork):
    clean(fork).git("checkout", "-q", "--detach", "upstream")
    fork.merge_by_hand(LOSSY, "main")
    assert "the fork's `fork_clean" in fork.json("verify", "--fork", "main").vetoes[0]["message"]


def test_a_commit_that_is_no_merge_needs_both_sides_named(fork):
    clean(fork).commit(LOSSY)
    assert "not a merge" in fork.run("verify").err
    assert fork.json("verify", "--fork", "HEAD^", "--upstream", "upstream").vetoes


def pull_request(fork, *, behind=False, later=None):
    """A branch with a lossy sync, under the merge commit that a host makes to test it."""
    clean(fork).git("checkout", "-q", "-b", "sync")
    fork.merge_by_hand(LOSSY)
    if later:
        fork.commit(later)
    fork.git("checkout", "-q", "main")
    if behind:
        fork.commit({"other": "work"})
    fork.git("checkout", "-q", "--detach")
    fork.git("merge", "-q", "--no-ff", "sync", "-m", f"Merge {fork.git('rev-parse', 'sync')} into {fork.head}")


@pytest.mark.parametrize("target", ["main..HEAD", "main..sync", "main...HEAD", "HEAD"])
@pytest.mark.parametrize("behind", [False, True])
def test_a_pull_request_is_judged_through_the_hosts_merge(fork, behind, target):
    pull_request(fork, behind=behind)
    result = fork.json("verify", target)
    assert [veto["path"] for veto in result.vetoes] == ["app.py"]
    assert result.report["upstream"] == fork.git("rev-parse", "upstream")


def test_a_later_commit_in_the_range_can_fix_a_loss(fork):
    pull_request(fork, later={"app.py": resolved("app_6 = 6")})
    assert fork.run("verify", "main..HEAD").status == 0


def test_a_later_commit_in_the_range_can_cause_a_loss(fork):
    start = clean(fork).head
    fork.run("upstream")
    fork.commit(LOSSY)
    assert fork.json("verify", f"{start}..HEAD").vetoes


def test_two_syncs_in_a_range_with_an_answer_and_a_later_edit(fork):
    start = conflicted(fork).head
    fork.run("upstream")
    fork.run("answer", "app.py", "fork")
    fork.run("resume")
    fork.commit({"app.py": "# a note\n" + fork.read("app.py")})
    fork.commit_upstream({"app.py": lines("app", l6="app_6 = 'upstream'", l12="rewritten()")})
    assert fork.run("upstream").status == 0
    assert fork.json("verify", f"{start}..HEAD").report["findings"] == []


def test_a_range_cannot_switch_off_its_own_checks(fork):
    clean(fork, {"a": "keep\n"}, {CONFIG_PATH: "config_retention: [{path: a, lines: [keep]}]"}, {"a": "other\n"})
    start = fork.head
    fork.commit({CONFIG_PATH: None})
    fork.merge_by_hand({})
    assert [veto["scanner"] for veto in fork.json("verify", f"{start}..HEAD").vetoes] == ["config_retention"]


def test_a_range_without_a_merge_says_so_and_can_be_held_against_upstream(fork):
    start = clean(fork).head
    fork.commit(LOSSY)
    assert "no merge" in fork.json("verify", f"{start}..HEAD").report["unchecked"][0]["reason"]
    assert fork.json("verify", f"{start}..HEAD", "--upstream", "upstream").vetoes


def test_a_shallow_clone_is_told_to_deepen(fork, tmp_path):
    clean(fork).merge_by_hand({})
    fork.git("clone", "-q", "--depth=1", f"file://{fork.path}", tmp_path / "shallow")
    assert "fetch --unshallow" in Fork(tmp_path / "shallow").run("verify").err


def test_the_hook_refuses_a_lossy_merge_and_passes_the_rest(fork):
    conflicted(fork).run("hook", "install")
    fork.commit({"ordinary": "commit"})
    fork.git("merge", "upstream", check=False)
    fork.write({"app.py": resolved("app_6 = 'upstream'")})
    refused = fork.git("commit", "-a", "--no-edit", check=False)
    assert refused.returncode
    assert b"app_6 = 'fork'" in refused.stderr
    fork.git("merge", "--abort")
    fork.run("upstream")
    fork.run("answer", "app.py", "upstream")
    fork.git("commit", "--no-edit")
    assert len(fork.parents) == 2


def test_the_hook_never_replaces_the_users_own(fork):
    clean(fork).hook("commit-msg", "true")
    assert fork.run("hook", "install").status == fork.run("hook", "remove").status == 2
    assert fork.read(".git/hooks/commit-msg") == "#!/bin/sh\ntrue\n"


def test_upstream_cannot_waive_a_veto(fork):
    start = clean(fork).head
    fork.merge_by_hand(LOSSY)
    [veto] = fork.json("verify").vetoes
    fork.git("reset", "--hard", start)
    fork.commit_upstream({}, f'Work\n\nMerge-Waiver: {{"id": "{veto["id"]}", "reason": "trust us"}}')
    fork.merge_by_hand(LOSSY)
    assert fork.json("verify", f"{start}..HEAD").vetoes == [veto]


def test_an_empty_range_does_not_pass(fork):
    result = conflicted(fork).run("verify", "HEAD..HEAD")
    assert result.status == 2
    assert "the range is empty" in result.err
