"""One file as the side that wrote some lines had it, and as the result has it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Set
from functools import cached_property

from tree_sitter import Node

from merge_system.analysis.symbols.captures import text_of
from merge_system.analysis.symbols.inference import Inference
from merge_system.analysis.symbols.source import Source
from merge_system.analysis.symbols.uses import Use

_WORD = re.compile(rb"\w+")
_MAX_RENAMES = 3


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
        starts = [start + shift for start in self._own_line_starts.get(line.strip(), ())]
        if len(starts) == 1:
            return self.own.node_at(starts[0], node)
        scope = _scope_names(self.source, node)
        first = None
        for start in starts or self._starts_before_renames(line.strip(), shift):
            found = self.own.node_at(start, node)
            if found and _scope_names(self.own, found) == scope:
                return found
            first = first or found
        return first

    @cached_property
    def _rewritten_lines(self) -> dict[bytes, list[bytes]]:
        """The side's lines that the result lacks, by what they have beside their words."""
        kept = set(map(bytes.strip, self.source.lines))
        found = defaultdict(list)
        for line in self._own_line_starts.keys() - kept:
            found[_WORD.sub(b"_", line)].append(line)
        return found

    def _starts_before_renames(self, line: bytes, shift: int) -> Iterator[int]:
        """Where one name on a line has been repaired, the others must still be judged."""
        words = list(_WORD.finditer(line))
        for own_line in sorted(self._rewritten_lines.get(_WORD.sub(b"_", line), ())):
            pairs = list(zip(_WORD.finditer(own_line), words, strict=True))
            renames = {(old[0], new[0]) for old, new in pairs if old[0] != new[0]}
            if len(renames) > _MAX_RENAMES or 2 * len(renames) > len(words):
                continue
            growth = sum(len(new[0]) - len(old[0]) for old, new in pairs if new.end() <= shift)
            yield from (start + shift - growth for start in self._own_line_starts[own_line])

    def own_use(self, use: Use) -> Use | None:
        node = self.own_node(use.node)
        alike = (found for found in self.own.uses_at(node) if bool(found.literal) == bool(use.literal)) if node else ()
        return next(iter(alike), None)

    def own_call_before_rewrite(self, use: Use) -> Use | None:
        """For a line that joins both sides' edits: the side's one call of that name there, which the result lacks."""
        kept = set(map(bytes.strip, self.source.lines))
        rows = {row for row, line in enumerate(self.own.lines, 1) if line.strip() not in kept}
        scope = _scope_names(self.source, use.node)
        calls = [found for found in self.own.uses(use.name, rows) if found.arguments is not None]
        calls = [found for found in calls if _scope_names(self.own, found.node) == scope]
        return calls[0] if len(calls) == 1 and calls[0].is_member == use.is_member else None


def _scope_names(source: Source, node: Node) -> list[bytes]:
    """Those of the functions and classes around it."""
    return [text_of(outer.part("name")) for outer in source.forms.around(node, "function", "class")]
