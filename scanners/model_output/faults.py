"""What the checks of a model's result find."""

from typing import Literal, NamedTuple


class Fault(NamedTuple):
    """`claim` is what a reason can make of it. Without one, no reason excuses it."""

    line: int
    text: tuple[bytes, ...]
    problem: str
    claim: Literal["choice", "text"] | None = None
