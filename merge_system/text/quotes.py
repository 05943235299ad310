"""The lines of a finding, as they are shown below its message."""

from collections.abc import Sequence

from msgspec import Struct

from merge_system.text.display import count, one_line

MAX_LINES = 20
_MAX_WIDTH = 200


class Quote(Struct, frozen=True):
    """`lines` are the first of `total`, and are safe to show."""

    lines: Sequence[str] = ()
    total: int = 0

    def shortened(self, most: int = MAX_LINES) -> list[str]:
        """A few lines, then a count of the rest. A single further line is shown instead of being counted."""
        shown = list(self.lines if self.total <= most + 1 else self.lines[:most])
        if len(shown) < self.total:
            shown.append(f"… and {count(self.total - len(shown), 'more line')}")
        return shown


def quote_lines(lines: Sequence[str]) -> Quote:
    return Quote([one_line(_cut(line)) for line in lines[:MAX_LINES]], len(lines))


def _cut(line: str) -> str:
    return line if len(line) <= _MAX_WIDTH else line[: _MAX_WIDTH - 1] + "…"
