"""Finding what packages have plugged in."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points

SCANNERS = "merge_system.scanners"
PARSERS = "merge_system.baseline_parsers"
LANGUAGES = "merge_system.languages"


@cache
def plugged_in(group: str) -> list[EntryPoint]:
    """By name. Of two with one name, another package's comes last, and so outranks the built-in one."""
    points = entry_points(group=group)
    return sorted(points, key=lambda point: (point.name, not point.module.startswith("merge_system.")))
