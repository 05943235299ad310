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


def test_one_cause_with_many_call_sites_is_shown_once(fork):
    clean(fork, {"lib.py": SEND}, {f"own{n}.py": f"{CALL}# {n}\n" for n in range(50)}, {"lib.py": SEND_MORE})
    assert len(fork.plan().vetoes) == 50
    assert fork.run("upstream", "--dry-run").out.count("send(to, body)") == 1


def test_reach_goes_on_through_files_that_changed_too(fork):
    low, middle = "def low(%s):\n    pass\n", "import a\n\ndef middle(%s):\n    pass\n"
    fork.build(
        {"a.py": low % "", "b.py": middle % ""},
        {"b.py": middle % "y=1" + "\na.low()\n"},
        {"a.py": low % "x=1", "c.py": "from b import middle\n\nmiddle()\n"},
    )
    assert {"path": "a.py", "name": "low", "users": ["b.py"], "further": ["c.py"]} in fork.plan().report["reach"]
