"""The review page, in a real browser, and its server's guards."""

import http.client
import json
from urllib.parse import urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect
from support import clean, conflicted, gated, lines, resolved

from merge_system.commands import Session
from merge_system.decide.advice import Advice
from merge_system.decide.decisions import Decisions
from merge_system.desk import Desk
from merge_system.errors import MergeError
from merge_system.git.repo import open_repo
from merge_system.pipeline import quiet, review_plan
from merge_system.reviewing import advised
from merge_system.text.editing import editable, shown_lines, with_edits
from merge_system.web.columns import Columns
from merge_system.web.views import file_view

expect.set_options(timeout=60_000)


def twice(first, second):
    return lines("two", 30, l5=f"two_5 = {first!r}", l25=f"two_25 = {second!r}")


def opened(page, name):
    page.locator("#queue .item", has_text=name).first.click()
    expect(page.locator("h1")).to_contain_text(name)
    expect(page.locator("#main.loading")).to_have_count(0)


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
    page.get_by_label("Reason for the answer").fill("agreed")
    page.get_by_role("button", name="Upstream's side").click()
    expect(page.locator("#notice")).to_contain_text("app_6 = 'fork'")

    page.fill("#search", "old/")
    expect(page.locator("#queue .item")).to_have_count(2)
    opened(page, "a.txt")
    page.keyboard.press("g")
    page.keyboard.press("a")
    expect(page.locator("#notice")).to_contain_text("2 files")
    page.fill("#search", "")

    opened(page, "corp.py")
    expect(page.locator(".finding")).to_contain_text("does not pass tax")
    page.keyboard.press("w")
    page.keyboard.type("mended next")
    page.keyboard.press("Enter")
    commit(page, process)
    assert len(fork.parents) == 2
    assert (fork.read("app.py"), fork.has("old/b.txt")) == (resolved("app_6 = 'upstream'"), False)
    assert all(said in fork.git("log", "-1") for said in ("agreed", "mended next", "fork,upstream"))
    assert fork.run("verify").status == 0


def test_an_edit_is_scanned_and_keeps_the_bytes_of_other_lines(fork, visit):
    def version(value):
        return (b"\xef\xbb\xbf# caf\xe9\n" + lines("x", l6=f"x_6 = {value}").encode()).replace(b"\n", b"\r\n")

    fork.one_file("x.py", version("f(0)"), version("fork(1)"), version("up(2)")).run("upstream")
    page, process = visit(fork, "ui")
    for value, verdict in (("fork(1)", "New veto"), ("up(2) + fork(1)", "nothing new")):
        opened(page, "x.py")
        page.keyboard.press("e")
        editor = page.get_by_label("The result")
        before, after = editor.input_value().partition("x_5 = 5\n")[0], editor.input_value().partition("x_7 = 7\n")[2]
        editor.fill(f"{before}x_5 = 5\nx_6 = {value}\nx_7 = 7\n{after}")
        page.keyboard.press("Control+Enter")
        expect(page.locator("#notice")).to_contain_text(verdict)
    commit(page, process)
    assert (fork.path / "x.py").read_bytes() == version("up(2) + fork(1)")


def test_the_page_does_not_overwrite_what_an_editor_has_saved(fork, visit):
    conflicted(fork).run("upstream")
    page, _ = visit(fork, "ui")
    opened(page, "app.py")
    page.keyboard.press("e")
    page.get_by_label("The result").fill("from the page\n")
    fork.write({"app.py": "from the editor\n"})
    page.get_by_role("button", name="Save and scan").click()
    expect(page.locator("#notice")).to_contain_text("has changed since you opened it")
    assert fork.read("app.py") == "from the editor\n"
    expect(page.get_by_label("The result")).to_have_value("from the page\n")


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

    answer = json.dumps([{"type": "answer", "paths": ["app.py"], "choice": "fork"}])
    try:
        assert address.hostname == "127.0.0.1"
        assert [status(path, {}) for path in ("/", "/?token=wrong", "/?launch=", f"/?{address.query}")] == [403] * 3 + [
            200
        ]
        for headers in ({}, token | {"Origin": "http://example.test"}, token | {"Host": "example.test"}):
            assert status("/api/act", headers, answer) == 403
        assert status("/api/act", token, "{") == status("/api/act", token, '[{"type": "x"}]') == 400
        outside = json.dumps([{"type": "edit", "path": "../x", "show": "", "seen": "deleted", "text": "x"}])
        assert status("/api/act", token, outside) == 409
        assert fork.unmerged == {"app.py"}
        assert status("/api/act", token, answer) == 200
        assert not fork.unmerged
    finally:
        process.terminate()
    assert process.wait() == 0


def test_a_desk_does_not_follow_the_checkout_into_another_merge(fork):
    conflicted(fork).run("upstream")
    desk = Desk.of_open_run(Session(open_repo(fork.path), None, quiet))
    fork.run("abort")
    fork.commit_upstream({"more.txt": "more\n"})
    fork.run("upstream")
    for action in (desk.refresh, desk.finish):
        with pytest.raises(MergeError, match="another merge"):
            action()


def test_the_rules_guess_is_not_offered_where_it_would_take_a_models_text(fork):
    fork.one_file("a.py", *(f"def f():\n    a()\n{more}" for more in ("", "    b()\n", "    c()\n")))
    plan = Session(open_repo(fork.path), None, quiet).plan("upstream", None)

    def picks(counsel):
        review = review_plan(advised(plan, counsel), Decisions())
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


CONTENT = st.lists(st.sampled_from([b"a", b"b", b"\n", b"\n", b"\r\n", b"\r", b"\xff", b"\xef\xbb\xbf"])).map(b"".join)


@given(CONTENT)
def test_text_that_is_not_edited_keeps_its_bytes(content):
    assert with_edits(content, editable(content)) == content
    if content.endswith(b"\n"):
        assert with_edits(content, editable(content) + "new") == content + b"new"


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
