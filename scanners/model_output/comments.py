"""Comments that neither side wrote: they stand in for code, switch off a checker, or talk to the reader."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from merge_system.analysis.verdicts import due
from merge_system.scan.account.live_text import LiveVersions
from merge_system.syntax.comments import SUPPRESSION, split_comments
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
    inputs = (versions.base, versions.fork, versions.upstream)
    comments = [_comment_lines(path, text.content) for text in (*inputs, versions.result)]
    yield from _suppressions(versions, comments)
    for comment in _invented(*comments):
        if _ELISION.search(comment):
            problem = "is a placeholder comment; write the code out in full"
        elif any(comment.lstrip(b"#/*- ") in text.counts for text in inputs):
            problem = "is code that was commented out; keep it live"
        else:
            problem = "is a comment that neither side wrote; add no comments or explanations"
        yield Fault(_line_of(versions.result.content, comment), comment, problem)


def _invented(
    base: Counter[bytes], fork: Counter[bytes], upstream: Counter[bytes], merged: Counter[bytes]
) -> Iterator[bytes]:
    # A new comment may combine or rewrap the ones that it replaces.
    replaced = word_set(b" ".join((fork | upstream) - merged))
    for comment, copies in merged.items():
        if comment in base or comment in fork or comment in upstream:
            # One more copy of a placeholder that the file has, such as `# ...`, may stand for code too.
            is_invented = bool(_ELISION.search(comment)) and copies > max(1, _most(comment, base, fork, upstream))
        elif words := word_set(comment):
            is_invented = not words <= replaced
        else:
            is_invented = bool(_ELISION.search(comment))
        if is_invented:
            yield comment


def _most(item: Item, base: Counter[Item], fork: Counter[Item], upstream: Counter[Item]) -> int:
    """As many as either side has, or as both sides' additions make."""
    return max(fork[item], upstream[item], fork[item] + upstream[item] - base[item])


def _suppressions(versions: LiveVersions, comments: Sequence[Counter[bytes]]) -> Iterator[Fault]:
    """A suppression is new if the result has too many of its kind, and too many of that very comment."""
    found = [_suppressing(lines) for lines in comments]
    base, fork, upstream, merged = (Counter(kind for kind, _ in version) for version in found)
    for kind, comment in dict.fromkeys(found[-1]):
        if merged[kind] <= _most(kind, base, fork, upstream):
            continue
        in_base, in_fork, in_upstream, in_result = (version.count((kind, comment)) for version in found)
        _, most = due(in_base, in_fork, in_upstream)
        if in_result > most:
            line = _line_of(versions.result.content, comment, versions.fork.content + versions.upstream.content)
            yield Fault(line, comment, "suppresses a check, which neither side does")


def _suppressing(comments: Counter[bytes]) -> list[tuple[tuple[bytes, bool], bytes]]:
    """Each suppression, as its kind and its comment. The kind is the directive, and whether it names a rule."""
    found = []
    for comment in comments.elements():
        for match in SUPPRESSION.finditer(comment):
            found.append(((match[1], bool(match[2])), comment))
    return found


def _comment_lines(path: str, content: bytes) -> Counter[bytes]:
    comments = split_comments(path, content)[1]
    return Counter(line.strip() for comment in comments for line in comment.split(b"\n") if line.strip())


def _line_of(content: bytes, comment: bytes, known: bytes = b"") -> int:
    """The first line that has the comment, and if possible one that `known` lacks."""
    places = [(line in known, n) for n, line in enumerate(content.split(b"\n"), 1) if comment in line]
    return min(places, default=(False, 1))[1]
