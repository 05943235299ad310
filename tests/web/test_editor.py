"""Choosing and typing in the review page's result, and the work that is not saved yet."""

import json
import re

from page_steps import (
    click,
    commit,
    editing,
    notice,
    opened,
    release,
    retype,
    save_held_back,
    saved,
    two_conflicts,
    typed,
)
from playwright.sync_api import expect
from support import conflicted, lines, resolved

from merge_system.text.editing import combine


def three(first, second, third, **more):
    return lines("x", 40, l5=f"x_5 = {first}", l15=f"x_15 = {second}", l25=f"x_25 = {third}", **more)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def expect_states(page, *states):
    expect(page.locator(".strip button")).to_have_count(len(states))
    for button, state in zip(page.locator(".strip button").all(), states, strict=True):
        expect(button).to_have_attribute("aria-label", re.compile(f": {state}$"))


def test_picks_and_typing_mix_and_only_the_picks_cover_their_losses(fork, visit):
    fork.one_file("x.py", lines("x", 40), three("fa()", "fb()", "fc()"), three("ua()", "ub()", "uc()")).run("upstream")
    page, process = visit(fork, "ui")
    page.set_viewport_size({"width": 800, "height": 900})
    opened(page, "x.py")
    result = page.get_by_label("The result")
    page.keyboard.press("f")
    expect(page.get_by_label("Upstream text")).to_contain_text("x_15 = ub()")
    editing(page)
    page.keyboard.type("x_15 = ub()")
    press(page, "Control+Enter")
    expect(page.locator(".workbench .status")).to_contain_text("1 conflict is still open")
    press(page, "Escape", "u", "p", "p", "b", "Control+z")
    expect(result).to_have_value(three("fa()", "ub()", "uc()"))
    press(page, "Control+z", "Control+z")
    expect_states(page, "Fork", "Open", "Open")
    press(page, "Control+Shift+Z", "Control+y", "p", "p", "u", "e")
    typed(page, 1, 1, "x_1 = 'outside'")
    page.reload()
    expect(result).to_have_value(three("ua()", "ub()", "uc()", l1="x_1 = 'outside'"))
    expect_states(page, "Upstream", "Typed", "Upstream")
    assert page.locator("#main").evaluate("main => main.scrollWidth <= main.clientWidth")

    saved(page)
    assert [veto["line"] for veto in fork.json("status").vetoes] == [15]
    page.reload()
    expect(page.locator(".answer")).to_contain_text("upstream, edited, upstream")
    expect_states(page, "Upstream", "Typed", "Upstream")
    expect(page.locator(".workbench h2")).to_have_text("Conflict 2 of 3")
    press(page, "e", "End")
    page.keyboard.type(" + fb()")
    saved(page)
    commit(page, process)
    assert fork.read("x.py") == three("ua()", "ub() + fb()", "uc()", l1="x_1 = 'outside'")
    assert fork.run("verify").status == 0


def test_a_settled_file_is_overruled_in_one_hunk_and_that_is_taken_back(fork, visit):
    fork.one_file("x.py", lines("x", 40), lines("x", 40, l5="mine()"), lines("x", 40, l15="one()", l25="two()"))
    fork.run("upstream", "--no-commit")
    merged = fork.read("x.py")
    page, process = visit(fork, "ui")
    page.get_by_label("Search").fill("x.py")
    opened(page, "x.py")
    page.locator("#main").focus()
    click(page, "Overrule")
    press(page, "n", "f")
    expect(page.locator(".side .dropped")).to_contain_text("one()")
    saved(page)
    assert fork.read("x.py") == lines("x", 40, l5="mine()", l25="two()")
    page.get_by_role("button", name="As merged", exact=True).click()
    saved(page)
    expect(page.locator(".answer")).to_have_count(0)
    assert fork.read("x.py") == merged

    press(page, "n", "f")
    saved(page)
    page.reload()
    expect_states(page, "As merged", "As merged", "Fork")
    commit(page, process)
    assert fork.read("x.py") == lines("x", 40, l5="mine()", l15="one()")
    assert fork.run("verify").status == 0


