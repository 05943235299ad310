"""The three-way merge of syntax trees: one engine for every language and format.

`engine` walks down the three trees. At each node, `items` reads the children as a list, `matching` pairs the
versions of each item, `sequence` decides which items the result has, and `layout` puts the white space between them.
The other modules tell `sequence` whether a result is sure, only likely, or neither.
"""

from collections.abc import Sequence
from typing import NamedTuple

from merge_system.resolve.resolution import Step
from merge_system.resolve.structure.engine import Engine
from merge_system.syntax.tree import Node
from merge_system.text.diff import split_lines
from merge_system.text.draft import Draft


class Merged(NamedTuple):
    draft: Draft
    steps: Sequence[Step]


def _contested_lines(by_lines: Draft) -> set[bytes]:
    """For each conflict, the longest line that is new, which is the least likely to stand elsewhere too."""
    contested = set()
    for region in by_lines.regions:
        added = set(split_lines(region.fork + region.upstream)) - set(split_lines(region.base))
        longest = max(sorted(line.strip() for line in added), key=len, default=b"")
        if longest:
            contested.add(longest)
    return contested


def merge_trees(path: str, base: Node | None, fork: Node, upstream: Node, by_lines: Draft | None = None) -> Merged:
    """Given the merge `by_lines`, nodes that it merges cleanly stay as it has them."""
    contested = None
    # In a changelog, a clean merge by lines may put an entry under the wrong release.
    if by_lines is not None and not fork.language.traits.changelog:
        contested = _contested_lines(by_lines)
    engine = Engine(path, contested)
    views = engine.merge(base, fork, upstream, is_root=True)
    return Merged(views.as_draft(), engine.steps)
