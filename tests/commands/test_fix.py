"""`merge fix` in a run, in a merge that git began, and after the commit."""

import pytest
from support import clean, lines

LIB = "def %s(to):\n    return deliver(to)\n"
USER = "from lib import %s\n\n%s(1)\n"
STALE, REPAIRED = USER % ("send", "send"), USER % ("post", "post")
MIGRATIONS = (
    {"db/migrations/1_start.sql": "CREATE TABLE a (id int);\n"},
    {"db/migrations/2_tags.sql": "CREATE TABLE tags (id int);\n"},
    {"db/migrations/2_users.sql": "CREATE TABLE users (id int);\n"},
)


@pytest.fixture
def renamed(fork):
    return clean(fork, {"lib.py": LIB % "send"}, {"own.py": STALE}, {"lib.py": LIB % "post"})


def test_a_run_is_repaired_and_its_commit_is_clear(renamed):
    [veto] = renamed.json("upstream").vetoes
    assert veto["fix"] == "rename `send` to `post`"
    shown = renamed.run("fix", "--dry-run")
    assert (shown.status, renamed.read("own.py")) == (1, STALE)
    assert "+post(1)" in shown.out

    done = renamed.json("fix")
    assert (done.status, done.report["findings"], renamed.read("own.py")) == (0, [], REPAIRED)
    assert renamed.run("fix", "--undo", veto["id"]).status == 1
    assert (renamed.read("own.py"), renamed.unmerged) == (STALE, {"own.py"})

    renamed.sheet.write_text(renamed.sheet.read_text().replace("apply:\n", "apply: yes\n"))
    committed = renamed.json("resume").report
    assert [(fix["id"], fix["state"]) for fix in committed["fixes"]] == [(veto["id"], "applied")]
    assert f"Merge-Fix: {veto['id']}" in renamed.git("log", "-1", "--format=%B")
    assert "1 repair" in renamed.run("log").out
    assert renamed.json("verify").report["findings"] == renamed.json("audit").report["findings"] == []


def test_a_repair_of_a_proposal_needs_its_id_and_answers_the_question(fork):
    base = LIB % "send" + "\n\n" + lines("app")
    own, theirs = "\n\ndef own():\n    return %s(1)\n", "\n\ndef theirs():\n    return post(2)\n"
    fork.one_file("a.py", base, base + own % "send", base.replace("send", "post") + theirs)
    [veto] = fork.json("upstream").vetoes
    assert fork.json("fix").questions == {"a.py"}
    assert fork.run("fix", veto["id"]).status == 0
    assert own % "post" in fork.read("a.py") and theirs in fork.read("a.py")


def test_a_merge_that_git_began_has_the_repair_staged(renamed):
    renamed.git("merge", "--no-commit", "upstream")
    assert renamed.run("fix").status == 0
    assert renamed.git("show", ":own.py") == REPAIRED.strip()
    assert renamed.run("fix", "--undo").status == 1
    assert renamed.git("show", ":own.py") == STALE.strip()


def test_after_the_commit_the_users_edits_stay_through_a_repair_and_its_undo(renamed):
    renamed.git("merge", "upstream")
    head, own = renamed.head, "\n\n" + lines("later")
    renamed.write({"own.py": STALE + own})
    assert renamed.run("fix").status == 0
    assert (renamed.read("own.py"), renamed.head, renamed.git("diff", "--cached")) == (REPAIRED + own, head, "")
    renamed.write({"own.py": REPAIRED + own + "last = 1\n"})
    renamed.run("fix", "--undo", "own.py")
    assert renamed.read("own.py") == STALE + own + "last = 1\n"


def test_unstaged_edits_that_are_no_part_of_the_run_are_not_overwritten(fork):
    base, ours, theirs = MIGRATIONS
    fork.build(base, ours | {"seed.sh": "psql -f 2_tags.sql\n"}, theirs).run("upstream")
    fork.write({"seed.sh": "psql -f 2_tags.sql\necho draft\n"})
    before = fork.contents()
    assert (fork.run("fix", ".").status, fork.contents()) == (2, before)


def test_a_repair_that_is_not_certain_needs_its_id_and_goes_with_an_abort(fork):
    [veto] = fork.build(*MIGRATIONS).json("upstream").vetoes
    before = fork.contents()
    assert (fork.run("fix").status, fork.run("fix", "0123456789").status, fork.contents()) == (1, 2, before)
    assert fork.run("fix", veto["id"]).status == 0
    assert fork.has("db/migrations/3_tags.sql") and not fork.has("db/migrations/2_tags.sql")
    fork.run("abort")
    assert fork.git("status", "--porcelain") == ""


def test_a_renamed_file_is_put_back_in_the_working_files(fork):
    fork.build(*MIGRATIONS).git("merge", "upstream")
    assert fork.run("fix", "db").status == 0
    assert fork.run("fix", "--undo").status == 1
    assert fork.git("status", "--porcelain") == ""


def test_a_repair_that_would_bring_another_veto_is_refused(fork):
    app = "from mail import send\n" + lines("app")
    base = {"mail.py": "def send(to):\n    pass\n", "app.py": app}
    fork.build(base, {"app.py": app + "send(admin)\n"}, {"mail.py": "def send(to, body):\n    pass\n"})
    fork.merge_by_hand({"app.py": app})
    result = fork.run("fix")
    assert (result.status, fork.read("app.py")) == (1, app)
    assert "does not pass the scanners" in result.out


def test_later_edits_in_the_file_do_not_hold_up_its_repair(fork):
    clean(fork, {"lib.py": LIB % "send"}, {"own.py": STALE + "LIMIT = 1\n"}, {"lib.py": LIB % "post"})
    fork.git("merge", "upstream")
    fork.write({"own.py": STALE + "LIMIT = 2\n\n\ndef again():\n    send(2)\n"})
    assert fork.run("fix").status == 0
    assert fork.read("own.py") == REPAIRED + "LIMIT = 2\n\n\ndef again():\n    post(2)\n"


def test_a_repair_that_crashes_is_reported_beside_its_finding(fork, monkeypatch):
    monkeypatch.setattr("merge_system.scan.fixes.restore.restored", lambda loss: 1 / 0)
    clean(fork).merge_by_hand({"app.py": lines("app", l12="upstream_clean = 1")})
    result = fork.json("verify")
    assert [veto["fix"] for veto in result.vetoes] == [None]
    assert "failed with ZeroDivisionError" in result.report["remarks"][0]


def test_a_restored_line_gets_the_line_end_of_its_file(fork):
    theirs = lines("app").replace("\n", "\r\n")
    fork.one_file("app.py", lines("app"), lines("app", l3="app_3 = 3\ncheck()"), theirs)
    fork.merge_by_hand({"app.py": theirs})
    fork.run("fix")
    assert fork.read("app.py") == theirs.replace("app_4", "check()\r\napp_4")


def test_a_dry_run_cannot_undo(renamed):
    result = renamed.run("fix", "--dry-run", "--undo")
    assert (result.status, "cannot be combined" in result.err) == (2, True)
