"""Merged text that may hold disagreements, kept as one whole text for each way to fill them."""

from typing import NamedTuple

from merge_system.resolve.structure.layout import newest
from merge_system.text.diff import split_lines
from merge_system.text.diff3 import differing_zones
from merge_system.text.draft import Chunk, Draft, Region, merge_lines, pick

NO_GUESS = b"\0?"


class Views(NamedTuple):
    """Merged text, with each side in turn filled in wherever they disagree.

    `guess` fills in the likeliest text, or NO_GUESS.
    """

    base: bytes
    fork: bytes
    upstream: bytes
    guess: bytes

    @property
    def settled(self) -> bool:
        return self.base == self.fork == self.upstream

    def as_draft(self) -> Draft:
        """With a region for each run of whole lines in which the views differ."""
        if self.settled:
            return Draft((self.base,))
        views = [split_lines(view) for view in self]
        base_lines = views[0]
        chunks: list[Chunk] = []
        position = 0
        for zone in differing_zones(views):
            chunks.append(b"".join(base_lines[position : zone[0].start]))
            position = zone[0].stop
            here = Views(*(b"".join(lines[part]) for lines, part in zip(views, zone, strict=True)))
            if here.settled:
                chunks.append(here.base)
            else:
                guess = None if NO_GUESS in here.guess else here.guess
                chunks.append(Region(here.base, here.fork, here.upstream, guess))
        chunks.append(b"".join(base_lines[position:]))
        return Draft(tuple(chunks))


def agreed(text: bytes) -> Views:
    return Views(text, text, text, text)


def merge_text(base: bytes, fork: bytes, upstream: bytes) -> Views:
    """By whole lines, as git would."""
    chosen = pick(base, fork, upstream)
    if isinstance(chosen, bytes):
        return agreed(chosen)
    if b"\n" in base:
        draft = merge_lines(base + b"\n", fork + b"\n", upstream + b"\n")
        if not draft.regions:
            return agreed(draft.render()[:-1])
    return Views(base, fork, upstream, NO_GUESS)


def merge_comment(base: bytes, fork: bytes, upstream: bytes) -> Views:
    """As `merge_text`, but a change of white space alone gives way."""
    if fork.split() == upstream.split():
        return agreed(newest(base, fork, upstream))
    if fork.split() == base.split():
        return agreed(upstream)
    if upstream.split() == base.split():
        return agreed(fork)
    merged = merge_text(base, fork, upstream)
    if base or merged.settled:
        return merged
    # Two wordings of a new comment: upstream has probably taken the fork's patch and reworded it.
    return merged._replace(guess=upstream)
