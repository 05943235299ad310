"""The review page, in a real browser, and its server's guards."""

import http.client
import json
import re
from urllib.parse import urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect
from support import clean, conflicted, gated, lines, resolved

from merge_system.commands.open_merge import OpenMerge
from merge_system.commands.session import Session
from merge_system.decide.advised import with_advice
from merge_system.decide.decisions import Decisions, file_state
from merge_system.decide.model_advice import Advice
from merge_system.decide.review import review_plan
from merge_system.errors import MergeError
from merge_system.git.repo import open_repo
from merge_system.system.progress import quiet
from merge_system.text.editing import combine, shown_lines
from merge_system.web.columns import Columns
from merge_system.web.views import file_view

expect.set_options(timeout=60_000)


def twice(first, second):
    return lines("two", 30, l5=f"two_5 = {first!r}", l25=f"two_25 = {second!r}")


def opened(page, name):
    page.locator("#queue .item", has_text=name).first.click()
    expect(page.locator("h1")).to_contain_text(name)
    expect(page.locator("#main.loading")).to_have_count(0)


def editing(page):
    page.keyboard.press("e")
    editor = page.get_by_label("The result")
    expect(editor).to_be_focused()
    return editor


def retype(page, line, old_lines, text):
    """Types `text` over `old_lines` lines of the editor, from `line` on."""
    page.keyboard.press("Control+Home")
    for key in ["ArrowDown"] * (line - 1) + ["Shift+ArrowDown"] * old_lines:
        page.keyboard.press(key)
    page.keyboard.type(f"{text}\n")


def typed(page, line, old_lines, text):
    """As `retype`, and waits until the server keeps all of it."""
    retype(page, line, old_lines, text)
    page.evaluate("import('/static/editor.js').then((editor) => editor.keepAll()).then(() => {})")


def save_held_back(page):
    """Starts a save, and returns a list that gets its request, which waits until it is continued."""
    held = []
    page.route("**/api/act", lambda route: held.append(route), times=1)
    with page.expect_request("**/api/act"):
        page.keyboard.press("Control+Enter")
    return held


def saved(page):
    page.keyboard.press("Control+Enter")
    expect(page.get_by_label("The result")).to_have_count(0)
    expect(page.locator("header .chip", has_text="edited by hand")).to_be_visible()


def click(page, name):
    page.get_by_role("button", name=name).click()


def notice(page, text):
    expect(page.locator("#notice")).to_contain_text(text)


def test_lost_lines_and_choices_are_shown_and_a_commit_is_waived_at_once(fork, visit):
    base = {"a.py": lines("a"), "b.js": lines("b")}
    conflicted(fork, base)
    fork.commit({name: text + "first()\nshow('<img src=x>')\n" for name, text in base.items()}, "Feature")
    fork.run("upstream")
    fork.write({**base, "app.py": resolved("app_6 = 'fork'")})
    fork.git("add", "-A")
    page, _ = visit(fork, "ui")
    opened(page, "a.py")
    expect(page.locator(".finding .quote")).to_have_text("first()\nshow('<img src=x>')")
    click(page, "Waive this commit's 2 vetoes in 2 files")
    page.get_by_label("Reason for waiving").first.click()
    page.keyboard.type("not needed\n")
    expect(page.locator(".finding", has_text="Waived: not needed")).to_be_visible()
    assert fork.json("status").vetoes == []
    page.locator("#queue").get_by_text("Choices").click()
    opened(page, "app.py")
    expect(page.locator(".finding", has_text="gave way")).to_contain_text("Chosen by a person")


