"""What needs history or many files. The other cases are in fixtures/scanners/reverse_impact."""

from support import clean

SEND = "def send(to):\n    pass\n"
SEND_MORE = "def send(to, body):\n    pass\n"
CALL = "from lib import send\n\nsend(1)\n"


def test_the_finding_has_both_signatures_and_the_commit_in_either_direction(fork):
    result = fork.build({"lib.py": SEND}, {"lib.py": SEND_MORE}, {"own.py": CALL}).plan()
    [veto] = result.vetoes
    assert all(part in veto["message"] for part in ("send(to)", "send(to, body)", "Fork work", "upstream's line"))
    assert (veto["line"], result.report["reach"][0]["users"]) == (3, ["own.py"])


def test_one_cause_with_many_call_sites_is_one_finding(fork):
    clean(fork, {"lib.py": SEND}, {f"own{n}.py": f"{CALL}# {n}\n" for n in range(50)}, {"lib.py": SEND_MORE})
    [veto] = fork.plan().vetoes
    assert len({veto["path"], *(place["path"] for place in veto["other_places"])}) == 50
    shown = " ".join(fork.run("upstream", "--dry-run").out.split())
    assert shown.count("send(to, body)") == 1
    assert "Also at own1.py:3; own10.py:3" in shown and "and 39 more" in shown and "1 veto" in shown


def test_waiving_the_one_finding_waives_every_call_site(fork):
    clean(fork, {"lib.py": SEND}, {"a.py": CALL, "b.py": f"{CALL}# b\n"}, {"lib.py": SEND_MORE})
    [veto] = fork.plan().vetoes
    assert fork.run("upstream").status == 1
    assert fork.run("waive", veto["id"], "--reason", "Both are dead code").status == 0
    assert fork.run("resume").status == 0
    assert fork.run("verify").status == 0


def test_reach_goes_on_through_files_that_changed_too(fork):
    low, middle = "def low(%s):\n    pass\n", "import a\n\ndef middle(%s):\n    pass\n"
    fork.build(
        {"a.py": low % "", "b.py": middle % ""},
        {"b.py": middle % "y=1" + "\na.low()\n"},
        {"a.py": low % "x=1", "c.py": "from b import middle\n\nmiddle()\n"},
    )
    assert {"path": "a.py", "name": "low", "users": ["b.py"], "further": ["c.py"]} in fork.plan().report["reach"]
