"""Changes that the result has in another file, or in a form that no unit of it matches."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from merge_system.analysis.changes import Change
from merge_system.analysis.tokens import is_word, line_tokens
from merge_system.analysis.verdicts import due
from merge_system.plan.sides import Side, other
from merge_system.plugin import ResultFile, ScanContext
from merge_system.scan.account.lines import Line, plain_lines
from merge_system.scan.account.live_text import LiveVersions
from merge_system.scan.account.replayed_edits import ReplayedEdits
from merge_system.syntax.keywords import KEYWORDS
from merge_system.text.diff import word_set

# New lines that are no further apart than this are one piece of work.
_GAP = 4
# This share of a change's names must be in such a piece for it to be the change, written anew.
_SHARE = 0.75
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
        self, context: ScanContext, files: Sequence[ResultFile], versions: Callable[[ResultFile], LiveVersions]
    ) -> None:
        self._context, self._versions = context, versions
        self._files = files
        self._added_by = cache(self._find_added)
        self._lines_in = cache(self._read_lines)

    @cached_property
    def _new_homes(self) -> Mapping[bytes, list[ResultFile]]:
        homes = defaultdict(list)
        for file in self._written:
            for line in self._versions(file).novel:
                homes[line.text].append(file)
        return homes

    @cached_property
    def _written(self) -> list[ResultFile]:
        return [file for file in self._files if file.result not in (None, *file.change.versions[1:])]

    @cached_property
    def _pieces(self) -> Mapping[bytes, list[_Piece]]:
        """By each of their words."""
        found = defaultdict(list)
        for file in self._written:
            for lines in _runs(self._versions(file).novel):
                tokens = frozenset(line_tokens(b"\n".join(line.text for line in lines)))
                piece = _Piece(file, range(lines[0].number, lines[-1].number + 1), tokens)
                for token in filter(is_word, tokens):
                    found[token].append(piece)
        return found

    @cached_property
    def _left(self) -> tuple[Mapping[bytes, list[ResultFile]], ...]:
        """The lines that a side added to a conflicted file which lacks them, and those that both took out of one."""
        added, removed = defaultdict(list), defaultdict(list)
        for file in self._files:
            if not file.change.conflicted:
                continue
            versions = self._versions(file)
            base, fork, upstream = versions.base.counts, versions.fork.counts, versions.upstream.counts
            for text in (fork.keys() | upstream.keys()) - base.keys() - versions.result.counts.keys():
                added[text].append(file)
            for text, number in base.items() - fork.items():
                if max(fork[text], upstream[text]) < number:
                    removed[text].append(file)
        return added, removed

    @cached_property
    def replayed(self) -> ReplayedEdits:
        return ReplayedEdits(self._files, self._written, self._versions)

    def went_to_another_file(self, file: ResultFile, lines: Sequence[Line]) -> bool:
        if not word_set(b" ".join(line.text for line in lines)) - KEYWORDS:
            return False  # Any file may gain a bare `return`.
        return all(_has_another(self._new_homes.get(line.text), file) for line in lines)

    def came_from_another_file(self, file: ResultFile, change: Change) -> bool:
        """One side moved code here, and this is the other side's edit to it, which has followed."""
        added, removed = self._left
        versions = self._versions(file)
        if change.status != "new" and change.side:
            lines = versions.lines_of(change)
            if lines and all(_has_another(removed.get(line.text), file) for line in lines):
                return True
        place = change.lines if change.status == "new" else change.standing_lines
        novel = [line for line in versions.novel if line.number in place]
        return bool(novel) and all(_has_another(added.get(line.text), file) for line in novel)

    def rewritten_in(self, file: ResultFile, change: Change) -> ResultFile | None:
        """The file in which new lines say most of what the change said: near its place, or all in one piece."""
        wanted = change.words or change.tokens
        names = {token for token in wanted if is_word(token) and token not in KEYWORDS}
        conditions = _CONDITIONS.intersection(wanted)
        near: set[bytes] = set()
        counts: dict[_Piece, int] = defaultdict(int)
        for name in names:
            for piece in self._pieces.get(name, ()):
                counts[piece] += 1
                if piece.file is file and piece.lines.start - _NEAR < change.line < piece.lines.stop + _NEAR:
                    near |= piece.tokens
        if names and len(names & near) >= _SHARE * len(names):
            return file
        for piece, count in counts.items():
            if count < max(3, _SHARE * len(names)) or not conditions <= piece.tokens:
                continue
            # An edit to a like line that the other file had already is no new home.
            if _can_hold(piece.file, file) and 2 * len(self._gained(piece.file, names & piece.tokens)) >= count:
                return piece.file
        if change.status == "overruled" and change.kind == "update" and not change.standing:
            return self._home_of_edit(file, change, names)
        return None

    def _home_of_edit(self, file: ResultFile, change: Change, names: Collection[bytes]) -> ResultFile | None:
        """The other side moved the edited line, and another file has gained the names that the edit brought."""
        if not names:
            return None
        wanted = {*names, *_CONDITIONS.intersection(change.tokens)}
        for piece in self._pieces.get(max(sorted(names), key=len), ()):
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

    def _read_lines(self, path: str) -> set[bytes]:
        return plain_lines([self._context.blobs.content(self._context.result.get(path))])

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


def _has_another(files: Sequence[ResultFile] | None, own: ResultFile) -> bool:
    return any(file is not own and _can_hold(file, own) for file in files or ())


def _can_hold(home: ResultFile, file: ResultFile) -> bool:
    """Code that is quoted in a document or left in a patch does not run."""
    return (_ending(home.path) in _NOTES) == (_ending(file.path) in _NOTES)


def _runs(lines: Sequence[Line]) -> Iterator[Sequence[Line]]:
    start = 0
    for index in range(1, len(lines) + 1):
        if index == len(lines) or lines[index].number - lines[index - 1].number > _GAP:
            yield lines[start:index]
            start = index
