"""Comments that neither side wrote: they stand in for code, switch off a checker, or talk to the reader."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TypeVar

from merge_system.analysis.verdicts import due
from merge_system.scan.account.lines import significant_lines
from merge_system.scan.account.live_text import LiveVersions
from merge_system.syntax.comments import PRAGMA, SUPPRESSION, split_comments
from merge_system.text.diff import word_set

from .faults import Fault

Item = TypeVar("Item")

_ELISION = re.compile(
    rb"(?i)^\W*(?:\.\.\.|\xe2\x80\xa6)|\b(?:snip|existing code|as before|for brevity|code (?:goes )?here)\b"
    rb"|\b(?:rest|remainder) of (?:the )?(?:\w+ )?(?:code|file|function|method|class|implementation)"
    rb"|^\W*(?:[\w']+ ){0,4}(?:unchanged|omitted|truncated|placeholder|same as \w+)\W*$"
    rb"|\b(?:todo|fixme)\W*(?:$|implement|merge|resolve|fill|restore)"
)
_DELIMITERS = re.compile(rb"^(?:<!--|[#/*;-]+)|(?:\*/|-->)$")
_GAP = 2
_TALK = re.compile(
    rb"(?i)^\W*(?:I(?: have|'ve)? (?:kept|merged|combined|resolved|chose)|here(?: is|'s) the|sure\b|certainly"
    rb"|(?:kept|keeping|merged|combined) both|(?:conflict )?resolved by)"
)


def check_comments(path: str, versions: LiveVersions) -> Iterator[Fault]:
    inputs = (versions.base, versions.fork, versions.upstream)
    comments = [_comment_lines(path, text.content) for text in (*inputs, versions.result)]
    yield from _suppressions(versions, comments)
    plain = []
    for comment in _invented(*comments):
        line = _line_of(versions.result.content, comment, versions.fork.content + versions.upstream.content)
        if _ELISION.search(comment):
            yield Fault(line, (comment,), "is a placeholder comment; write the code out in full")
        elif _is_code_of(versions, comment):
            yield Fault(line, (comment,), "is code that was commented out; keep it live, or remove it")
        elif _TALK.search(comment):
            yield Fault(line, (comment,), "is talk about the merge; say that in your reason")
        elif PRAGMA.search(comment):
            yield Fault(line, (comment,), "is a directive that neither side wrote", "choice")
        else:
            plain.append((line, comment))
    yield from _passages(sorted(plain))


def _is_code_of(versions: LiveVersions, comment: bytes) -> bool:
    """Whether it is a line that a side has as code, and that the result has less often."""
    for line in significant_lines(_DELIMITERS.sub(b"", comment)):
        most = max(text.counts[line.text] for text in (versions.base, versions.fork, versions.upstream))
        if versions.result.counts[line.text] < most:
            return True
    return False


def _passages(comments: Sequence[tuple[int, bytes]]) -> Iterator[Fault]:
    """One fault for each run of lines."""
    runs: list[list[tuple[int, bytes]]] = []
    for line, comment in comments:
        if not runs or line - runs[-1][-1][0] > _GAP:
            runs.append([])
        runs[-1].append((line, comment))
    for run in runs:
        yield Fault(run[0][0], tuple(comment for _, comment in run), "is a comment that neither side wrote", "text")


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
            yield Fault(line, (comment,), "suppresses a check, which neither side does")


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
