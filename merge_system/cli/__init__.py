"""The command line. Each command imports what it needs when it runs, so that `--help` is quick."""

import atexit
import gc
import io
import sys

from merge_system.cli import agent, back, check, completion, delta, driver, ledger, review, setup, sync, trust, why
from merge_system.cli.frame import program

for _module in (sync, back, review, ledger, why, delta, trust, check, driver, setup, completion, agent):
    for _command in _module.COMMANDS:
        program.add_command(_command)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # The last collection would walk all that the run built, only for the process to end.
    atexit.register(gc.freeze)
    program(prog_name="merge")
