"""One file as the side that wrote some lines had it, and as the result has it."""

from collections import defaultdict
from collections.abc import Set
from functools import cached_property

from tree_sitter import Node

from merge_system.analysis.symbols.captures import text_of
from merge_system.analysis.symbols.inference import Inference
from merge_system.analysis.symbols.source import Source
from merge_system.analysis.symbols.uses import Use


class FilePair:
    """`before` is the side's tree, and `own` its version of the file. `after` is the result, and `source` its version.

    `rows` are the lines of `source` that the other side lacks. `reached` collects the definitions that they use, as
    pairs of a path and a name.
    """

    def __init__(self, before: Inference, after: Inference, own: Source, source: Source, rows: Set[int]) -> None:
        self.before, self.own = before, own
        self.after, self.source = after, source
        self.rows = rows
        self.reached: set[tuple[str, bytes]] = set()

    @cached_property
    def _own_line_starts(self) -> dict[bytes, list[int]]:
        """By a line's text without its indentation, where that text starts in the side's version."""
        starts = defaultdict(list)
        offset = 0
        for line in self.own.lines:
            starts[line.strip()].append(offset + len(line) - len(line.lstrip()))
            offset += len(line) + 1
        return starts

    def own_node(self, node: Node) -> Node | None:
        """The same node in the side's version: on an equal line, if possible in the same function and class."""
        row, column = node.start_point
        line = self.source.lines[row]
        shift = column - (len(line) - len(line.lstrip()))
        scope = _scope_names(self.source, node)
        first = None
        for start in self._own_line_starts.get(line.strip(), ()):
            found = self.own.node_at(start + shift, node)
            if found and _scope_names(self.own, found) == scope:
                return found
            first = first or found
        return first

    def own_use(self, use: Use) -> Use | None:
        node = self.own_node(use.node)
        alike = (found for found in self.own.uses_at(node) if bool(found.literal) == bool(use.literal)) if node else ()
        return next(iter(alike), None)


def _scope_names(source: Source, node: Node) -> list[bytes]:
    """Those of the functions and classes around it."""
    return [text_of(outer.part("name")) for outer in source.forms.around(node, "function", "class")]
