"""A file's base, fork, upstream and result, side by side, with what needs no attention folded away."""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from msgspec import Struct

from merge_system.text.display import count
from merge_system.text.editing import shown_lines
from merge_system.text.hunk_draft import zones_of
from merge_system.web.highlight import Code, Runs

_CONTEXT = 3
_CELL_LINES = 150
_PAGE_LINES = 1500
_NAMES = ("base", "fork", "upstream")
_BASE = 0
_RESULT = 3


class ColumnLine(Struct, array_like=True):
    """`kind` names where the line comes from, and whether the result drops it."""

    number: int
    kind: str
    runs: Runs


class Row(Struct, omit_defaults=True):
    """`fold` says what is hidden until `id` is among those opened. Lines on which all agree have one cell."""

    id: int
    cells: Sequence[Sequence[ColumnLine]] = ()
    changed: bool = False
    fold: str = ""


class _Stretch(NamedTuple):
    """Lines that stand side by side. `parts` has a slice for each of the four columns."""

    parts: Sequence[slice]
    changed: bool

    @property
    def height(self) -> int:
        return int(max(part.stop - part.start for part in self.parts))


class _Origins:
    """Tells where the lines of a stretch come from, and which of them the result drops."""

    def __init__(self, texts: Sequence[Sequence[str]]) -> None:
        self._base, self._fork, self._upstream, self._result = map(set, texts)
        # Where the result has lines of its own, a missing line may live on in them.
        self._is_rewritten = not self._result <= self._base | self._fork | self._upstream

    def kinds(self, column: int, line: str) -> list[str]:
        in_both_sides = line in self._fork and line in self._upstream
        if column == _BASE:
            return [] if in_both_sides else ["removed"]
        if line in self._base:
            return []
        if column == _RESULT:
            return [] if in_both_sides else [self._author(line)]
        if line.strip() and line not in self._result and not self._is_rewritten:
            return [_NAMES[column], "dropped"]
        return [_NAMES[column]]

    def _author(self, line: str) -> str:
        if line in self._fork:
            return "fork"
        return "upstream" if line in self._upstream else "new"


