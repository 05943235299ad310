"""The review page in a rebase."""

from playwright.sync_api import expect
from support import conflicted, lines, resolved

expect.set_options(timeout=60_000)


def test_the_page_goes_on_to_the_next_patch(fork, visit):
    conflicted(fork, {"two.py": lines("two")}, {}, {"two.py": lines("two", l3="two_3 = 'upstream'")})
    fork.commit({"two.py": lines("two", l3="two_3 = 'fork'")}, "Second")
    fork.run("upstream", "--rebase")
    page, _ = visit(fork, "ui", "upstream")
    for position, name in (("Patch 1 of 2: Fork work", "app.py"), ("Patch 2 of 2: Second", "two.py")):
        expect(page.locator("#top")).to_contain_text(position)
        page.get_by_role("button", name="Start reviewing").click()
        expect(page.locator("h1")).to_contain_text(name)
        expect(page.locator("#main.loading")).to_have_count(0)
        page.keyboard.press("1")
        expect(page.locator("#top")).to_contain_text("All clear")
        page.get_by_role("button", name="Go on").click()
    expect(page.locator("h1")).to_contain_text("Committed as")
    assert (fork.git("branch", "--show-current"), fork.read("app.py")) == ("main", resolved("app_6 = 'fork'"))
