import os
import re
import sys

import pexpect
import pytest
from playwright.sync_api import expect
from support import Executable, Link, clean, require_posix

from merge_system.config.settings import CONFIG_PATH, Config, ConfigSource, Gate, LockFile, Model, Retention

# The text that has a contrast below WCAG's AA level against what is behind it.
FAINT_TEXT = """() => {
  const luminance = (colour) => {
    const linear = (value) => (value <= 10 ? value / 3294.6 : ((value / 255 + 0.055) / 1.055) ** 2.4);
    const [red, green, blue] = colour.match(/[\\d.]+/g).map(linear);
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  const behind = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? behind(element.parentElement) : colour;
  };
  const isFaint = (element) => {
    const style = getComputedStyle(element, element.placeholder && !element.value ? "::placeholder" : null);
    const pair = [luminance(style.color), luminance(behind(element))];
    return style.opacity !== "1" || Math.max(...pair) / Math.min(...pair) < 4.5;
  };
  return [...document.querySelectorAll("#setup *")].filter(isFaint).map((element) => element.outerHTML);
}"""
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


def field(scope, label):
    return scope.get_by_label(label, exact=True)


def type_at_end(control, text):
    control.click()
    control.press("End")
    control.press_sequentially(text)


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


def test_every_error_shows_by_its_field_and_skip_writes_nothing(fork, visit):
    before = clean(fork).contents(with_git=True)
    page, process = visit(fork, "init", "--web")
    page.set_viewport_size({"width": 800, "height": 700})
    add(page, "gates", Name="twin", Command=f"touch {fork.path}/ran")
    gate = add(page, "gates", Name="twin", Command="echo 'open")
    wrong_options = {"Folder to run in": "../up", "Dependency folders to link, with commas": ".git"}
    for label, value in (wrong_options | {"Set-up command": "if true"}).items():
        field(gate, label).fill(value)
    gate.get_by_role("button", name="Options").click()
    path, line = add(page, "sensitive", Pattern="a\\"), add(page, "lines", File="app.py")
    page.locator("#model select").select_option("anthropic")
    page.get_by_label("Address").fill("http://me:hunter2@localhost/")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_have_text("Not saved. Correct the 10 marked fields.")
    expect(field(page, "Name").first).to_be_focused()
    for row, label, error in [
        (gate, "Name", "Another gate has this name"),
        (gate, "Command", "The shell cannot read"),
        (gate, "Set-up command", "The shell cannot read"),
        (gate, "Folder to run in", "stays inside the repository"),
        (path, "Pattern", "not a path pattern"),
        (line, "Line", "Enter the line"),
        (page, "Model name", "Enter the model's name"),
        (page, "Address (optional)", "Leave passwords"),
    ]:
        expect(field(row, label)).to_be_visible()
        expect(field(row, label)).to_have_accessible_description(re.compile(error))
    assert "hunter2" not in page.locator("#preview").text_content()
    assert page.evaluate("document.documentElement.scrollWidth") <= 800
    expect(page.locator("#save")).to_be_in_viewport()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate(FAINT_TEXT) == []
    press(page, "Skip")
    assert "Nothing was written" in process.communicate(timeout=20)[0]
    assert fork.contents(with_git=True) == before


def test_edits_to_a_config_outlast_a_reload_a_restart_and_a_change_on_disk(fork, visit):
    config = "\ufeff# Ours\r\ngates:\r\n- {name: a,  command: 'git', timeout: 010}  # quick\r\n\r\n# End\r\n"
    clean(fork).write({CONFIG_PATH: config.encode()})
    page, process = visit(fork, "init", "--web")
    command = field(page.get_by_role("group", name="Gate a"), "Command")
    type_at_end(command, " status")
    page.reload()
    expect(command).to_have_value("git status")
    add(page, "lines", File="app.py")
    expect(page.locator("#wrong")).to_have_text("1 field to correct")
    process.kill()
    process.wait()
    type_at_end(field(page, "Line"), "no")
    expect(page.locator("#save")).to_be_disabled()

    new_tab, process = visit(fork, "init", "--web")
    expect(field(new_tab.get_by_role("group", name="Gate a"), "Command")).to_have_value("git status")
    new_tab.close()
    fork.write({CONFIG_PATH: "gates: ["})
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("has changed on disk")
    page.reload()
    expect(page.locator("#ending")).to_contain_text("is not valid UTF-8 YAML")
    assert fork.read(CONFIG_PATH) == "gates: ["

    fork.write({CONFIG_PATH: config.encode()})
    page.reload()
    expect(field(page, "Line")).to_have_value("no")
    config = config.replace("gates:", "gates:\r\n- {name: first, command: pwd}")
    fork.write({CONFIG_PATH: config.encode()})
    press(page, "Save")
    press(page, "Read it again, and keep my edits")
    expect(page.get_by_role("group", name="Gate first")).to_be_visible()
    save(page, process)
    added = 'config_retention:\r\n- path: app.py\r\n  lines: ["no"]\r\n'
    expected = config.replace("'git'", "'git status'").replace("# quick\r\n", f"# quick\r\n{added}")
    assert (fork.path / CONFIG_PATH).read_bytes() == expected.encode()


def test_a_config_without_edits_stays_and_one_that_is_a_link_stays_a_link(fork, visit):
    config = "upstream: {url: 'https://example.org/a.git',   branch: main}"
    clean(fork, {"Cargo.toml": "", "shared.yaml": config, CONFIG_PATH: Link("../shared.yaml")})
    page, process = visit(fork, "init", "--web")
    expect(page.locator("#upstream")).to_have_value("main of https://example.org/a.git")
    suggested = page.get_by_label("Run this gate").first
    suggested.check()
    page.reload()
    press(page, "Discard them")
    expect(suggested).not_to_be_checked()
    press(page, "Save")
    assert "Nothing to change" in process.communicate(timeout=20)[0]
    assert fork.read("shared.yaml") == config

    page, process = visit(fork, "init", "--web")
    page.get_by_label("Run this gate").first.check()
    assert "git add shared.yaml" in save(page, process)
    assert (fork.path / CONFIG_PATH).is_symlink()
    assert saved(fork).gates[0].command.startswith("cargo check")


def test_a_config_that_does_not_load_is_replaced_only_by_force(fork, visit):
    clean(fork).write({CONFIG_PATH: "gatez: []\n"})
    refused = fork.run("init", "--web", "--no-browser")
    assert (refused.status, fork.read(CONFIG_PATH)) == (2, "gatez: []\n")
    assert "line 1: unknown key 'gatez'" in refused.err
    page, process = visit(fork, "init", "--web", "--force")
    expect(page.locator("#replaces")).to_be_visible()
    assert "config-backups/config-1.yaml" in save(page, process)
    assert "version: 1" in fork.read(CONFIG_PATH)
    assert fork.read(".git/merge-system/config-backups/config-1.yaml") == "gatez: []\n"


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
    require_posix()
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
