"""The three-way merge of syntax trees: one engine for every language and format."""

from collections.abc import Sequence
from typing import NamedTuple

from merge_system.resolve.resolution import Step
from merge_system.resolve.structure.engine import NO_GUESS, Engine
from merge_system.syntax.tree import Node
from merge_system.text.diff import split_lines
from merge_system.text.diff3 import differing_zones
from merge_system.text.draft import Chunk, Draft, Region


class Merged(NamedTuple):
    draft: Draft
    steps: Sequence[Step]


def _contested_lines(by_lines: Draft) -> set[bytes]:
    """For each conflict, the longest line that is new, which is the least likely to stand elsewhere too."""
    added = (set(split_lines(r.fork + r.upstream)).difference(split_lines(r.base)) for r in by_lines.regions)
    return {max(sorted(map(bytes.strip, lines)), key=len) for lines in added if lines} - {b""}


def merge_trees(path: str, base: Node | None, fork: Node, upstream: Node, by_lines: Draft | None = None) -> Merged:
    """Given the merge `by_lines`, nodes that it merges cleanly stay as it has them."""
    trusted = by_lines if fork.language.name != "changelog" else None
    engine = Engine(path, None if trusted is None else _contested_lines(trusted))
    views = engine.merge(base, fork, upstream, is_root=True)
    if views.settled:
        return Merged(Draft((views.base,)), engine.steps)
    lines = [split_lines(view) for view in views]
    chunks: list[Chunk] = []
    position = 0
    for zone in differing_zones(lines):
        base_text, fork_text, upstream_text, guess = (
            b"".join(own[part]) for own, part in zip(lines, zone, strict=True)
        )
        chunks.append(b"".join(lines[0][position : zone[0].start]))
        if base_text == fork_text == upstream_text:
            chunks.append(base_text)
        else:
            chunks.append(Region(base_text, fork_text, upstream_text, None if NO_GUESS in guess else guess))
        position = zone[0].stop
    return Merged(Draft((*chunks, b"".join(lines[0][position:]))), engine.steps)
