"""Waivers and answers that release 0.1.0 stored hold for the losses that they named, and for no others."""

import json

import pytest
import yaml
from support import ROOT

STORED = yaml.safe_load((ROOT / "fixtures" / "formats" / "1" / "decided.yaml").read_bytes())
MERGES, RUN = STORED["merges"], STORED["run"]
UNKNOWN = {"id": "0123456789", "reason": "agreed", "path": "a.py", "scanner": "three_way_diff"}


def built(fork, case):
    fork.build(case["base"], {}, case["upstream"])
    for files in case["fork"]:
        fork.commit(files)
    return fork


def merged(fork, name, result=None):
    built(fork, MERGES[name]).merge_by_hand(result or MERGES[name]["result"])
    return MERGES[name]["waivers"]


def lost(result):
    return {line for veto in result.vetoes for line in veto["text"]}


def without(files, line):
    [(path, text)] = files.items()
    assert line in text
    return {path: text.replace(line, "")}


@pytest.mark.parametrize("name", MERGES)
def test_all_the_waivers_clear_a_merge_and_fewer_do_not(fork, name):
    waivers = merged(fork, name)
    merge = fork.head
    for left_out in [*waivers, None]:
        fork.git("reset", "-q", "--hard", merge)
        for waiver in waivers:
            if waiver is not left_out:
                fork.commit({}, waiver["message"])
        # A loss that is a scar is now told once, so there the scar's waiver is enough.
        is_told_by_scar = name == "scars" and left_out and "three_way_diff" in left_out["message"]
        assert bool(fork.json("verify").vetoes) == (left_out is not None and not is_told_by_scar), left_out


def test_a_waiver_holds_for_its_own_loss(fork):
    first, _ = merged(fork, "several commits")
    fork.commit({}, first["message"])
    assert lost(fork.json("verify")) == {"notify_admin(path)"}


def test_the_waiver_of_a_fixed_loss_holds_for_no_other(fork):
    case = MERGES["several commits"]
    fixed = case["fork"][-1]["a.py"].replace("limit = 1", "limit = 2")
    first, _ = merged(fork, "several commits", without({"a.py": fixed}, "    notify_admin(path)\n"))
    fork.commit({}, first["message"])
    assert lost(fork.json("verify")) == {"notify_admin(path)"}


@pytest.mark.parametrize(
    ("header", "fields", "holds"),
    [
        ("Merge-Format: 1\n", {}, True),
        ("Merge-Format: 1\n", {"path": "other.py"}, False),
        ("Merge-Format: 1\n", {"scanner": "scar_list"}, False),
        ("Merge-Format: 1\n", {"parts": ["0123456789ab"]}, False),
        ("", {}, False),
    ],
)
def test_only_an_old_id_that_names_nothing_holds_for_its_file(fork, header, fields, holds):
    merged(fork, "several commits")
    fork.commit({}, f"Waive\n\n{header}Merge-Waiver: {json.dumps(UNKNOWN | fields)}")
    assert (fork.run("verify").status == 0) == holds


def test_an_unknown_id_does_not_reach_back_to_an_earlier_merge(fork):
    merged(fork, "several commits")
    earlier = fork.head
    fork.commit_upstream({"b": "more\n"})
    fork.merge_by_hand({})
    fork.commit({}, f"Waive\n\nMerge-Format: 1\nMerge-Waiver: {json.dumps(UNKNOWN)}")
    assert fork.run("verify", earlier).status == 1


@pytest.mark.parametrize("can_be_made_again", [True, False])
def test_an_answer_that_was_edited_afterwards(fork, can_be_made_again):
    message = RUN["message"] if can_be_made_again else RUN["message"].replace('"100644:', '"100644:0')
    built(fork, RUN).merge_by_hand(RUN["result"])
    fork.git("commit", "--amend", "-m", message.partition("Merge-Waiver")[0])
    assert lost(fork.json("verify")) == {"release_lock(handle)"}
    fork.git("commit", "--amend", "-m", message)
    result = fork.json("verify")
    assert result.status == 0
    assert {(choice["by"], choice["reason"]) for choice in result.report["choices"]} == {("person", "theirs is better")}


def opened(fork):
    built(fork, RUN).run("upstream", "--no-input")
    fork.run("answer", "a.py", "upstream")
    fork.write(RUN["result"])
    assert lost(fork.json("resume")) == {"release_lock(handle)"}


def store(fork, decisions):
    path = fork.sheet.with_name("run.json")
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"decisions": decisions}))


def test_an_open_run_goes_on_and_commits_todays_ids(fork):
    opened(fork)
    store(fork, json.loads(RUN["decisions"]))
    fork.write(without(RUN["result"], "limit = own_limit()\n"))
    assert "limit = own_limit()" in lost(fork.json("resume"))
    fork.write(RUN["result"])
    assert fork.json("resume").report["stage"] == "committed"
    assert '"parts": ["' in fork.git("log", "-1", "--format=%B")
    assert fork.run("verify").status == 0


def test_an_unknown_id_in_an_open_run_holds_for_no_later_loss(fork):
    opened(fork)
    store(fork, json.loads(RUN["decisions"]) | {"waivers": {UNKNOWN["id"]: UNKNOWN}})
    assert fork.json("resume", "--no-commit").vetoes == []
    fork.write(without(RUN["result"], "limit = own_limit()\n"))
    assert "limit = own_limit()" in lost(fork.json("resume"))


def test_a_sheet(fork, tmp_path):
    opened(fork)
    sheet = RUN["sheet"].replace("FORK", fork.head).replace("UPSTREAM", fork.git("rev-parse", "upstream"))
    (tmp_path / "old.yaml").write_text(sheet)
    assert fork.json("resume", "--decisions", tmp_path / "old.yaml").report["stage"] == "committed"
