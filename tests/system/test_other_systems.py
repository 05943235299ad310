"""What goes wrong on Windows or macOS, as far as any system can show it."""

import mimetypes
import os
import shlex
import sys

from support import ROOT, Executable, Link, clean, conflicted, in_shell, require_posix

from merge_system.system.files import remove_folder
from merge_system.system.processes import run_command
from merge_system.system.programs import find_program
from merge_system.web.server import LocalServer


def test_upstreams_git_is_not_run_from_the_current_folder(fork, monkeypatch, tmp_path):
    script = f"#!/bin/sh\necho > {in_shell(tmp_path / 'ran')}\n"
    # Windows would fail to run this one.
    conflicted(fork, theirs={"git.exe": script} if sys.platform == "win32" else {"git": Executable(script)})
    monkeypatch.chdir(fork.path)
    monkeypatch.setenv("PATH", os.curdir, prepend=os.pathsep)
    assert fork.run("upstream").status == 1
    assert fork.run("answer", "app.py", "fork").status == 0
    assert fork.run("resume").status == 0
    assert not (tmp_path / "ran").exists()


def test_the_page_gets_its_types_whatever_the_system_says():
    endings = {path.suffix for path in (ROOT / "merge_system/web/static").iterdir()}
    for ending in endings:
        mimetypes.add_type("text/plain", ending)
    client = LocalServer("index.html")._app.test_client()
    types = set()
    for ending in endings:
        name = next((ROOT / "merge_system/web/static").glob(f"*{ending}")).name
        with client.get(f"/static/{name}") as response:
            types.add(response.mimetype)
    assert types == {"text/css", "text/html", "text/javascript", "image/svg+xml"}


def test_a_long_command_reaches_the_shell_whole_and_reads_no_input(tmp_path):
    text = "a\\\\b \"*\" 'é' $HOME\n" * 2000
    with (tmp_path / "log").open("w+b") as log:
        assert run_command(f"cat; printf %s {shlex.quote(text)}; exit 3", tmp_path, 60, os.environ, log) == 3
    assert (tmp_path / "log").read_bytes() == text.encode()


def test_a_path_may_reach_the_checkout_through_a_link(fork, tmp_path):
    """As /tmp does on macOS."""
    require_posix()
    own = "config_retention: [{path: app.py, lines: ['app_12 = 12']}]\n"
    clean(fork, {"sync.yaml": own}, theirs={"sync.yaml": "version: 1\n"}).git("merge", "--no-commit", "upstream")
    (tmp_path / "link").symlink_to(tmp_path)
    checkout = tmp_path / "link" / "fork"
    assert [veto["path"] for veto in fork.json("verify", "--config", checkout / "sync.yaml").vetoes] == ["app.py"]
    fork.git("merge", "--abort")
    assert fork.run("why", f"{checkout}/app.py:1").status == 0


def test_a_read_only_folder_is_removed_and_what_it_links_to_stays(tmp_path):
    require_posix()
    (tmp_path / "kept").mkdir(0o500)
    inner = tmp_path / "folder" / "inner"
    inner.mkdir(parents=True)
    (inner / "file").touch(0o400)
    (inner / "link").symlink_to(tmp_path / "kept")
    inner.chmod(0o500)
    remove_folder(tmp_path / "folder")
    assert not (tmp_path / "folder").exists()
    assert (tmp_path / "kept").stat().st_mode & 0o777 == 0o500


def test_a_sync_keeps_modes_links_and_line_ends_under_the_settings_of_git_for_windows(fork):
    base = {"run.sh": Executable("echo base\n"), "link": Link("base"), "lib.py": "def send():\n    pass\n"}
    ours = {"run.sh": Executable("echo fork\n"), "link": Link("fork"), "use.py": "import lib\n\nlib.send()\n"}
    theirs = {"run.sh": Executable("echo up\n"), "link": Link("up"), "lib.py": "def post():\n    pass\n"}
    fork.build(base, ours, theirs | {"new.sh": Executable("true\n")})
    for name, value in {"autocrlf": "true", "fileMode": "false", "symlinks": "false", "ignoreCase": "true"}.items():
        fork.git("config", f"core.{name}", value)
    fork.write(dict.fromkeys(base | ours))
    fork.git("checkout", "--", ".")

    assert fork.json("upstream").questions == {"run.sh", "link"}
    fork.write({"run.sh": "echo fork up\r\n"})
    [veto] = fork.json("answer", "link", "upstream").vetoes
    fork.run("fix", veto["id"])
    result = fork.run("resume")
    assert result.status == 0, result.out
    modes = {row.split()[-1]: row[:6] for row in fork.git("ls-tree", "HEAD").splitlines()}
    assert [modes[name] for name in ("run.sh", "new.sh", "link")] == ["100755", "100755", "120000"]
    assert fork.git("show", "HEAD:run.sh", "HEAD:use.py", "HEAD:link") == "echo fork up\nimport lib\n\nlib.post()\nup"
    assert fork.read("use.py") == "import lib\r\n\r\nlib.post()\r\n"


def test_on_windows_a_program_is_found_by_its_name_without_exe(tmp_path, monkeypatch):
    (tmp_path / "tool.exe").touch(0o755)
    monkeypatch.chdir(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        found = [find_program("tool", folder) for folder in (str(tmp_path), os.curdir, "")]
    assert found == [str(tmp_path / "tool.exe"), None, None]
