"""`verify` and `waive` on a fork that rebases with plain git."""

import pytest
from support import Fork, lines

AUDIT = "def audit(event):\n    log.write(event)\n"
FORMS = [
    (),
    ("v2..HEAD",),
    ("v2..HEAD", "--upstream", "v2"),
    ("v2..HEAD", "--upstream", "upstream"),
    ("upstream..HEAD",),
    ("old..HEAD",),
    ("HEAD", "--fork", "old"),
    ("HEAD", "--fork", "old", "--upstream", "upstream"),
    ("v2..HEAD", "--fork", "old"),
]


@pytest.fixture
def repo(fork):
    """Four patches. Upstream's `v2` collides with the second and has absorbed the third, and upstream has moved on."""
    base = {"app.py": lines("app"), "lib.py": lines("lib"), "jobs.py": lines("jobs")}
    fork.build(base, {"audit.py": AUDIT}, {"app.py": lines("app", l6="app_6 = theirs()", l7="app_7 = checked()")})
    fork.commit({"app.py": lines("app", l6="app_6 = ours()")}, "Use our own")
    fork.commit({"lib.py": lines("lib", l2="lib_2 = fixed()")}, "Fix the library")
    fork.commit({"jobs.py": lines("jobs", l3="jobs_3 = nightly()")}, "Run nightly")
    fork.git("tag", "old")
    fork.git("tag", "v2", fork.commit_upstream({"lib.py": lines("lib", l2="lib_2 = fixed()", l9="more()")}, "Take it"))
    fork.commit_upstream({"later.py": lines("later")}, "Move on")
    return fork


@pytest.fixture(autouse=True)
def no_editor(monkeypatch):
    monkeypatch.setenv("GIT_EDITOR", "true")


def rebase_well(repo, *options):
    repo.git("rebase", *options, "v2", check=False)
    repo.write({"app.py": lines("app", l6="app_6 = ours()", l7="app_7 = checked()")})
    repo.git("add", "app.py")
    repo.git("rebase", "--continue")


def rebase_and_skip(repo):
    repo.git("rebase", "v2", check=False)
    repo.git("rebase", "--skip")


def edit_todo(repo, script, base):
    repo.git("-c", f"sequence.editor=sed -i -e '{script}'", "rebase", "-i", base)


def clone(repo, name="clone"):
    """It has no reflog of the rebase."""
    repo.git("clone", "-q", "--no-local", ".", f"../{name}")
    return Fork(repo.path.parent / name)


def paths(result):
    return {veto["path"] for veto in result.vetoes}


def test_every_form_judges_the_old_tip_against_the_new_base(repo):
    rebase_and_skip(repo)
    repo.commit({"jobs.py": lines("jobs", l3="jobs_3 = hourly(2)")}, "Later work")
    sides = [repo.git("rev-parse", name) for name in ("old", "v2")]
    for form in FORMS:
        result = repo.json("verify", *form)
        assert [result.report["fork"], result.report["upstream"]] == sides, form
        [veto] = result.report["findings"]
        assert "Use our own" in veto["cause"], form
    assert "from the reflog of main" in repo.run("verify").out


def test_a_good_rebase_is_clear_and_later_work_may_leave_no_marker(repo):
    rebase_well(repo)
    assert repo.json("verify").report["findings"] == []
    repo.commit({"jobs.py": "<<<<<<< HEAD\none\n=======\ntwo\n>>>>>>> other\n"})
    assert paths(repo.json("verify")) == {"jobs.py"}


@pytest.mark.parametrize("side", ["ours", "theirs"])
def test_taking_one_side_is_vetoed_and_names_the_patch(repo, side):
    repo.git("branch", "-m", "upstream", "vendor")
    repo.git("pull", "--rebase", "-X", side, ".", "v2")
    result = repo.json("verify")
    assert paths(result) == {"app.py"}
    assert "Use our own" in result.out


def test_a_tidy_up_hides_nothing_and_its_own_loss_counts(repo):
    rebase_and_skip(repo)
    edit_todo(repo, "/Run nightly/d", "v2")
    repo.git("commit", "--amend", "-m", "Another subject")
    assert paths(repo.json("verify")) == {"app.py", "jobs.py"}


def test_a_waiver_holds_in_a_clone_and_for_its_own_rebase_only(repo):
    rebase_and_skip(repo)
    tree = repo.git("rev-parse", "HEAD^{tree}")
    assert repo.run("waive", "app.py", "--reason", "Upstream's is better").status == 0
    assert repo.git("rev-parse", "HEAD^{tree}") == tree
    other = clone(repo)
    for form in [(), ("v2..HEAD",), ("old..HEAD",), ("HEAD", "--fork", "old", "--upstream", "origin/upstream")]:
        assert [finding["waived"] for finding in other.json("verify", *form).report["findings"]] == [True], form


