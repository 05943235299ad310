"""A passage that each parent has, and that the result has more often than either. It needs no grammar."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, partial

from merge_system.analysis.line_units import IMPORT
from merge_system.plugin import Finding, Repair, Severity
from merge_system.scan.account.enclosing import enclosing_names, list_around
from merge_system.scan.account.lines import Line, significant_lines
from merge_system.scan.fixes.duplicates import remove_copy
from merge_system.syntax.comments import split_comments
from merge_system.syntax.languages import language_of
from merge_system.text.diff import split_lines, tokens, word_set
from merge_system.text.regexes import lazy_regex
from merge_system.text.secrets import excerpt

_BLOCK_LINES = 3
_BLOCK_TOKENS = 15
_DECLARATION_TOKENS = 6
_SHORT_LINE = 8
_DECLARES = lazy_regex(rb"(?:let|var|val|const) |[\w, ]+:?= ")


def doubled_blocks(
    path: str, contents: Sequence[bytes], covered: Sequence[range], *, is_clean_merge: bool
) -> Iterator[Finding]:
    """`contents` are the base, the fork, upstream and the result. `covered` has the lines of other findings."""
    _, fork, upstream, result = contents
    excess = _excess_lines(fork, upstream, result)
    if not excess:
        return
    file = _File(path, contents)
    for first, second in _repeated_runs(file.result.lines, excess):
        line = second[0].number
        if any(line in span for span in covered):
            continue
        shown, where = excerpt(*(own.text for own in first)), f"{first[0].number} and {line}"
        if _is_block(first) or _is_declaration(first):
            if severity := file.severity_of_copy(first, second):
                message = f"{shown} is there twice, on lines {where}, and once on each side"
                fix = partial(_remove_second, path, result, first, second)
                yield Finding(path, message, severity, line, f"block {shown}", fix=fix)
        elif is_clean_merge and file.is_moved_by_both(first):
            message = f"each side moved {shown}, and it is now there twice, on lines {where}"
            yield Finding(path, message, "warning", line, f"block {shown}")


def _remove_second(path: str, content: bytes, first: Sequence[Line], second: Sequence[Line]) -> Repair | None:
    """Never certain, because it matters where a statement runs."""
    lines = split_lines(content)
    kept = b"".join(lines[first[0].number - 1 : first[-1].number])
    start, end = (sum(map(len, lines[:row])) for row in (second[0].number - 1, second[-1].number))
    return remove_copy(path, content, first[0].text, kept, (start, end), is_certain=False)


def _excess_lines(*contents: bytes) -> set[bytes]:
    """The lines that both sides have, and that the result has more often than either, as `Line.text` has them."""
    fork, upstream, result = (Counter(map(bytes.strip, content.split(b"\n"))) for content in contents)
    excess = set()
    for line, number in result.items():
        if number == 1 or len(line) <= _SHORT_LINE:
            continue
        if 0 < fork[line] < number and 0 < upstream[line] < number:
            excess.add(b" ".join(line.split()).removesuffix(b","))
    return excess


def _is_block(run: Sequence[Line]) -> bool:
    return len(run) >= _BLOCK_LINES and _token_count(run) >= _BLOCK_TOKENS


def _is_declaration(run: Sequence[Line]) -> bool:
    return bool(_DECLARES.match(run[0].text)) and _token_count(run) >= _DECLARATION_TOKENS


def _token_count(run: Sequence[Line]) -> int:
    return len(tokens(b"\n".join(line.text for line in run)))


class _Code:
    """One version of the file, without its comments."""

    def __init__(self, path: str, content: bytes) -> None:
        self._path, self.content = path, content

    @cached_property
    def lines(self) -> list[Line]:
        return significant_lines(split_comments(self._path, self.content)[0])

    @cached_property
    def counts(self) -> Counter[bytes]:
        return Counter(line.text for line in self.lines)

    @cached_property
    def _fenced(self) -> bytes:
        return _fenced(self.lines)

    def copies(self, run: Sequence[Line]) -> int:
        return self._fenced.count(_fenced(run))

    def owners(self, run: Sequence[Line]) -> Sequence[str]:
        """The names of the definitions around the first copy of the run's first line."""
        number = next(line.number for line in self.lines if line.text == run[0].text)
        return enclosing_names(self._path, self.content, number)


class _File:
    def __init__(self, path: str, contents: Sequence[bytes]) -> None:
        self._path = path
        self.base, self.fork, self.upstream, self.result = (_Code(path, content) for content in contents)

    def is_moved_by_both(self, run: Sequence[Line]) -> bool:
        """Whether the base and each side have these lines once, and the result has them twice."""
        if len(word_set(_fenced(run))) <= 1 or IMPORT.match(run[0].text):
            return False
        copies = ((self.result, 2), (self.base, 1), (self.fork, 1), (self.upstream, 1))
        return all(version.counts[line.text] == number for version, number in copies for line in run)

    def severity_of_copy(self, first: Sequence[Line], second: Sequence[Line]) -> Severity | None:
        """None where the result may well need both copies."""
        in_fork, in_upstream, in_result = (code.copies(first) for code in (self.fork, self.upstream, self.result))
        if not (0 < in_fork < in_result and 0 < in_upstream < in_result):
            return None
        is_block = _is_block(first)
        home = list_around(self._path, self.result.content, first[0].number)
        is_together = home == list_around(self._path, self.result.content, second[0].number)
        if not is_together and is_block and in_fork == in_upstream == 1:
            # Each side may have its own copy in a function of its own, and then both belong in the result.
            owners = self.fork.owners(first)
            is_together = bool(owners) and owners == self.upstream.owners(first)
        if not is_together or not (is_block or home[1]):
            return None
        if len(first) >= 2 * _BLOCK_LINES:
            return "veto"
        return "veto" if is_block and in_result == 2 and language_of(self._path) else "warning"


def _fenced(lines: Sequence[Line]) -> bytes:
    """Each line between two breaks of its own, so that a count finds whole lines, and neighbouring copies too."""
    return b"".join(b"\n%b\n" % line.text for line in lines)


def _repeated_runs(lines: Sequence[Line], excess: set[bytes]) -> Iterator[tuple[Sequence[Line], Sequence[Line]]]:
    """Pairs of equal runs of lines, each starting at a line in `excess`."""
    seen: dict[bytes, int] = {}
    index = 0
    while index < len(lines):
        text, size = lines[index].text, 1
        if text in excess and (start := seen.get(text)) is not None:
            while (
                index + size < len(lines)
                and start + size < index
                and lines[start + size].text == lines[index + size].text
            ):
                size += 1
            yield lines[start : start + size], lines[index : index + size]
        seen[text] = index
        index += size
