"""The review page's editor, and the text that it has not saved yet."""

import re

from page_steps import click, commit, editing, notice, opened, retype, save_held_back, saved, two_conflicts, typed
from playwright.sync_api import expect
from support import conflicted, lines, resolved

from merge_system.text.editing import combine


def test_an_edit_is_scanned_and_keeps_the_bytes_of_other_lines(fork, visit):
    def version(value):
        return (b"\xef\xbb\xbf# caf\xe9\n" + lines("x", l6=f"x_6 = {value}").encode()).replace(b"\n", b"\r\n")

    fork.one_file("x.py", version("f(0)"), version("fork(1)"), version("up(2)")).run("upstream")
    page, process = visit(fork, "ui")
    for old_lines, value, verdict in ((7, "up(2)", "New veto"), (1, "up(2) + fork(1)", "nothing new")):
        opened(page, "x.py")
        editing(page)
        retype(page, 7, old_lines, f"x_6 = {value}")
        page.keyboard.press("Control+Enter")
        expect(page.locator("#notice")).to_contain_text(verdict)
        expect(page.get_by_label("The result")).to_have_count(0)
    commit(page, process)
    assert (fork.path / "x.py").read_bytes() == version("up(2) + fork(1)")


def test_text_typed_beside_an_outside_edit_is_combined_with_it(fork, visit):
    conflicted(fork).run("upstream")
    page, process = visit(fork, "ui")
    opened(page, "app.py")
    editor = editing(page)
    retype(page, 6, 7, "app_6 = 'fork' + 'upstream'")
    outside = fork.read("app.py") + "# from the editor\n"
    fork.write({"app.py": outside})
    click(page, "Save and scan")
    notice(page, "has changed since you opened it")
    assert fork.read("app.py") == outside
    click(page, "Bring those changes into my text")
    both = resolved("app_6 = 'fork' + 'upstream'") + "# from the editor\n"
    expect(editor).to_have_value(both)
    saved(page)
    commit(page, process)
    assert fork.read("app.py") == both


def test_edits_of_the_same_line_are_combined_between_markers():
    assert combine("a\n", "typed\n", "saved\n").splitlines()[:2] == ["<<<<<<< typed here", "typed"]
    assert "=======\nsaved\n>>>>>>> on disk" in combine("a\n", "typed\n", "saved\n")


def test_an_edit_begun_from_some_choices_has_them_and_the_earlier_edits(fork, visit):
    two_conflicts(fork)
    fork.write({"two.py": "# note\n" + fork.read("two.py")})
    page, _ = visit(fork, "ui")
    opened(page, "two.py")
    click(page, "Choose for each conflict")
    expect(page.locator(".conflict")).to_have_count(2)
    page.keyboard.press("u")
    text = editing(page).input_value()
    assert (text.startswith("# note"), "two_5 = 'fork'" in text, text.count("<<<<<<<")) == (True, False, 1)
    retype(page, 26, 7, "two_25 = 'fork' + 'up'")
    saved(page)
    expect(page.locator(".conflict")).to_have_count(0)
    assert fork.read("two.py") == "# note\n" + lines("two", 30, l5="two_5 = 'up'", l25="two_25 = 'fork' + 'up'")


def test_a_held_key_that_opens_the_editor_types_nothing(fork, visit):
    conflicted(fork).run("upstream")
    page, _ = visit(fork, "ui")
    opened(page, "app.py")
    page.keyboard.down("e")
    expect(page.get_by_label("The result")).to_be_focused()
    page.keyboard.down("e")
    expect(page.get_by_label("The result")).to_have_value(fork.read("app.py"))


def test_unsaved_text_outlives_its_tab_and_the_server_and_holds_the_commit(fork, visit):
    conflicted(fork).run("upstream")
    fork.run("answer", "app.py", "fork")
    page, process = visit(fork, "ui")
    click(page, "Answered")
    opened(page, "app.py")
    editor = editing(page)
    typed(page, 1, 0, "# a full note")
    text = "# a full note\n" + resolved("app_6 = 'fork'")
    page.locator("#top .title").click()
    click(page, "Commit the merge")
    notice(page, "unsaved text for app.py")
    expect(editor).to_have_value(text)
    page.reload()
    expect(editor).to_have_value(text)
    page.close()
    process.terminate()
    process.wait()

    page, process = visit(fork, "ui")
    expect(page.get_by_label("The result")).to_have_value(text)
    page.get_by_label("The result").click()
    saved(page)
    commit(page, process)
    assert fork.read("app.py") == text


