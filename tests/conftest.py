import gc
import os
import shutil
import signal
import sys

import pytest
from hypothesis import settings
from support import Fork, require

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")

# A script's background job ignores Ctrl-C, and so would the commands that the tests interrupt.
if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)

# Containers often set this. Each command that a test starts would then compile merge anew, which takes over a second.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

# With automatic maintenance, each commit would start a second git process.
GIT_CONFIG = """\
[user]
name = Tester
email = tester@example.com
[maintenance]
auto = false
"""
# The storage formats that are planned for git 3. They need git 2.47 or newer.
if os.environ.get("MERGE_TEST_GIT3"):
    GIT_CONFIG += """\
[init]
defaultRefFormat = reftable
defaultObjectFormat = sha256
"""


def pytest_collection_finish():
    """Otherwise each full collection of garbage would walk all the collected tests again."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session")
def git_template(tmp_path_factory):
    """The folders of git's own template, without the sample hooks that it would copy to each repository."""
    template = tmp_path_factory.mktemp("template")
    (template / "hooks").mkdir()
    (template / "info").mkdir()
    return template


@pytest.fixture(autouse=True)
def isolated_git(tmp_path, monkeypatch, git_template):
    for name in [name for name in os.environ if name.startswith(("GIT_", "GITHUB_", "ANTHROPIC_", "OPENAI_"))]:
        monkeypatch.delenv(name)
    monkeypatch.delenv("MERGE_AGENT", raising=False)
    home = tmp_path / "home"
    home.mkdir()
    (home / ".gitconfig").write_text(GIT_CONFIG)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    monkeypatch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", str(home / ".cache"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / ".config"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / ".cache"))
    monkeypatch.setenv("XDG_STATE_HOME", str(home / ".state"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_TEMPLATE_DIR", str(git_template))
    monkeypatch.setenv("GIT_EDITOR", "true")
    # With the clock's time, commit ids and the order of git's walks would differ from one run to the next.
    monkeypatch.setenv("GIT_AUTHOR_DATE", "2024-01-01T12:00:00Z")
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2024-01-01T12:00:00Z")


@pytest.fixture
def fork(tmp_path):
    return Fork(tmp_path / "fork")


@pytest.fixture(scope="session")
def browser():
    # The whole browser takes half as long again, to build windows that nobody sees.
    chromium = shutil.which("chromium-headless-shell") or require("chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic", "--disable-gpu"])


@pytest.fixture
def visit(browser):
    """Starts a command that serves a page, and opens that. No script may fail, or ask another origin for anything."""
    faults, processes = [], []
    context = browser.new_context(viewport={"width": 1440, "height": 900})

    def start(fork, *args):
        process, url = fork.serve(*args)
        processes.append(process)
        page, origin = context.new_page(), url.partition("?")[0]
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("request", lambda request: request.url.startswith(origin) or faults.append(request.url))
        page.goto(url)
        return page, process

    yield start
    context.close()
    for process in processes:
        process.kill()
        process.communicate()
    assert not faults
