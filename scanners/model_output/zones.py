"""Where the result's lines are not the ones that the two sides' changes add up to."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from merge_system.plugin import differing_zones

from .lines import Key, Line, Texts, due


class Zone(NamedTuple):
    """`extra` lines of the result stand where the `fork`'s, `upstream`'s and `shared` lines were due.

    `base` has the lines that both sides changed, and `line` is the place in the result.
    """

    base: list[Line]
    fork: list[Line]
    upstream: list[Line]
    shared: list[Line]
    extra: list[Line]
    line: int

    @property
    def missing(self) -> list[Line]:
        return [*self.fork, *self.upstream, *self.shared]


def find_zones(texts: Texts) -> list[Zone]:
    zones = []
    for spans in differing_zones([[line.key for line in text.lines] for text in texts]):
        near = texts.result.lines[max(0, spans[3].start - 1) : spans[3].start + 1]
        parts = [text.lines[span] for text, span in zip(texts, spans, strict=True)]
        zones.append(_zone(parts, near[-1].number if near else 1))
    # A line that only moved is judged by its placement.
    extra = Counter(line.key for zone in zones for line in zone.extra)
    arrived = extra & Counter(line.key for zone in zones for line in zone.missing)
    left = arrived.copy()
    for zone in zones:
        take(zone.extra, arrived)
        for lines in (zone.shared, zone.fork, zone.upstream):
            take(lines, left)
    return zones


def _zone(parts: Sequence[Sequence[Line]], line: int) -> Zone:
    base, fork, upstream, result = (Counter(line.key for line in part) for part in parts)
    bounds = {key: due(base[key], fork[key], upstream[key]) for key in {*fork, *upstream, *result}}
    short = +Counter({key: fewest - result[key] for key, (fewest, _) in bounds.items()})
    over = +Counter({key: result[key] - most for key, (_, most) in bounds.items()})
    shared = take(list(parts[1]), short & (base & fork & upstream) - result)
    short -= Counter(line.key for line in shared)
    return Zone(
        take(list(parts[0]), base - (fork | upstream)),
        take(list(parts[1]), short & fork - base),
        take(list(parts[2]), short & upstream - base),
        shared,
        take(list(parts[3]), over),
        line,
    )


def take(lines: list[Line], wanted: Counter[Key]) -> list[Line]:
    """Moves the `wanted` lines out of both arguments."""
    taken, rest = [], []
    for line in lines:
        if wanted[line.key] > 0:
            wanted[line.key] -= 1
            taken.append(line)
        else:
            rest.append(line)
    lines[:] = rest
    return taken
