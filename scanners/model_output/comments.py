"""Comments that neither side wrote: they stand in for code, switch off a checker, or talk to the reader."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from merge_system.analysis.verdicts import due
from merge_system.scan.account.comments import SUPPRESSION
from merge_system.scan.account.live_text import LiveVersions
from merge_system.syntax.comments import split_comments
from merge_system.text.diff import word_set

Item = TypeVar("Item")

_ELISION = re.compile(
    rb"(?i)\.\.\.|\xe2\x80\xa6|\b(?:unchanged|omitted|snip|truncated|rest of|remaining|existing code|same as|as before"
    rb"|todo|fixme|placeholder)\b"
)


class Fault(NamedTuple):
    line: int
    text: bytes
    problem: str


def check_comments(path: str, versions: LiveVersions) -> Iterator[Fault]:
    *inputs, result = texts = (versions.base, versions.fork, versions.upstream, versions.result)
    base, fork, upstream, merged = comments = [_comment_lines(path, text.content) for text in texts]
    yield from _suppressions(versions, comments)
    # A new comment may combine or rewrap the ones that it replaces.
    replaced = word_set(b" ".join((fork | upstream) - merged))
    for comment in merged:
        if comment in base or comment in fork or comment in upstream:
            if not _ELISION.search(comment) or merged[comment] <= max(1, _most(comment, base, fork, upstream)):
                continue
        elif word_set(comment) <= replaced and (word_set(comment) or not _ELISION.search(comment)):
            continue
        if _ELISION.search(comment):
            problem = "is a placeholder comment; write the code out in full"
        elif any(comment.lstrip(b"#/*- ") in text.counts for text in inputs):
            problem = "is code that was commented out; keep it live"
        else:
            problem = "is a comment that neither side wrote; add no comments or explanations"
        yield Fault(_line_of(result.content, comment), comment, problem)


def _most(item: Item, base: Counter[Item], fork: Counter[Item], upstream: Counter[Item]) -> int:
    """As many as either side has, or as both sides' additions make."""
    return max(fork[item], upstream[item], fork[item] + upstream[item] - base[item])


def _suppressions(versions: LiveVersions, comments: Sequence[Counter[bytes]]) -> Iterator[Fault]:
    found = [
        [((match[1], bool(match[2])), line) for line in lines.elements() for match in SUPPRESSION.finditer(line)]
        for lines in comments
    ]
    base, fork, upstream, merged = (Counter(kind for kind, _ in version) for version in found)
    for kind, comment in dict.fromkeys(found[3]):
        if merged[kind] > _most(kind, base, fork, upstream):
            had = [version.count((kind, comment)) for version in found]
            if had[3] > due(*had[:3])[1]:
                line = _line_of(versions.result.content, comment, versions.fork.content + versions.upstream.content)
                yield Fault(line, comment, "suppresses a check, which neither side does")


def _comment_lines(path: str, content: bytes) -> Counter[bytes]:
    comments = split_comments(path, content)[1]
    return Counter(line.strip() for comment in comments for line in comment.split(b"\n") if line.strip())


def _line_of(content: bytes, comment: bytes, known: bytes = b"") -> int:
    places = [(line in known, n) for n, line in enumerate(content.split(b"\n"), 1) if comment in line]
    return min(places, default=(False, 1))[1]
