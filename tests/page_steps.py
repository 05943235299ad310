"""What the tests of the review page do in it, and the forks that they share."""

from contextlib import contextmanager

from playwright.sync_api import expect
from support import lines

expect.set_options(timeout=60_000)

HOLD_BACK = """(call) => {
  const send = window.fetch;
  const { dataset } = document.documentElement;
  window.fetch = async (url, options) => {
    if (url !== `/api/${call}`) return send(url, options);
    window.fetch = send;
    dataset.held = call;
    await new Promise((resolve) => (window.release = resolve));
    delete dataset.held;
    return send(url, options);
  };
}"""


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


@contextmanager
def holding_back(page, call):
    """Waits, at the end, for the page's next call of this name. That is sent only on `release`.

    Playwright's routes would not do: a request that is made just after one is set may pass unseen.
    """
    page.evaluate(HOLD_BACK, call)
    yield
    expect(page.locator("html")).to_have_attribute("data-held", call)


def release(page):
    page.evaluate("window.release()")


def save_held_back(page):
    with holding_back(page, "act"):
        page.keyboard.press("Control+Enter")


def saved(page):
    page.keyboard.press("Control+Enter")
    expect(page.locator(".workbench .status")).to_have_text("As in your files.")


def click(page, name):
    page.get_by_role("button", name=name).click()


def notice(page, text):
    expect(page.locator("#notice")).to_contain_text(text)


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
