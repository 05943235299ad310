"""The cases in fixtures/fixes, whose README gives the format."""

import re

import pytest
from support import ROOT, clean, lines, split, titled_texts

from merge_system.commands.session import Session
from merge_system.commands.verify import verify
from merge_system.decide.offers import offers_in
from merge_system.decide.repairs import make_repairs
from merge_system.decide.review import scan_tree
from merge_system.git.objects import edited
from merge_system.git.repo import open_repo
from merge_system.system.progress import quiet

KINDS = ("base", "fork", "upstream", "result", "certain", "by id")
FILE = re.compile(rf"({'|'.join(KINDS)}) (.+?)( \(deleted\))?")


def all_cases():
    for path in sorted((ROOT / "fixtures/fixes").glob("*.txt")):
        for title, text in titled_texts(path):
            files = {kind: {} for kind in KINDS}
            for heading, body in split(r"(?m)^--- (.+)\n", text)[1]:
                if heading != "no repair":
                    kind, name, deleted = FILE.fullmatch(heading).groups()
                    files[kind][name] = None if deleted else body
            assert bool(files["certain"] or files["by id"]) != ("--- no repair\n" in text), title
            yield pytest.param(files, id=f"{path.stem}: {title}")


@pytest.mark.parametrize("files", list(all_cases()))
def test_a_case_is_repaired_as_it_says(fork, files):
    fork.build(files["base"], files["fork"], files["upstream"]).merge_by_hand(files["result"])
    review = verify(Session(open_repo(fork.path), None, quiet)).review
    assert review.scan.findings
    made = make_repairs(review, lambda offer: True)
    blobs = review.plan.survey.blobs
    repaired = {path: entry and blobs.content(entry).decode() for path, entry in made.edits.items()}
    assert repaired == files["certain"] | files["by id"]
    if repaired:
        assert all(offer.is_certain for offer in offers_in(review).values()) == (not files["by id"])
        assert scan_tree(review.plan, edited(review.result, made.edits), []).findings == ()


def test_a_loss_is_repaired_beside_other_files_that_both_sides_changed(fork):
    clean(fork, {"b.py": lines("b")}, {"b.py": lines("b", l1="x = 1")}, {"b.py": lines("b", l12="y = 1")})
    whole = lines("app", l1="fork_clean = 1", l12="upstream_clean = 1")
    fork.run("upstream", "--no-commit")
    fork.write({"app.py": lines("app", l12="upstream_clean = 1")})
    fork.git("add", "app.py")
    [veto] = fork.json("status").vetoes
    assert fork.run("fix", veto["id"]).status == 0
    assert fork.read("app.py") == whole
