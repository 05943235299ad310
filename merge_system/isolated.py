"""Running one of the fork's configured commands away from the user's files and secrets."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

# The command may execute upstream's code, so it gets only what tools need to find themselves and their caches.
_PASSED = (
    "PATH HOME USER LANG LC_ALL TMPDIR TEMP TMP SYSTEMROOT COMSPEC PATHEXT USERPROFILE APPDATA LOCALAPPDATA "
    "XDG_CACHE_HOME XDG_CONFIG_HOME SSL_CERT_FILE SSL_CERT_DIR CARGO_HOME RUSTUP_HOME GOPATH GOROOT JAVA_HOME"
).split()


class Finished(NamedTuple):
    """`status` is None after a time-out."""

    status: int | None
    output: bytes


def run_command(command: str, folder: Path, timeout: float, extra_variables: Iterable[str]) -> Finished:
    env = {name: os.environ[name] for name in (*_PASSED, *extra_variables) if name in os.environ}
    # A file, not a pipe: a child that outlives the command would hold a pipe open.
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            command,
            shell=True,
            cwd=folder,
            env=env,
            start_new_session=True,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
        try:
            status = process.wait(timeout)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            _end_group(process)
        log.seek(0)
        return Finished(status, log.read())


def _end_group(process: subprocess.Popen[bytes]) -> None:
    if hasattr(os, "killpg"):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()
