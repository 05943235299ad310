"""`merge REF --rebase`, on real repositories."""

import itertools
import os
import subprocess

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import Fork, configured, conflicted, gated, lines, require, resolved

from merge_system.git.repo import open_repo
from merge_system.history.ledger.store import read_ledger


def rebase(fork, *options):
    return fork.json("upstream", "--rebase", *options)


def statuses(result):
    return [patch["status"] for patch in result.report["patches"]]


def subjects(fork):
    return fork.git("log", "--reverse", "--format=%s", "upstream..main").splitlines()


def run_states(fork):
    return {run.state for run in read_ledger(open_repo(fork.path)).runs}


def two_stops(fork, **base):
    """The first patch and the third conflict. Returns the old tip."""
    conflicted(fork, {"two.py": lines("two"), **base}, {}, {"two.py": lines("two", l3="two_3 = 'upstream'")})
    fork.commit({"own.py": "own = 1\n"}, "Second")
    return fork.commit({"two.py": lines("two", l3="two_3 = 'fork'")}, "Third")


def is_back(fork, tip):
    is_clean = fork.git("status", "--porcelain") == "" and not fork.has(".git/merge-system/rebase.json")
    return is_clean and (fork.git("branch", "--show-current"), fork.head) == ("main", tip)


def test_it_asks_patch_by_patch_and_moves_the_branch_once(fork):
    old = two_stops(fork, **{"unused.txt": "old\n"})
    fork.commit_upstream({"unused.txt": None})
    before = fork.contents(with_git=True)
    plan = rebase(fork, "--dry-run")
    assert (plan.status, statuses(plan)) == (1, ["question", "unchanged", "question"])
    assert plan.report["patches"][0]["questions"][0]["assumed"] == "fork"
    assert (plan.vetoes, fork.contents(with_git=True)) == ([], before)

    first = fork.run("upstream", "--rebase")
    assert (first.status, fork.unmerged) == (1, {"app.py"})
    assert "Patch 1 of 3: Fork work" in first.out
    assert "still in progress" in fork.run("upstream").err
    assert fork.run("answer", "app.py", "fork", "--reason", "Ours is right").status == 0
    second = fork.json("resume")
    assert (statuses(second), second.questions) == (["answered", "unchanged", "question"], {"two.py"})
    assert ("Patch 3 of 3: Third" in fork.run("status").out, fork.git("rev-parse", "main")) == (True, old)
    fork.git("gc", "-q", "--prune=now")
    fork.run("answer", "two.py", "upstream")
    done = fork.json("resume")

    assert (done.status, statuses(done)) == (0, ["answered", "unchanged", "dropped"])
    assert {choice["side"] for choice in done.report["choices"]} == {"fork", "upstream"}
    assert (subjects(fork), fork.read("app.py")) == (["Fork work", "Second"], resolved("app_6 = 'fork'"))
    assert is_back(fork, done.report["commit"])
    assert (fork.git("rev-parse", "main@{1}"), fork.has("unused.txt")) == (old, False)
    assert (fork.run("verify").status, run_states(fork)) == (0, {"committed"})

    fork.commit({"later.txt": "work\n"}, "Later")
    assert "Kept 1 later commit" in fork.run("undo").out
    assert (fork.parents, fork.read("later.txt"), run_states(fork)) == ([old], "work\n", {"undone"})


