"""Answering in the review page, in a real browser."""

import re

import pytest
from local_agent import LocalAgent
from page_steps import alike, click, commit, holding_back, notice, opened, release, twice, two_conflicts
from playwright.sync_api import expect
from support import clean, conflicted, gated, lines, resolved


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
    click(page, "Take the waiver back")
    notice(page, "New veto: a.py")
    assert fork.unmerged == {"a.py"}
    page.locator("#queue").get_by_text("Choices").click()
    opened(page, "app.py")
    expect(page.locator(".finding", has_text="gave way")).to_contain_text("Chosen by a person")


def test_a_repair_is_shown_made_and_undone(fork, visit):
    lib, stale = "def %s(to):\n    return deliver(to)\n", "import lib\nlib.send(1)\n"
    app = "from mail import notify\n" + lines("caller")
    base = {"lib.py": lib % "send", "mail.py": "def notify(to):\n    pass\n", "caller.py": app}
    own = {"own.py": stale, "caller.py": app + "notify(admin)\n"}
    clean(fork, base, own, {"lib.py": lib % "post", "mail.py": "def notify(to, body):\n    pass\n"}).run("upstream")
    fork.write({"caller.py": app})
    page, _ = visit(fork, "ui")
    # Putting the lost call back would bring another veto.
    opened(page, "caller.py")
    expect(page.locator(".finding.fix")).to_contain_text("does not pass the scanners")
    expect(page.get_by_role("button", name="Repair", exact=True)).to_have_count(0)

    opened(page, "own.py")
    expect(page.locator(".patch .added").last).to_have_text("+lib.post(1)")
    page.get_by_role("button", name="Repair", exact=True).click()
    expect(page.get_by_role("button", name="Undo the repair")).to_be_visible()
    assert fork.read("own.py") == "import lib\nlib.post(1)\n"
    click(page, "Undo the repair")
    expect(page.get_by_role("button", name="Repair", exact=True)).to_be_visible()
    assert fork.read("own.py") == stale


def test_one_fault_in_several_places_is_counted_and_waived_once(fork, visit):
    lib, calls = "def send(%s):\n    pass\n", "import lib\nlib.send(1)\nlib.send(2)\n"
    clean(fork, {"lib.py": lib % "to"}, {"a.py": calls, "b.py": calls}, {"lib.py": lib % "to, body"}).run("upstream")
    page, _ = visit(fork, "ui")
    expect(page.locator("#top .chip")).to_have_text("1 veto in 4 places")
    opened(page, "a.py")
    expect(page.get_by_role("button", name="Waive this commit's")).to_have_count(1)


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
    expect(page.locator(".sides")).to_contain_text("Upstream work")
    page.keyboard.press("f")
    expect(page.locator(".workbench h2")).to_have_text("Conflict 2 of 2")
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


def test_choosing_for_each_conflict_keeps_one_that_was_resolved_by_hand(fork, visit):
    two_conflicts(fork)
    begun = re.sub("<{7}.*?>{7} upstream", "two_5 = 'fork' + 'up'", fork.read("two.py"), count=1, flags=re.S)
    fork.write({"two.py": begun})
    page, process = visit(fork, "ui")
    opened(page, "two.py")
    page.keyboard.press("u")
    commit(page, process)
    assert fork.read("two.py") == lines("two", 30, l5="two_5 = 'fork' + 'up'", l25="two_25 = 'up'")
    assert fork.run("verify").status == 0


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
    # The page must not learn of the change first, so its next poll is left unanswered.
    with holding_back(page, "pulse"):
        pass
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


def test_a_file_that_loads_late_leaves_the_focus_in_the_search(fork, visit):
    conflicted(fork).run("upstream")
    page, _ = visit(fork, "ui")
    with holding_back(page, "file"):
        page.locator("#queue .item", has_text="app.py").first.click()
    page.get_by_label("Search").click()
    release(page)
    expect(page.locator("h1")).to_contain_text("app.py")
    page.keyboard.type("app_1")
    expect(page.get_by_label("Search")).to_have_value("app_1")


def test_overruling_a_merged_file_lists_its_drops_and_can_be_taken_back(fork, visit):
    clean(fork).run("upstream", "--no-commit")
    merged = fork.read("app.py")
    page, process = visit(fork, "ui")
    page.get_by_label("Search").click()
    page.keyboard.type("app.py")
    opened(page, "app.py")
    click(page, "Overrule")
    expect(page.get_by_role("button", name="Upstream's whole file")).to_contain_text("fork_clean = 1")
    click(page, "Upstream's whole file")
    notice(page, "Dropped:")
    opened(page, "app.py")
    expect(page.locator(".answer")).to_contain_text("Upstream's whole file")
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
    page.get_by_text("All changes side by side").click()
    for part in (".sides", ".commits", ".row.changed", "#queue"):
        expect(page.locator(part)).to_contain_text(shown)
    page.keyboard.press("f")
    expect(page.locator("#notice")).to_contain_text(shown)
    assert page.locator("#main img, #queue img, #notice img, body script").count() == 0
    commit(page, process)


def test_an_agents_choice_is_confirmed_before_the_commit(fork, visit):
    LocalAgent(conflicted(fork)).explain("app.py", "ours is newer", answer="fork")
    page, process = visit(fork, "ui")
    expect(page.get_by_role("region", name="An agent's choices")).to_contain_text("app.py")
    opened(page, "app.py")
    expect(page.locator(".finding")).to_contain_text("not confirmed yet: ours is newer")
    click(page, "Confirm")
    click(page, "Take the confirmation back")
    expect(page.get_by_role("button", name="Commit the merge")).to_be_disabled()
    page.get_by_role("button", name="Confirm", exact=True).click()
    expect(page.locator("header .chip.good").first).to_be_visible()
    commit(page, process)
    assert fork.read("app.py") == resolved("app_6 = 'fork'")


def test_a_step_back_while_the_page_loads_breaks_nothing(fork, visit):
    conflicted(fork).run("upstream")
    page, _ = visit(fork, "ui")
    opened(page, "app.py")
    page.add_init_script("addEventListener('DOMContentLoaded', () => dispatchEvent(new PopStateEvent('popstate')))")
    page.reload()
    expect(page.locator("h1")).to_contain_text("app.py")
