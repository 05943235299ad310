"""Whether a command of merge's may start the fork's configured commands and call its model, and how it names them."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

Version = Literal["result", "fork", "upstream", "base"]
Mode = Literal["retry", "continue", "recall"]


class NotRun(Exception):
    """The gate may not be run by this command, for the reason given."""


class Runner(Struct, frozen=True):
    """`retry` runs a gate that failed before once more; `continue` runs only what has not run; `recall` nothing.

    `has_gates` is unset by --no-gates and in a plain dry run; `why_no_gates` is what the report then says.
    `may_consult` lets a configured model be called.
    """

    announce: Callable[[str], object]
    mode: Mode = "retry"
    has_gates: bool = True
    may_consult: bool = False
    why_no_gates: str = "skipped, with --no-gates"
