"""What an earlier release stored must open whole. `fixtures/formats` has a sample of each format."""

import json
import shutil

import msgspec
import pytest
import yaml
from support import ROOT, configured, conflicted, resolved

from merge_system.apply.branch_move import pending_move
from merge_system.apply.state import load_state
from merge_system.config.settings import find_config
from merge_system.decide.sheet import load_sheet
from merge_system.git import trailers
from merge_system.git.repo import open_repo
from merge_system.history.ledger.store import LEDGER_REF, read_ledger

SAMPLES = ROOT / "fixtures" / "formats" / "1"
# The sheet's fields that are only there for a person to read.
SHOWN_ONLY = {"why", "recommended", "evidence", "drops", "commits", "conflicts", "model", "proposal", "line", "message"}


def leaves(value, place=()):
    if isinstance(value, dict | list | tuple) and value:
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(inner, (*place, key))
    else:
        yield place, [] if value == () else value


def lost(stored, read):
    """The places at which what was read differs from what was stored. A later release may add fields."""
    found = dict(leaves(msgspec.to_builtins(read)))
    return [place for place, value in leaves(stored) if place not in found or found[place] != value]


def test_config(fork):
    repo = open_repo(fork.build({}, {}, {}).path)
    path = SAMPLES / "config.yaml"
    assert lost(yaml.safe_load(path.read_bytes()), find_config(repo, path).parse()) == []


def test_sheet():
    path = SAMPLES / "decisions.yaml"
    sheet = load_sheet(path)
    stored = {place: value for place, value in leaves(yaml.safe_load(path.read_bytes())) if value is not None}
    decided = {place: value for place, value in stored.items() if SHOWN_ONLY.isdisjoint(place)}
    assert decided.items() <= dict(leaves(msgspec.to_builtins(sheet))).items()
    answers = [(row.path, choice, reason) for row, choice, reason in sheet.answers()]
    assert answers == [("app.py", "upstream", "agreed"), ("old/a.txt", "delete", ""), ("old/b.txt", "keep", "")]
    assert [waiver.reason for waiver in sheet.waivers().values()] == ["no longer needed"]


@pytest.mark.parametrize(("name", "load"), [("run.json", load_state), ("move.json", pending_move)])
def test_run_state(fork, name, load):
    fork.path.mkdir()
    fork.git("init", "-q")
    shutil.copytree(SAMPLES, fork.sheet.parent)
    assert lost(json.loads((SAMPLES / name).read_bytes()), load(open_repo(fork.path))) == []


def test_ledger_record(fork):
    stored = (SAMPLES / "record.json").read_bytes()
    fork.path.mkdir()
    fork.git("init", "-q")
    fork.git("update-ref", LEDGER_REF, fork.commit({"record.json": stored}))
    [run], skipped = read_ledger(open_repo(fork.path))
    assert (lost(json.loads(stored), run.records[0]), skipped) == ([], [])


def test_trailers_are_read_whole():
    message = (SAMPLES / "trailers.txt").read_text(encoding="utf-8")
    others = [
        (key, oid) for key in (trailers.UNDO, trailers.REDO, trailers.UPSTREAM) for oid in trailers.values(message, key)
    ]
    answers, waivers = trailers.read(message)
    assert set(message.splitlines()[2:]) == set(trailers.write(answers, waivers.values(), others).splitlines())


def test_trailers_still_decide_their_merge(fork, monkeypatch):
    """A waiver names a finding's id and an answer a file's fingerprint, so those are part of the format."""
    # The stored answers name blobs by SHA-1.
    monkeypatch.setenv("GIT_DEFAULT_HASH", "sha1")
    rule = configured(config_retention=[{"path": "keep.txt", "lines": ["stay"]}])
    conflicted(fork, {"keep.txt": "stay\n"}, rule, {"keep.txt": "go\n"})
    fork.merge_by_hand({"app.py": resolved("app_6 = 'upstream'")})
    assert {veto["path"] for veto in fork.json("verify").vetoes} == {"app.py", "keep.txt"}
    fork.git("commit", "--amend", "--file", SAMPLES / "trailers.txt")
    assert fork.run("verify").status == 0
