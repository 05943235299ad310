"""The value of an element's `class` attribute, which is a set of names."""

import re

from merge_system.syntax.language import Part
from merge_system.syntax.readers.parts import role_of

# Utility classes of which an element can have only one.
_ALTERNATIVES = {
    b"case": b"capitalize lowercase normal-case uppercase".split(),
    b"display": b"block contents flex grid hidden inline inline-block inline-flex inline-grid table".split(),
    b"position": b"absolute fixed relative static sticky".split(),
    b"visibility": b"invisible visible".split(),
}


def outline(content: bytes) -> list[Part]:
    if b"{" in content:
        return []  # A template computes part of it.
    parts = []
    for found in re.finditer(rb"\S+", content):
        parts.append(Part("class_name", *found.span(), role_of("member", found[0], key=_setting(found[0]))))
    return parts


def _setting(name: bytes) -> bytes:
    """What a class sets. `p-2` and `p-4` are two values of `p`, so they conflict where each side adds one."""
    for setting, names in _ALTERNATIVES.items():
        if name in names:
            return setting
    return name.lstrip(b"-").partition(b"-")[0]
