"""Changes that the result has in another file, or in a form that no unit of it matches."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from merge_system.analysis.changes import Change
from merge_system.analysis.tokens import is_word, line_tokens
from merge_system.analysis.verdicts import due
from merge_system.git.objects import Entry
from merge_system.plan.sides import Side, other
from merge_system.plugin import ResultFile, ScanContext
from merge_system.scan.account.lines import Line, plain_lines
from merge_system.scan.account.live_text import LiveVersions
from merge_system.scan.account.memo import once
from merge_system.scan.account.other_files import DROPPED, NEW_LINE, NEW_WORD, REMOVED, Clue, OtherFiles, is_written
from merge_system.syntax.keywords import KEYWORDS
from merge_system.text.diff import word_set

# New lines that are no further apart than this are one piece of work.
_GAP = 4
# This share of a change's names must be in such a piece for it to be the change, written anew.
_SHARE = 0.75
_MIN_NAMES = 3
_NEAR = 40
# A shorter line is in another file by chance.
_TELLING_LINE = 25
# Several such lines together are enough to suspect a move, though not to pass a loss.
SHORT_LINE = 10
_NOTES = frozenset("adoc md mdx rst patch diff orig rej bak".split())
_CONDITIONS = frozenset(b"== != === !== <= >= ! not true false True False".split())


class _Piece(NamedTuple):
    """Lines of the result that neither side wrote there."""

    file: ResultFile
    lines: range
    tokens: frozenset[bytes]


class MovedCode:
    def __init__(
        self, context: ScanContext, others: OtherFiles, versions: Callable[[ResultFile], LiveVersions]
    ) -> None:
        self._context, self._others, self._versions = context, others, versions
        self._plain_lines = cache(self._read_lines)
        self._pieces_in = cache(self._find_pieces)

    def _find_pieces(self, file: ResultFile) -> list[_Piece]:
        pieces = []
        for lines in _runs(self._versions(file).novel):
            tokens = frozenset(line_tokens(b"\n".join(line.text for line in lines)))
            pieces.append(_Piece(file, range(lines[0].number, lines[-1].number + 1), tokens))
        return pieces

    def _pieces_with_most_of(self, names: Collection[bytes]) -> Iterator[_Piece]:
        """A piece that has most of the names has one of any few. Long ones are searched for, since they are rare."""
        may_lack = int((1 - _SHARE) * len(names))
        longest = sorted(sorted(names), key=len, reverse=True)[: may_lack + 1]
        for file in dict.fromkeys(file for name in longest for file in self._others.holding(NEW_WORD + name)):
            for piece in self._pieces_in(file):
                if len(piece.tokens.intersection(names)) >= _SHARE * len(names):
                    yield piece

    def _is_in_another(self, clue: Clue, own: ResultFile) -> bool:
        return any(file is not own and _can_hold(file, own) for file in self._others.holding(clue))

    def went_to_another_file(self, file: ResultFile, lines: Sequence[Line]) -> bool:
        if not word_set(b" ".join(line.text for line in lines)) - KEYWORDS:
            return False  # Any file may gain a bare `return`.
        return all(self._is_in_another(NEW_LINE + line.text, file) for line in lines)

    def came_from_another_file(self, file: ResultFile, change: Change) -> bool:
        """One side moved code here, and this is the other side's edit to it, which has followed."""
        versions = self._versions(file)
        if change.status != "new" and change.side:
            lines = versions.lines_of(change)
            if lines and all(self._is_in_another(REMOVED + line.text, file) for line in lines):
                return True
        place = change.lines if change.status == "new" else change.standing_lines
        novel = [line for line in versions.novel if line.number in place]
        return bool(novel) and all(self._is_in_another(DROPPED + line.text, file) for line in novel)

    def rewritten_in(self, file: ResultFile, change: Change) -> ResultFile | None:
        """The file in which new lines say most of what the change said: near its place, or all in one piece."""
        wanted = change.words or change.tokens
        names = {token for token in wanted if is_word(token) and token not in KEYWORDS}
        conditions = _CONDITIONS.intersection(wanted)
        if not names:
            return None
        near: set[bytes] = set()
        for piece in self._pieces_in(file) if is_written(file) else ():
            if piece.lines.start - _NEAR < change.line < piece.lines.stop + _NEAR:
                near |= piece.tokens
        if len(names & near) >= _SHARE * len(names):
            return file
        for piece in self._pieces_with_most_of(names) if len(names) >= _MIN_NAMES else ():
            count = len(names & piece.tokens)
            if count < _MIN_NAMES or not conditions <= piece.tokens:
                continue
            # An edit to a like line that the other file had already is no new home.
            if _can_hold(piece.file, file) and 2 * len(self._gained(piece.file, names & piece.tokens)) >= count:
                return piece.file
        if change.status == "overruled" and change.kind == "update" and not change.standing:
            return self._home_of_edit(file, change, names)
        return None

    def _home_of_edit(self, file: ResultFile, change: Change, names: Collection[bytes]) -> ResultFile | None:
        """The other side moved the edited line, and another file has gained the names that the edit brought."""
        wanted = {*names, *_CONDITIONS.intersection(change.tokens)}
        for piece in self._pieces_with_most_of(names):
            if piece.file is file or not _can_hold(piece.file, file) or not wanted <= piece.tokens:
                continue
            if len(self._gained(piece.file, names)) == len(names):
                return piece.file
        return None

    def _gained(self, file: ResultFile, names: Collection[bytes]) -> list[bytes]:
        """Those that the result has more often than the sides' changes to the file account for."""
        versions = self._versions(file)
        texts = (versions.base.live, versions.fork.live, versions.upstream.live)
        return [
            name for name in names if versions.result.live.count(name) > due(*(text.count(name) for text in texts))[1]
        ]

    def moved_to(
        self, file: ResultFile, mover: Side, lines: Collection[bytes], *, shortest: int = _TELLING_LINE
    ) -> str | None:
        """The other file in which `mover` has added most of these lines."""
        telling = [line for line in lines if len(line) >= shortest]
        if len(telling) < 2:
            return None
        for path, added in self._added_by(mover, _ending(file.path)).items():
            if path != file.change.path and len(added.intersection(telling)) >= _SHARE * len(telling):
                return path
        return None

    def is_in_other_sides_file(self, file: ResultFile, side: Side, lines: Sequence[Line]) -> bool:
        """The other side has added the same passage to another file, where the result has it."""
        path = self.moved_to(file, other(side), [line.text for line in lines]) if len(lines) > 2 else None
        if path is None:
            return False
        there = self._lines_in(path)
        return all(line.text in there for line in lines)

    def was_brought(self, path: str, side: Side, line: bytes) -> bool:
        """Whether the side added the line to that file, and the result has it there."""
        return line in self._added_by(side, _ending(path))[path] and line in self._lines_in(path)

    def _lines_in(self, path: str) -> set[bytes]:
        return self._plain_lines(self._others.entry(path))

    def _read_lines(self, entry: Entry | None) -> set[bytes]:
        return plain_lines([self._context.blobs.content(entry)])

    def _added_by(self, side: Side, ending: str) -> dict[str, set[bytes]]:
        return once(self._context, f"lines added by {side} to .{ending}", partial(self._find_added, side, ending))

    def _find_added(self, side: Side, ending: str) -> dict[str, set[bytes]]:
        """For each file of that type, the long lines that the side added to it."""
        context = self._context
        changes = [
            change
            for change in context.changes.values()
            if change.entry(side) not in (None, change.base) and _ending(change.path) == ending
            if context.natures.get(change.path) == "text"
        ]
        context.blobs.prefetch(entry for change in changes for entry in (change.base, change.entry(side)))
        added = {}
        for change in changes:
            old, new = (set(context.blobs.content(e).split(b"\n")) for e in (change.base, change.entry(side)))
            added[change.path] = plain_lines(line for line in new - old if len(line) >= SHORT_LINE)
        return added


def _ending(path: str) -> str:
    return path.rpartition("/")[2].rpartition(".")[2]


def _can_hold(home: ResultFile, file: ResultFile) -> bool:
    """Code that is quoted in a document or left in a patch does not run."""
    return (_ending(home.path) in _NOTES) == (_ending(file.path) in _NOTES)


def _runs(lines: Sequence[Line]) -> Iterator[Sequence[Line]]:
    start = 0
    for index in range(1, len(lines) + 1):
        if index == len(lines) or lines[index].number - lines[index - 1].number > _GAP:
            yield lines[start:index]
            start = index
