"""What terminal output shares: colours, and sections whose length does not grow with what they list."""

from collections.abc import Iterable
from textwrap import indent

from click import style

COLOURS = {"good": "green", "warn": "yellow", "bad": "red", "plain": None}


class Page:
    def __init__(self, everything: bool) -> None:
        self.lines: list[str] = []
        self._everything = everything

    def section(self, title: str, rows: Iterable[str], limit: int) -> None:
        items = list(rows)
        if not items:
            return
        # Saying that one row is left out would take as much room as that row.
        shown = items if self._everything or len(items) <= limit + 1 else items[:limit]
        self.lines.append("")
        if title:
            self.lines.append(style(title, bold=True))
        self.lines += [indent(row, "  ") for row in shown]
        if len(shown) < len(items):
            self.lines.append(dim(f"  … and {len(items) - len(shown):,} more (--all lists them)"))


def dim(text: str) -> str:
    return style(text, dim=True)