def test_a_repair_is_shown_made_and_undone(fork, visit):
    lib, stale = "def %s(to):\n    return deliver(to)\n", "import lib\nlib.send(1)\n"
    clean(fork, {"lib.py": lib % "send"}, {"own.py": stale}, {"lib.py": lib % "post"}).run("upstream")
    page, _ = visit(fork, "ui")
    opened(page, "own.py")
    expect(page.locator(".patch .added").last).to_have_text("+lib.post(1)")
    page.get_by_role("button", name="Repair", exact=True).click()
    expect(page.get_by_role("button", name="Undo the repair")).to_be_visible()
    assert fork.read("own.py") == "import lib\nlib.post(1)\n"
    click(page, "Undo the repair")
    expect(page.get_by_role("button", name="Repair", exact=True)).to_be_visible()
    assert fork.read("own.py") == stale


def two_conflicts(fork):
    fork.one_file("two.py", lines("two", 30), twice("fork", "fork"), twice("up", "up")).run("upstream")


def alike(fork, names=("a.go", "b.rb", "c.txt")):
    """Files with the same conflict, and a change of the fork's that is each file's own."""
    fork.build(
        {name: lines(name[0], l6="limit = 0") for name in names},
        {name: lines(name[0], l1=f"{name[0]}_own = 1", l6="limit = 1") for name in names},
        {name: lines(name[0], l6="limit = 2") for name in names},
    ).run("upstream")


def commit(page, process):
    page.get_by_role("button", name="Commit the merge").click()
    expect(page.locator("h1")).to_contain_text("Committed as")
    assert process.wait() == 0


def test_a_conflicted_merge_goes_from_the_first_page_to_its_commit(fork, visit):
    old = {"old/a.txt": "a\n", "old/b.txt": "b\n"}
    lib = "def total(items):\n    return sum(items)\n"
    conflicted(
        fork,
        {"two.py": lines("two", 30), "lib.py": lib, **old},
        {"two.py": twice("fork", "fork"), "corp.py": "from lib import total\n\ntotal([1])\n"},
        {"two.py": twice("up", "up"), "lib.py": lib.replace("(items):", "(items, tax):"), **dict.fromkeys(old)},
    )
    page, process = visit(fork, "ui", "upstream")
    page.locator(".tile > button > span", has_text="old/").click()
    expect(page.locator(".trail")).to_contain_text("2 files")
    assert not fork.unmerged
    page.get_by_role("button", name="Begin the merge").click()
    expect(page.get_by_role("button", name="Commit the merge")).to_be_disabled()

    opened(page, "two.py")
    expect(page.locator(".commits")).to_contain_text("Upstream work")
    page.keyboard.press("f")
    expect(page.locator(".conflict.picked")).to_contain_text("two_5 = 'fork'")
    page.keyboard.press("u")
    expect(page.locator("#notice")).to_contain_text("Dropped:")
    assert fork.read("two.py") == twice("fork", "up")

    opened(page, "app.py")
    page.get_by_label("Reason for the answer").click()
    page.keyboard.type("agreed")
    page.get_by_role("button", name="Upstream's side").click()
    expect(page.locator("#notice")).to_contain_text("app_6 = 'fork'")

    page.keyboard.type("/old/")
    expect(page.locator("#queue .item")).to_have_count(2)
    opened(page, "a.txt")
    page.keyboard.press("g")
    expect(page.locator(".drops tr")).to_have_count(2)
    page.keyboard.press("a")
    expect(page.locator("#notice")).to_contain_text("2 files")
    page.keyboard.press("/")
    page.keyboard.press("Backspace")

    opened(page, "corp.py")
    expect(page.locator(".finding")).to_contain_text("does not pass tax")
    page.keyboard.press("w")
    page.keyboard.type("fixed next")
    page.keyboard.press("Enter")
    commit(page, process)
    assert len(fork.parents) == 2
    assert (fork.read("app.py"), fork.has("old/b.txt")) == (resolved("app_6 = 'upstream'"), False)
    assert all(said in fork.git("log", "-1") for said in ("agreed", "fixed next", "fork,upstream"))
    assert fork.run("verify").status == 0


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


