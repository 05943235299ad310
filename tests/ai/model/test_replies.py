"""What the executor's replies are taken to mean."""

import pytest

from merge_system.ai.model.client import Reply
from merge_system.ai.model.replies import Block, Edit, Malformed, Resolution, Side, Unsure, read_resolution

A, B = "```py\na\n```", "```\nb\n```"
BOTH = {1: Block("a\n"), 2: Block("b\n")}
WHOLE = {"options": ("keep", "delete")}


@pytest.mark.parametrize(
    ("text", "asked", "meant"),
    [
        (f"<think>{B}</think>Here is the edit:\n{A}\nDone.", {"conflicts": 1}, Resolution({1: Block("a\n")})),
        (f"Edit the file like this:\n{A}", {"conflicts": 1}, Resolution({1: Block("a\n")})),
        (f"Edit this:\n{A}", {"conflicts": 1}, Resolution({1: Block("a\n")})),
        (f"Conflict 1 is simple.\nFORK:\n{A}", {"conflicts": 1}, Resolution({1: Block("a\n")})),
        ("````\n```py\nEDIT x\n```\n````", {"conflicts": 1}, Resolution({1: Block("```py\nEDIT x\n```\n")})),
        ("Upstream.", {"conflicts": 1}, Resolution({1: Side("upstream")})),
        (f"{A}\n{B}", {"conflicts": 2}, Resolution(BOTH)),
        (f"### Conflict 2\r\n{B}\n**CONFLICT 1:**\n{A}", {"conflicts": 2}, Resolution(BOTH)),
        (f"CONFLICT 1: fork\nCONFLICT 2\n{B}", {"conflicts": 2}, Resolution(BOTH | {1: Side("fork")})),
        ("- EXPLAIN `0123456789`: gone", {"conflicts": 1}, Resolution(explained={"0123456789": "gone"})),
        (f"EDIT `a b.py`:\n{A}\n{B}\nReason: x", {}, Resolution(edits=[Edit("a b.py", "a\n", "b\n")], reason="x")),
        ("**Delete**: unused", WHOLE, Resolution(answer="delete", reason="unused")),
        ("Keep in mind that it moved.\nAnswer: DELETE\nREASON: x", WHOLE, Resolution(answer="delete", reason="x")),
        ("EXPLAIN 0123456789: reason", {"conflicts": 1}, Resolution()),
        ("KEEP\nDELETE", WHOLE, Resolution()),
    ],
)
def test_what_is_unambiguous_is_read(text, asked, meant):
    assert read_resolution(Reply(text), **asked) == meant
    assert read_resolution(Reply(meant.as_reply()), **asked) == meant


@pytest.mark.parametrize(
    "text", [A, f"CONFLICT 1\n{A}\n{B}", f"CONFLICT 3\n{A}", f"{A}\nCONFLICT 1\n{B}", f"EDIT x\n{A}", f"```\n{A}\n```"]
)
def test_what_could_mean_two_things_is_refused(text):
    with pytest.raises(Malformed):
        read_resolution(Reply(text), conflicts=2)


@pytest.mark.parametrize("text", ["UNSURE", "**Unsure**, sorry", f"CONFLICT 1\n{A}\nCONFLICT 2: UNSURE"])
def test_unsure(text):
    with pytest.raises(Unsure):
        read_resolution(Reply(text), conflicts=2)
