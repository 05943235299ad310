"""Changes that leave every word as it was: brackets, quotes, and indentation where that has meaning."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from merge_system.plugin import hunks, matches, tokens

from .accounting import Line, Loss


def lost_fine_print(versions: Sequence[bytes], *, indented: bool) -> Iterator[Loss]:
    """`versions` are the live texts of the base, one side, the other side and the result.

    A formatter may rewrite such things, so one counts as lost only where the result has the base's very text.
    """
    base, side, result = (list(filter(None, map(bytes.rstrip, versions[n].split(b"\n")))) for n in (0, 1, 3))
    numbered = cache(lambda index: _numbered(versions[index]))
    places = cache(lambda: matches(base, result))
    for hunk in hunks(base, side):
        old, new = b"\n".join(base[hunk.old_start : hunk.old_end]), b"\n".join(side[hunk.new_start : hunk.new_end])
        words = re.findall(rb"\w+", new)
        if words != re.findall(rb"\w+", old):
            continue
        place = places()
        if any(index not in place for index in range(hunk.old_start, hunk.old_end)):
            continue
        # A lone bracket aligns by chance, so it counts only where the other side's file was taken whole.
        by_itself = versions[2] == versions[3] and old and hunk.old_start - 1 in place and hunk.old_end in place
        if (words or by_itself) and _meaning(old, indented) != _meaning(new, indented):
            lines = numbered(1)[hunk.new_start : hunk.new_end] or numbered(0)[hunk.old_start : hunk.old_end]
            shown = [Line(line.number, b" ".join(line.text.split())) for line in lines]
            yield Loss("lost", shown * bool(new), shown * (not new), numbered(3)[place[hunk.old_start]].number)


def _numbered(text: bytes) -> list[Line]:
    return [Line(number, line.rstrip()) for number, line in enumerate(text.split(b"\n"), 1) if line.strip()]


def _meaning(text: bytes, indented: bool) -> object:
    """Line breaks, the indentation of a continued line and a last comma are layout."""
    lines = text.split(b"\n")
    continued = any(line.endswith((b",", b"(", b"[", b"\\")) or line.count(b"(") != line.count(b")") for line in lines)
    depths = [len(line) - len(line.lstrip()) for line in lines] if indented and not continued else None
    return tokens(re.sub(rb",(?=\s*\n\s*[\])}]|\Z)", b"", text)), depths
