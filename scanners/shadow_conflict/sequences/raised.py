"""Numbers that both sides raised. git takes two equal edits for one, so the result has only one of the two steps."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from merge_system.syntax.comments import split_comments

from .texts import NUMBER, Texts

_MAX_LINE = 400


class Raised(NamedTuple):
    """A number in each version of a file. `text` is its line in the result, and `lead` what stands before it there."""

    texts: Texts
    line: int
    text: bytes
    lead: bytes
    base: int
    fork: int
    upstream: int
    result: int

    @property
    def is_raised_once(self) -> bool:
        """Whether both sides chose one number, which still stands."""
        return self.fork == self.upstream == self.result


def raised_numbers(texts: Texts, is_wanted: Callable[[bytes, bytes], bool]) -> Iterator[Raised]:
    """`is_wanted` is given the text before a number on its line, and the text after it."""
    for line in sorted(texts.replaced):
        if len(line) > _MAX_LINE:
            continue
        for found in NUMBER.finditer(line):
            lead = line[: found.start()]
            if is_wanted(lead, line[found.end() :]) and (raised := _follow(texts, lead, int(found[0]))):
                yield raised


def _follow(texts: Texts, lead: bytes, old: int) -> Raised | None:
    """Each version must have one changed line that starts with `lead`."""
    unchanged = set(_lines_starting(texts.base, lead)) - texts.replaced
    numbers = []
    for text in (texts.fork, texts.upstream, texts.result):
        lines = [line for line in _lines_starting(text, lead) if line not in unchanged]
        found = NUMBER.match(lines[0], len(lead)) if len(lines) == 1 else None
        if not found:
            return None
        numbers.append(int(found[0]))
    fork, upstream, result = numbers
    if min(fork, upstream) <= old:
        return None
    number = texts.result.split(b"\n").index(lines[0]) + 1
    if not split_comments(texts.path, texts.result)[0].split(b"\n")[number - 1].startswith(lead):
        return None  # It is in a comment.
    return Raised(texts, number, lines[0].strip(), lead, old, fork, upstream, result)


def _lines_starting(text: bytes, lead: bytes) -> Iterator[bytes]:
    for rest in (b"\n" + text).split(b"\n" + lead)[1:]:
        yield lead + rest.partition(b"\n")[0]
