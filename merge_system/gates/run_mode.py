"""Whether a command may run the fork's configured commands, and call its model."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

Version = Literal["result", "fork", "upstream", "base"]
Mode = Literal["retry", "continue", "recall"]


class NotRun(Exception):
    """The gate may not be run by this command, for the reason given."""


class Runner(Struct, frozen=True):
    """What a command may run.

    `mode` is `retry` to run again a gate that failed before, `continue` to run only what has not run yet, and
    `recall` to run nothing and use stored results.
    `has_gates` is unset by --no-gates and in a plain dry run; `why_no_gates` is what the report then says.
    `starts_gates` is unset by --no-gates in an answer or a waiver, where what a gate has found before still counts.
    `may_consult` lets a configured model be called, and `may_regenerate` lets lock-file commands run.
    """

    announce: Callable[[str], object]
    mode: Mode = "retry"
    has_gates: bool = True
    may_consult: bool = False
    may_regenerate: bool = True
    why_no_gates: str = "skipped, with --no-gates"
    starts_gates: bool = True
