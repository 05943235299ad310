"""A file's base, fork, upstream and result, side by side, with what needs no attention folded away."""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from msgspec import Struct

from merge_system.text.diff3 import differing_zones
from merge_system.text.display import count
from merge_system.text.draft import Draft
from merge_system.text.editing import shown_lines
from merge_system.web.highlight import Code, Runs

_CONTEXT = 3
_CELL_LINES = 150
_PAGE_LINES = 1500
# No shown line holds this, since `shown_lines` escapes it.
_CONFLICT = "\0"
_NAMES = ("base", "fork", "upstream")


class ColumnLine(Struct, array_like=True):
    """`kind` names where the line comes from, and whether the result drops it or it is in a conflict."""

    number: int
    kind: str
    runs: Runs


class Conflict(Struct):
    conflict: int


class Row(Struct, omit_defaults=True):
    """`fold` says what is hidden until `id` is among those opened. Lines on which all agree have one cell."""

    id: int
    cells: Sequence[Sequence[ColumnLine | Conflict]] = ()
    changed: bool = False
    fold: str = ""


class _Stretch(NamedTuple):
    parts: Sequence[slice]
    changed: bool

    @property
    def height(self) -> int:
        return int(max(part.stop - part.start for part in self.parts))


class Columns:
    def __init__(self, path: str, versions: Sequence[bytes], result: bytes | Draft) -> None:
        self._regions = result.regions if isinstance(result, Draft) else []
        lines = [*map(shown_lines, versions), _result_lines(result)]
        self._code = [Code(path, own) for own in lines]
        self._stretches = list(_stretches(lines))

    def rows(self, wanted_lines: Collection[int], opened: Collection[int]) -> list[Row]:
        """`wanted_lines` of the result are never folded."""
        pieces = [piece for stretch in self._stretches for piece in _split(stretch, wanted_lines)]
        focus = [self._needs_attention(piece, wanted_lines) for piece in pieces]
        if not any(focus):
            focus = [piece.changed for piece in pieces]
        shown = [
            focus[index]
            or (not piece.changed and piece.height <= _CONTEXT and any(focus[max(index - 1, 0) : index + 2]))
            for index, piece in enumerate(pieces)
        ]
        room = _PAGE_LINES
        for index, piece in enumerate(pieces):
            room -= min(piece.height, _CELL_LINES) * shown[index]
            shown[index] &= room > 0 or bool(self._conflicts(piece))
        rows: list[Row] = []
        for is_shown, group in groupby(range(len(pieces)), shown.__getitem__):
            indexes = list(group)
            height, changes = sum(pieces[i].height for i in indexes), sum(pieces[i].changed for i in indexes)
            if is_shown or -1 - indexes[0] in opened or height <= 1:
                rows += (self._row(index, pieces[index], index in opened or not is_shown) for index in indexes)
            else:
                what = f", with {count(changes, 'other change')}" if changes else " on which all agree"
                rows.append(Row(-1 - indexes[0], fold=count(height, "line") + what))
        return rows

    def _texts(self, stretch: _Stretch) -> list[Sequence[str]]:
        return [code.lines[part] for code, part in zip(self._code, stretch.parts, strict=True)]

    def _conflicts(self, stretch: _Stretch) -> list[int]:
        return [int(line[1:]) for line in self._texts(stretch)[3] if line.startswith(_CONFLICT)]

    def _needs_attention(self, stretch: _Stretch, wanted_lines: Collection[int]) -> bool:
        base, fork, upstream, result = self._texts(stretch)
        plain = upstream if fork in (base, upstream) else fork if upstream == base else None
        part = stretch.parts[3]
        return result != plain or any(part.start < line <= part.stop for line in wanted_lines)

    def _row(self, index: int, stretch: _Stretch, whole: bool) -> Row:
        texts = self._texts(stretch)
        conflicts = self._conflicts(stretch)
        # A conflict is always shown whole, since that is what the person chooses between.
        limit = stretch.height if whole or conflicts else _CELL_LINES
        base, fork, upstream, result = map(set, texts)
        # Where the result has lines of its own, a missing line may live on in them.
        only_chosen = result <= base | fork | upstream
        cells = []
        for column, (code, part) in enumerate(zip(self._code, stretch.parts, strict=True)):
            if not stretch.changed and (not texts[column] or any(texts[column + 1 :])):
                continue
            in_conflict = self._in_conflict(column, texts[column], conflicts)
            runs = code.runs(slice(part.start, min(part.stop, part.start + limit)), texts[0] if column else ())
            cell: list[ColumnLine | Conflict] = []
            for offset, (text, own) in enumerate(zip(texts[column], runs, strict=False)):
                if text.startswith(_CONFLICT):
                    cell.append(Conflict(int(text[1:])))
                    continue
                if column == 3:
                    sides = [name for name, lines in (("fork", fork), ("upstream", upstream)) if text in lines]
                    kinds = [] if text in base or len(sides) == 2 else sides or ["new"]
                else:
                    kinds = [] if text in base else [_NAMES[column]]
                    kinds += ["dropped"] * bool(kinds and only_chosen and text not in result and text.strip())
                    kinds += ["removed"] * (column == 0 and not (text in fork and text in upstream))
                kinds += [f"in-conflict.of-{in_conflict[offset]}"] if offset in in_conflict else []
                cell.append(ColumnLine(part.start + offset + 1, ".".join(kinds), own))
            cells.append(cell)
        hidden = stretch.height - limit
        return Row(index, cells, stretch.changed, count(hidden, "more line") if hidden > 0 else "")

    def _in_conflict(self, column: int, lines: Sequence[str], conflicts: Sequence[int]) -> dict[int, int]:
        """Which conflict each line belongs to."""
        found: dict[int, int] = {}
        start = 0
        for number in conflicts if column < 3 else ():
            own = shown_lines(getattr(self._regions[number], _NAMES[column]))
            starts = (at for at in range(start, len(lines)) if own and lines[at] == own[0])
            if (at := next((at for at in starts if lines[at : at + len(own)] == own), None)) is not None:
                start = at + len(own)
                found |= dict.fromkeys(range(at, start), number)
        return found


