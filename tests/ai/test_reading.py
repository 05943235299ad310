"""What an agent can read, and that none of it gives away a withheld file."""

import json

from local_agent import LocalAgent
from support import Link, conflicted, gated, lines, resolved

from merge_system.ai.mcp.tools import DATA

HIDDEN = "quux_hidden"
TOKEN = "ghp_" + "a" * 36


def read(agent, tool, **arguments):
    return agent.call(tool, **arguments)[DATA]


def places(found):
    return [(item.get("kind"), item["path"], item["line"]) for item in found["items"]]


def test_an_agent_reads_any_file_name_and_commit_and_its_own_results(fork):
    lib = "def fetch(url):\n    return url  # fetch it\n"
    wide = "x" * 5000 + "end\n"
    base = {"lib.py": lib, "src/use.py": "from lib import fetch\nfetch(1)\n", "wide.txt": wide}
    conflicted(fork, base=base, theirs={"lib.py": lib + "new = 1\n"})
    fork.commit({"app.py": "# formatted\n" + fork.read("app.py")}, "Run prettier")
    agent = LocalAgent(fork)

    assert read(agent, "read_lines", path="lib.py", version="base")["text"] == lib
    assert read(agent, "read_lines", path="wide.txt", column=5001)["text"] == "end\n"
    assert read(agent, "read_lines", path="app.py", conflict=1, version="fork")["text"] == "app_6 = 'fork'\n"
    assert "no conflict 2" in agent.call("read_lines", path="app.py", conflict=2)["error"]
    assert places(read(agent, "search", text="FETCH(", ignore_case=True, paths="src")) == [(None, "src/use.py", 2)]
    assert places(read(agent, "search", text=r"^new = \d$", regex=True, paths="*.py")) == [(None, "lib.py", 3)]
    assert [item["text"] for item in read(agent, "search", text="app_6 =")["items"]] == [
        "app_6 = 'fork'",
        "app_6 = 'upstream'",
    ]
    assert "none is configured" in read(agent, "verify")["gates"]
    assert read(agent, "search", text="new = 1", version="fork")["total"] == 0
    assert "not a regular expression" in agent.call("search", text="(", regex=True)["error"]
    assert places(read(agent, "find_name", name="fetch")) == [
        ("definition", "lib.py", 1),
        ("call", "src/use.py", 2),
        ("use", "src/use.py", 1),
    ]

    (behind,) = read(agent, "read_question", path="app.py")["items"][0]["fork_commits"]
    commit = read(agent, "read_commit", commit=behind.split()[0], path="app.py")
    assert commit["message"] == "Fork work" and "+app_6 = 'fork'\n" in commit["items"][0]["diff"]
    assert "none of the commits" in agent.call("read_commit", commit=fork.git("rev-parse", "upstream^"))["error"]

    agent.explain("app.py", answer="fork")
    (result,) = read(agent, "list_open")["results"]["items"]
    assert (result["path"], result["choices"][0]["reason"]) == ("app.py", "it is obsolete")
    assert read(agent, "read_lines", path="app.py")["text"] == "# formatted\n" + resolved("app_6 = 'fork'")
    assert [item["kind"] for item in read(agent, "read_question", path="app.py")["items"]] == ["conflict", "choice"]


def test_a_long_conflict_is_shown_as_diffs_and_a_proposal_that_moves_edits_is_shown(fork):
    code = "def moved():\n" + "".join(f"    step_{number}({number})\n" for number in range(12))
    base = {"long.txt": "a\n" + lines("long", 400) + "z\n", "old.py": code}
    ours = {"long.txt": "a\n" + lines("long", 400, l390="late edit") + "z\n", "old.py": code.replace("(5)", "(55)")}
    base["new.py"] = lines("new", 30)
    fork.build(base, ours, {"long.txt": "a\nz\n", "old.py": None, "new.py": base["new.py"] + code})
    agent = LocalAgent(fork)
    assert "+late edit" in read(agent, "read_question", path="long.txt")["items"][0]["fork_diff"]
    writes = read(agent, "read_question", path="old.py")["options"]["proposal"]["writes"]
    assert writes["old.py"] == "deletes the file" and "+    step_5(55)" in writes["new.py"]


