"""Nothing that a rule settles, and nothing that is recommended, brings a veto."""

import random
from typing import NamedTuple

import pytest
from support import configured, lines

CALLS = "def start():\n    first()\n{}    last()\n"
SEND = "def send(to{}):\n    pass\n"


class Trap(NamedTuple):
    """A small merge in which the likeliest result for `path` is vetoed, with `why` in the message."""

    path: str
    choice: str
    why: str
    base: dict
    fork: dict
    upstream: dict


TRAPS = {
    "a proposal keeps a stale call": Trap(
        "stale.py",
        "proposal",
        "does not pass `body`",
        {"mail.py": SEND.format(""), "stale.py": "from mail import send\n" + CALLS.format("")},
        {"stale.py": "from mail import send\n" + CALLS.format("    send(1)\n")},
        {"mail.py": SEND.format(", body"), "stale.py": "from mail import send\n" + CALLS.format("    log()\n")},
    ),
    "a rule keeps a stale call": Trap(
        "jobs.py",
        "proposal",
        "does not pass `body`",
        {"post.py": SEND.format(""), "jobs.py": "from post import send\n"},
        {"jobs.py": "from post import send\n\n\ndef ours():\n    send(1)\n"},
        {"post.py": SEND.format(", body"), "jobs.py": "from post import send\n\n\ndef theirs():\n    pass\n"},
    ),
    "a rule breaks another file": Trap(
        "api.py",
        "proposal",
        "in client.py",
        {"api.py": "def fetch(url):\n    return url\n"},
        {"api.py": "def fetch(url):\n    return url.strip()\n", "client.py": "from api import fetch\nfetch(1)\n"},
        {"api.py": "def fetch(url, timeout):\n    return url\n"},
    ),
    "a deletion drops a required line": Trap(
        "old.conf",
        "delete",
        "the config requires",
        {"old.conf": "proxy on\n"},
        configured(config_retention=[{"path": "*.conf", "lines": ["proxy on"]}]),
        {"old.conf": None},
    ),
    "a file that follows its folder takes a module's name": Trap(
        "new/util.ts",
        "upstream",
        "module name",
        {"lib/a.ts": lines("a"), "lib/b.ts": lines("b")},
        {"lib/util.ts": "one()\n"},
        {"lib/a.ts": None, "lib/b.ts": None, "new/a.ts": lines("a"), "new/b.ts": lines("b"), "new/util.tsx": "two()\n"},
    ),
}
HARMLESS = Trap(
    "fine.py",
    "proposal",
    "",
    {"fine.py": CALLS.format(""), "unused.txt": "unused\n"},
    {"fine.py": CALLS.format("    ours()\n")},
    {"fine.py": CALLS.format("    theirs()\n"), "unused.txt": None},
)


def build(fork, traps):
    sides = [{}, {}, {}]
    for trap in traps:
        for side, files in zip(sides, (trap.base, trap.fork, trap.upstream), strict=True):
            side.update(files)
    return fork.build(*sides)


@pytest.mark.parametrize("trap", TRAPS.values(), ids=TRAPS)
def test_the_question_says_why_nothing_is_recommended_and_the_answer_can_still_be_given(fork, trap):
    result = build(fork, [trap, HARMLESS]).json("upstream")
    file = result.files[trap.path]
    assert (file["status"], file["recommended"]) == ("question", None)
    assert trap.why in file["reason"] and trap.why in fork.sheet.read_text()
    assert result.files["fine.py"]["recommended"] == "proposal"
    [veto] = fork.json("answer", trap.path, trap.choice).vetoes
    assert veto["message"] in file["reason"]


@pytest.mark.parametrize("seed", range(3))
def test_accepting_the_recommendations_takes_all_and_only_the_sound_ones(fork, seed):
    traps = random.Random(seed).sample(list(TRAPS.values()), 3)
    result = build(fork, [*traps, HARMLESS]).json("upstream", "--accept-recommended")
    assert result.questions == {trap.path for trap in traps}
    assert not any(file["recommended"] for path, file in result.files.items() if path in result.questions)


def test_a_recommendation_comes_back_once_it_is_sound(fork):
    build(fork, [TRAPS["a proposal keeps a stale call"]]).run("upstream")
    fork.write({"mail.py": SEND.format(", body=None")})
    fork.git("add", "mail.py")
    assert fork.json("status").files["stale.py"]["recommended"] == "proposal"


def test_a_veto_that_has_nothing_to_do_with_the_conflict_leaves_the_recommendation(fork):
    head = "from mail import send\n{}\n\n"
    base = {"mail.py": SEND.format(""), "app.py": head.format("") + CALLS.format("")}
    ours = {"app.py": head.format("send(1)\n") + CALLS.format("    ours()\n")}
    theirs = {"mail.py": SEND.format(", body"), "app.py": head.format("") + CALLS.format("    theirs()\n")}
    result = fork.build(base, ours, theirs).plan()
    assert (result.files["app.py"]["recommended"], [veto["line"] for veto in result.vetoes]) == ("proposal", [2])


def test_an_answer_for_a_group_leaves_out_a_file_that_was_shown_apart(fork):
    build(fork, [TRAPS["a deletion drops a required line"], HARMLESS]).run("upstream")
    assert fork.json("answer", "deleted-by-upstream", "delete").questions == {"old.conf", "fine.py"}


def test_precedent_gives_no_answer_that_is_vetoed(fork):
    fork.build({"first": "1\n", "old.conf": "proxy on\n"}, {"own": "own\n"}, {"first": None})
    assert fork.run("upstream", "--accept-recommended").status == 0
    fork.commit_upstream({"old.conf": None})
    assert fork.plan().files["old.conf"]["resolver"] == "precedent"
    fork.commit(TRAPS["a deletion drops a required line"].fork)
    for command in (["upstream"], ["resume", "--accept-recommended"]):
        file = fork.json(*command).files["old.conf"]
        assert (file["status"], file["recommended"]) == ("question", None)
