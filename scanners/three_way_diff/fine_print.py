"""Changes that leave every word as it was: brackets, quotes, and indentation where that has meaning."""

import re
from collections.abc import Iterator, Sequence

from merge_system.plugin import differing_zones, tokens

from .accounting import Line, Loss


def lost_fine_print(versions: Sequence[bytes], *, indented: bool) -> Iterator[Loss]:
    """`versions` are the live texts of the base, one side, the other side and the result.

    A formatter may rewrite such things, so one counts as lost only where the result has the base's very text.
    """
    numbered = [
        [Line(number, line.rstrip()) for number, line in enumerate(text.split(b"\n"), 1) if line.strip()]
        for text in versions
    ]
    for spans in differing_zones([[line.text for line in lines] for lines in numbered]):
        parts = [lines[span] for lines, span in zip(numbered, spans, strict=True)]
        base, side, other, result = (b"\n".join(line.text for line in part) for part in parts)
        words = re.findall(rb"\w+", side)
        if not side != base == other == result or words != re.findall(rb"\w+", base):
            continue
        # A lone bracket aligns by chance, so it counts only where the other side's file was taken whole.
        if (words or versions[2] == versions[3]) and _meaning(base, indented) != _meaning(side, indented):
            shown = [line._replace(text=b" ".join(line.text.split())) for line in parts[1] or parts[0]]
            place = numbered[3][min(spans[3].start, len(numbered[3]) - 1)].number
            yield Loss("lost", shown * bool(parts[1]), shown * (not parts[1]), place)


def _meaning(text: bytes, indented: bool) -> object:
    """Line breaks, the indentation of a continued line and a last comma are layout."""
    lines = text.split(b"\n")
    continued = any(line.endswith((b",", b"(", b"[", b"\\")) or line.count(b"(") != line.count(b")") for line in lines)
    depths = [len(line) - len(line.lstrip()) for line in lines] if indented and not continued else None
    return tokens(re.sub(rb",(?=\s*\n\s*[\])}]|\Z)", b"", text)), depths