@pytest.mark.parametrize("where", ["page", "outside"])
def test_choosing_for_each_conflict_keeps_one_that_was_resolved_by_hand(fork, visit, where):
    two_conflicts(fork)
    page, process = visit(fork, "ui")
    opened(page, "two.py")
    if where == "page":
        editing(page)
        retype(page, 5, 7, "two_5 = 'fork' + 'up'")
        saved(page)
    else:
        fork.write(
            {
                "two.py": re.sub(
                    "<{7}.*?>{7} upstream", "two_5 = 'fork' + 'up'", fork.read("two.py"), count=1, flags=re.S
                )
            }
        )
        page.reload()
    click(page, "Choose for each conflict")
    expect(page.locator(".conflict")).to_have_count(1)
    page.keyboard.press("u")
    commit(page, process)
    assert fork.read("two.py") == lines("two", 30, l5="two_5 = 'fork' + 'up'", l25="two_25 = 'up'")
    assert fork.run("verify").status == 0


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


def test_a_changed_answer_keeps_hand_edits_until_they_are_set_aside(fork, visit):
    conflicted(fork).run("upstream")
    mine = resolved("app_6 = 'fork' + 'upstream'")
    fork.write({"app.py": mine})
    page, _ = visit(fork, "ui")
    click(page, "Answered")
    opened(page, "app.py")
    expect(page.get_by_role("button", name="Fork's side")).to_be_disabled()
    page.keyboard.press("1")
    notice(page, "this answer would replace")
    page.get_by_role("button", name="Set my edits aside").dblclick()
    assert fork.read("app.py") == mine
    click(page, "Yes, keep a copy")
    notice(page, "git show")
    copy = re.search(r"refs/[\w/-]+", page.locator("#notice div").inner_text())[0]
    assert (fork.git("show", f"{copy}:app.py"), fork.unmerged) == (mine.strip(), {"app.py"})


def test_an_answer_is_refused_where_the_file_changed_since_it_was_shown(fork, visit):
    conflicted(fork).run("upstream")
    page, _ = visit(fork, "ui")
    opened(page, "app.py")
    fork.run("answer", "app.py", "fork")
    click(page, "Upstream's side")
    notice(page, "has changed since you opened it")
    assert fork.read("app.py") == resolved("app_6 = 'fork'")


def test_a_group_answer_lists_each_files_drops_and_leaves_an_edited_file_out(fork, visit):
    alike(fork)
    begun = fork.read("b.rb").replace("limit = 1", "limit = 3")
    fork.write({"b.rb": begun})
    page, _ = visit(fork, "ui")
    opened(page, "a.go")
    page.keyboard.press("g")
    expect(page.locator(".drops tr", has_text="c.txt")).to_contain_text("c_own = 1")
    expect(page.locator(".drops tr", has_text="b.rb")).to_contain_text("left out")
    click(page, "Upstream's whole file")
    notice(page, "Dropped:")
    assert (fork.read("b.rb"), fork.unmerged) == (begun, {"b.rb"})


@pytest.mark.parametrize("gesture", ["double click", "two clicks", "key twice", "held key"])
def test_one_gesture_answers_one_file(fork, visit, gesture):
    alike(fork)
    page, _ = visit(fork, "ui")
    page.clock.set_fixed_time(1_000)
    opened(page, "a.go")
    page.get_by_role("button", name="Fork's side").hover()
    if "click" in gesture:
        page.mouse.down()
        page.mouse.up()
    else:
        page.keyboard.down("1")
    expect(page.locator("h1")).to_have_text("b.rb")
    if gesture in ("double click", "held key"):
        page.clock.set_fixed_time(2_000)
    if gesture == "key twice":
        page.keyboard.up("1")
    if "click" in gesture:
        clicks = 2 if gesture == "double click" else 1
        page.mouse.down(click_count=clicks)
        page.mouse.up(click_count=clicks)
    else:
        page.keyboard.down("1")
    # Answers are sent in order, so this one shows that no other is on its way.
    opened(page, "c.txt")
    page.keyboard.press("2")
    notice(page, "c.txt")
    assert fork.unmerged == {"b.rb"}


