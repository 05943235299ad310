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


def merge_trees(path: str, base: Node | None, fork: Node, upstream: Node, *, trust_lines: bool = True) -> Merged:
    engine = Engine(path, trust_lines=trust_lines and fork.language.name != "changelog")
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
