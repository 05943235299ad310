"""The review page follows the checkout, and outlasts its server."""

import http.server
import stat
from urllib.parse import urlsplit

from page_steps import click, commit, notice, opened
from playwright.sync_api import expect
from support import conflicted, lines, require_posix, resolved


def banner(page):
    return expect(page.locator("#banner"))


def stop(process):
    process.terminate()
    process.wait()


def heard_by_a_stranger(port):
    """The first request that another program gets on the port."""
    heard = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            heard.append(f"{self.path} {self.headers} {self.rfile.read(int(self.headers['Content-Length']))}")
            self.send_error(404)

    with http.server.HTTPServer(("127.0.0.1", port), Handler) as server:
        while not heard:
            server.handle_request()
    return heard[0]


def test_the_page_follows_the_terminal_and_the_editor(fork, visit):
    conflicted(fork).run("upstream")
    page, process = visit(fork, "ui")
    top, ending = expect(page.locator("#top")), expect(page.locator("#ending"))
    opened(page, "app.py")
    fork.write({"app.py": resolved("app_6 = 'fork' + 'upstream'")})
    expect(page.locator("#main")).to_contain_text("edited by hand")
    top.not_to_contain_text("to decide")
    fork.run("abort")
    ending.to_contain_text("aborted outside this page")

    fork.commit_upstream({"app.py": lines("app", l6="app_6 = 'later'")})
    fork.run("upstream")
    top.to_contain_text("1 file to decide")
    fork.run("answer", "app.py", "fork")
    top.to_contain_text("All clear")
    fork.run("resume")
    ending.to_contain_text(f"Committed as {fork.git('rev-parse', 'HEAD')[:10]}")
    stop(process)
    assert process.returncode == 0


def test_a_sync_is_begun_abandoned_and_refused_by_a_hook(fork, visit):
    conflicted(fork)
    page, process = visit(fork, "ui", "upstream")
    banner(page).to_contain_text("To answer, edit or waive, press Begin")
    expect(page.locator(".story")).to_contain_text("None ran")
    click(page, "Begin the merge")
    click(page, "Abandon…")
    page.keyboard.press("Enter")
    assert fork.unmerged == {"app.py"}
    click(page, "Abandon…")
    click(page, "Yes, abandon it")
    expect(page.locator("#ending")).to_contain_text("The merge was abandoned")
    assert fork.git("status", "--short") == ""

    click(page, "Look at the plan again")
    click(page, "Begin the merge")
    banner(page).to_be_empty()
    opened(page, "app.py")
    click(page, "Fork's side")
    click(page, "Take back")
    notice(page, "as the merge left it")
    assert fork.unmerged == {"app.py"}

    fork.run("answer", "app.py", "fork")
    hook = fork.path / ".git/hooks/pre-commit"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text("#!/bin/sh\necho not on a Friday\nexit 1\n")
    hook.chmod(0o755)
    click(page, "Commit the merge")
    banner(page).to_contain_text("not on a Friday")
    page.reload()
    expect(page.locator("#top .chip")).to_have_text("Commit refused")
    hook.unlink()
    other = page.context.new_page()
    other.goto(page.url)
    banner(other).to_contain_text("not on a Friday")
    commit(page, process)
    expect(other.locator("#ending")).to_contain_text("Committed as")
    banner(other).to_be_empty()


def test_a_tab_carries_on_after_a_restart_and_tells_a_stranger_nothing(fork, visit):
    require_posix()
    conflicted(fork).run("upstream")
    page, process = visit(fork, "ui")
    first_url = page.url
    address = urlsplit(first_url)
    record = fork.path / ".git/merge-system/page.json"
    opened(page, "app.py")
    stop(process)
    banner(page).to_contain_text("merge is not running")
    click(page, "Fork's side")
    request = heard_by_a_stranger(address.port)
    assert request.startswith("/api/hello") and address.query.removeprefix("token=") not in request
    assert stat.S_IMODE(record.stat().st_mode) == 0o600

    other, process = visit(fork, "ui")
    notice(page, "Saved app.py")
    assert fork.read("app.py") == resolved("app_6 = 'fork'")
    assert first_url != page.url == other.url
    page.goto(first_url)
    expect(page.locator("#top")).to_contain_text("All clear")

    # Without the key, an old address leads to a page that says what to do.
    stop(process)
    record.unlink()
    process, _ = fork.serve("ui", "--port", address.port)
    try:
        banner(page).to_contain_text("cannot join")
        page.reload()
        expect(page.locator("h1")).to_contain_text("out of date")
    finally:
        stop(process)
