import re

import pytest
import yaml
from support import Executable, Fork, clean, conflicted, lines, resolved

from merge_system.commands.answer import take_steps
from merge_system.commands.session import Session
from merge_system.config.settings import CONFIG_PATH
from merge_system.decide.steps import answering
from merge_system.errors import MergeError
from merge_system.git.repo import open_repo


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("fork", resolved("app_6 = 'fork'")),
        ("upstream", resolved("app_6 = 'upstream'")),
        ("fork-file", lines("app", l1="fork_clean = 1", l6="app_6 = 'fork'")),
        ("upstream-file", lines("app", l6="app_6 = 'upstream'", l12="upstream_clean = 1")),
    ],
    ids=lambda value: value[:13],
)
def test_an_answer_covers_its_losses_here_and_in_another_clone(fork, tmp_path, answer, expected):
    conflicted(fork).run("upstream")
    assert fork.run("answer", "app.py", answer, "--reason", "agreed").status == 0
    assert fork.run("resume").status == 0
    assert fork.read("app.py") == expected
    fork.git("clone", "-q", "--bare", ".", tmp_path / "clone")
    assert Fork(tmp_path / "clone").json("verify").report["findings"] == []


def test_an_answer_does_not_cover_what_is_dropped_after_it(fork):
    conflicted(fork).run("upstream")
    fork.run("answer", "app.py", "upstream")
    fork.write({"app.py": fork.read("app.py").replace("fork_clean = 1\n", "")})
    [veto] = fork.json("resume").vetoes
    assert "fork_clean" in veto["message"]
    fork.write({"app.py": resolved("app_6 = 'upstream'") + "# checked\n"})
    assert fork.run("resume").status == 0
    assert fork.run("verify").status == 0


def test_an_answer_can_be_changed(fork):
    conflicted(fork).run("upstream")
    fork.run("answer", "app.py", "fork")
    fork.run("answer", "app.py", "upstream")
    assert fork.read("app.py") == resolved("app_6 = 'upstream'")


def test_the_sheet_shows_what_a_person_needs(fork):
    fork.one_file("a.go", "\tx = 1\n", "\tx = 2 \n", "\tx = '\x1b'\n").run("upstream")
    [question] = yaml.safe_load(fork.sheet.read_text())["questions"]
    assert question["conflicts"] == [
        {"line": 1, "base": "\tx = 1\n", "fork": "\tx = 2\n", "upstream": "\tx = '\\x1b'\n"}
    ]
    assert "x = 2" in question["drops"]["upstream"]
    assert "Fork work (Tester" in question["commits"]["fork"][0]
    assert question["why"]


def test_a_sheet_saved_on_windows_is_read(fork):
    conflicted(fork).run("upstream")
    filled = fork.sheet.read_text().replace("answer:  ", "answer: Fork ")
    fork.sheet.write_bytes(("\ufeff" + filled.replace("\n", "\r\n")).encode())
    assert fork.run("resume").status == 0
    assert fork.read("app.py") == resolved("app_6 = 'fork'")


def test_a_group_takes_one_answer_with_exceptions(fork):
    gone = {f"{name}.txt": lines(name) for name in "abc"}
    clean(fork, gone, {}, dict.fromkeys(gone)).run("upstream")
    sheet = yaml.safe_load(fork.sheet.read_text())
    [group] = sheet["questions"]
    group["answer"], group["files"][1]["answer"] = "delete", "keep"
    fork.sheet.write_text(yaml.safe_dump(sheet))
    assert fork.run("resume").status == 0
    assert [fork.has(name) for name in gone] == [False, True, False]
    assert fork.run("verify").status == 0


def test_another_command_does_not_lose_answers_typed_in_the_sheet(fork):
    conflicted(fork, {"old": lines("old")}, {}, {"old": None}).run("upstream")
    fork.sheet.write_text(fork.sheet.read_text().replace("answer:      # fork", "answer: fork #"))
    fork.run("answer", "old", "delete")
    assert fork.run("resume").status == 0


