"""Lines that one side removed, and that are back because the other side moved the code around them to another file."""

from collections.abc import Iterator, Sequence

from merge_system.analysis.changes import Change
from merge_system.analysis.line_units import IMPORT
from merge_system.analysis.tokens import line_tokens
from merge_system.plan.sides import SIDES, Side, other
from merge_system.plugin import ResultFile
from merge_system.scan.account.lines import Line
from merge_system.scan.account.live_text import LiveVersions
from merge_system.scan.account.moved_code import SHORT_LINE, MovedCode
from merge_system.syntax.keywords import KEYWORDS
from merge_system.text.diff import hunks, word_set
from merge_system.text.regexes import lazy_regex

_AROUND = 3
_LISTED_IMPORT = lazy_regex(rb'(?:\w+ )?"[^" ]+"')


def carried_removals(file: ResultFile, versions: LiveVersions, moved_code: MovedCode) -> Iterator[Change]:
    for side in SIDES if file.change.conflicted else ():
        mover = other(side)
        own, theirs = versions.of(side).counts, versions.of(mover).counts
        for removed, around in _removals(versions, side):
            gone = [line for line in removed if line.text not in own and line.text not in theirs]
            moved = [line.text for line in around if line.text not in theirs]
            path = moved_code.moved_to(file, mover, moved, shortest=SHORT_LINE) if gone else None
            if path is None or moved_code.moved_to(file, side, [line.text for line in removed], shortest=SHORT_LINE):
                continue
            for line in gone:
                if _is_statement(line.text) and moved_code.was_brought(path, mover, line.text):
                    yield _removal(side, line, path)


def _is_statement(line: bytes) -> bool:
    """Any file may need the same import, or have the same `return nil`."""
    return bool(word_set(line) - KEYWORDS) and not (IMPORT.match(line) or _LISTED_IMPORT.fullmatch(line))


def _removals(versions: LiveVersions, side: Side) -> Iterator[tuple[Sequence[Line], Sequence[Line]]]:
    """Each run of the base's lines that the side took out with nothing in its place, and the lines around it."""
    base = versions.base.lines
    for hunk in hunks([line.text for line in base], [line.text for line in versions.of(side).lines]):
        if hunk.new_start == hunk.new_end:
            start, end = hunk.old_start, hunk.old_end
            yield base[start:end], [*base[max(0, start - _AROUND) : start], *base[end : end + _AROUND]]


def _removal(side: Side, line: Line, path: str) -> Change:
    return Change(
        side,
        side,
        "deletion",
        "lost",
        "carried",
        lines=range(line.number, line.number + 1),
        line=1,
        noun="",
        name=b"",
        owners=(),
        definition=(),
        tokens=tuple(line_tokens(line.text)),
        other_path=path,
    )
