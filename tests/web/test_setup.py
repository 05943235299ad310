import os
import re
import sys

import pexpect
import pytest
from playwright.sync_api import expect
from support import Executable, clean

from merge_system.config.settings import CONFIG_PATH, Config, ConfigSource, Gate, LockFile, Model, Retention

QUESTION = r"\[y/N\] "
OFFERING = """
import click
from merge_system.cli.invocation import command
from merge_system.cli.init import offer_setup

@command("try")
def attempt(invocation):
    offer_setup(invocation)
    click.echo("carried on")
    return 0

attempt()
"""


def saved(fork):
    return ConfigSource("config", fork.read(CONFIG_PATH).encode()).parse()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def add(page, section, **fields):
    page.locator(f"#{section} .add").click()
    row = page.locator(f"#{section} .row").last
    for label, value in fields.items():
        row.get_by_label(label, exact=True).fill(value)
    return row


def save(page, process):
    press(page, "Save")
    expect(page.locator("#ending")).to_contain_text("Saved")
    said = process.communicate(timeout=20)[0]
    assert process.returncode == 0
    return said


def test_the_whole_page_becomes_the_config_that_it_previews(fork, visit):
    clean(fork, {"Dockerfile": "FROM x\nENV  CORP=1\n", "billing/a.py": "", "CMakeLists.txt": "", "deps.lock": ""})
    fork.git("remote", "add", "upstream", str(fork.path))
    fork.git("fetch", "-q", "upstream")
    page, process = visit(fork, "init", "--web")
    page.get_by_label("Branch that you sync with").select_option("upstream/upstream")
    page.get_by_role("group", name="Gate cmake").get_by_label("Run this gate").check()
    gate = add(page, "gates", Name="check", Command="no-such-tool")
    expect(gate).to_contain_text("no-such-tool is not on PATH")
    gate.get_by_label("Command", exact=True).fill("git --version")
    expect(gate).to_contain_text("Tools found")
    add(page, "gates", Name="later", Command="true").get_by_label("Run this gate").uncheck()
    add(page, "locks", File="deps.lock", Command="touch deps.lock")
    page.get_by_role("group", name="Path /billing/").get_by_role("button", name="Remove").click()
    expect(add(page, "sensitive", Pattern="*.py")).to_contain_text("2 files")
    add(page, "sensitive")
    line = add(page, "lines", File="Dockerfile", Line="ENV CORP=2")
    expect(line).to_contain_text("not in Dockerfile today")
    line.get_by_label("Line", exact=True).fill("ENV CORP=1")
    expect(line).to_contain_text("Line 2 of Dockerfile")
    page.locator("#model select").select_option("openai")
    page.get_by_label("Model name").fill("small")
    page.get_by_label("Address").fill("http://localhost:1/v1")
    expect(page.locator("#model")).to_contain_text("Code excerpts will be sent to localhost")
    previewed = page.locator("#preview").text_content()

    assert "merge upstream/upstream --dry-run" in save(page, process)
    expect(page.locator("#ending")).to_contain_text("merge upstream/upstream --dry-run")
    assert fork.read(CONFIG_PATH) == previewed
    config = saved(fork)
    assert config.gates[0].setup.startswith("cmake")
    assert config.gates[1:] == (Gate("check", "git --version"),)
    assert config.lock_files == (LockFile("deps.lock", "touch deps.lock"),)
    assert config.sensitive.paths == ("*.py",)
    assert config.config_retention == (Retention("Dockerfile", ("ENV CORP=1",)),)
    assert config.model == Model("openai", "small", "http://localhost:1/v1")


def test_an_untouched_page_saves_what_init_writes(fork, visit):
    clean(fork, {"pyproject.toml": "[tool.mypy]", "test_a.py": "", "Cargo.toml": "", "deploy/a": "", "pdm.lock": ""})
    page, process = visit(fork, "init", "--web")
    expect(page.locator("#remote-steps")).to_contain_text("git remote add upstream URL")
    assert page.evaluate("[...document.querySelectorAll('input, select')].every(e => e.labels.length || e.ariaLabel)")
    save(page, process)
    assert fork.read(CONFIG_PATH) == fork.run("init", "--stdout").out


def test_a_lack_that_is_fixed_while_the_page_is_open_goes_away(fork, visit):
    clean(fork, {"package.json": '{"devDependencies": {"jest": "*"}}', "a.test.js": ""})
    gate = visit(fork, "init", "--web")[0].get_by_role("group", name="Gate jest")
    expect(gate).to_contain_text("node_modules is missing")
    fork.write({"node_modules/.bin/jest": Executable("")})
    gate.get_by_label("Run this gate").check()
    expect(gate).to_contain_text("Tools found")


def test_the_keyboard_is_enough(fork, visit):
    page, process = visit(clean(fork), "init", "--web")
    page.get_by_role("button", name="Add a line").press("Enter")
    page.keyboard.type("app.py")
    page.keyboard.press("Tab")
    page.keyboard.type("fork_clean = 1")
    for _ in range(5):
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert process.wait(20) == 0
    assert saved(fork).config_retention == (Retention("app.py", ("fork_clean = 1",)),)