def test_a_dry_runs_sheet_serves_the_same_commits_only(fork, tmp_path):
    conflicted(fork).plan("--output", tmp_path)
    sheet = tmp_path / "decisions.yaml"
    sheet.write_text(sheet.read_text().replace("answer:  ", "answer: fork "))
    assert fork.run("upstream", "--decisions", sheet).status == 0
    fork.run("undo")
    fork.commit({"later": "x"})
    fork.run("upstream")
    refused = fork.run("resume", "--decisions", sheet)
    assert refused.status == 2
    assert "other commits" in refused.err


@pytest.mark.parametrize("stage", [False, True])
def test_a_hand_edit_answers_and_is_scanned(fork, stage):
    conflicted(fork).run("upstream")
    fork.write({"app.py": resolved("app_6 = 'upstream'")})
    if stage:
        fork.git("add", "app.py")
    assert "'fork'" in fork.json("resume").vetoes[0]["message"]
    assert fork.unmerged == {"app.py"}
    fork.write({"app.py": resolved("app_6 = 'fork' + 'upstream'")})
    assert fork.run("resume").status == 0
    assert fork.git("status", "--porcelain") == ""


def test_markers_keep_a_question_open(fork):
    conflicted(fork).run("upstream")
    fork.git("add", "app.py")
    assert fork.json("resume").questions == {"app.py"}
    assert "still has conflict markers" in fork.run("answer", "app.py", "edited").err


def test_an_answer_keeps_regions_that_were_resolved_by_hand(fork):
    fork.one_file("a", lines("a"), lines("a", l1="f1", l12="f2"), lines("a", l1="u1", l12="u2")).run("upstream")
    fork.write({"a": "f1 u1\n" + fork.read("a").split(">>>>>>> upstream\n", 1)[1]})
    fork.run("answer", "a", "upstream")
    assert fork.read("a") == lines("a", l1="f1 u1", l12="u2")
    assert fork.run("resume").status == 0


@pytest.mark.parametrize("choice", ["fork", "both", "upstream-file", "delete"])
@pytest.mark.parametrize("edit", ["whole file", "between the markers"])
def test_an_answer_that_would_replace_a_hand_edit_is_refused(fork, choice, edit):
    conflicted(fork).run("upstream")
    mine = "an hour of work\n" if edit == "whole file" else fork.read("app.py").replace("app_6 = 6", "app_6 = 7")
    fork.write({"app.py": mine})
    refused = fork.run("answer", "app.py", choice)
    assert (refused.status, "app.py has hand edits" in refused.err, fork.read("app.py")) == (2, True, mine)


def test_reset_saves_a_hand_edit_and_asks_again(fork):
    conflicted(fork).run("upstream")
    marked = fork.read("app.py")
    fork.write({"app.py": "an hour of work\n"})
    [remark] = fork.json("answer", "app.py", "reset").report["remarks"]
    assert fork.git("show", f"{remark.split()[-1]}:app.py") == "an hour of work"
    assert (fork.read("app.py"), fork.json("status").questions) == (marked, {"app.py"})


def test_reset_takes_back_every_file_that_the_answer_wrote(fork):
    fork.build({"a": lines("a")}, {"a": None, "ours": lines("a")}, {"a": None, "theirs": lines("a")})
    asked, before = fork.json("upstream").questions, fork.contents()
    fork.run("answer", "ours", "fork")
    assert fork.json("answer", "ours", "reset").questions == asked
    assert fork.contents() == before


@pytest.mark.parametrize(("name", "newline"), [("main.go", "\n"), ("setup.ini", "\r\n")])
def test_a_changed_answer_keeps_an_edit_elsewhere_in_the_file(fork, name, newline):
    def version(value, **more):
        return lines("a", l6=f"limit = {value}", **more).replace("\n", newline)

    fork.one_file(name, version(0), version(1), version(2)).run("upstream")
    fork.run("answer", name, "fork")
    fork.write({name: version(1, l11="mine = 1")})
    assert fork.run("answer", name, "upstream").status == 0
    assert fork.read(name) == version(2, l11="mine = 1")


