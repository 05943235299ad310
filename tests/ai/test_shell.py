"""An agent with a shell is held to the rules of the MCP tools, and its work is never recorded as a person's."""

import json
import re
import shlex

from support import ROOT, configured, conflicted, gated, lines, resolved

OWN = resolved("app_6 = 'fork'")


def as_agent(fork, *args):
    return fork.json(*args, "--agent")


def sources(fork):
    return {file["path"]: file["resolver"] for file in fork.json("status").report["files"] if file["answer"]}


def also_conflicting(*paths):
    return [{path: lines(path[:3], l2=f"x = '{side}'") for path in paths} for side in ("old", "mine", "theirs")]


def test_the_skills_commands_finish_a_sync(fork):
    text = (ROOT / "skills/sync-fork/SKILL.md").read_text()
    assert re.match(r"---\nname: sync-fork\ndescription: .+\n---\n", text)
    commands = iter(re.findall(r"(?m)^merge (.+)$", text))
    values = {"upstream/main": "upstream", "PATH": "app.py", "ANSWER": "edited"}

    def follow():
        command = re.sub("|".join(values), lambda found: values[found[0]], next(commands))
        return fork.run(*shlex.split(command))

    base = {"lib.py": "def fetch(url):\n    return url\n", "use.py": "import lib\n"}
    theirs = {"lib.py": "def fetch_all(url):\n    return url\n"}
    conflicted(fork, base, {"use.py": "import lib\n\nprint(lib.fetch('x'))\n"}, theirs)
    assert follow().status == 1
    veto, question = follow().report["agent"]["yours"]
    assert question == "app.py"
    assert "Fork work" in follow().report["agent"]["question"]["items"][0]["fork_commits"][0]
    fork.write({"app.py": OWN})
    refused = follow()
    assert (refused.status, refused.report["agent"]["accepted"]) == (1, [])
    (values["ID"],) = refused.report["agent"]["may_explain"]
    assert follow().status == 0
    values["ID"] = veto
    assert follow().vetoes == []
    finished = follow()
    assert (finished.status, finished.report["agent"]["to_review"]) == (1, ["app.py", "use.py"])
    assert [(item["by"], item["reason"]) for item in finished.report["choices"]] == [("agent", "WHY")]
    assert next(commands, None) is None
    fork.run("confirm", "--all")
    assert (as_agent(fork, "resume").report["stage"], len(fork.parents)) == ("staged", 1)
    assert fork.run("resume").status == 0


def test_edits_staged_files_and_the_sheet_are_the_agents_also_for_the_next_person(fork, monkeypatch):
    conflicted(fork, *also_conflicting("sheet.py", "half.py", "person.py"))
    fork.run("upstream")
    fork.run("answer", "person.py", "fork")
    head, name, tail = fork.sheet.read_text().partition('path: "sheet.py"')
    fork.sheet.write_text(head + name + tail.replace("answer:", "answer: fork ", 1))
    fork.write({"app.py": OWN, "half.py": fork.read("half.py") + "y = 1\n", "new.py": "import os\nos.abort()\n"})
    fork.git("add", "new.py")
    drafted = {"app.py", "sheet.py", "half.py", "new.py"}
    with monkeypatch.context() as patch:
        patch.setenv("MERGE_AGENT", "some-agent")
        assert {veto["path"] for veto in fork.json("status").vetoes} == drafted
        assert fork.json("resume").status == 1
    assert {veto["path"] for veto in fork.json("resume").vetoes} == drafted
    assert sources(fork) == {"app.py": "agent", "sheet.py": "agent", "half.py": "agent", "person.py": "person"}
    assert fork.read("app.py") == OWN
    assert as_agent(fork, "answer", "app.py", "reset").questions == {"app.py"}


