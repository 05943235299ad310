"""How findings and choices are told, and what a waiver holds for."""

import json

import pytest
from support import configured, conflicted, lines, resolved

TOKEN = "ghp_" + "a1B2" * 9
ADDED = "".join(f"own_{n} = make({n})\n" for n in range(1, 13))


def reports(fork, tmp_path):
    """The terminal's report, and those of the output folder, by suffix."""
    terminal = fork.run("verify", "--output", tmp_path / "out").out
    return {"terminal": terminal} | {path.suffix[1:]: path.read_text() for path in (tmp_path / "out").glob("report.*")}


def lost(result):
    return {line for veto in result.vetoes for line in veto["text"]}


def test_overruling_upstream_is_listed_everywhere_and_does_not_block(fork, tmp_path):
    conflicted(fork).merge_by_hand({"app.py": resolved("app_6 = 'fork'")})
    result = fork.json("verify")
    [choice] = result.report["choices"]
    assert (result.status, result.report["findings"]) == (0, [])
    assert [choice[key] for key in ("path", "line", "side", "by", "reason")] == ["app.py", 6, "upstream", "person", ""]
    written = reports(fork, tmp_path)
    assert len(written) == 5 and all(choice["id"] in text for text in written.values())
    assert [item["level"] for item in json.loads(written["sarif"])["runs"][0]["results"]] == ["note"]


def test_a_choice_has_its_answers_reason_in_the_run_and_after(fork):
    conflicted(fork).run("upstream")
    fork.run("answer", "app.py", "upstream", "--reason", "theirs is newer")
    for command in ("status", "resume", "verify"):
        [choice] = fork.json(command).report["choices"]
        assert (choice["side"], choice["by"], choice["reason"]) == ("fork", "person", "theirs is newer")
    assert "Chosen by a person: theirs is newer" in fork.run("verify").out


def test_a_standing_answer_is_a_choice(fork):
    conflicted(fork, ours=configured(paths=[{"match": "app.py", "answer": "fork", "reason": "ours"}]))
    [choice] = fork.plan().report["choices"]
    assert (choice["side"], choice["by"], choice["reason"]) == ("upstream", "config", "ours")


def test_a_recommendation_is_no_choice_until_it_is_accepted(fork):
    fork.build({"old.py": lines("old")}, {"old.py": None}, {"old.py": lines("old", l3="changed()")})
    plan = fork.plan()
    assert plan.files["old.py"]["recommended"] and plan.report["choices"] == []
    assert [choice["path"] for choice in fork.plan("--accept-recommended").report["choices"]] == ["old.py"]


def test_text_is_below_the_message_cut_short_masked_and_inert(fork, tmp_path):
    hostile = f'first = 1\nkey = "{TOKEN}"\nhtml = "<img src=x> ``` \x1b[2J"\n'
    fork.build({"a.py": lines("a")}, {"a.py": lines("a") + hostile + ADDED}, {"b": "b\n"})
    fork.merge_by_hand({"a.py": lines("a")})
    written = reports(fork, tmp_path)
    assert '\n      │ key = "[GitHub token]"\n' in written["terminal"]
    assert "│ … and 12 more lines" in written["terminal"] and "own_12" in fork.run("verify", "--all").out
    assert '\n    ````text\n    first = 1\n    key = "[GitHub token]"\n' in written["md"]
    assert "<img" not in written["html"]
    for text in written.values():
        assert "GitHub token" in text and TOKEN not in text and "\x1b" not in text


def dropped_feature(fork):
    """One commit's work is lost in three files, and in `c.rb` it is a scar. Another commit's is lost in `d.py`."""
    base = {name: lines(name[0]) for name in ("a.py", "b.js", "c.rb", "d.py")}
    fork.build(base, {}, {"other": "x\n"})
    added = {"a.py": "feature(1)\n", "b.js": "feature(2)\n", "c.rb": "feature(3) # @fork-only\n"}
    feature = fork.commit({name: base[name] + line for name, line in added.items()}, "Add the feature")
    fork.commit({"d.py": base["d.py"] + "unrelated()\n"})
    fork.merge_by_hand(base)
    return feature


@pytest.mark.parametrize("length", [7, 10, 40])
def test_a_commit_waives_its_vetoes_but_not_its_scars(fork, tmp_path, length):
    feature = dropped_feature(fork)
    written = reports(fork, tmp_path)
    assert all(f" waive {feature[:10]} --reason" in written[name] for name in ("terminal", "md", "html"))
    assert written["terminal"].count("Add the feature") == 1
    result = fork.json("waive", feature[:length], "--reason", "upstream has its own")
    assert {veto["path"] for veto in result.vetoes} == {"c.rb", "d.py"}


@pytest.mark.parametrize("name", ["app.py", "app.rb"])
@pytest.mark.parametrize("way", ["command", "sheet"])
def test_a_waiver_holds_for_what_is_left_and_for_nothing_new(fork, name, way):
    def version(*kept, last="end_of(1)"):
        own = {f"l{n}": f"app_{n} = {n}\nown({n})" for n in kept}
        return lines("app", 20, **own, l20=last)

    fork.one_file(name, version(), version(2, 7, 12, 17), version(last="end_of(2)")).run("upstream", "--no-commit")
    fork.write({name: version(12, 17, last="end_of(2)")})
    fork.git("add", name)
    [veto] = fork.json("resume").vetoes
    if way == "sheet":
        fork.sheet.write_text(fork.sheet.read_text().replace("waive:\n", "waive: agreed\n"))
    else:
        fork.run("waive", veto["id"], "--reason", "agreed")
    fork.write({name: version(2, 17, last="end_of(2)")})
    assert "own(12)" in lost(fork.json("resume"))
    fork.write({name: version(2, 12, 17, last="end_of(2)")})
    assert fork.json("resume").report["stage"] == "committed"
    [finding] = fork.json("verify").report["findings"]
    assert (finding["text"], finding["waived"]) == (["own(7)"], True)


def test_a_waiver_does_not_hold_for_an_equal_change_elsewhere(fork):
    first, second = {"l2": "a_2 = 2\nguard()"}, {"l15": "a_15 = 15\nguard()"}
    fork.one_file("a.py", lines("a", 20), lines("a", 20, **first, **second), lines("a", 21))
    fork.run("upstream", "--no-commit")
    fork.write({"a.py": lines("a", 21, **second)})
    fork.git("add", "a.py")
    assert fork.json("waive", "a.py", "--reason", "once is enough").vetoes == []
    fork.write({"a.py": lines("a", 21)})
    fork.git("add", "a.py")
    assert lost(fork.json("resume")) == {"guard()"}


@pytest.mark.parametrize("rule", [{"lines": ["own_1  =  make(1)"]}, {"lines": ["make(1)"]}, {"patterns": ["^own_1 "]}])
def test_a_required_line_is_told_once(fork, rule):
    config = configured(config_retention=[{"path": "a.py", **rule}])
    fork.build({"a.py": lines("a")}, {"a.py": lines("a") + "own_1 = make(1)  # why\n", **config}, {"b": "b\n"})
    fork.merge_by_hand({"a.py": lines("a")})
    [veto] = fork.json("verify").vetoes
    assert (veto["scanner"], veto["text"]) == ("config_retention", ["own_1 = make(1)"])
