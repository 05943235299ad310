"""Generated files that a command under `regenerate` makes again."""

import pytest
from support import configured

COMMAND = "cat src/* > api/gen_all.txt; cat src/* | wc -l > api/gen_count.txt"


def made(*names):
    sources = {f"src/{name}": f"{name}\n" for name in names}
    return sources | {"api/gen_all.txt": "".join(sources.values()), "api/gen_count.txt": f"{len(names)}\n"}


def build(fork, command=COMMAND, ours=(), theirs=(), **settings):
    config = configured(regenerate=[{"match": "api/gen_*", "command": command, **settings}])
    return fork.build(made("a"), made("a", "b") | config | dict(ours), made("a", "c", "d") | dict(theirs))


def test_a_dry_run_runs_the_command_only_with_gates(fork):
    plan = build(fork).plan()
    assert plan.questions == {"api/gen_all.txt", "api/gen_count.txt"}
    assert "--gates" in str(plan.report["unchecked"])
    assert fork.plan("--gates").questions == set()
    assert fork.run("upstream").status == 0
    assert (fork.read("api/gen_all.txt"), fork.read("api/gen_count.txt")) == ("a\nb\nc\nd\n", "4\n")
    assert fork.run("verify").status == 0


def test_the_command_waits_for_its_sources_alone(fork):
    build(fork, ours={"src/e": "ours\n", "x": "1\n"}, theirs={"src/e": "theirs\n", "x": "2\n"}, sources=["src/"])
    assert "made again once src/e is answered" in fork.run("upstream").out
    fork.run("answer", "src/e", "upstream")
    assert fork.json("resume").questions == {"x"}
    assert fork.read("api/gen_all.txt") == "a\nb\nc\nd\ntheirs\n"


@pytest.mark.parametrize(
    ("command", "said"),
    [("true", "does not write it"), ("echo broken; exit 3", "broken"), (": > api/gen_all.txt", "empty")],
)
def test_a_command_that_makes_nothing_settles_nothing(fork, command, said):
    result = build(fork, command).run("upstream")
    assert (result.status, said in result.out) == (1, True)
    assert "<<<<<<<" in fork.read("api/gen_all.txt")
