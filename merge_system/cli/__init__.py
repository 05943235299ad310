"""The command line. Each command imports what it needs when it runs, so that `--help` is quick."""

import atexit
import gc
import io
import os
import sys

from merge_system.cli import completion, delta, driver, init, ledger, mcp, sync, trust, ui, undo, verify, why
from merge_system.cli.app import program

for _module in (sync, undo, ui, ledger, why, delta, trust, verify, driver, init, completion, mcp):
    for _command in _module.COMMANDS:
        program.add_command(_command)


def main() -> None:
    if sys.getfilesystemencoding() != "utf-8":
        # Names from git are read as UTF-8, and must be the same bytes again in a path, an argument or a variable.
        # Python fixes that encoding at start-up. Unlike PYTHONUTF8, the option does not pass on to gates and hooks.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # The last collection would walk all that the run built, only for the process to end.
    atexit.register(gc.freeze)
    program(prog_name="merge")