def test_absorbed_patches_are_dropped_and_reverted_ones_stay(fork):
    fork.build({name: lines(name) for name in "abcd"}, {"a": lines("a", l2="taken = 1")}, {"other": "x\n"})
    taken = fork.head
    edited = fork.commit({"b": lines("b", l2="limit = 1")}, "Taken and edited")
    reverted = fork.commit({"c": lines("c", l2="reverted = 1")}, "Taken and reverted")
    disputed = fork.commit({"d": lines("d", l2="d_2 = 'fork'")}, "Reverted, and the line changed")
    fork.commit({"new.py": lines("new")}, "Squashed 1")
    fork.commit({}, "Empty from the start")
    fork.commit({"new.py": lines("new", l3="better = 1")}, "Squashed 2")
    fork.commit({}, 'Record decisions\n\nMerge-Format: 1\nMerge-Waiver: {"id": "0123456789", "reason": "r"}')
    fork.git("checkout", "-q", "upstream")
    fork.git("cherry-pick", taken, edited, reverted, disputed)
    fork.git("revert", "--no-edit", "HEAD", "HEAD^")
    later = {"b": lines("b", l2="limit = 2"), "d": lines("d", l2="d_2 = 'upstream'")}
    fork.commit({"new.py": lines("new", l3="better = 1"), **later})
    fork.git("checkout", "-q", "main")

    assert rebase(fork).questions == {"d"}
    fork.run("answer", "d", "fork")
    done = fork.json("resume")
    expected = ["absorbed", "absorbed", "unchanged", "answered", "absorbed", "unchanged", "absorbed", "dropped"]
    assert (done.status, statuses(done)) == (0, expected)
    assert subjects(fork) == ["Taken and reverted", "Reverted, and the line changed", "Empty from the start"]
    assert (fork.read("b"), fork.read("c")) == (later["b"], lines("c", l2="reverted = 1"))


def test_a_patch_in_the_middle_of_an_absorbed_series_brings_nothing_back(fork):
    fork.build({"a": lines("a"), "b": lines("b")}, {"a": lines("a", l2="first = 1")}, {"a": lines("a", l2="last = 1")})
    fork.commit({"b": lines("b") + "debug = True\n"}, "Debug")
    fork.commit({"a": lines("a", l2="last = 1"), "b": lines("b")}, "Finish")
    assert statuses(rebase(fork, "--dry-run")) == ["absorbed"] * 3


def test_a_hand_edit_that_keeps_an_earlier_patchs_line_holds_its_patch(fork):
    fork.one_file("a.py", lines("a"), lines("a") + "debug = True\n", lines("a", l2="a_2 = 'upstream'"))
    fork.commit({"a.py": lines("a", l2="a_2 = 'fork'")}, "Stop debugging")
    fork.commit({"a.py": lines("a", l2="a_2 = 'fork'", l6="a_6 = 66")}, "Later")
    rebase(fork)
    fork.write({"a.py": lines("a", l2="a_2 = 'fork'") + "debug = True\n"})
    [veto] = fork.json("resume").vetoes
    assert veto["text"] == ["debug = True"]


def test_a_patch_that_upstream_took_back_by_hand_is_asked_about(fork):
    fork.one_file("a.py", lines("a"), lines("a", l2="a_2 = 'fork'"), lines("a", l9="a_9 = 99"))
    fork.git("checkout", "-q", "upstream")
    fork.git("cherry-pick", "main")
    fork.commit({"a.py": lines("a", l9="a_9 = 99"), "other": "x\n"}, "Tidy up")
    fork.commit({"a.py": lines("a", l2="a_2 = 'upstream'", l9="a_9 = 99")})
    fork.git("checkout", "-q", "main")
    assert statuses(rebase(fork, "--dry-run")) == ["question"]


def test_a_finished_rebase_answers_the_same_queue_on_another_branch(fork):
    two_stops(fork)
    fork.git("branch", "release")
    rebase(fork)
    fork.write({"app.py": resolved("app_6 = 'fork' + 'upstream'")})
    fork.run("resume")
    fork.run("answer", "two.py", "upstream")
    fork.run("resume")
    fork.git("checkout", "-q", "release")
    again = rebase(fork)
    assert (again.status, fork.head) == (0, fork.git("rev-parse", "main"))
    assert fork.run("verify").status == 0


def raw(fork, revision):
    """A commit's author, encoding and message."""
    head, _, message = fork.git("cat-file", "commit", revision, check=False).stdout.partition(b"\n\n")
    return [line for line in head.split(b"\n") if line.startswith((b"author", b"encoding"))], message