def test_a_whole_file_is_chosen_in_one_call(fork):
    sides = [{"logo.png": f"\0{HIDDEN}{'x' * size}", "old.py": lines("old", l3=f"old_3 = {size}")} for size in range(3)]
    fork.build(sides[0], sides[1], sides[2] | {"old.py": None})
    agent = LocalAgent(fork)
    assert agent.begun[DATA]["yours"] == 2
    logo = read(agent, "read_question", path="logo.png")
    assert logo["versions"]["upstream"] == {"path": "logo.png", "bytes": 14}
    assert "Fork work" in logo["fork_commits"][0] and HIDDEN not in json.dumps(logo)
    for path, answer in (("logo.png", "fork"), ("old.py", "delete")):
        option = read(agent, "read_question", path=path)["options"][answer]
        named = [{"id": item["id"], "reason": "it is obsolete"} for item in option.get("explain", ())]
        assert agent.propose(path, answer=answer, explain=named)["accepted"] == 1


def test_no_way_of_reading_reaches_a_withheld_file(fork):
    def text(name):
        return lines(name) + f"def {HIDDEN}():\n    pass\n"

    base = {name: text(name[:-3]) for name in ("auth.py", "by_upstream.py", "by_both.py", "login/moved.py", "gen.py")}
    base |= {".gitattributes": "gen.py linguist-generated\n", "keyed.py": f"{HIDDEN} = '{TOKEN}'\n"}
    base |= {"blob.py": f"\0{HIDDEN}", "link.py": Link(HIDDEN), ".env": f"A={HIDDEN}\n"}
    both = {"by_both.py": None, "secret/a.py": base["by_both.py"], "keyed.py": f"{HIDDEN} = 1\n"}
    moves = {"by_upstream.py": None, "secret/b.py": base["by_upstream.py"]}
    moves |= {"login/moved.py": None, "moved.py": base["login/moved.py"] + f"{HIDDEN}()\n"}
    conflicted(fork, base=base, ours=both, theirs=both | moves)
    fork.commit({"draft.py": text("draft"), "brief.py": f"{HIDDEN} = '{TOKEN}'\n"}, f"Add\n\nauth.py has {HIDDEN}")
    fork.commit({"draft.py": None, "secret/c.py": text("draft"), "brief.py": "x = 1\n"})
    fork.commit({".env": f"B={HIDDEN}\n"}, f"Set {HIDDEN}")
    commits = fork.git("rev-list", "main...upstream").split()
    agent = LocalAgent(fork)

    heard = [read(agent, "read_commit", commit=commit) for commit in commits]
    assert "+app_6 = 'upstream'" in json.dumps(heard)
    for version in ("base", "fork", "upstream", "result"):
        assert read(agent, "search", text=HIDDEN, version=version)["total"] == 0
        assert read(agent, "find_name", name=HIDDEN, version=version)["total"] == 0
        heard += [agent.call("read_lines", path=path, version=version) for path in (*base, *both, *moves, "draft.py")]
    assert HIDDEN not in json.dumps(heard)


def test_a_gates_problems_are_told_unless_they_may_quote_a_withheld_file(fork):
    problems = [
        "app.py:3: undefined name",
        f"lib/auth.py:1: bad {HIDDEN}",
        f"app.py:4: {HIDDEN} is defined in auth.py",
        f"app.py:5: expected {TOKEN}",
        f"app.py:6: expected '{HIDDEN}_value'",
        f"untracked.py:1: {HIDDEN}",
    ]
    parser = {"parser": "regex", "pattern": r"^(?P<path>\S+):(?P<line>\d+): (?P<message>.*)$"}
    gate = {"name": "check", "command": "test ! -e vendor/out || { cat vendor/out; exit 1; }", **parser}
    base = {"app.py": lines("app"), "lib/auth.py": f"key = '{HIDDEN}_value'\n", **gated(gate)}
    fork.build(base, {"own.txt": "a\n"}, {"vendor/out": "\n".join(problems).replace(TOKEN, "T") + "\n"})
    fork.commit(gated(gate | {"command": gate["command"].replace("cat", f"sed s/T$/{TOKEN}/")}))
    items = LocalAgent(fork).begun[DATA]["items"]
    told = [(item["path"], item["line"]) for item in items if "undefined name" in item.get("message", "")]
    assert told == [("app.py", 3)]
    assert len([item for item in items if "withheld" in item]) == len(problems) - 1
    assert HIDDEN not in json.dumps(items) and TOKEN not in json.dumps(items)
