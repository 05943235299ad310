"""Reading a shell command far enough to name the programs that it starts."""

import posixpath
import re
import shlex
import subprocess
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from merge_system.system.processes import find_shell

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_PREFIXES = frozenset("! { } if then elif else fi while until do done exec time env nice nohup".split())
_BUILT_INS = frozenset(
    ": [ [[ alias break command continue echo exit export false for kill printf pwd read return set shift test "
    "trap true type ulimit umask unset wait".split()
)
# Past one of these, only a shell could tell which words are programs.
_OPAQUE = re.compile(r"\$\(|`|<<|(?:^|[;&|\n])\s*(?:case|eval)\s|\(\)")
_TOKEN = re.compile(
    r"""(?P<skip>\\\n|\#[^\n]*)|(?P<redirect>\d*[<>]+[&|]?)|(?P<end>[;&|\n()])"""
    r"""|(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s;&|()<>'"\\])+""",
    re.DOTALL,
)


class ProgramCall(NamedTuple):
    """`unsure`: the command has changed PATH or gone to an unknown folder, or does not depend on this call."""

    words: list[str]
    folder: str
    unsure: bool


@lru_cache(256)
def syntax_error(command: str) -> str:
    """What the shell that runs commands says of this one. With -n it only reads."""
    if "\0" in command:
        return "it holds a NUL byte"
    done = subprocess.run([find_shell(), "-n"], input=command.encode(), capture_output=True)
    return done.stderr.decode(errors="replace").strip().split(": ", 2)[-1] if done.returncode else ""


def is_opaque(command: str) -> bool:
    return bool(_OPAQUE.search(command))


def calls(command: str, folder: str) -> Iterator[ProgramCall]:
    """Each program, up to the first construct that `is_opaque`, with the folder that it starts in."""
    folders = [folder]
    unsure = False
    optional = bool(re.search(r"\|\||\bif\s", command))
    for words, end in _simple_commands(_OPAQUE.split(command)[0]):
        if any(word.startswith("PATH=") for word in words):
            unsure = True
        while words and (words[0] in _PREFIXES or _ASSIGNMENT.match(words[0])):
            words = words[1:]
        match words:
            case ["cd", target] if not re.search(r"[$~*?]|^[-/]", target):
                yield ProgramCall(words, folders[-1], unsure)
                folders[-1] = posixpath.normpath(posixpath.join(folders[-1], target))
            case ["cd" | "." | "source", *_]:
                unsure = True
            case [program, *_] if program not in _BUILT_INS and not re.search(r"[$*?{]|^-", program):
                yield ProgramCall(words, folders[-1], unsure or optional)
        if end == "(":
            folders.append(folders[-1])
        elif end == ")" and len(folders) > 1:
            folders.pop()


def _simple_commands(command: str) -> Iterator[tuple[list[str], str]]:
    """The words of each, without redirections, and the character that ends it."""
    words: list[str] = []
    redirected = False
    for token in _TOKEN.finditer(command):
        if token["end"]:
            yield words, token["end"]
            words = []
        elif not token.lastgroup and not redirected:
            words.append("".join(shlex.split(token[0])))
        redirected = bool(token["redirect"])
    yield words, ""
