import pytest
from support import clean, configured, conflicted, require_posix

from merge_system.cli import COMMAND_NAMES


def test_the_help_lists_every_command(fork):
    fork.path.mkdir()
    listed = {line.split()[0] for line in fork.spawn("--help").out.splitlines() if line.startswith("  ")}
    assert set(COMMAND_NAMES) <= listed


def test_a_mistyped_command_is_named(fork):
    assert f"Did you mean `merge -C {fork.path} status`?" in conflicted(fork).run("stauts").err


def test_a_terminal_that_lacks_a_character_gets_an_escape(fork):
    result = conflicted(fork, {"old.txt": "old\n"}, theirs={"old.txt": None}).spawn(
        "upstream", PYTHONIOENCODING="iso8859-7"
    )
    assert (result.status, "\\u2192 delete" in result.out) == (1, True)


ASCII_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


@pytest.mark.parametrize("name", ["größe/maß.py", "文档/说明.md"])
def test_a_whole_sync_works_under_an_ascii_locale(fork, name):
    fork.one_file(name, "size = 1\n", "size = 2\n", "size = 3\n")
    fork.commit_upstream({"añadido.go": "package main\n"}, "Añade más")
    fork.git("branch", "été", "upstream")
    assert fork.spawn("été", "--dry-run", "--json", **ASCII_LOCALE).questions == {name}
    assert name in fork.spawn("été", **ASCII_LOCALE).out
    fork.spawn("answer", name, "fork", "--reason", "déjà réglé", **ASCII_LOCALE)
    assert fork.spawn("resume", **ASCII_LOCALE).status == 0
    assert (fork.read(name), fork.has("añadido.go")) == ("size = 2\n", True)
    assert "été" in fork.git("log", "-1")
    assert "déjà réglé" in fork.spawn("why", f"{name}:1", **ASCII_LOCALE).out
    assert fork.spawn("undo", **ASCII_LOCALE).status == 0
    assert not fork.has("añadido.go")


def test_a_configured_command_gets_its_text_and_the_users_locale(fork, tmp_path):
    require_posix()
    seen = tmp_path / "seen"
    after_merge = {"command": f'echo "prêt $LC_ALL $PYTHONUTF8" > {seen}', "env": list(ASCII_LOCALE)}
    result = clean(fork, configured(after_merge=after_merge)).spawn("upstream", **ASCII_LOCALE)
    assert (result.status, seen.read_bytes()) == (0, "prêt C 0\n".encode())
