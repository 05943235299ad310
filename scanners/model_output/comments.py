"""Comments that neither side wrote: they stand in for code, switch off a checker, or talk to the reader."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import TypeVar

from merge_system.plugin import word_set

from .lines import Fault, Text, Texts, due

Item = TypeVar("Item")

_ELISION = re.compile(
    rb"(?i)\.\.\.|\xe2\x80\xa6|\b(?:unchanged|omitted|snip|truncated|rest of|remaining|existing code|same as|as before"
    rb"|todo|fixme|placeholder)\b"
)
# The second group tells a narrow suppression from a blanket one.
_SUPPRESSION = re.compile(
    rb"(?i)(noqa|nosec|nosonar|nolint\w*|noinspection|no ?cover|ts-(?:ignore|nocheck|expect-error)|ignore-errors"
    rb"|(?:type|pyright|ty|mypy|lint): ?ignore|(?:eslint|stylelint|tslint|pylint|rubocop|swiftlint|phpcs|shellcheck)"
    rb"[-: ]+(?:disable|ignore)(?:-next)?(?:-line)?|(?:biome|prettier|phpstan|istanbul|c8)[- ]ignore|psalm-suppress)"
    rb"([:\[(=]| [\w@])?"
)


def check_comments(texts: Texts) -> Iterator[Fault]:
    *inputs, result = texts
    yield from _suppressions(texts)
    base, fork, upstream, merged = map(_comment_lines, texts)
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
        elif any(line.text.strip() == comment.lstrip(b"#/*- ") for text in inputs for line in text.lines):
            problem = "is code that was commented out; keep it live"
        else:
            problem = "is a comment that neither side wrote; add no comments or explanations"
        yield Fault(_line_of(result, comment), comment, problem)


def _most(item: Item, base: Counter[Item], fork: Counter[Item], upstream: Counter[Item]) -> int:
    """As many as either side has, or as both sides' additions make."""
    return max(fork[item], upstream[item], fork[item] + upstream[item] - base[item])


def _suppressions(texts: Texts) -> Iterator[Fault]:
    found = [
        [((match[1], bool(match[2])), line) for line in lines.elements() for match in _SUPPRESSION.finditer(line)]
        for lines in map(_comment_lines, texts)
    ]
    base, fork, upstream, merged = (Counter(kind for kind, _ in version) for version in found)
    for kind, comment in dict.fromkeys(found[3]):
        if merged[kind] > _most(kind, base, fork, upstream):
            had = [version.count((kind, comment)) for version in found]
            if had[3] > due(*had[:3])[1]:
                line = _line_of(texts.result, comment, texts.fork.source + texts.upstream.source)
                yield Fault(line, comment, "suppresses a check, which neither side does")


def _comment_lines(text: Text) -> Counter[bytes]:
    return Counter(line.strip() for comment in text.comments for line in comment.split(b"\n") if line.strip())


def _line_of(text: Text, comment: bytes, known: bytes = b"") -> int:
    places = [(line in known, n) for n, line in enumerate(text.source.split(b"\n"), 1) if comment in line]
    return min(places, default=(False, 1))[1]
