"""Reading single keys, so that one press answers one prompt."""

from collections.abc import Collection
from time import monotonic

import click

# A held key first repeats after about half a second, and then many times a second.
_FIRST_REPEAT_SECONDS = 0.7
_NEXT_REPEAT_SECONDS = 0.25


class Keyboard:
    """A terminal does not report that a key was released, so only a pause tells a new press from a repeat."""

    def __init__(self) -> None:
        self._last_key = ""

    def read(self, allowed: Collection[str]) -> str:
        """Call it as the prompt appears. The key that answered the prompt before counts only after a pause."""
        repeats_until = monotonic() + _FIRST_REPEAT_SECONDS
        has_hinted = False
        while True:
            # Several repeats may arrive in one read.
            key = click.getchar().replace("\n", "\r")
            if set(key) == {self._last_key} and (now := monotonic()) < repeats_until:
                repeats_until = max(repeats_until, now + _NEXT_REPEAT_SECONDS)
                if not has_hinted:
                    click.secho("(too soon; press again) ", dim=True, nl=False)
                    has_hinted = True
            elif key in allowed:
                self._last_key = key
                return key
