"""How a long computation says which stage it has reached."""

from collections.abc import Callable

Progress = Callable[[str], object]


def quiet(_stage: str) -> None:
    """Progress that nobody watches."""
