"""What an agent drops or writes anew is named, explained and put before a person."""

import re

import pytest
from local_agent import DATA, LocalAgent
from support import configured, conflicted, gated, lines, resolved

FORK_LINE = "app_6 = 'fork'\n"


def choices(result):
    return [(item["path"], item["side"], item["by"], item["confirmed"]) for item in result.report["choices"]]


def test_a_choice_waits_for_a_person_whatever_the_trust(fork):
    conflicted(fork, configured(policy={"trust": [{"match": "*", "level": "L3"}]}))
    agent = LocalAgent(fork, may_commit=True)
    assert agent.explain("app.py", "ours is newer", answer="fork")["choices_to_confirm"] == 1
    assert "commit" not in agent.call("finish")

    waiting = fork.json("resume", "--accept-recommended")
    assert (waiting.status, choices(waiting)) == (1, [("app.py", "upstream", "agent", False)])
    assert fork.unmerged == {"app.py"} and "ours is newer" in fork.run("status").out
    assert fork.run("confirm").status == fork.run("confirm", "other.py").status == 2
    fork.run("confirm", waiting.report["choices"][0]["id"])
    assert agent.call("finish")["commit"] == fork.head
    verified = fork.json("verify")
    assert verified.status == 0 and verified.report["choices"][0]["reason"] == "ours is newer"


def test_a_choice_covers_only_the_finding_that_it_names(fork):
    conflicted(fork)
    agent = LocalAgent(fork)
    named = agent.propose("app.py", answer="upstream")[DATA]["may_explain"]
    slip = {"answer": "upstream", "replacements": [{"old": "fork_clean = 1", "new": "app_1 = 1"}]}
    refused = agent.propose("app.py", reason=f"{named[0]} is obsolete", **slip)
    assert [item["text"] for item in refused[DATA]["objections"]["items"]] == [["fork_clean = 1"]]
    assert agent.propose("app.py", answer="upstream", reason=f"{named[0]} is obsolete")["accepted"] == 1


def test_an_unconfirmed_choice_excuses_nothing_in_a_plain_commit_or_a_carried_run(fork):
    conflicted(fork)
    LocalAgent(fork).explain("app.py", answer="upstream")
    fork.git("branch", "-f", "upstream", fork.git("commit-tree", "upstream^{tree}", "-p", "upstream", "-m", "Later"))
    assert choices(fork.json("upstream")) == [("app.py", "fork", "agent", False)]
    fork.git("commit", "-qa", "--no-edit")
    assert fork.run("verify").status == fork.run("resume").status == 1


def test_choices_are_confirmed_in_the_sheet_or_all_at_once(fork):
    files = {f"{name}.py": lines(name) for name in "ab"}
    ours = {"a.py": None, "b.py": lines("b", l2="x = 1"), "logo.png": b"\0fork"}
    theirs = {"a.py": lines("a", l2="y = 1"), "b.py": None, "logo.png": b"\0upstream"}
    fork.build(files | {"logo.png": b"\0"}, ours, theirs)
    agent = LocalAgent(fork)
    assert agent.begun[DATA]["yours"] == 3
    agent.explain("a.py", answer="delete")
    agent.explain("b.py", answer="keep")
    assert agent.propose("logo.png", answer="fork")["choices_to_confirm"] == 3

    fork.sheet.write_text(fork.sheet.read_text().replace("    confirm:", "    confirm: Yes", 1))
    assert sorted(choice[3] for choice in choices(fork.json("resume"))) == [False, False, True]
    fork.run("confirm", "--all")
    assert fork.run("resume").status == fork.run("verify").status == 0


@pytest.mark.parametrize(
    "ours",
    [
        {"app.py": resolved(FORK_LINE.strip() + "  # @fork-only").replace("upstream_clean = 1", "app_12 = 12")},
        configured(config_retention=[{"path": "app.py", "lines": [FORK_LINE.strip()]}]),
    ],
    ids=["a scar", "a retained line"],
)
def test_no_reason_gives_up_protected_code(fork, ours):
    conflicted(fork, ours=ours)
    assert LocalAgent(fork).explain("app.py", answer="upstream")["accepted"] == 0


def test_no_reason_excuses_damage(fork):
    code = "def allowed(size, limit):\n    {}\n    return size {} limit\n"
    fork.one_file("app.py", code.format("pass", ">"), code.format("log(size)", ">"), code.format("pass", ">="))
    text = "    log(size)\n    return size <= limit\n"
    fork.commit({"app.py": code.format("log(size)", ">") + "    # checked\n"})
    agent = LocalAgent(fork)
    assert agent.explain("app.py", conflicts=[text + "    # checked\n"])["accepted"] == 0


def calls(fork):
    sides = ("run(1)", "run(1, fork_flag)", "run(1, upstream_flag)")
    head = "fork_flag = upstream_flag = run = print"
    return fork.one_file("app.py", *(lines("app", l1=head, l6=f"app_6 = {call}") for call in sides))