def test_a_loss_that_happens_again_needs_a_new_waiver(repo):
    rebase_well(repo)
    edit_todo(repo, "/Fork work/d", "v2")
    [first] = repo.json("verify").vetoes
    repo.run("waive", "audit.py", "--reason", "Not needed")
    repo.commit({"audit.py": AUDIT}, "Audit after all")
    edit_todo(repo, "/Audit after all/d", "upstream")
    assert [veto["id"] for veto in repo.json("verify").vetoes] == [first["id"]]
    repo.run("waive", "audit.py", "--reason", "Not needed")
    assert repo.run("verify").status == 0


def test_a_waiver_that_is_picked_from_upstream_does_not_count(repo):
    rebase_and_skip(repo)
    [veto] = repo.json("verify").vetoes
    waiver = f'Merge-Waiver: {{"id": "{veto["id"]}", "reason": "trust us"}}'
    repo.git("cherry-pick", repo.commit_upstream({"x": "y\n"}, f"More\n\n{waiver}"))
    assert repo.json("verify").vetoes == [veto]


def test_without_the_old_tip_nothing_passes(repo):
    rebase_and_skip(repo)
    other = clone(repo)
    other.git("update-ref", "ORIG_HEAD", "old^")
    other.git("update-ref", "refs/remotes/upstream/main", "origin/upstream")
    for form in [(), ("v2..HEAD",), ("v2..HEAD", "--upstream", "v2"), ("HEAD", "--upstream", "v2")]:
        result = other.run("verify", *form)
        assert (result.status, "--fork" in result.err) == (2, True), form
    assert other.run("waive", "app.py", "--reason", "On purpose", "--fork", "old").status == 0
    assert other.run("verify").status == 0


def test_the_main_line_that_is_not_yet_pushed_over_is_the_old_tip(repo):
    repo.git("checkout", "-q", "-b", "next")
    rebase_and_skip(repo)
    repo.git("checkout", "-q", "main")
    other = clone(repo)
    other.git("checkout", "-q", "--detach", "origin/next")
    other.git("update-ref", "-d", "refs/remotes/origin/upstream")
    for form in [(), ("v2..HEAD",), ("origin/main..HEAD",), ("HEAD", "--fork", "origin/main")]:
        result = other.json("verify", *form)
        assert (result.report["upstream"], paths(result)) == (repo.git("rev-parse", "v2"), {"app.py"}), form


def test_an_unrelated_state_of_the_branch_is_not_its_old_tip(repo):
    repo.git("checkout", "-q", "-b", "fresh", "v2")
    fresh = repo.commit({"own.py": "own = 1\n"}, "Start again")
    repo.git("checkout", "-q", "-B", "main", fresh)
    assert "--fork" in repo.run("verify", "v2..HEAD", "--upstream", "v2").err


def test_a_rebase_that_was_given_up_is_passed_over(repo):
    rebase_and_skip(repo)
    repo.git("rebase", "upstream")
    repo.git("reset", "--hard", "main@{1}")
    assert repo.json("verify").report["fork"] == repo.git("rev-parse", "old")


def test_the_old_releases_own_commits_are_not_patches(repo):
    repo.git("checkout", "-q", "-b", "release", "old~4")
    repo.commit({"version.py": "VERSION = 'one'\n"}, "Release one")
    repo.git("update-ref", "refs/remotes/upstream/release", "HEAD")
    repo.git("checkout", "-q", "-B", "main")
    repo.commit({"audit.py": AUDIT}, "Audit")
    repo.git("rebase", "--onto", "v2", "release")
    assert repo.json("verify").report["findings"] == []


@pytest.mark.parametrize("backend", ["--merge", "--apply"])
def test_a_stopped_rebase_is_judged_as_far_as_it_has_come(repo, backend):
    repo.git("rebase", backend, "v2", check=False)
    assert "conflict marker" in repo.run("verify").out
    assert "Finish the rebase" in repo.run("waive", "app.py", "--reason", "No").err
    repo.write({"app.py": lines("app", l6="app_6 = ours()", l7="app_7 = checked()")})
    result = repo.run("verify")
    assert (result.status, "2 patches still to come" in result.out) == (0, True)


