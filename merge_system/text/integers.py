"""Integers as source code writes them."""

import re

_INTEGER = re.compile(rb"\(?-?(?:0x[0-9a-f]{1,16}|0b[01]{1,64}|[1-9]\d{0,18}|0)(?:<<\d{1,2})?\)?")


def integer(text: bytes) -> int | None:
    """The value of `16`, `0x10` or `1u<<4`."""
    if not 0 < len(text) < 80 or text[0] not in b"(-0123456789":
        return None
    text = re.sub(rb"(?<=\d)[ul]+|_", b"", text.lower())
    if not _INTEGER.fullmatch(text):
        return None
    value, _, shift = text.strip(b"()").decode().partition("<<")
    return int(value, 0) << int(shift or 0)
