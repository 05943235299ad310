"""Making text from a repository safe to show."""

import os
import re

# Controls, bytes that were not UTF-8, and characters that reorder or break the text around them.
_UNSAFE = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff"
_UNSAFE_IN_BLOCK = re.compile(f"[{_UNSAFE}]")
_UNSAFE_IN_LINE = re.compile(rf"[\t\n{_UNSAFE}]")
# GitHub's runner skips white space before `::`, and finds `##[` anywhere. Colours are stripped on the way to it.
_RUNNER_COMMAND = re.compile(r"^(?:[^\S\n]|\x1b\[[0-9;]*m)*:(?=:)|##(?=\[)", re.MULTILINE)


def _escape(found: re.Match[str]) -> str:
    return found[0].encode("unicode_escape").decode()


def one_line(text: str) -> str:
    return _UNSAFE_IN_LINE.sub(_escape, text)


def block(text: str) -> str:
    return _UNSAFE_IN_BLOCK.sub(_escape, text.replace("\r\n", "\n"))


def is_under_actions() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def inert(text: str, *, as_json: bool = False) -> str:
    """Under GitHub Actions, `text` with nothing in it that the runner would take for a command."""
    if not is_under_actions():
        return text
    return text.replace("##[", r"##\u005b") if as_json else _RUNNER_COMMAND.sub(r"\g<0>\\", text)


def excerpt(*lines: bytes, width: int = 100) -> str:
    """The start of some lines of code, on one line, for use inside a message."""
    text = " ⏎ ".join(" ".join(line[: width * 4].decode(errors="replace").split()) for line in lines[:width])
    return f"`{text}`" if len(text) <= width else f"`{text[: width - 1]}…`"


def count(number: int, noun: str, plural: str = "") -> str:
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {plural or noun + 's'}"
