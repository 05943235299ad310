"""When a line with a higher version stands for a line with a lower one."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from merge_system.plugin import split_versions

Versions = Mapping[bytes, list[list[tuple[int, ...]]]]
"""For a line with its versions blanked, the versions of each such line."""


def versions_by_shape(lines: Iterable[bytes]) -> Versions:
    found = defaultdict(list)
    for shape, versions in map(split_versions, lines):
        found[shape].append(versions)
    return found


def is_superseded(line: bytes, base: Versions, result: Versions) -> bool:
    """`line` raised the base's versions, or is new, and the result has the same line with them higher still."""
    shape, own = split_versions(line)
    higher = any(newer != own and all(map(tuple.__ge__, newer, own)) for newer in result.get(shape, ()))
    return higher and (shape not in base or any(all(map(tuple.__le__, older, own)) for older in base[shape]))
