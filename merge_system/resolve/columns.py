"""Lining up the fields, keys and constants that a merge has put side by side, as gofmt does."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from merge_system.syntax.tree import Node
from merge_system.text.spans import Splice, spliced

# gofmt lines up longer keys only with those of a like length.
_MAX_KEY = 40


class _Row(NamedTuple):
    """An item on a line of its own, from `start` to the `end` of that line."""

    start: int
    end: int
    cells: list[bytes]


def in_columns(root: Node, parents: Sequence[bytes]) -> bytes:
    """The file of `root`. Only runs of lines that neither of the `parents` has are touched."""
    changes = []
    pending = [root]
    while pending:
        node = pending.pop()
        if not node.is_multiline or any(node.text in parent for parent in parents):
            continue
        pending += node.children
        for run in _runs(node):
            text = root.source[run[0].start : run[-1].end]
            if not any(text in parent for parent in parents) and all(len(row.cells[0]) <= _MAX_KEY for row in run):
                changes += _aligned(run)
    return spliced(root.source, changes)


def _runs(parent: Node) -> Iterator[list[_Row]]:
    """A blank line, or an item of several lines, ends a run."""
    run: list[_Row] = []
    for node in parent.children:
        if node.kind not in parent.language.aligned:
            continue
        starts_line = parent.source.endswith(b"\n" + node.indentation, 0, node.start)
        if not starts_line or node.is_multiline:
            yield from filter(None, [run])
            run = []
            continue
        if run and not all(map(bytes.strip, parent.source[run[-1].end : node.end].split(b"\n")[1:])):
            yield run
            run = []
        run.append(_row(node, parent))
    yield from filter(None, [run])


def _row(node: Node, parent: Node) -> _Row:
    source = node.source
    end = node.end + len(source[node.end : parent.end].partition(b"\n")[0].rstrip())
    starts = [node.start]
    for before, child in pairwise(node.children):
        if child.start > before.end and before.kind not in (",", "="):
            starts.append(child.start)
    rest = source[node.end : end].lstrip(b", ")
    if rest.startswith(b"//"):
        starts.append(end - len(rest))
    return _Row(node.start, end, [source[start:stop].rstrip() for start, stop in pairwise((*starts, end))])


def _aligned(run: Sequence[_Row]) -> list[Splice]:
    lines = [list(row.cells) for row in run]
    for column in range(max(map(len, lines)) - 1):
        _pad(lines, column)
    return [Splice(row.start, row.end, b" ".join(cells)) for row, cells in zip(run, lines, strict=True)]


def _pad(lines: Sequence[list[bytes]], column: int) -> None:
    """A column is as wide as the widest of the neighbouring cells that have another after them."""
    for is_filled, group in groupby(lines, lambda cells: len(cells) > column + 1):
        block = list(group) if is_filled else []
        widths = [len(cells[column].decode(errors="replace")) for cells in block]
        for cells, width in zip(block, widths, strict=True):
            cells[column] += b" " * (max(widths) - width)
