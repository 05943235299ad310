import pytest
from support import clean, conflicted, lines

from merge_system.config.settings import CONFIG_PATH

OURS = "audit(user, action)"


def scar_vetoes(result):
    return [veto for veto in result.vetoes if veto["scanner"] == "scar_list"]


def scars(result):
    return [veto["message"] for veto in scar_vetoes(result)]


def lose_and_restore(fork, subject="Tidy up"):
    fork.one_file("a.py", lines("a"), lines("a", l6=OURS), lines("a", l6="first()"))
    fork.merge_by_hand({"a.py": lines("a", l6="first()")})
    fork.commit({"a.py": lines("a", l6=OURS)}, subject)
    fork.commit_upstream({"a.py": lines("a", l6="second()")})


def test_code_that_was_put_back_tells_its_story_and_no_answer_covers_it(fork):
    lose_and_restore(fork)
    fork.write({CONFIG_PATH: "paths: [{match: a.py, answer: upstream}]"})
    [story] = scars(fork.plan())
    assert all(part in story for part in (OURS, "Sync by hand", "Tidy up"))


def test_a_scar_that_stays_is_no_finding(fork):
    lose_and_restore(fork)
    fork.run("upstream")
    assert fork.json("answer", "a.py", "fork").report["findings"] == []


def test_a_scar_follows_a_rename_and_an_edit(fork):
    lose_and_restore(fork)
    fork.commit({"a.py": None, "b.py": lines("a", l6=OURS)})
    fork.commit({"b.py": lines("a", l6="audit(user, action, now)")})
    fork.run("upstream")
    [story] = scars(fork.json("answer", "b.py", "upstream"))
    assert "Tidy up" in story


@pytest.mark.parametrize(
    ("subject", "is_scar"), [("Restore our hook", True), ("恢复审计", True), ("Add a hook", False)]
)
def test_a_repair_commit_makes_a_scar(fork, subject, is_scar):
    clean(fork).commit({"app.py": lines("app", l1="fork_clean = 1", l6=OURS)}, subject)
    fork.merge_by_hand({"app.py": lines("app", l1="fork_clean = 1", l12="upstream_clean = 1")})
    assert len(scars(fork.json("verify"))) == is_scar


@pytest.mark.parametrize(("name", "count"), [("", 1), ("app_6", 1), ("other", 0)])
def test_a_declared_customisation(fork, name, count):
    conflicted(fork, ours={CONFIG_PATH: f"scars: {{declared: [{{path: app.py, name: '{name}', reason: billing}}]}}"})
    fork.run("upstream")
    assert ["billing" in story for story in scars(fork.json("answer", "app.py", "upstream"))] == [True] * count


@pytest.mark.parametrize(("name", "marker"), [("a.py", "# @fork-only"), ("a.js", "// @fork-only")])
def test_a_waiver_outlives_a_partial_repair_and_covers_no_further_loss(fork, name, marker):
    def with_calls(*calls):
        return lines("a", l6="\n".join(f"{call}(user)  {marker}" for call in calls))

    fork.one_file(name, lines("a"), with_calls("audit", "notify", "charge"), lines("a", l6="theirs()"))
    fork.run("upstream")

    def resolve_with(*calls):
        fork.write({name: with_calls(*calls).replace("a_7", "theirs()\na_7")})
        fork.git("add", name)
        return fork.json("resume")

    [scar] = scar_vetoes(resolve_with("charge"))
    assert scar["text"] == ["audit(user)", "notify(user)"]
    assert scar["message"].startswith("the fork's code that starts with `audit(user)` is lost, and ")
    fork.run("waive", scar["id"], "--reason", "Upstream does it now")
    assert scar_vetoes(resolve_with("notify")) != []
    assert scar_vetoes(resolve_with("notify", "charge")) == []
