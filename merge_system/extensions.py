"""Finding what packages have plugged in."""

from functools import cache
from importlib.metadata import EntryPoint, EntryPoints, entry_points

SCANNERS = "merge_system.scanners"
PARSERS = "merge_system.baseline_parsers"
LANGUAGES = "merge_system.languages"


@cache
def _installed() -> EntryPoints:
    return entry_points()


def plugged_in(group: str) -> list[EntryPoint]:
    """By name. Of two with one name, another package's comes last, and so outranks the built-in one."""
    points = _installed().select(group=group)
    return sorted(points, key=lambda point: (point.name, not point.module.startswith("merge_system.")))
