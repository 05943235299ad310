"""Running one of the fork's configured commands away from the user's files and secrets."""

import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from merge_system.errors import MergeError
from merge_system.system.programs import find_program, windows_program

# The command may execute upstream's code, so it gets only what tools need to find themselves and their caches.
_PASSED = (
    "PATH HOME USER LANG LC_ALL TMPDIR TEMP TMP "
    "XDG_CACHE_HOME XDG_CONFIG_HOME SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE "
    "CARGO_HOME RUSTUP_HOME RUSTUP_TOOLCHAIN "
    "GOPATH GOROOT GOCACHE GOMODCACHE GOTOOLCHAIN JAVA_HOME PYENV_ROOT PYENV_VERSION "
    # macOS: which Xcode is used.
    "DEVELOPER_DIR SDKROOT "
    # Windows: its own folders, and Visual Studio's.
    "SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT USERNAME USERPROFILE HOMEDRIVE HOMEPATH APPDATA LOCALAPPDATA "
    "PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86) PROGRAMW6432 PROCESSOR_ARCHITECTURE NUMBER_OF_PROCESSORS "
    "INCLUDE LIB LIBPATH VCINSTALLDIR"
).split()


def minimal_environment(extra: Iterable[str]) -> dict[str, str]:
    """`extra` has more names to pass on, or NAME=VALUE."""
    env = {}
    for item in (*_PASSED, *extra):
        name, equals, value = item.partition("=")
        if equals:
            env[name] = value
        elif name in os.environ:
            env[name] = os.environ[name]
    return env


def find_shell() -> str:
    """The one that git runs hooks with, so that a committed command means the same on every system."""
    if sys.platform != "win32":
        return "/bin/sh"
    if git := find_program("git"):
        for folder in Path(git).parents:
            for name in ("bin/sh.exe", "usr/bin/sh.exe"):
                if (folder / name).is_file():
                    return str(folder / name)
    if shell := find_program("sh"):
        return shell
    raise MergeError("configured commands need the sh of Git for Windows. Install that, or put its sh.exe on PATH.")


def run_command(command: str, folder: Path, timeout: float, env: Mapping[str, str], log: IO[bytes]) -> int | None:
    """The exit status, or None after a time-out. `log` is a file: a child that outlives us would hold a pipe open."""
    # The shell waits for this line. Otherwise Ctrl-C, before the process is watched, would leave the command running.
    # As an argument, git's shell on Windows would also cut it at 8,186 characters, and halve its backslashes.
    script = f'exec "$0" -c {shlex.quote(command)} </dev/null\n'
    process = subprocess.Popen(
        [find_shell(), "-s"],
        cwd=folder,
        env=env,
        start_new_session=True,
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=log,
        stderr=log,
    )
    try:
        with _watched(process.pid):
            process.communicate(os.fsencode(script), timeout)
            return process.returncode
    except subprocess.TimeoutExpired:
        return None
    finally:
        _end_group(process)


@contextmanager
def _watched(group: int) -> Iterator[None]:
    """If we are killed, the watcher's input closes, and it ends the command that we no longer can."""
    if sys.platform == "win32":
        yield
        return
    script, silent = f"read _; kill -9 -{group}", subprocess.DEVNULL
    with subprocess.Popen(
        script, shell=True, start_new_session=True, stdin=subprocess.PIPE, stdout=silent, stderr=silent
    ) as watcher:
        try:
            yield
        finally:
            watcher.kill()


def _end_group(process: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        subprocess.run([windows_program("taskkill.exe"), "/T", "/F", "/PID", str(process.pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()
