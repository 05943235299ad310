import shutil
import subprocess

import filelock
import pytest
from support import clean, conflicted, in_shell, lines, resolved

from merge_system.git.repo import open_repo
from merge_system.history.ledger.store import read_ledger


def test_a_clean_merge_commits_gits_own_tree(fork):
    clean(fork, theirs={"new/file": "n"})
    sides = [fork.head, fork.git("rev-parse", "upstream")]
    assert fork.run("upstream").status == 0
    assert fork.parents == sides
    assert fork.git("rev-parse", "HEAD^{tree}") == fork.git("merge-tree", "--write-tree", *sides)
    assert fork.git("status", "--porcelain") == ""
    assert fork.json("upstream").report["stage"] == "up_to_date"


def test_a_fork_with_no_commits_of_its_own_still_gets_a_merge_commit(fork):
    clean(fork).git("reset", "-q", "--hard", "HEAD^")
    fork.run("upstream")
    assert len(fork.parents) == 2


def test_no_commit_leaves_a_merge_that_git_can_commit(fork):
    before = clean(fork).head
    assert fork.run("upstream", "--no-commit").status == 0
    assert fork.head == before
    fork.git("commit", "--no-edit")
    assert len(fork.parents) == 2
    assert fork.run("upstream").status == 0


def test_a_stop_is_an_ordinary_merge_in_progress(fork):
    conflicted(fork)
    assert fork.run("upstream").status == 1
    assert fork.git("status", "--porcelain") == "UU app.py"
    assert fork.git("show", ":1:app.py") + "\n" == lines("app")
    assert "<<<<<<< fork\napp_6 = 'fork'\n" in fork.read("app.py")
    assert fork.json("status").questions == {"app.py"}
    assert "still in progress" in fork.run("upstream").err
    fork.git("merge", "--abort")
    assert fork.run("status").status == 0
    assert fork.run("upstream").status == 1


def test_git_mergetool_works(fork, tmp_path):
    conflicted(fork).run("upstream")
    (tmp_path / "merged").write_text(resolved("app_6 = 'fork' + 'upstream'"))
    fork.git("config", "mergetool.copy.cmd", f'cp {in_shell(tmp_path)}/merged "$MERGED"')
    fork.git("mergetool", "--no-prompt", "--tool=copy")
    assert fork.run("resume").status == 0


def test_hooks_run_and_can_refuse(fork):
    clean(fork)
    for name in ("pre-merge-commit", "pre-commit", "post-merge"):
        fork.hook(name, f"echo {name} >> .git/ran")
    fork.hook("commit-msg", "test -e .git/allow || { echo not today; exit 1; }")
    refused = fork.run("upstream")
    assert (refused.status, len(fork.parents)) == (1, 1)
    for said in (refused.out, fork.run("status").out):
        assert "not today" in said and "All clear" not in said
    fork.write({".git/allow": "", ".git/ran": ""})
    assert fork.run("resume").status == 0
    assert fork.read(".git/ran").split() == ["pre-merge-commit", "pre-commit", "post-merge"]


def test_what_a_hook_changes_is_scanned(fork):
    clean(fork).hook("pre-commit", "git checkout upstream -- app.py")
    assert "fork_clean" in fork.json("upstream").vetoes[0]["message"]


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen")
def test_the_commit_is_signed(fork, tmp_path):
    clean(fork)
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key"], check=True)
    for name, value in {"gpg.format": "ssh", "user.signingKey": tmp_path / "key", "commit.gpgSign": "true"}.items():
        fork.git("config", name, value)
    assert fork.run("upstream").status == 0
    assert "gpgsig" in fork.git("cat-file", "commit", "HEAD")


@pytest.mark.parametrize("name", ["app.py", "new/file", "ignored", "new", "ignored/inner"])
def test_uncommitted_work_in_the_way_stops_the_run(fork, name):
    clean(fork, theirs={"new/file": "n", "ignored": "i"})
    fork.write({".git/info/exclude": "ignored\n", name: "mine"})
    before = fork.contents()
    refused = fork.run("upstream")
    assert refused.status == 2
    assert name in refused.err
    assert fork.contents() == before
    assert fork.run("status").status == 0


@pytest.mark.parametrize("ending", ["abort", "resume"])
def test_uncommitted_work_elsewhere_is_left_alone(fork, ending):
    conflicted(fork, {"notes": "old"}).write({"notes": "mine", "scratch": "mine"})
    fork.run("upstream")
    fork.run("answer", "app.py", "fork")
    assert fork.run(ending).status == 0
    assert fork.git("status", "--porcelain").split() == ["M", "notes", "??", "scratch"]


def test_staged_work_stops_the_run(fork):
    clean(fork).write({"staged": "x"})
    fork.git("add", "staged")
    assert "staged" in fork.run("upstream").err


