"""A model may drop a change with a reason, and repair what its result breaks. A person has the last word on both."""

import json
import sys

import pytest
from model_server import SILENCE, Cut, Declined, ModelServer, edit, explaining, fenced, passing
from support import configured, in_shell, lines

from merge_system.ai.model.client import Client, Prompt, Unavailable
from merge_system.config.settings import Model

TRUSTED = {"trust": [{"match": "*", "level": "L3"}]}


@pytest.fixture
def server(request):
    with ModelServer(getattr(request, "param", "openai")) as server:
        yield server
        server.shutdown()


def config(server, policy=TRUSTED, **settings):
    return configured(model=server.settings(roles={"analyst": "off"}, concurrency=1), policy=policy, **settings)


def app(limit, arguments):
    return f"LIMIT = {limit}\n{lines('app', 60)}print(1{arguments})\n"


def with_a_contradiction(fork, server):
    both = f"CONFLICT 1: UPSTREAM\nCONFLICT 2\n{fenced('print(1, app_1, app_2)' + chr(10))}"
    server.executor = [both, explaining("upstream's limit is the newer")]
    base, ours, theirs = app("'a'", ""), app("'b'", ", app_1"), app("'c'", ", app_2")
    return fork.build({"app.py": base} | config(server), {"app.py": ours}, {"app.py": theirs})


def test_a_choice_is_shown_and_then_recorded_as_the_models(fork, server):
    with_a_contradiction(fork, server)
    shown = fork.run("upstream", "--dry-run").out
    first = server.prompts("executor")[0]
    assert all(said in first for said in ("# Conflict 2", "Upstream work", "+LIMIT = 'c'"))
    calls = len(server.calls)
    result = fork.json("upstream")
    assert (result.questions, len(server.calls)) == ({"app.py"}, calls)
    for text in (shown, fork.sheet.read_text(), json.dumps(result.files["app.py"]["model"]["claims"])):
        assert all(said in text for said in ("LIMIT = 'b'", "upstream's limit is the newer"))

    [choice] = fork.json("answer", "app.py", "proposal").report["choices"]
    assert (choice["by"], choice["side"], choice["reason"]) == ("model", "fork", "upstream's limit is the newer")
    chosen = app("'c'", ", app_1, app_2")
    fork.write({"app.py": app("'c'", ", app_2")})
    assert fork.json("status").vetoes
    fork.write({"app.py": chosen})
    assert fork.run("resume").status == 0
    verified = fork.json("verify")
    assert (verified.status, [item["by"] for item in verified.report["choices"]]) == (0, ["model"])


def test_accepting_all_recommendations_confirms_no_choice(fork, server):
    before = with_a_contradiction(fork, server).head
    assert (fork.run("upstream", "--accept-recommended").status, fork.head) == (1, before)
    fork.run("abort")
    assert (fork.run("upstream", "--accept-recommended").status, fork.unmerged) == (1, {"app.py"})
    fork.run("confirm", "--all")
    assert fork.run("resume").status == 0
    assert "upstream's limit is the newer" in fork.git("log", "-1")


def test_deleted_and_binary_files_are_decided_with_a_reason(fork, server):
    server.executor = lambda prompt: "UPSTREAM\nREASON: redrawn" if "logo.png" in prompt else "DELETE: unused"
    base = {"old.py": lines("old"), "logo.png": b"\0pixels", "auth/key.png": b"\0a"} | config(server)
    ours = {"old.py": lines("old", l3="mine = 1"), "logo.png": b"\0pixels b", "auth/key.png": b"\0b"}
    fork.build(base, ours, {"old.py": None, "logo.png": b"\0pixels c", "auth/key.png": b"\0c"})
    result = fork.json("upstream", "--accept-recommended")
    assert (result.questions, fork.has("old.py")) == ({"auth/key.png"}, False)
    assert fork.unmerged == {"old.py", "logo.png", "auth/key.png"}
    choices = {(item["path"], item["by"], item["reason"]) for item in result.report["choices"]}
    assert choices == {("old.py", "model", "unused"), ("logo.png", "model", "redrawn")}
    assert not any(said in call["prompt"] for call in server.calls for said in ("pixels", "key.png"))


