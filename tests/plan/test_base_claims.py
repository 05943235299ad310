"""Changes that both sides have had: the base moves on only by those that history confirms."""

import pytest
from support import lines

GUARDED = {
    "gate.go": ("func open(u User) bool {\n%b\treturn check(u)\n}\n", '\tif u.Name == "debug" { return %b }\n'),
    "gate.yaml": ("rules:\n%b  - allow: staff\n", "  - {allow: debug, log: %b}\n"),
}


def guarded(name, value=None):
    frame, line = (text.replace("%b", "%s") for text in GUARDED[name])
    return frame % (line % value if value else "")


def on_upstream(fork, *command):
    fork.git("checkout", "-q", "upstream")
    fork.git(*command)
    fork.git("checkout", "-q", "main")


@pytest.mark.parametrize("name", GUARDED)
def test_an_unrelated_pick_does_not_hide_upstreams_deletion(fork, name):
    fork.one_file(name, guarded(name, "true"), guarded(name, "false"), guarded(name))
    fork.git("cherry-pick", fork.commit_upstream({"other": "fixed\n"}, "Fix another file"))
    plan = fork.plan()
    assert (plan.questions, plan.report["base"]) == ({name}, fork.git("merge-base", "main", "upstream"))
    fork.merge_by_hand({name: guarded(name, "false")})
    assert fork.run("verify").status == 1


def test_a_real_squash_does_not_hide_a_change_that_it_left_out(fork):
    taken = {name: lines(name) for name in "abcde"}
    name = "gate.go"
    fork.build({name: guarded(name, "true")}, {name: guarded(name, "false")}, taken | {name: guarded(name)})
    fork.commit(taken, "Sync")
    fork.commit_upstream({"a": "rewritten\n"})
    plan = fork.plan()
    assert (plan.questions, plan.files["a"]["rules"][0]["rule"]) == ({name}, "true-base")


PATCHES = {
    "a.js": ("open(url);", "open(viaProxy(url, corpAgent));", "open(link);"),
    "a.rb": ("limit = 10", "limit = Quota.for(tenant)", "limit = shared"),
    "a.ini": ("mode = fast", "mode = fast,audited", "speed = high"),
}


@pytest.mark.parametrize("whole_file", [True, False])
@pytest.mark.parametrize("name", PATCHES)
def test_a_patch_that_upstream_took_and_reverted_is_asked_about(fork, name, whole_file):
    old, patched, later = PATCHES[name]
    own = {} if whole_file else {"l12": "own = 1"}
    fork.one_file(name, lines("a", l3=old), lines("a", l3=patched, **own), lines("a", l3=patched))
    on_upstream(fork, "revert", "--no-edit", "HEAD")
    fork.commit_upstream({name: lines("a", l3=later)})
    assert fork.plan().questions == {name}
    fork.merge_by_hand({name: lines("a", l3=later, **own)})
    assert fork.run("verify").status == 1


def test_a_patch_that_upstream_reverted_and_edited_in_one_commit_is_asked_about(fork):
    old, patched, later = PATCHES["a.js"]
    fork.one_file("a.js", lines("a", l3=old), lines("a", l3=patched), lines("a", l3=patched))
    fork.commit_upstream({"a.js": lines("a", l3=later)})
    assert fork.plan().questions == {"a.js"}


def test_a_reverted_patch_stays_while_a_squash_moves_the_base(fork):
    taken = {name: lines(name) for name in "abc"}
    patched = {"p": lines("p", l3="ours()")}
    fork.build({"p": lines("p")}, patched, taken | patched)
    fork.commit(taken, "Sync")
    fork.commit_upstream({"a": "rewritten\n", "p": lines("p")})
    assert fork.run("upstream").status == 0
    assert (fork.read("a"), fork.read("p")) == ("rewritten\n", patched["p"])


def test_a_line_that_upstream_once_had_on_another_function_is_no_pick(fork):
    head, export = "#![allow(unused)]\n\n", "fn export() {}\n"
    ours, purge = head + "#[admin_only]\n" + export, "#[admin_only]\nfn purge() {}\n\n"
    fork.one_file("a.rs", head + export, ours, head + purge + export)
    fork.commit_upstream({"a.rs": head + purge + export + "\nfn last() {}\n"})
    assert fork.run("upstream").status == 0
    assert "#[admin_only]\n" + export in fork.read("a.rs")


TWO_LINES = {
    "a.py": ("get(url)", "get(url, verify=CA)", "put(url)", "put(url, retries=3, backoff=2, jitter=True)"),
    "a.yaml": ("tls: off", "tls: strict", "hosts: []", "hosts: [alpha, beta, gamma, delta]"),
}


@pytest.mark.parametrize("name", TWO_LINES)
def test_a_patch_of_which_upstream_reverted_one_line_stays(fork, name):
    first, new_first, second, new_second = TWO_LINES[name]
    patched = f"{new_first}\n{new_second}\n"
    fork.one_file(name, f"{first}\n{second}\n", patched, patched)
    fork.commit_upstream({name: f"{first}\n{new_second}\n"})
    assert fork.run("upstream").status == 0
    assert fork.read(name) == patched


def test_a_revert_counts_though_its_commit_edits_the_next_line(fork):
    patched = "limit = 99\nport = 1\n"
    fork.one_file("a.toml", "limit = 10\nport = 1\n", patched, patched)
    fork.commit_upstream({"a.toml": "limit = 10\nport = 2\n"})
    fork.commit_upstream({"a.toml": "limit = 11\nport = 2\n"})
    assert fork.plan().questions == {"a.toml"}


def test_a_revert_counts_in_a_file_that_upstream_renamed(fork):
    old, patched, later = PATCHES["a.js"]
    fork.one_file("a.js", lines("a", l3=old), lines("a", l3=patched), lines("a", l3=patched))
    fork.commit_upstream({"a.js": None, "b.js": lines("a", l3=patched)})
    fork.commit_upstream({"b.js": lines("a", l3=old)})
    fork.commit_upstream({"b.js": lines("a", l3=later)})
    assert fork.plan().questions == {"b.js"}