def test_abort_restores_everything_and_saves_hand_edits(fork):
    conflicted(fork, {"gone": lines("gone")}, {}, {"gone": None, "new/file": "n"}).write({"mine": "untracked"})
    before, head = fork.contents(), fork.head
    fork.run("upstream")
    fork.write({"app.py": "an hour of work\n"})
    fork.git("add", "-A")
    [saved] = fork.json("abort").report["saved"]
    assert (fork.contents(), fork.head, fork.git("status", "--porcelain")) == (before, head, "?? mine")
    fork.git("gc", "-q", "--prune=now")
    assert fork.git("show", f"{saved}:app.py") == "an hour of work"


def test_a_run_survives_garbage_collection(fork):
    conflicted(fork).run("upstream")
    fork.git("gc", "-q", "--prune=now")
    fork.run("answer", "app.py", "fork")
    assert fork.run("resume").status == 0


def test_two_runs_at_once(fork):
    conflicted(fork).run("upstream")
    with filelock.FileLock(fork.sheet.with_name("lock")):
        assert "another merge command" in fork.spawn("resume").err


def test_undo_resets_an_unpushed_tip(fork):
    clean(fork, {"notes": "old"}).write({"notes": "mine"})
    before, head = fork.contents(), fork.head
    fork.run("upstream")
    assert fork.json("undo").report["stage"] == "reset"
    assert (fork.contents(), fork.head) == (before, head)
    assert fork.run("undo").status == 2


@pytest.mark.parametrize("since", ["pushed", "later work"])
def test_undo_reverts_and_the_next_sync_offers_the_changes_again(fork, since):
    clean(fork, theirs={"new": "n"}).run("upstream")
    if since == "pushed":
        fork.git("update-ref", "refs/remotes/origin/main", "HEAD")
    else:
        fork.commit({"later": "work"})
    assert fork.json("undo").report["stage"] == "reverted"
    assert (fork.has("new"), fork.has("later")) == (False, since == "later work")
    assert fork.run("upstream").status == 0
    assert (fork.has("new"), fork.read("app.py"), len(fork.parents)) == (True, resolved("app_6 = 6"), 2)
    assert fork.run("verify").status == 0
    assert fork.json("upstream").report["stage"] == "up_to_date"


def test_undo_stops_where_later_work_overlaps(fork):
    clean(fork).run("upstream")
    fork.commit({"app.py": fork.read("app.py").replace("upstream_clean = 1", "upstream_clean = 2")})
    assert fork.run("undo").status == 1
    assert "upstream_clean = 2" in fork.read("app.py")
    assert "Merge-Undo" in fork.read(".git/MERGE_MSG")


def test_a_waiver_that_was_taken_back_is_not_remembered(fork):
    conflicted(fork).run("upstream")
    fork.write({"app.py": resolved("app_6 = 'upstream'")})
    fork.run("waive", "app.py", "--reason", "on purpose")
    assert len(fork.json("waive", "app.py", "--undo").vetoes) == 1
    assert fork.run("waive", "app.py", "--undo").status == 2
    [run] = read_ledger(open_repo(fork.path)).runs
    assert run.waivers == {}
    fork.run("waive", "app.py", "--reason", "after all")
    [run] = read_ledger(open_repo(fork.path)).runs
    assert [waiver.reason for waiver in run.waivers.values()] == ["after all"]


@pytest.mark.parametrize("way_out", ["fix", "waive", "undo"])
def test_a_merge_committed_around_a_veto_stops_the_next_run(fork, way_out):
    conflicted(fork).run("upstream")
    fork.commit({"app.py": resolved("app_6 = 'upstream'")}, "Around")
    fork.commit_upstream({"next": "n"})
    [veto] = fork.json("upstream").vetoes
    assert not fork.has("next")
    if way_out == "fix":
        fork.commit({"app.py": resolved("app_6 = 'fork' + 'upstream'")})
    elif way_out == "waive":
        assert fork.run("waive", veto["id"], "--reason", "on purpose").status == 0
        assert fork.run("verify").status == 0
    else:
        assert fork.run("undo").status == 0
    assert fork.json("upstream").vetoes == []
    assert fork.has("next")


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_edits_that_git_was_told_to_overlook_are_not_overwritten(fork, flag):
    clean(fork).git("update-index", flag, "app.py")
    fork.write({"app.py": "mine"})
    assert (fork.run("upstream").status, fork.read("app.py")) == (2, "mine")


def undo_by_revert(fork, *args):
    fork.commit({})
    assert fork.json("undo", *args).report["stage"] == "reverted"


def test_an_undone_answer_is_asked_again(fork):
    conflicted(fork).run("upstream")
    fork.run("answer", "app.py", "upstream-file")
    fork.run("resume")
    undo_by_revert(fork)
    assert fork.json("upstream").questions == {"app.py"}


