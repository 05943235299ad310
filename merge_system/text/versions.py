"""Version numbers inside a line."""

import re

Version = tuple[int, ...]

# Two numbers alone may be a decimal, so they count only after `v` or a range operator.
_VERSION = re.compile(
    rb"(?:(?<![\w.])|(?<=\bv))\d{1,9}\.\d{1,9}\.\d{1,14}(?![\w.+-])"
    rb"|(?:(?<=[\^~])|(?<=[>=~]=)|(?<=\bv))\d{1,9}(?:\.\d{1,9})?(?![\w.+-])"
)


def split_versions(line: bytes) -> tuple[bytes, list[Version]]:
    """The line with its plain release versions blanked, and those versions."""
    versions = [tuple(map(int, found.split(b"."))) for found in _VERSION.findall(line)]
    return _VERSION.sub(b"\0", line).rstrip(b", \t\r\n"), versions
