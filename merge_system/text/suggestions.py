"""The commands that a message suggests, made to work from the folder in which the user's shell is."""

import re
import shlex
from pathlib import Path

from merge_system.text.display import one_line

_MERGE_COMMANDS = (
    "abort|adopt|answer|audit|confirm|delta|discard|doctor|driver|fix|forget|hook|init|ledger|log|plugins|resume|"
    "share|status|sync|trust|ui|undo|verify|waive|why|REF|upstream/main"
)
_GIT_COMMANDS = "branch|fetch|push|range-diff|rebase|remote|revert|show|worktree"
# A message writes a command after a backtick or a colon. After "Next:" it may be `merge` with any ref.
_PROGRAM = re.compile(
    rf"(?<=Next: )merge(?= (?!-C ))"
    rf"|(?:(?<=`)|(?<=: ))(?:merge(?= (?:{_MERGE_COMMANDS})\b)|git(?= (?:{_GIT_COMMANDS}) (?!failed)))"
)


def in_folder(message: str, folder: Path) -> str:
    """With `-C folder` in each command, unless the shell is there. For our own words, never for quoted code."""
    if folder == Path() or folder.resolve() == Path.cwd():
        return message
    option = f"-C {one_line(shlex.quote(str(folder)))}"
    return _PROGRAM.sub(lambda program: f"{program[0]} {option}", message)