def _result_lines(result: bytes | Draft) -> list[str]:
    """With one line in place of each conflict."""
    if isinstance(result, bytes):
        return shown_lines(result)
    stand_ins = (f"{_CONFLICT}{number}" for number in range(len(result.regions)))
    lines: list[str] = []
    for is_text, group in groupby(result.chunks, lambda chunk: isinstance(chunk, bytes)):
        run = tuple(group)
        lines += shown_lines(Draft(run).render()) if is_text else [next(stand_ins) for _ in run]
    return lines


def _stretches(versions: Sequence[Sequence[str]]) -> Iterator[_Stretch]:
    """A version that is absent takes no part in the alignment, or nothing would align."""
    present = [index for index, lines in enumerate(versions) if lines]
    ends = [0] * len(versions)
    zones = list(differing_zones([versions[index] for index in present])) if present else []
    for zone in (*zones, [slice(len(versions[index]), len(versions[index])) for index in present]):
        own = dict(zip(present, zone, strict=True))
        parts = [own.get(index, slice(0, 0)) for index in range(len(versions))]
        between = _Stretch([slice(end, part.start) for end, part in zip(ends, parts, strict=True)], not zones)
        yield from (stretch for stretch in (between, _Stretch(parts, True)) if stretch.height)
        ends = [part.stop for part in parts]


def _split(stretch: _Stretch, wanted_lines: Collection[int]) -> Iterator[_Stretch]:
    """An unchanged stretch is cut so that its ends, and the lines around those wanted, can be shown alone."""
    first = stretch.parts[3].start
    around = (line - first + shift for line in wanted_lines for shift in (-1 - _CONTEXT, -1, 0, _CONTEXT))
    inner = () if stretch.changed else (_CONTEXT, stretch.height - _CONTEXT, *around)
    cuts = sorted({0, stretch.height, *(cut for cut in inner if 0 < cut < stretch.height)})
    if len(cuts) == 2:
        yield stretch
        return
    for start, stop in pairwise(cuts):
        yield _Stretch([slice(min(p.start + start, p.stop), min(p.start + stop, p.stop)) for p in stretch.parts], False)