@pytest.mark.parametrize("server", ["openai", "anthropic"], indirect=True)
def test_each_question_says_why_it_has_no_proposal_and_no_failure_is_cached(fork, server):
    replies = {
        "unsure.py": "UNSURE",
        "declined.py": Declined("I cannot help"),
        "cut.py": Cut(fenced("print(1, 2, 3)\n")),
        "lossy.py": fenced("print(1, 2)\n"),
        "blocked.py": fenced("print(1, 2, 3)\n"),
    }
    server.executor = lambda prompt: next(reply for name, reply in replies.items() if name in prompt)
    server.judge = lambda prompt: passing(prompt, "block")
    sides = [dict.fromkeys([*replies, "auth/a.py"], f"print(1{more})\n") for more in ("", ", 2", ", 3")]
    for side, letter in zip(sides, "abc", strict=True):
        side["large.txt"] = lines(letter * 30, 600)
    fork.build(sides[0] | config(server), *sides[1:])
    shown = fork.run("upstream", "--dry-run").out
    calls = len(server.calls)
    result = fork.json("upstream")
    assert len(server.calls) == 2 * calls
    found = {path: result.files[path]["model"]["no_proposal"] for path in result.questions}
    assert {path: why["kind"] for path, why in found.items()} == {
        **dict.fromkeys(["cut.py", "lossy.py", "blocked.py"], "refused"),
        "unsure.py": "unsure",
        "declined.py": "declined",
        "auth/a.py": "withheld",
        "large.txt": "too_large",
    }
    assert ("cut off" in found["cut.py"]["detail"], "the judge" in found["blocked.py"]["detail"]) == (True, True)
    assert all(why["detail"] in fork.sheet.read_text() for why in found.values())
    assert "No proposal from the model (withheld): auth/a.py" in shown


@pytest.mark.parametrize("server", ["openai", "anthropic"], indirect=True)
def test_each_try_that_times_out_counts_against_the_budget(server, monkeypatch):
    monkeypatch.setattr("merge_system.ai.model.client._FIRST_WAIT_SECONDS", 0)
    server.executor = SILENCE
    client = Client(Model(**server.settings(budget=2500, max_reply_tokens=889, timeout=0.05)))
    with pytest.raises(Unavailable, match="the budget"):
        client.ask(Prompt("executor", "You resolve", ""))
    assert client.spent == 2000


CHECK = """\
import sys
texts = open("app.txt").read() + open("sizes.txt").read()
print("raw output")
if "red blue" in texts and "size 2" not in texts:
    print("sizes.txt:1: two colours need a larger size")
    print("auth/rules.txt:1: hidden rule")
    sys.exit(1)
"""
GATE = {"name": "g", "command": f"{in_shell(sys.executable)} check.py", "parser": "regex"}
GATE["pattern"] = r"^(?P<path>\S+):(?P<line>\d+): (?P<message>.*)"
COLOURS = fenced("colours red blue\n")


def with_a_gate(fork, server, *repairs, **settings):
    tries = list(repairs)
    server.executor = lambda prompt: tries.pop(0) if prompt.startswith("Problems") else COLOURS
    base = {"app.txt": "colours\n", "sizes.txt": "size 1\n", "auth/rules.txt": "rule\n", "check.py": CHECK}
    return fork.build(
        base | config(server, gates=[GATE], **settings), {"app.txt": "colours red\n"}, {"app.txt": "colours blue\n"}
    )


def test_a_failed_gate_is_repaired_in_another_file(fork, server, tmp_path):
    wrong = edit("auth/rules.txt", "rule\n", "none\n"), edit("sizes.txt", "size 1\n", "size 3\n")
    with_a_gate(fork, server, *wrong, edit("sizes.txt", "size 3\n", "size 2\n") + "REASON: room for two")
    fork.plan()
    assert len(server.prompts("executor")) == 1
    result = fork.plan("--gates", "--output", tmp_path / "out")
    assert (result.questions, result.vetoes, result.files["app.txt"]["recommended"]) == ({"app.txt"}, [], "proposal")
    assert "two colours need a larger size" in server.prompts("executor")[1]
    assert not any(said in call["prompt"] for call in server.calls for said in ("raw output", "hidden rule"))

    sheet, calls = tmp_path / "out/decisions.yaml", len(server.calls)
    assert all(said in sheet.read_text() for said in ("+size 2", "room for two"))
    sheet.write_text(sheet.read_text().replace("answer:      #", "answer: proposal #"))
    assert (fork.run("upstream", "--decisions", sheet).status, len(server.calls)) == (0, calls)
    assert (fork.read("sizes.txt"), fork.run("verify").status) == ("size 2\n", 0)


