"""Which of a result's problems another version already has, though lines have moved and files been renamed."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Literal

from merge_system.plugin import Problem, ScanContext, Tree, hunks, matches, similarity

Earlier = Literal["fork", "upstream", "base"]

# What differs from run to run, or with a line's place.
_INCIDENTAL = re.compile(
    r"\b0x[0-9a-f]{4,}|(?<=line )\d+|(?<=\w)(?::\d+){1,2}\b|(?<=\w)\(\d+,\d+\)"
    + f"|{re.escape(tempfile.gettempdir())}[/\\\\]\\S+"
)
_PATH = re.compile(r"[\w@./+-]+\.\w+")
_LOOK_BACK = 2000


def renames(context: ScanContext, version: Earlier) -> dict[str, str]:
    """From each name that `version` has for a file to the result's."""
    named = ((getattr(change, f"{version}_path"), change) for change in context.changes.values())
    moved = ((old, next(filter(context.result.__contains__, change.names), old)) for old, change in named if old)
    return {old: new for old, new in moved if old != new}


def in_new_names(text: str, renamed: Mapping[str, str], folder: str = ".") -> str:
    """Tools print paths from the gate's folder."""
    if not renamed:
        return text
    start = f"{folder.strip('/').removeprefix('./')}/"

    def rename(found: re.Match[str]) -> str:
        return renamed.get(found[0]) or renamed.get(start + found[0], found[0]).removeprefix(start)

    return _PATH.sub(rename, text)


def wording(problem: Problem) -> str:
    return problem.test or f"{problem.is_warning:d} {problem.code} {_INCIDENTAL.sub('', problem.message)}"


class Source:
    """The lines of one version's files, without regard to spacing."""

    def __init__(self, context: ScanContext, tree: Tree) -> None:
        self._read = cache(lambda path: (context.blobs.read(tree.get(path)) or b"").split(b"\n"))
        self.lines = cache(lambda path: [b"".join(line.split()) for line in self._read(path)])
        self.line_set = cache(lambda path: set(self.lines(path)))

    def raw(self, problem: Problem) -> bytes:
        return b"".join(self._read(problem.path)[problem.line - 1 : problem.line]) if problem.line else b""

    def text(self, problem: Problem) -> bytes:
        return b"".join(self.raw(problem).split())

    def heading(self, problem: Problem) -> bytes:
        """The nearest line above that is indented less: as a rule, the block or function that holds the problem."""
        own, end = self.raw(problem), (problem.line or 1) - 1
        depth = len(own) - len(own.lstrip())
        above = reversed(self._read(problem.path)[max(0, end - _LOOK_BACK) : end]) if depth else ()
        lines = (line for line in above if line.strip()[:1].isalpha() and len(line) - len(line.lstrip()) < depth)
        return b"".join(next(lines, b"").split())


class Comparison:
    def __init__(self, context: ScanContext, version: Earlier, folder: str) -> None:
        self._context, self._tree = context, getattr(context, version)
        self._before, self._after = Source(context, self._tree), Source(context, context.result)
        self._renamed, self._folder = renames(context, version), folder
        self._kept = cache(lambda old, new: matches(self._before.lines(old), self._after.lines(new)))
        self._hunks = cache(lambda old, new: hunks(self._before.lines(old), self._after.lines(new)))

    def renamed(self, text: str) -> str:
        return in_new_names(text, self._renamed, self._folder)

    def new_among(self, earlier: Sequence[Problem], problems: Sequence[Problem]) -> list[Problem]:
        """Each earlier problem accounts for at most one of `problems`."""
        trees = (self._tree, self._context.result)
        self._context.blobs.prefetch(tree.get(item.path) for tree in trees for item in (*earlier, *problems))
        old, new = list(earlier), list(problems)
        # From the surest sign that two problems are one, to the least sure.
        ways: list[tuple[Callable[[Problem], object], Callable[[Problem], object]]] = [
            (self._where_the_line_went, lambda item: item.test or (item.path, item.line)),
            (lambda item: self._look(self._before, item), lambda item: self._look(self._after, item)),
            (self._where_it_was_edited, lambda item: (item.path, item.line)),
        ]
        for old_place, new_place in ways:
            waiting = defaultdict(list)
            for item in old if new else ():
                waiting[self.renamed(wording(item)), old_place(item)].append(item)
            unmatched = []
            for item in new:
                if (place := new_place(item)) is not None and (twins := waiting.get((wording(item), place))):
                    twins.pop()
                else:
                    unmatched.append(item)
            old, new = [item for twins in waiting.values() for item in twins], unmatched
        return new

    def _path(self, old: Problem) -> str:
        return self._renamed.get(old.path, old.path)

    def _where_the_line_went(self, old: Problem) -> object:
        if old.test:
            return self.renamed(old.test)
        if not old.line or self._tree.get(old.path) == self._context.result.get(self._path(old)):
            return self._path(old), old.line
        return self._in_its_block(old, self._kept(old.path, self._path(old)).get(old.line - 1))

    def _look(self, source: Source, item: Problem) -> object:
        """Code may move within its file, or to another. A generated file, which the tree lacks, has no text."""
        text = source.text(item)
        if not text:
            return self._renamed.get(item.path, item.path) if source is self._before else item.path
        return text, source.heading(item)

    def _where_it_was_edited(self, old: Problem) -> object:
        path, line = self._path(old), (old.line or 0) - 1
        lines, text = self._after.lines(path), self._before.text(old)
        for hunk in self._hunks(old.path, path):
            if hunk.old_start <= line < hunk.old_end and hunk.new_start < hunk.new_end:
                places = range(hunk.new_start, hunk.new_end)
                return self._in_its_block(old, max(places, key=lambda place: similarity(text, lines[place])))
        return None

    def _in_its_block(self, old: Problem, index: int | None) -> object:
        """A diff may pair a line that was mended with its twin in another function."""
        if index is None:
            return None
        path, heading = self._path(old), self._before.heading(old)
        same = heading == self._after.heading(Problem("", path, index + 1))
        return (path, index + 1) if same or heading not in self._after.line_set(path) else None