def test_unsaved_text_holds_a_commit_in_the_terminal_and_an_abort_saves_it(fork, visit):
    conflicted(fork).run("upstream")
    page, _ = visit(fork, "ui")
    opened(page, "app.py")
    editing(page)
    typed(page, 1, 0, "# a full note")
    fork.run("answer", "app.py", "fork")
    for command, status in (("status", 0), ("resume", 1)):
        done = fork.run(command)
        assert (done.status, done.out.count("unsaved text for app.py")) == (status, 1)
    fork.run("hook", "install")
    assert b"unsaved text" in fork.git("commit", "--no-edit", check=False).stderr
    assert len(fork.parents) == 1
    assert fork.git("show", fork.json("abort").report["saved"][-1] + ":app.py").startswith("# a full note\n")
    fork.run("upstream")
    fork.run("answer", "app.py", "fork")
    assert fork.run("resume").status == 0


def test_the_tab_key_indents_and_never_leads_typing_to_a_button(fork, visit):
    conflicted(fork).run("upstream")
    page, _ = visit(fork, "ui")
    opened(page, "app.py")
    editor = editing(page)
    retype(page, 1, 0, "if mine:")
    for key in ("Tab", "Tab", "Shift+Tab"):
        page.keyboard.press(key)
    page.keyboard.type("return a or b\n")
    expect(editor).to_have_value(re.compile("^if mine:\\n\\t\\treturn a or b\\nfork_clean"))
    page.keyboard.press("Escape")
    expect(editor).not_to_be_focused()


def test_another_tab_cannot_answer_over_unsaved_text(fork, visit):
    conflicted(fork).run("upstream")
    page, _ = visit(fork, "ui")
    other = page.context.new_page()
    other.goto(page.url)
    opened(other, "app.py")
    opened(page, "app.py")
    editing(page)
    typed(page, 1, 0, "# first tab")
    click(other, "Fork's side")
    notice(other, "unsaved text for app.py")
    assert fork.unmerged == {"app.py"}

    opened(other, "app.py")
    other.get_by_label("The result").click()
    typed(other, 1, 1, "# second tab")
    typed(page, 2, 0, "# goes on")
    page.reload()
    expect(page.get_by_label("The result")).to_have_count(2)
    texts = {editor.input_value().partition("fork_clean")[0] for editor in page.get_by_label("The result").all()}
    assert texts == {"# first tab\n# goes on\n", "# second tab\n"}


def test_what_is_typed_during_a_save_stays_in_the_editor(fork, visit):
    conflicted(fork).run("upstream")
    page, _ = visit(fork, "ui")
    opened(page, "app.py")
    editor = editing(page)
    retype(page, 1, 0, "# one")
    held = save_held_back(page)
    page.keyboard.type("# two\n")
    with page.expect_response("**/api/combine"):
        held[0].continue_()
    expect(page.locator("header .chip", has_text="edited by hand")).to_be_visible()
    expect(editor).to_be_focused()
    saved(page)
    assert fork.read("app.py").startswith("# one\n# two\nfork_clean")


def test_a_save_that_is_asked_for_during_another_follows_it(fork, visit):
    conflicted(fork).run("upstream")
    page, _ = visit(fork, "ui")
    opened(page, "app.py")
    editing(page)
    retype(page, 1, 0, "# one")
    held = save_held_back(page)
    page.keyboard.type("# two\n")
    page.keyboard.press("Control+Enter")
    held[0].continue_()
    expect(page.get_by_label("The result")).to_have_count(0)
    assert fork.read("app.py").startswith("# one\n# two\nfork_clean")


def test_discarding_text_asks_first_and_a_reason_outlives_a_reload(fork, visit):
    conflicted(fork).run("upstream")
    page, _ = visit(fork, "ui")
    opened(page, "app.py")
    page.get_by_label("Reason for the answer").click()
    page.keyboard.type("the proxy is slow")
    page.keyboard.press("Escape")
    editing(page)
    typed(page, 1, 0, "# never mind")
    page.get_by_role("button", name="Discard", exact=True).dblclick()
    click(page, "Yes, discard")
    expect(page.get_by_label("Reason for the answer")).to_be_visible()
    page.reload()
    expect(page.get_by_label("Reason for the answer")).to_have_value("the proxy is slow")