@pytest.mark.parametrize("options", [(), ("--squash",)])
def test_what_is_undone_twice_or_redone_in_part_is_still_offered(fork, options):
    clean(fork, theirs={"one": "1"}).commit_upstream({"two": "2"})
    for _ in range(2):
        fork.run("upstream", *options)
        undo_by_revert(fork)
    fork.run("upstream^", *options)
    assert (fork.has("one"), fork.has("two")) == (True, False)
    fork.run("upstream", *options)
    assert fork.has("two")
    assert fork.json("upstream").report["stage"] == "up_to_date"


@pytest.mark.parametrize("options", [(), ("--squash",)])
def test_an_older_sync_can_be_undone(fork, options):
    clean(fork, theirs={"one": "1"}).run("upstream", *options)
    first = fork.head
    fork.commit_upstream({"two": "2"})
    fork.run("upstream", *options)
    undo_by_revert(fork, first)
    assert (fork.has("one"), fork.has("two")) == (False, True)
    assert (fork.run("upstream", *options).status, fork.has("one"), fork.has("two")) == (0, True, True)


def test_a_submodules_checkout_is_not_replaced_by_a_file(fork):
    clean(fork).git("update-index", "--add", "--cacheinfo", f"160000,{'1' * len(fork.head)},sub")
    fork.git("commit", "-qm", "Pin")
    fork.git("branch", "-f", "upstream")
    fork.git("checkout", "-q", "upstream")
    fork.git("rm", "-q", "--cached", "sub")
    fork.commit({"sub": "a file"})
    fork.git("checkout", "-q", "main")
    fork.write({"sub/work": "mine"})
    assert (fork.run("upstream").status, fork.read("sub/work")) == (2, "mine")


def test_a_staged_version_that_the_working_file_lacks_is_saved(fork):
    conflicted(fork, {"notes": "old"}).run("upstream")
    fork.write({"notes": "precious"})
    fork.git("add", "notes")
    fork.write({"notes": "old"})
    assert fork.git("show", f"{fork.json('abort').report['saved'][-1]}:notes") == "precious"


@pytest.mark.parametrize("with_hook", [False, True])
def test_decisions_outlive_a_commit_with_the_users_own_message(fork, with_hook):
    conflicted(fork).run("hook", "install" if with_hook else "remove")
    fork.run("upstream")
    fork.run("answer", "app.py", "upstream")
    fork.git("commit", "-m", "My sync")
    fork.run("resume")
    assert (fork.run("verify").status, len(fork.parents)) == (0, 1 + with_hook)


def test_the_hook_guards_a_squash(fork):
    conflicted(fork).run("hook", "install")
    fork.run("upstream", "--squash")
    fork.git("checkout", "upstream", "--", "app.py")
    assert fork.git("commit", "--no-edit", check=False).returncode


def test_a_veto_on_another_branch_names_it(fork):
    conflicted(fork).run("upstream")
    fork.commit({})
    fork.git("checkout", "-qb", "elsewhere", "main^")
    assert "on main" in fork.run("upstream").err


def test_undoing_an_older_sync_keeps_the_veto_on_a_newer_one(fork):
    clean(fork).run("upstream")
    older = fork.head
    fork.commit_upstream({"b": "theirs\n"})
    fork.commit({"b": "ours\n"})
    fork.run("upstream")
    fork.commit({"b": "neither\n"})
    assert fork.run("undo", older).status == 0
    assert fork.json("status").vetoes


def test_a_veto_outlives_its_branchs_name(fork):
    conflicted(fork).run("upstream")
    fork.commit({"app.py": resolved("app_6 = 'upstream'")}, "Around")
    fork.git("branch", "--move", "renamed")
    assert fork.json("upstream").vetoes


def test_abort_removes_what_an_answer_put_where_neither_side_has_it(fork):
    fork.build({"d/a": lines("a")}, {"d/a": None, "e/a": lines("a")}, {"d/one": "1", "d/two": "2"}).run("upstream")
    fork.write({"mine": "mine"})
    fork.git("add", "mine")
    fork.run("answer", "moved-to:e", "proposal")
    assert (fork.has("e/one"), fork.run("abort").status) == (True, 0)
    assert fork.git("status", "--porcelain") == "?? mine"


def test_undo_knows_what_came_through_a_pull_request(fork):
    def through_a_branch(*command):
        fork.git("checkout", "-qB", "request")
        assert fork.run(*command).status == 0
        made = fork.head
        fork.git("checkout", "-q", "main")
        fork.git("merge", "--no-ff", "request")
        return made

    clean(fork, theirs={"one": "1"}).run("upstream")
    fork.commit_upstream({"two": "2"})
    newer = through_a_branch("upstream")
    assert f" undo {newer[:10]}" in fork.run("undo").err
    through_a_branch("undo", newer)
    assert (fork.has("one"), fork.has("two")) == (True, False)
    assert "already undone" in fork.run("undo", newer).err