class Columns:
    def __init__(self, path: str, versions: Sequence[bytes], result: bytes) -> None:
        lines = [shown_lines(content) for content in (*versions, result)]
        self._code = [Code(path, own) for own in lines]
        self._stretches = list(_stretches(lines))

    def rows(self, wanted_lines: Collection[int], opened: Collection[int]) -> list[Row]:
        """`wanted_lines` of the result are never folded."""
        pieces = [piece for stretch in self._stretches for piece in _split(stretch, wanted_lines)]
        shown = self._which_to_show(pieces, wanted_lines)
        rows: list[Row] = []
        for is_shown, group in groupby(range(len(pieces)), key=lambda index: shown[index]):
            indexes = list(group)
            run = [pieces[index] for index in indexes]
            # A fold's id is negative, to tell it from that of its first row.
            fold_id = -1 - indexes[0]
            if is_shown:
                rows += (self._row(index, pieces[index], is_whole=index in opened) for index in indexes)
            elif fold_id in opened or sum(piece.height for piece in run) <= 1:
                rows += (self._row(index, pieces[index], is_whole=True) for index in indexes)
            else:
                rows.append(Row(fold_id, fold=_describe_fold(run)))
        return rows

    def _which_to_show(self, pieces: Sequence[_Stretch], wanted_lines: Collection[int]) -> list[bool]:
        """What needs attention, or else every change, with its context. What does not fit on a page is folded."""
        focus = [self._needs_attention(piece, wanted_lines) for piece in pieces]
        if not any(focus):
            focus = [piece.changed for piece in pieces]
        shown = []
        room = _PAGE_LINES
        for index, piece in enumerate(pieces):
            is_beside_focus = any(focus[max(index - 1, 0) : index + 2])
            is_context = is_beside_focus and not piece.changed and piece.height <= _CONTEXT
            if focus[index] or is_context:
                room -= min(piece.height, _CELL_LINES)
                shown.append(room > 0)
            else:
                shown.append(False)
        return shown

    def _texts(self, stretch: _Stretch) -> list[Sequence[str]]:
        return [code.lines[part] for code, part in zip(self._code, stretch.parts, strict=True)]

    def _needs_attention(self, stretch: _Stretch, wanted_lines: Collection[int]) -> bool:
        """Whether it has a wanted line, or is anything other than a clean merge."""
        part = stretch.parts[_RESULT]
        if any(part.start < line <= part.stop for line in wanted_lines):
            return True
        base, fork, upstream, result = self._texts(stretch)
        if fork in (base, upstream):
            return result != upstream
        if upstream == base:
            return result != fork
        return True

    def _row(self, index: int, stretch: _Stretch, *, is_whole: bool) -> Row:
        texts = self._texts(stretch)
        limit = stretch.height if is_whole else _CELL_LINES
        columns = list(range(len(texts)))
        if not stretch.changed:
            # All versions agree, so the last one that has the lines stands for all.
            columns = [column for column in columns if texts[column]][-1:]
        origins = _Origins(texts)
        cells = [self._cell(stretch, column, limit, origins) for column in columns]
        hidden = stretch.height - limit
        return Row(index, cells, stretch.changed, count(hidden, "more line") if hidden > 0 else "")

    def _cell(self, stretch: _Stretch, column: int, limit: int, origins: _Origins) -> list[ColumnLine]:
        texts, part = self._texts(stretch), stretch.parts[column]
        before = () if column == _BASE else texts[_BASE]
        highlighted = self._code[column].runs(slice(part.start, min(part.stop, part.start + limit)), before)
        cell: list[ColumnLine] = []
        for offset, (line, runs) in enumerate(zip(texts[column], highlighted, strict=False)):
            kinds = origins.kinds(column, line)
            cell.append(ColumnLine(part.start + offset + 1, ".".join(kinds), runs))
        return cell


def _describe_fold(pieces: Sequence[_Stretch]) -> str:
    lines = count(sum(piece.height for piece in pieces), "line")
    if changes := [piece for piece in pieces if piece.changed]:
        return f"{lines}, with {count(len(changes), 'other change')}"
    return f"{lines} on which all agree"


def _stretches(versions: Sequence[Sequence[str]]) -> Iterator[_Stretch]:
    zones = zones_of(versions)
    # An empty zone at the end gives the lines after the last difference their stretch.
    last_zone = [slice(len(lines), len(lines)) for lines in versions]
    ends = [0] * len(versions)
    for parts in (*zones, last_zone):
        between = [slice(end, part.start) for end, part in zip(ends, parts, strict=True)]
        # Without any difference, as in a new file, the whole file counts as the change.
        for stretch in (_Stretch(between, changed=not zones), _Stretch(parts, changed=True)):
            if stretch.height:
                yield stretch
        ends = [part.stop for part in parts]


def _split(stretch: _Stretch, wanted_lines: Collection[int]) -> Iterator[_Stretch]:
    """An unchanged stretch is cut so that its ends, and the lines around those wanted, can be shown alone."""
    if stretch.changed:
        yield stretch
        return
    cuts = {0, _CONTEXT, stretch.height - _CONTEXT, stretch.height}
    for line in wanted_lines:
        offset = line - 1 - stretch.parts[_RESULT].start
        cuts.update((offset - _CONTEXT, offset, offset + 1, offset + 1 + _CONTEXT))
    inside = sorted(cut for cut in cuts if 0 <= cut <= stretch.height)
    for start, stop in pairwise(inside):
        parts = [slice(min(part.start + start, part.stop), min(part.start + stop, part.stop)) for part in stretch.parts]
        yield _Stretch(parts, changed=False)