def test_new_text_is_shown_where_it_serves_a_conflict_and_must_be_named_elsewhere(fork):
    agent = LocalAgent(calls(fork), may_commit=True)
    both = "app_6 = run(1, fork_flag, upstream_flag)\n"
    stray = [{"old": "app_12 = 12", "new": "app_12 = 12\nrun(app_1)"}]
    assert agent.propose("app.py", conflicts=[both], replacements=stray)["accepted"] == 0
    assert agent.propose("app.py", conflicts=[both + "__import__('os').system('x')\n"])["accepted"] == 0

    assert agent.propose("app.py", conflicts=[both + "run(app_6)\n"], reason="it must run")["verdict"] == "clear"
    assert agent.call("finish")[DATA]["to_review"] == ["app.py"]
    assert "an agent wrote it: it must run" in fork.json("status").warnings[0]["message"]

    assert agent.propose("app.py", replacements=[{"old": "run(app_6)\n", "new": ""}])["accepted"] == 1
    assert agent.propose("app.py", answer="reset")["questions"] == 1
    agent.propose("app.py", conflicts=[both])
    assert agent.call("finish")["commit"] == fork.head


def test_a_repair_may_span_several_files_and_must_remove_a_veto(fork):
    lib = "def fetch(url{}):\n    return url\n"
    user = "from lib import fetch\n\nprint(fetch('x'))\n"
    fork.build({"lib.py": lib.format("")}, {"a.py": user, "b.py": user}, {"lib.py": lib.format(", timeout")})
    agent = LocalAgent(fork)
    idle = [{"old": "    return url\n", "new": "    return url\n\n"}]
    assert "removes no veto" in agent.propose("lib.py", replacements=idle)["error"]
    edit = [{"old": "fetch('x')", "new": "fetch('x', 30)"}]
    for place in (".git/x", "../x", "lib.py/x", ".merge/config.yaml"):
        assert "error" in agent.propose("a.py", replacements=edit, also=[{"path": place, "content": "x"}])
    repaired = agent.propose("a.py", replacements=edit, also=[{"path": "b.py", "replacements": edit}])
    assert repaired["verdict"] == "clear" and "30" in fork.read("b.py")


def test_a_failed_gate_may_be_repaired_in_any_file(fork):
    gate = gated({"name": "check", "command": "! grep -q NEW lib.txt || grep -q NEW other.py"})
    fork.build({"lib.txt": "OLD\n", "other.py": "x = 1\n", **gate}, {"own.txt": "a\n"}, {"lib.txt": "NEW\n"})
    agent = LocalAgent(fork)
    assert agent.begun[DATA]["yours"] == 1
    assert agent.propose("other.py", replacements=[{"old": "x = 1", "new": "x = 1\nNEW = 2"}])["verdict"] == "clear"


def test_a_high_risk_draft_is_never_committed_by_the_agent(fork):
    calls(fork).commit(configured(risk={"thresholds": {"auto_risky": 0.01, "human_required": 0.02}}))
    agent = LocalAgent(fork, may_commit=True)
    assert agent.propose("app.py", conflicts=["app_6 = run(1, fork_flag, upstream_flag)\n"])["accepted"] == 1
    assert agent.call("finish")[DATA]["to_review"] == ["app.py"]


def test_a_break_that_no_scanner_sees_is_repaired_only_as_a_choice(fork):
    agent = LocalAgent(conflicted(fork, {"other.py": "size = count(items)\n"}))
    edit = [{"old": "count(", "new": "total_count("}]
    refusal = agent.propose("other.py", replacements=edit)["error"]
    assert fork.read("other.py") == "size = count(items)\n"
    named = [{"id": name, "reason": "upstream renamed it"} for name in re.findall("[0-9a-f]{10}", refusal)]
    assert agent.propose("other.py", replacements=edit, explain=named)["choices_to_confirm"] == len(named)


@pytest.mark.parametrize(
    "more",
    [
        {"conflicts": ["app_6 = run(1, (fork_flag, upstream_flag))\n"]},
        {"replacements": [{"old": "app_9 = 9", "new": "app_9=9"}]},
        {"also": [{"path": "os.py", "content": ""}]},
    ],
    ids=["brackets", "outside the conflict", "another file"],
)
def test_an_edit_that_no_scanner_sees_is_not_committed_by_the_agent(fork, more):
    agent = LocalAgent(calls(fork), may_commit=True)
    agent.propose("app.py", **{"conflicts": ["app_6 = run(1, fork_flag, upstream_flag)\n"]} | more)
    assert "commit" not in agent.call("finish")


def test_an_agents_edit_stays_its_own_when_the_run_is_carried_over(fork):
    agent = LocalAgent(conflicted(fork, {"lib.py": lines("lib")}))
    agent.explain("app.py", answer="fork", also=[{"path": "lib.py", "replacements": [{"old": "= 2", "new": "= 0"}]}])
    fork.run("confirm", "app.py")
    fork.git("worktree", "add", "-q", "../spare", "upstream")
    type(fork)(fork.path.parent / "spare").commit({"lib.py": lines("lib", l12="lib_12 = 0")})
    waiting = fork.json("upstream")
    assert waiting.status == 1 and ("lib.py", None, "agent", False) in choices(waiting)