def test_a_long_conflict_shows_what_each_side_changed(fork, visit):
    upstream = lines("x", 40, l30="x_30 = new()").replace(lines("x", 40).splitlines(keepends=True)[14], "")
    base = {"x.py": lines("x", 40), "wide.py": "old\n"}
    wide = "a long line " * 20
    fork.build(base, {"x.py": "rewritten()\n", "wide.py": f"{wide}\n"}, {"x.py": upstream, "wide.py": "new\n"})
    fork.run("upstream")
    page, _ = visit(fork, "ui")
    page.set_viewport_size({"width": 1440, "height": 1400})
    opened(page, "x.py")
    side = page.get_by_label("Upstream text")
    expect(side.locator(".line.upstream")).to_be_in_viewport()
    # The removal of line 15 ends a fold too.
    expect(side.locator(".fold")).to_have_count(3)
    expect(side.get_by_text("x_16")).to_be_visible()
    expect(side.get_by_text("x_8")).to_be_hidden()
    side.locator(".fold").first.click()
    expect(side.get_by_text("x_8")).to_be_visible()

    opened(page, "wide.py")
    expect(page.get_by_label("Fork text").locator(".line")).to_be_in_viewport(ratio=0.95)


def test_an_edit_is_scanned_and_keeps_the_bytes_of_other_lines(fork, visit):
    def version(value):
        return (b"\xef\xbb\xbf# caf\xe9\n" + lines("x", l6=f"x_6 = {value}").encode()).replace(b"\n", b"\r\n")

    fork.one_file("x.py", version("f(0)"), version("fork(1)"), version("up(2)")).run("upstream")
    page, process = visit(fork, "ui")
    for old_lines, value, verdict in ((7, "up(2)", "New veto"), (1, "up(2) + fork(1)", "Saved")):
        opened(page, "x.py")
        editing(page)
        retype(page, 7, old_lines, f"x_6 = {value}")
        page.keyboard.press("Control+Enter")
        expect(page.locator("#notice")).to_contain_text(verdict)
        expect(page.locator(".workbench .status")).to_have_text("As in your files.")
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


def test_text_that_the_first_release_kept_opens_with_its_picks(fork, visit):
    two_conflicts(fork)
    on_disk = fork.read("two.py")
    text = re.sub("<{7}.*?>{7} upstream", "two_5 = 'up'", on_disk, count=1, flags=re.S)
    seen = f"{fork.git('hash-object', 'two.py')} "
    name = f"{fork.git('rev-parse', 'HEAD')[:10]}-{fork.git('rev-parse', 'MERGE_HEAD')[:10]}-0.json"
    stored = {"path": "two.py", "show": "upstream,", "seen": seen, "on_disk": on_disk, "text": f"# note\n{text}"}
    fork.write({f".git/merge-system/unsaved/{name}": json.dumps(stored)})
    page, _ = visit(fork, "ui")
    expect(page.get_by_label("The result")).to_have_value(f"# note\n{text}")
    expect_states(page, "Upstream", "Open")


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
    expect(editor).to_have_value(re.compile("^if mine:\\n\\treturn a or b\\nfork_clean"))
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
    result = page.get_by_label("The result")
    first = result.input_value()
    click(page, "Show the other")
    expect(result).not_to_have_value(first)
    texts = {text.partition("fork_clean")[0] for text in (first, result.input_value())}
    assert texts == {"# first tab\n# goes on\n", "# second tab\n"}


def test_what_is_typed_during_a_save_stays_and_a_second_save_follows_the_first(fork, visit):
    conflicted(fork).run("upstream")
    page, _ = visit(fork, "ui")
    opened(page, "app.py")
    editor = editing(page)
    press(page, "Alt+f")
    retype(page, 1, 0, "# one")
    expect(page.locator("#queue")).to_contain_text("Unsaved text")
    save_held_back(page)
    expect(page.locator("#queue .chip")).to_have_text(["saving"])
    page.keyboard.type("# two\n")
    release(page)
    expect(page.locator(".workbench .status")).to_contain_text("not yet written")
    expect(editor).to_be_focused()
    assert fork.read("app.py").startswith("# one\nfork_clean")
    notice(page, "Dropped:")
    expect(page.locator("#notice")).to_have_class("warn")

    save_held_back(page)
    page.keyboard.type("# three\n")
    page.keyboard.press("Control+Enter")
    release(page)
    expect(page.locator(".workbench .status")).to_have_text("As in your files.")
    assert fork.read("app.py") == "# one\n# two\n# three\n" + resolved("app_6 = 'fork'")
    expect(page.locator("#notice")).not_to_contain_text("Dropped:")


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
    expect(page.get_by_label("The result")).to_have_value(fork.read("app.py"))
    page.reload()
    expect(page.get_by_label("Reason for the answer")).to_have_value("the proxy is slow")
