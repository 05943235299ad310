"""Which of a result's problems another version already has, though lines have moved and files been renamed."""

import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Literal

from merge_system.git.objects import Tree
from merge_system.plugin import Problem, ScanContext
from merge_system.text.diff import hunks, matches, similarity, word_set

Earlier = Literal["fork", "upstream", "base"]
# The places where a problem may be. Two problems match if they have the same wording and share a place.
_Places = Callable[[Problem], Iterable[object]]

# What differs from run to run, or with a line's place.
_INCIDENTAL = re.compile(
    r"\b0x[0-9a-f]{4,}|(?<=line )\d+|(?<=\w)(?::\d+){1,2}\b|(?<=\w)\(\d+,\d+\)"
    + f"|{re.escape(tempfile.gettempdir())}[/\\\\]\\S+"
)
_PATH = re.compile(r"[\w@./+-]+\.\w+")
_LOOK_BACK = 2000
# Such blocks look alike in every function, and code is wrapped in them without becoming other code.
_CONTROL = re.compile(rb"(?:if|elif|else|for|while|do|loop|try|except|catch|finally|with|switch|match|case|default)\b")


def renames(context: ScanContext, version: Earlier) -> dict[str, str]:
    """From each name that `version` has for a file to the result's."""
    found = {}
    for change in context.changes.values():
        old = getattr(change, f"{version}_path")
        new = next((name for name in change.names if name in context.result), old)
        if old and old != new:
            found[old] = new
    return found


def in_new_names(text: str, renamed: Mapping[str, str], folder: str = ".") -> str:
    """Tools print paths from the gate's folder."""
    if not renamed:
        return text
    start = f"{folder.strip('/').removeprefix('./')}/"

    def rename(found: re.Match[str]) -> str:
        return renamed.get(found[0]) or renamed.get(start + found[0], found[0]).removeprefix(start)

    return _PATH.sub(rename, text)


def wording(problem: Problem) -> str:
    """What identifies a problem wherever it stands. It goes into the finding's id."""
    return problem.test or f"{problem.is_warning:d} {problem.code} {_INCIDENTAL.sub('', problem.message)}"


class VersionLines:
    """The lines of one version's files, without regard to spacing."""

    def __init__(self, context: ScanContext, tree: Tree) -> None:
        self._read = cache(lambda path: context.blobs.content(tree.get(path)).split(b"\n"))
        self.lines = cache(lambda path: [b"".join(line.split()) for line in self._read(path)])
        self.line_set = cache(lambda path: Counter(self.lines(path)))

    def raw(self, problem: Problem) -> bytes:
        return b"".join(self._read(problem.path)[problem.line - 1 : problem.line]) if problem.line else b""

    def text(self, problem: Problem) -> bytes:
        return b"".join(self.raw(problem).split())

    def headings(self, problem: Problem) -> tuple[bytes, ...]:
        """The lines that open the function, the class and whatever else holds the problem, innermost first."""
        depth, end = _depth(self.raw(problem)), (problem.line or 1) - 1
        found = []
        for line in reversed(self._read(problem.path)[max(0, end - _LOOK_BACK) : end]):
            if not depth:
                break
            if line.strip()[:1].isalpha() and _depth(line) < depth:
                depth = _depth(line)
                if not _CONTROL.match(line.lstrip()):
                    found.append(b"".join(line.split()))
        return tuple(found)

    def neighbours(self, problem: Problem) -> tuple[bytes, ...]:
        """The first line of its body, or else the lines on either side."""
        lines, number = self._read(problem.path), problem.line or 1
        above = next((line for line in reversed(lines[: number - 1]) if line.strip()), b"")
        below = next((line for line in lines[number:] if line.strip()), b"")
        near = (below,) if _depth(below) > _depth(self.raw(problem)) else (above, below)
        return tuple(b"".join(line.split()) for line in near)


def _test_or_line(problem: Problem) -> list[object]:
    return [problem.test or (problem.path, problem.line)]


def _depth(line: bytes) -> int:
    return len(line) - len(line.lstrip())


