"""Version numbers inside a line."""

import re

Version = tuple[int, ...]

# Two numbers alone may be a decimal, so they count only in quotes, or after `v` or a range operator.
# A cap or an exclusion is no version to raise.
_VERSION = re.compile(
    rb"(?<!<)(?<![<!]=)(?<!< )(?<![<!]= )(?:(?<![\w.])|(?<=\bv))\d{1,9}\.\d{1,9}\.\d{1,14}(?![\w.+-])"
    rb"|(?<=\")\d{1,9}\.\d{1,9}(?=\")"
    rb"|(?:(?<=[\^~])|(?<=[>=~]=)|(?<=\bv))\d{1,9}(?:\.\d{1,9})?(?![\w.+-])"
)


def split_versions(line: bytes) -> tuple[bytes, list[Version]]:
    """The line with its plain release versions blanked, and those versions."""
    versions = [tuple(map(int, found.split(b"."))) for found in _VERSION.findall(line)]
    return _VERSION.sub(b"\0", line).rstrip(b", \t\r\n"), versions


def higher_version(base: bytes | None, fork: bytes, upstream: bytes) -> bytes | None:
    """The text with the higher version, where each side did nothing but raise the base's."""
    shape, ours = split_versions(fork)
    their_shape, theirs = split_versions(upstream)
    if shape != their_shape or len(ours) != 1:
        return None
    if base is not None:
        base_shape, before = split_versions(base)
        if base_shape != shape or before >= min(ours, theirs):
            return None
    return fork if ours > theirs else upstream
