"""An answer that carries the fork's edit to another file."""

import pytest

from merge_system.commands.session import Session
from merge_system.decide.decisions import Decisions
from merge_system.decide.worksheet import UNCHANGED, worksheet
from merge_system.decide.worksheet_answer import worksheet_answer
from merge_system.git.repo import open_repo
from merge_system.system.progress import quiet

ADDED = "    total = total * 2 + 7\n"


def function(name, added=""):
    head = f"def {name}(request):\n    user = load_{name}(request)\n    total = compute_{name}(user, request)\n"
    return f"{head}{added}    log_{name}(total, user)\n    return render_{name}(total)\n\n\n"


@pytest.fixture
def carried(fork):
    others, moved = "".join(map(function, "pqrs")), function("alpha") + function("beta")
    ours = {"old.py": function("alpha", ADDED) + function("beta")}
    fork.build({"old.py": moved, "new.py": others}, ours, {"old.py": None, "new.py": others + moved}).run("upstream")
    fork.run("answer", "old.py", "proposal")
    assert ADDED in fork.read("new.py")
    return fork


def test_it_does_not_cover_a_loss_in_that_file(carried):
    carried.write({"new.py": carried.read("new.py").replace(ADDED, "")})
    assert [veto["path"] for veto in carried.json("resume").vetoes] == ["old.py"]


def test_nor_after_the_commit_is_amended(carried):
    assert carried.run("resume").status == 0
    assert carried.run("verify").status == 0
    carried.write({"new.py": carried.read("new.py").replace(ADDED, "")})
    carried.git("commit", "-qa", "--amend", "--no-edit")
    assert carried.json("verify").vetoes


def test_resetting_that_file_opens_the_question_again(carried):
    assert carried.json("answer", "new.py", "reset").questions == {"old.py"}


def test_typing_in_the_proposal_keeps_a_hand_edit_in_that_file(fork):
    head, others = "import math\n\n\n" + "".join(map(function, "klmnotuvw")), "".join(map(function, "pqrs"))
    base = {"old.py": head + function("alpha") + function("z"), "new.py": others}
    ours = {"old.py": head + function("alpha", "    total = math.floor(total) + 7\n") + function("z")}
    fork.build(base, ours, {"old.py": head + function("z"), "new.py": others + function("alpha")})
    plan = Session(open_repo(fork.path), None, quiet).plan("upstream", None)
    blobs = plan.survey.blobs
    so_far = Decisions(edits={"new.py": blobs.add(b"import math\n" + blobs.content(plan.tree["new.py"]))})
    sheet = worksheet(plan, so_far, blobs, "old.py", "proposal")
    words = [UNCHANGED] * len(sheet.draft.regions)
    made = worksheet_answer(plan, so_far, sheet, words, sheet.filled(words) + b"# typed\n", "")
    written = blobs.content(made.edits["new.py"])
    assert (b"import math" in written, b"math.floor" in written) == (True, True)