class Baseline:
    """Matches the problems of one earlier version with the result's."""

    def __init__(self, context: ScanContext, version: Earlier, folder: str) -> None:
        self._context, self._tree = context, getattr(context, version)
        self._before, self._after = VersionLines(context, self._tree), VersionLines(context, context.result)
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
        # From the surest sign that two problems are the same, to the least sure.
        old, new = self._unmatched(old, new, lambda item: [self._where_the_line_went(item)], _test_or_line)
        old, new = self._unmatched(old, new, self._old_contexts, self._new_contexts)
        old, new = self._unmatched(old, new, self._where_it_was_edited, lambda item: [(item.path, item.line)])
        return new

    def _unmatched(
        self, old: list[Problem], new: list[Problem], old_places: _Places, new_places: _Places
    ) -> tuple[list[Problem], list[Problem]]:
        """Pair old problems with new ones, and return those of each that are left."""
        if not new:
            return [], []
        by_place = defaultdict(list)
        for index, problem in enumerate(new):
            for place in new_places(problem):
                by_place[wording(problem), place].append(index)
        matched: set[int] = set()
        left = []
        for problem in old:
            words = self.renamed(wording(problem))
            candidates = (index for place in old_places(problem) for index in by_place.get((words, place), ()))
            match = next((index for index in candidates if index not in matched), None)
            if match is None:
                left.append(problem)
            else:
                matched.add(match)
        return left, [problem for index, problem in enumerate(new) if index not in matched]

    def _path(self, old: Problem) -> str:
        return self._renamed.get(old.path, old.path)

    def _where_the_line_went(self, old: Problem) -> object:
        if old.test:
            return self.renamed(old.test)
        if not old.line or self._tree.get(old.path) == self._context.result.get(self._path(old)):
            return self._path(old), old.line
        return self._in_its_block(old, self._kept(old.path, self._path(old)).get(old.line - 1))

    def _old_contexts(self, old: Problem) -> Iterator[object]:
        """Code may move within its file, or to another. A generated file, which the tree lacks, has no text."""
        path = self._path(old)
        yield from _contexts(self._before, old, path)
        if path not in self._context.result and (text := self._before.text(old)):
            yield "anywhere", text, self._before.headings(old)

    def _new_contexts(self, new: Problem) -> Iterator[object]:
        yield from _contexts(self._after, new, new.path)
        yield "anywhere", self._after.text(new), self._after.headings(new)

    def _where_it_was_edited(self, old: Problem) -> Iterator[object]:
        """The most similar line, then those that a formatter may have split it into or joined it with."""
        path, line = self._path(old), (old.line or 0) - 1
        lines, text, words = self._after.lines(path), self._before.text(old), word_set(self._before.raw(old))
        for hunk in self._hunks(old.path, path):
            if hunk.old_start <= line < hunk.old_end and hunk.new_start < hunk.new_end:
                places = range(hunk.new_start, hunk.new_end)
                yield self._in_its_block(old, max(places, key=lambda place: similarity(text, lines[place])))
                for place in places:
                    own = word_set(self._after.raw(Problem("", path, place + 1)))
                    if own and words and (own <= words or words <= own):
                        yield self._in_its_block(old, place)

    def _in_its_block(self, old: Problem, index: int | None) -> object:
        """The place of the result's line `index`, unless that is in another block than `old` was.

        A diff may pair a line that was fixed with an equal one in another function. If the old block's heading is
        gone from the file, it was only edited, and the block counts as the same.
        """
        if index is None:
            return None
        path = self._path(old)
        left = set(self._before.headings(old)) - set(self._after.headings(Problem("", path, index + 1)))
        before, after = self._before.line_set(old.path), self._after.line_set(path)
        if all(after[heading] < before[heading] for heading in left):
            return path, index + 1
        return None


def _contexts(source: VersionLines, item: Problem, path: str) -> Iterator[object]:
    """Keys that find a problem's line again after a move.

    A line at the top level, such as an import, occurs in many files. In another file its neighbours must match too.
    """
    if not (text := source.text(item)):
        yield path
    elif headings := source.headings(item):
        yield text, headings
    else:
        yield path, text
        yield text, "near", source.neighbours(item)