def test_what_is_a_persons_is_refused_and_nothing_is_lost(fork):
    conflicted(fork, *also_conflicting("auth.py", "person.py"))
    fork.write(configured(policy={"trust": [{"match": "**", "level": "L3"}]}))
    assert "may not change the config" in as_agent(fork, "upstream").err
    fork.write({".merge/config.yaml": None})
    begun = as_agent(fork, "upstream")
    assert begun.report["agent"]["for_person"] == {"auth.py": "it is security-sensitive"}
    assert "withheld" in begun.files["auth.py"]["reason"]
    fork.write({"person.py": lines("per", l2="x = 'mine'"), "auth.py": lines("aut", l2="x = 'theirs'")})
    fork.run("resume")
    refused = as_agent(fork, "answer", "app.py", "fork", "--reason", "ours")
    assert [veto["path"] for veto in refused.vetoes] == ["auth.py"]
    assert refused.status == 1 and "'mine'" not in json.dumps(refused.vetoes) and "app.py" in refused.questions
    as_agent(
        fork, "answer", "app.py", "fork", "--reason", "r", "--explain", refused.report["agent"]["may_explain"][0] + "=r"
    )

    def assert_refused(command, why):
        before = fork.contents(), fork.sheet.read_bytes()
        result = as_agent(fork, *shlex.split(command))
        assert result.status == 2 and why in result.err, (command, result.err)
        assert (fork.contents(), fork.sheet.read_bytes()) == before

    commands = "waive auth.py --reason r, confirm --all, forget app.py, undo, abort, adopt x, hook remove, fix --undo"
    options = "--accept-recommended, --no-gates, --config x, --decisions x"
    for command in (*commands.split(", "), *(f"resume {option}" for option in options.split(", "))):
        assert_refused(command, "an agent may not")
    assert_refused("answer person.py upstream --reason r", "someone else")
    assert_refused("answer app.py upstream", "--reason")
    for path, content, why in (
        ("auth.py", "", "sensitive"),
        ("person.py", "", "someone"),
        ("app.py", "#\u202e", "control"),
    ):
        old = fork.read(path)
        fork.write({path: content})
        assert_refused("resume", why)
        fork.write({path: old})
    sheet = fork.sheet.read_text()
    for key, value, why in (("waive:", "fine", "waives"), ("confirm:", "yes", "confirms")):
        fork.sheet.write_text(re.sub(f"(?m)^( +{key}).*", rf"\1 {value}", sheet))
        assert_refused("resume", why)


def test_an_agent_repairs_a_gate_in_an_unstaged_file_and_commits_only_what_finish_would(fork):
    gate = gated({"name": "check", "command": "! grep -q NEW lib.txt || grep -q NEW other.py"})
    fork.build({"lib.txt": "OLD\n", "other.py": "x = 1\n", **gate}, {"own.txt": "a\n"}, {"lib.txt": "NEW\n"})
    assert as_agent(fork, "upstream").status == 1
    fork.write({"other.py": "x = 'NEW'\n"})
    result = as_agent(fork, "answer", "other.py", "edited", "--reason", "the gate needs it")
    named = [f"--explain={name}=the gate needs it" for name in result.report["agent"]["may_explain"]]
    assert as_agent(fork, "answer", "other.py", "edited", "--reason", "r", *named).status == 0
    finished = as_agent(fork, "resume")
    assert (finished.vetoes, finished.report["agent"]["to_review"], len(fork.parents)) == ([], ["other.py"], 1)

    fork.run("abort")
    fork.git("checkout", "--", ".")
    fork.commit({"other.py": "x = 'NEW'\n"})
    assert as_agent(fork, "upstream").report["commit"] == fork.head


def test_an_objection_to_an_agents_edit_outlasts_a_persons_edit_elsewhere_in_the_file(fork):
    conflicted(fork).run("upstream")
    fork.write({"app.py": resolved("app_6 = 'fork'")})
    assert fork.run("resume", "--agent").status == 1
    fork.write({"app.py": fork.read("app.py") + "\n"})
    assert fork.json("resume").vetoes
    fork.run("answer", "app.py", "edited")
    assert fork.run("resume").status == 0


def test_an_agent_is_told_only_of_commands_that_it_may_give(fork):
    conflicted(
        fork,
        {"lib.py": "def send(to): ...\n"},
        {"own.py": "import lib\nlib.send(1)\n"},
        {"lib.py": "def send(): ...\n"},
    )
    shown = fork.run("upstream", "--agent").out
    assert "1 veto" in shown
    assert set(re.findall(r"(?:: |`)merge -C \S+ (\w+)", shown)) == {"answer", "resume"}
    assert "No repair is on offer." in fork.run("fix", "--dry-run", "--agent").out
