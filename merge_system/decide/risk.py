"""The five risk factors. Each runs from 0 to 1; a higher score means a likelier wrong merge."""

from math import log1p, sqrt

from msgspec import Struct
from msgspec.structs import astuple

from merge_system.config.settings import Weights
from merge_system.plan.file_kinds import file_type
from merge_system.text.names import suffix

ANSWERED_DENSITY = 0.1
_LARGE_CHANGE = 1000
_LARGE_CONFLICT = 200


class Factors(Struct, frozen=True):
    size: float = 0
    conflict_density: float = 0
    change_ratio: float = 0
    file_type: float = 0
    security: float = 0

    def score(self, weights: Weights) -> float:
        pairs = zip(astuple(self), astuple(weights), strict=True)
        return round(sum(float(factor * weight) for factor, weight in pairs), 3)


class Churn(Struct, frozen=True):
    """How many distinct lines each side added or removed, in a file of `length` lines."""

    fork: int = 0
    upstream: int = 0
    length: int = 1


def measure_churn(base: bytes, fork: bytes, upstream: bytes) -> Churn:
    before, ours, theirs = (set(text.split(b"\n")) for text in (base, fork, upstream))
    return Churn(len(before ^ ours), len(before ^ theirs), max(len(before), len(ours), len(theirs)))


def _scale(amount: float, large: int) -> float:
    return min(1.0, log1p(amount) / log1p(large))


def factors(path: str, churn: Churn, settled_lines: int, open_lines: int, sensitive: bool) -> Factors:
    # Harm needs both sides, so the geometric mean: it is zero where one side left the file alone.
    overlap = sqrt(churn.fork * churn.upstream)
    if open_lines:
        density = 0.6 + 0.4 * _scale(open_lines, _LARGE_CONFLICT)
    else:
        density = 0.4 * _scale(settled_lines, _LARGE_CONFLICT)
    return Factors(
        size=round(_scale(overlap, _LARGE_CHANGE), 3),
        conflict_density=round(density, 3),
        change_ratio=round(min(1.0, overlap / churn.length), 3),
        file_type=_type_factor(path),
        security=float(sensitive),
    )


def _type_factor(path: str) -> float:
    kind = file_type(path)
    if kind == "source":
        return 0.7
    if kind == "config" or suffix(path) in ("dockerfile", "makefile"):
        return 0.5
    return 0.2 if kind == "prose" else 0.4