def test_choices_go_to_the_right_one_of_two_like_conflicts(fork):
    fork.one_file("a", *(lines("a", l2=text, l11=text) for text in ("old", "ours", "theirs"))).run("upstream")
    fork.write({"a": "a_1 = 1\nours theirs\n" + fork.read("a").split(">>>>>>> upstream\n", 1)[1]})
    fork.run("answer", "a", "fork,upstream")
    assert fork.read("a") == lines("a", l2="ours theirs", l11="theirs")


def test_an_answer_does_not_cover_what_a_hand_resolved_conflict_drops(fork):
    versions = (lines("a", l1=f"first = {side}()", l12=f"last = {side}()") for side in ("old", "ours", "theirs"))
    fork.one_file("a.py", *versions).run("upstream")
    fork.write({"a.py": "first = theirs()\n" + fork.read("a.py").split(">>>>>>> upstream\n", 1)[1]})
    [veto] = fork.json("answer", "a.py", "upstream").vetoes
    assert "first = ours()" in veto["message"]


def test_edited_is_no_choice_for_a_conflict_that_is_open(fork):
    fork.one_file("a", lines("a"), lines("a", l1="f1", l12="f2"), lines("a", l1="u1", l12="u2")).run("upstream")
    assert fork.run("answer", "a", "edited,fork").status == 2


def test_neither_a_folders_answer_nor_the_sheets_replaces_a_hand_edit(fork):
    conflicted(fork).run("upstream")
    fork.write({"app.py": (mine := fork.read("app.py").replace("'fork'", "'mine'"))})
    assert "app.py has hand edits" in fork.run("answer", ".", "upstream-file").err
    fork.sheet.write_text(fork.sheet.read_text().replace("answer:  ", "answer: upstream "))
    assert "Clear that answer" in fork.run("resume").err
    assert fork.read("app.py") == mine


def test_the_drops_name_a_lost_removal_and_mode_beside_lost_lines(fork):
    ours = lines("a", l6="ours").replace("a_11 = 11\n", "")
    fork.one_file("run.sh", lines("a"), Executable(ours), lines("a", l6="theirs")).run("upstream")
    [question] = yaml.safe_load(fork.sheet.read_text())["questions"]
    assert question["drops"]["upstream-file"] == (
        "the fork's 1 line: `ours`, and removal of 1 line: `a_11 = 11`, and change of the file's mode"
    )


def test_an_answer_prints_the_losses_that_it_covers(fork):
    clean(fork).run("upstream", "--no-commit")
    assert "Dropped in app.py" in (said := fork.run("answer", "app.py", "upstream-file").out)
    assert "fork_clean = 1" in said


def test_an_edit_saved_while_an_answer_is_scanned_is_not_overwritten(fork):
    conflicted(fork).run("upstream")

    def save_in_editor(stage):
        if stage == "Scanning the result":
            fork.write({"app.py": "saved meanwhile\n"})

    with pytest.raises(MergeError, match="changed meanwhile"):
        take_steps(Session(open_repo(fork.path), None, save_in_editor), answering(["app.py"], "fork", ""))
    assert fork.read("app.py") == "saved meanwhile\n"


def test_the_ledger_records_that_an_overruling_was_taken_back(fork):
    clean(fork).run("upstream", "--no-commit")
    for choice in ("upstream-file", "reset"):
        fork.run("answer", "app.py", choice)
    fork.run("resume")
    assert '"reset"' in fork.run("log", "--json", fork.head).out


def test_git_rm_answers_a_deletion(fork):
    clean(fork, {"old": lines("old")}, {"old": lines("old", l1="ours")}, {"old": None}).run("upstream")
    fork.git("rm", "-q", "old")
    assert fork.run("resume").status == 0
    assert not fork.has("old")


def test_staging_everything_does_not_bring_a_deleted_file_back(fork):
    clean(fork, {"old": lines("old")}, {"old": None}, {"old": lines("old", l1="theirs")}).run("upstream")
    fork.git("add", "-A")
    assert [veto["path"] for veto in fork.json("resume").vetoes] == ["old"]


