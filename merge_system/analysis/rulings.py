"""A unit in which one side's change gave way, because the config or a precedent says so."""

from typing import Literal

from msgspec import Struct

from merge_system.analysis.changes import Change, Side

Authority = Literal["config", "precedent"]


class Ruling(Struct, frozen=True):
    """`side` gave way. `lines` and `base_lines` are the unit's first line and the one after its last.

    `tokens` are those that the unit has on that side and in the base. They tell it from others on the same line.
    """

    key: str
    side: Side
    by: Authority
    reason: str
    lines: tuple[int, int]
    base_lines: tuple[int, int]
    tokens: frozenset[bytes]

    @property
    def tag(self) -> str:
        """Marks the finding that lists this ruling."""
        return f"key:{self.key}"

    def covers(self, change: Change) -> bool:
        if change.side != self.side or not self.tokens.issuperset(change.tokens):
            return False
        start, stop = self.base_lines if change.kind == "deletion" else self.lines
        return start <= change.lines.start and change.lines.stop <= stop