def test_a_held_key_that_opens_the_editor_types_nothing(fork, visit):
    conflicted(fork).run("upstream")
    page, _ = visit(fork, "ui")
    opened(page, "app.py")
    page.keyboard.down("e")
    expect(page.get_by_label("The result")).to_be_focused()
    page.keyboard.down("e")
    expect(page.get_by_label("The result")).to_have_value(fork.read("app.py"))


def test_recommendations_are_listed_before_they_are_taken(fork, visit):
    conflicted(fork, {"old.txt": lines("old")}, {"old.txt": None}, {"old.txt": lines("old", l1="fixed")}).run(
        "upstream"
    )
    page, _ = visit(fork, "ui")
    page.get_by_role("button", name="Take 1 recommendation").dblclick()
    expect(page.locator(".drops")).to_contain_text("fixed")
    assert "old.txt" in fork.unmerged
    click(page, "Yes, answer 1 file")
    notice(page, "old.txt")
    assert fork.unmerged == {"app.py"}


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


def test_a_file_that_loads_late_leaves_the_focus_in_the_search(fork, visit):
    conflicted(fork).run("upstream")
    page, _ = visit(fork, "ui")
    held = []
    page.route(re.compile("/file$"), lambda route: held.append(route))
    with page.expect_request(re.compile("/file$")):
        page.locator("#queue .item", has_text="app.py").first.click()
    page.get_by_label("Search").click()
    held[0].continue_()
    expect(page.locator("h1")).to_contain_text("app.py")
    page.keyboard.type("app_1")
    expect(page.get_by_label("Search")).to_have_value("app_1")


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


def test_overruling_a_merged_file_lists_its_drops_and_can_be_taken_back(fork, visit):
    clean(fork).run("upstream", "--no-commit")
    merged = fork.read("app.py")
    page, process = visit(fork, "ui")
    page.get_by_label("Search").click()
    page.keyboard.type("app.py")
    opened(page, "app.py")
    expect(page.get_by_role("button", name="Upstream's whole file")).to_contain_text("fork_clean = 1")
    click(page, "Upstream's whole file")
    notice(page, "Dropped:")
    opened(page, "app.py")
    click(page, "Take the answer back")
    notice(page, "as the merge left it")
    commit(page, process)
    assert (fork.read("app.py"), "upstream-file" in fork.git("log", "-1")) == (merged, False)


def test_a_gates_veto_holds_the_commit(fork, visit):
    conflicted(fork, ours=gated({"name": "g", "command": "! grep \"'upstream'\" app.py"})).run("upstream")
    page, process = visit(fork, "ui")
    opened(page, "app.py")
    page.keyboard.press("u")
    expect(page.locator("#notice")).to_contain_text("gate g")
    page.get_by_role("button", name="Check again and commit").click()
    page.keyboard.press("z")
    page.get_by_role("button", name="Fork's side").click()
    commit(page, process)
    assert fork.read("app.py") == resolved("app_6 = 'fork'")


def test_markup_and_escapes_stay_text(fork, visit):
    attack = "<img src=x onerror=alert(1)>\x1b[31m"
    name = f"{attack}\udcff.txt"
    fork.build({name: "a\n"}, {name: f"</code><script>alert(1)</script>{attack}\n"}, {})
    fork.commit_upstream({name: "b\n"}, attack)
    fork.run("upstream")
    page, process = visit(fork, "ui")
    shown = "<img src=x onerror=alert(1)>\\x1b[31m"
    opened(page, shown)
    for part in (".commits", ".row.changed", "#queue"):
        expect(page.locator(part)).to_contain_text(shown)
    page.keyboard.press("f")
    expect(page.locator("#notice")).to_contain_text(shown)
    assert page.locator("#main img, #queue img, #notice img, body script").count() == 0
    commit(page, process)