def test_a_repair_of_what_was_accepted_unseen_waits_for_a_person(fork, server):
    before = with_a_gate(fork, server, edit("sizes.txt", "size 1\n", "size 2\n"), policy={}).head
    assert fork.json("upstream", "--accept-recommended").questions == {"app.txt"}
    assert (fork.run("resume", "--accept-recommended").status, fork.head) == (1, before)
    fork.run("confirm", "--all")
    assert (fork.run("resume").status, fork.read("sizes.txt")) == (0, "size 2\n")


def test_a_gate_that_first_runs_after_an_answer_is_repaired_on_resume(fork, server):
    with_a_gate(fork, server, edit("sizes.txt", "size 1\n", "size 2\n"))
    fork.commit({"auth/rules.txt": "our rule\n"})
    fork.commit_upstream({"auth/rules.txt": "their rule\n"})
    fork.run("upstream")
    fork.run("answer", "auth/rules.txt", "fork")
    result = fork.json("resume")
    assert (result.questions, result.files["app.txt"]["model"]["repaired"]) == ({"app.txt"}, ["sizes.txt"])


def test_after_three_tries_the_result_is_held_back(fork, server):
    tries = [edit("sizes.txt", f"size {old}\n", f"size {new}\n") for old, new in ((1, 3), (3, 4), (4, 5))]
    model = with_a_gate(fork, server, *tries).json("upstream").files["app.txt"]["model"]
    assert (model["proposed"], len(model["attempts"]), model["repaired"]) == (False, 3, [])
    assert ("a gate fails" in model["held"], fork.read("sizes.txt")) == (True, "size 1\n")
    assert (fork.run("resume").status, len(server.prompts("executor"))) == (1, 4)
    fork.run("abort")
    fork.plan()
    assert len(server.prompts("executor")) == 5


def test_a_veto_that_the_result_brings_elsewhere_is_repaired(fork, server):
    def lib(parameters):
        return f"def total({parameters}):\n    return 0\n"

    repair = edit("use.py", "total(1, tax=2)\n", "total(1, fee=3, tax=2)\n")
    server.executor = lambda prompt: repair if prompt.startswith("Problems") else fenced("def total(a, fee, tax=0):\n")
    ours = {"lib.py": lib("a, tax=0"), "use.py": "from lib import total\n\ntotal(1, tax=2)\n"}
    result = fork.build({"lib.py": lib("a")} | config(server), ours, {"lib.py": lib("a, fee")}).json("upstream")
    assert (result.questions, result.files["lib.py"]["model"]["repaired"]) == ({"lib.py"}, ["use.py"])
    fork.run("answer", "lib.py", "proposal")
    assert (fork.run("resume").status, "fee=3" in fork.read("use.py")) == (0, True)


def test_a_veto_in_the_conflict_may_be_repaired_in_the_file_that_it_names(fork, server):
    def use(line):
        return f"from lib import total\n\n{line}"

    def lib(parameters):
        return f"def total({parameters}):\n    return 0\n"

    repair = edit("lib.py", "def total(a, fee):\n", "def total(a, fee, tax=0):\n")
    server.executor = [fenced("total(1, 3, tax=2)\nprint(4)\n"), repair, explaining("the fork still passes it")]
    base = {"lib.py": lib("a, fee, tax=0"), "use.py": use("")} | config(server)
    fork.build(base, {"use.py": use("total(1, 3, tax=2)\n")}, {"lib.py": lib("a, fee"), "use.py": use("print(4)\n")})
    assert fork.json("upstream").files["use.py"]["model"]["repaired"] == ["lib.py"]
    assert "    return 0" in server.prompts("executor")[1]
    fork.run("answer", "use.py", "proposal")
    assert (fork.run("resume").status, fork.read("lib.py")) == (0, lib("a, fee, tax=0"))
