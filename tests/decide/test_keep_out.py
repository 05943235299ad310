"""The standing answer `keep-out`."""

from support import configured, lines

CONFIG = configured(paths=[{"match": "ci/**", "answer": "keep-out", "reason": "We have our own"}])


def test_nothing_of_upstreams_reaches_the_paths(fork):
    base = {f"ci/{name}": lines(name) for name in ("edited", "both", "dropped", "deleted", "renamed")}
    ours = {"ci/both": lines("both", l1="ours"), "ci/dropped": None, "ci/own": "own\n", **CONFIG}
    theirs = {f"ci/{name}": lines(name, l1="theirs") for name in ("edited", "both", "dropped", "new")}
    theirs |= {"ci/deleted": None, "ci/renamed": None, "ci/other": lines("renamed"), "src": "new\n"}
    before = fork.build(base, ours, theirs).git("rev-parse", "HEAD:ci")
    result = fork.json("upstream")
    assert (result.status, result.warnings, fork.read("src")) == (0, [], "new\n")
    assert (fork.git("rev-parse", "HEAD:ci"), fork.git("status", "--porcelain")) == (before, "")
    assert {(choice["by"], choice["reason"]) for choice in result.report["choices"]} == {("config", "We have our own")}
    assert fork.run("verify").status == 0


def test_a_file_that_upstream_moves_there_is_asked_about(fork):
    fork.build({"tool": lines("tool")}, CONFIG, {"tool": None, "ci/tool": lines("tool")})
    assert fork.json("upstream").questions == {"ci/tool"}
    fork.run("answer", "ci/tool", "fork")
    assert fork.run("resume").status == 0
    assert (fork.has("tool"), fork.has("ci/tool")) == (True, False)


def test_a_file_that_upstream_moves_away_from_there_is_asked_about(fork):
    fork.build({"ci/tool": lines("tool")}, CONFIG, {"ci/tool": None, "src/tool": lines("tool")})
    assert fork.json("upstream").questions == {"src/tool"}
    fork.run("answer", "src/tool", "upstream")
    assert fork.run("resume").status == 0
    assert (fork.has("src/tool"), fork.has("ci/tool")) == (True, False)