def test_the_server_needs_its_token_its_host_and_its_origin(fork):
    conflicted(fork).run("upstream")
    process, url = fork.serve("ui")
    address = urlsplit(url)
    token = {"X-Token": address.query.removeprefix("token=")}

    def status(path, headers, body=None):
        connection = http.client.HTTPConnection(address.netloc)
        connection.request("POST" if body else "GET", path, body, headers)
        return connection.getresponse().status

    review = OpenMerge.of_open_run(Session(open_repo(fork.path), None, quiet)).review
    seen = {"app.py": file_state(review.plan, review.decisions, "app.py")}
    answer = json.dumps([{"type": "answer", "seen": seen, "choice": "fork"}])
    try:
        assert address.hostname == "127.0.0.1"
        assert [status(path, {}) for path in ("/", "/?token=wrong", "/?launch=", f"/?{address.query}")] == [403] * 3 + [
            200
        ]
        for headers in ({}, token | {"Origin": "http://example.test"}, token | {"Host": "example.test"}):
            assert status("/api/act", headers, answer) == 403
        assert status("/api/act", token, "{") == status("/api/act", token, '[{"type": "x"}]') == 400
        text = {"path": "../x", "show": "", "seen": "deleted ", "on_disk": "", "text": "x"}
        outside = json.dumps([{"type": "edit", "unsaved": text}])
        assert status("/api/act", token, outside) == 409
        assert fork.unmerged == {"app.py"}
        assert status("/api/act", token, answer) == 200
        assert not fork.unmerged
        assert status("/api/act", token, answer) == 409
    finally:
        process.terminate()
    assert process.wait() == 0


def test_an_open_merge_does_not_follow_the_checkout_into_another_merge(fork):
    conflicted(fork).run("upstream")
    open_merge = OpenMerge.of_open_run(Session(open_repo(fork.path), None, quiet))
    fork.run("abort")
    fork.commit_upstream({"more.txt": "more\n"})
    fork.run("upstream")
    for action in (open_merge.refresh, open_merge.finish):
        with pytest.raises(MergeError, match="another merge"):
            action()


def test_the_rules_guess_is_not_offered_where_it_would_take_a_models_text(fork):
    fork.one_file("a.py", *(f"def f():\n    a()\n{more}" for more in ("", "    b()\n", "    c()\n")))
    plan = Session(open_repo(fork.path), None, quiet).plan("upstream", None)

    def picks(advice):
        review = review_plan(with_advice(plan, advice), Decisions())
        return file_view(review, plan.survey.blobs, "a.py", "conflicts", ())["conflicts"][0]

    assert "proposal" in picks({})
    assert "proposal" not in picks({"a.py": Advice("small", (b"    c()\n    b()\n",))})


def test_without_a_run_it_says_how_to_begin(fork):
    result = clean(fork).run("ui", "--no-browser")
    assert (result.status, "Begin with: merge REF" in result.err) == (2, True)


@pytest.mark.parametrize(("choice", "status"), [("Upstream,both", 0), ("fork,fork,fork", 2), ("fork,", 2)])
def test_the_command_line_chooses_for_each_conflict_too(fork, choice, status):
    fork.one_file("two.py", lines("two", 30), twice("fork", "fork"), twice("up", "up")).run("upstream")
    assert fork.run("answer", "two.py", choice).status == status
    assert ("two_25 = 'fork'\ntwo_25 = 'up'\n" in fork.read("two.py")) == (status == 0)


@given(
    st.lists(
        st.lists(st.sampled_from([b"%d\n" % n for n in range(6)]), max_size=30).map(b"".join), min_size=4, max_size=4
    )
)
def test_the_columns_show_every_line_of_every_version_in_order(versions):
    rows = Columns("a.txt", versions[:3], versions[3]).rows({7}, range(-200, 0))
    for column, version in (pair for pair in enumerate(versions) if pair[1]):
        cells = (row.cells[column if row.changed else 0] for row in rows)
        assert ["".join(text for text, _ in line.runs) for cell in cells for line in cell] == shown_lines(version)