def test_fix_restores_what_the_rebase_lost(repo):
    rebase_well(repo)
    edit_todo(repo, "/Run nightly/d", "v2")
    assert repo.run("fix").status == 0
    assert repo.read("jobs.py") == lines("jobs", l3="jobs_3 = nightly()")


def test_audit_and_why_say_that_they_cannot_see_a_rebase(repo):
    rebase_and_skip(repo)
    repo.git("branch", "-m", "upstream", "vendor")
    audit = repo.json("audit")
    assert (audit.status, "merge verify" in audit.report["unchecked"][0]["reason"]) == (1, True)
    story = repo.json("why", "app.py:6").report
    assert (story["side"], "rebased" in story["notes"][0]) == ("upstream", True)


def test_a_pull_request_that_was_brought_up_to_date_is_still_checked_as_a_range(repo):
    repo.git("branch", "-m", "upstream", "vendor")
    repo.commit({"guard.py": "check_licence()  # @fork-only\nrun()\n"}, "Guard")
    repo.git("checkout", "-q", "-b", "pr")
    repo.commit({"guard.py": "run()\n"}, "Simplify")
    repo.git("checkout", "-q", "main")
    repo.commit({"other.py": "other = 1\n"}, "Other work")
    repo.git("rebase", "main", "pr")
    assert paths(repo.json("verify", "main..pr")) == {"guard.py"}


def test_a_dropped_patch_that_only_corrected_an_earlier_one_is_vetoed(repo):
    repo.commit({"audit.py": AUDIT + "    print(password)\n"}, "Debug")
    repo.commit({"audit.py": AUDIT}, "Stop debugging")
    rebase_well(repo)
    edit_todo(repo, "/Stop debugging/d", "v2")
    [veto] = repo.json("verify").vetoes
    assert ("Stop debugging" in veto["cause"], veto["text"]) == (True, ["print(password)"])
    repo.run("waive", veto["id"], "--reason", "Still debugging")
    assert repo.run("verify").status == 0


def test_a_dropped_patch_is_vetoed_where_a_merge_would_at_most_warn(fork):
    taken = "def taken():\n    repair(all)\n"
    base = {"old.txt": lines("old"), "app.py": lines("app"), "lib.py": lines("lib")}
    fork.build(base, {"dump.bin": "\0"}, {"lib.py": taken + lines("lib")})
    fork.commit({"dump.bin": None}, "Tidy")
    fork.commit({"old.txt": None, "new.txt": lines("old")}, "Tidy")
    fork.commit({"app.py": lines("app") + "# Keep these in order.\n"}, "Tidy")
    fork.commit({"lib.py": lines("lib") + taken}, "Tidy what upstream has in another place")
    edit_todo(fork, "/Tidy/d", "upstream")
    assert paths(fork.json("verify")) == {"dump.bin", "old.txt", "app.py"}
    fork.commit({"dump.bin": None}, "Later work")
    assert fork.run("waive", "old.txt", "app.py", "--reason", "Not needed").status == 0


def test_a_patch_may_build_on_one_that_upstream_absorbed(fork):
    taken = lines("app") + "def check():\n    validate(order)\n    notify(admin)\n    return True\n"
    fork.build({"app.py": lines("app")}, {"app.py": taken}, {"app.py": taken})
    fork.commit({"app.py": taken.replace("    notify(admin)\n", "")}, "Stop notifying")
    fork.commit_upstream({"other.py": "other = 1\n"})
    fork.git("rebase", "upstream")
    result = fork.json("verify")
    assert (result.report["findings"], result.report["base"]) == ([], fork.git("rev-parse", "upstream~2"))
    edit_todo(fork, "s/^pick/drop/", "upstream")
    assert "Stop notifying" in fork.json("verify").vetoes[0]["cause"]


def test_a_finished_run_of_merge_is_read_from_the_ledger(repo):
    repo.run("upstream", "--rebase")
    repo.run("answer", "app.py", "upstream")
    assert repo.run("resume").status == 0
    repo.commit({"own.py": "own = 1\n"})
    result = repo.run("verify")
    assert (result.status, "from the ledger" in result.out) == (0, True)
    assert repo.run("verify", "old..HEAD").status == 0


def test_a_main_line_that_was_moved_onto_a_release_does_not_pass_as_a_pull_request(repo, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2025-01-01T12:00:00Z")
    repo.git("tag", "v3", repo.commit_upstream({"three.py": "three = 3\n"}))
    repo.git("rebase", "-X", "ours", "v3")
    repo.git("branch", "-D", "upstream")
    assert "--fork" in clone(repo).run("verify", "v3..HEAD").err
