"""When a line with a higher version stands for a line with a lower one."""

from collections.abc import Iterable

from merge_system.plugin import split_versions


def supersedes(newer: bytes, line: bytes, base_lines: Iterable[bytes]) -> bool:
    """`line` raised the base's versions, or is new, and `newer` is the same line with them higher still."""
    shape, own = split_versions(line)
    if not own or newer == line:
        return False
    newer_shape, higher = split_versions(newer)
    if newer_shape != shape or any(high < low for high, low in zip(higher, own, strict=True)):
        return False
    earlier = [versions for other, versions in map(split_versions, base_lines) if other == shape]
    return not earlier or any(all(old <= new for old, new in zip(old, own, strict=True)) for old in earlier)