def test_recommendations_are_taken_only_where_there_is_one(fork):
    conflicted(fork, {"old": lines("old")}, {}, {"old": None}).run("upstream")
    assert fork.json("resume", "--accept-recommended").questions == {"app.py"}
    assert not fork.has("old")


def test_standing_answers_settle_and_verify(fork):
    config = "paths: [{match: '*', answer: delete}, {match: app.py, answer: fork}, {match: '*.md', answer: fork-file}]"
    conflicted(
        fork,
        {"old": lines("old"), "a.md": lines("a")},
        {CONFIG_PATH: config, "a.md": lines("a", l1="ours")},
        {"old": None, "a.md": lines("a", l12="theirs"), "new": "n"},
    )
    assert fork.run("upstream").status == 0
    assert (fork.has("old"), fork.has("new"), fork.read("a.md")) == (False, True, lines("a", l1="ours"))
    fork.git("commit", "--amend", "-m", "No trailers")
    assert fork.run("verify").status == 0


def test_answers_take_a_path_from_a_subfolder_a_folder_or_a_group(fork):
    gone = {name: lines(name) for name in ("a/1", "a/2", "b/3", "c/4", "c/5")}
    clean(fork, gone, {}, dict.fromkeys(gone)).run("upstream")
    fork.run("answer", "3", "keep", folder="b")
    assert fork.json("answer", "a/", "delete").questions == {"c/4", "c/5"}
    assert fork.json("answer", "deleted-by-upstream", "delete").questions == set()
    assert fork.has("b/3")


def test_a_wrong_answer_is_refused(fork):
    conflicted(fork).run("upstream")
    assert "Choose from: fork, upstream" in fork.run("answer", "app.py", "keep").err
    assert "no question is open" in fork.run("answer", "nothing.py", "fork").err
    assert fork.unmerged == {"app.py"}


def test_a_waiver_needs_a_reason_and_travels(fork, tmp_path):
    clean(fork, {"a": "keep\n"}, {CONFIG_PATH: "config_retention: [{path: a, lines: [keep]}]"}, {"a": "other\n"})
    [veto] = fork.plan().vetoes
    assert fork.json("upstream").vetoes == [veto]
    assert fork.git("commit", "-m", "around", check=False).returncode
    assert fork.run("waive", veto["id"], "--reason", " ").status == 2
    assert fork.run("waive", veto["id"], "--reason", "not needed\nany more").status == 0
    assert fork.run("resume").status == 0
    fork.git("clone", "-q", ".", tmp_path / "clone")
    result = Fork(tmp_path / "clone").json("verify")
    assert (result.status, [finding["waived"] for finding in result.report["findings"]]) == (0, [True])


@pytest.mark.parametrize("line", ["Run tool.sh", "Run “tool.sh”", "先に、tool.sh"])
def test_a_deletion_is_not_recommended_whatever_marks_surround_the_forks_mention(fork, line):
    fork.build({"tool.sh": "echo\n"}, {"notes.md": line}, {"tool.sh": None})
    assert fork.plan().files["tool.sh"]["recommended"] is None


@pytest.mark.parametrize("name", ["app.py", "app.toml"])
@pytest.mark.parametrize("remover", ["fork", "upstream"])
def test_an_answer_does_not_cover_a_conflict_that_was_resolved_by_hand(fork, name, remover):
    sides = {side: lines("app", 30, l5="app_5 = 500", l25=f"app_25 = {side!r}") for side in ("fork", "upstream")}
    sides[remover] = sides[remover].replace("app_5 = 500\n", "")
    fork.one_file(name, lines("app", 30), sides["fork"], sides["upstream"]).run("upstream")
    fork.write({name: re.sub(r"(?s)<{7}.*?>{7}.*?\n", "app_5 = 500\n", fork.read(name), count=1)})
    fork.run("answer", name, "fork")
    [veto] = fork.json("resume").vetoes
    assert "app_5" in veto["message"]
    fork.run("waive", veto["id"], "--reason", "Still needed")
    assert fork.run("resume").status == 0
    assert fork.run("verify").status == 0
