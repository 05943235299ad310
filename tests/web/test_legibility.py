"""The review page can be read and used in a narrow window, light and dark."""

from pathlib import Path

from page_steps import click, editing, notice, opened, release, save_held_back
from playwright.sync_api import expect
from support import conflicted

FAULTS = Path(__file__).with_name("legibility.js").read_text()
LIBRARY = 'def %s(to):\n    """Sends."""\n    return deliver(to, 3, "now")  # at once\n'
IS_END_OF_FOLDER_SHOWN = """() => {
  const folder = document.querySelector("#queue .current .folder");
  const text = document.createRange();
  text.selectNodeContents(folder);
  return text.getBoundingClientRect().right <= folder.getBoundingClientRect().right + 1;
}"""


def assert_legible(page):
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate(FAULTS) == []


def test_every_view_fits_800_pixels_and_has_the_contrast_of_wcag_aa(fork, visit):
    stale = {"a/folder/with/a/rather/long/name/that/does/not/fit/own.py": "import lib\nlib.send(1)\n"}
    config = {".merge/config.yaml": "risk: {thresholds: {auto_risky: 0.01, human_required: 0.02}}\n"}
    conflicted(fork, {"lib.py": LIBRARY % "send"}, stale | config, {"lib.py": LIBRARY % "post"})
    page, _ = visit(fork, "ui", "upstream")
    page.set_viewport_size({"width": 800, "height": 700})
    expect(page.locator("#queue .item", has_text="app.py").locator(".chip.bad")).to_be_visible()
    assert_legible(page)
    opened(page, "app.py")
    assert_legible(page)

    click(page, "Begin the merge")
    expect(page.get_by_role("button", name="Abandon…")).to_be_enabled()
    page.keyboard.press("?")
    assert_legible(page)
    page.keyboard.press("Escape")
    opened(page, "own.py")
    expect(page.locator(".patch")).to_be_visible()
    assert_legible(page)
    assert page.evaluate(IS_END_OF_FOLDER_SHOWN)

    page.keyboard.type("wlater\n")
    notice(page, "Waived")

    # Typing one side alone loses the other. The veto can be read, and the news of it takes one line.
    opened(page, "app.py")
    editing(page)
    page.keyboard.type("app_6 = 'upstream'")
    save_held_back(page)
    assert page.locator("#top .busy").evaluate("label => label.scrollWidth <= label.clientWidth")
    release(page)
    notice(page, "New veto")
    assert page.locator("#notice .news").first.bounding_box()["height"] < 30
    expect(page.locator(".is-veto")).to_be_in_viewport(ratio=0.95)
    assert page.locator(".reports").evaluate("list => list.scrollHeight <= list.clientHeight")
    assert_legible(page)
    page.keyboard.press("Escape")
    page.keyboard.press("m")
    expect(page.locator(".checks li", has_text="1 waived").locator(".chip.good")).to_have_count(0)
    expect(page.locator(".checks")).to_contain_text("1 waived")
    assert_legible(page)