def test_a_wrong_row_stops_the_save_and_skip_writes_nothing(fork, visit):
    before = clean(fork).contents(with_git=True)
    page, process = visit(fork, "init", "--web")
    add(page, "gates", Name="twin", Command="true")
    expect(add(page, "gates", Name="twin", Command="true")).to_contain_text("Another gate has this name")
    expect(add(page, "sensitive", Pattern="a\\").locator(".bad")).to_be_visible()
    expect(add(page, "lines", File="app.py")).to_contain_text("Enter the line")
    page.locator("#model select").select_option("anthropic")
    page.get_by_label("Model name").fill("any")
    page.get_by_label("Address").fill("http://me:hunter2@localhost/")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("Not saved")
    assert "hunter2" not in page.locator("#preview").text_content()
    press(page, "Skip")
    assert "Nothing was written" in process.communicate(timeout=20)[0]
    assert fork.contents(with_git=True) == before


def test_a_config_is_replaced_only_by_force(fork, visit):
    page, _ = visit(clean(fork), "init", "--web")
    fork.write({CONFIG_PATH: "# mine\n"})
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("exists already")
    assert fork.run("init", "--web", "--no-browser").status == 2
    assert fork.read(CONFIG_PATH) == "# mine\n"
    page, process = visit(fork, "init", "--web", "--force")
    expect(page.locator("#replaces")).to_be_visible()
    assert "config-backups/config-1.yaml" in save(page, process)
    assert "version: 1" in fork.read(CONFIG_PATH)
    assert fork.read(".git/merge-system/config-backups/config-1.yaml") == "# mine\n"


def test_names_stay_text(fork, visit):
    clean(fork, {"<img src=x>/deploy/a": "", "\x1b[31m\u202e.txt": "kept\n"})
    fork.git("update-ref", "refs/remotes/upstream/<img>\u202e", "HEAD")
    page, process = visit(fork, "init", "--web")
    expect(add(page, "lines", File="*.txt", Line="kept")).to_contain_text(r"\x1b[31m\u202e.txt")
    expect(page.locator("#upstream")).to_contain_text(r"upstream/<img>\u202e")
    assert not re.search("[\x1b\u202e]", page.content() + save(page, process))
    assert not page.locator("img").count()
    assert saved(fork).sensitive.paths == ("/<img src=x>/deploy/",)


@pytest.mark.parametrize("options", [["--port", "1"], ["--no-browser"], ["--web", "--stdout"], ["--web", "--json"]])
def test_options_that_do_not_go_together(fork, options):
    assert clean(fork).run("init", *options).status == 2
    assert not fork.has(CONFIG_PATH)


def on_terminal(fork, *args, shell='"$@"', **env):
    kept = {name: os.environ[name] for name in ("PATH", "HOME")} | {"BROWSER": "true"}
    command = ["-c", shell, "sh", sys.executable, "-c", OFFERING, *args]
    return pexpect.spawn("sh", command, cwd=fork.path, env=kept | env, encoding="utf-8", timeout=30)


def is_offered(child):
    return child.expect(["carried on", QUESTION]) == 1


@pytest.mark.parametrize("keys", ["\n", "n\n", "yellow\n", "\x04"])
def test_anything_but_yes_declines_for_good(fork, keys):
    before = clean(fork).contents(with_git=True)
    child = on_terminal(fork)
    assert is_offered(child)
    child.send(keys)
    child.expect("carried on")
    assert not is_offered(on_terminal(fork))
    assert fork.contents(with_git=True) == before


def test_no_script_is_asked_or_uses_up_the_offer(fork):
    clean(fork).git("clone", "-q", "--bare", ".", "../bare")
    for shell in ('"$@" </dev/null', '"$@" | cat', '"$@" 2>/dev/null', 'set -m; "$@" & wait'):
        assert not is_offered(on_terminal(fork, shell=shell)), shell
    assert not is_offered(on_terminal(fork, CI="true"))
    assert not is_offered(on_terminal(fork, XDG_STATE_HOME=str(fork.path / "app.py")))
    assert not is_offered(on_terminal(fork, "--config", "other.yaml"))
    assert not is_offered(on_terminal(fork, "-C", "../bare"))
    fork.write({CONFIG_PATH: ""})
    assert not is_offered(on_terminal(fork))
    fork.write({CONFIG_PATH: None})
    assert is_offered(on_terminal(fork))


def accept(fork):
    child = on_terminal(clean(fork), shell='exec "$@"')
    assert is_offered(child)
    child.sendline("y")
    child.expect(r"(http://\S+)\s")
    return child, child.match[1]


def test_yes_serves_the_page_and_then_carries_on(fork, browser):
    child, url = accept(fork)
    with browser.new_page() as page:
        page.goto(url)
        press(page, "Save")
        expect(page.locator("#ending")).to_contain_text("The merge goes on")
    child.expect("carried on")
    assert saved(fork) == Config(upstream="upstream")


def test_ctrl_c_at_the_page_starts_no_merge(fork):
    child, _ = accept(fork)
    child.sendintr()
    assert "carried on" not in child.read()
    assert child.wait() == 130