def odd_commit(fork, author, message):
    head = f"tree {fork.git('rev-parse', 'HEAD^{tree}')}\nparent {fork.head}\n".encode()
    head += b"author %b <a@example.com> 86400 -0330\ncommitter C <c@example.com> 1 +0000\n" % author
    command = ["git", "hash-object", "-t", "commit", "-w", "--stdin"]
    oid = subprocess.run(command, input=head + message, cwd=fork.path, capture_output=True, check=True).stdout
    fork.git("reset", "-q", os.fsdecode(oid).strip())


def test_authors_and_messages_stay_byte_for_byte_also_when_signed(fork, tmp_path):
    fork.build({"a": "a\n"}, {"b": "b\n"}, {"c": "c\n"})
    odd_commit(fork, b"Ren\xe9", b"encoding ISO-8859-1\n\nCaf\xe9\n\n# 1 stays  \n\n\nno newline")
    odd_commit(fork, b"Ann Jr.", b"\nNot UTF-8: \xff\n")
    old = fork.head
    assert rebase(fork).status == 0
    assert [raw(fork, f"HEAD~{n}") for n in range(3)] == [raw(fork, f"{old}~{n}") for n in range(3)]

    fork.git("reset", "-q", "--hard", f"{old}^")
    for name, value in {"commit.gpgSign": "true", "gpg.format": "ssh", "user.signingKey": tmp_path / "key"}.items():
        fork.git("config", name, value)
    refused = rebase(fork)
    assert (refused.status, refused.report["stage"]) == (1, "refused")
    subprocess.run([require("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key"], check=True)
    assert fork.run("resume").status == 0
    assert raw(fork, "HEAD") == raw(fork, f"{old}^")
    assert all("gpgsig" in fork.git("cat-file", "commit", name) for name in ("HEAD", "HEAD^"))


def test_only_the_last_tree_is_judged_and_its_repair_goes_into_the_patch(fork):
    lib = "def %s(to):\n    return deliver(to)\n"
    uses = dict.fromkeys(("gone.py", "own.py"), "import lib\nlib.send(1)\n")
    conflicted(
        fork, {"lib.py": lib % "send", **gated({"name": "ok", "command": "true"})}, uses, {"lib.py": lib % "post"}
    )
    old = fork.commit({"gone.py": None}, "Second")
    rebase(fork)
    fork.run("answer", "app.py", "fork")
    vetoed = fork.json("resume")
    assert ([veto["path"] for veto in vetoed.vetoes], fork.git("rev-parse", "main")) == (["own.py"], old)
    assert fork.run("resume").status == 1
    assert fork.run("fix").status == 0
    fork.write({"notes.txt": "new\n"})
    fork.git("add", "notes.txt")
    done = fork.json("resume")
    assert (done.status, "gates" in done.report["scanners"]) == (0, True)
    assert subjects(fork) == ["Fork work", "Second", "Adapt the fork to upstream"]
    assert fork.git("show", "HEAD~2:own.py") == "import lib\nlib.post(1)"


def test_what_the_rules_settle_does_not_stop_for_a_fault_that_a_later_patch_repairs(fork):
    lib, start = "def %s(to):\n    return deliver(to)\n", "import lib\n"
    ours, theirs = "\n\ndef ours():\n    lib.%s(1)\n", "\n\ndef theirs():\n    return 2\n"
    upstream = {"lib.py": lib % "post", "app.py": start + theirs}
    fork.build({"lib.py": lib % "send", "app.py": start}, {"app.py": start + ours % "send"}, upstream)
    assert statuses(rebase(fork, "--dry-run")) == ["question"]
    fork.commit({"app.py": start + ours % "post"}, "Second")
    done = rebase(fork)
    assert (done.status, statuses(done)[0]) == (0, "settled")


@pytest.mark.parametrize("is_touched_later", [False, True])
def test_a_hand_edit_that_loses_a_change_holds_the_branch_until_it_is_waived(fork, is_touched_later):
    conflicted(fork)
    later = {"app.py": fork.read("app.py").replace("app_9 = 9", "app_9 = 99")} if is_touched_later else {"b": "b\n"}
    old = fork.commit(later, "Second")
    rebase(fork)
    fork.write({"app.py": lines("app", l1="fork_clean = 1", l6="app_6 = 'fork'")})
    vetoed = fork.json("resume")
    assert (len(vetoed.vetoes), fork.git("rev-parse", "main")) == (1, old)
    assert statuses(vetoed)[0] == ("answered" if is_touched_later else "waiting")
    assert fork.run("waive", vetoed.vetoes[0]["id"], "--reason", "Not for us").status == 0
    assert (fork.run("resume").status, fork.run("verify").status) == (0, 0)


def test_losses_that_several_patches_displayed_are_not_asked_again(fork):
    def ship(*body):
        return {"ship.py": "def ship(order):\n" + "".join(f"    {line}\n" for line in body)}

    fork.build(ship("return 1"), ship("audit(order, 1)", "return 2"), {"ship.py": None})
    fork.commit(ship("audit(order, 2)", "log(order)", "return 2"), "Second")
    rebase(fork)
    for _ in range(2):
        fork.run("answer", "ship.py", "delete")
        done = fork.json("resume")
    assert (done.status, statuses(done), fork.run("verify").status) == (0, ["dropped", "dropped"], 0)


def test_abort_saves_the_edits_of_every_stop(fork):
    old = two_stops(fork, notes="old\n")
    fork.write({"notes": "mine\n"})
    rebase(fork)
    fork.write({"app.py": resolved("app_6 = 'fork' + 'upstream'")})
    fork.run("resume")
    fork.write({"two.py": "half done\n"})
    saved = fork.json("abort").report["saved"]
    assert fork.git("show", f"{saved[0]}:two.py") == "half done"
    assert "'fork' + 'upstream'" in fork.git("show", f"{saved[-1]}:app.py")
    assert fork.read("notes") == "mine\n"
    fork.git("checkout", "notes")
    assert (is_back(fork, old), run_states(fork)) == (True, {"aborted"})


def test_plain_git_commands_in_mid_queue(fork):
    two_stops(fork)
    rebase(fork)
    fork.git("merge", "--abort")
    assert (fork.json("status").report["stage"], fork.run("answer", "app.py", "fork").status) == ("paused", 2)
    assert fork.json("resume").questions == {"app.py"}

    fork.write({"app.py": resolved("app_6 = 'fork' + 'upstream'")})
    fork.git("commit", "-qam", "By hand")
    assert fork.json("resume").questions == {"two.py"}

    fork.git("checkout", "-qf", "main")
    fork.commit({"more.txt": "more\n"}, "Fourth")
    assert statuses(fork.json("resume")) == ["answered", "unchanged", "question", "waiting"]
    fork.run("answer", "two.py", "fork")
    assert fork.run("resume").status == 0
    assert subjects(fork) == ["Fork work", "Second", "Third", "Fourth"]
    assert fork.read("app.py") == resolved("app_6 = 'fork' + 'upstream'")


def test_a_stop_that_was_committed_and_left_behind_is_saved(fork):
    two_stops(fork)
    rebase(fork)
    mine = fork.commit({"app.py": resolved("app_6 = 'fork' + 'upstream'")})
    fork.git("checkout", "-q", "main")
    assert "refs/merge-system/saved/" in fork.run("abort").out
    assert fork.git("for-each-ref", "--format=%(objectname)", "refs/merge-system/saved") == mine


def test_the_old_releases_own_commits_are_named_and_verify_agrees(fork):
    fork.build({"version": "1.0\n"}, {"version": "1.0.1\n"}, {"new.py": "new = 1\n"})
    release = fork.head
    fork.git("update-ref", "refs/remotes/upstream/1.0", release)
    fork.commit({"own.py": "own = 1\n"}, "Our own")
    assert f"1 commit from another branch of upstream's: {release[:10]}" in fork.run("upstream", "--rebase").out
    assert fork.run("verify").status == 0


def test_a_merge_is_left_out_only_if_it_resolved_nothing(fork):
    fork.build({"a": "a\n"}, {"b": "b\n"}, {"c": "c\n"})
    fork.git("merge", "-q", "upstream")
    fork.commit_upstream({"d": "d\n"})
    assert "Left out: 1 merge commit" in fork.run("upstream", "--rebase", "--dry-run").out
    old = fork.merge_by_hand({"a": "changed in the merge\n"})
    fork.commit_upstream({"e": "e\n"})
    refused = fork.run("upstream", "--rebase")
    assert (refused.status, old[:10] in refused.err, is_back(fork, old)) == (2, True, True)


def test_what_cannot_begin_changes_nothing(fork):
    old = conflicted(fork, {}, {}, {"new.txt": "upstream's\n"}).head
    for option in (["--squash"], ["--message", "x"], ["--worktree", "box"], ["--decisions", "x"]):
        assert f"{option[0]} does not go with --rebase" in fork.run("upstream", "--rebase", *option).err
    fork.write({"new.txt": "untracked\n"})
    assert "untracked files are in the way" in fork.run("upstream", "--rebase").err
    fork.write({"new.txt": None, "app.py": "dirty\n"})
    assert "uncommitted changes: app.py" in fork.run("upstream", "--rebase").err
    fork.git("checkout", "app.py")
    fork.hook("pre-rebase", "echo It is published; exit 1")
    assert "It is published" in fork.run("upstream", "--rebase").err
    assert is_back(fork, old)


def test_a_dry_run_in_a_bare_repository_writes_its_reports(fork, tmp_path):
    two_stops(fork)
    fork.git("clone", "-q", "--bare", ".", tmp_path / "bare")
    options = ("--rebase", "--dry-run", "--fork", "main", "--output", tmp_path / "out")
    shown = Fork(tmp_path / "bare").run("upstream", *options)
    assert (shown.status, shown.out.endswith(" upstream --rebase\n")) == (1, True)
    for text in (shown.out, *((tmp_path / "out" / name).read_text() for name in ("report.md", "report.html"))):
        assert "3 patches: 2 will ask, 1 unchanged" in text


def test_no_commit_holds_the_branch_and_a_failed_check_takes_it_back(fork):
    old = fork.build(configured(after_merge={"command": "false"}), {"b": "b\n"}, {"c": "c\n"}).head
    staged = rebase(fork, "--no-commit")
    assert (staged.status, staged.report["stage"], fork.git("rev-parse", "main")) == (0, "staged", old)
    assert fork.json("resume").report["stage"] == "rolled_back"
    assert (is_back(fork, old), run_states(fork)) == (True, {"undone"})


# A patch sets some of these lines. Upstream has its own lines, far enough from them for git to see no conflict.
PATCHES = st.lists(
    st.dictionaries(st.tuples(st.sampled_from("ab"), st.sampled_from([2, 8, 20])), st.integers(0, 2), max_size=2),
    min_size=1,
    max_size=4,
)


@settings(max_examples=4, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(patches=PATCHES, upstream_line=st.sampled_from([5, 14]))
def test_without_conflicts_the_commits_are_those_of_git_rebase(tmp_path, patches, upstream_line):
    fork = Fork(next(path for number in itertools.count() if not (path := tmp_path / str(number)).exists()))
    theirs = {"a": lines("a", 24, **{f"l{upstream_line}": "theirs = 1\nmore = 2"})}
    fork.build({name: lines(name, 24) for name in "ab"}, {"own": "own\n"}, theirs)
    changed = {"a": {}, "b": {}}
    for number, patch in enumerate(patches):
        for (name, line), value in patch.items():
            changed[name][f"l{line}"] = f"{name}_{line} = 'v{value}'"
        fork.commit({name: lines(name, 24, **changed[name]) for name in "ab"}, f"Patch {number}")
    old = fork.head
    done = rebase(fork)
    fork.git("checkout", "-q", "--detach", old)
    fork.git("rebase", "-q", "upstream")
    assert done.report["commit"] == fork.head
    rows = fork.git("range-diff", "-s", "--creation-factor=999", f"upstream..{old}", "upstream..main").splitlines()
    if all(patches):
        assert [patch["changed"] for patch in done.report["patches"]] == [row.split()[2] == "!" for row in rows]
