"""Lines in a plain form, in which history and other files are searched for a change."""

import hashlib
from collections.abc import Iterable

from msgspec import Struct

from merge_system.text.limits import MAX_LINE_BYTES
from merge_system.text.regexes import lazy_regex

_LINE_END_COMMENT = lazy_regex(rb"[ \t](?://|#) .*")


class Line(Struct, frozen=True, gc=False):
    number: int
    text: bytes


def significant_lines(text: bytes) -> list[Line]:
    """Lines with their white space squeezed and no last comma, apart from those that hold only brackets or a rule."""
    lines = enumerate(map(b" ".join, map(bytes.split, shortened(text).split(b"\n"))), 1)
    return [Line(number, line.removesuffix(b",")) for number, line in lines if line.strip(b" (){}[],;-=~")]


def plain_lines(lines: Iterable[bytes]) -> set[bytes]:
    """History is too long to parse each version, so a comment at a line's end is cut by its sign."""
    return {line.text for line in significant_lines(_LINE_END_COMMENT.sub(b"", b"\n".join(lines)))}


def bare_lines(text: bytes) -> set[bytes]:
    """Without any white space or comma. This form is the quickest to make."""
    return set(_LINE_END_COMMENT.sub(b"", text).translate(None, b" \t\r,").split(b"\n"))


def overlong_lines(text: bytes) -> set[bytes]:
    # Such a line covers one of these stretches whole, so that most texts need not be split.
    half = MAX_LINE_BYTES // 2
    if all(text.find(b"\n", start, start + half) >= 0 for start in range(0, len(text) - half, half)):
        return set()
    return {line for line in text.split(b"\n") if len(line) > MAX_LINE_BYTES}


def shortened(text: bytes) -> bytes:
    """A line that is too long to compare word by word becomes its start and a digest, so it is compared whole."""
    short = {
        line: b"%b ... %b" % (line[:200], hashlib.sha256(line.strip()).hexdigest().encode())
        for line in overlong_lines(text)
    }
    return b"\n".join([short.get(line, line) for line in text.split(b"\n")]) if short else text
